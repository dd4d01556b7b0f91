//! The last word on each listing that a source or an index brings to one search.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use iwant_core::{Listing, Match, NearMiss, Timestamp};

use crate::catalogue::{Entry, Hit, Misses};
use crate::{Candidates, Judgement, ListingReading, Query, Reader};

/// Gives the link for a listing that has none, from its source and id.
pub(crate) type PageUrl = dyn Fn(&str, &str) -> String + Send + Sync;

/// How fresh one source of the catalogue is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Freshness {
    /// When all of its listings were last confirmed.
    pub confirmed_at: Timestamp,
    /// For how long after that they count as fresh.
    pub fresh_for: Option<Duration>,
}

/// A query, with all that it takes to judge a listing by it and show the result.
pub struct Judge {
    pub(crate) query: Query,
    pub(crate) reader: Arc<Reader>,
    pub(crate) page_url: Arc<PageUrl>,
    pub(crate) freshness: Arc<HashMap<String, Freshness>>,
}

impl Judge {
    /// What is wanted.
    pub fn query(&self) -> &Query {
        &self.query
    }

    /// What reads listings.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// A listing of the catalogue as a match, if it is one.
    pub fn hit(&self, entry: Entry) -> Option<Hit> {
        let reading = self.reader.read_listing(&entry.listing);
        self.hit_as_read(entry, &reading)
    }

    /// The same, from a reading that the index kept.
    pub fn hit_as_read(&self, entry: Entry, reading: &ListingReading) -> Option<Hit> {
        let Entry { source, changed_at, listing } = entry;
        let Judgement::Match(score) = self.query.judge(reading) else { return None };
        let shown = self.show(&source, &listing, reading, self.freshness(&source, changed_at));
        Some(Hit { score, shown, listing, may_have_twins: true })
    }

    /// A listing of the catalogue as a near miss, if it is one.
    pub fn near_miss(&self, Entry { source, changed_at, listing }: &Entry) -> Option<NearMiss> {
        let reading = self.reader.read_listing(listing);
        let is_near = matches!(self.query.judge(&reading), Judgement::NearMiss(_));
        let freshness = self.freshness(source, *changed_at);
        is_near.then(|| self.show_near_miss(source, listing, &reading, freshness))
    }

    /// Sorts a source's candidates into matches and misses. Of two with one id, the first counts.
    pub(crate) fn sift(
        &self,
        source: &str,
        candidates: Candidates,
        now: Timestamp,
    ) -> (Vec<Hit>, Misses) {
        let Candidates { listings, retrieved_at, fresh_for, .. } = candidates;
        let freshness = Freshness { confirmed_at: retrieved_at.unwrap_or(now), fresh_for };
        let currency = self.query.criteria().currency();
        let (mut hits, mut misses, mut seen) = (Vec::new(), Misses::default(), HashSet::new());
        for listing in listings.into_iter().filter_map(|listing| listing.cleaned().ok()) {
            if !seen.insert(listing.source_id.clone()) {
                continue;
            }
            misses.has_other_currencies |=
                currency.is_some_and(|own| own != listing.price_currency);
            let reading = self.reader.read_listing(&listing);
            match self.query.judge(&reading) {
                Judgement::Match(score) => {
                    let shown = self.show(source, &listing, &reading, freshness);
                    hits.push(Hit { score, shown, listing, may_have_twins: true });
                }
                Judgement::NearMiss(_) => {
                    misses.near.push(self.show_near_miss(source, &listing, &reading, freshness));
                    misses.refused.push(self.query.criteria().judge(reading.facts()));
                }
                Judgement::Refused(_, verdict) => misses.refused.push(verdict),
                Judgement::Irrelevant => {}
            }
        }
        (hits, misses)
    }

    /// A listing that did not change is as fresh as the last reading of its whole source.
    fn freshness(&self, source: &str, changed_at: Timestamp) -> Freshness {
        let known = self.freshness.get(source);
        Freshness {
            confirmed_at: known.map_or(changed_at, |known| known.confirmed_at.max(changed_at)),
            fresh_for: known.and_then(|known| known.fresh_for),
        }
    }

    fn show(
        &self,
        source: &str,
        listing: &Listing,
        reading: &ListingReading,
        freshness: Freshness,
    ) -> Match {
        let own_page = || (self.page_url)(source, &listing.source_id);
        let mut shown = self.query.show(source, listing, reading, own_page);
        freshness.stamp(&mut shown);
        shown
    }

    fn show_near_miss(
        &self,
        source: &str,
        listing: &Listing,
        reading: &ListingReading,
        freshness: Freshness,
    ) -> NearMiss {
        let own_page = || (self.page_url)(source, &listing.source_id);
        let mut shown = self.query.show_near_miss(source, listing, reading, own_page);
        freshness.stamp(&mut shown.listing);
        shown
    }
}

impl Freshness {
    fn stamp(self, shown: &mut Match) {
        shown.supply_metadata.retrieved_at = Some(self.confirmed_at);
        shown.supply_metadata.freshness_ttl_s = self.fresh_for.map(|time| time.as_secs());
    }
}

impl fmt::Debug for Judge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Judge").finish_non_exhaustive()
    }
}
