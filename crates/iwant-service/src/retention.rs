//! Removing what has outlived its retention, so that no table grows without bound.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::Result;
use iwant_store::hooks::HookStore;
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
    /// A hook that no process has.
    pub hooks: Duration,
}

/// The job that purges the stores that there are.
pub struct Purge {
    /// The time.
    pub clock: Arc<dyn Clock>,
    /// Wants, outcomes and tokens.
    pub wants: Option<Arc<dyn WantStore>>,
    /// Tombstones.
    pub listings: Option<Arc<dyn ListingStore>>,
    /// Hooks.
    pub hooks: Option<Arc<dyn HookStore>>,
    /// How long each is kept.
    pub periods: Periods,
}

#[async_trait]
impl Job for Purge {
    fn name(&self) -> &'static str {
        "retention"
    }

    fn rest(&self) -> Duration {
        Duration::from_secs(60)
    }

    async fn step(&self) -> Result<Progress> {
        let Periods { wants, outcomes, tokens, tombstones, hooks } = self.periods;
        let (now, mut purged) = (self.clock.now(), 0);
        if let Some(store) = &self.wants {
            let cutoffs =
                WantCutoffs { wants: now - wants, outcomes: now - outcomes, tokens: now - tokens };
            purged += store.purge_wants(cutoffs).await?;
        }
        if let Some(store) = &self.listings {
            purged += store.purge_tombstones(now - tombstones).await?;
        }
        if let Some(store) = &self.hooks {
            purged += store.purge_hooks(now - hooks).await?;
        }
        Ok(Progress::of(purged))
    }
}

impl fmt::Debug for Purge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Purge").field("periods", &self.periods).finish_non_exhaustive()
    }
}
