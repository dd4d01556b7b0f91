//! What the holder of the lease does: following the feed, building anew, and taking the census.

use std::sync::Arc;

use iwant_core::Result;
use iwant_read::Basis;
use iwant_store::listings::Seq;
use reqwest::Method;
use ring::digest::{SHA256, digest};
use serde::Deserialize;
use serde_json::{Value, json};

use super::OpenSearchIndex;
use super::client::{administer, failed, find, send};
use super::counting::Counting;
use super::layout::{self, CONTENTS_ID, Contents};
use super::lease::Lease;
use crate::stamp::Stamp;
use crate::{BATCH, blocking};

/// Batches in a step, which then takes a few seconds.
const BATCHES: usize = 16;
/// Sources, and currencies, that a reply can name.
const MOST_NAMES: usize = 10_000;

pub(super) struct Feeder {
    pub(super) lease: Lease,
    /// While there is one, the lease is kept, so that no other process counts too.
    pub(super) counting: Option<Counting>,
}

#[derive(Deserialize)]
struct Document {
    #[serde(rename = "_source")]
    contents: Contents,
}

impl OpenSearchIndex {
    /// What the index behind an alias has, if there is one.
    pub(super) async fn read_contents(&self, alias: &str) -> Result<Option<Contents>> {
        let request = self.client.request(Method::GET, &[alias, "_doc", CONTENTS_ID]);
        Ok(find(request).await?.map(|Document { contents }| contents))
    }

    /// Brings the index nearer to the feed. One that cannot follow it stays in use until its
    /// successor has caught up.
    pub(super) async fn feed(&self, lease: &mut Lease, turn: u64) -> Result<()> {
        let next = format!("{}-next", self.alias);
        if let Some((stamp, head)) = self.sound_stamp(&self.alias).await? {
            return self.follow(&self.alias, stamp, head, lease).await.map(drop);
        }
        let (stamp, head) = match self.sound_stamp(&next).await? {
            Some(building) => building,
            None => (self.begin(&next, turn).await?, self.feed.position().await?.head),
        };
        if self.follow(&next, stamp, head, lease).await? >= head {
            lease.keep().await?;
            let mut actions = Vec::new();
            for old in self.indexes(&self.alias).await? {
                actions.push(json!({"remove_index": {"index": old}}));
            }
            for new in self.indexes(&next).await? {
                actions.push(json!({"add": {"index": new, "alias": self.alias}}));
                actions.push(json!({"remove": {"index": new, "alias": next}}));
            }
            let request = self.client.request(Method::POST, &["_aliases"]);
            administer(request.json(&json!({"actions": actions}))).await?;
        }
        Ok(())
    }

    /// The stamp of the index behind an alias and the head of the feed, if the one can follow.
    async fn sound_stamp(&self, alias: &str) -> Result<Option<(Stamp, Seq)>> {
        let Some(Contents { stamp, .. }) = self.read_contents(alias).await? else {
            return Ok(None);
        };
        let standing = stamp.standing(self.feed.as_ref()).await?;
        Ok(standing.can_follow.then_some((stamp, standing.head)))
    }

    /// Puts an empty index behind an alias.
    async fn begin(&self, alias: &str, turn: u64) -> Result<Stamp> {
        tracing::info!("building the index in OpenSearch");
        for abandoned in self.indexes(alias).await? {
            administer(self.client.request(Method::DELETE, &[&abandoned])).await?;
        }
        let stamp = Stamp::begin(self.feed.as_ref()).await?;
        let store = hex::encode(&digest(&SHA256, stamp.store_id.as_bytes()).as_ref()[..4]);
        let name = format!("{}-{store}-{turn}", self.alias);
        self.client.create_index(&name, layout::definition(alias)).await?;
        self.record(alias, stamp.clone()).await.map(|()| stamp)
    }

    async fn indexes(&self, alias: &str) -> Result<Vec<String>> {
        // Without a pattern of indexes, asking for an alias needs rights on all of the cluster's.
        let ours = format!("{}-*", self.alias);
        let request = self.client.request(Method::GET, &[&ours, "_alias", alias]);
        let found: Option<serde_json::Map<_, _>> = find(request).await?;
        Ok(found.into_iter().flatten().map(|(index, _)| index).collect())
    }

    /// Writes changes towards `head`, and returns how far it came.
    async fn follow(&self, alias: &str, stamp: Stamp, head: Seq, lease: &mut Lease) -> Result<Seq> {
        let mut position = stamp.position;
        for _ in 0..BATCHES {
            if position >= head {
                break;
            }
            let changes = self.feed.changes_since_added(position, BATCH).await?;
            position = changes.last().map_or(head, |(change, _)| change.seq);
            let reader = Arc::clone(&self.reader);
            let actions = changes
                .into_iter()
                .map(move |(change, added)| layout::action(change, added, &reader));
            self.client.bulk(alias, &blocking(|| Ok(actions.collect::<Vec<_>>())).await?).await?;
            lease.keep().await?;
        }
        if position > stamp.position {
            self.record(alias, stamp.moved_to(position, self.feed.as_ref()).await?).await?;
        }
        Ok(position)
    }

    /// Makes what was written searchable, and only then says that it is there.
    async fn record(&self, alias: &str, stamp: Stamp) -> Result<()> {
        let refreshed: Value =
            send(self.client.request(Method::POST, &[alias, "_refresh"])).await?;
        if refreshed["_shards"]["failed"] != 0 {
            return Err(failed("a shard could not be refreshed"));
        }
        let names = |field| json!({"terms": {"field": field, "size": MOST_NAMES}});
        let summary =
            json!({"size": 0, "aggs": {"source": names("source"), "currency": names("currency")}});
        let summary: Value = send(self.search_request(alias).json(&summary)).await?;
        let buckets =
            |field| summary["aggregations"][field]["buckets"].as_array().into_iter().flatten();
        let names =
            |field| buckets(field).filter_map(|it| it["key"].as_str()).map(String::from).collect();
        let target =
            json!({"_id": CONTENTS_ID, "version": stamp.position, "version_type": "external"});
        let contents = Contents {
            stamp,
            listings: buckets("currency").filter_map(|it| it["doc_count"].as_u64()).sum(),
            sources: names("source"),
            currencies: names("currency"),
        };
        self.client
            .bulk(alias, &[format!("{}\n{}\n", json!({"index": target}), json!(contents))])
            .await
    }

    /// Counts on, and publishes the census once all is counted.
    pub(super) async fn count(&self, feeder: &mut Feeder, basis: Basis) -> Result<()> {
        let mut counting = feeder.counting.take().unwrap_or_else(|| Counting::up_to(basis));
        for _ in 0..BATCHES {
            let changes = self.feed.changes(counting.position, BATCH).await?;
            let reader = Arc::clone(&self.reader);
            counting = blocking(move || {
                counting.count(&changes, &reader);
                Ok(counting)
            })
            .await?;
            feeder.lease.keep().await?;
            if counting.is_done() {
                return self.census.publish(blocking(|| Ok(counting.into_census())).await?).await;
            }
        }
        feeder.counting = Some(counting);
        Ok(())
    }
}
