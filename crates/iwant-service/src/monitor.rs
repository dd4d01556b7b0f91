//! Whether the server keeps up with its work.

use std::fmt;
use std::sync::Arc;

use iwant_core::Result;
use iwant_store::listings::ChangeFeed;

use crate::metrics::Metrics;

/// Looks at the store when it is asked to.
pub struct Monitor {
    /// The counters of this process.
    pub metrics: Arc<Metrics>,
    /// The store.
    pub store: Arc<dyn ChangeFeed>,
}

impl Monitor {
    /// The metrics as OpenMetrics text. A store that is down is a figure, and no failure.
    ///
    /// # Errors
    ///
    /// `internal` if they cannot be written.
    pub async fn metrics(&self) -> Result<String> {
        let is_up = self.store.position().await.is_ok();
        self.metrics.render(&[("store_up", "Whether the database answers", u8::from(is_up).into())])
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Monitor").finish_non_exhaustive()
    }
}
