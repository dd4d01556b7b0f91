//! Scheduled feeds, and what became of imports.

use std::collections::HashMap;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::Timestamp;
use iwant_store::Result;
use iwant_store::feeds::{
    FeedLease, FeedStore, ImportRecord, NextRefresh, Schedule, ScheduledFeed, SourceStatus,
};
use serde_json::Value;

use crate::db::{Json, query};
use crate::{SqlStore, listings};

type FeedRow = (String, Vec<u8>, String, u64, Json<Value>, Timestamp, u32, Json<Value>);

fn feed(row: FeedRow) -> ScheduledFeed {
    let (source, sealed_url, host, every_s, Json(options), due_at, failures, Json(validators)) =
        row;
    let schedule = Schedule { sealed_url, host, every: Duration::from_secs(every_s), options };
    ScheduledFeed { source, schedule, next: NextRefresh { due_at, failures, validators } }
}

#[async_trait]
impl FeedStore for SqlStore {
    async fn source_statuses(&self) -> Result<Vec<SourceStatus>> {
        type Row = (
            String,
            Option<u64>,
            Option<Timestamp>,
            Option<Timestamp>,
            Option<bool>,
            Option<Json<Value>>,
        );

        let feeds = query(
            "SELECT source, sealed_url, host, every_s, options, due_at, failures, validators
             FROM iwant_scheduled_feeds",
            (),
        );
        let feeds = feeds.all(&self.db).await?.into_iter().map(feed);
        let mut feeds: HashMap<_, _> = feeds.map(|feed| (feed.source.clone(), feed)).collect();
        let rows = query(
            "SELECT known.name, listings, confirmed_at, began_at, is_success, report
             FROM (SELECT name FROM iwant_sources UNION SELECT source FROM iwant_scheduled_feeds
                 UNION SELECT source FROM iwant_imports WHERE report IS NOT NULL) AS known
             LEFT JOIN iwant_sources ON iwant_sources.name = known.name
             LEFT JOIN iwant_imports ON source = known.name
             ORDER BY known.name",
            (),
        );
        let status = |(name, listings, confirmed_at, at, is_success, report): Row| {
            let record = |(at, Json(report))| ImportRecord {
                at,
                is_success: is_success == Some(true),
                report,
            };
            let (feed, last_import) = (feeds.remove(&name), at.zip(report).map(record));
            SourceStatus { name, listings: listings.unwrap_or(0), confirmed_at, last_import, feed }
        };
        Ok(rows.all(&self.db).await?.into_iter().map(status).collect())
    }

    async fn has_feed(&self, source: &str) -> Result<bool> {
        let feed = query("SELECT source FROM iwant_scheduled_feeds WHERE source = $1", (source,));
        Ok(feed.optional::<(String,)>(&self.db).await?.is_some())
    }

