//! Pushed listings, sales, and feeds that the worker refreshes from a shop on loopback.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{IntoResponse as _, Response};
use iwant_app::{Clock as _, Role};
use iwant_store::feeds::SourceStatus;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::harness::{Database, Reply, TestApp};

on_both_databases!(
    only_a_suppliers_key_writes_its_source,
    a_purge_scrubs_stored_matches,
    a_sale_moves_the_price_by_itself,
    a_listings_dates_hold_from_the_moment_it_is_added,
    a_source_that_has_a_feed_takes_no_push,
    a_feed_is_refreshed_conditionally,
    a_failing_feed_backs_off_and_removes_nothing,
);

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

fn saw(id: &str) -> Value {
    json!({"source_id": id, "title": "Tenon saw", "price_cents": 1250, "price_currency": "USD"})
}

async fn push(test: &TestApp, key: &str, path: &str, body: Value) -> Reply {
    test.send("POST", path, &[("Authorization", &format!("Bearer {key}"))], body.to_string()).await
}

async fn supplier(test: &TestApp, source: &str) -> String {
    test.app.keys().create(source, Role::Supplier { source: source.into() }).await.unwrap()
}

async fn saws(test: &TestApp) -> Vec<Value> {
    // Twice, since a refresh ends after the round in which this process looked for its results.
    for _ in 0..2 {
        test.app.run_once().await.unwrap();
    }
    test.post("/v1/search", json!({"title": "tenon saw"})).await.ok()["matches"]
        .as_array()
        .unwrap()
        .clone()
}

async fn only_a_suppliers_key_writes_its_source(test: TestApp) {
    let (ours, theirs) = (supplier(&test, "ours").await, supplier(&test, "theirs").await);
    let batch = json!({"listings": [saw("1"), {"source_id": "2", "title": "Axe", "price_cents": 9.5, "price_currency": "USD"}]});
    test.post("/v1/supply/listings", batch.clone()).await.error(403, "unauthorized");
    let reply = push(&test, &ours, "/v1/supply/listings", batch).await.ok();
    assert_eq!(
        (&reply["added"], &reply["rejected"], &reply["rejections"][0]["index"]),
        (&json!(1), &json!(1), &json!(1))
    );
    assert!(
        reply["rejections"][0]["message"].as_str().unwrap().starts_with("price_cents"),
        "{reply}"
    );

    let delete = async |key| {
        push(&test, key, "/v1/supply/listings/delete", json!({"source_ids": [1]})).await
    };
    delete(&test.key).await.error(403, "unauthorized");
    assert_eq!(delete(&theirs).await.ok()["deleted"], 0);
    assert_eq!(saws(&test).await[0]["source"], "ours");
    assert_eq!(delete(&ours).await.ok()["deleted"], 1);
    assert_eq!(saws(&test).await.len(), 0);
}

async fn a_purge_scrubs_stored_matches(test: TestApp) {
    let (key, mut listing) = (supplier(&test, "shop").await, saw("1"));
    listing["title"] = "Tenon saw from Larchfield".into();
    test.import("shop", [listing]).await;
    let created = test
        .post(
            "/v1/wants",
            json!({"title": "tenon saw", "price_cents": 2000, "price_currency": "USD"}),
        )
        .await
        .ok();
    let path = format!("/v1/wants/{}", created["want"]["id"].as_str().unwrap());
    for purge in [false, true] {
        push(
            &test,
            &key,
            "/v1/supply/listings/delete",
            json!({"source_ids": ["1"], "purge": purge}),
        )
        .await
        .ok();
        assert_eq!(test.get(&path).await.ok().to_string().contains("Larchfield"), !purge);
    }
}

async fn a_sale_moves_the_price_by_itself(test: TestApp) {
    let (now, mut listing) = (test.clock.now(), saw("1"));
    listing["sale"] = json!({"price_cents": 900, "regular_price_cents": 1250, "from": now + HOUR, "until": now + HOUR * 2});
    test.import("shop", [listing]).await;
    for price in [1250, 900, 1250] {
        assert_eq!(saws(&test).await[0]["price_cents"], price);
        test.clock.advance(HOUR);
    }
}

async fn a_listings_dates_hold_from_the_moment_it_is_added(test: TestApp) {
    let (now, mut reduced, mut ended) = (test.clock.now(), saw("1"), saw("2"));
    reduced["sale"] = json!({"price_cents": 900, "regular_price_cents": 1250});
    (reduced["expires_at"], ended["expires_at"]) = (json!(now + HOUR), json!(now));
    test.import("shop", [reduced, ended]).await;
    let found = saws(&test).await;
    assert_eq!((found.len(), &found[0]["price_cents"]), (1, &json!(900)));
    test.clock.advance(HOUR);
    assert_eq!(saws(&test).await.len(), 0);
}

