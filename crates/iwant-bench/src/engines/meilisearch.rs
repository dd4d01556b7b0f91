use anyhow::{Result, ensure};
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use super::{Engine, INDEX, RESULTS};
use crate::installation::{POLL, call, client};

/// Listings in a request. It stays under Meilisearch's limit of 100 MB.
const BATCH: usize = 50_000;

pub(crate) struct Meilisearch {
    url: String,
    client: Client,
}

impl Meilisearch {
    /// Sets up an empty index. Facets make its import slower, so it has them only if asked.
    pub(crate) async fn prepare(url: &str, has_facets: bool) -> Result<Self> {
        let filterable = &["price_cents", "brand"][..=has_facets.into()];
        let engine = Self { url: url.trim_end_matches('/').to_owned(), client: client()? };
        call(engine.client.delete(engine.at(""))).await?;
        let settings = json!({
            "searchableAttributes": ["title", "brand"],
            "filterableAttributes": filterable,
        });
        engine
            .finish(call(engine.client.patch(engine.at("/settings")).json(&settings)).await?)
            .await?;
        Ok(engine)
    }

    /// All batches are queued first, so that it can merge them.
    pub(crate) async fn load(&self, listings: &[String]) -> Result<()> {
        let mut tasks = Vec::new();
        for batch in listings.chunks(BATCH) {
            let request = self.client.post(self.at("/documents?primaryKey=source_id"));
            let request = request.header("content-type", "application/x-ndjson");
            tasks.push(call(request.body(batch.join("\n"))).await?);
        }
        for task in tasks {
            self.finish(task).await?;
        }
        Ok(())
    }

    async fn finish(&self, task: Value) -> Result<()> {
        loop {
            let task =
                call(self.client.get(format!("{}/tasks/{}", self.url, task["taskUid"]))).await?;
            ensure!(task["error"].is_null(), "Meilisearch failed: {}", task["error"]);
            if task["status"] == "succeeded" {
                return Ok(());
            }
            tokio::time::sleep(POLL).await;
        }
    }

    fn at(&self, path: &str) -> String {
        format!("{}/indexes/{INDEX}{path}", self.url)
    }
}

impl Engine for Meilisearch {
    fn name(&self) -> &'static str {
        "Meilisearch"
    }

    fn search(&self, words: &str, ceiling: u64) -> RequestBuilder {
        let body =
            json!({"q": words, "filter": format!("price_cents <= {ceiling}"), "limit": RESULTS});
        self.client.post(self.at("/search")).json(&body)
    }

    fn search_with_facets(&self, words: &str, ceiling: u64) -> Option<RequestBuilder> {
        let filter = format!("price_cents <= {ceiling}");
        let body = json!({"q": words, "filter": filter, "limit": RESULTS, "facets": ["brand"]});
        Some(self.client.post(self.at("/search")).json(&body))
    }

    fn results_at(&self) -> &'static str {
        "/hits"
    }
}
