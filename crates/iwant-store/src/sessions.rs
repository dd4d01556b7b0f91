//! Who is signed in to the console.

use async_trait::async_trait;
use iwant_core::Timestamp;

use crate::Result;
use crate::keys::KeyHash;
use crate::people::Digest;

/// Keeps sessions, by the hash of their cookie. One holds while any of its keys is in force.
#[async_trait]
pub trait SessionStore: Send + Sync {
    /// Starts a session, or gives it a further key. It also removes sessions that have expired.
    async fn open_session(
        &self,
        id: &Digest,
        key: &KeyHash,
        expires_at: Timestamp,
        now: Timestamp,
    ) -> Result<()>;

    /// The keys of a session that has not expired, each with that expiry.
    async fn session_keys(&self, id: &Digest, now: Timestamp) -> Result<Vec<(KeyHash, Timestamp)>>;

    /// Ends a session.
    async fn close_session(&self, id: &Digest) -> Result<()>;
}
