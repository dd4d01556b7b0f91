use std::time::Duration;

use serde::Deserialize;

use super::values::duration;

/// The settings of Standing Wants.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WatchSettings {
    /// How long events are kept. One that is still to be sent is kept longer.
    #[serde(deserialize_with = "duration")]
    pub event_retention: Duration,
    /// Webhooks that one worker sends to one host at a time.
    pub sends_per_host: usize,
}

impl Default for WatchSettings {
    fn default() -> Self {
        Self { event_retention: Duration::from_secs(30 * 24 * 60 * 60), sends_per_host: 16 }
    }
}
