//! Taking the census from the feed, a part at a time. A cluster has no cheap way to list its terms.

use iwant_read::{Basis, Census, Count, Reader};
use iwant_store::listings::{Change, Seq};
use rustc_hash::FxHashMap;

/// Terms that are held at once, in about 200 MB. Beyond that the rarest are forgotten.
const MOST_TERMS: usize = 3_000_000;

pub(super) struct Counting {
    pub(super) basis: Basis,
    /// The last change that was counted.
    pub(super) position: Seq,
    listings: u64,
    counts: FxHashMap<Box<str>, Count>,
}

impl Counting {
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
            for (term, role) in reader.read_listing(listing).terms() {
                match self.counts.get_mut(term) {
                    Some(count) => count.add(role, 1),
                    None => self.counts.entry(term.into()).or_default().add(role, 1),
                }
            }
        }
        if self.counts.len() > MOST_TERMS {
            let mut least = 1;
            while self.counts.len() > MOST_TERMS / 2 {
                least *= 2;
                self.counts.retain(|_, count| count.all >= least);
            }
        }
    }

    pub(super) fn into_census(self) -> Census {
        Census::from_counts(self.listings, self.counts, self.basis)
    }
}
