//! Standing Wants, against receivers that tests control.

mod agreement;
mod api;
mod checks;
mod simulation;
mod supply;
mod webhooks;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use iwant_webhook::{Failure, Request, Transport};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use url::Url;

use crate::harness::{Database, TestApp};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(60 * 60);

/// Every host on the internet. Each answers 200 unless told otherwise.
struct Receivers {
    statuses: Mutex<HashMap<String, u16>>,
    /// Each request, with the status that it is answered with.
    requests: Mutex<Vec<(Request, u16)>>,
    /// `slow.example` answers a request only for a permit.
    slow: Semaphore,
}

impl Receivers {
    fn new() -> Arc<Self> {
        Arc::new(Self {
            statuses: Mutex::default(),
            requests: Mutex::default(),
            slow: Semaphore::new(0),
        })
    }

    fn answer(&self, host: &str, status: u16) {
        self.statuses.lock().unwrap().insert(host.into(), status);
    }

    /// The requests since the last call.
    fn take(&self) -> Vec<Request> {
        self.requests.lock().unwrap().drain(..).map(|(request, _)| request).collect()
    }
}

#[async_trait]
impl Transport for Receivers {
    fn admit(&self, _: &Url) -> Result<(), Failure> {
        Ok(())
    }

    async fn send(&self, request: Request) -> Result<u16, Failure> {
        let host = request.url.host_str().unwrap().to_owned();
        let status = self.statuses.lock().unwrap().get(&host).copied().unwrap_or(200);
        self.requests.lock().unwrap().push((request, status));
        if host == "slow.example" {
            self.slow.acquire().await.unwrap().forget();
        }
        Ok(status)
    }
}

async fn with_receivers(toml: &str) -> (TestApp, Arc<Receivers>) {
    let (receivers, toml) = (Receivers::new(), format!("rate_limit_per_minute = 0\n{toml}"));
    let site =
        TestApp::with(Database::sqlite(), &toml, |it| it.webhook_transport(receivers.clone()))
            .await;
    (site, receivers)
}

fn drill(id: impl ToString, price: u64) -> Value {
    json!({"source_id": id.to_string(), "title": "Cordless drill", "price_cents": price, "price_currency": "USD"})
}

fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// A watch, and how far the test has read its events.
struct Watched {
    id: String,
    want_id: String,
    secret: String,
    cursor: String,
}

impl Watched {
    /// A watch for drills of up to $100 that is checked every five minutes, after its first check.
    async fn drills(site: &TestApp, more: Value) -> Self {
        let usual =
            json!({"title": "cordless drill", "price_cents": 10_000, "check_interval_minutes": 5});
        let watched = Self::create(site, with(usual, more)).await;
        site.app.run_once().await.unwrap();
        watched
    }

    async fn create(site: &TestApp, arguments: Value) -> Self {
        let created = site.post("/v1/watches", arguments).await.ok();
        let (id, want_id) = (text(&created["watch"]["id"]), text(&created["watch"]["want"]["id"]));
        Self { id, want_id, secret: text(&created["webhook_secret"]), cursor: String::new() }
    }

    fn path(&self, rest: &str) -> String {
        format!("/v1/watches/{}{rest}", self.id)
    }

    /// The bodies of the events since the last call.
    async fn events(&mut self, site: &TestApp) -> Vec<Value> {
        let path = format!("/v1/events?watch_id={}&limit=100&cursor={}", self.id, self.cursor);
        let page = site.get(&path).await.ok();
        self.cursor = text(&page["next_cursor"]);
        items(&page["events"]).iter().map(|event| event["body"].clone()).collect()
    }

    /// The matches of those events.
    async fn matches(&mut self, site: &TestApp) -> Vec<Value> {
        self.events(site).await.iter().flat_map(|event| items(&event["matches"])).cloned().collect()
    }

    /// Lets an interval pass, and returns the ids of the listings announced since the last call.
    async fn next_check(&mut self, site: &TestApp) -> Vec<String> {
        pass(site, 5 * MINUTE).await;
        self.matches(site).await.iter().map(|found| text(&found["source_id"])).collect()
    }
}

async fn pass(site: &TestApp, time: Duration) {
    site.clock.advance(time);
    site.app.run_once().await.unwrap();
}
