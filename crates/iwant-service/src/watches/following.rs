//! Following the change feed, and the checks that need nothing but what it brought.
//!
//! A cycle notes the feed's head, matches the changes up to it against an index of the watches,
//! and then makes the checks that were due when it began. If nothing changed, no watch is read.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::try_join;
use iwant_core::{Error, Result, Timestamp};
use iwant_match::{WatchIndex, Watched, parallel};
use iwant_store::listings::{Change, ListingKey, Seq};
use iwant_store::watches::{
    CheckKind, Followed, Following, Hit, IndexedWatch, Number, Shards, SoldOut,
};
use tokio::sync::Mutex;

use super::Watches;
use super::check::Draft;
use super::share::{HEARTBEAT, Share, halves};
use crate::jobs::{Job, Progress};

const WATCHES_PER_PAGE: usize = 1000;
const WATCH_PAGES_PER_STEP: usize = 32;
const CHANGES_PER_STEP: usize = 5000;
/// A step ends early at about this many hits, which it counts after each slice of its changes.
const HITS_PER_STEP: usize = 100_000;
const CHANGES_PER_SLICE: usize = 250;
const CHECKS_PER_BATCH: usize = 2000;
/// Few, because a worker shows that it is alive only between steps.
const CHECK_BATCHES_PER_STEP: usize = 6;
/// Watches that have ended stay in the index, where they do no harm, until it is built again.
const INDEX_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

/// The job that follows the feed for this worker's share of the watches.
pub(super) struct Follower {
    watches: Arc<Watches>,
    share: Arc<Share>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The shards and the feed that the rest is about.
    subject: Option<(Shards, String)>,
    index: Option<Index>,
    cycle: Option<Cycle>,
    /// What was last recorded as caught up, and when.
    caught_up: Option<(Following, Timestamp)>,
}

#[derive(Clone, Copy)]
struct Cycle {
    began: Timestamp,
    head: Seq,
    at: Following,
    has_caught_up: bool,
}

struct Index {
    /// Each watch by its number, and the position that its first check searched.
    watches: WatchIndex<(Number, Seq)>,
    /// It has every watch that joined up to this.
    joined: Number,
    built_at: Timestamp,
}

impl Index {
    async fn with(self, page: Vec<IndexedWatch>) -> Result<Self> {
        let joined = page.last().map_or(self.joined, |watch| watch.joined);
        let watched = |watch: IndexedWatch| Watched {
            key: (watch.number, watch.since),
            demand: watch.demand,
            min_score: watch.min_score,
        };
        let watches = self.watches.with(page.into_iter().map(watched).collect()).await?;
        Ok(Self { watches, joined, built_at: self.built_at })
    }

    /// `None` while the listing's vector is pending.
    fn hits(&self, change: &mut Change, now: Timestamp) -> Option<Vec<Hit>> {
        // An embedder's listings come as they are, and a search would clean them too.
        change.listing = change.listing.take().and_then(|listing| listing.cleaned().ok());
        let Some(listing) = &change.listing else { return Some(Vec::new()) };
        let unseen = self
            .watches
            .matches(listing, now)?
            .into_iter()
            .filter(|((_, since), _)| change.seq > *since);
        let hit =
            |(&(watch, _), score)| Hit { watch, listing: key_of(change), seq: change.seq, score };
        Some(unseen.map(hit).collect())
    }

    /// Matches changes in order, and moves `followed` on as far as it got. Returns whether it
    /// stopped at a pending vector.
    fn follow(&self, mut changes: Vec<Change>, followed: &mut Followed, now: Timestamp) -> bool {
        for slice in changes.chunks_mut(CHANGES_PER_SLICE) {
            let hits = parallel::map(slice, |change| self.hits(change, now));
            for (change, hits) in slice.iter().zip(hits) {
                let Some(hits) = hits else { return true };
                followed.hits.extend(hits);
                followed.reached.position = change.seq;
                if change.listing.as_ref().is_some_and(|listing| listing.in_stock == Some(false)) {
                    followed.sold_out.push(SoldOut { listing: key_of(change), seq: change.seq });
                }
            }
            if followed.hits.len() >= HITS_PER_STEP {
                break;
            }
        }
        false
    }
}

fn key_of(change: &Change) -> ListingKey {
    ListingKey::new(&change.source, &change.source_id)
}

fn standing_at(shards: Shards, reached: Following) -> Followed {
    Followed { shards, reached, caught_up_at: None, hits: Vec::new(), sold_out: Vec::new() }
}

impl Follower {
    pub(super) fn new(watches: Arc<Watches>, share: Arc<Share>) -> Self {
        Self { watches, share, state: Mutex::default() }
    }

    /// One step of the cycle. After a failure, the next begins from what the store has.
    async fn advance(&self, shards: Shards) -> Result<Progress> {
        // By words alone it would announce what the other servers score lower.
        if self.watches.search.matcher().lacks_the_model() {
            return Ok(Progress::Idle);
        }
        let state = &mut *self.state.lock().await;
        let is_same_share = state.subject.as_ref().is_some_and(|(own, _)| *own == shards);
        let mut cycle = match state.cycle.take().filter(|_| is_same_share) {
            Some(cycle) => cycle,
            None => self.begin(state, shards).await?,
        };
        if cycle.at.position < cycle.head {
            self.read_on(state, shards, &mut cycle).await?;
        } else {
            if !cycle.has_caught_up {
                self.note_caught_up(state, shards, cycle).await?;
                cycle.has_caught_up = true;
            }
            if self.check_due(shards, cycle.began).await? == 0 {
                return Ok(Progress::Idle);
            }
        }
        state.cycle = Some(cycle);
        Ok(Progress::Worked)
    }

