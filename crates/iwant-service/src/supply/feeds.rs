//! Feeds that are fetched again and again.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{Error, Result, Timestamp};
use iwant_store::feeds::{FeedLease, FeedStore, NextRefresh, Schedule, ScheduledFeed};
use serde_json::Value;
use url::Url;

use crate::Context;

const URL_PURPOSE: &str = "feed url";
const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);
/// How long a feed stays with a worker that has died.
const LEASE: Duration = Duration::from_secs(60);
/// A refresh renews its lease this often, and so learns soon that its feed was removed.
const HEARTBEAT: Duration = Duration::from_secs(1);
const FIRST_RETRY: Duration = Duration::from_secs(60);
const LONGEST_RETRY: Duration = Duration::from_secs(60 * 60);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
/// Few enough for the room that a full disk has in reserve.
const REMOVED_AT_ONCE: usize = 500;

/// One download and import of a feed.
pub struct Refresh<'a> {
    /// The source that the feed replaces.
    pub source: &'a str,
    /// Where the feed is.
    pub url: Url,
    /// How to read it, as given to [`Feeds::schedule`].
    pub options: &'a Value,
    /// What the last refresh returned, or null.
    pub validators: &'a Value,
    /// The present instant.
    pub now: Timestamp,
}

/// How a refresh went.
#[derive(Clone, Debug, PartialEq)]
pub enum Refreshed {
    /// The source now holds what the feed does.
    Imported {
        /// What makes the next request conditional.
        validators: Value,
    },
    /// The feed has not changed.
    Unchanged,
    /// It could not be fetched or read whole. The source's last import says why.
    Failed {
        /// How long the feed's server asked to be left alone.
        retry_after: Option<Duration>,
    },
}

/// Downloads a feed and imports it.
#[async_trait]
pub trait Importer: Send + Sync {
    /// Fails only when the fault is ours, and not the feed's.
    async fn import(&self, refresh: Refresh<'_>) -> Result<Refreshed>;
}

/// Schedules, refreshes and removes sources.
#[derive(Clone)]
pub struct Feeds {
    context: Context,
    store: Arc<dyn FeedStore>,
}

/// A feed under our lease.
pub(super) struct Claim {
    pub(super) feed: ScheduledFeed,
    holder: String,
}

impl Feeds {
    /// The feeds of this store.
    pub fn new(context: Context, store: Arc<dyn FeedStore>) -> Self {
        Self { context, store }
    }

    /// Has the worker refresh `source` from `url`, first at `due_at`.
    ///
    /// # Errors
    ///
    /// If the URL or the interval is unfit, or the store fails.
    pub async fn schedule(
        &self,
        source: &str,
        url: &Url,
        every: Duration,
        options: Value,
        due_at: Timestamp,
    ) -> Result<()> {
        let host = url.host_str().filter(|_| matches!(url.scheme(), "http" | "https"));
        let host = host
            .ok_or_else(|| Error::invalid("url", "must start with https:// or http://"))?
            .to_owned();
        if every < SHORTEST_INTERVAL {
            return Err(Error::invalid("every", "must be a second or more, such as 1h"));
        }
        let sealed_url = self.context.vault.seal(URL_PURPOSE, url.as_str().as_bytes());
        Ok(self
            .store
            .schedule_feed(source, &Schedule { sealed_url, host, every, options }, due_at)
            .await?)
    }

    /// Reads a source's feed now, changed or not. Returns `None` if it has none, or another
    /// process is reading it.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn refresh(
        &self,
        source: &str,
        importer: &dyn Importer,
    ) -> Result<Option<Refreshed>> {
        let Some(mut claim) = self.claim(Some(source)).await? else { return Ok(None) };
        claim.feed.next.validators = Value::Null;
        self.run(claim, importer).await
    }

