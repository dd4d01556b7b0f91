use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use super::{Engine, RESULTS};
use crate::installation::{Installation, POLL, Server, call, client};

/// A listing that is imported after the others. Changes are indexed in order, so once it is found
/// they all can be.
const LAST: &str = "zzyzx sentinel";

pub(crate) struct Iwant {
    pub(crate) server: Server,
    pub(crate) installation: Installation,
    key: String,
    client: Client,
}

impl Iwant {
    pub(crate) async fn start() -> Result<Self> {
        let installation = Installation::new()?;
        let key = installation.create_key().await?;
        Ok(Self { server: installation.serve().await?, installation, key, client: client()? })
    }

    /// Starts the server again with another value of `IWANT_MEANING`, once its vectors are there.
    /// Returns how long the worker took for them.
    pub(crate) async fn switch_to(&mut self, meaning: String) -> Result<Duration> {
        self.server.process.kill().await?;
        self.installation.meaning = meaning;
        let began = Instant::now();
        self.installation.work().await?;
        let time = began.elapsed();
        self.server = self.installation.serve().await?;
        Ok(time)
    }

    pub(crate) async fn restart(&mut self) -> Result<()> {
        self.server.process.kill().await?;
        self.server = self.installation.serve().await?;
        Ok(())
    }

    /// A request to a route below `/v1`.
    pub(crate) fn post(&self, route: &str, body: &Value) -> RequestBuilder {
        self.client
            .post(format!("{}/v1/{route}", self.server.url))
            .bearer_auth(&self.key)
            .json(body)
    }

    /// Imports listings while the server runs, and waits until it finds them.
    pub(crate) async fn load(&self, listings: &Path, source: &str) -> Result<()> {
        self.installation.import(listings, source).await?;
        let file = self.installation.folder().join("last.jsonl");
        let last =
            json!({"source_id": LAST, "title": LAST, "price_cents": 1, "price_currency": "USD"});
        std::fs::write(&file, last.to_string())?;
        self.installation.import(&file, source).await?;
        let is_last = |shown: &Value| shown["source"] == source && shown["source_id"] == LAST;
        loop {
            let reply = call(self.search(LAST, 1)).await?;
            if reply["matches"].as_array().into_iter().flatten().any(is_last) {
                return Ok(());
            }
            tokio::time::sleep(POLL).await;
        }
    }
}

impl Engine for Iwant {
    fn name(&self) -> &'static str {
        "iwant"
    }

    fn search(&self, words: &str, ceiling: u64) -> RequestBuilder {
        self.post("search", &json!({"title": words, "price_cents": ceiling, "limit": RESULTS}))
    }

    fn search_with_facets(&self, words: &str, ceiling: u64) -> Option<RequestBuilder> {
        let body = json!({"title": words, "price_cents": ceiling, "limit": RESULTS, "x_iwant_facets": true});
        Some(self.search(words, ceiling).json(&body))
    }

    fn results_at(&self) -> &'static str {
        "/matches"
    }
}
