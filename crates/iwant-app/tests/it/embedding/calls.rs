use std::time::Duration;

use iwant_app::{Amount, Client, Currency, Demand, Grant, NewWatch, Notify, Role, Search};
use iwant_core::watch::WatchStatus;
use iwant_core::{ErrorKind, Outcome, OutcomeEvent, Sort};
use serde_json::json;
use tokio::net::TcpListener;

use super::listing;
use crate::harness::{Database, TestApp};

async fn shop() -> TestApp {
    let test = TestApp::on(Database::sqlite()).await;
    let saws = [listing("1", "Hand saw", 1200), listing("2", "Folding hand saw", 900)];
    test.app.upsert_listings("shop", saws).await.unwrap();
    test.app.run_once().await.unwrap();
    test
}

async fn every_call_works(test: &TestApp, client: Client) {
    let (client, saw) = (client.for_user("ann").unwrap(), Demand::new("hand saw"));
    client.health().await.unwrap();
    assert!(client.capabilities().await.unwrap().features.contains(&"webhooks".into()));
    assert!(client.conformance().await.unwrap().starts_with("v1.1 compliant"));
    assert_eq!(client.list_verticals().await.unwrap()[0].active_supply_sources, ["shop"]);
    let vocabulary = client.list_constraints().await.unwrap();
    assert!(vocabulary.constraints.iter().all(|rule| rule.value_type.is_some()));
    assert!(vocabulary.spec_keys.iter().any(|spec| spec.unit.is_some() && spec.sense.is_some()));

    let cheapest = Search::from(saw.clone()).sort(Sort::PriceAsc).limit(1);
    assert_eq!(client.search(cheapest).await.unwrap().matches[0].source_id, "2");
    assert_eq!(client.get_listing("shop", "1").await.unwrap().title, "Hand saw");
    assert_eq!(client.price_check(&saw).await.unwrap().prices[0].max_cents, Amount(1200));
    let pair = client.search_bundle(&[(saw.clone(), 2)], Amount(2000), Currency::USD).await;
    assert_eq!(pair.unwrap().bundles[0].total_cents, Amount(1800));

    let budget = saw.clone().with_budget(Amount(1000), Currency::USD);
    let id = client.create_want(budget).await.unwrap().want.id;
    let shown = client.get_want(id).await.unwrap().matches.unwrap().matches.remove(0);
    client.record_outcome(&Outcome::new(id, &shown.id, OutcomeEvent::Viewed)).await.unwrap();
    assert_eq!(client.list_wants(None).await.unwrap().wants[0].id, id);
    client.delete_want(id).await.unwrap();

    let id = client.create_watch(NewWatch::new(saw, Notify::poll())).await.unwrap().watch.id;
    test.app.run_once().await.unwrap();
    let found = client.events(Some(id), None).await.unwrap();
    assert_eq!(found.events[0].body.matches.len(), 2);
    assert_eq!(client.events(None, found.next_cursor.as_deref()).await.unwrap().events, []);
    let refusal = client.redeliver_event(id, found.events[0].event_id).await.unwrap_err();
    assert!(refusal.to_string().contains("has no webhook"), "{refusal}");
    let trial = client.test_watch(id).await.unwrap();
    assert_eq!(client.watch_events(id, None).await.unwrap().events[0].event_id, trial);
    assert!(!client.rotate_watch_secret(id).await.unwrap().is_empty());
    assert_eq!(client.pause_watch(id).await.unwrap().status, WatchStatus::Paused);
    assert_eq!(client.resume_watches().await.unwrap(), 1);
    assert_eq!(client.resume_watch(id).await.unwrap().status, WatchStatus::Active);
    assert_eq!(client.list_watches(None).await.unwrap().count, 1);
    let revised = client.set_watch_budget(id, Amount(700)).await.unwrap();
    assert_eq!(revised.want.demand().price_ceiling(), Some(Amount(700)));
    client.cancel_watch(id).await.unwrap();
    assert_eq!(client.get_watch(id).await.unwrap().status, WatchStatus::Cancelled);
    assert_eq!(client.delete_user().await.unwrap(), 1);
}

#[tokio::test]
async fn every_call_works_in_process() {
    let test = shop().await;
    every_call_works(&test, test.app.client("storefront")).await;
}

#[tokio::test]
async fn every_call_works_over_http() {
    let (test, socket) = (shop().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let client = Client::builder(format!("http://{}", socket.local_addr().unwrap()));
    tokio::spawn(axum::serve(socket, test.app.router()).into_future());
    every_call_works(&test, client.key(&test.key).build().unwrap()).await;
}

#[tokio::test]
async fn a_caller_reaches_only_what_is_its_own() {
    let test = shop().await;
    let app = &test.app;
    let ann = app.client("storefront").for_user("ann").unwrap();
    let saw = Demand::new("hand saw").with_budget(Amount(1000), Currency::USD);
    let id = ann.create_want(saw).await.unwrap().want.id;
    for other in [app.client("storefront"), app.client("kiosk").for_user("ann").unwrap()] {
        assert_eq!(other.get_want(id).await.unwrap_err().kind(), Some(ErrorKind::NotFound));
    }
    let refusal = ann.call("sellers.list", json!({})).await.unwrap_err();
    assert_eq!(refusal.kind(), Some(ErrorKind::Forbidden));
}

#[tokio::test]
async fn a_seller_sees_demand_and_meets_it_in_process() {
    let test = shop().await;
    let (app, keys) = (&test.app, test.app.keys());
    for buyer in 0..10 {
        let kayak = Demand::new("kayak").with_budget(Amount(50_000), Currency::USD);
        let buyer = app.client(format!("agent {buyer}").as_str());
        buyer.create_watch(NewWatch::new(kayak, Notify::poll())).await.unwrap();
    }
    test.clock.advance(Duration::from_hours(25));
    app.run_once().await.unwrap();
    keys.create("boats", Role::Supplier { source: "boats".into() }).await.unwrap();
    keys.set_grant("boats", Grant::SeesDemand, true).await.unwrap();
    let key = keys.list().await.unwrap().into_iter().find(|key| key.name == "boats");
    let seller = app.client(key.unwrap());

    let unmet = seller.list_demand(None).await.unwrap().unmet.remove(0);
    assert_eq!((&*unmet.kind, unmet.waiting.by_price[0].buyers), ("kayak", 10));
    let kayak = listing("1", "Touring kayak", 40_000);
    assert_eq!(seller.check_demand(&kayak).await.unwrap().buyers_at_price, Some(10));
    let upserted = seller.upsert_listings(&[kayak, listing("2", "", 100)]).await.unwrap();
    assert_eq!((upserted.added, upserted.rejections[0].index), (1, 1));
    assert_eq!(seller.list_listings(None).await.unwrap().listings[0].title, "Touring kayak");
    assert_eq!(seller.remove_listings(&["1", "2"]).await.unwrap(), 1);
}
