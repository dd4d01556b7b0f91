//! A sentence model beside the words, on one store that several processes share.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use iwant_app::iwant_meaning::{Model, ModelError, Vector};
use iwant_app::{App, Grant, Role, State};
use serde_json::{Value, json};

use crate::harness::{Database, TestApp};

const ON: &str = "meaning = 'ours'\nrate_limit_per_minute = 0";

/// Knows that a skiff is a dinghy, and nothing else. It counts the listings that it reads.
#[derive(Clone, Default)]
struct Boats(Arc<AtomicUsize>);

impl Model for Boats {
    fn name(&self) -> &str {
        "boats"
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vector>, ModelError> {
        let embed = |text: &&str| {
            self.0.fetch_add(text.contains("oak").into(), SeqCst);
            let mut axes = [0.0; 64];
            let is_a_boat = ["skiff", "dinghy"].iter().any(|boat| text.contains(boat));
            axes[if is_a_boat { 0 } else { 1 + text.len() % 63 }] = 1.0;
            Ok(Vector::new(&axes)?)
        };
        texts.iter().map(embed).collect()
    }
}

async fn with_model(database: Database, model: &Boats) -> TestApp {
    TestApp::with(database, ON, |builder| builder.model(model.clone())).await
}

fn skiff(id: &str, price: u64) -> Value {
    json!({"source_id": id, "title": "oak skiff", "price_cents": price, "price_currency": "USD"})
}

async fn dinghies(test: &TestApp) -> Value {
    test.post("/v1/search", json!({"title": "dinghy", "price_cents": 1000})).await.ok()
}

async fn finding(app: &App) -> (State, String) {
    let found = app.examine().await.into_iter().find(|it| it.subject == "meaning").unwrap();
    (found.state, found.detail)
}

#[tokio::test]
async fn a_vector_is_computed_once_and_scores_alike_everywhere() {
    let (database, model) = (Database::sqlite(), Boats::default());
    let first = with_model(database.clone(), &model).await;
    first.post("/v1/watches", json!({"title": "dinghy", "price_cents": 1000})).await.ok();
    first.app.run_once().await.unwrap();
    first.import("shop", [skiff("dear", 2000), skiff("cheap", 950)]).await;
    first.import("shop", [skiff("cheap", 900)]).await;
    first.clock.advance(Duration::from_secs(3600));
    first.app.run_once().await.unwrap();

    let found = dinghies(&first).await;
    assert_eq!(
        (&found["match_count"], &found["matches"][0]["source_id"]),
        (&json!(1), &json!("cheap"))
    );
    let events = first.get("/v1/events").await.ok();
    let announced = &events["events"][0]["body"]["matches"][0];
    assert_eq!(announced["score"], found["matches"][0]["score"]);
    assert!(announced["reasons"].to_string().contains("meaning"), "{announced}");

    let second = with_model(database, &model).await;
    assert_eq!(dinghies(&second).await["matches"][0]["score"], announced["score"]);
    assert_eq!(second.get("/v1/capabilities").await.ok()["x_iwant_meaning"], "boats");
    assert_eq!(model.0.load(SeqCst), 1);
}

#[tokio::test]
async fn a_process_without_the_model_says_so_until_a_worker_turns_it_off() {
    let database = Database::sqlite();
    let first = with_model(database.clone(), &Boats::default()).await;
    first.import("shop", [skiff("1", 900)]).await;

    let app = App::builder(database.settings("")).build().await.unwrap();
    app.catch_up().await.unwrap();
    let lacking = TestApp { app, clock: first.clock.clone(), database, key: first.key.clone() };
    let found = dinghies(&lacking).await;
    assert_eq!((&found["match_count"], &found["degraded"]), (&json!(0), &json!(true)));
    assert_eq!(finding(&lacking.app).await.0, State::Failed);
    assert_eq!(dinghies(&first).await["match_count"], 1);

    lacking.app.run_once().await.unwrap();
    first.app.catch_up().await.unwrap();
    for test in [&first, &lacking] {
        let found = dinghies(test).await;
        assert_eq!((&found["match_count"], &found["degraded"]), (&json!(0), &json!(false)));
        assert_eq!(test.get("/v1/capabilities").await.ok()["x_iwant_meaning"], Value::Null);
        assert!(finding(&test.app).await.1.contains("words alone"));
    }
}

#[tokio::test]
async fn a_model_that_was_named_must_be_usable() {
    let database = Database::sqlite();
    let folder = database.folder.path().display();
    let refused = App::builder(database.settings(&format!("meaning = '{folder}'"))).build().await;
    assert!(refused.unwrap_err().to_string().starts_with("meaning (IWANT_MEANING)"));
}

#[tokio::test]
async fn the_report_joins_kinds_that_mean_the_same_and_counts_no_caller_twice() {
    let test = with_model(Database::sqlite(), &Boats::default()).await;
    let ask = async |user: usize, title: &str| {
        let want = json!({"title": title, "price_cents": 100}).to_string();
        test.send("POST", "/v1/wants", &[("X-IWant-User", &user.to_string())], want).await.ok();
    };
    for user in 0..3 {
        ask(user, "skiff").await;
        ask(user, "dinghy").await;
    }
    assert_eq!(test.app.report(1).await.unwrap().unmet, []);
    ask(3, "skiff").await;
    ask(4, "dinghy").await;
    ask(5, "dinghy").await;
    let [row] = &test.app.report(1).await.unwrap().unmet[..] else { panic!() };
    assert_eq!((row.kind.as_str(), row.wants), ("dinghy", 9));
}

#[tokio::test]
async fn a_draft_reaches_those_who_call_it_something_else() {
    let test = with_model(Database::sqlite(), &Boats::default()).await;
    for user in ["a", "b", "c", "d", "e"] {
        let want = r#"{"title": "dinghy"}"#;
        test.send("POST", "/v1/watches", &[("X-IWant-User", user)], want).await.ok();
    }
    let key =
        test.app.keys().create("yard", Role::Supplier { source: "yard".into() }).await.unwrap();
    test.app.keys().set_grant("yard", Grant::SeesDemand, true).await.unwrap();
    let seller = [("Authorization", &*format!("Bearer {key}"))];
    for (title, buyers) in [("oak skiff", 5), ("oak table", 0)] {
        let draft = json!({"title": title}).to_string();
        assert_eq!(
            test.send("POST", "/v1/supply/demand", &seller, draft).await.ok()["buyers"],
            buyers
        );
    }
}