    /// Stops refreshing a source, and keeps its listings.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn unschedule(&self, source: &str) -> Result<()> {
        if self.store.unschedule_feed(source, self.context.now()).await? {
            // A refresh under way stops at its next heartbeat.
            tokio::time::sleep(HEARTBEAT * 2).await;
        }
        Ok(())
    }

    /// Removes a source with its feed and listings. Returns how many listings it had.
    ///
    /// # Errors
    ///
    /// If the store fails. It can then be called again.
    pub async fn remove(&self, source: &str) -> Result<u64> {
        self.unschedule(source).await?;
        let (mut removed, mut after) = (0, None);
        loop {
            let page = self.store.listings(source, after.as_deref(), REMOVED_AT_ONCE).await?;
            let mut ids: Vec<_> = page.into_iter().map(|listing| listing.source_id).collect();
            if ids.is_empty() {
                return Ok(self.store.forget_source(source).await.map(|()| removed)?);
            }
            removed += self.store.delete_listings(source, &ids, self.context.now()).await?;
            after = ids.pop();
        }
    }

    pub(super) async fn claim(&self, source: Option<&str>) -> Result<Option<Claim>> {
        let holder = self.context.random.token(20);
        let feed = self.store.claim_feed(source, self.lease(&holder), self.context.now()).await?;
        Ok(feed.map(|feed| Claim { feed, holder }))
    }

    /// Returns `None` if the lease was lost on the way.
    pub(super) async fn run(
        &self,
        Claim { feed, holder }: Claim,
        importer: &dyn Importer,
    ) -> Result<Option<Refreshed>> {
        let ScheduledFeed { source, schedule, next } = &feed;
        let url = self.context.vault.unseal(URL_PURPOSE, &schedule.sealed_url)?;
        let url = String::from_utf8_lossy(&url).parse().map_err(Error::internal)?;
        let now = self.context.now();
        let refresh =
            Refresh { source, url, options: &schedule.options, validators: &next.validators, now };
        let refreshed = tokio::select! {
            refreshed = importer.import(refresh) => refreshed?,
            () = self.hold_lease(source, &holder) => return Ok(None),
        };
        if refreshed == Refreshed::Unchanged {
            self.store.confirm_source(source, now).await?;
        }
        self.store
            .release_feed(source, &holder, &plan(&feed, &refreshed, now, self.context.now()))
            .await?;
        Ok(Some(refreshed))
    }

    /// Ends when the lease is known to be lost.
    async fn hold_lease(&self, source: &str, holder: &str) {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            if let Ok(false) = self.store.extend_feed_lease(source, self.lease(holder)).await {
                return;
            }
        }
    }

    fn lease<'a>(&self, holder: &'a str) -> FeedLease<'a> {
        FeedLease { holder, until: self.context.now() + LEASE }
    }
}

fn plan(
    feed: &ScheduledFeed,
    refreshed: &Refreshed,
    began: Timestamp,
    ended: Timestamp,
) -> NextRefresh {
    let every = feed.schedule.every;
    // A feed that takes longer than its interval still gets a rest.
    let due_at = (began + every).max(ended + every / 10);
    match refreshed {
        Refreshed::Imported { validators } => {
            NextRefresh { due_at, failures: 0, validators: validators.clone() }
        }
        Refreshed::Unchanged => NextRefresh { due_at, ..feed.next.clone() },
        Refreshed::Failed { retry_after } => {
            let failures = feed.next.failures;
            let backoff =
                (FIRST_RETRY.min(every) * (1 << failures.min(20))).min(LONGEST_RETRY.max(every));
            let wait = backoff.max(retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER));
            NextRefresh {
                due_at: ended + wait,
                failures: failures.saturating_add(1),
                validators: Value::Null,
            }
        }
    }
}

impl fmt::Debug for Feeds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Feeds").finish_non_exhaustive()
    }
}

impl fmt::Debug for Refresh<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Refresh").field("source", &self.source).finish_non_exhaustive()
    }
}
