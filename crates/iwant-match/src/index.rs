//! What the matcher asks of an index, which ranks its listings itself because they are many.

use std::sync::Arc;

use async_trait::async_trait;
use iwant_core::Result;

use crate::Judge;
use crate::catalogue::{Entry, Kin, Page, Ranked, Tally};

/// An index of the operator's catalogue. Those of `iwant-index` implement it; for supply of your
/// own, implement [`SupplySource`](crate::SupplySource).
#[async_trait]
pub trait Catalogue: Send + Sync {
    /// The best matches within a page's bounds.
    async fn rank(&self, judge: Arc<Judge>, page: Page) -> Result<Ranked>;

    /// The listings that have one of these keys, up to [`Kin::MOST`] for each.
    async fn kin(&self, kin: Kin, keys: Vec<u64>) -> Result<Vec<Entry>>;

    /// Counts all that is in stock.
    async fn survey(&self) -> Result<Tally>;
}