    async fn begin(&self, state: &mut State, shards: Shards) -> Result<Cycle> {
        let Watches { store, changes, search, context, policy, .. } = &*self.watches;
        let (began, feed) = (context.now(), changes.position().await?);
        let subject = Some((shards, feed.store_id.clone()));
        if state.subject != subject {
            let sources = search.matcher().live_sources();
            let mut sources: Vec<_> =
                sources.map(|it| format!("{}:{}", it.name(), policy.shares_by_default)).collect();
            sources.sort_unstable();
            store.declare_supply(&feed.store_id, &sources.join(" ")).await?;
            *state = State { subject, ..State::default() };
        }
        state.index.take_if(|index| {
            !search.matcher().is_current(&index.watches)
                || began.since(index.built_at) > INDEX_LIFETIME
        });
        Ok(Cycle {
            began,
            head: feed.head,
            at: store.following(shards).await?,
            has_caught_up: false,
        })
    }

    /// Loads watches until the index has them all, and from then on matches changes.
    async fn read_on(&self, state: &mut State, shards: Shards, cycle: &mut Cycle) -> Result<()> {
        let Watches { store, changes, search, context, .. } = &*self.watches;
        let now = context.now();
        let empty = || Index { watches: search.matcher().watch_index(), joined: 0, built_at: now };
        let index = state.index.take().unwrap_or_else(empty);
        if index.joined < cycle.at.joined {
            state.index = Some(self.load(index, shards, cycle.at.joined).await?);
            return Ok(());
        }
        let page = if index.watches.is_empty() {
            Vec::new()
        } else {
            changes.changes(cycle.at.position, CHANGES_PER_STEP).await?
        };
        // Without a change to go by, all up to the head has left the feed or concerns no watch.
        let position = if page.is_empty() { cycle.head } else { cycle.at.position };
        let mut followed = standing_at(shards, Following { position, ..cycle.at });
        let (must_wait, index, followed) =
            parallel::compute(move || (index.follow(page, &mut followed, now), index, followed))
                .await?;
        state.index = Some(index);
        if followed.reached != cycle.at {
            store.record_followed(&followed, now).await?;
        }
        cycle.at = followed.reached;
        if must_wait {
            // The rest is for a later cycle, and what was found so far need not wait for it.
            (cycle.head, cycle.has_caught_up) = (cycle.at.position, true);
        }
        Ok(())
    }

    /// Adds some pages of watches, reading each while the one before is compiled.
    async fn load(&self, mut index: Index, shards: Shards, joined: Number) -> Result<Index> {
        let now = self.watches.context.now();
        let read = async |after| {
            self.watches
                .store
                .joined_watches(shards, after, WATCHES_PER_PAGE, now)
                .await
                .map_err(Error::from)
        };
        let mut page = read(index.joined).await?;
        for pages_left in (0..WATCH_PAGES_PER_STEP).rev() {
            let Some(last) = page.last().map(|watch| watch.joined) else {
                index.joined = index.joined.max(joined);
                break;
            };
            let next = async { if pages_left > 0 { read(last).await } else { Ok(Vec::new()) } };
            (index, page) = try_join(index.with(page), next).await?;
        }
        Ok(index)
    }

    /// This is what moves `last_checked_at` for all the watches that had nothing to look at.
    async fn note_caught_up(&self, state: &mut State, shards: Shards, cycle: Cycle) -> Result<()> {
        let is_on_record =
            |(at, when)| at == cycle.at && (when..when + HEARTBEAT).contains(&cycle.began);
        if !state.caught_up.is_some_and(is_on_record) {
            let followed =
                Followed { caught_up_at: Some(cycle.began), ..standing_at(shards, cycle.at) };
            self.watches.store.record_followed(&followed, cycle.began).await?;
            state.caught_up = Some((cycle.at, cycle.began));
        }
        Ok(())
    }

    /// Checks two halves of the share side by side, so that one is reviewed while the other is stored.
    async fn check_due(&self, shards: Shards, by: Timestamp) -> Result<u64> {
        let [first, second] = halves(shards).map(|half| self.check_batches(half, by));
        try_join(first, second).await.map(|(first, second)| first + second)
    }

    async fn check_batches(&self, shards: Shards, by: Timestamp) -> Result<u64> {
        let (watches, mut checked) = (&self.watches, 0);
        for _ in 0..CHECK_BATCHES_PER_STEP {
            let due =
                watches.store.due_watches(CheckKind::Changes, shards, CHECKS_PER_BATCH, by).await?;
            let drafts = watches.review(due.into_iter().map(Draft::new).collect()).await?;
            match watches.record(drafts).await? {
                0 => break,
                recorded => checked += recorded,
            }
        }
        Ok(checked)
    }
}

#[async_trait]
impl Job for Follower {
    fn name(&self) -> &'static str {
        "watches"
    }

    async fn step(&self) -> Result<Progress> {
        match self.share.shards().await? {
            Shards(0) => Ok(Progress::Idle),
            shards => self.advance(shards).await,
        }
    }

    async fn step_alone(&self) -> Result<Progress> {
        self.advance(Shards::ALL).await
    }

    async fn finish(&self) -> Result<()> {
        self.share.leave().await
    }
}
