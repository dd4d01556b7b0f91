//! Counting all matches of a search, or all that is in stock.

use iwant_core::rules::Facts;
use iwant_match::catalogue::{Counted, Keys, Order, Page, Tally};
use iwant_match::{Judge, Judgement, Score};
use tantivy::{DocId, Result};

use super::answers::AnswerId;
use super::lookups::Facets;
use super::scan::{Collector, Scanner};
use super::segment::Segment;
use super::snapshot::Snapshot;
use super::weighing::Scales;

/// Adds one segment's listings to a tally.
struct Counter<'a> {
    tally: &'a mut Tally,
    facets: &'a Facets,
    /// The tally's position for each of the segment's facets that has come up.
    positions: Vec<Option<u32>>,
}

impl<'a> Counter<'a> {
    fn new(tally: &'a mut Tally, segment: &'a Segment) -> Result<Self> {
        let facets = segment.facets()?;
        Ok(Self { tally, facets, positions: vec![None; facets.all.len()] })
    }

    fn add(&mut self, doc: DocId, counted: Counted) {
        let own = self.facets.of(doc).iter().map(|&at| at as usize);
        for at in own.clone() {
            self.positions[at].get_or_insert_with(|| self.tally.position(&self.facets.all[at]));
        }
        self.tally.add(counted, own.filter_map(|at| self.positions[at]));
    }
}

struct Matches<'a, 's> {
    scales: &'s mut Scales<'a>,
    counter: Counter<'s>,
    segment: &'a Segment,
    page: &'a Page,
    facts: Facts,
}

impl Collector for Matches<'_, '_> {
    fn least_credit(&mut self) -> f32 {
        self.scales.needs(self.page.min_score).credit
    }

    fn collect(&mut self, doc: DocId, given: &[AnswerId]) {
        let (segment, page, judge) = (self.segment, self.page, self.scales.judge);
        let merit = self.scales.merit(segment, doc, given, page.min_score);
        let Some((merit, _)) = merit.filter(|_| !segment.reader.is_deleted(doc)) else { return };
        let (criteria, keys) = (judge.query().criteria(), segment.keys(doc));
        segment.read_facts_for(doc, &mut self.facts, criteria);
        if let Judgement::Match(score) = judge.query().judge_by(merit, &self.facts)
            && score >= page.min_score
            && judge.admits(page, keys.product)
        {
            let standing = page.order.standing(score, criteria, &self.facts, || segment.added(doc));
            self.counter.add(
                doc,
                judge.counted(keys, standing, self.counter.facets.source(doc), &self.facts),
            );
        }
    }
}

pub(super) fn matches<'a>(
    snapshot: &'a Snapshot,
    scanner: &mut Scanner<'a>,
    judge: &'a Judge,
    page: &'a Page,
) -> Result<Tally> {
    let (mut tally, mut scales) = (Tally::default(), Scales::new(judge, scanner.answers));
    let similarity = scales.needs(page.min_score).similarity;
    let gists = similarity.map(|it| judge.query().relevance().neighbours(it)).unwrap_or_default();
    for segment in &snapshot.segments {
        let counter = Counter::new(&mut tally, segment)?;
        let mut matches =
            Matches { scales: &mut scales, counter, segment, page, facts: Facts::default() };
        scanner.scan(
            segment,
            segment.priced(&judge.query().criteria().prices()),
            &segment.with_gists(&gists),
            &mut matches,
        )?;
    }
    Ok(tally)
}

pub(super) fn stock(snapshot: &Snapshot) -> Result<Tally> {
    let (mut tally, mut facts, standing) =
        (Tally::default(), Facts::default(), Order::Score.at_best(Score::MAX));
    for segment in &snapshot.segments {
        let mut counter = Counter::new(&mut tally, segment)?;
        for doc in segment.reader.doc_ids_alive() {
            segment.read_facts(doc, &mut facts, false);
            let (keys, source): (Keys, _) = (segment.keys(doc), counter.facets.source(doc));
            if !facts.is_sold_out() {
                counter.add(
                    doc,
                    Counted {
                        keys,
                        standing,
                        source,
                        price: (facts.price(), facts.currency_number()),
                    },
                );
            }
        }
    }
    Ok(tally)
}
