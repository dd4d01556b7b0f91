//! The copies of listings that lie in the stored matches of Wants and in the events of watches.

use async_trait::async_trait;
use iwant_core::Timestamp;

use crate::Result;

/// Takes listings' content out of stored matches and events. Only their ids stay, as
/// [`Withdrawn`](iwant_core::Withdrawn), so that outcomes can still be reported.
#[async_trait]
pub trait CopyStore: Send + Sync {
    /// Scrubs every copy of these listings. Returns how many copies that was.
    async fn scrub_listings(&self, source: &str, source_ids: &[String]) -> Result<u64>;

    /// Scrubs the copies of a source's listings that were made before `before`. Returns how many
    /// copies that was. It is cheap when there are none.
    async fn scrub_source(&self, source: &str, before: Timestamp) -> Result<u64>;
}
