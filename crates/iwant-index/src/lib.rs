//! The catalogue as something to search.
//!
//! The store is the truth, and an index is derived from its feed of changes: it can be deleted at
//! any time, and is then built again. It gives exactly what scoring every listing and sorting
//! would give, but reads only the listings that can reach the page.
//!
//! [`EmbeddedIndex`] lives in a folder. The feature `opensearch` adds `OpenSearchIndex`.
//!
//! ```
//! use std::sync::Arc;
//!
//! use iwant_core::{Amount, Currency, Demand, Listing, Timestamp};
//! use iwant_index::{EmbeddedIndex, Index};
//! use iwant_match::{Matcher, CensusCache, SearchOptions};
//! use iwant_read::Reader;
//! use iwant_store::listings::ListingStore;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let (folder, now) = (tempfile::tempdir()?, Timestamp::from_unix_millis(0));
//! let store = Arc::new(iwant_store_sql::SqlStore::in_memory().await?);
//! let drill = Listing::new("1", "Cordless drill", Amount(9900), Currency::USD);
//! store.upsert_listings("shop", &[drill], now).await?;
//!
//! let (reader, census) = (Arc::new(Reader::default()), Arc::new(CensusCache::new(store.clone())));
//! let index = EmbeddedIndex::open(folder.path(), store, census.clone(), reader.clone()).await?;
//! index.catch_up().await?;
//!
//! let page = |source: &str, id: &str| format!("https://shop.example/{source}/{id}");
//! let matcher = Matcher::new(reader, census, b"a secret", None, page)
//!     .with_catalogue(Arc::new(index));
//! let found = matcher.search(&Demand::new("drill"), SearchOptions::new(now)).await?;
//! assert_eq!(found.response.matches[0].title, "Cordless drill");
//! # Ok(()) }
//! ```

mod embedded;
#[cfg(feature = "opensearch")]
mod opensearch;
mod readiness;
mod renewal;
mod stamp;

use std::fmt::Debug;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{Error, Result};
use iwant_match::Catalogue;
use iwant_store::listings::Seq;

pub use embedded::EmbeddedIndex;
#[cfg(feature = "opensearch")]
pub use opensearch::OpenSearchIndex;

/// Changes that are read from the store at a time.
const BATCH: usize = 2000;
/// How often a process that waits for the writer looks again.
const POLL: Duration = Duration::from_millis(50);

/// A [`Catalogue`] that keeps up with a store.
#[async_trait]
pub trait Index: Catalogue + Debug {
    /// Takes in a bounded number of changes, or sees those that another process took in, and keeps
    /// the census current. Returns whether there may be more to do.
    ///
    /// Every process that searches calls it a few times a second, since any of them may become
    /// the one that writes.
    async fn step(&self) -> Result<bool>;

    /// Returns once every change made before the call can be found.
    async fn catch_up(&self) -> Result<()>;

    /// Whether it has caught up once. Until then it refuses to be searched.
    fn is_ready(&self) -> bool;

    /// The last change that it has.
    fn position(&self) -> Seq;
}

/// Runs CPU or disk work off the async threads. An index that fails is rebuilt or retried, so to
/// a caller it is only unavailable.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> tantivy::Result<T> + Send + 'static,
) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await.map_err(Error::internal)?;
    outcome.map_err(|cause| Error::unavailable(format_args!("the index failed: {cause}")))
}
