//! A check: from what waits for a watch to the events that it is sent.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use iwant_core::watch::{Event, EventType};
use iwant_core::{Listing, Match, Result, Timestamp, limits};
use iwant_match::catalogue::{Entry, Order, Rank};
use iwant_match::{Judge, parallel};
use iwant_read::ListingReading;
use iwant_store::listings::{History, ListingKey, Seq};
use iwant_store::watches::{Announced, Candidate, Check, DueWatch};

use super::Watches;
use super::novelty::{Known, News, remember};

/// Matches that one check announces. The rest wait for the next.
pub(super) const MATCHES_PER_CHECK: usize = 500;

/// A listing as it is now.
struct Present {
    listing: Listing,
    history: Option<History>,
    reading: ListingReading,
}

/// A candidate that is news if it still matches.
struct Lead {
    /// Its place among the candidates.
    place: usize,
    present: Arc<Present>,
    known: Known,
    news: News,
}

/// A check that is being made.
pub(super) struct Draft {
    pub(super) due: DueWatch,
    /// Whether the next check is to search live sources.
    pub(super) is_live: bool,
    is_grouped: bool,
    /// How many of the candidates have been dealt with.
    settled: usize,
    announced: BTreeMap<ListingKey, Announced>,
    matches: Vec<(Match, Listing)>,
}

impl Draft {
    pub(super) fn new(due: DueWatch) -> Self {
        let (is_grouped, (announced, matches)) = (due.watch.want.is_grouped(), Default::default());
        Self { due, is_live: false, is_grouped, settled: 0, announced, matches }
    }

    pub(super) fn room(&self) -> usize {
        MATCHES_PER_CHECK - self.matches.len()
    }

    /// The key under which this watch remembers a listing's product.
    pub(super) fn product(&self, source: &str, listing: &Listing) -> Option<ListingKey> {
        ListingKey::of_product(source, listing).filter(|_| self.is_grouped)
    }

    /// Remembers a match, so that only a material change makes it news. Returns `false` if this
    /// check has dealt with it or its product already.
    pub(super) fn note(
        &mut self,
        shown: &Match,
        listing: &Listing,
        seq: Seq,
        known: Known,
    ) -> bool {
        let own = (ListingKey::new(&shown.source, &shown.source_id), known.own);
        let product = self.product(&shown.source, listing).map(|key| (key, known.product));
        let mut is_first = true;
        for (key, known) in [own].into_iter().chain(product) {
            let noted = self.announced.get(&key).copied();
            is_first &= noted.is_none();
            self.announced.insert(key, remember(listing, seq, noted.or(known)));
        }
        is_first
    }

    pub(super) fn announce(
        &mut self,
        mut shown: Match,
        listing: Listing,
        news: News,
        seq: Seq,
        known: Known,
    ) {
        if self.note(&shown, &listing, seq, known) {
            shown.reasons.splice(..0, news.reason(&listing));
            self.matches.push((shown, listing));
        }
    }

    /// The candidates for one round of lookups.
    fn upcoming(&self) -> &[Candidate] {
        let rest = &self.due.candidates[self.settled..];
        &rest[..if self.room() == 0 { 0 } else { rest.len().min(MATCHES_PER_CHECK) }]
    }

    /// Announces the leads that still match. What it has no room for waits for the next check, and
    /// so does all from the first whose vector is pending.
    fn settle(&mut self, leads: &[Lead], judge: &Judge, now: Timestamp) {
        for &Lead { place, ref present, known, news } in leads {
            let Present { listing, history, reading } = present.as_ref();
            if self.room() == 0 || judge.is_pending(reading) {
                self.due.candidates.truncate(place);
                self.settled = place;
                return;
            }
            let Candidate { listing: key, seq, .. } = &self.due.candidates[place];
            let (seq, changed_at) = history.map_or((*seq, now), |it| (it.changed, it.changed_at));
            let entry = Entry {
                source: key.source.clone(),
                added: 0,
                changed_at,
                listing: listing.clone(),
            };
            let hit = judge.hit_as_read(
                entry,
                Order::Score,
                (&judge.query().evidence(reading), reading.facts()),
            );
            if let Some(hit) = hit.filter(|hit| hit.shown.score >= self.due.watch.notify.min_score)
            {
                self.announce(hit.shown, hit.listing, news, seq, known);
            }
        }
    }
}

/// The order of §6.3.
pub(super) fn sort_best_first(matches: &mut [(Match, Listing)]) {
    matches.sort_by(|(a, _), (b, _)| Rank::by_score(a).cmp(&Rank::by_score(b)));
}

