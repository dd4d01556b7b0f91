//! The snapshots of rarity that this process has read from the store.

use std::fmt;
use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};
use iwant_core::{Error, Result};
use iwant_store::meta::RarityStore;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use super::Rarity;

/// The current [`Rarity`], shared by all processes on one store so that they score alike.
///
/// The default has no store and knows no term, so every word weighs the same.
#[derive(Default)]
pub struct RarityCache {
    store: Option<Arc<dyn RarityStore>>,
    current: ArcSwap<Rarity>,
    /// Kept for those who are walking through pages.
    earlier: ArcSwapOption<Rarity>,
    /// A snapshot can be megabytes, so only one task reads at a time.
    loading: Mutex<()>,
}

impl RarityCache {
    /// A cache over a store. It is empty until the first [`refresh`](Self::refresh).
    pub fn new(store: Arc<dyn RarityStore>) -> Self {
        Self { store: Some(store), ..Self::default() }
    }

    /// A cache that always has this snapshot.
    pub fn fixed(rarity: Rarity) -> Self {
        Self { current: ArcSwap::from_pointee(rarity), ..Self::default() }
    }

    /// The newest snapshot that has been read.
    pub fn current(&self) -> Arc<Rarity> {
        self.current.load_full()
    }

    /// Reads the store's newest snapshot, if it is another than the current one.
    ///
    /// # Errors
    ///
    /// The store's own.
    pub async fn refresh(&self) -> Result<Arc<Rarity>> {
        let Some(store) = &self.store else { return Ok(self.current()) };
        let _loading = self.loading.lock().await;
        let newest = store.rarity_version().await?;
        if newest != self.current.load().version
            && let Some(rarity) = self.load(newest).await?
        {
            self.earlier.store(Some(self.current.swap(rarity)));
        }
        Ok(self.current())
    }

    /// Makes a snapshot the successor of the current one, unless another process was first.
    ///
    /// # Errors
    ///
    /// The store's own.
    #[doc(hidden)]
    pub async fn publish(&self, rarity: Rarity) -> Result<()> {
        let next = self.current.load().version + 1;
        if let Some(store) = &self.store
            && !store.publish_rarity(next, &rarity.to_bytes()).await?
        {
            return self.refresh().await.map(drop);
        }
        let _loading = self.loading.lock().await;
        let rarity = Arc::new(Rarity { version: next, ..rarity });
        self.earlier.store(Some(self.current.swap(rarity)));
        Ok(())
    }

    /// The snapshot that a cursor names, if the store still has it.
    pub(crate) async fn version(&self, version: u64) -> Result<Option<Arc<Rarity>>> {
        if let Some(rarity) = self.cached(version) {
            return Ok(Some(rarity));
        }
        let _loading = self.loading.lock().await;
        if let Some(rarity) = self.cached(version) {
            return Ok(Some(rarity));
        }
        let loaded = if version == 0 { Some(Arc::default()) } else { self.load(version).await? };
        Ok(loaded.inspect(|rarity| self.earlier.store(Some(Arc::clone(rarity)))))
    }

    fn cached(&self, version: u64) -> Option<Arc<Rarity>> {
        let mut kept = [self.current()].into_iter().chain(self.earlier.load_full());
        kept.find(|rarity| rarity.version == version)
    }

    async fn load(&self, version: u64) -> Result<Option<Arc<Rarity>>> {
        let Some(store) = &self.store else { return Ok(None) };
        let Some(bytes) = store.rarity(version).await? else { return Ok(None) };
        let rarity = spawn_blocking(move || Rarity::from_bytes(version, bytes));
        Ok(Some(Arc::new(rarity.await.map_err(Error::internal)??)))
    }
}

impl fmt::Debug for RarityCache {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("RarityCache").field(&self.current.load()).finish()
    }
}
