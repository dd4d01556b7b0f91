//! Reports, the price check, searching without a key, and metrics.

use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::http::Request;
use iwant_service::reports::Reports;
use serde_json::{Value, json};
use tower::ServiceExt as _;

use crate::harness::{Database, TestApp};

const NO_KEY: &[(&str, &str)] = &[("Authorization", "")];

fn drill(number: u64, price: u64, condition: &str) -> Value {
    json!({"source_id": number.to_string(), "title": "Cordless drill", "price_cents": price, "condition": condition})
}

async fn report(test: &TestApp) -> Value {
    let base = test.app.base();
    json!(Reports::new(base.context.clock.clone(), base.store.clone()).report(2).await.unwrap())
}

async fn the_report_agrees_with_a_scripted_history(test: TestApp) {
    test.import("shop", [drill(1, 9000, "new")]).await;
    let kayaks = ["kayak", "Kayaks", "used kayak", "a KAYAK", "kayak under $900"];
    for (title, n) in kayaks.into_iter().zip(1..) {
        test.post("/v1/wants", json!({"title": title, "price_cents": n * 10_000})).await.ok();
        test.post("/v1/wants", json!({"title": "cordless drill", "price_cents": 500})).await.ok();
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
    assert_eq!(report["unmet"][1], json!({"kind": "kayak", "wants": 5, "budgets": budgets}));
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
    for _ in 0..5 {
        test.post("/v1/watches", json!({"title": "cordless drills"})).await.ok();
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
    a_watch_is_unmet_until_it_finds_something
);

#[tokio::test]
async fn a_price_check_looks_past_the_budget_and_the_first_page() {
    let test = TestApp::on(Database::sqlite()).await;
    let holster =
        json!({"source_id": "holster", "title": "Holster for cordless drill", "price_cents": 5});
    let new = (1..=60).map(|n| drill(n, n * 100, "new"));
    test.import("shop", new.chain([drill(61, 50, "good"), holster])).await;
    let check = async |want| test.post("/v1/price-check", want).await.ok();

    let prices = check(json!({"title": "cordless drill", "price_cents": 1000})).await;
    assert_eq!((&prices["match_count"], &prices["within_budget"]), (&json!(61), &json!(11)));
    let new = json!({
        "mode": "new", "currency": "USD", "count": 60,
        "min_cents": 100, "p25_cents": 1500, "median_cents": 3000, "p75_cents": 4500, "max_cents": 6000,
    });
    assert_eq!((&prices["prices"][0], &prices["prices"][1]["median_cents"]), (&new, &json!(50)));
    assert_eq!(check(json!({"title": "cordless drill", "mode": "used"})).await["match_count"], 1);
    assert_eq!(check(json!({"title": "piano"})).await["prices"], json!([]));

    test.import("shop", (100..600).map(|n| drill(n, 100, "new"))).await;
    let prices = check(json!({"title": "cordless drill"})).await;
    assert_eq!((&prices["match_count"], &prices["truncated"]), (&json!(500), &json!(true)));
}

#[tokio::test]
async fn a_setting_opens_search_and_nothing_else() {
    let want = r#"{"title": "cordless drill"}"#;
    let closed = TestApp::on(Database::sqlite()).await;
    closed.send("POST", "/v1/search", NO_KEY, want).await.error(401, "unauthorized");

    let open = TestApp::with(Database::sqlite(), "keyless_search = true", |builder| builder).await;
    open.send("POST", "/v1/search", NO_KEY, want).await.ok();
    open.send("POST", "/v1/wants", NO_KEY, want).await.error(401, "unauthorized");
    let wrong_key = [("Authorization", "Bearer iwant_ak_wrong")];
    open.send("POST", "/v1/search", &wrong_key, want).await.error(401, "unauthorized");
}

#[tokio::test]
async fn metrics_name_routes_and_never_paths() {
    let test = TestApp::on(Database::sqlite()).await;
    let reply = test
        .send("GET", "/v1/listings/shop/private", &[("X-Request-Id", "from-proxy.1")], "")
        .await;
    assert_eq!(reply.headers["x-request-id"], "from-proxy.1");
    let reply = test.send("GET", "/private", &[("X-Request-Id", "not plain")], "").await;
    assert_eq!(reply.headers["x-request-id"].len(), 16);
    test.get("/metrics").await.error(404, "method_not_found");

    let request = Request::get("/metrics").body(Body::empty()).unwrap();
    let metrics = test.app.probes().oneshot(request).await.unwrap().into_body();
    let metrics = String::from_utf8(to_bytes(metrics, usize::MAX).await.unwrap().into()).unwrap();
    for line in [
        r#"iwant_http_requests_total{route="/v1/listings/{source}/{source_id}",status="404"} 1"#,
        r#"iwant_calls_total{operation="demand.get_listing",result="x_not_found"} 1"#,
        "iwant_store_up 1.0",
    ] {
        assert!(metrics.lines().any(|own| own == line), "{line} is not in {metrics}");
    }
    assert!(!metrics.contains("private"));
}
