//! Answering the matcher from a snapshot. Only the listings of the page itself are loaded.

use std::collections::HashSet;

use iwant_core::rules::{Facts, Verdict};
use iwant_match::catalogue::{Entry, Kin, Misses, Order, Page, Ranked};
use iwant_match::relevance::Answer;
use iwant_match::{Evidence, Judge, Query};
use tantivy::{DocId, Result};

use super::answers::Answers;
use super::best::{Finalist, Finalists, Sought, finalists};
use super::counting;
use super::scan::{Deadline, Scanner};
use super::segment::Segment;
use super::snapshot::Snapshot;

pub(super) fn rank(
    snapshot: &Snapshot,
    judge: &Judge,
    page: &Page,
    deadline: Deadline,
) -> Result<Ranked> {
    let (query, criteria) = (judge.query(), judge.query().criteria());
    let answers = Answers::of(query.relevance());
    let near_page =
        Page { order: Order::ScoreAndPrice, ..Page::first(Misses::NEAR, page.min_score) };
    let refused_page = Page::first(Misses::REFUSED, page.min_score);
    let scanner = &mut Scanner::new(query.relevance(), &answers, deadline);
    let mut ranked = Ranked {
        hits: Vec::with_capacity(page.limit),
        sources: snapshot.sources.iter().cloned().collect(),
        position: snapshot.stamp.position,
        ..Ranked::default()
    };
    let mut facts = Facts::default();
    let loaded = load(
        finalists(snapshot, scanner, judge, Sought::Matches, page)?,
        page.limit,
        |entry, segment, doc, answers| {
            // Reading its text again would cost more than finding it did.
            let closeness = query.relevance().closeness(segment.gist(doc)).collect();
            let evidence = Evidence {
                answers: answers.into(),
                title_words: segment.title_words(doc),
                closeness,
                is_excluded: false,
                is_vouched: false,
            };
            segment.read_facts(doc, &mut facts, criteria.needs_all_facts());
            ranked.hits.extend(judge.hit_as_read(entry, page.order, (&evidence, &facts)));
        },
    )?;
    ranked.has_more = loaded == page.limit;
    for hit in &mut ranked.hits {
        let twins =
            snapshot.segments.iter().map(|segment| segment.kin(Kin::Twins, hit.keys.offer).count());
        hit.may_have_twins =
            snapshot.may_have_twins() && hit.keys.offer != 0 && twins.sum::<usize>() > 1;
    }
    if page.wants_a_tally {
        ranked.tally = counting::matches(snapshot, scanner, judge, page)?;
    }
    if !page.wants_misses {
        return Ok(ranked);
    }

    let misses = &mut ranked.misses;
    if criteria.has_negotiable_rules() {
        let near = finalists(snapshot, scanner, judge, Sought::NearMisses, &near_page)?;
        load(near, Misses::NEAR, |entry, _, _, _| misses.near.extend(judge.near_miss(&entry)))?;
    }
    if ranked.hits.is_empty() {
        misses.refused =
            verdicts(&finalists(snapshot, scanner, judge, Sought::Refused, &refused_page)?, query);
    }
    let is_other = |code: &String| criteria.currency().is_some_and(|own| own.code() != code);
    misses.has_other_currencies = snapshot.currencies.iter().any(is_other);
    Ok(ranked)
}

/// Visits the first listings in the total order, and returns how many there were. Ties between
/// segments are settled by the keys inside the listings, so each segment's next one is loaded, and
/// no more.
fn load(
    mut finalists: Finalists<'_>,
    limit: usize,
    mut visit: impl FnMut(Entry, &Segment, DocId, Box<[Answer]>),
) -> Result<usize> {
    let mut heads: Vec<Option<Entry>> = finalists.iter().map(|_| None).collect();
    let (mut products, mut visited) = (HashSet::new(), 0);
    while visited < limit {
        let standing = |((standing, _), ..): &Finalist| *standing;
        let Some(best) = finalists.iter().filter_map(|(_, rest)| rest.last()).map(standing).min()
        else {
            break;
        };
        for ((segment, rest), head) in finalists.iter().zip(&mut heads) {
            if let Some((.., (doc, _))) =
                rest.last().filter(|next| standing(next) == best && head.is_none())
            {
                *head = Some(segment.entry(*doc)?);
            }
        }
        let loaded = heads.iter().enumerate().filter_map(|(at, head)| Some((at, head.as_ref()?)));
        let first = loaded.min_by_key(|(_, head)| (&head.source, &head.listing.source_id));
        if let Some((first, _)) = first
            && let (segment, rest) = &mut finalists[first]
            && let Some((entry, (_, product, (doc, answers)))) = heads[first].take().zip(rest.pop())
            && product.is_none_or(|product| products.insert(product))
        {
            visit(entry, segment, doc, answers);
            visited += 1;
        }
    }
    Ok(visited)
}

fn verdicts(finalists: &Finalists<'_>, query: &Query) -> Vec<Verdict> {
    let mut best = Vec::new();
    for (segment, rest) in finalists {
        best.extend(rest.iter().map(|(place, _, (doc, _))| (*place, *segment, *doc)));
    }
    best.sort_by_key(|(place, ..)| *place);
    let mut facts = Facts::default();
    let verdict = |(_, segment, doc): (_, &Segment, _)| {
        segment.read_facts(doc, &mut facts, true);
        query.criteria().judge(&facts)
    };
    best.into_iter().take(Misses::REFUSED).map(verdict).collect()
}

pub(super) fn kin(snapshot: &Snapshot, kin: Kin, mut keys: Vec<u64>) -> Result<Vec<Entry>> {
    keys.sort_unstable();
    keys.dedup();
    let with_key = |&key: &u64| {
        let docs = snapshot
            .segments
            .iter()
            .flat_map(move |segment| segment.kin(kin, key).map(move |doc| (segment, doc)));
        docs.take(Kin::MOST).map(|(segment, doc)| segment.entry(doc))
    };
    keys.iter().flat_map(with_key).collect()
}
