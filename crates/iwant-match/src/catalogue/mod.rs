//! What the matcher and an index hand each other: pages, hits, their order and their counts.

mod order;
mod shortlist;
mod summary;
mod tally;

use iwant_core::name::stable_hash;
use iwant_core::rules::Verdict;
use iwant_core::{Listing, Match, NearMiss, Timestamp};
use iwant_store::listings::Seq;
use serde::{Deserialize, Serialize};

pub use self::order::{Order, Rank, Standing};
pub use self::shortlist::Shortlist;
pub(crate) use self::summary::SHOWN_VALUES;
pub use self::summary::{FacetTally, Summary, ValueTally};
pub use self::tally::{Counted, Glossary, Part, Tally};
use crate::Score;

/// What listings can have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kin {
    /// They are variants of one product: see [`Keys::product`].
    Variants,
    /// They are one offer in several sources: see [`Keys::offer`].
    Twins,
}

impl Kin {
    /// Only a feed that gives all its variants one title and link has more twins.
    pub const MOST: usize = 64;
}

/// Hashes by which a listing's kin are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keys {
    /// The same for a product's variants. It is odd if the listing is a variant.
    pub product: u64,
    /// The same for listings with one title and link. It is 0 without a link.
    pub offer: u64,
}

impl Keys {
    /// Those of a source's listing.
    pub fn of(source: &str, listing: &Listing) -> Self {
        let product = match &listing.group_id {
            Some(group_id) => Self::of_group(source, group_id),
            None => stable_hash(&[source, &listing.source_id]) & !1,
        };
        let link = listing.direct_url.as_ref().or(listing.url.as_ref());
        Self { product, offer: link.map_or(0, |link| stable_hash(&[&listing.title, link])) }
    }

    /// The product of a source's listings that have this `group_id`.
    pub(crate) fn of_group(source: &str, group_id: &str) -> u64 {
        stable_hash(&[source, group_id]) | 1
    }

    /// Whether a product's key is that of a listing with variants.
    pub fn has_variants(product: u64) -> bool {
        product & 1 == 1
    }
}

/// A listing as an index keeps it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The name of its source.
    pub source: String,
    /// The change that added it.
    pub added: Seq,
    /// When it last changed.
    pub changed_at: Timestamp,
    /// The listing.
    pub listing: Listing,
}

/// A match, with the listing that it shows.
#[derive(Debug)]
pub struct Hit {
    /// Where it stands in its page's order.
    pub standing: Standing,
    /// As the agent sees it.
    pub shown: Match,
    /// As the source has it.
    pub listing: Listing,
    /// What its kin are found by.
    pub keys: Keys,
    /// False if the catalogue is sure that no other of its sources offers the same.
    pub may_have_twins: bool,
}

impl Hit {
    pub(crate) fn rank(&self) -> Rank<&str> {
        Rank {
            standing: self.standing,
            source: &self.shown.source,
            source_id: &self.shown.source_id,
        }
    }
}

/// Which matches are asked for. Of a product's variants, only the first within these bounds is one.
#[derive(Clone, Debug)]
pub struct Page {
    /// Only those after this. A first page has none.
    pub after: Option<Rank>,
    /// At most so many.
    pub limit: usize,
    /// Only those that score at least this.
    pub min_score: Score,
    /// Their order.
    pub order: Order,
    /// Only those of these products, unless there are none here.
    pub products: Vec<u64>,
    /// Also find the [`Misses`].
    pub wants_misses: bool,
    /// Also count all matches, whatever page they are on.
    pub wants_a_tally: bool,
}

impl Page {
    /// Only the first matches by score.
    pub fn first(limit: usize, min_score: Score) -> Self {
        let (order, products) = (Order::Score, Vec::new());
        Self {
            after: None,
            limit,
            min_score,
            order,
            products,
            wants_misses: false,
            wants_a_tally: false,
        }
    }
}

/// Listings that are the right kind of thing, but no match.
#[derive(Debug, Default)]
pub struct Misses {
    /// The best that break only negotiable rules.
    pub near: Vec<Miss>,
    /// Where nothing matches, the verdicts on the listings that fit the words best.
    pub refused: Vec<Verdict>,
    /// Some listings are in another currency than the one asked for.
    pub has_other_currencies: bool,
}

/// A near miss, with what places it among the others.
#[derive(Debug)]
pub struct Miss {
    pub(crate) standing: Standing,
    pub(crate) keys: Keys,
    pub(crate) shown: NearMiss,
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
    /// In the page's order.
    pub hits: Vec<Hit>,
    /// More may follow the last of them.
    pub has_more: bool,
    /// What did not match.
    pub misses: Misses,
    /// All matches, if they were to be counted.
    pub tally: Tally,
    /// The sources in the catalogue.
    pub sources: Vec<String>,
    /// The last change that the index had when it was searched.
    pub position: Seq,
    /// It stopped reading at a limit, so better matches may exist.
    pub is_incomplete: bool,
}
