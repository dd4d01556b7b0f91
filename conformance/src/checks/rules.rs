use iwant_core::Condition;
use serde_json::{Value, json};

use crate::run::{Run, matches_in, with};
use crate::verdict::{Verdict, require, skip};

checks! { Demand rules:
    Must "5.1" price_max "No match costs more than price_max"
    Must "5.1" price_min "No match costs less than price_min"
    Must "5.2" condition_min "No match is in a worse condition than condition_min"
    Must "4.2" any_mode "The mode \"any\" returns both new and used supply"
}

async fn search(run: &Run, fields: Value) -> Verdict<Value> {
    run.search(with(run.sample().await?.arguments.clone(), fields)).await
}

/// Sets a rule that some of the sample's matches break, and looks for them in the answer.
async fn holds(run: &Run, rules: Value, breaks: impl Fn(&Value) -> bool) -> Verdict {
    if !run.sample().await?.matches.iter().any(&breaks) {
        return skip("the sample has no match that the rule would leave out; try another --query");
    }
    let found = search(run, json!({"constraints": {"rules": rules}})).await?;
    for found in matches_in(&found) {
        require!(!breaks(found), "{} was returned under {rules}", found["title"]);
    }
    Ok(())
}

fn price(found: &Value) -> u64 {
    found["price_cents"].as_u64().unwrap_or_default()
}

async fn price_max(run: &Run) -> Verdict {
    let dearest = run.sample().await?.matches.iter().map(price).max().unwrap_or_default();
    let ceiling = dearest.saturating_sub(1);
    holds(run, json!({"price_max": ceiling}), |found| price(found) > ceiling).await
}

async fn price_min(run: &Run) -> Verdict {
    let cheapest = run.sample().await?.matches.iter().map(price).min().unwrap_or_default();
    let floor = cheapest.saturating_add(1);
    holds(run, json!({"price_min": floor}), |found| price(found) < floor).await
}

async fn condition_min(run: &Run) -> Verdict {
    let is_worn = |found: &Value| {
        let condition = found["condition"].as_str().and_then(|word| word.parse().ok());
        condition.is_some_and(|condition: Condition| condition < Condition::New)
    };
    holds(run, json!({"condition_min": "new"}), is_worn).await
}

async fn any_mode(run: &Run) -> Verdict {
    let any = search(run, json!({"mode": "any"})).await?;
    for mode in ["new", "used"] {
        if matches_in(&any).iter().any(|found| found["mode"] == mode) {
            continue;
        }
        // Supply that ranks below all that was returned may simply not have fitted on the page.
        let lowest = matches_in(&any).last().and_then(|last| last["score"].as_f64()).unwrap_or(0.0);
        let only = search(run, json!({"mode": mode})).await?;
        let is_due =
            |found: &Value| found["mode"] == mode && found["score"].as_f64() > Some(lowest);
        require!(
            !matches_in(&only).iter().any(is_due),
            "{mode} supply is found only under mode {mode:?}"
        );
        return skip(&format!("the sample has no {mode} supply; try another --query"));
    }
    Ok(())
}
