//! Which terms a listing cannot do without, if it is to reach a score.
//!
//! This is the MaxScore method: an index looks only at listings that have one of those terms.

use crate::{Query, Score};

/// Covers the difference between sums of the same credits in different orders.
const ROUNDING: f32 = 1.0001;
/// Halvings that find a total of credits more finely than scores are rounded.
const HALVINGS: usize = 14;

/// A total of credits that no listing with `score` or more stays below.
pub fn least_credit(query: &Query, score: Score) -> f32 {
    let most: f32 = query.concepts().iter().map(|concept| concept.best_credit()).sum();
    let (mut short, mut enough) = (0.0, most * ROUNDING);
    for _ in 0..HALVINGS {
        let middle = f32::midpoint(short, enough);
        *if query.bound(middle) < score { &mut short } else { &mut enough } = middle;
    }
    short / ROUNDING
}

/// Sets terms aside for as long as all of them together give too little credit.
#[derive(Debug)]
pub struct Dispensable {
    least_credit: f32,
    total: f32,
    by_concept: Vec<f32>,
}

impl Dispensable {
    /// None yet, for a query whose listings need [`least_credit`].
    pub fn new(query: &Query, least_credit: f32) -> Self {
        Self { least_credit, total: 0.0, by_concept: vec![0.0; query.concepts().len()] }
    }

    /// Sets aside a term that gives a concept this credit, unless it is essential. Offer the
    /// commonest terms first, so that the essential ones are rare.
    pub fn take(&mut self, concept: usize, credit: f32) -> bool {
        let gain = (credit - self.by_concept[concept]).max(0.0);
        let is_dispensable = self.total + gain < self.least_credit;
        if is_dispensable {
            self.total += gain;
            self.by_concept[concept] += gain;
        }
        is_dispensable
    }
}
