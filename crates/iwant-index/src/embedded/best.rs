//! The best listings of each segment, found from postings and columns alone.

use std::collections::HashSet;

use iwant_core::Amount;
use iwant_core::rules::Facts;
use iwant_match::catalogue::{Page, Shortlist, Standing};
use iwant_match::relevance::Answer;
use iwant_match::{Judge, Judgement, Score};
use tantivy::{DocId, Result};

use super::answers::AnswerId;
use super::layout;
use super::scan::{Collector, Scanner};
use super::segment::Segment;
use super::snapshot::Snapshot;
use super::weighing::Scales;

/// Few gists have this similarity, and without it few words make no listing the right kind.
const NEAREST: f32 = 0.57;

/// Which verdicts a pass looks for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sought {
    Matches,
    NearMisses,
    Refused,
}

/// A standing and the [rank of a key](Segment::key_rank): the total order within one segment.
pub(super) type Place = (Standing, u64);
/// A listing among the best, with its answers.
pub(super) type Finalist = (Place, Option<u64>, (DocId, Box<[Answer]>));
/// Each segment's best listings, the worst first. Together they hold the page.
pub(super) type Finalists<'a> = Vec<(&'a Segment, Vec<Finalist>)>;

/// Keeps the best listings of one segment.
struct Best<'a, 's> {
    scales: &'s mut Scales<'a>,
    segment: &'a Segment,
    sought: Sought,
    page: &'a Page,
    /// What sorts before this was on an earlier page.
    first_unshown: Option<Place>,
    /// A lower score cannot reach the page.
    bar: Score,
    facts: Facts,
    shortlist: Shortlist<Place, (DocId, Box<[Answer]>)>,
}

impl Collector for Best<'_, '_> {
    fn least_credit(&mut self) -> f32 {
        self.scales.least_credit(self.bar)
    }

    fn collect(&mut self, doc: DocId, given: &[AnswerId], is_near: bool) {
        let (segment, page, judge) = (self.segment, self.page, self.scales.judge);
        let Some((merit, most)) = self.scales.merit(segment, doc, given, is_near, self.bar) else {
            return;
        };
        let key_rank = segment.key_rank(doc);
        let at_best = (page.order.at_best(most), key_rank);
        if self.shortlist.last().is_some_and(|&last| at_best > last)
            || segment.reader.is_deleted(doc)
        {
            return;
        }
        segment.read_facts_for(doc, &mut self.facts, judge.query().criteria());
        let score = match (self.sought, judge.query().judge_by(merit, &self.facts)) {
            (Sought::Matches, Judgement::Match(score))
            | (Sought::NearMisses | Sought::Refused, Judgement::NearMiss(score))
            | (Sought::Refused, Judgement::Refused(score, _)) => score,
            _ => return,
        };
        let standing = page
            .order
            .standing(score, judge.query().criteria(), &self.facts, || segment.added(doc));
        let (place, product) = ((standing, key_rank), segment.product(doc));
        if score >= self.bar && Some(place) >= self.first_unshown && judge.admits(page, product) {
            self.shortlist.offer(place, judge.group(product), || {
                (doc, self.scales.answers.all(given).collect())
            });
            self.bar = self.shortlist.last().map_or(self.bar, |(last, _)| last.bar().max(self.bar));
        }
    }
}

/// With a model, any listing could be of the right kind by its gist, and comparing gists is dear.
/// So it looks for well-worded listings first, then also at the nearest gists, and only if those
/// leave room on the page at all that are related.
pub(super) fn finalists<'a>(
    snapshot: &'a Snapshot,
    scanner: &mut Scanner<'a>,
    judge: &'a Judge,
    sought: Sought,
    page: &'a Page,
) -> Result<Finalists<'a>> {
    let (relevance, scales) = (judge.query().relevance(), Scales::new(judge, scanner.answers));
    let mut pass = Pass { snapshot, scanner, scales, sought, page, bar: page.min_score };
    let well_worded = Score::from_thousandths(relevance.bound(0.0, 1.0).thousandths() + 1);
    if page.min_score >= well_worded {
        return Ok(pass.run(None)?.0);
    }
    if page.order.at_best(well_worded).bar() >= well_worded {
        pass.bar = well_worded;
        if let (finalists, true) = pass.run(None)? {
            return Ok(finalists);
        }
        pass.bar = page.min_score;
    }
    let (finalists, _) = pass.run(Some(NEAREST))?;
    match relevance.needs(pass.bar).similarity.filter(|&similarity| similarity < NEAREST) {
        Some(similarity) => Ok(pass.run(Some(similarity))?.0),
        None => Ok(finalists),
    }
}

struct Pass<'a, 's> {
    snapshot: &'a Snapshot,
    scanner: &'s mut Scanner<'a>,
    scales: Scales<'a>,
    sought: Sought,
    page: &'a Page,
    bar: Score,
}

impl<'a> Pass<'a, '_> {
    /// The best by their words or with at least this similarity, and whether they fill the page.
    fn run(&mut self, similarity: Option<f32>) -> Result<(Finalists<'a>, bool)> {
        let Self { snapshot, sought, page, .. } = *self;
        let gists = self.scales.set_apart(similarity);
        let criteria = self.scales.judge.query().criteria();
        let prices = if sought == Sought::Matches {
            criteria.prices()
        } else {
            Amount(0)..=Amount(u64::MAX)
        };
        let after =
            page.after.as_ref().map(|at| (at.standing, layout::key(&at.source, &at.source_id)));
        let (mut finalists, mut standings) = (Vec::new(), Vec::new());
        for segment in &snapshot.segments {
            let first_unshown = match &after {
                Some((standing, key)) => Some((*standing, segment.key_rank_after(key)?)),
                None => None,
            };
            let (scales, bar, facts, shortlist) =
                (&mut self.scales, self.bar, Facts::default(), Shortlist::new(page.limit));
            let mut best =
                Best { scales, segment, sought, page, first_unshown, bar, facts, shortlist };
            self.scanner.scan(
                segment,
                segment.priced(&prices),
                &segment.with_gists(&gists),
                &mut best,
            )?;
            let entries = best.shortlist.into_entries();

            standings
                .extend(entries.iter().map(|&((standing, _), product, _)| (standing, product)));
            standings.sort_unstable();
            let mut products = HashSet::new();
            standings.retain(|(_, product)| product.is_none_or(|product| products.insert(product)));
            standings.truncate(page.limit);
            self.bar = standings
                .get(page.limit - 1)
                .map_or(self.bar, |(last, _)| last.bar().max(self.bar));
            finalists.push((segment, entries));
        }
        for (_, entries) in &mut finalists {
            entries.retain(|((standing, _), ..)| standing.score() >= self.bar);
            entries.reverse();
        }
        Ok((finalists, standings.len() == page.limit))
    }
}
