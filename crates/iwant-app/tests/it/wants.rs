use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;
use iwant_app::Role;
use serde_json::{Value, json};

use crate::harness::TestApp;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

on_both_databases!(
    a_want_goes_from_match_to_purchase,
    nobody_reaches_anothers_want,
    a_token_creates_once_even_in_a_race,
    a_want_expires_and_is_purged,
);

async fn create(test: &TestApp, headers: &[(&str, &str)]) -> Value {
    let want = json!({"title": "hand saw", "price_cents": 2000, "origin": {"agent_id": "assistant"}, "x_ref": [1]});
    test.send("POST", "/v1/wants", headers, want.to_string()).await.ok()
}

fn path(created: &Value) -> String {
    format!("/v1/wants/{}", created["want"]["id"].as_str().unwrap())
}

async fn a_want_goes_from_match_to_purchase(test: TestApp) {
    let saw = |id, price| json!({"source_id": id, "title": "Hand Saw", "price_cents": price});
    test.import("shop", [saw("cheap", 2000), saw("dear", 2001)]).await;
    let created = create(&test, &[]).await;
    let (want, matches) = (&created["want"], &created["matches"]);
    assert_eq!((&want["x_ref"], &want["price_currency"]), (&json!([1]), &json!("USD")));
    assert_eq!((&matches["match_count"], &matches["want_id"]), (&json!(1), &want["id"]));
    assert_eq!(matches["matches"][0]["source_id"], "cheap");
    assert_eq!(test.get(&path(&created)).await.ok(), created);

    let mut outcome = json!({"want_id": want["id"], "match_id": matches["matches"][0]["id"], "event": "purchased"});
    assert!(
        test.post("/v1/outcomes", outcome.clone())
            .await
            .error(422, "invalid_params")
            .starts_with("value_cents")
    );
    (outcome["value_cents"], outcome["agent_id"]) = (json!(2000), json!("someone else"));
    test.post("/v1/outcomes", outcome.clone()).await.error(403, "unauthorized");
    outcome["agent_id"] = json!("assistant");
    for _ in 0..2 {
        assert_eq!(
            test.post("/v1/outcomes", outcome.clone()).await.ok(),
            json!({"received": true})
        );
    }
    assert_eq!(test.get(&path(&created)).await.ok()["want"]["x_iwant_status"], "fulfilled");

    test.send("DELETE", &path(&created), &[], "").await.ok();
    test.get(&path(&created)).await.error(404, "x_not_found");
}

async fn nobody_reaches_anothers_want(test: TestApp) {
    let stranger =
        format!("Bearer {}", test.app.keys().create("stranger", Role::Agent).await.unwrap());
    let (ann, bob) = (("X-IWant-User", "ann"), ("X-IWant-User", "bob"));
    let (anns, bobs, own) =
        (create(&test, &[ann]).await, create(&test, &[bob]).await, create(&test, &[]).await);
    let outcome =
        json!({"want_id": anns["want"]["id"], "match_id": "m", "event": "viewed"}).to_string();
    for caller in [&[bob][..], &[], &[ann, ("Authorization", &stranger)]] {
        test.send("GET", &path(&anns), caller, "").await.error(404, "x_not_found");
        test.send("DELETE", &path(&anns), caller, "").await.error(404, "x_not_found");
        test.send("POST", "/v1/outcomes", caller, outcome.clone()).await.error(404, "x_not_found");
    }

    test.send("DELETE", "/v1/user", &[], "").await.error(422, "invalid_params");
    assert_eq!(test.send("DELETE", "/v1/user", &[ann], "").await.ok(), json!({"deleted_wants": 1}));
    test.send("GET", &path(&anns), &[ann], "").await.error(404, "x_not_found");
    test.send("GET", &path(&bobs), &[bob], "").await.ok();
    test.get(&path(&own)).await.ok();
}

async fn a_token_creates_once_even_in_a_race(test: TestApp) {
    let token = [("Idempotency-Key", "t1")];
    let raced = join_all((0..8).map(|_| create(&test, &token))).await;
    assert_eq!(raced.iter().map(path).collect::<HashSet<_>>().len(), 1);
    let other_arguments = json!({"price_cents": 1.5, "client_token": "t1"});
    assert_eq!(test.post("/v1/wants", other_arguments).await.ok(), raced[0]);
    assert_ne!(path(&create(&test, &[token[0], ("X-IWant-User", "ann")]).await), path(&raced[0]));
}

async fn a_want_expires_and_is_purged(test: TestApp) {
    let created = create(&test, &[]).await;
    let status_after = async |wait| {
        test.clock.advance(wait);
        test.app.run_once().await.unwrap();
        test.get(&path(&created)).await.json["want"]["x_iwant_status"].take()
    };
    assert_eq!(status_after(29 * DAY).await, "open");
    assert_eq!(status_after(DAY).await, "expired");
    assert_eq!(status_after(89 * DAY).await, "expired");
    assert_eq!(status_after(2 * DAY).await, Value::Null);
}
