//! The catalogue's words that are spelt almost like another.

use std::hash::BuildHasher as _;

use rustc_hash::FxBuildHasher;

/// Longer words are never offered as spellings.
const LONGEST_WORD: usize = 32;

/// The terms that are all letters, by their length in characters.
#[derive(Default)]
pub(super) struct Words(Vec<OfOneLength>);

/// The sketches lie apart, so that a scan reads little memory.
#[derive(Default)]
struct OfOneLength {
    sketches: Vec<Sketch>,
    counted: Vec<(Box<str>, u64)>,
}

/// A known word that is close to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Nearby<'a> {
    pub(crate) term: &'a str,
    /// Letters added, dropped or changed, and neighbours swapped.
    pub(crate) distance: usize,
    pub(crate) count: u64,
}

impl Words {
    pub(super) fn add(&mut self, term: &str, count: u64) {
        let length = term.chars().count();
        if length <= LONGEST_WORD && term.chars().all(char::is_alphabetic) {
            self.0.resize_with(self.0.len().max(length + 1), OfOneLength::default);
            self.0[length].sketches.push(Sketch::of(term));
            self.0[length].counted.push((term.into(), count));
        }
    }

    pub(super) fn nearby(&self, word: &str, max_distance: usize) -> Vec<Nearby<'_>> {
        let (length, own) = (word.chars().count(), Sketch::of(word));
        let mut found = Vec::new();
        let lengths = self.0.iter().take(length + max_distance + 1);
        for words in lengths.skip(length.saturating_sub(max_distance)) {
            for (&sketch, (term, count)) in words.sketches.iter().zip(&words.counted) {
                if own.may_be_within(max_distance as u32, sketch)
                    && let distance @ 1.. = strsim::osa_distance(word, term)
                    && distance <= max_distance
                {
                    found.push(Nearby { term, distance, count: *count });
                }
            }
        }
        found.sort_by_key(|nearby| (nearby.distance, !nearby.count, nearby.term));
        found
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
            has_at_most((from.letters & !to.letters).into(), edits)
                && has_at_most(from.pairs & !to.pairs, 2 * edits)
        };
        keeps_enough(self, other) && keeps_enough(other, self)
    }
}

/// Not `count_ones`, for which the oldest processors that we build for have no instruction.
fn has_at_most(bits: u64, count: u32) -> bool {
    (0..count).fold(bits, |bits, _| bits & bits.wrapping_sub(1)) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
