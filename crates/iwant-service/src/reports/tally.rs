use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::Result;
use iwant_store::reports::{ReportStore, Totals};

use crate::Clock;
use crate::jobs::{Job, Progress};

/// Counts searches in memory, so that a search writes nothing. As a job, it stores the count.
pub struct SearchTally {
    clock: Arc<dyn Clock>,
    store: Arc<dyn ReportStore>,
    retention: Duration,
    met: AtomicU64,
    unmet: AtomicU64,
}

impl SearchTally {
    /// A tally whose daily totals are kept for `retention`.
    pub fn new(clock: Arc<dyn Clock>, store: Arc<dyn ReportStore>, retention: Duration) -> Self {
        Self { clock, store, retention, met: 0.into(), unmet: 0.into() }
    }

    /// Counts one search.
    pub fn count(&self, is_met: bool) {
        (if is_met { &self.met } else { &self.unmet }).fetch_add(1, Relaxed);
    }
}

#[async_trait]
impl Job for SearchTally {
    fn name(&self) -> &'static str {
        "search totals"
    }

    fn rest(&self) -> Duration {
        Duration::from_secs(2)
    }

    /// Always idle, because under load there would always be more to write.
    async fn step(&self) -> Result<Progress> {
        let (met, unmet) = (self.met.swap(0, Relaxed), self.unmet.swap(0, Relaxed));
        if met + unmet > 0 {
            let now = self.clock.now();
            let added = self.store.add_searches(Totals { total: met + unmet, unmet }, now).await;
            added.inspect_err(|_| {
                self.met.fetch_add(met, Relaxed);
                self.unmet.fetch_add(unmet, Relaxed);
            })?;
            self.store.purge_searches(now - self.retention).await?;
        }
        Ok(Progress::Idle)
    }

    async fn finish(&self) -> Result<()> {
        self.step().await.map(drop)
    }
}

impl fmt::Debug for SearchTally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SearchTally").finish_non_exhaustive()
    }
}
