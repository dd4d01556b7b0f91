//! Live sources, against mocks on loopback that follow each service's published description.

mod ebay;
mod peers;
mod ucp;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse as _, Response};
use axum::{Json, Router};
use iwant_app::{App, Clock as _};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::harness::{Database, TestApp};

/// A request that a mock got.
#[derive(Clone, Debug)]
struct Seen {
    /// The mock's own address.
    origin: String,
    path: String,
    query: Value,
    headers: HeaderMap,
    body: String,
}

impl Seen {
    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

/// The ways in which any service fails.
#[derive(Clone, Copy, Debug)]
enum Fault {
    Throttled,
    Broken,
    Garbage,
    OtherJson,
    Endless,
    Hang,
}

const FAULTS: [Fault; 6] = [
    Fault::Throttled,
    Fault::Broken,
    Fault::Garbage,
    Fault::OtherJson,
    Fault::Endless,
    Fault::Hang,
];

#[derive(Clone)]
struct Mock {
    url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    fault: Arc<Mutex<Option<Fault>>>,
}

impl Mock {
    async fn start(answer: impl Fn(&Seen) -> Response + Clone + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let mock = Self { url, seen: Arc::default(), fault: Arc::default() };
        let this = mock.clone();
        let handle = async move |uri: Uri,
                                 Query(query): Query<Value>,
                                 headers: HeaderMap,
                                 body: String| {
            let seen =
                Seen { origin: this.url.clone(), path: uri.path().into(), query, headers, body };
            this.seen.lock().unwrap().push(seen.clone());
            let fault = *this.fault.lock().unwrap();
            match fault {
                None => answer(&seen),
                Some(Fault::Throttled) => {
                    (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "90")]).into_response()
                }
                Some(Fault::Broken) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
                Some(Fault::Garbage) => "<html>\u{0}".into_response(),
                Some(Fault::OtherJson) => reply(json!({"hello": []})),
                Some(Fault::Endless) => {
                    let spaces = futures_util::stream::repeat_with(|| {
                        std::io::Result::Ok(vec![b' '; 1 << 20])
                    });
                    axum::body::Body::from_stream(spaces).into_response()
                }
                Some(Fault::Hang) => std::future::pending().await,
            }
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(handle)).into_future());
        mock
    }

    fn fail(&self, fault: Option<Fault>) {
        *self.fault.lock().unwrap() = fault;
    }

    /// The requests whose path ends so.
    fn got(&self, path: &str) -> Vec<Seen> {
        self.seen.lock().unwrap().iter().filter(|seen| seen.path.ends_with(path)).cloned().collect()
    }
}

fn reply(body: Value) -> Response {
    Json(body).into_response()
}

/// An application with one hand saw of its own, and a live source named `far`.
async fn app_with(database: Database, source: &str) -> TestApp {
    let toml =
        format!("rate_limit_per_minute = 0\noutbound_allow = '127.0.0.1'\n[live.far]\n{source}");
    let app = TestApp::with(database, &toml, |builder| builder).await;
    app.import("own", [json!({"source_id": "1", "title": "Hand saw", "price_cents": 900})]).await;
    app
}

async fn search(app: &TestApp, mut arguments: Value) -> Value {
    arguments["x_iwant_share"] = true.into();
    app.post("/v1/search", arguments).await.ok()
}

/// Why the live source fails, as the log and `iwant doctor` tell it.
async fn failure(app: &TestApp) -> String {
    let source = &app.app.search().matcher().sources()[0];
    source.search(&iwant_match::SourceQuery::new("saw")).await.unwrap_err().detail().to_owned()
}

/// The matches from the live source.
fn far(response: &Value) -> Vec<&Value> {
    response["matches"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|found| found["source"] == "far")
        .collect()
}

fn far_ids(response: &Value) -> Vec<&str> {
    let mut ids: Vec<_> =
        far(response).iter().map(|found| found["source_id"].as_str().unwrap()).collect();
    ids.sort_unstable();
    ids
}

#[track_caller]
fn assert_degraded(response: &Value, context: impl std::fmt::Debug) {
    assert_eq!(
        (&response["degraded"], &response["incomplete_source_count"]),
        (&json!(true), &json!(1)),
        "{context:?}"
    );
    assert_eq!(response["matches"][0]["source"], "own", "{context:?}");
    assert!(!response["x_iwant_notes"].to_string().contains("far"), "a failed source is named");
}

/// Under each fault our own match still comes, marked as partial; and afterwards the source is back.
async fn survives_every_fault(mock: &Mock, source: &str) {
    let app =
        app_with(Database::sqlite(), &format!("{source}\ncache_for = '0s'\ndeadline = '2s'")).await;
    for fault in FAULTS {
        mock.fail(None);
        app.clock.advance(Duration::from_secs(91));
        assert_eq!(
            search(&app, json!({"title": "hand saw"})).await["degraded"],
            false,
            "before {fault:?}"
        );
        mock.fail(Some(fault));
        assert_degraded(&search(&app, json!({"title": "hand saw"})).await, fault);
    }
}

#[tokio::test]
async fn wrong_settings_are_named() {
    for (source, start) in [
        ("kind = 'ucp'", "live.far.url (IWANT_LIVE__FAR__URL): is required"),
        ("kind = 'iwant'\nurl = 'http://peer.example'\nkey = 'k'", "live.far.url"),
        ("kind = 'iwant'\nurl = 'http://127.0.0.1:1'", "live.far.key"),
        ("kind = 'ebay'\nurl = 'http://127.0.0.1:1'\nclient_id = 'a'", "live.far.client_secret"),
        ("kind = 'ucp'\nurl = 'http://127.0.0.1:1'\nkey = 'k'", "live.far.key"),
        ("kind = 'ucp'\nurl = 'http://127.0.0.1:1'\nkeep_for = '1m'", "live.far.keep_for"),
    ] {
        let database = Database::sqlite();
        let built = App::builder(database.settings(&format!("[live.far]\n{source}"))).build().await;
        let message = built.unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}

#[tokio::test]
async fn a_live_and_an_imported_source_never_share_a_name() {
    const SOURCE: &str = "kind = 'ucp'\nurl = 'http://127.0.0.1:1'\nkeep_for = '10m'";
    let database = Database::sqlite();
    let app = app_with(database.clone(), SOURCE).await;
    let saw =
        json!({"source_id": "1", "title": "Bow saw", "price_cents": 900, "price_currency": "USD"});
    let refused =
        app.app.upsert_listings("far", [serde_json::from_value(saw.clone()).unwrap()]).await;
    assert!(refused.unwrap_err().to_string().contains("live source"));

    // A program with other settings knows nothing of the live source.
    let saw = [serde_json::from_value(saw).unwrap()];
    app.app.store().upsert_listings("far", &saw, app.clock.now()).await.unwrap();
    app.app.run_once().await.unwrap_err();
    let created =
        app.post("/v1/wants", json!({"title": "bow saw", "price_cents": 1000})).await.ok();
    app.clock.advance(Duration::from_secs(3600));
    app.app.run_once().await.unwrap_err();
    let stored = app.get(&format!("/v1/wants/{}", created["want"]["id"].as_str().unwrap())).await;
    assert!(stored.text.contains("Bow saw"), "{}", stored.text);

    let built = App::builder(database.settings(&format!("[live.far]\n{SOURCE}"))).build().await;
    assert!(built.unwrap_err().to_string().contains("an imported source has this name"));
}
