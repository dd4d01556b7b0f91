//! The best listings of each segment, found from postings and columns alone.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use iwant_core::Amount;
use iwant_core::rules::Facts;
use iwant_match::indexing::{Page, least_credit, price_gap};
use iwant_match::{Query, Score};
use tantivy::{DocId, Result};

use super::answers::{AnswerId, Answers};
use super::layout;
use super::scan::{Collector, Scanner};
use super::segment::Segment;
use super::snapshot::Snapshot;

/// Which verdicts a pass looks for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sought {
    Matches,
    NearMisses,
    Refused,
}

/// A listing among the best so far. Within a segment, the greatest is the worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Scored {
    pub(super) place: Place,
    pub(super) doc: DocId,
    pub(super) answers: Box<[AnswerId]>,
}

/// A score, a [`price_gap`], which is 0 for a match, and the [rank of a key](Segment::key_rank):
/// the total order within one segment.
type Place = (Reverse<Score>, u64, u64);

/// Keeps the best listings of one segment.
struct Best<'a> {
    query: &'a Query,
    segment: &'a Segment,
    sought: Sought,
    limit: usize,
    /// What sorts before this was on an earlier page.
    first_unshown: Option<Place>,
    /// A lower score cannot reach the page.
    bar: Score,
    credit_for: (Score, f32),
    facts: Facts,
    heap: BinaryHeap<Scored>,
}

impl Best<'_> {
    fn worst(&self) -> Option<Place> {
        self.heap.peek().filter(|_| self.heap.len() == self.limit).map(|worst| worst.place)
    }

    fn is_too_low(&self, place: Place) -> bool {
        place.0 > Reverse(self.bar) || self.worst().is_some_and(|worst| place > worst)
    }
}

impl Collector for Best<'_> {
    fn least_credit(&mut self) -> f32 {
        if self.credit_for.0 != self.bar {
            self.credit_for = (self.bar, least_credit(self.query, self.bar));
        }
        self.credit_for.1
    }

    fn collect(&mut self, doc: DocId, answers: &[AnswerId], credits: &[f32]) {
        let shape = self.segment.shape(doc);
        let score = self.query.score(credits, shape, 0);
        if score < self.bar || self.segment.reader.is_deleted(doc) {
            return;
        }
        let gap = match self.sought {
            Sought::NearMisses => {
                price_gap(&self.query.criteria().prices(), self.segment.price(doc))
            }
            Sought::Matches | Sought::Refused => 0,
        };
        let mut place = (Reverse(score), gap, self.segment.key_rank(doc));
        if self.is_too_low(place) {
            return;
        }
        self.segment.read_facts(doc, &mut self.facts);
        let verdict = self.query.criteria().judge(&self.facts);
        let is_sought = match self.sought {
            Sought::Matches => verdict.is_match(),
            Sought::NearMisses => verdict.is_near_miss(),
            Sought::Refused => !verdict.is_match(),
        };
        if let unverified @ 1.. = verdict.unverified_count() {
            place.0 = Reverse(self.query.score(credits, shape, unverified));
        }
        if !is_sought || self.is_too_low(place) || Some(place) < self.first_unshown {
            return;
        }
        self.heap.push(Scored { place, doc, answers: answers.into() });
        if self.heap.len() > self.limit {
            self.heap.pop();
        }
        if let Some((Reverse(score), ..)) = self.worst() {
            self.bar = score;
        }
    }
}

/// Each segment's best listings, the worst first. Together they hold the page.
pub(super) type Finalists<'a> = Vec<(&'a Segment, Vec<Scored>)>;

pub(super) fn finalists<'a>(
    snapshot: &'a Snapshot,
    query: &Query,
    answers: &Answers<'_>,
    sought: Sought,
    page: &Page,
) -> Result<Finalists<'a>> {
    let any_price = Amount(0)..=Amount(u64::MAX);
    let prices = if sought == Sought::Matches { query.criteria().prices() } else { any_price };
    let after = page.after.as_ref().map(|at| (at.score, layout::key(&at.source, &at.source_id)));
    let (mut scanner, mut finalists, mut scores) =
        (Scanner::new(query, answers), Vec::new(), Vec::new());
    let (mut bar, mut credit_for) =
        (page.min_score, (page.min_score, least_credit(query, page.min_score)));
    for segment in &snapshot.segments {
        let first_unshown = match &after {
            Some((score, key)) => Some((Reverse(*score), 0, segment.key_rank_after(key)?)),
            None => None,
        };
        let (limit, facts, heap) = (page.limit, Facts::default(), BinaryHeap::new());
        let mut best =
            Best { query, segment, sought, limit, first_unshown, bar, credit_for, facts, heap };
        scanner.scan(segment, segment.priced(&prices), &mut best)?;
        credit_for = best.credit_for;

        scores.extend(best.heap.iter().map(|scored| scored.place.0));
        scores.sort_unstable();
        scores.truncate(limit);
        if let Some(&Reverse(last)) = scores.last().filter(|_| scores.len() == limit) {
            bar = last;
        }
        finalists.push((segment, best.heap.into_sorted_vec()));
    }
    for (_, scored) in &mut finalists {
        scored.retain(|scored| scored.place.0 <= Reverse(bar));
        scored.reverse();
    }
    Ok(finalists)
}
