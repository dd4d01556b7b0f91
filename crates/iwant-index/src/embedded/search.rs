//! Answering the matcher from a snapshot. Only the listings of the page itself are loaded.

use iwant_core::rules::{Facts, Verdict};
use iwant_match::indexing::{Entry, Hit, Judge, Misses, Page, Ranked, TwinKey, twin_key};
use iwant_match::{ListingReading, Query};
use tantivy::Result;

use super::answers::Answers;
use super::best::{Finalists, Scored, Sought, finalists};
use super::segment::Segment;
use super::snapshot::Snapshot;

/// Listings of one offer that are compared, in each segment. Only a feed that gives all its
/// variants one title and link has more.
const TWINS: usize = 64;

pub(super) fn rank(snapshot: &Snapshot, judge: &Judge, page: &Page) -> Result<Ranked> {
    let (query, answers) = (judge.query(), Answers::of(judge.query()));
    let best = |sought, limit| {
        finalists(snapshot, query, &answers, sought, &Page { limit, ..page.clone() })
    };
    let mut ranked = Ranked {
        hits: Vec::with_capacity(page.limit),
        sources: snapshot.sources.iter().cloned().collect(),
        position: snapshot.stamp.position,
        ..Ranked::default()
    };
    load(best(Sought::Matches, page.limit)?, page.limit, |entry, segment, scored| {
        // Reading its text again would cost more than finding it did.
        let (terms, shape) = (answers.terms(&scored.answers), segment.shape(scored.doc));
        let reading = ListingReading::of_parts(terms, shape, facts(segment, scored));
        ranked.hits.extend(judge.hit_as_read(entry, &reading));
    })?;
    ranked.has_more = ranked.hits.len() == page.limit;
    for hit in &mut ranked.hits {
        hit.may_have_twins = snapshot.sources.len() > 1 && has_twins(snapshot, hit)?;
    }
    if page.after.is_some() {
        return Ok(ranked);
    }

    let (criteria, misses) = (query.criteria(), &mut ranked.misses);
    if criteria.has_negotiable_rules() {
        load(best(Sought::NearMisses, Misses::NEAR)?, Misses::NEAR, |entry, _, _| {
            misses.near.extend(judge.near_miss(&entry));
        })?;
    }
    if ranked.hits.is_empty() {
        misses.refused = verdicts(&best(Sought::Refused, Misses::REFUSED)?, query);
    }
    let is_other = |code: &String| criteria.currency().is_some_and(|own| own.code() != code);
    misses.has_other_currencies = snapshot.currencies.iter().any(is_other);
    Ok(ranked)
}

/// Visits the first listings in the total order. Ties between segments are settled by the keys
/// inside the listings, so each segment's next one is loaded, and no more.
fn load(
    mut finalists: Finalists<'_>,
    limit: usize,
    mut visit: impl FnMut(Entry, &Segment, &Scored),
) -> Result<()> {
    let mut heads: Vec<Option<Entry>> = finalists.iter().map(|_| None).collect();
    for _ in 0..limit {
        let standing = |Scored { place, .. }: &Scored| (place.0, place.1);
        let nexts = finalists.iter().filter_map(|(_, rest)| rest.last());
        let Some(best) = nexts.map(standing).min() else { break };
        for ((segment, rest), head) in finalists.iter().zip(&mut heads) {
            if let Some(next) = rest.last().filter(|next| standing(next) == best && head.is_none())
            {
                *head = Some(segment.entry(next.doc)?);
            }
        }
        let loaded = heads.iter().enumerate().filter_map(|(at, head)| Some((at, head.as_ref()?)));
        let first = loaded.min_by_key(|(_, head)| (&head.source, &head.listing.source_id));
        if let Some((first, _)) = first
            && let (segment, rest) = &mut finalists[first]
            && let Some((entry, scored)) = heads[first].take().zip(rest.pop())
        {
            visit(entry, segment, &scored);
        }
    }
    Ok(())
}

fn facts(segment: &Segment, scored: &Scored) -> Facts {
    let mut facts = Facts::default();
    segment.read_facts(scored.doc, &mut facts);
    facts
}

fn verdicts(finalists: &Finalists<'_>, query: &Query) -> Vec<Verdict> {
    let mut best = Vec::new();
    for (segment, rest) in finalists {
        best.extend(rest.iter().map(|scored| (*segment, scored)));
    }
    best.sort_by_key(|(_, scored)| scored.place);
    best.truncate(Misses::REFUSED);
    best.iter().map(|(segment, scored)| query.criteria().judge(&facts(segment, scored))).collect()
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
