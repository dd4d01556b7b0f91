//! Removing what has outlived its retention, so that no table grows without bound.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::Result;
use iwant_store::listings::ListingStore;
use iwant_store::wants::{WantCutoffs, WantStore};

use crate::Clock;
use crate::jobs::{Job, Progress};

/// How long each kind of record is kept.
#[derive(Clone, Copy, Debug)]
pub struct Periods {
    /// A Want, after it expires.
    pub wants: Duration,
    /// An outcome.
    pub outcomes: Duration,
    /// An idempotency token.
    pub tokens: Duration,
    /// The mark of a removed listing.
    pub tombstones: Duration,
}

/// The job that purges Wants, outcomes, tokens and tombstones.
pub fn job<S>(clock: Arc<dyn Clock>, store: Arc<S>, periods: Periods) -> Arc<dyn Job>
where
    S: WantStore + ListingStore + ?Sized + 'static,
{
    Arc::new(Purge { clock, store, periods })
}

struct Purge<S: ?Sized> {
    clock: Arc<dyn Clock>,
    store: Arc<S>,
    periods: Periods,
}

#[async_trait]
impl<S: WantStore + ListingStore + ?Sized> Job for Purge<S> {
    fn name(&self) -> &'static str {
        "retention"
    }

    fn rest(&self) -> Duration {
        Duration::from_secs(60)
    }

    async fn step(&self) -> Result<Progress> {
        let (now, Periods { wants, outcomes, tokens, tombstones }) =
            (self.clock.now(), self.periods);
        let cutoffs =
            WantCutoffs { wants: now - wants, outcomes: now - outcomes, tokens: now - tokens };
        let purged = self.store.purge_wants(cutoffs).await?;
        Ok(Progress::of(purged + self.store.purge_tombstones(now - tombstones).await?))
    }
}
