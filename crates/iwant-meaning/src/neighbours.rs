//! Finding the vectors near a query, in two steps. `ordvec` scans one bit a dimension of every
//! vector, and those that agree with the query in enough bits are then compared exactly.
//!
//! A graph would take minutes to build for a million vectors, and its answers would depend on the
//! order in which they came.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::f64::consts::PI;
use std::fmt;
use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard};

use ordvec::SignBitmap;
use rustc_hash::FxHashMap;

use crate::vector::MAX_DIMENSIONS;
use crate::{Vector, VectorError};

/// How many standard deviations a neighbour's bits may fall short of what its similarity
/// predicts. At 2, about 2% are missed right at the bound, and next to none well above it.
const MARGIN: f64 = 2.0;

/// Vectors that are added under one hold of the lock, so that searches get their turn.
const ADDED_AT_ONCE: usize = 256;

/// A growing collection of one model's vectors, each under a key. Threads can share it.
#[derive(Default)]
pub struct Neighbours(RwLock<Option<Table>>);

/// A vector that lies near a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    /// Its key.
    pub key: u64,
    /// Its exact [similarity](Vector::similarity) to the query.
    pub similarity: f32,
}

impl Neighbours {
    /// Adds vectors. A key that is there already keeps the vector that it has.
    ///
    /// # Errors
    ///
    /// If a vector's dimensions differ from the first one's. Those before it have been added.
    pub fn add(&self, vectors: &[(u64, Vector)]) -> Result<(), VectorError> {
        vectors.chunks(ADDED_AT_ONCE).try_for_each(|chunk| {
            let spread: Vec<_> = chunk.iter().map(|(_, vector)| spread(vector)).collect();
            let mut table = self.0.write().unwrap_or_else(PoisonError::into_inner);
            chunk.iter().zip(spread).try_for_each(|((key, vector), spread)| {
                let empty = || Table::new(vector.dimensions(), spread.len());
                table.get_or_insert_with(empty).add(*key, vector, &spread)
            })
        })
    }

    /// How many vectors there are.
    pub fn len(&self) -> usize {
        self.table().as_ref().map_or(0, |table| table.keys.len())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The vector under a key.
    pub fn get(&self, key: u64) -> Option<Vector> {
        let table = self.table();
        let table = table.as_ref()?;
        let (values, square) = table.row(*table.rows.get(&key)?);
        Some(Vector { values: values.into(), square })
    }

    /// The similarity of the vector under a key to a query.
    pub fn similarity(&self, key: u64, query: &Vector) -> Option<f32> {
        let table = self.table();
        let table = table.as_ref()?;
        Some(table.compare(*table.rows.get(&key)?, query))
    }

    /// The same to each of several queries.
    pub fn similarities<const N: usize>(
        &self,
        key: u64,
        queries: &[Vector; N],
    ) -> Option<[f32; N]> {
        let table = self.table();
        let table = table.as_ref()?;
        let row = *table.rows.get(&key)?;
        Some(queries.each_ref().map(|query| table.compare(row, query)))
    }

    /// Up to `limit` vectors with a similarity of `at_least` or more, the nearest first, and equal
    /// ones by key. Pass -1 for the nearest however far, or `usize::MAX` for all that are as near.
    ///
    /// A few near the end of the list may be missed. Which ones depends on the vectors alone, and
    /// not on the order in which they were added.
    pub fn nearest(&self, query: &Vector, at_least: f32, limit: usize) -> Vec<Neighbour> {
        match &*self.table() {
            Some(table) if table.dimensions == query.dimensions() && limit > 0 => {
                table.nearest(query, at_least, limit)
            }
            _ => Vec::new(),
        }
    }

    fn table(&self) -> RwLockReadGuard<'_, Option<Table>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Neighbours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Neighbours").field("len", &self.len()).finish_non_exhaustive()
    }
}

/// The vectors, one a row.
struct Table {
    dimensions: usize,
    rows: FxHashMap<u64, usize>,
    keys: Vec<u64>,
    values: Vec<i8>,
    squares: Vec<i32>,
    signs: SignBitmap,
}

impl Table {
    fn new(dimensions: usize, bits: usize) -> Self {
        let (rows, keys, values, squares) = Default::default();
        Self { dimensions, rows, keys, values, squares, signs: SignBitmap::new(bits) }
    }

