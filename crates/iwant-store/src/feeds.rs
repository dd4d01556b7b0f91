//! What keeps the catalogue fresh: scheduled feeds, the outcome of imports, and listings' dates.

use std::time::Duration;

use async_trait::async_trait;
use iwant_core::Timestamp;
use serde_json::Value;

use crate::Result;
use crate::listings::ListingStore;

/// Where a source's feed is, and how it is read.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    /// The URL, sealed, because many hold a key.
    pub sealed_url: Vec<u8>,
    /// Its host, which may be shown.
    pub host: String,
    /// The time between refreshes.
    pub every: Duration,
    /// How to read it. Opaque here.
    pub options: Value,
}

/// What one refresh leaves for the next.
#[derive(Clone, Debug, PartialEq)]
pub struct NextRefresh {
    /// When it is due.
    pub due_at: Timestamp,
    /// How many have failed in a row.
    pub failures: u32,
    /// What makes its request conditional, or null. Opaque here.
    pub validators: Value,
}

/// A feed that the worker refreshes.
#[derive(Clone, Debug, PartialEq)]
pub struct ScheduledFeed {
    /// The source that it fills.
    pub source: String,
    /// What the operator asked for.
    pub schedule: Schedule,
    /// Where it stands.
    pub next: NextRefresh,
}

/// The sole right to refresh a feed, for a time.
#[derive(Clone, Copy, Debug)]
pub struct FeedLease<'a> {
    /// Unique to one refresh.
    pub holder: &'a str,
    /// When another may take over.
    pub until: Timestamp,
}

/// How an import went.
#[derive(Clone, Debug, PartialEq)]
pub struct ImportRecord {
    /// When it began.
    pub at: Timestamp,
    /// Whether it did all that was asked.
    pub is_success: bool,
    /// Its report. Opaque here.
    pub report: Value,
}

/// A source that has listings, has had some, has a feed, or has an import's report.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceStatus {
    /// Its name.
    pub name: String,
    /// How many listings it has.
    pub listings: u64,
    /// When all of its listings were last known to be right.
    pub confirmed_at: Option<Timestamp>,
    /// Its latest import.
    pub last_import: Option<ImportRecord>,
    /// Its feed.
    pub feed: Option<ScheduledFeed>,
}

/// Keeps what is known of each source beside its listings.
#[async_trait]
pub trait FeedStore: ListingStore {
    /// Every source, by name. It does not scan the listings.
    async fn source_statuses(&self) -> Result<Vec<SourceStatus>>;

    /// Whether a source has a feed.
    async fn has_feed(&self, source: &str) -> Result<bool> {
        Ok(self.source_statuses().await?.iter().any(|it| it.name == source && it.feed.is_some()))
    }

    /// Keeps an import's record in place of the last. The feed's validators are dropped, because
    /// they no longer describe what the source holds.
    async fn record_import(&self, source: &str, record: &ImportRecord) -> Result<()>;

    /// Notes that all of a source's listings were right at this instant, and writes none of them.
    async fn confirm_source(&self, source: &str, at: Timestamp) -> Result<()>;

    /// Forgets a source that has no listings left, and its imports.
    async fn forget_source(&self, source: &str) -> Result<()>;

    /// Gives a source a feed, in place of any other. A lease on that is lost.
    async fn schedule_feed(
        &self,
        source: &str,
        schedule: &Schedule,
        due_at: Timestamp,
    ) -> Result<()>;

    /// Takes a source's feed away, and with it the record of an import that failed.
    /// Returns whether somebody held a lease on it.
    async fn unschedule_feed(&self, source: &str, now: Timestamp) -> Result<bool>;

    /// Leases the feed of `source`, due or not, or else the one that has been due longest. A feed
    /// under a lease is never returned. It writes nothing when there is none.
    async fn claim_feed(
        &self,
        source: Option<&str>,
        lease: FeedLease<'_>,
        now: Timestamp,
    ) -> Result<Option<ScheduledFeed>>;

    /// Moves the end of a lease. Returns whether its holder still has it.
    async fn extend_feed_lease(&self, source: &str, lease: FeedLease<'_>) -> Result<bool>;

    /// Ends a lease and plans the next refresh, if `holder` still has the lease.
    async fn release_feed(&self, source: &str, holder: &str, next: &NextRefresh) -> Result<()>;

    /// [Advances](iwant_core::Listing::advance_to) a bounded batch of listings of which a date has
    /// come, as an ordinary change. Returns how many it handled, and writes nothing when there are none.
    async fn advance_listings(&self, now: Timestamp) -> Result<u64>;
}
