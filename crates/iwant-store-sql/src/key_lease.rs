//! Spares most requests the lookup of their key, while a revocation still holds at once.
//!
//! A process goes by what it read of a key for a moment, and a change to a key returns only when
//! that moment has passed. So nobody acts on a key as it was before a change that has returned.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use iwant_store::Result;
use iwant_store::keys::{Key, KeyHash};
use tokio::time::Instant;

const LEASE: Duration = Duration::from_millis(25);

#[derive(Debug, Default)]
pub(crate) struct KeyLease(Mutex<Option<Term>>);

/// Keys that were all read after one instant.
#[derive(Debug)]
struct Term {
    began: Instant,
    keys: HashMap<KeyHash, Key>,
}

impl KeyLease {
    pub(crate) async fn get_or_read(
        &self,
        hash: &KeyHash,
        read: impl Future<Output = Result<Option<Key>>>,
    ) -> Result<Option<Key>> {
        let asked_at = Instant::now();
        {
            let mut term = self.term();
            term.take_if(|term| asked_at >= term.began + LEASE);
            let term = term.get_or_insert_with(|| Term { began: asked_at, keys: HashMap::new() });
            if let Some(key) = term.keys.get(hash) {
                return Ok(Some(key.clone()));
            }
        }
        let key = read.await?;
        if let Some(term) = self.term().as_mut().filter(|term| term.began <= asked_at) {
            term.keys.extend(key.clone().map(|key| (*hash, key)));
        }
        Ok(key)
    }

    fn term(&self) -> MutexGuard<'_, Option<Term>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Call it after a change to keys is committed.
pub(crate) async fn outlast() {
    tokio::time::sleep(LEASE).await;
}

#[cfg(test)]
mod tests {
    use std::future::ready;

    use iwant_core::Timestamp;
    use iwant_store::keys::Role;

    use super::*;

    const HASH: KeyHash = [1; 32];

    fn key() -> Option<Key> {
        Some(Key::new("agent".to_owned(), "bot".to_owned(), Role::Agent, Timestamp::MIN))
    }

    #[tokio::test(start_paused = true)]
    async fn a_key_is_read_once_and_again_after_a_change() {
        let lease = KeyLease::default();
        let get = async |stored| lease.get_or_read(&HASH, ready(Ok(stored))).await.unwrap();
        assert_eq!([get(None).await, get(key()).await, get(None).await], [None, key(), key()]);
        outlast().await;
        assert_eq!(get(None).await, None);
    }

    #[tokio::test(start_paused = true)]
    async fn an_answer_from_before_a_change_is_not_kept() {
        let lease = KeyLease::default();
        let slow_read = async {
            outlast().await;
            lease.get_or_read(&HASH, ready(Ok(None))).await?;
            Ok(key())
        };
        assert_eq!(lease.get_or_read(&HASH, slow_read).await.unwrap(), key());
        assert_eq!(lease.get_or_read(&HASH, ready(Ok(None))).await.unwrap(), None);
    }
}