    async fn record_import(&self, source: &str, record: &ImportRecord) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let keep = query(
            "INSERT INTO iwant_imports (source, began_at, is_success, report) VALUES ($1, $2, $3, $4)
             ON CONFLICT (source) DO UPDATE SET began_at = $2, is_success = $3, report = $4",
            (source, record.at, record.is_success, Json(&record.report)),
        );
        keep.execute(&mut tx).await?;
        let forget = "UPDATE iwant_scheduled_feeds SET validators = 'null' WHERE source = $1";
        query(forget, (source,)).execute(&mut tx).await?;
        tx.commit().await
    }

    async fn confirm_source(&self, source: &str, at: Timestamp) -> Result<()> {
        let confirm = query(
            "INSERT INTO iwant_imports AS old (source, confirmed_at) VALUES ($1, $2)
             ON CONFLICT (source) DO UPDATE SET confirmed_at = $2
             WHERE old.confirmed_at IS NULL OR old.confirmed_at < $2",
            (source, at),
        );
        confirm.execute(&self.db).await.map(drop)
    }

    async fn forget_source(&self, source: &str) -> Result<()> {
        let mut tx = self.db.begin().await?;
        query("DELETE FROM iwant_sources WHERE name = $1 AND listings = 0", (source,))
            .execute(&mut tx)
            .await?;
        let imports = "DELETE FROM iwant_imports WHERE source = $1 AND source NOT IN (SELECT name FROM iwant_sources)";
        query(imports, (source,)).execute(&mut tx).await?;
        tx.commit().await
    }

    async fn schedule_feed(
        &self,
        source: &str,
        schedule: &Schedule,
        due_at: Timestamp,
    ) -> Result<()> {
        let Schedule { sealed_url, host, every, options } = schedule;
        let put = query(
            "INSERT INTO iwant_scheduled_feeds (source, sealed_url, host, every_s, options, due_at, failures, validators)
             VALUES ($1, $2, $3, $4, $5, $6, 0, 'null')
             ON CONFLICT (source) DO UPDATE SET sealed_url = $2, host = $3, every_s = $4, options = $5,
                 due_at = $6, failures = 0, validators = 'null', holder = NULL, leased_until = NULL",
            (source, sealed_url, host, every.as_secs(), Json(options), due_at),
        );
        put.execute(&self.db).await.map(drop)
    }

    async fn unschedule_feed(&self, source: &str, now: Timestamp) -> Result<bool> {
        let mut tx = self.db.begin().await?;
        let remove = query(
            "DELETE FROM iwant_scheduled_feeds WHERE source = $1 RETURNING leased_until",
            (source,),
        );
        let removed: Option<(Option<Timestamp>,)> = remove.optional(&mut tx).await?;
        if removed.is_some() {
            // No later refresh would replace the failure, and it would be reported for ever.
            let forget = query(
                "UPDATE iwant_imports SET began_at = NULL, is_success = NULL, report = NULL
                 WHERE source = $1 AND is_success = 0",
                (source,),
            );
            forget.execute(&mut tx).await?;
        }
        tx.commit().await.map(|()| removed.is_some_and(|(until,)| until > Some(now)))
    }

    async fn claim_feed(
        &self,
        source: Option<&str>,
        lease: FeedLease<'_>,
        now: Timestamp,
    ) -> Result<Option<ScheduledFeed>> {
        let free = query(
            "SELECT source FROM iwant_scheduled_feeds
             WHERE (source = $1 OR $1 IS NULL AND due_at <= $2) AND coalesce(leased_until, $2) <= $2
             ORDER BY due_at LIMIT 1",
            (source, now),
        );
        let Some((free,)): Option<(String,)> = free.optional(&self.db).await? else {
            return Ok(None);
        };
        let mut tx = self.db.begin().await?;
        let claim = query(
            "UPDATE iwant_scheduled_feeds SET holder = $4, leased_until = $5
             WHERE source = $1 AND due_at <= $2 AND coalesce(leased_until, $3) <= $3
             RETURNING source, sealed_url, host, every_s, options, due_at, failures, validators",
            (free, source.map_or(now, |_| Timestamp::MAX), now, lease.holder, lease.until),
        );
        let claimed = claim.optional(&mut tx).await?;
        tx.commit().await.map(|()| claimed.map(feed))
    }

    async fn extend_feed_lease(&self, source: &str, lease: FeedLease<'_>) -> Result<bool> {
        let extend =
            "UPDATE iwant_scheduled_feeds SET leased_until = $3 WHERE source = $1 AND holder = $2";
        Ok(query(extend, (source, lease.holder, lease.until)).execute(&self.db).await? > 0)
    }

    async fn release_feed(&self, source: &str, holder: &str, next: &NextRefresh) -> Result<()> {
        let release = query(
            "UPDATE iwant_scheduled_feeds
             SET due_at = $3, failures = $4, validators = $5, holder = NULL, leased_until = NULL
             WHERE source = $1 AND holder = $2",
            (source, holder, next.due_at, next.failures, Json(&next.validators)),
        );
        release.execute(&self.db).await.map(drop)
    }

    async fn advance_listings(&self, now: Timestamp) -> Result<u64> {
        listings::advance_listings(self, now).await
    }
}
