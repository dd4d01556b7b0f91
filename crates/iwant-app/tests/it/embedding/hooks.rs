use std::sync::{Arc, Mutex};
use std::time::Duration;

use iwant_app::{Amount, App, Currency, Demand, Event, NewWatch, Notify, Want};
use iwant_core::interest::Status;

use super::{Heard, listing};
use crate::harness::{Database, TestApp};

on_both_databases!(a_hook_hears_what_other_processes_caused);

async fn want(app: &App, title: &str) -> Want {
    let demand = Demand::new(title).with_budget(Amount(5000), Currency::USD);
    app.client("kiosk").for_user("ann").unwrap().create_want(demand).await.unwrap().want
}

async fn a_hook_hears_what_other_processes_caused(plain: TestApp) {
    let heard = Heard::default();
    let start = async || TestApp::with(plain.database.clone(), "", |it| heard.listen(it)).await;
    let mut saw = listing("1", "Hand saw", 1200);
    saw.seller = Some("s".into());
    plain.app.add_seller("s", "seller@example.org", true).await.unwrap();
    plain.app.upsert_listings("shop", [saw]).await.unwrap();
    plain.app.run_once().await.unwrap();
    want(&plain.app, "piano").await;
    drop(start().await);

    let client = plain.app.client("kiosk");
    let (_met, unmet) = (want(&plain.app, "hand saw").await, want(&plain.app, "kayak").await);
    let watch = NewWatch::new(Demand::new("hand saw"), Notify::poll());
    let watch = client.create_watch(watch).await.unwrap().watch;
    client.test_watch(watch.id).await.unwrap();
    let mut code = String::new();
    for client in [client.for_tests(), client] {
        let offer = client.express_interest("http://127.0.0.1:8080/offers/shop/1", None);
        code = offer.await.unwrap().interest_code.unwrap();
        client.withdraw_interest(&code).await.unwrap();
    }
    plain.app.run_once().await.unwrap();

    let embedder = start().await;
    let describe = |event| match event {
        Event::WatchMatched { owner, event, .. } => {
            assert_eq!((&*owner.agent, event.standing_want_id), ("kiosk", watch.id));
            event.matches[0].title.clone()
        }
        Event::WantUnmet { owner, want, .. } => {
            assert_eq!((owner.user.as_deref(), want.id), (Some("ann"), unmet.id));
            want.title().to_owned()
        }
        Event::InterestEnded(ended) => {
            assert_eq!((&ended.code, ended.status), (&code, Status::Withdrawn));
            format!("offer {} of {}", ended.listing.source_id, ended.seller)
        }
        other => panic!("{other:?}"),
    };
    let mut events: Vec<_> = heard.take().into_iter().map(describe).collect();
    events.sort();
    assert_eq!(events, ["Hand saw", "kayak", "offer 1 of s"]);
    embedder.clock.advance(Duration::from_hours(1));
    embedder.app.run_once().await.unwrap();
    assert!(heard.take().is_empty());
}

#[tokio::test]
async fn an_event_comes_again_until_it_is_taken_and_holds_up_no_other() {
    let ids = Arc::new(Mutex::new(Vec::new()));
    let seen = ids.clone();
    let hook = move |event: Event| {
        let mut ids = seen.lock().unwrap();
        ids.push(event.id());
        let call = ids.len();
        async move {
            assert_ne!(call, 3, "a bug in the hook");
            if call == 1 { Err("down".into()) } else { Ok(()) }
        }
    };
    let test = TestApp::with(Database::sqlite(), "", |it| it.on_event("flaky", hook)).await;
    let mut wants = Vec::new();
    for title in ["kayak", "piano"] {
        wants.push(want(&test.app, title).await.id.to_string());
        test.app.run_once().await.unwrap();
    }
    assert_eq!(*ids.lock().unwrap(), wants);
    for _ in 0..3 {
        test.clock.advance(Duration::from_secs(10));
        test.app.run_once().await.unwrap();
    }
    assert_eq!(ids.lock().unwrap()[2..], [wants[0].clone(), wants[0].clone()]);
}

#[tokio::test]
async fn a_hook_is_forgotten_only_if_no_process_has_it() {
    let (database, heard) = (Database::sqlite(), Heard::default());
    let start = async || TestApp::with(database.clone(), "", |it| heard.listen(it)).await;
    let month = Duration::from_hours(31 * 24);
    let embedder = start().await;
    embedder.clock.advance(month);
    embedder.app.run_once().await.unwrap();
    want(&embedder.app, "kayak").await;
    embedder.app.run_once().await.unwrap();
    assert_eq!(heard.take().len(), 1);
    drop(embedder);

    let plain = TestApp::on(database.clone()).await;
    plain.clock.advance(month * 2);
    plain.app.run_once().await.unwrap();
    want(&plain.app, "piano").await;
    let embedder = start().await;
    embedder.clock.advance(month * 2);
    embedder.app.run_once().await.unwrap();
    assert!(heard.take().is_empty());
}
