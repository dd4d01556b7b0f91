//! The last word on each listing that a source or an index brings to one search.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use iwant_core::rules::Facts;
use iwant_core::{Listing, ListingName, Match, Result, Timestamp, Variant};
use iwant_read::{Facet, ListingReading, Reader};

use crate::catalogue::{Counted, Entry, Hit, Keys, Miss, Misses, Order, Page, Standing, Tally};
use crate::{Candidates, Evidence, Judgement, Meaning, Query};

/// Gives the link for a listing that has none, from its source and id.
pub(crate) type PageUrl = dyn Fn(&str, &str) -> String + Send + Sync;

/// How fresh one source of the catalogue is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub(crate) meaning: Option<Arc<Meaning>>,
    pub(crate) page_url: Arc<PageUrl>,
    pub(crate) freshness: Arc<HashMap<String, Freshness>>,
    /// A product's variants are one match.
    pub(crate) is_grouped: bool,
    /// No other listing is wanted.
    pub(crate) only: Option<ListingName>,
    /// The product that others are to be like.
    pub(crate) without_product: Option<u64>,
}

/// What one live source's candidates came to.
#[derive(Default)]
pub(crate) struct Sifted {
    pub(crate) hits: Vec<Hit>,
    pub(crate) misses: Misses,
    pub(crate) tally: Tally,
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

    /// Whether a page is open to a product's listings.
    pub fn admits(&self, page: &Page, product: u64) -> bool {
        self.without_product != Some(product)
            && (page.products.is_empty() || page.products.contains(&product))
    }

    /// The product under which a listing is one match with its variants.
    pub fn group(&self, product: u64) -> Option<u64> {
        (self.is_grouped && Keys::has_variants(product)).then_some(product)
    }

    /// A match as a [`Tally`] counts it.
    pub fn counted(&self, keys: Keys, standing: Standing, source: u64, facts: &Facts) -> Counted {
        let keys = Keys { product: self.group(keys.product).unwrap_or(0), ..keys };
        Counted { keys, standing, source, price: (facts.price(), facts.currency_number()) }
    }

    /// Whether a listing's score waits for the vector of its gist.
    pub fn is_pending(&self, reading: &ListingReading) -> bool {
        self.meaning.as_ref().is_some_and(|meaning| !meaning.knows(reading.gist()))
    }

    /// A listing of the catalogue as a match, if it is one.
    pub fn hit(&self, entry: Entry, order: Order) -> Option<Hit> {
        let reading = self.reader.read_listing(&entry.listing);
        self.hit_as_read(entry, order, (&self.query.evidence(&reading), reading.facts()))
    }

    /// The same, from what the index knows of it.
    pub fn hit_as_read(
        &self,
        entry: Entry,
        order: Order,
        read: (&Evidence, &Facts),
    ) -> Option<Hit> {
        let freshness = self.freshness(&entry);
        self.hit_as_fresh(entry, order, read, freshness)
    }

    fn hit_as_fresh(
        &self,
        entry: Entry,
        order: Order,
        read: (&Evidence, &Facts),
        freshness: Freshness,
    ) -> Option<Hit> {
        let (Entry { source, added, listing, .. }, (evidence, facts)) = (entry, read);
        let Judgement::Match(score) = self.query.judge(evidence, facts) else { return None };
        let is_another =
            |only: &ListingName| (&only.source, &only.source_id) != (&source, &listing.source_id);
        let keys = Keys::of(&source, &listing);
        if self.only.as_ref().is_some_and(is_another) || self.without_product == Some(keys.product)
        {
            return None;
        }
        let standing = order.standing(score, self.query.criteria(), facts, || added);
        let shown = self.show(&source, &listing, read, freshness);
        Some(Hit { standing, shown, listing, keys, may_have_twins: true })
    }

    /// A listing of the catalogue as a near miss, if it is one.
    pub fn near_miss(&self, entry: &Entry) -> Option<Miss> {
        let reading = self.reader.read_listing(&entry.listing);
        self.miss(entry, (&self.query.evidence(&reading), reading.facts()), self.freshness(entry))
    }

    fn miss(
        &self,
        Entry { source, listing, .. }: &Entry,
        read: (&Evidence, &Facts),
        freshness: Freshness,
    ) -> Option<Miss> {
        let (evidence, facts) = read;
        let Judgement::NearMiss(score) = self.query.judge(evidence, facts) else { return None };
        Some(Miss {
            standing: Order::ScoreAndPrice.standing(score, self.query.criteria(), facts, || 0),
            keys: Keys::of(source, listing),
            shown: self.query.near_miss(self.show(source, listing, read, freshness), facts),
        })
    }

