use iwant_app::{App, Role};
use serde_json::json;

use crate::harness::{Database, TestApp};

on_both_databases!(a_key_changes_at_once);

async fn a_key_changes_at_once(test: TestApp) {
    let keys = test.app.keys();
    let is_known = async |key: &str| test.app.api().identify(key).await.is_ok();
    let first = keys.create("shopper", Role::Agent).await.unwrap();
    assert!(is_known(&first).await);
    let second = keys.rotate("shopper").await.unwrap();
    assert_eq!((is_known(&first).await, is_known(&second).await), (false, true));
    keys.revoke("shopper").await.unwrap();
    assert!(!is_known(&second).await);
}

#[tokio::test]
async fn a_key_is_rate_limited_and_a_probe_is_not() {
    let test =
        TestApp::with(Database::sqlite(), "rate_limit_per_minute = 1", |builder| builder).await;
    test.import("shop", [json!({"source_id": "1", "title": "Saw", "price_cents": 1})]).await;
    test.post("/mcp", json!({"method": "tools/list"})).await.ok();
    let refused = test.get("/v1/capabilities").await;
    refused.error(429, "rate_limited");
    assert!(refused.headers.contains_key("Retry-After"));
    assert!(refused.json["error"]["data"]["retry_after_ms"].as_u64() > Some(0));
    let page = test.send("GET", "/privacy", &[("Accept", "text/html")], "").await;
    assert!(page.status == 429 && page.text.contains("Over the limit"), "{page:?}");
    test.get("/v1/health").await.ok();
}

#[tokio::test]
async fn another_secret_key_is_refused() {
    let test = TestApp::on(Database::sqlite()).await;
    let settings = test.database.settings(&format!("secret_key = '{}='", "A".repeat(43)));
    let refusal = App::builder(settings).build().await.unwrap_err();
    assert!(refusal.to_string().contains("is not the one that this database was made with"));
}
