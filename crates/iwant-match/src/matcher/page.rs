//! Merging the answers into one page, in which an offer that several sources have appears once.

use std::collections::HashMap;
use std::mem::take;
use std::ops::RangeInclusive;
use std::sync::Arc;

use iwant_core::{Amount, Match, NearMiss, Result};

use super::Matcher;
use super::fan_out::{Answers, in_time};
use crate::catalogue::{Hit, Misses, Page, Rank, offer, price_gap, twin_key};
use crate::judge::Judge;

/// For each offer, the first match of it in the total order. That one's source keeps the offer.
///
/// It is worked out anew for every page, so a cursor need not remember what was shown.
#[derive(Default)]
struct Firsts(HashMap<(String, String), Rank>);

impl Firsts {
    fn consider<'a>(&mut self, hits: impl IntoIterator<Item = &'a Hit>) {
        for hit in hits {
            let Some(offer) = Self::offer(hit) else { continue };
            let first = self.0.entry(offer).or_insert_with(|| hit.rank());
            if hit.order() < first.order() {
                *first = hit.rank();
            }
        }
    }

    fn admits(&self, hit: &Hit) -> bool {
        self.0.is_empty()
            || Self::offer(hit)
                .and_then(|offer| self.0.get(&offer))
                .is_none_or(|first| first.source == hit.shown.source)
    }

    fn offer(hit: &Hit) -> Option<(String, String)> {
        offer(&hit.listing).map(|(title, link)| (title.to_owned(), link.to_owned()))
    }
}

impl Matcher {
    /// The first `page.limit` matches in the total order, reading on where twins leave a gap.
    pub(super) async fn assemble(
        &self,
        judge: &Arc<Judge>,
        page: &Page,
        answers: &mut Answers,
    ) -> Result<Vec<Hit>> {
        let catalogue = self.catalogue.as_ref().filter(|_| answers.position.is_some());
        let (mut live, mut ranked) = (take(&mut answers.live), take(&mut answers.ranked));
        let mut firsts = Firsts::default();
        firsts.consider(&live);
        live.retain(|hit| {
            hit.score >= page.min_score
                && page.after.as_ref().is_none_or(|after| hit.order() > after.order())
        });

        let mut hits = Vec::new();
        if let Some(catalogue) = catalogue {
            // A twin in the catalogue may have been shown on an earlier page.
            let mut keys: Vec<_> = live.iter().filter_map(|hit| twin_key(&hit.listing)).collect();
            let mut has_more = answers.has_more;
            loop {
                let doubtful = ranked.iter().filter(|hit| hit.may_have_twins);
                keys.extend(doubtful.filter_map(|hit| twin_key(&hit.listing)));
                if !keys.is_empty() {
                    let twins = catalogue.twins(Arc::clone(judge), take(&mut keys));
                    firsts.consider(&in_time(twins).await?);
                }
                if !firsts.0.is_empty() {
                    firsts.consider(&ranked);
                }
                let after = ranked.last().filter(|_| has_more).map(Hit::rank);
                hits.extend(ranked.into_iter().filter(|hit| firsts.admits(hit)));
                if hits.len() >= page.limit || after.is_none() {
                    break;
                }
                let next = catalogue.rank(Arc::clone(judge), Page { after, ..page.clone() });
                let next = in_time(next).await?;
                (ranked, has_more) = (next.hits, next.has_more);
            }
        }
        hits.extend(live.into_iter().filter(|hit| firsts.admits(hit)));
        hits.sort_by(|a, b| a.order().cmp(&b.order()));
        hits.truncate(page.limit);
        Ok(hits)
    }
}

/// The best few of all sources' near misses, each offer once.
pub(super) fn best_near_misses(
    mut misses: Vec<NearMiss>,
    prices: &RangeInclusive<Amount>,
) -> Vec<NearMiss> {
    let gap = |shown: &Match| price_gap(prices, shown.price_cents);
    misses.sort_by(|NearMiss { listing: a, .. }, NearMiss { listing: b, .. }| {
        let by_score = b.score.total_cmp(&a.score).then(gap(a).cmp(&gap(b)));
        by_score.then_with(|| (&a.source, &a.source_id).cmp(&(&b.source, &b.source_id)))
    });
    let mut sources = HashMap::new();
    misses.retain(|NearMiss { listing, .. }| {
        let link = listing.direct_url.as_ref().unwrap_or(&listing.url);
        let first = sources.entry((listing.title.clone(), link.clone()));
        *first.or_insert_with(|| listing.source.clone()) == listing.source
    });
    misses.truncate(Misses::NEAR);
    misses
}
