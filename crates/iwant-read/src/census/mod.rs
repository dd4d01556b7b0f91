//! How many listings have each term. Readings and scores rest on a snapshot, so they do not drift.

mod nearby;

use std::fmt;
use std::hash::BuildHasher as _;

use iwant_core::Currency;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tantivy_fst::{IntoStreamer, Map, MapBuilder, Streamer};

pub(crate) use self::nearby::Nearby;
use self::nearby::Words;
use crate::{ListingReading, Role, term};

/// Ends the bytes of a census, and changes with their form.
const FORM: u64 = u64::from_le_bytes(*b"census 2");
/// In a larger catalogue, a code or a pair of words that one listing has is left out. Such terms
/// would be most of the census, and weigh the same as an unknown term.
const SMALL_CATALOGUE: u64 = 100_000;

/// A snapshot of a catalogue's terms. The default knows none.
pub struct Census {
    listings: u64,
    basis: Basis,
    counts: Map<Vec<u8>>,
    /// The same by each term's hash, since reading a Want looks up dozens.
    by_hash: FxHashMap<u64, Count>,
    words: Words,
    currencies: Vec<Currency>,
}

/// How many listings have a term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    /// In any role.
    pub all: u32,
    /// As what the listing is.
    pub as_head: u32,
}

impl Count {
    /// Counts so many more listings that have the term in a role.
    pub fn add(&mut self, role: Role, listings: u32) {
        self.all += listings;
        self.as_head += if role == Role::Head { listings } else { 0 };
    }

    fn unpacked(packed: u64) -> Self {
        Self { all: packed as u32, as_head: (packed >> u32::BITS) as u32 }
    }
}

/// What a census was counted from, by which an index tells when to renew it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Basis {
    /// The version of the reader that gave the terms.
    pub reader_version: u64,
    /// The last change that was counted.
    pub position: u64,
}

