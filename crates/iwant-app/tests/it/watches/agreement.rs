//! A watch and a search agree, for random Wants over the demo's catalogue.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{HOUR, Watched, items, pass, text, with, with_receivers};
use crate::harness::TestApp;

const CATALOGUE: &str = include_str!("../../../demo/catalogue.jsonl");
const WANTS: usize = 150;

/// Some of a listing's words, at times with a typo, under random limits.
fn random_want(rng: &mut Rng, listing: &Value) -> Value {
    let title = text(&listing["title"]);
    let mut words: Vec<_> =
        title.split(' ').filter(|_| rng.u8(..3) > 0).map(String::from).collect();
    if let Some(word) =
        words.iter_mut().find(|word| word.is_ascii() && word.len() > 6 && rng.u8(..5) == 0)
    {
        word.remove(3);
    }
    let price = listing["price_cents"].as_u64().unwrap();
    let rules = [
        json!({"price_max": price * rng.u64(5..30) / 10}),
        json!({"price_min": price * rng.u64(1..5) / 10}),
        json!({"condition_min": "good"}),
        json!({"shipping_max_cents": 500}),
        json!({"brand_blocklist": [listing["brand"].as_str().unwrap_or("none")]}),
        json!({"deadline": "2030-01-04T00:00:00Z"}),
        json!({"specs": listing["specs"]}),
        json!({"x_iwant_strict": true}),
    ];
    let rules = rules.into_iter().filter(|_| rng.u8(..5) == 0).fold(json!({}), with);
    let title = Some(words.join(" ")).filter(|words| words.len() >= 5).unwrap_or(title);
    json!({"title": title, "constraints": {"rules": rules}})
}

async fn search_all(site: &TestApp, want: &Value) -> Vec<Value> {
    let (mut matches, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let mut page = site
            .post("/v1/search", with(want.clone(), json!({"limit": 50, "cursor": cursor})))
            .await
            .ok();
        matches.extend_from_slice(items(&page["matches"]));
        cursor = page["next_cursor"].take();
        if cursor.is_null() {
            return matches;
        }
    }
}

#[tokio::test]
async fn a_watch_announces_what_a_search_finds_with_the_same_scores() {
    let (site, _) = with_receivers("max_watches_per_agent = 1000").await;
    let listings: Vec<Value> =
        CATALOGUE.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let (mut rng, mut watches) = (Rng::with_seed(16), Vec::new());
    for _ in 0..WANTS {
        let listing = rng.choice(&listings).unwrap();
        let (want, min_score) =
            (random_want(&mut rng, listing), rng.choice([0.0, 0.5, 0.65, 0.8]).unwrap());
        let watch =
            Watched::create(&site, with(want.clone(), json!({"min_score": min_score}))).await;
        watches.push((watch, want, min_score));
    }
    // The first checks find nothing, so every match comes through the index of watches.
    site.app.run_once().await.unwrap();
    site.import("shop", listings).await;
    pass(&site, HOUR).await;

    let by_id = |matches: Vec<Value>| -> BTreeMap<_, _> {
        matches.into_iter().map(|it| (text(&it["id"]), it)).collect()
    };
    let mut compared = 0;
    for (mut watch, want, min_score) in watches {
        let mut found = search_all(&site, &want).await;
        found.retain(|it| it["score"].as_f64().unwrap() >= min_score);
        compared += found.len();
        assert_eq!(by_id(watch.matches(&site).await), by_id(found), "for {want} from {min_score}");
    }
    assert!(compared > WANTS, "only {compared} matches were compared");
}
