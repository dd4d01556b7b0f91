//! Watches: what their owners do with them, their checks, and the outbox of their webhooks.
//!
//! A watch is checked at whole intervals after its last recorded check, but only a check that has
//! something to look at is recorded. [`Watch::last_checked_at`] is derived from that schedule and
//! from how far the workers have followed the catalogue.

mod checks;
mod deliveries;

use async_trait::async_trait;
use iwant_core::watch::{Event, EventRecord, Watch, WatchStatus};
use iwant_core::{EventId, Timestamp, Want, WatchId};

pub use self::checks::{
    Announced, Candidate, Check, CheckKind, CheckStore, DueWatch, Followed, Following, Hit,
    IndexedWatch, Shards, SoldOut, Start,
};
pub use self::deliveries::{Delivery, DeliveryResult, DeliveryStore, Lease, Queue, Verdict};
use crate::listings::Seq;
use crate::reports::Thing;
use crate::{Owner, Result};

/// The store's own number for a watch or an event. Numbers rise in the order of commits, and are
/// never used again. An event's is at least the microseconds from 1970 to its making, so that a
/// cursor stays right when the store is set back to a backup.
pub type Number = u64;

/// All that watches need of a database.
pub trait StandingWantStore: WatchStore + CheckStore + DeliveryStore {}

impl<S: WatchStore + CheckStore + DeliveryStore> StandingWantStore for S {}

/// A watch on its way into the store.
#[derive(Clone, Debug, PartialEq)]
pub struct IncomingWatch {
    /// The kind of thing wanted, for reports.
    pub thing: Thing,
    /// The watch, with its Want.
    pub watch: Watch,
    /// The host and port of its URL, by which sends are capped.
    pub host: Option<String>,
    /// The signing secret, sealed.
    pub secret: Vec<u8>,
    /// The head of the change feed. The first check must see at least this much.
    pub head: Seq,
}

/// How many watches that have not ended there may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WatchLimits {
    /// For the owner.
    pub own: u32,
    /// For its agent and all of that one's users together.
    pub total: u32,
}

/// What came of a request for a watch.
#[derive(Clone, Debug, PartialEq)]
pub enum Creation {
    /// The watch and its Want were stored, and its first check is due.
    Created,
    /// The token was used before. This is the watch that its first use made.
    Replayed(Box<Watch>),
    /// The owner has as many watches as it may.
    OverLimit,
    /// Its agent and that one's users have as many as they may together.
    OverTotal,
}

/// Keeps watches for their owners. A watch of another owner is treated as one that does not exist.
///
/// A watch ends when it is cancelled, when its Want expires or is fulfilled, and when its agent's
/// key is revoked. Except on expiry, its unsent events are then cancelled. Deleting its Want
/// deletes it, with its events.
#[async_trait]
pub trait WatchStore: Send + Sync {
    /// Stores a watch, unless the owner has used `token` for one before or has reached a
    /// limit. Both hold among calls that race.
    async fn create_watch(
        &self,
        owner: &Owner,
        watch: &IncomingWatch,
        token: Option<&str>,
        limits: WatchLimits,
    ) -> Result<Creation>;

    /// The watch that the owner created under `token`.
    async fn watch_by_token(
        &self,
        owner: &Owner,
        token: &str,
        now: Timestamp,
    ) -> Result<Option<Watch>>;

    /// One of the owner's watches.
    async fn watch(&self, owner: &Owner, id: WatchId, now: Timestamp) -> Result<Option<Watch>>;

    /// Up to `limit` of the owner's watches with a number below `before`, newest first: those of
    /// one status, or else all that were not cancelled.
    async fn watches(
        &self,
        owner: &Owner,
        status: Option<WatchStatus>,
        before: Number,
        limit: usize,
        now: Timestamp,
    ) -> Result<Vec<(Number, Watch)>>;

    /// Ends a watch, unless it has ended. Returns whether it exists.
    async fn cancel_watch(&self, owner: &Owner, id: WatchId, now: Timestamp) -> Result<bool>;

    /// Replaces the Want of a watch that has not ended, and makes another first check due, which
    /// must see the feed up to `head`. What was announced stays so, and a check of the old Want
    /// that is under way no longer counts. Returns whether there was such a watch.
    async fn revise_watch(&self, owner: &Owner, want: &Want, head: Seq) -> Result<bool>;

    /// Replaces a watch's sealed secret. Returns whether the watch exists.
    async fn rotate_watch_secret(&self, owner: &Owner, id: WatchId, secret: &[u8]) -> Result<bool>;

    /// Stops the checks and sends of the watch that `notice` names, if it is active, and adds the
    /// notice to its events. Candidates are still gathered for it.
    async fn pause_watch(&self, owner: &Owner, notice: &Event) -> Result<()>;

    /// Resumes one paused watch, or all of them, and makes their unsent and failed events due.
    /// An agent's "all" takes in the watches of its users. Returns how many were resumed.
    async fn resume_watches(
        &self,
        owner: &Owner,
        id: Option<WatchId>,
        now: Timestamp,
    ) -> Result<u64>;

    /// Adds a test event, which is sent once even if its watch is paused.
    async fn add_test_event(&self, owner: &Owner, event: &Event) -> Result<()>;

    /// Up to `limit` of a watch's events with a number below `before`, newest first.
    async fn watch_events(
        &self,
        owner: &Owner,
        id: WatchId,
        before: Number,
        limit: usize,
    ) -> Result<Vec<(Number, EventRecord)>>;

    /// Up to `limit` events with a number above `after`, oldest first, of one watch or of all. An
    /// agent's "all" takes in the watches of its users.
    async fn event_feed(
        &self,
        owner: &Owner,
        id: Option<WatchId>,
        after: Number,
        limit: usize,
    ) -> Result<Vec<(Number, EventRecord)>>;

    /// Makes an event due at once, with all its retries. Returns whether there is such an event
    /// for a webhook.
    async fn redeliver(
        &self,
        owner: &Owner,
        watch: WatchId,
        event: EventId,
        now: Timestamp,
    ) -> Result<bool>;
}
