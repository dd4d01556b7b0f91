//! The censuses of the catalogue that this process has read from the store.

use std::fmt;
use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};
use iwant_core::Result;
use iwant_read::Census;
use iwant_store::meta::RarityStore;
use tokio::sync::Mutex;

use crate::parallel;

/// A census with its number in the store, which is 0 if it is not from there.
#[derive(Debug, Default)]
pub struct Edition {
    /// The number.
    pub version: u64,
    /// The census.
    pub census: Census,
}

/// The current [`Census`], shared by all processes on one store so that they read and score alike.
///
/// The default has no store and knows no term, so every word weighs the same.
#[derive(Default)]
pub struct CensusCache {
    store: Option<Arc<dyn RarityStore>>,
    current: ArcSwap<Edition>,
    /// Kept for those who are walking through pages.
    earlier: ArcSwapOption<Edition>,
    /// A census can be megabytes, so only one task reads at a time.
    loading: Mutex<()>,
}

impl CensusCache {
    /// A cache over a store. It is empty until the first [`refresh`](Self::refresh).
    pub fn new(store: Arc<dyn RarityStore>) -> Self {
        Self { store: Some(store), ..Self::default() }
    }

    /// A cache that always has this census.
    pub fn fixed(census: Census) -> Self {
        Self { current: ArcSwap::from_pointee(Edition { version: 0, census }), ..Self::default() }
    }

    /// The newest that has been read.
    pub fn current(&self) -> Arc<Edition> {
        self.current.load_full()
    }

    /// Reads the store's newest, if it is another than the current one.
    ///
    /// # Errors
    ///
    /// The store's own.
    pub async fn refresh(&self) -> Result<Arc<Edition>> {
        let Some(store) = &self.store else { return Ok(self.current()) };
        let _loading = self.loading.lock().await;
        let newest = store.rarity_version().await?;
        if newest != self.current.load().version
            && let Some(edition) = self.load(newest).await?
        {
            self.earlier.store(Some(self.current.swap(edition)));
        }
        Ok(self.current())
    }

    /// Makes a census the successor of the current one, unless another process was first.
    ///
    /// # Errors
    ///
    /// The store's own.
    pub async fn publish(&self, census: Census) -> Result<()> {
        let version = self.current.load().version + 1;
        if let Some(store) = &self.store
            && !store.publish_rarity(version, &census.to_bytes()).await?
        {
            return self.refresh().await.map(drop);
        }
        let _loading = self.loading.lock().await;
        self.earlier.store(Some(self.current.swap(Arc::new(Edition { version, census }))));
        Ok(())
    }

    /// The one that a cursor names, if the store still has it.
    pub(crate) async fn version(&self, version: u64) -> Result<Option<Arc<Edition>>> {
        if let Some(edition) = self.cached(version) {
            return Ok(Some(edition));
        }
        let _loading = self.loading.lock().await;
        if let Some(edition) = self.cached(version) {
            return Ok(Some(edition));
        }
        let loaded = if version == 0 { Some(Arc::default()) } else { self.load(version).await? };
        Ok(loaded.inspect(|edition| self.earlier.store(Some(Arc::clone(edition)))))
    }

    fn cached(&self, version: u64) -> Option<Arc<Edition>> {
        let mut kept = [self.current()].into_iter().chain(self.earlier.load_full());
        kept.find(|edition| edition.version == version)
    }

    /// A census in another release's form reads as empty, and so is due to be taken again.
    async fn load(&self, version: u64) -> Result<Option<Arc<Edition>>> {
        let Some(store) = &self.store else { return Ok(None) };
        let Some(bytes) = store.rarity(version).await? else { return Ok(None) };
        let census = parallel::compute(move || Census::from_bytes(bytes).unwrap_or_default());
        Ok(Some(Arc::new(Edition { version, census: census.await? })))
    }
}

impl fmt::Debug for CensusCache {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("CensusCache").field(&self.current.load()).finish()
    }
}
