//! What stands in for a database in a server that only searches.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use iwant_core::Listing;

use crate::Result;
use crate::listings::{Change, ChangeFeed, FeedPosition, ListingLookup, Seq, SourcedListing};
use crate::meta::{MetaStore, RarityStore};

/// Values that end with the process.
#[derive(Debug, Default)]
pub struct MemoryValues(Mutex<HashMap<String, Vec<u8>>>);

#[async_trait]
impl MetaStore for MemoryValues {
    async fn value(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.0.lock().unwrap_or_else(PoisonError::into_inner).get(name).cloned())
    }

    async fn swap_value(&self, name: &str, expected: Option<&[u8]>, new: &[u8]) -> Result<bool> {
        let mut values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_as_expected = values.get(name).map(Vec::as_slice) == expected;
        values.extend(is_as_expected.then(|| (name.to_owned(), new.to_vec())));
        Ok(is_as_expected)
    }
}

/// A catalogue that has no listing, and so no change and no rare word.
#[derive(Clone, Copy, Debug)]
pub struct EmptyCatalogue;

#[async_trait]
impl ListingLookup for EmptyCatalogue {
    async fn listing(&self, _: &str, _: &str) -> Result<Option<Listing>> {
        Ok(None)
    }

    async fn listing_by_url(&self, _: &str) -> Result<Option<SourcedListing>> {
        Ok(None)
    }
}

#[async_trait]
impl ChangeFeed for EmptyCatalogue {
    async fn position(&self) -> Result<FeedPosition> {
        Ok(FeedPosition { store_id: "empty".into(), head: 0, purged_through: 0 })
    }

    async fn changes(&self, _: Seq, _: usize) -> Result<Vec<Change>> {
        Ok(Vec::new())
    }
}

#[async_trait]
impl RarityStore for EmptyCatalogue {
    async fn rarity_version(&self) -> Result<u64> {
        Ok(0)
    }

    async fn rarity(&self, _: u64) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    async fn publish_rarity(&self, _: u64, _: &[u8]) -> Result<bool> {
        Ok(false)
    }
}
