//! Sellers' agents, and agents that make their own keys.

mod privacy;
mod registration;
mod sellers;

use std::time::Duration;

use iwant_app::{Grant, Role};
use serde_json::{Value, json};

use crate::harness::{Reply, TestApp};

const DAY: Duration = Duration::from_hours(24);

/// Calls with a key of its own.
struct Agent<'a> {
    test: &'a TestApp,
    key: String,
}

impl<'a> Agent<'a> {
    /// Its key and its source have the same name.
    async fn seller(test: &'a TestApp, name: &str, sees_demand: bool) -> Self {
        let keys = test.app.keys();
        let key = keys.create(name, Role::Supplier { source: name.into() }).await.unwrap();
        keys.set_grant(name, Grant::SeesDemand, sees_demand).await.unwrap();
        Self { test, key }
    }

    /// With the name that its key was given.
    async fn registered(test: &'a TestApp) -> (Self, String) {
        let made = register(test, "scout").await.ok();
        let [key, name] = ["api_key", "name"].map(|field| made[field].as_str().unwrap().to_owned());
        (Self { test, key }, name)
    }

    async fn send(&self, method: &str, path: &str, user: &str, body: Value) -> Reply {
        let headers = [("Authorization", &*format!("Bearer {}", self.key)), ("X-IWant-User", user)];
        self.test.send(method, path, &headers, body.to_string()).await
    }

    async fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "", Value::Null).await
    }

    async fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, "", body).await
    }

    /// Lists something, and does the work that follows.
    async fn list(&self, title: &str, price: u64) {
        let listing = json!({"source_id": "1", "title": title, "price_cents": price, "price_currency": "USD"});
        self.post("/v1/supply/listings", json!({"listings": [listing]})).await.ok();
        self.test.app.run_once().await.unwrap();
    }
}

async fn register(test: &TestApp, name: &str) -> Reply {
    test.send("POST", "/v1/agents", &[("Authorization", "")], json!({"name": name}).to_string())
        .await
}

/// A watch by one of the users of the operator's own key.
async fn watch(test: &TestApp, user: impl ToString, want: Value) -> Value {
    let headers = [("X-IWant-User", &*user.to_string())];
    test.send("POST", "/v1/watches", &headers, want.to_string()).await.ok()
}

fn wish(title: &str, dollars: u64) -> Value {
    json!({"title": title, "price_cents": dollars * 100})
}

async fn pass(test: &TestApp, time: Duration) {
    test.clock.advance(time);
    test.app.run_once().await.unwrap();
}