/// A shop's server: what it answers next, and the statuses that it has answered with.
#[derive(Clone, Default)]
pub(crate) struct Shop(Arc<Mutex<(Option<&'static str>, Vec<u16>)>>);

impl Shop {
    pub(crate) async fn feeding(test: &TestApp, feed: &'static str) -> Self {
        let (shop, listener) = (Self::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        shop.serve(Some(feed));
        let url = format!("http://{}/key-5ecret/feed.csv", listener.local_addr().unwrap());
        let answering = shop.clone();
        let router =
            Router::new().fallback(async move |request: Request| answering.answer(&request));
        tokio::spawn(axum::serve(listener, router).into_future());
        let (feeds, options) = (test.app.base().feeds(), json!({"currency": "USD"}));
        feeds
            .schedule("shop", &url.parse().unwrap(), HOUR, options, test.clock.now())
            .await
            .unwrap();
        shop
    }

    fn answer(&self, request: &Request) -> Response {
        let (feed, answered) = &mut *self.0.lock().unwrap();
        let response = match feed.map(|feed| (feed, format!("\"{}\"", feed.len()))) {
            None => (StatusCode::SERVICE_UNAVAILABLE, [("retry-after", "90")]).into_response(),
            Some((_, tag))
                if request.headers().get("if-none-match").is_some_and(|it| *it == tag) =>
            {
                StatusCode::NOT_MODIFIED.into_response()
            }
            Some((feed, tag)) => ([("etag", tag)], feed).into_response(),
        };
        answered.push(response.status().as_u16());
        response
    }

    pub(crate) fn serve(&self, feed: Option<&'static str>) {
        self.0.lock().unwrap().0 = feed;
    }

    fn answered(&self) -> Vec<u16> {
        self.0.lock().unwrap().1.clone()
    }
}

const TWO_SAWS: &str = "id,title,price,link\n1,Tenon saw,12.50,one\n2,Tenon saw,15,two\n";

async fn status(test: &TestApp) -> SourceStatus {
    test.app.store().source_statuses().await.unwrap().remove(0)
}

async fn a_source_that_has_a_feed_takes_no_push(test: TestApp) {
    let key = supplier(&test, "shop").await;
    Shop::feeding(&test, TWO_SAWS).await;
    let refused = push(&test, &key, "/v1/supply/listings", json!({"listings": [saw("9")]})).await;
    assert!(refused.error(400, "invalid_request").contains("--keep-listings"));
    let delete = async |purge| {
        push(&test, &key, "/v1/supply/listings/delete", json!({"source_ids": [], "purge": purge}))
            .await
    };
    delete(false).await.error(400, "invalid_request");
    delete(true).await.ok();
    assert!(
        test.app
            .upsert_listings("shop", [serde_json::from_value(saw("9")).unwrap()])
            .await
            .is_err()
    );
}

#[tokio::test]
async fn a_batch_and_its_listings_have_limits() {
    let test = TestApp::on(Database::sqlite()).await;
    let (key, path) = (supplier(&test, "shop").await, "/v1/supply/listings");
    let with_facts = |id, count| {
        let mut listing = saw(id);
        let list = json!(vec!["x".repeat(250); 100]);
        listing["attributes"] =
            (0..count).map(|name: u32| (name.to_string(), list.clone())).collect();
        listing
    };
    let reply =
        push(&test, &key, path, json!({"listings": [with_facts("1", 30), with_facts("2", 50)]}))
            .await
            .ok();
    assert_eq!(
        (&reply["added"], &reply["rejections"][0]["message"]),
        (&json!(1), &json!("it is over the limit of 1 MiB"))
    );
    assert!(saws(&test).await[0].to_string().len() < 10_000);

    let header = format!("Bearer {key}");
    let send =
        async |body: String| test.send("POST", path, &[("Authorization", &header)], body).await;
    let refused = send(format!(r#"{{"listings": [{}0]}}"#, "0,".repeat(250_000))).await;
    assert!(refused.error(422, "invalid_params").contains("limit of 250000 entries"));
    send(r#"{"listings": ["#.to_owned()).await.error(400, "parse_error");
    assert_eq!(send("{}".to_owned()).await.error(422, "invalid_params"), "listings: is required");
}

async fn a_feed_is_refreshed_conditionally(test: TestApp) {
    let shop = Shop::feeding(&test, TWO_SAWS).await;
    assert_eq!(saws(&test).await.len(), 2);
    test.clock.advance(HOUR);
    let found = saws(&test).await.remove(0);
    let metadata = &found["supply_metadata"];
    assert_eq!(
        (&metadata["retrieved_at"], &metadata["freshness_ttl_s"]),
        (&json!(test.clock.now()), &json!(3600))
    );
    assert_eq!(test.app.store().position().await.unwrap().head, 2);
    let sealed_url = status(&test).await.feed.unwrap().schedule.sealed_url;
    assert!(!format!("{found}{}", String::from_utf8_lossy(&sealed_url)).contains("5ecret"));

    shop.serve(Some("id,title,price\n2,Tenon saw,14\n"));
    test.clock.advance(HOUR - MINUTE);
    assert_eq!(saws(&test).await.len(), 2);
    test.clock.advance(MINUTE);
    assert_eq!((saws(&test).await.len(), shop.answered()), (1, vec![200, 304, 200]));
}

async fn a_failing_feed_backs_off_and_removes_nothing(test: TestApp) {
    let (shop, began) = (Shop::feeding(&test, TWO_SAWS).await, test.clock.now());
    test.app.run_once().await.unwrap();
    let mut waits = Vec::new();
    let mut wait = HOUR;
    for feed in
        [None, None, Some("id,title,price\n"), Some("<html>Closed</html>"), None, None, None, None]
    {
        shop.serve(feed);
        test.clock.advance(wait);
        let found = saws(&test).await;
        assert_eq!((found.len(), &found[0]["supply_metadata"]["retrieved_at"]), (2, &json!(began)));
        wait = status(&test).await.feed.unwrap().next.due_at.since(test.clock.now());
        waits.push(wait.as_secs());
    }
    assert_eq!(waits, [90, 120, 240, 480, 960, 1920, 3600, 3600]);
    let report = status(&test).await.last_import.unwrap().report.to_string();
    assert!(report.contains("503") && !report.contains("5ecret"), "{report}");

    shop.serve(Some(TWO_SAWS));
    test.clock.advance(wait);
    test.app.run_once().await.unwrap();
    assert_eq!(status(&test).await.confirmed_at, Some(test.clock.now()));
}
