//! A source's calls for one day, counted in the store so that every process draws on the same.

use std::fmt;
use std::sync::Arc;

use iwant_core::{Result, Timestamp};
use iwant_store::meta::MetaStore;
use tokio::sync::Mutex;

const DAY_SECONDS: i64 = 24 * 60 * 60;

/// How many calls a source may get in a UTC day.
pub struct Budget {
    calls_per_day: u32,
    store: Arc<dyn MetaStore>,
    /// Keeps the searches of one process from spoiling each other's swaps.
    turn: Mutex<()>,
}

impl Budget {
    /// Watches may use the first half of the calls. The rest is for buyers who are waiting.
    pub fn new(calls_per_day: u32, store: Arc<dyn MetaStore>) -> Self {
        Self { calls_per_day, store, turn: Mutex::default() }
    }

    /// Counts a call, unless there is none left.
    pub(super) async fn draw(
        &self,
        source: &str,
        now: Timestamp,
        is_background: bool,
    ) -> Result<bool> {
        let limit = if is_background { self.calls_per_day / 2 } else { self.calls_per_day };
        let (name, today) = (format!("live.calls.{source}"), now.unix_seconds() / DAY_SECONDS);
        let _turn = self.turn.lock().await;
        loop {
            let stored = self.store.value(&name).await?;
            let counted = stored.as_deref().and_then(|json| serde_json::from_slice(json).ok());
            // Another host's clock may have reached tomorrow already.
            let (day, used): (i64, u32) =
                counted.filter(|&(day, _)| day >= today).unwrap_or((today, 0));
            if used >= limit {
                return Ok(false);
            }
            let new = serde_json::json!([day, used + 1]).to_string();
            if self.store.swap_value(&name, stored.as_deref(), new.as_bytes()).await? {
                return Ok(true);
            }
        }
    }
}

impl fmt::Debug for Budget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Budget").field(&self.calls_per_day).finish()
    }
}
