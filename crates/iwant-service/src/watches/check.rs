//! A check: from what waits for a watch to the events that it is sent.

use std::collections::{BTreeMap, HashMap};

use iwant_core::watch::{Event, EventType};
use iwant_core::{Listing, Match, Result, Timestamp, limits};
use iwant_match::Matcher;
use iwant_store::listings::{History, ListingKey, Seq};
use iwant_store::watches::{Announced, Candidate, Check, DueWatch};

use super::novelty::{News, remember};
use super::{Watches, parallel};

/// Matches that one check announces. The rest wait for the next.
pub(super) const MATCHES_PER_CHECK: usize = 500;

/// Listings as they are now.
type Present = HashMap<ListingKey, (Listing, Option<History>)>;

/// A check that is being made.
pub(super) struct Draft {
    pub(super) due: DueWatch,
    /// Whether the next check is to search live sources.
    pub(super) is_live: bool,
    /// How many of the candidates have been dealt with.
    settled: usize,
    announced: BTreeMap<ListingKey, Announced>,
    matches: Vec<(Match, Listing)>,
}

impl Draft {
    pub(super) fn new(due: DueWatch) -> Self {
        Self { due, is_live: false, settled: 0, announced: BTreeMap::new(), matches: Vec::new() }
    }

    pub(super) fn room(&self) -> usize {
        MATCHES_PER_CHECK - self.matches.len()
    }

    /// Remembers a match, so that only a material change makes it news. Returns `false` if this
    /// check has dealt with it already.
    pub(super) fn note(
        &mut self,
        shown: &Match,
        listing: &Listing,
        seq: Seq,
        known: Option<Announced>,
    ) -> bool {
        let key = ListingKey::new(&shown.source, &shown.source_id);
        let is_first = !self.announced.contains_key(&key);
        self.announced.entry(key).or_insert_with(|| remember(listing, seq, known));
        is_first
    }

    pub(super) fn announce(
        &mut self,
        mut shown: Match,
        listing: Listing,
        news: News,
        seq: Seq,
        known: Option<Announced>,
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

    /// Announces those of the upcoming candidates that are news and still match, until it is full.
    fn settle(&mut self, present: &Present, matcher: &Matcher, now: Timestamp) {
        let upcoming = self.upcoming();
        let news: Vec<_> = (self.settled..)
            .zip(upcoming)
            .filter_map(|(place, candidate)| {
                let (key, (listing, history)) = present.get_key_value(&candidate.listing)?;
                let news = News::of(listing, *history, candidate.announced, self.due.start)?;
                Some((place, key, listing, *history, news))
            })
            .collect();
        self.settled += upcoming.len();
        if news.is_empty() {
            return;
        }
        let entries = news.iter().map(|&(_, key, listing, history, _)| {
            (key.source.as_str(), listing, history.map_or(now, |it| it.changed_at))
        });
        let shown = matcher.show(&self.due.watch.want.demand(), now, entries);
        for ((place, _, listing, history, news), shown) in news.into_iter().zip(shown) {
            if self.room() == 0 {
                self.settled = place;
                return;
            }
            let Candidate { seq, announced, .. } = self.due.candidates[place];
            if let Some(shown) =
                shown.filter(|shown| shown.score >= self.due.watch.notify.min_score)
            {
                self.announce(
                    shown,
                    listing.clone(),
                    news,
                    history.map_or(seq, |it| it.changed),
                    announced,
                );
            }
        }
    }
}

/// The order of §6.3.
pub(super) fn sort_best_first(matches: &mut [(Match, Listing)]) {
    matches.sort_by(|(a, _), (b, _)| {
        b.score
            .total_cmp(&a.score)
            .then_with(|| (&a.source, &a.source_id).cmp(&(&b.source, &b.source_id)))
    });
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
            let found = self.listings.listings_with_history(&keys).await?;
            let (matcher, now) = (self.search.matcher().clone(), self.context.now());
            drafts = parallel::compute(move || {
                let present = keys.into_iter().zip(found).filter_map(|(key, found)| {
                    let (listing, history) = found?;
                    Some((key, (listing.cleaned().ok()?, history)))
                });
                let present: Present = present.collect();
                parallel::map(&mut drafts, |draft| draft.settle(&present, &matcher, now));
                drafts
            })
            .await?;
        }
    }

    /// Turns checks into events and stores them. Returns how many checks counted.
    pub(super) async fn record(&self, mut drafts: Vec<Draft>) -> Result<u64> {
        if drafts.is_empty() {
            return Ok(0);
        }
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
