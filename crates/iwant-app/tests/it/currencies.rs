//! The currency of an amount that names none.

use serde_json::{Value, json};

use crate::harness::{Database, TestApp};

/// A shop with one drill for each code.
async fn shop(toml: &str, currencies: &[&str]) -> TestApp {
    let test = TestApp::with(Database::sqlite(), toml, |builder| builder).await;
    let drill = |(id, currency): (usize, _)| {
        json!({
            "source_id": id.to_string(), "title": "Cordless drill",
            "price_cents": 9000, "price_currency": currency,
        })
    };
    test.import("shop", currencies.iter().enumerate().map(drill)).await;
    test
}

fn currencies(response: &Value) -> Vec<&str> {
    let matches = response["matches"].as_array().unwrap();
    matches.iter().map(|found| found["price_currency"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_noted(response: &Value, note: &str) {
    assert!(response["x_iwant_notes"].to_string().contains(note), "{response}");
}

#[tokio::test]
async fn it_is_the_titles_else_the_settings_else_that_of_most_listings() {
    for (toml, title, expected) in [
        ("", "cordless drill", vec!["EUR", "EUR"]),
        ("default_currency = 'CZK'", "cordless drill", vec!["CZK"]),
        ("default_currency = 'CZK'", "cordless drill under £150", vec!["GBP"]),
        ("default_currency = 'CZK'", "cordless drill, prices in €", vec!["EUR", "EUR"]),
    ] {
        let test = shop(toml, &["GBP", "EUR", "CZK", "EUR"]).await;
        let found =
            test.post("/v1/search", json!({"title": title, "price_cents": 15_000})).await.ok();
        assert_eq!(currencies(&found), expected, "{title} with {toml:?}");
        assert_noted(&found, &format!("taken to be in {}", expected[0]));
    }
}

#[tokio::test]
async fn without_listings_it_is_the_dollar() {
    let want = json!({"title": "cordless drill", "price_cents": 15_000});
    let created = shop("", &[]).await.post("/v1/wants", want).await.ok();
    assert_eq!(created["want"]["price_currency"], "USD");
    assert_noted(&created["matches"], "taken to be in USD");
}

#[tokio::test]
async fn in_a_shop_in_euros_a_want_is_met_and_a_watch_fires() {
    let test = shop("", &["EUR"]).await;
    let want = json!({"title": "cordless drill", "price_cents": 15_000});
    let created = test.post("/v1/wants", want.clone()).await.ok();
    assert_eq!(created["want"]["price_currency"], "EUR");
    assert_eq!(currencies(&created["matches"]), ["EUR"]);
    assert_noted(&created["matches"], "taken to be in EUR");

    assert_noted(&test.post("/v1/watches", want).await.ok(), "taken to be in EUR");
    test.app.run_once().await.unwrap();
    assert_eq!(currencies(&test.get("/v1/events").await.ok()["events"][0]["body"]), ["EUR"]);
    assert_eq!(crate::reports::report(&test).await["wants"], json!({"total": 2, "unmet": 0}));
}

#[tokio::test]
async fn a_currency_that_no_listing_has_is_pointed_out() {
    let test = shop("", &["EUR"]).await;
    let want = json!({"title": "cordless drill", "price_cents": 15_000, "price_currency": "USD"});
    for path in ["/v1/search", "/v1/watches"] {
        let reply = test.post(path, want.clone()).await.ok();
        assert_noted(&reply, "No listing of the catalogue is priced in USD");
        assert_noted(&reply, "Send price_currency EUR");
    }
}
