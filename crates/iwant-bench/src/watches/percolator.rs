//! OpenSearch's percolator, in which a watch is all of its words and its price ceiling.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::{StreamExt as _, TryStreamExt as _, stream};
use reqwest::Client;
use serde_json::{Value, json};

use crate::installation::{call, client};

const INDEX: &str = "iwant-bench-watches";
const BATCH: usize = 5000;
const CONNECTIONS: usize = 4;
const WARM_UP: usize = 3000;

pub(super) struct Percolator {
    index: String,
    client: Client,
}

impl Percolator {
    /// Loads the watches into one shard, merged into one segment.
    pub(super) async fn with_watches(url: &str, watches: &[String]) -> Result<Self> {
        let (index, client) = (format!("{}/{INDEX}", url.trim_end_matches('/')), client()?);
        call(client.delete(format!("{index}?ignore_unavailable=true"))).await?;
        let definition = json!({
            "settings": {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": "-1"},
            "mappings": {"dynamic": false, "properties": {
                "query": {"type": "percolator"},
                "title": {"type": "text", "analyzer": "english"},
                "price_cents": {"type": "long"},
            }},
        });
        call(client.put(&index).json(&definition)).await?;
        for batch in watches.chunks(BATCH) {
            let body = batch.iter().map(|line| bulk_entry(line)).collect::<Result<String>>()?;
            let request = client.post(format!("{index}/_bulk?filter_path=errors"));
            let reply =
                call(request.header("content-type", "application/x-ndjson").body(body)).await?;
            ensure!(reply["errors"] == false, "OpenSearch refused some watches");
        }
        call(client.post(format!("{index}/_forcemerge?max_num_segments=1"))).await?;
        call(client.post(format!("{index}/_refresh"))).await?;
        Ok(Self { index, client })
    }

    /// How long the listings take after a warm-up, one a request, and the pairs that they make.
    pub(super) async fn time(&self, listings: &[String]) -> Result<(Duration, usize)> {
        self.pair(&listings[..listings.len().min(WARM_UP)]).await?;
        let began = Instant::now();
        let pairs = self.pair(listings).await?;
        Ok((began.elapsed(), pairs))
    }

    async fn pair(&self, listings: &[String]) -> Result<usize> {
        let ask = async |line: &String| {
            let percolate =
                json!({"field": "query", "document": serde_json::from_str::<Value>(line)?});
            let query = json!({"constant_score": {"filter": {"percolate": percolate}}});
            let body = json!({"query": query, "size": 10_000, "_source": false});
            let reply =
                call(self.client.post(format!("{}/_search", self.index)).json(&body)).await?;
            Ok(reply["hits"]["hits"].as_array().map_or(0, Vec::len))
        };
        let counts = stream::iter(listings).map(ask).buffer_unordered(CONNECTIONS);
        counts.try_fold(0, async |sum, count| Ok(sum + count)).await
    }
}

fn bulk_entry(line: &str) -> Result<String> {
    let watch: Value = serde_json::from_str(line)?;
    let query = json!({"query": {"bool": {
        "must": {"match": {"title": {"query": watch["title"], "operator": "and"}}},
        "filter": {"range": {"price_cents": {"lte": watch["price_cents"]}}},
    }}});
    Ok(format!("{{\"index\":{{}}}}\n{query}\n"))
}
