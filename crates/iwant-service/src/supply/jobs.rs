//! The background work of supply.

use std::sync::Arc;

use async_trait::async_trait;
use iwant_core::{Error, Result};
use iwant_match::{Freshness, Matcher};
use iwant_store::feeds::{FeedStore, SourceStatus};
use tokio::sync::Mutex;
use tokio::task::JoinSet;

use super::{Feeds, Importer, Refreshed};
use crate::Clock;
use crate::jobs::{Job, Progress};

/// So that one slow shop delays no other, while memory stays bounded.
const REFRESHES_AT_ONCE: usize = 3;

/// The job that refreshes the feeds that are due.
pub fn refresh_job(feeds: Feeds, importer: Arc<dyn Importer>) -> Arc<dyn Job> {
    Arc::new(Refreshes { feeds, importer, running: Mutex::default() })
}

/// The job that rewrites a listing when its sale starts or ends, and when it expires.
pub fn sales_job(clock: Arc<dyn Clock>, store: Arc<dyn FeedStore>) -> Arc<dyn Job> {
    Arc::new(Sales { clock, store })
}

/// The job that tells a matcher when each source was last confirmed, and for how long.
pub fn freshness_job(store: Arc<dyn FeedStore>, matcher: Matcher) -> Arc<dyn Job> {
    Arc::new(Confirmations { store, matcher })
}

struct Refreshes {
    feeds: Feeds,
    importer: Arc<dyn Importer>,
    running: Mutex<JoinSet<Result<()>>>,
}

#[async_trait]
impl Job for Refreshes {
    fn name(&self) -> &'static str {
        "feeds"
    }

    async fn step(&self) -> Result<Progress> {
        let mut running = self.running.lock().await;
        while let Some(ended) = running.try_join_next() {
            ended.map_err(Error::internal)??;
        }
        if running.len() < REFRESHES_AT_ONCE
            && let Some(claim) = self.feeds.claim(None).await?
        {
            let (feeds, importer) = (self.feeds.clone(), self.importer.clone());
            running.spawn(async move {
                let source = claim.feed.source.clone();
                if let Some(Refreshed::Failed { .. }) = feeds.run(claim, importer.as_ref()).await? {
                    tracing::warn!(
                        source,
                        "a feed was not refreshed; `iwant supply list` says why"
                    );
                }
                Ok(())
            });
            return Ok(Progress::Worked);
        }
        Ok(Progress::Idle)
    }

    async fn finish(&self) -> Result<()> {
        let mut running = self.running.lock().await;
        let mut outcome = Ok(());
        while let Some(ended) = running.join_next().await {
            outcome = outcome.and(ended.map_err(Error::internal).flatten());
        }
        outcome
    }
}

struct Sales {
    clock: Arc<dyn Clock>,
    store: Arc<dyn FeedStore>,
}

#[async_trait]
impl Job for Sales {
    fn name(&self) -> &'static str {
        "sales"
    }

    async fn step(&self) -> Result<Progress> {
        Ok(Progress::of(self.store.advance_listings(self.clock.now()).await?))
    }
}

struct Confirmations {
    store: Arc<dyn FeedStore>,
    matcher: Matcher,
}

#[async_trait]
impl Job for Confirmations {
    fn name(&self) -> &'static str {
        "freshness"
    }

    async fn step(&self) -> Result<Progress> {
        let freshness = |status: SourceStatus| {
            let fresh_for = status.feed.map(|feed| feed.schedule.every);
            let confirmed_at = status.confirmed_at.unwrap_or(iwant_core::Timestamp::MIN);
            (status.name, Freshness { confirmed_at, fresh_for })
        };
        self.matcher.set_freshness(
            self.store.source_statuses().await?.into_iter().map(freshness).collect(),
        );
        Ok(Progress::Idle)
    }
}
