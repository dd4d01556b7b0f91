//! Counting rarity from the feed, a part at a time. A cluster has no cheap way to list its terms.

use iwant_match::indexing::Basis;
use iwant_match::{Rarity, Reader};
use iwant_store::listings::{Change, Seq};
use rustc_hash::FxHashMap;

use crate::renewal::is_worth_keeping;

/// Terms that are held at once, in about 200 MB. Beyond that the rarest are forgotten.
const MOST_TERMS: usize = 3_000_000;

pub(super) struct Census {
    pub(super) basis: Basis,
    /// The last change that was counted.
    pub(super) position: Seq,
    listings: u64,
    counts: FxHashMap<Box<str>, u64>,
}

impl Census {
    pub(super) fn up_to(basis: Basis) -> Self {
        Self { basis, position: 0, listings: 0, counts: FxHashMap::default() }
    }

    pub(super) fn is_done(&self) -> bool {
        self.position >= self.basis.position
    }

    pub(super) fn count(&mut self, changes: &[Change], reader: &Reader) {
        self.position = changes.last().map_or(self.basis.position, |change| change.seq);
        for listing in changes.iter().filter_map(|change| change.listing.as_ref()) {
            self.listings += 1;
            for (term, _) in reader.read_listing(listing).terms() {
                match self.counts.get_mut(term) {
                    Some(count) => *count += 1,
                    None => drop(self.counts.insert(term.into(), 1)),
                }
            }
        }
        if self.counts.len() > MOST_TERMS {
            let mut least = 1;
            while self.counts.len() > MOST_TERMS / 2 {
                least *= 2;
                self.counts.retain(|_, count| *count >= least);
            }
        }
    }

    pub(super) fn into_rarity(self) -> Rarity {
        let Self { basis, listings, counts, .. } = self;
        let kept =
            counts.into_iter().filter(|(term, count)| is_worth_keeping(term, *count, listings));
        Rarity::from_counts(listings, kept).with_basis(basis)
    }
}
