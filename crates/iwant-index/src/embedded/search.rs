//! The best listings of a snapshot: scored from postings and columns, and only then loaded.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use iwant_core::Amount;
use iwant_core::rules::{Facts, Verdict};
use iwant_match::indexing::{
    Entry, Hit, Judge, Misses, Page, Ranked, TwinKey, least_credit, twin_key,
};
use iwant_match::{Query, Score};
use tantivy::{DocId, Result};

use super::layout;
use super::scan::{Collector, Scanner};
use super::segment::Segment;
use super::snapshot::Snapshot;

/// Listings of one offer that are compared, in each segment. Only a feed that gives all its
/// variants one title and link has more.
const TWINS: usize = 64;

/// Which verdicts a pass looks for.
#[derive(Clone, Copy, PartialEq)]
enum Sought {
    Matches,
    NearMisses,
    Refused,
}

/// A listing among the best so far. Within a segment, the greatest is the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Scored {
    score: Reverse<Score>,
    key_rank: u64,
    doc: DocId,
}

/// Keeps the best listings of one segment.
struct Best<'a> {
    query: &'a Query,
    segment: &'a Segment,
    sought: Sought,
    limit: usize,
    /// What sorts before this was on an earlier page.
    shown: Option<(Reverse<Score>, u64)>,
    /// A lower score cannot reach the page.
    bar: Score,
    credit_for: (Score, f32),
    facts: Facts,
    heap: BinaryHeap<Scored>,
}

impl Best<'_> {
    fn is_on_earlier_page(&self, Scored { score, key_rank, .. }: Scored) -> bool {
        self.shown.is_some_and(|first_unshown| (score, key_rank) < first_unshown)
    }

    fn is_too_low(&self, scored: Scored) -> bool {
        scored.score.0 < self.bar
            || self.heap.len() == self.limit
                && self.heap.peek().is_some_and(|&worst| scored > worst)
    }
}

impl Collector for Best<'_> {
    fn least_credit(&mut self) -> f32 {
        if self.credit_for.0 != self.bar {
            self.credit_for = (self.bar, least_credit(self.query, self.bar));
        }
        self.credit_for.1
    }

    fn collect(&mut self, doc: DocId, credits: &[f32]) {
        let shape = self.segment.shape(doc);
        let score = self.query.score(credits, shape, 0);
        if score < self.bar || self.segment.reader.is_deleted(doc) {
            return;
        }
        let mut scored =
            Scored { score: Reverse(score), key_rank: self.segment.key_rank(doc), doc };
        if self.is_too_low(scored) {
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
            scored.score = Reverse(self.query.score(credits, shape, unverified));
        }
        if !is_sought || self.is_too_low(scored) || self.is_on_earlier_page(scored) {
            return;
        }
        self.heap.push(scored);
        if self.heap.len() > self.limit {
            self.heap.pop();
        }
        if let Some(worst) = self.heap.peek().filter(|_| self.heap.len() == self.limit) {
            self.bar = worst.score.0;
        }
    }
}

/// Each segment's best listings, the worst first. Together they hold the page.
type Finalists<'a> = Vec<(&'a Segment, Vec<Scored>)>;

fn finalists<'a>(
    snapshot: &'a Snapshot,
    query: &Query,
    sought: Sought,
    page: &Page,
) -> Result<Finalists<'a>> {
    let any_price = Amount(0)..=Amount(u64::MAX);
    let prices = if sought == Sought::Matches { query.criteria().prices() } else { any_price };
    let after = page.after.as_ref().map(|at| (at.score, layout::key(&at.source, &at.source_id)));
    let (mut scanner, mut finalists, mut scores) = (Scanner::new(query), Vec::new(), Vec::new());
    let (mut bar, mut credit_for) =
        (page.min_score, (page.min_score, least_credit(query, page.min_score)));
    for segment in &snapshot.segments {
        let shown = match &after {
            Some((score, key)) => Some((Reverse(*score), segment.key_rank_after(key)?)),
            None => None,
        };
        let (limit, facts, heap) = (page.limit, Facts::default(), BinaryHeap::new());
        let mut best = Best { query, segment, sought, limit, shown, bar, credit_for, facts, heap };
        scanner.scan(segment, segment.priced(&prices), &mut best)?;
        credit_for = best.credit_for;

        scores.extend(best.heap.iter().map(|scored| scored.score));
        scores.sort_unstable();
        scores.truncate(limit);
        if let Some(&Reverse(last)) = scores.last().filter(|_| scores.len() == limit) {
            bar = last;
        }
        finalists.push((segment, best.heap.into_sorted_vec()));
    }
    for (_, scored) in &mut finalists {
        scored.retain(|scored| scored.score.0 >= bar);
        scored.reverse();
    }
    Ok(finalists)
}

