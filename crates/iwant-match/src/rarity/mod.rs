//! How many listings have each term. Scores rest on a snapshot of it, so they do not drift.

mod cache;

use std::fmt;
use std::hash::BuildHasher as _;

use iwant_core::{Error, Result};
use rustc_hash::FxBuildHasher;
use tantivy_fst::{IntoStreamer, Map, MapBuilder, Streamer};

pub use cache::RarityCache;

/// Longer words are never offered as spellings.
const LONGEST_WORD: usize = 32;

/// A snapshot of how many listings have each term. The default knows no term.
pub struct Rarity {
    version: u64,
    listings: u64,
    basis: Basis,
    counts: Map<Vec<u8>>,
    /// The terms that are all letters, by their length in characters.
    words: Vec<Words>,
}

/// What a snapshot was counted from, by which an index tells when to renew it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Basis {
    /// The version of the reader that gave the terms.
    pub reader_version: u64,
    /// The last change that was counted.
    pub position: u64,
}

/// Words of one length. Their sketches lie apart, so that a scan reads little memory.
#[derive(Default)]
struct Words {
    sketches: Vec<Sketch>,
    counted: Vec<(Box<str>, u64)>,
}

/// A known word that is close to another.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Similar<'a> {
    /// The known word.
    pub term: &'a str,
    /// Letters added, dropped or changed, and neighbours swapped.
    pub distance: usize,
    /// How many listings have it.
    pub count: u64,
}

impl Rarity {
    /// A snapshot of version 0 over so many listings. The counts of a repeated term are added.
    pub fn from_counts<T: AsRef<str>>(
        listings: u64,
        counts: impl IntoIterator<Item = (T, u64)>,
    ) -> Self {
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by(|a, b| a.0.as_ref().cmp(b.0.as_ref()));
        let mut map = MapBuilder::memory();
        for same in counts.chunk_by(|a, b| a.0.as_ref() == b.0.as_ref()) {
            let count = same.iter().map(|(_, count)| count).sum::<u64>().min(listings);
            map.insert(same[0].0.as_ref(), count).expect("the terms are sorted and distinct");
        }
        let counts = map.into_inner().and_then(Map::from_bytes).expect("the map is in memory");
        Self::new(0, listings, counts)
    }

    fn new(version: u64, listings: u64, counts: Map<Vec<u8>>) -> Self {
        let mut words: Vec<Words> = (0..=LONGEST_WORD).map(|_| Words::default()).collect();
        let mut terms = counts.stream();
        while let Some((term, count)) = terms.next() {
            if let Ok(word) = str::from_utf8(term)
                && word.chars().all(char::is_alphabetic)
                && let Some(words) = words.get_mut(word.chars().count())
            {
                words.sketches.push(Sketch::of(word));
                words.counted.push((word.into(), count));
            }
        }
        Self { version, listings, basis: Basis::default(), counts, words }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_basis(self, basis: Basis) -> Self {
        Self { basis, ..self }
    }

    #[doc(hidden)]
    pub fn basis(&self) -> Basis {
        self.basis
    }

    /// Its number in the store, or 0 if it is not from there.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// How many listings were counted.
    pub fn listings(&self) -> u64 {
        self.listings
    }

    /// How many of them have a term. A term that arrived after the snapshot has 0.
    pub fn count(&self, term: &str) -> u64 {
        self.counts.get(term).unwrap_or(0)
    }

    /// The other all-letter terms within an edit distance: the nearest first, then the commonest.
    #[doc(hidden)]
    pub fn similar(&self, word: &str, max_distance: usize) -> Vec<Similar<'_>> {
        let (length, own) = (word.chars().count(), Sketch::of(word));
        let mut found = Vec::new();
        let lengths = self.words.iter().take(length + max_distance + 1);
        for words in lengths.skip(length.saturating_sub(max_distance)) {
            for (&sketch, (term, count)) in words.sketches.iter().zip(&words.counted) {
                if own.may_be_within(max_distance as u32, sketch)
                    && let distance @ 1.. = strsim::osa_distance(word, term)
                    && distance <= max_distance
                {
                    found.push(Similar { term, distance, count: *count });
                }
            }
        }
        found.sort_by_key(|similar| (similar.distance, !similar.count, similar.term));
        found
    }

