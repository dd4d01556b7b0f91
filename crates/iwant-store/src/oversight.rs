//! What only the operator may see: the watches of all owners, and the work that is waiting.

use async_trait::async_trait;
use iwant_core::watch::{Watch, WatchStatus};
use iwant_core::{Timestamp, WatchId};

use crate::watches::Number;
use crate::{Owner, Result};

/// Since when each kind of background work has been due, if any is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Backlog {
    /// The check of a watch.
    pub check: Option<Timestamp>,
    /// A webhook.
    pub delivery: Option<Timestamp>,
    /// A mail that is first in line for its recipient.
    pub mail: Option<Timestamp>,
    /// How many workers are alive to do it.
    pub workers: u64,
}

/// A host that has failed to take webhooks, which still wait for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailingReceiver {
    /// The host.
    pub host: String,
    /// How many watches that have not ended wait for it.
    pub watches: u64,
    /// One of them.
    pub watch: WatchId,
    /// When the oldest of those events was made.
    pub since: Timestamp,
}

/// Reads across owners.
#[async_trait]
pub trait OversightStore: Send + Sync {
    /// The work that is due at `now`. Each scrape of the metrics calls it, so it must be cheap.
    async fn backlog(&self, now: Timestamp) -> Result<Backlog>;

    /// How many watches have each status that any has.
    async fn watch_counts(&self, now: Timestamp) -> Result<Vec<(WatchStatus, u64)>>;

    /// Up to `limit` watches with a number below `before`, newest first, of one status or of all.
    async fn all_watches(
        &self,
        status: Option<WatchStatus>,
        before: Number,
        limit: usize,
        now: Timestamp,
    ) -> Result<Vec<(Number, Owner, Watch)>>;

    /// Up to `limit` receivers that fail, those with the most watches first.
    async fn failing_receivers(&self, now: Timestamp, limit: usize)
    -> Result<Vec<FailingReceiver>>;

    /// Those of these watches that wait for a failing receiver, each with the time of its oldest event.
    async fn failing_watches(
        &self,
        among: &[WatchId],
        now: Timestamp,
    ) -> Result<Vec<(WatchId, Timestamp)>>;

    /// Whose a watch is.
    async fn watch_owner(&self, id: WatchId) -> Result<Option<Owner>>;
}
