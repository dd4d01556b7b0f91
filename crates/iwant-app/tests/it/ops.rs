//! The price check, searching without a key, and metrics.

use axum::body::{Body, to_bytes};
use axum::http::Request;
use serde_json::{Value, json};
use tower::ServiceExt as _;

use crate::harness::{Database, TestApp};

const NO_KEY: &[(&str, &str)] = &[("Authorization", "")];

pub(crate) fn drill(number: u64, price: u64, condition: &str) -> Value {
    json!({"source_id": number.to_string(), "title": "Cordless drill", "price_cents": price, "condition": condition})
}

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
async fn a_setting_opens_the_catalogue_and_nothing_else() {
    let want = r#"{"title": "cordless drill"}"#;
    let closed = TestApp::on(Database::sqlite()).await;
    closed.send("POST", "/v1/search", NO_KEY, want).await.error(401, "unauthorized");

    let open = TestApp::with(Database::sqlite(), "keyless_search = true", |builder| builder).await;
    open.send("POST", "/v1/search", NO_KEY, want).await.ok();
    open.send("POST", "/v1/price-check", NO_KEY, want).await.ok();
    open.import("shop", [drill(1, 9000, "new")]).await;
    open.send("GET", "/v1/listings/shop/1", NO_KEY, "").await.ok();
    open.send("GET", "/v1/catalogue", NO_KEY, "").await.ok();
    open.send("GET", "/v1/watches", NO_KEY, "").await.error(401, "unauthorized");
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

#[tokio::test]
async fn callers_of_unknown_address_share_a_rate_limit() {
    let test = TestApp::with(Database::sqlite(), "rate_limit_per_minute = 1", |it| it).await;
    for status in [200, 429] {
        let request = Request::get("/v1/capabilities").body(Body::empty()).unwrap();
        assert_eq!(test.app.router().oneshot(request).await.unwrap().status(), status);
    }
}