    /// Sorts a source's candidates into matches and misses. Of two with one id, the first counts.
    pub(crate) fn sift(
        &self,
        source: &str,
        candidates: Candidates,
        page: &Page,
        now: Timestamp,
    ) -> Result<Sifted> {
        let Candidates { listings, retrieved_at, fresh_for, is_vouched, .. } = candidates;
        let freshness = Freshness { confirmed_at: retrieved_at.unwrap_or(now), fresh_for };
        let (currency, mut seen) = (self.query.criteria().currency(), HashSet::new());
        let mut listings: Vec<_> =
            listings.into_iter().filter_map(|it| it.cleaned().ok()).collect();
        listings.retain(|listing| seen.insert(listing.source_id.clone()));
        let mut products = HashMap::<_, Vec<_>>::new();
        for listing in listings.iter().filter(|it| self.is_grouped && it.group_id.is_some()) {
            products.entry(&listing.group_id).or_default().push(listing);
        }

        let readings: Vec<_> =
            listings.iter().map(|listing| self.reader.read_listing(listing)).collect();
        let mut sifted = Sifted::default();
        for ((listing, reading), evidence) in
            listings.iter().zip(&readings).zip(self.live_evidence(&readings)?)
        {
            let evidence = Evidence { is_vouched, ..evidence };
            sifted.misses.has_other_currencies |=
                currency.is_some_and(|own| own != listing.price_currency);
            let facts = reading.facts();
            let entry = Entry {
                source: source.into(),
                added: 0,
                changed_at: now,
                listing: listing.clone(),
            };
            if let Judgement::NearMiss(_) | Judgement::Refused(..) =
                self.query.judge(&evidence, facts)
            {
                sifted.misses.near.extend(self.miss(&entry, (&evidence, facts), freshness));
                sifted.misses.refused.push(self.query.criteria().judge(facts));
            }
            let hit = self.hit_as_fresh(entry, page.order, (&evidence, facts), freshness);
            let Some(mut hit) = hit.filter(|hit| hit.standing.score() >= page.min_score) else {
                continue;
            };
            hit.shown.variants = Variant::others(
                listing,
                products.get(&listing.group_id).into_iter().flatten().copied(),
            );
            if page.wants_a_tally {
                let counted =
                    self.counted(hit.keys, hit.standing, Tally::source_key(source), facts);
                sifted.tally.add(counted, Facet::of(listing, reading));
            }
            sifted.hits.push(hit);
        }
        Ok(sifted)
    }

    /// The store has no vectors of a live source's listings, so they are computed here.
    fn live_evidence(&self, readings: &[ListingReading]) -> Result<Vec<Evidence>> {
        let mut evidence: Vec<_> =
            readings.iter().map(|reading| self.query.evidence(reading)).collect();
        if let Some((meaning, bearing)) =
            self.meaning.as_ref().zip(self.query.relevance.bearing.as_ref())
        {
            let gists = meaning
                .vectors_of(&readings.iter().map(ListingReading::gist).collect::<Vec<_>>())?;
            evidence
                .iter_mut()
                .zip(gists)
                .for_each(|(it, gist)| it.closeness = bearing.closeness(&gist));
        }
        Ok(evidence)
    }

    /// A listing that did not change is as fresh as the last reading of its whole source.
    fn freshness(&self, Entry { source, changed_at, .. }: &Entry) -> Freshness {
        let known = self.freshness.get(source);
        Freshness {
            confirmed_at: known.map_or(*changed_at, |known| known.confirmed_at.max(*changed_at)),
            fresh_for: known.and_then(|known| known.fresh_for),
        }
    }

    fn show(
        &self,
        source: &str,
        listing: &Listing,
        read: (&Evidence, &Facts),
        freshness: Freshness,
    ) -> Match {
        let own_page = || (self.page_url)(source, &listing.source_id);
        let mut shown = self.query.show(source, listing, read, own_page);
        shown.supply_metadata.retrieved_at = Some(freshness.confirmed_at);
        shown.supply_metadata.freshness_ttl_s = freshness.fresh_for.map(|time| time.as_secs());
        shown
    }
}

impl fmt::Debug for Judge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Judge").finish_non_exhaustive()
    }
}
