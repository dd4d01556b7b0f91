//! Counting all matches of a search, or all that is in stock.

use std::sync::Arc;

use iwant_core::rules::Facts;
use iwant_match::catalogue::{Counted, Order, Page, Part, Tally};
use iwant_match::relevance::Merit;
use iwant_match::{Judge, Judgement, Score};
use tantivy::{DocId, Result};

use super::answers::AnswerId;
use super::scan::{Collector, Scanner};
use super::segment::{Segment, prefetch};
use super::snapshot::Snapshot;
use super::weighing::Scales;

/// Listings that are fetched into the processor's cache together.
const AT_ONCE: usize = 128;

/// The listings of a segment that are relevant enough, whatever the rules say of them.
struct Relevant<'a, 's> {
    scales: &'s mut Scales<'a>,
    segment: &'a Segment,
    min_score: Score,
    found: Vec<(DocId, Merit)>,
}

impl Collector for Relevant<'_, '_> {
    fn least_credit(&mut self) -> f32 {
        self.scales.least_credit(self.min_score)
    }

    fn collect(&mut self, doc: DocId, given: &[AnswerId], is_near: bool) {
        let merit = self.scales.merit(self.segment, doc, given, is_near, self.min_score);
        let merit = merit.filter(|_| !self.segment.reader.is_deleted(doc));
        self.found.extend(merit.map(|(merit, _)| (doc, merit)));
    }
}

pub(super) fn matches<'a>(
    snapshot: &'a Snapshot,
    scanner: &mut Scanner<'a>,
    judge: &'a Judge,
    page: &'a Page,
) -> Result<Tally> {
    let (mut tally, mut scales) = (Tally::default(), Scales::new(judge, scanner.answers));
    let (min_score, prices) = (page.min_score, judge.query().criteria().prices());
    let gists = scales.set_apart(judge.query().relevance().needs(min_score).similarity);
    for segment in &snapshot.segments {
        let mut relevant = Relevant { scales: &mut scales, segment, min_score, found: Vec::new() };
        scanner.scan(
            segment,
            segment.priced(&prices),
            &segment.with_gists(&gists),
            &mut relevant,
        )?;
        tally.add_part(matches_among(segment, &relevant.found, judge, page)?);
    }
    Ok(tally)
}

fn matches_among(
    segment: &Segment,
    relevant: &[(DocId, Merit)],
    judge: &Judge,
    page: &Page,
) -> Result<Part> {
    let (facets, criteria) = (segment.facets()?, judge.query().criteria());
    let mut part = Part::new(Arc::clone(&facets.glossary), relevant.len());
    let mut facts = Facts::default();
    for some in relevant.chunks(AT_ONCE) {
        prefetch(some.iter().map(|&(doc, _)| segment.product(doc)));
        prefetch(some.iter().filter_map(|&(doc, _)| facets.of(doc).first().map(|&it| it.into())));
        for &(doc, merit) in some {
            let keys = segment.keys(doc);
            segment.read_facts_for(doc, &mut facts, criteria);
            if let Judgement::Match(score) = judge.query().judge_by(merit, &facts)
                && score >= page.min_score
                && judge.admits(page, keys.product)
            {
                let standing = page.order.standing(score, criteria, &facts, || segment.added(doc));
                part.add(judge.counted(keys, standing, facets.source(doc), &facts), facets.of(doc));
            }
        }
    }
    Ok(part)
}

pub(super) fn stock(snapshot: &Snapshot) -> Result<Tally> {
    let (mut tally, mut facts, standing) =
        (Tally::default(), Facts::default(), Order::Score.at_best(Score::MAX));
    for segment in &snapshot.segments {
        let facets = segment.facets()?;
        let mut part = Part::new(Arc::clone(&facets.glossary), segment.reader.num_docs() as usize);
        for doc in segment.reader.doc_ids_alive() {
            segment.read_facts(doc, &mut facts, false);
            let (keys, source) = (segment.keys(doc), facets.source(doc));
            if !facts.is_sold_out() {
                let price = (facts.price(), facts.currency_number());
                part.add(Counted { keys, standing, source, price }, facets.of(doc));
            }
        }
        tally.add_part(part);
    }
    Ok(tally)
}
