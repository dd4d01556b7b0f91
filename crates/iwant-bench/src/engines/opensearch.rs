use anyhow::{Result, ensure};
use futures_util::{StreamExt as _, TryStreamExt as _, stream};
use reqwest::{Client, RequestBuilder};
use serde_json::json;

use super::{Engine, INDEX, RESULTS};
use crate::installation::{call, client};

const BATCH: usize = 5000;
const BATCHES_AT_ONCE: usize = 2;

#[derive(Clone)]
pub(crate) struct OpenSearch {
    index: String,
    client: Client,
    forgives_typos: bool,
}

impl OpenSearch {
    /// Sets up an empty index of one shard, which indexes only what is searched.
    pub(crate) async fn prepare(url: &str) -> Result<Self> {
        let (index, client) = (format!("{}/{INDEX}", url.trim_end_matches('/')), client()?);
        call(client.delete(format!("{index}?ignore_unavailable=true"))).await?;
        let definition = json!({
            "settings": {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": "-1"},
            "mappings": {"dynamic": false, "properties": {
                "title": {"type": "text", "analyzer": "english"},
                "price_cents": {"type": "long"},
            }},
        });
        call(client.put(&index).json(&definition)).await?;
        Ok(Self { index, client, forgives_typos: true })
    }

    pub(crate) async fn load(&self, listings: &[String]) -> Result<()> {
        let send = async |batch: &[String]| {
            let body: String =
                batch.iter().flat_map(|line| ["{\"index\":{}}\n", line, "\n"]).collect();
            let request = self.client.post(format!("{}/_bulk?filter_path=errors", self.index));
            let reply =
                call(request.header("content-type", "application/x-ndjson").body(body)).await?;
            ensure!(reply["errors"] == false, "OpenSearch refused some listings");
            Ok(())
        };
        let batches = stream::iter(listings.chunks(BATCH)).map(send);
        batches.buffer_unordered(BATCHES_AT_ONCE).try_collect::<()>().await?;
        call(self.client.post(format!("{}/_refresh", self.index))).await.map(drop)
    }

    /// Merges the index into one segment, at which it searches fastest.
    pub(crate) async fn settle(&self) -> Result<()> {
        call(self.client.post(format!("{}/_forcemerge?max_num_segments=1", self.index))).await?;
        call(self.client.post(format!("{}/_refresh", self.index))).await.map(drop)
    }

    pub(crate) fn with_exact_words(&self) -> Self {
        Self { forgives_typos: false, ..self.clone() }
    }
}

impl Engine for OpenSearch {
    fn name(&self) -> &'static str {
        if self.forgives_typos { "OpenSearch" } else { "OpenSearch, exact words" }
    }

    fn search(&self, words: &str, ceiling: u64) -> RequestBuilder {
        let mut title = json!({"query": words});
        if self.forgives_typos {
            title["fuzziness"] = "AUTO".into();
        }
        let query = json!({"bool": {
            "must": {"match": {"title": title}},
            "filter": {"range": {"price_cents": {"lte": ceiling}}},
        }});
        let body = json!({"query": query, "size": RESULTS, "track_total_hits": false});
        self.client.post(format!("{}/_search?request_cache=false", self.index)).json(&body)
    }

    fn results_at(&self) -> &'static str {
        "/hits/hits"
    }
}
