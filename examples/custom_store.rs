//! Keeps API keys in memory, and proves it right with the contract suite.
//!
//! A store for another database implements each trait of `iwant-store` in this way, and runs the
//! suites in `contract`. With all of them it is an `iwant_app::Store`, which the builder takes.

use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use iwant_core::Timestamp;
use iwant_store::keys::{Key, KeyHash, KeyStore};
use iwant_store::{Result, contract};

#[derive(Default)]
struct MemoryStore(Mutex<Vec<(Key, KeyHash)>>);

impl MemoryStore {
    fn rows(&self) -> MutexGuard<'_, Vec<(Key, KeyHash)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the key in force that has this name, and says whether there is one.
    fn change(&self, name: &str, change: impl FnOnce(&mut (Key, KeyHash))) -> Result<bool> {
        Ok(self.rows().iter_mut().find(|(key, _)| holds(key, name)).map(change).is_some())
    }
}

fn holds(key: &Key, name: &str) -> bool {
    key.name == name && key.revoked_at.is_none()
}

#[async_trait]
impl KeyStore for MemoryStore {
    async fn create_key(&self, key: &Key, hash: &KeyHash) -> Result<bool> {
        // One lock covers the check and the write, because each method is atomic.
        let mut rows = self.rows();
        let is_free = !rows.iter().any(|(other, _)| holds(other, &key.name));
        rows.extend(is_free.then(|| (key.clone(), *hash)));
        Ok(is_free)
    }

    async fn key_by_hash(&self, hash: &KeyHash) -> Result<Option<Key>> {
        let key = self.rows().iter().find(|(_, own)| own == hash).map(|(key, _)| key.clone());
        Ok(key.filter(|key| key.revoked_at.is_none()))
    }

    async fn keys(&self) -> Result<Vec<Key>> {
        Ok(self.rows().iter().map(|(key, _)| key.clone()).collect())
    }

    async fn rotate_key(&self, name: &str, hash: &KeyHash) -> Result<bool> {
        self.change(name, |(_, own)| *own = *hash)
    }

    async fn revoke_key(&self, name: &str, now: Timestamp) -> Result<bool> {
        self.change(name, |(key, _)| key.revoked_at = Some(now))
    }

    async fn set_key_limits(
        &self,
        name: &str,
        rate: Option<u32>,
        watches: Option<u32>,
    ) -> Result<bool> {
        self.change(name, |(key, _)| (key.rate_limit_per_minute, key.max_watches) = (rate, watches))
    }
}

#[tokio::main]
async fn main() {
    contract::keys::run(async || MemoryStore::default()).await;
    println!("The store keeps the contract.");
}