    fn add(&mut self, key: u64, vector: &Vector, spread: &[f32]) -> Result<(), VectorError> {
        let (expected, found) = (self.dimensions, vector.dimensions());
        if found != expected {
            return Err(VectorError::Mismatch { expected, found });
        }
        if let Entry::Vacant(row) = self.rows.entry(key) {
            row.insert(self.keys.len());
            self.keys.push(key);
            self.values.extend_from_slice(&vector.values);
            self.squares.push(vector.square);
            self.signs.add(spread);
        }
        Ok(())
    }

    fn row(&self, row: usize) -> (&[i8], i32) {
        (&self.values[row * self.dimensions..][..self.dimensions], self.squares[row])
    }

    fn compare(&self, row: usize, query: &Vector) -> f32 {
        let (values, square) = self.row(row);
        query.similarity_to(values, square)
    }

    fn nearest(&self, query: &Vector, at_least: f32, limit: usize) -> Vec<Neighbour> {
        let bits = self.signs.dim();
        let least = least_agreement(at_least, bits);
        let agreements = self.signs.score_all(&spread(query)).into_iter().zip(0..);
        let mut candidates: Vec<(u32, usize)> =
            agreements.filter(|&(agreement, _)| agreement >= least).collect();
        let best = |candidates: &[(u32, usize)], least: u32| {
            let agreeing = candidates.iter().filter(|&&(agreement, _)| agreement >= least);
            let mut found: Vec<_> = agreeing
                .map(|&(_, row)| (row, self.compare(row, query)))
                .filter(|&(_, similarity)| similarity >= at_least)
                .map(|(row, similarity)| Neighbour { key: self.keys[row], similarity })
                .collect();
            found.sort_unstable_by(|a, b| {
                b.similarity.total_cmp(&a.similarity).then(a.key.cmp(&b.key))
            });
            found.truncate(limit);
            found
        };
        // The likeliest few show how far the last of the list is at worst, which spares the rest.
        let few = limit.saturating_mul(3);
        if few < candidates.len() {
            let (_, &mut (likely, _), _) =
                candidates.select_nth_unstable_by_key(few, |&(agreement, _)| Reverse(agreement));
            if let Some(last) = best(&candidates, likely).get(limit - 1) {
                return best(&candidates, least_agreement(last.similarity, bits).min(likely));
            }
        }
        best(&candidates, least)
    }
}

/// In how many bits two vectors of this similarity nearly always agree. The chance that a random
/// plane runs between them is their angle over π.
fn least_agreement(similarity: f32, bits: usize) -> u32 {
    let apart = f64::from(similarity).clamp(-1.0, 1.0).acos() / PI;
    let bits = bits as f64;
    (bits * (1.0 - apart) - MARGIN * (bits * apart * (1.0 - apart)).sqrt()) as u32
}

/// The vector under a fixed rotation that acts like a random one, since some models put most of a
/// vector into a few dimensions: twice, signs are flipped and the Walsh-Hadamard transform taken.
fn spread(vector: &Vector) -> Vec<f32> {
    static FLIPS: LazyLock<[Vec<f32>; 2]> = LazyLock::new(|| {
        let mut random = fastrand::Rng::with_seed(0);
        let mut flip = || if random.bool() { 1.0 } else { -1.0 };
        std::array::from_fn(|_| (0..MAX_DIMENSIONS).map(|_| flip()).collect())
    });
    let mut values: Vec<f32> = vector.values.iter().map(|&value| value.into()).collect();
    // The signs are kept in words of 64 bits.
    values.resize(values.len().next_power_of_two().max(64), 0.0);
    let mut next = values.clone();
    for flips in &*FLIPS {
        values.iter_mut().zip(flips).for_each(|(value, flip)| *value *= flip);
        for _ in 0..values.len().ilog2() {
            let (sums, differences) = next.split_at_mut(values.len() / 2);
            let pairs = values.as_chunks().0;
            for ((sum, difference), [a, b]) in sums.iter_mut().zip(differences).zip(pairs) {
                (*sum, *difference) = (a + b, a - b);
            }
            std::mem::swap(&mut values, &mut next);
        }
    }
    values
}
