//! A store of one's own that keeps only API keys, proved right with the contract suite, under a
//! server that has only keys and search. Each further feature asks for one more trait.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use iwant_app::iwant_core::Timestamp;
use iwant_app::iwant_store::keys::{Key, KeyHash, KeyStore};
use iwant_app::iwant_store::meta::MetaStore;
use iwant_app::iwant_store::{Result, contract};
use iwant_app::{App, Capabilities, Role, Settings, async_trait};

#[derive(Default)]
struct MemoryStore {
    keys: Mutex<Vec<(Key, KeyHash)>>,
    values: Mutex<HashMap<String, Vec<u8>>>,
}

impl MemoryStore {
    fn rows(&self) -> MutexGuard<'_, Vec<(Key, KeyHash)>> {
        self.keys.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn values(&self) -> MutexGuard<'_, HashMap<String, Vec<u8>>> {
        self.values.lock().unwrap_or_else(PoisonError::into_inner)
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
impl MetaStore for MemoryStore {
    async fn value(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.values().get(name).cloned())
    }

    async fn swap_value(&self, name: &str, expected: Option<&[u8]>, new: &[u8]) -> Result<bool> {
        let mut values = self.values();
        let is_as_expected = values.get(name).map(Vec::as_slice) == expected;
        values.extend(is_as_expected.then(|| (name.into(), new.into())));
        Ok(is_as_expected)
    }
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
async fn main() -> anyhow::Result<()> {
    contract::meta::run_values(async || MemoryStore::default()).await;
    contract::keys::run(async || MemoryStore::default()).await;

    let (folder, mut settings) = (tempfile::tempdir()?, Settings::default());
    settings.data_dir = folder.path().into();
    let store = Capabilities::of(MemoryStore::default()).keys();
    let app = App::builder(settings).partial_store(store).build().await?;
    app.keys().create("a-partner", Role::Agent).await?;
    let partner = app.client(app.keys().list().await?.remove(0));
    println!("The server offers {}", partner.capabilities().await?.tools.join(", "));
    Ok(())
}
