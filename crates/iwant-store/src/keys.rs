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

/// What the operator can grant a key beyond its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grant {
    /// See [`Key::sees_demand`].
    SeesDemand,
    /// See [`Key::is_approved`].
    Approved,
}

/// Begins the id of an agent that made its own key. It is in the id, so that no store can lose it.
pub const SELF_REGISTERED: &str = "agent_self_";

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
    /// A source's key may see what buyers are waiting for, in totals.
    #[serde(default)]
    pub sees_demand: bool,
    /// The operator vouches for a self-registered key, which is then like one of their own making.
    #[serde(default)]
    pub is_approved: bool,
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
            sees_demand: false,
            is_approved: false,
            created_at,
            revoked_at: None,
        }
    }

    /// Whether the agent made it itself.
    pub fn is_self_registered(&self) -> bool {
        self.agent.starts_with(SELF_REGISTERED)
    }

    /// Whether it is self-registered and not approved, so that it could be anyone's.
    pub fn is_guest(&self) -> bool {
        self.is_self_registered() && !self.is_approved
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

    /// Gives a key a grant, or takes it away. Returns whether there is such a key.
    async fn set_key_grant(&self, _name: &str, _grant: Grant, _is_given: bool) -> Result<bool> {
        Err(StoreError::Failed("this store keeps no grants for a key".into()))
    }
}