impl Census {
    /// The census of these listings.
    pub fn of<'a>(readings: impl IntoIterator<Item = &'a ListingReading>) -> Self {
        let (mut listings, mut counts) = (0, FxHashMap::<_, Count>::default());
        for reading in readings {
            listings += 1;
            reading.terms().for_each(|(term, role)| counts.entry(term).or_default().add(role, 1));
        }
        Self::from_counts(listings, counts, Basis::default())
    }

    /// The census of so many listings, from one count for each term.
    pub fn from_counts<T: AsRef<str>>(
        listings: u64,
        counts: impl IntoIterator<Item = (T, Count)>,
        basis: Basis,
    ) -> Self {
        let is_kept = |(term, count): &(T, Count)| Self::keeps(term.as_ref(), *count, listings);
        let mut counts: Vec<_> = counts.into_iter().filter(is_kept).collect();
        counts.sort_by(|a, b| a.0.as_ref().cmp(b.0.as_ref()));
        counts.dedup_by(|a, b| a.0.as_ref() == b.0.as_ref());
        let mut map = MapBuilder::memory();
        for (term, Count { all, as_head }) in counts {
            let packed = u64::from(as_head) << u32::BITS | u64::from(all);
            map.insert(term.as_ref(), packed).expect("the terms are sorted and distinct");
        }
        let counts = map.into_inner().and_then(Map::from_bytes).expect("the map is in memory");
        Self::new(listings, basis, counts)
    }

    /// Whether a term with this count belongs in the census of so many listings.
    pub fn keeps(term: &str, count: Count, listings: u64) -> bool {
        let is_coded =
            term.starts_with(char::is_alphanumeric) && !term.chars().all(char::is_alphabetic);
        let least = if listings > SMALL_CATALOGUE && is_coded { 2 } else { 1 };
        count.all >= least && !term::is_identity(term)
    }

    fn new(listings: u64, basis: Basis, counts: Map<Vec<u8>>) -> Self {
        let mut words = Words::default();
        let mut by_hash = FxHashMap::with_capacity_and_hasher(counts.len(), FxBuildHasher);
        let mut terms = counts.stream();
        while let Some((term, count)) = terms.next() {
            let (term, count) = (str::from_utf8(term).unwrap_or_default(), Count::unpacked(count));
            words.add(term, count.all.into());
            by_hash.insert(FxBuildHasher.hash_one(term), count);
        }
        let mut census = Self { listings, basis, counts, by_hash, words, currencies: Vec::new() };
        let mut priced = census.starting_with(term::CURRENCY, usize::MAX);
        priced.sort_by_key(|&(_, count)| !count);
        let codes = priced.iter().map(|(term, _)| &term[term::CURRENCY.len()..]);
        census.currencies = codes.filter_map(|code| code.parse().ok()).collect();
        census
    }

    /// What it was counted from.
    pub fn basis(&self) -> Basis {
        self.basis
    }

    /// How many listings were counted.
    pub fn listings(&self) -> u64 {
        self.listings
    }

    /// How many of them have a term. A term that arrived after the snapshot has 0.
    pub fn count(&self, term: &str) -> u64 {
        self.counts(term).all.into()
    }

    pub(crate) fn counts(&self, term: &str) -> Count {
        self.by_hash.get(&FxBuildHasher.hash_one(term)).copied().unwrap_or_default()
    }

    pub(crate) fn has(&self, term: &str) -> bool {
        self.count(term) > 0
    }

    /// The currencies that listings are priced in, the commonest first.
    pub fn currencies(&self) -> &[Currency] {
        &self.currencies
    }

    /// The other all-letter terms within an edit distance: the nearest first, then the commonest.
    pub(crate) fn nearby(&self, word: &str, max_distance: usize) -> Vec<Nearby<'_>> {
        self.words.nearby(word, max_distance)
    }

    /// The first `limit` terms that start with `prefix`, in byte order, with their counts.
    pub(crate) fn starting_with(&self, prefix: &str, limit: usize) -> Vec<(String, u64)> {
        let (mut terms, mut found) = (self.counts.range().ge(prefix).into_stream(), Vec::new());
        while found.len() < limit
            && let Some((term, count)) = terms.next()
            && term.starts_with(prefix.as_bytes())
        {
            found.push((String::from_utf8_lossy(term).into(), Count::unpacked(count).all.into()));
        }
        found
    }

    /// It as a store keeps it.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.counts.as_fst().to_vec();
        let numbers = [self.listings, self.basis.reader_version, self.basis.position, FORM];
        bytes.extend(numbers.into_iter().flat_map(u64::to_le_bytes));
        bytes
    }

    /// `None` for bytes of another form, whose census has to be taken again.
    pub fn from_bytes(mut bytes: Vec<u8>) -> Option<Self> {
        let mut pop = || {
            let (rest, &number) = bytes.split_last_chunk()?;
            bytes.truncate(rest.len());
            Some(u64::from_le_bytes(number))
        };
        pop().filter(|&form| form == FORM)?;
        let (position, reader_version, listings) = (pop()?, pop()?, pop()?);
        Some(Self::new(listings, Basis { reader_version, position }, Map::from_bytes(bytes).ok()?))
    }
}

impl Default for Census {
    fn default() -> Self {
        Self::of([])
    }
}

impl fmt::Debug for Census {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Census").field("listings", &self.listings).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Census {
        let counts =
            [("drill", 6), ("grill", 9), ("dri11", 1), ("дрель", 2), ("¤EUR", 7), ("¤CZK", 3)];
        let counts = counts.map(|(term, all)| (term, Count { all, as_head: 1 }));
        Census::from_counts(10, counts, Basis { reader_version: 7, position: 12 })
    }

    #[test]
    fn survives_storage() {
        let read = Census::from_bytes(sample().to_bytes()).unwrap();
        assert_eq!((read.listings(), read.basis()), (10, sample().basis()));
        assert_eq!(["drill", "дрель", "saw"].map(|term| read.count(term)), [6, 2, 0]);
        assert_eq!((read.counts("drill").as_head, read.currencies()[0]), (1, Currency::EUR));
        assert!(Census::from_bytes(vec![1; 64]).is_none());
    }

    #[test]
    fn finds_close_words_but_no_codes() {
        let census = sample();
        let nearby = |word, distance| -> Vec<_> {
            census.nearby(word, distance).iter().map(|nearby| nearby.term).collect()
        };
        assert_eq!(nearby("dirll", 1), ["drill"]);
        assert_eq!(nearby("rill", 1), ["grill", "drill"]);
        assert_eq!(nearby("dril", 2), ["drill", "grill"]);
        assert_eq!(nearby("drill", 2), ["grill"]);
        assert_eq!(nearby("дрел", 1), ["дрель"]);
    }
}
