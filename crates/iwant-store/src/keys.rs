//! API keys, stored as hashes.

use async_trait::async_trait;
use iwant_core::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Result, StoreError};

/// What a key may do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Search, and keep Wants and watches.
    Agent,
    /// Write the listings of one source.
    Supplier {
        /// The source's name.
        source: String,
    },
    /// Manage the server.
    Operator,
}

/// An API key, without its secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Key {
    /// The agent that the key stands for. Rotation keeps it, and so keeps the agent's Wants.
    pub agent: String,
    /// The operator's name for the key, unique among keys that are not revoked.
    pub name: String,
    /// What it may do.
    pub role: Role,
    /// Overrides the server's rate limit; 0 is no limit.
    pub rate_limit_per_minute: Option<u32>,
    /// Overrides the server's limit on watches.
    pub max_watches: Option<u32>,
    /// Overrides the server's limit on the watches of the agent and all its users together.
    pub max_total_watches: Option<u32>,
    /// When it was created.
    pub created_at: Timestamp,
    /// When it was revoked.
    pub revoked_at: Option<Timestamp>,
}

impl Key {
    /// A key in force, under the server's own limits.
    pub fn new(agent: String, name: String, role: Role, created_at: Timestamp) -> Self {
        Self {
            agent,
            name,
            role,
            rate_limit_per_minute: None,
            max_watches: None,
            max_total_watches: None,
            created_at,
            revoked_at: None,
        }
    }
}

/// The SHA-256 hash of a key's secret.
pub type KeyHash = [u8; 32];

/// Keeps API keys. Methods that take a name act on the key of that name that is not revoked.
#[async_trait]
pub trait KeyStore: Send + Sync {
    /// Stores a key. Returns `false`, and stores nothing, if the name is taken.
    async fn create_key(&self, key: &Key, hash: &KeyHash) -> Result<bool>;

    /// The key in force that has this hash. Every request calls it, so it must be cheap.
    async fn key_by_hash(&self, hash: &KeyHash) -> Result<Option<Key>>;

    /// All keys, revoked ones too, oldest first.
    async fn keys(&self) -> Result<Vec<Key>>;

    /// Replaces a key's secret. Returns whether there is such a key.
    async fn rotate_key(&self, name: &str, hash: &KeyHash) -> Result<bool>;

    /// Revokes a key. Returns whether there was such a key.
    async fn revoke_key(&self, name: &str, now: Timestamp) -> Result<bool>;

    /// Sets a key's own rate and limit on watches. Returns whether there is such a key.
    async fn set_key_limits(
        &self,
        name: &str,
        rate_limit_per_minute: Option<u32>,
        max_watches: Option<u32>,
    ) -> Result<bool>;

    /// Sets a key's [own total](Key::max_total_watches). Returns whether there is such a key.
    async fn set_key_total_watches(&self, _name: &str, _limit: Option<u32>) -> Result<bool> {
        Err(StoreError::Failed("this store keeps no total of watches for a key".into()))
    }
}
