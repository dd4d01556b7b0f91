//! What callers can learn of where a listing is.

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Database, TestApp};

/// Three spots up to 900 m apart. They share a cell, since it is a little over a kilometre across.
const SPOTS: [(f64, f64); 3] = [(49.1911, 16.6010), (49.1989, 16.6030), (49.1950, 16.6060)];

/// Bicycles at those spots, the first one at `first`, and one more in another part of town.
async fn town(first: usize) -> TestApp {
    let test = TestApp::on(Database::sqlite()).await;
    let spots = SPOTS.into_iter().cycle().skip(first).take(SPOTS.len()).chain([(49.215, 16.63)]);
    let bicycle = |(id, (lat, lng)): (usize, _)| {
        json!({
            "source_id": id.to_string(), "title": "Touring bicycle", "price_cents": 9000,
            "ships": false, "location": {"lat": lat, "lng": lng},
        })
    };
    test.import("yard", spots.enumerate().map(bicycle)).await;
    test
}

fn random_search(random: &mut Rng) -> Value {
    let (lat, lng) = (49.17 + random.f64() / 20.0, 16.57 + random.f64() / 14.0);
    let mut search = json!({
        "title": "touring bicycle",
        "location": {"lat": lat, "lng": lng, "radius_km": 0.1 + random.f64() * 4.0},
        "constraints": {"rules": {"local_only": random.bool()}},
        "x_iwant_facets": true,
    });
    if random.bool() {
        search["x_iwant_sort"] = json!("distance");
    }
    if random.bool() {
        search["constraints"]["negotiable"] = json!(["local_only", "location"]);
    }
    search
}

/// Matches, their order, near misses, notes and suggestions all count.
#[tokio::test]
async fn no_reply_changes_when_listings_trade_places_within_a_kilometre() {
    let towns = [town(0).await, town(1).await];
    let (random, mut orders) = (&mut Rng::with_seed(7), HashSet::new());
    for _ in 0..150 {
        let search = random_search(random);
        let reply = towns[0].post("/v1/search", search.clone()).await.ok();
        assert_eq!(reply, towns[1].post("/v1/search", search.clone()).await.ok(), "{search}");
        let ids = reply["matches"].as_array().unwrap().iter().map(|it| it["source_id"].as_str());
        orders.insert(ids.flatten().collect::<String>());
    }
    // The searches do tell the other part of town from this one.
    assert_eq!(orders, ["", "3", "012", "0123", "3012"].map(String::from).into());
}
