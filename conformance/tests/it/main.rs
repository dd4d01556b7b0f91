//! Our own code agrees with the test vectors.
#![cfg(test)]

use std::time::{Duration, SystemTime};

use iwant_core::rules::{Criteria, Facts, Specs};
use iwant_core::{Currency, Demand, Listing};
use iwant_match::Score;
use iwant_match::catalogue::{Order, Rank};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn cases(file: &str) -> Vec<Value> {
    let cases = serde_json::from_str::<Value>(file).unwrap()["cases"].as_array().unwrap().clone();
    assert!(!cases.is_empty());
    cases
}

#[test]
fn signatures() {
    for case in cases(include_str!("../../vectors/signatures.json")) {
        let text = |field: &str| case[field].as_str().unwrap();
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(case["now"].as_u64().unwrap());
        let verified =
            iwant_webhook::verify(text("secret"), text("header"), text("body").as_bytes(), now);
        assert_eq!(verified.is_ok(), case["valid"], "{}", case["name"]);
    }
}

#[test]
fn ordering() {
    for case in cases(include_str!("../../vectors/ordering.json")) {
        let rank = |row: &Value| Rank {
            standing: Order::Score.at_best(Score::at_least(row["score"].as_f64().unwrap())),
            source: row["source"].as_str().unwrap().to_owned(),
            source_id: row["source_id"].as_str().unwrap().to_owned(),
        };
        let ranks: Vec<_> = case["ordered"].as_array().unwrap().iter().map(rank).collect();
        assert!(ranks.is_sorted_by(|first, next| first < next), "{}", case["name"]);
    }
}

#[test]
fn rules() {
    fn laid_over<T: DeserializeOwned>(mut base: Value, fields: &Value) -> T {
        base.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        serde_json::from_value(base).unwrap()
    }

    let (specs, now) = (Specs::default(), "2026-06-01T00:00:00Z".parse().unwrap());
    for case in cases(include_str!("../../vectors/rules.json")) {
        let demand: Demand =
            laid_over(json!({"title": "thing", "price_currency": "USD"}), &case["want"]);
        let plain = json!({"source_id": "1", "title": "thing", "price_cents": 10000, "price_currency": "USD"});
        let listing: Listing = laid_over(plain, &case["listing"]);
        let criteria = Criteria::new(&demand.validated().unwrap(), &specs, Currency::USD, now);
        let verdict = criteria.judge(&Facts::of(&listing, &specs));
        let verdict = match (verdict.is_match(), verdict.reservations()) {
            (false, _) => "no_match",
            (true, 0) => "match",
            (true, _) => "unverified",
        };
        assert_eq!(verdict, case["verdict"], "{}", case["name"]);
    }
}