impl Watches {
    /// Holds each check's candidates against the listings as they are now.
    pub(super) async fn review(&self, mut drafts: Vec<Draft>) -> Result<Vec<Draft>> {
        loop {
            let upcoming = drafts.iter().flat_map(Draft::upcoming);
            let mut keys: Vec<_> = upcoming.map(|candidate| candidate.listing.clone()).collect();
            if keys.is_empty() {
                return Ok(drafts);
            }
            keys.sort_unstable();
            keys.dedup();
            let present = self.present(keys).await?;
            let mut with_news = Vec::new();
            for mut draft in std::mem::take(&mut drafts) {
                let leads = self.leads(&mut draft, &present).await?;
                if leads.is_empty() { drafts.push(draft) } else { with_news.push((draft, leads)) }
            }
            let (demands, now) =
                (with_news.iter().map(|(it, _)| it.due.watch.want.demand()), self.context.now());
            let judges = self.search.matcher().judges(demands.collect(), now).await?;
            let settled = parallel::compute(move || {
                let mut work: Vec<_> = with_news.into_iter().zip(judges).collect();
                parallel::map(&mut work, |((draft, leads), judge)| draft.settle(leads, judge, now));
                work.into_iter().map(|((draft, _), _)| draft).collect::<Vec<_>>()
            });
            drafts.extend(settled.await?);
        }
    }

    /// Those of some listings that exist, each read once for all watches.
    async fn present(&self, keys: Vec<ListingKey>) -> Result<HashMap<ListingKey, Arc<Present>>> {
        let mut found = self.listings.listings_with_history(&keys).await?;
        let reader = Arc::clone(self.search.matcher().reader());
        parallel::compute(move || {
            let read = parallel::map(&mut found, |found| {
                let (listing, history) = found.take()?;
                let listing = listing.cleaned().ok()?;
                Some(Arc::new(Present { reading: reader.read_listing(&listing), listing, history }))
            });
            keys.into_iter().zip(read).filter_map(|(key, present)| Some((key, present?))).collect()
        })
        .await
    }

    /// Takes up a check's upcoming candidates, and returns those that are news.
    async fn leads(
        &self,
        draft: &mut Draft,
        present: &HashMap<ListingKey, Arc<Present>>,
    ) -> Result<Vec<Lead>> {
        let upcoming = (draft.settled..).zip(draft.upcoming());
        let upcoming: Vec<_> = upcoming
            .filter_map(|(place, it)| Some((place, it, present.get(&it.listing)?)))
            .collect();
        let products = upcoming
            .iter()
            .map(|(_, it, present)| draft.product(&it.listing.source, &present.listing));
        let products = self.announced(draft, products.collect()).await?;
        let lead = |((place, candidate, present), product): ((_, &Candidate, &Arc<Present>), _)| {
            let known = Known { own: candidate.announced, product };
            let news = News::of(&present.listing, present.history, known, draft.due.start)?;
            Some(Lead { place, present: Arc::clone(present), known, news })
        };
        let leads = upcoming.into_iter().zip(products).filter_map(lead).collect();
        draft.settled += draft.upcoming().len();
        Ok(leads)
    }

    /// What a watch remembers under each key that there is.
    pub(super) async fn announced(
        &self,
        draft: &Draft,
        keys: Vec<Option<ListingKey>>,
    ) -> Result<Vec<Option<Announced>>> {
        let given: Vec<_> = keys.iter().flatten().cloned().collect();
        let mut known = match given.as_slice() {
            [] => Vec::new().into_iter(),
            given => self.store.announced(draft.due.number, given).await?.into_iter(),
        };
        Ok(keys.iter().map(|key| key.as_ref().and_then(|_| known.next()?)).collect())
    }

    /// Turns checks into events and stores them. Returns how many checks counted.
    pub(super) async fn record(&self, mut drafts: Vec<Draft>) -> Result<u64> {
        if drafts.is_empty() {
            return Ok(0);
        }
        let grouped =
            drafts.iter_mut().filter(|draft| draft.is_grouped).flat_map(|draft| &mut draft.matches);
        self.search
            .matcher()
            .add_variants(grouped.map(|(shown, listing)| (shown, &*listing)).collect())
            .await?;
        let counts: Vec<_> = drafts.iter().map(|draft| draft.matches.len()).collect();
        drafts.iter_mut().for_each(|draft| sort_best_first(&mut draft.matches));
        let (mut matches, listings): (Vec<_>, Vec<_>) =
            drafts.iter_mut().flat_map(|draft| draft.matches.drain(..)).unzip();
        self.search.annotate(&mut matches, &listings).await?;

        let (mut matches, now) = (matches.into_iter(), self.context.now());
        let finish = |(Draft { due, is_live, settled, announced, .. }, count)| {
            let (mut own, mut events) = (matches.by_ref().take(count), Vec::new());
            while own.len() > 0 {
                let event = Event::new(EventType::Matches, self.event_id(), &due.watch, now);
                events.push(event.with_matches(own.by_ref().take(limits::PAGE_SIZE).collect()));
            }
            let settled =
                due.candidates.into_iter().take(settled).map(|it| (it.listing, it.seq)).collect();
            let announced = announced.into_iter().collect();
            Check {
                watch: due.number,
                after: due.checked_at,
                start: due.start,
                is_live,
                settled,
                announced,
                events,
            }
        };
        let checks: Vec<_> = drafts.into_iter().zip(counts).map(finish).collect();
        Ok(self.store.record_checks(&checks, now).await?)
    }
}
