//! The demand report.

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Database, TestApp};
use crate::ops::drill;

/// Calls as one of the key's users.
async fn post_as(test: &TestApp, user: usize, path: &str, body: Value) {
    test.send("POST", path, &[("X-IWant-User", &user.to_string())], body.to_string()).await.ok();
}

pub(crate) async fn report(test: &TestApp) -> Value {
    json!(test.app.report(2).await.unwrap())
}

async fn the_report_agrees_with_a_scripted_history(test: TestApp) {
    test.import("shop", [drill(1, 9000, "new")]).await;
    let kayaks = ["kayak", "Kayaks", "used kayak", "a KAYAK", "kayak under $900"];
    for (title, n) in kayaks.into_iter().zip(1..) {
        post_as(&test, n, "/v1/wants", json!({"title": title, "price_cents": n * 10_000})).await;
        post_as(&test, n, "/v1/wants", json!({"title": "cordless drill", "price_cents": 500}))
            .await;
        let met = json!({"title": "cordless drill", "price_cents": 9000, "origin": {"agent_id": "scout"}});
        let met = test.post("/v1/wants", met).await.ok();
        let (want, found) = (&met["want"]["id"], &met["matches"]["matches"][0]["id"]);
        let event = if n <= 2 { "purchased" } else { "viewed" };
        let outcome =
            json!({"want_id": want, "match_id": found, "event": event, "value_cents": 9000});
        test.post("/v1/outcomes", outcome).await.ok();
    }
    for title in ["piano", "piano", "piano", "piano", "drill"] {
        test.post("/v1/search", json!({"title": title})).await.ok();
    }
    test.app.run_once().await.unwrap();

    let report = report(&test).await;
    assert_eq!(report["searches"], json!({"total": 5, "unmet": 4}));
    assert_eq!(report["wants"], json!({"total": 15, "unmet": 10}));
    let budgets = json!([{"currency": "USD", "count": 5, "p25_cents": 20_000, "median_cents": 30_000, "p75_cents": 40_000}]);
    assert_eq!(
        report["unmet"][1],
        json!({"kind": "kayak", "wants": 5, "searches": 0, "budgets": budgets})
    );
    assert_eq!(report["rules"], json!([{"rule": "price_max", "wants": 5}]));
    let shop = json!({
        "source": "shop", "matched": 5, "viewed": 3, "clicked": 0, "started_checkout": 0, "purchased": 2,
        "paid": [{"currency": "USD", "value_cents": 18_000}],
    });
    assert_eq!(report["sources"], json!([shop]));
    assert_eq!(
        (&report["agents"][1]["agent"], &report["agents"][1]["purchased"]),
        (&json!("scout"), &json!(2))
    );
}

async fn a_watch_is_unmet_until_it_finds_something(test: TestApp) {
    for user in 0..5 {
        post_as(&test, user, "/v1/watches", json!({"title": "cordless drills"})).await;
    }
    test.app.run_once().await.unwrap();
    assert_eq!(report(&test).await["unmet"][0]["wants"], 5);

    for (source, sources) in [("shop", 1), ("yard", 2)] {
        test.import(source, [drill(1, 9000, "new")]).await;
        test.clock.advance(Duration::from_secs(2 * 60 * 60));
        test.app.run_once().await.unwrap();
        let report = report(&test).await;
        assert_eq!(report["wants"], json!({"total": 5, "unmet": 0}));
        assert_eq!(report["sources"][sources - 1]["source"], source);
        assert_eq!(report["sources"][0]["matched"], 5);
    }
}

on_both_databases!(
    the_report_agrees_with_a_scripted_history,
    a_watch_is_unmet_until_it_finds_something,
    a_kind_shows_once_five_callers_have_wanted_or_searched_for_it
);

async fn a_kind_shows_once_five_callers_have_wanted_or_searched_for_it(test: TestApp) {
    let ask = async |user, path, title| {
        post_as(&test, user, path, json!({"title": title, "price_cents": 900})).await
    };
    for user in [1, 1, 1, 1, 1, 2, 3] {
        ask(user, "/v1/wants", "canoe").await;
    }
    for (day, user, rows) in [(0, 1, 0), (0, 4, 0), (1, 4, 0), (0, 5, 1)] {
        test.clock.advance(day * Duration::from_hours(24));
        ask(user, "/v1/search", "Canoes").await;
        test.app.run_once().await.unwrap();
        assert_eq!(report(&test).await["unmet"].as_array().unwrap().len(), rows);
    }
    let row = report(&test).await["unmet"][0].take();
    assert_eq!(
        (&row["wants"], &row["searches"], &row["budgets"]),
        (&json!(7), &json!(4), &json!([]))
    );
}

#[tokio::test]
async fn a_thing_is_one_row_however_it_is_worded_and_keeps_its_spelling() {
    let test = TestApp::on(Database::sqlite()).await;
    let canoes = [
        "canoe",
        "used canoe",
        "Canoes",
        "Canoe for two people",
        "a 16 ft touring canoe",
        "looking for an aluminium canoe under 500",
        "Old Town canoe in good condition",
    ];
    let others = ["Cape Dress size XXL", "Großer Kühlschrank", "स्कूटर", "ตู้เย็น", "二手电动自行车"]
        .map(|it| [it; 5]);
    for (user, title) in canoes.iter().chain(others.as_flattened()).enumerate() {
        post_as(&test, user, "/v1/wants", json!({"title": title, "price_cents": 900})).await;
    }
    let report = report(&test).await;
    let rows = report["unmet"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(rows.map(|row| json!([row["kind"], row["wants"]]))),
        json!([
            ["canoe", 7],
            ["dress", 5],
            ["kühlschrank", 5],
            ["स्कूटर", 5],
            ["ตู้เย็น", 5],
            ["二手电动自行车", 5]
        ])
    );
}

#[tokio::test]
async fn a_search_is_not_kept_readable_and_callers_without_a_key_cannot_name_users() {
    let test = TestApp::with(Database::sqlite(), "keyless_search = true", |builder| builder).await;
    for user in ["a", "b", "c", "d", "e"] {
        let headers = [("Authorization", ""), ("X-IWant-User", user)];
        test.send("POST", "/v1/search", &headers, r#"{"title": "theremin"}"#).await.ok();
    }
    test.app.run_once().await.unwrap();
    assert_eq!(report(&test).await["unmet"], json!([]));
    let [stored] = test
        .app
        .store()
        .unmet_searches(iwant_core::Timestamp::MIN)
        .await
        .unwrap()
        .try_into()
        .unwrap();
    assert!(stored.searches == 5 && !String::from_utf8_lossy(&stored.sealed).contains("theremin"));
}