    /// The first `limit` terms that start with `prefix`, in byte order, with their counts.
    #[doc(hidden)]
    pub fn starting_with(&self, prefix: &str, limit: usize) -> Vec<(String, u64)> {
        let (mut terms, mut found) = (self.counts.range().ge(prefix).into_stream(), Vec::new());
        while found.len() < limit
            && let Some((term, count)) = terms.next()
            && term.starts_with(prefix.as_bytes())
        {
            found.push((String::from_utf8_lossy(term).into_owned(), count));
        }
        found
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.counts.as_fst().to_vec();
        let numbers = [self.listings, self.basis.reader_version, self.basis.position];
        bytes.extend(numbers.into_iter().flat_map(u64::to_le_bytes));
        bytes
    }

    fn from_bytes(version: u64, mut bytes: Vec<u8>) -> Result<Self> {
        let unreadable = || Error::internal(format_args!("rarity snapshot {version} is damaged"));
        let mut pop = || {
            let (rest, &number) = bytes.split_last_chunk().ok_or_else(unreadable)?;
            bytes.truncate(rest.len());
            Ok::<_, Error>(u64::from_le_bytes(number))
        };
        let (position, reader_version, listings) = (pop()?, pop()?, pop()?);
        let counts = Map::from_bytes(bytes).map_err(|_| unreadable())?;
        Ok(Self::new(version, listings, counts).with_basis(Basis { reader_version, position }))
    }
}

/// A word's letters, and its pairs of neighbours in either order, as sets with shared bits.
#[derive(Clone, Copy)]
struct Sketch {
    letters: u32,
    pairs: u64,
}

impl Sketch {
    fn of(word: &str) -> Self {
        let (mut letters, mut pairs, mut previous) = (0, 0, 0);
        for letter in word.chars().map(u32::from).chain([0]) {
            letters |= 1 << (letter % u32::BITS);
            pairs |=
                1 << (FxBuildHasher.hash_one((letter.min(previous), letter.max(previous))) % 64);
            previous = letter;
        }
        Self { letters, pairs }
    }

    /// One edit takes at most one letter and two pairs out of a word.
    fn may_be_within(self, edits: u32, other: Self) -> bool {
        let keeps_enough = |from: Self, to: Self| {
            (from.letters & !to.letters).count_ones() <= edits
                && (from.pairs & !to.pairs).count_ones() <= 2 * edits
        };
        keeps_enough(self, other) && keeps_enough(other, self)
    }
}

impl Default for Rarity {
    fn default() -> Self {
        Self::from_counts::<&str>(0, [])
    }
}

impl fmt::Debug for Rarity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Rarity");
        fields.field("version", &self.version).field("listings", &self.listings);
        fields.finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Rarity {
        let counts = [("drill", 5), ("grill", 9), ("drill", 1), ("dri11", 1), ("дрель", 2)];
        Rarity::from_counts(10, counts)
    }

    #[test]
    fn survives_storage() {
        let basis = Basis { reader_version: 7, position: 12 };
        let read = Rarity::from_bytes(3, sample().with_basis(basis).to_bytes()).unwrap();
        assert_eq!((read.version(), read.listings(), read.basis()), (3, 10, basis));
        assert_eq!(["drill", "дрель", "saw"].map(|term| read.count(term)), [6, 2, 0]);
        assert!(Rarity::from_bytes(3, vec![1; 12]).is_err());
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        #[test]
        fn a_sketch_turns_no_close_word_away(one in "[a-e]{0,6}", other in "[a-e]{0,6}") {
            let edits = strsim::osa_distance(&one, &other) as u32;
            assert!(Sketch::of(&one).may_be_within(edits, Sketch::of(&other)));
        }
    }

    #[test]
    fn finds_close_words_but_no_codes() {
        let rarity = sample();
        let similar = |word, distance| -> Vec<_> {
            rarity.similar(word, distance).iter().map(|similar| similar.term).collect()
        };
        assert_eq!(similar("dirll", 1), ["drill"]);
        assert_eq!(similar("rill", 1), ["grill", "drill"]);
        assert_eq!(similar("dril", 2), ["drill", "grill"]);
        assert_eq!(similar("drill", 2), ["grill"]);
        assert_eq!(similar("дрел", 1), ["дрель"]);
    }
}