/// The first listings in the total order. Ties between segments are settled by the keys inside
/// the listings, so each segment's next one is loaded, and no more.
fn load(finalists: Finalists<'_>, limit: usize) -> Result<Vec<Entry>> {
    let next = |segment: &Segment, rest: &mut Vec<Scored>| {
        rest.pop().map(|scored| segment.entry(scored.doc).map(|entry| (scored.score, entry)))
    };
    let mut queues = Vec::new();
    for (segment, mut rest) in finalists {
        queues.extend(next(segment, &mut rest).transpose()?.map(|head| (head, segment, rest)));
    }
    let mut entries = Vec::with_capacity(limit);
    while entries.len() < limit {
        let heads = queues.iter().enumerate().map(|(queue, ((score, entry), ..))| {
            (score, &entry.source, &entry.listing.source_id, queue)
        });
        let Some((.., first)) = heads.min() else { break };
        let ((_, entry), segment, mut rest) = queues.swap_remove(first);
        entries.push(entry);
        queues.extend(next(segment, &mut rest).transpose()?.map(|head| (head, segment, rest)));
    }
    Ok(entries)
}

pub(super) fn rank(snapshot: &Snapshot, judge: &Judge, page: &Page) -> Result<Ranked> {
    let entries = load(finalists(snapshot, judge.query(), Sought::Matches, page)?, page.limit)?;
    let has_more = entries.len() == page.limit;
    let mut hits: Vec<_> = entries.into_iter().filter_map(|entry| judge.hit(entry)).collect();
    for hit in &mut hits {
        hit.may_have_twins = snapshot.sources.len() > 1 && has_twins(snapshot, hit)?;
    }
    let misses = match page.after {
        None => misses(snapshot, judge, page, hits.is_empty())?,
        Some(_) => Misses::default(),
    };
    Ok(Ranked {
        hits,
        has_more,
        misses,
        sources: snapshot.sources.iter().cloned().collect(),
        position: snapshot.stamp.position,
        is_incomplete: false,
    })
}

fn misses(snapshot: &Snapshot, judge: &Judge, page: &Page, is_empty: bool) -> Result<Misses> {
    let (query, mut misses) = (judge.query(), Misses::default());
    let best = |sought, limit| finalists(snapshot, query, sought, &Page { limit, ..page.clone() });
    if query.criteria().has_negotiable_rules() {
        let entries = load(best(Sought::NearMisses, Misses::NEAR)?, Misses::NEAR)?;
        misses.near = entries.iter().filter_map(|entry| judge.near_miss(entry)).collect();
    }
    if is_empty {
        misses.refused = verdicts(best(Sought::Refused, Misses::REFUSED)?, query);
    }
    let is_other =
        |code: &String| query.criteria().currency().is_some_and(|own| own.code() != code);
    misses.has_other_currencies = snapshot.currencies.iter().any(is_other);
    Ok(misses)
}

fn verdicts(finalists: Finalists<'_>, query: &Query) -> Vec<Verdict> {
    let mut best: Vec<_> = finalists
        .iter()
        .flat_map(|(segment, scored)| scored.iter().map(move |scored| (scored, segment)))
        .collect();
    best.sort_by_key(|(scored, _)| *scored);
    let mut facts = Facts::default();
    let judge = |(scored, segment): (&Scored, &&Segment)| {
        segment.read_facts(scored.doc, &mut facts);
        query.criteria().judge(&facts)
    };
    best.into_iter().take(Misses::REFUSED).map(judge).collect()
}

fn has_twins(snapshot: &Snapshot, hit: &Hit) -> Result<bool> {
    let Some(key) = twin_key(&hit.listing) else { return Ok(false) };
    let mut listings = 0;
    for segment in &snapshot.segments {
        listings += segment.twins.terms().get(key)?.map_or(0, |term| term.doc_freq);
    }
    Ok(listings > 1)
}

pub(super) fn twins(
    snapshot: &Snapshot,
    judge: &Judge,
    mut keys: Vec<TwinKey>,
) -> Result<Vec<Hit>> {
    keys.sort_unstable();
    keys.dedup();
    let mut hits = Vec::new();
    for segment in &snapshot.segments {
        for key in &keys {
            let Some(term) = segment.twins.terms().get(key)? else { continue };
            for doc in segment.alive(&segment.twins, &term)?.take(TWINS) {
                hits.extend(judge.hit(segment.entry(doc)?));
            }
        }
    }
    Ok(hits)
}
