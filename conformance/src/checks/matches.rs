use std::collections::HashSet;

use serde_json::{Value, json};

use crate::run::{Run, SEARCH, matches_in, with};
use crate::shape;
use crate::verdict::{Verdict, require, skip};

checks! { Demand matches:
    Must "8.1" searched "demand.search takes the arguments of a Want"
    Must "6.3" pages "A cursor continues the order, and repeats no match"
    Must "6.1" well_formed "Every response and match has the required fields and types"
    Must "6.1" transparent "degraded and incomplete_source_count are there, and agree"
    Must "6.3" score_order "Matches are in descending order of score"
    Must "6.3" total_order "Equal scores are ordered by source, then source_id"
    Should "6.1" counted "match_count is the number of matches, when there is only one page"
    Should "6.3" page_size "A response has at most 50 matches"
}

const PAGES: usize = 4;

/// Every match response that any check was sent.
async fn responses(run: &Run) -> Verdict<Vec<Value>> {
    run.want().await?;
    Ok(run.server.seen().match_responses.clone())
}

async fn searched(run: &Run) -> Verdict {
    run.search(with(run.want_arguments().await, json!({"expires_at": null}))).await.map(drop)
}

async fn well_formed(run: &Run) -> Verdict {
    for response in responses(run).await? {
        shape::check("match_response", &response)?;
        // The count may be that of all pages.
        let (count, length) = (&response["match_count"], matches_in(&response).len());
        require!(
            count.as_f64() >= Some(length as f64),
            "match_count is {count} beside {length} matches"
        );
    }
    Ok(())
}

async fn transparent(run: &Run) -> Verdict {
    run.needs_1_1().await?;
    for response in responses(run).await? {
        let (degraded, failed) = (&response["degraded"], &response["incomplete_source_count"]);
        let agree = failed.as_u64().is_some_and(|failed| *degraded == (failed > 0));
        require!(agree, "degraded is {degraded}, and incomplete_source_count is {failed}");
    }
    Ok(())
}

/// Each match with the one after it.
async fn neighbours(run: &Run) -> Verdict<Vec<(Value, Value)>> {
    let responses = responses(run).await?;
    let pairs = responses.iter().flat_map(|response| matches_in(response).windows(2));
    Ok(pairs.map(|pair| (pair[0].clone(), pair[1].clone())).collect())
}

fn score(found: &Value) -> Option<f64> {
    found["score"].as_f64()
}

fn identity(found: &Value) -> (&str, &str) {
    (found["source"].as_str().unwrap_or_default(), found["source_id"].as_str().unwrap_or_default())
}

async fn score_order(run: &Run) -> Verdict {
    let pairs = neighbours(run).await?;
    if pairs.is_empty() {
        return skip(
            "no search found two matches; name something that the server has with --query",
        );
    }
    for (first, next) in &pairs {
        require!(
            score(first) >= score(next),
            "a score of {} stands before {}",
            first["score"],
            next["score"]
        );
    }
    Ok(())
}

async fn total_order(run: &Run) -> Verdict {
    run.needs_1_1().await?;
    let mut ties = neighbours(run).await?;
    ties.retain(|(first, next)| score(first) == score(next));
    if ties.is_empty() {
        return skip("no two matches had the same score; try another --query");
    }
    for (first, next) in &ties {
        let (first, next) = (identity(first), identity(next));
        require!(is_before(first, next), "{first:?} stands before {next:?}");
    }
    Ok(())
}

/// The protocol names no collation, so an order that ignores letter case passes too.
fn is_before(first: (&str, &str), next: (&str, &str)) -> bool {
    let folded = |(source, id): (&str, &str)| (source.to_lowercase(), id.to_lowercase());
    first < next || folded(first) < folded(next)
}

async fn pages(run: &Run) -> Verdict {
    let limit = run.server.takes(SEARCH, "limit").then_some(2);
    let arguments = with(run.sample().await?.arguments.clone(), json!({"limit": limit}));
    let mut page = run.search(arguments.clone()).await?;
    if !page["next_cursor"].is_string() {
        return skip("the server gave no cursor, which it need not");
    }
    let mut seen = HashSet::new();
    for _ in 1..PAGES {
        let Some(cursor) = page["next_cursor"].as_str() else { break };
        let next = run.search(with(arguments.clone(), json!({"cursor": cursor}))).await?;
        seen.extend(matches_in(&page).iter().map(|found| json!(identity(found))));
        let repeated =
            matches_in(&next).iter().find(|found| seen.contains(&json!(identity(found))));
        require!(
            repeated.is_none(),
            "{:?} is on two pages",
            repeated.map(identity).unwrap_or_default()
        );
        if let Some((last, first)) = matches_in(&page).last().zip(matches_in(&next).first()) {
            let continues = score(last) > score(first)
                || score(last) == score(first) && is_before(identity(last), identity(first));
            require!(
                continues,
                "{:?} is on a later page than {:?}",
                identity(first),
                identity(last)
            );
        }
        page = next;
    }
    Ok(())
}

async fn counted(run: &Run) -> Verdict {
    let response = run.search(run.sample().await?.arguments.clone()).await?;
    let (count, length) = (&response["match_count"], matches_in(&response).len());
    require!(
        *count == length || response["next_cursor"].is_string(),
        "it is {count} beside {length} matches"
    );
    Ok(())
}

async fn page_size(run: &Run) -> Verdict {
    for response in responses(run).await? {
        require!(matches_in(&response).len() <= 50, "one has {}", matches_in(&response).len());
    }
    Ok(())
}
