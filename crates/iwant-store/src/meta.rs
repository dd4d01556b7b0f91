//! Small shared values: wrapped data keys, and the snapshots of word rarity that scores rest on.

use async_trait::async_trait;

use crate::Result;

/// Keeps named values that all processes on one store must agree on.
#[async_trait]
pub trait MetaStore: Send + Sync {
    /// The value under a name.
    async fn value(&self, name: &str) -> Result<Option<Vec<u8>>>;

    /// Writes `new` if the value is still `expected` (`None`: absent). Returns whether it wrote.
    async fn swap_value(&self, name: &str, expected: Option<&[u8]>, new: &[u8]) -> Result<bool>;
}

/// Keeps snapshots of word rarity. Versions count from 1, and their content is opaque here.
#[async_trait]
pub trait RarityStore: Send + Sync {
    /// The newest version, or 0 if there is none.
    async fn rarity_version(&self) -> Result<u64>;

    /// A snapshot. The newest three are kept, so that a walk through pages outlives a renewal.
    async fn rarity(&self, version: u64) -> Result<Option<Vec<u8>>>;

    /// Stores a snapshot if `version` is the next one. Returns whether it did.
    async fn publish_rarity(&self, version: u64, snapshot: &[u8]) -> Result<bool>;
}
