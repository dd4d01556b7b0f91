//! What the matcher asks of an index, which ranks its listings itself because they are many.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::sync::Arc;

use async_trait::async_trait;
use iwant_core::{Amount, Listing, Match, NearMiss, Result, Timestamp, rules::Verdict};
use iwant_store::listings::Seq;
use ring::digest;
use serde::{Deserialize, Serialize};

use crate::Score;
use crate::judge::Judge;

/// An index of the operator's catalogue. Only those of `iwant-index` implement it; for supply of your
/// own, implement [`SupplySource`](crate::SupplySource).
#[async_trait]
pub trait Catalogue: Send + Sync {
    /// The best matches within a page's bounds.
    #[doc(hidden)]
    async fn rank(&self, judge: Arc<Judge>, page: Page) -> Result<Ranked>;

    /// The matches, wherever they rank, that have one of these twin keys.
    #[doc(hidden)]
    async fn twins(&self, judge: Arc<Judge>, keys: Vec<TwinKey>) -> Result<Vec<Hit>>;
}

/// A listing as an index keeps it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The name of its source.
    pub source: String,
    /// When it last changed.
    pub changed_at: Timestamp,
    /// The listing.
    pub listing: Listing,
}

/// Sorts in the total order of §6.3.
pub(crate) type Order<'a> = (Reverse<Score>, &'a str, &'a str);

/// A place in the total order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rank {
    /// The higher comes first.
    pub score: Score,
    /// It settles a tie of scores.
    pub source: String,
    /// It settles the rest.
    pub source_id: String,
}

impl Rank {
    /// The key to sort it by.
    pub fn order(&self) -> Order<'_> {
        (Reverse(self.score), &self.source, &self.source_id)
    }
}

/// A match, with the listing that it shows.
#[derive(Debug)]
pub struct Hit {
    /// Its score.
    pub score: Score,
    /// As the agent sees it.
    pub shown: Match,
    /// As the source has it.
    pub listing: Listing,
    /// False if the catalogue is sure that no other of its sources offers the same.
    pub may_have_twins: bool,
}

impl Hit {
    /// The key to sort it by.
    pub(crate) fn order(&self) -> Order<'_> {
        (Reverse(self.score), &self.shown.source, &self.shown.source_id)
    }

    pub(crate) fn rank(&self) -> Rank {
        let Match { source, source_id, .. } = &self.shown;
        Rank { score: self.score, source: source.clone(), source_id: source_id.clone() }
    }
}

/// A short hash of what makes two listings the same offer. Different offers may share one.
pub type TwinKey = [u8; 4];

/// The title and link that make two sources' listings the same offer.
pub(crate) fn offer(listing: &Listing) -> Option<(&str, &str)> {
    Some((&listing.title, listing.direct_url.as_ref().or(listing.url.as_ref())?))
}

/// The key that a listing shares with the same offer in other sources.
pub fn twin_key(listing: &Listing) -> Option<TwinKey> {
    let (title, link) = offer(listing)?;
    let mut hash = digest::Context::new(&digest::SHA256);
    hash.update(title.as_bytes());
    hash.update(link.as_bytes());
    hash.finish().as_ref().first_chunk().copied()
}

/// How far a price lies outside those that a Want accepts. Of near misses with one score, the
/// nearest in price comes first.
pub fn price_gap(prices: &RangeInclusive<Amount>, price: Amount) -> u64 {
    price.0.saturating_sub(prices.end().0).max(prices.start().0.saturating_sub(price.0))
}

/// Which matches are asked for.
#[derive(Clone, Debug)]
pub struct Page {
    /// Only those after this. A first page has none, and also asks for [`Misses`].
    pub after: Option<Rank>,
    /// At most so many.
    pub limit: usize,
    /// Only those that score at least this.
    pub min_score: Score,
}

/// Listings that are the right kind of thing, but no match.
#[derive(Debug, Default)]
pub struct Misses {
    /// The best that break only negotiable rules.
    pub near: Vec<NearMiss>,
    /// Where nothing matches, the verdicts on the listings that fit the words best.
    pub refused: Vec<Verdict>,
    /// Some listings are in another currency than the one asked for.
    pub has_other_currencies: bool,
}

impl Misses {
    /// Near misses in a response.
    pub const NEAR: usize = 5;
    /// Verdicts that are enough to tell which rule emptied a result.
    pub const REFUSED: usize = 100;

    pub(crate) fn absorb(&mut self, other: Self) {
        self.near.extend(other.near);
        self.refused.extend(other.refused);
        self.has_other_currencies |= other.has_other_currencies;
    }
}

/// An index's answer.
#[derive(Debug, Default)]
pub struct Ranked {
    /// In the total order.
    pub hits: Vec<Hit>,
    /// More may follow the last of them.
    pub has_more: bool,
    /// What did not match.
    pub misses: Misses,
    /// The sources in the catalogue.
    pub sources: Vec<String>,
    /// The last change that the index had when it was searched.
    pub position: Seq,
    /// It stopped reading at a limit, so better matches may exist.
    pub is_incomplete: bool,
}
