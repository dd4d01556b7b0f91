use async_trait::async_trait;
use iwant_core::watch::{Event, Watch};
use iwant_core::{Amount, Currency, Demand, Timestamp};

use super::Number;
use crate::Result;
use crate::listings::{ListingKey, Seq};

/// Some of the parts into which watches are divided, one bit each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shards(pub u32);

impl Shards {
    /// How many parts there are, and so how many workers can share the checks.
    pub const COUNT: u32 = u32::BITS;
    /// Every watch.
    pub const ALL: Self = Self(u32::MAX);
}

/// How far some shards have been matched against the change feed.
///
/// It is a plain fact, true whoever recorded it, so workers that disagree about whose turn it is
/// only repeat work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Following {
    /// Every watch that [joined](IndexedWatch::joined) up to this...
    pub joined: Number,
    /// ...has been matched against every change up to this.
    pub position: Seq,
}

/// What an index of watches needs to know of one.
#[derive(Clone, Debug, PartialEq)]
pub struct IndexedWatch {
    /// The watch.
    pub number: Number,
    /// Drawn by its first check.
    pub joined: Number,
    /// The position of the change feed that its first check searched.
    pub since: Seq,
    /// What it watches for. Its `origin` and `extensions` may be left out.
    pub demand: Demand,
    /// The least score that it announces.
    pub min_score: f64,
}

/// A changed listing that matched a watch.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    /// The watch.
    pub watch: Number,
    /// The listing.
    pub listing: ListingKey,
    /// The change.
    pub seq: Seq,
    /// Its score at that time.
    pub score: f64,
}

/// A change that left a listing out of stock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SoldOut {
    /// The listing.
    pub listing: ListingKey,
    /// The change.
    pub seq: Seq,
}

/// A stretch of the change feed that was matched against some shards.
#[derive(Clone, Debug, PartialEq)]
pub struct Followed {
    /// The shards.
    pub shards: Shards,
    /// Where they stand now.
    pub reached: Following,
    /// If that is the feed's head: when it was.
    pub caught_up_at: Option<Timestamp>,
    /// These wait for their watches' next checks.
    pub hits: Vec<Hit>,
    /// These are marked wherever they were announced before the change.
    pub sold_out: Vec<SoldOut>,
}

/// What a watch's next check has to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    /// Search the supply that exists.
    First,
    /// Look at the candidates. It is due only if there are some.
    Changes,
    /// Look at the candidates, and search the live sources.
    Live,
}

/// Where a watch's first check left off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Start {
    /// The position of the change feed that was searched.
    pub since: Seq,
    /// More listings matched than it could remember.
    pub overflowed: bool,
}

/// What a watch remembers of a listing that it announced, or that its first check passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Announced {
    /// The lowest price so far.
    pub lowest: Amount,
    /// The currency of that price.
    pub currency: Currency,
    /// The listing's changes up to here were known.
    pub seq: Seq,
    /// It has been out of stock since.
    pub sold_out: bool,
}

/// A hit that waits for its watch's check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// The listing.
    pub listing: ListingKey,
    /// Its latest change that matched.
    pub seq: Seq,
    /// What the watch remembers of it.
    pub announced: Option<Announced>,
}

/// A watch whose check is due.
#[derive(Clone, Debug, PartialEq)]
pub struct DueWatch {
    /// Its number.
    pub number: Number,
    /// The watch.
    pub watch: Watch,
    /// Its last recorded check.
    pub checked_at: Option<Timestamp>,
    /// Before the first check, this has the head of the feed at the watch's creation.
    pub start: Start,
    /// All that waits for it, best first.
    pub candidates: Vec<Candidate>,
}

/// The result of one check.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// The watch.
    pub watch: Number,
    /// The [recorded check](DueWatch::checked_at) that this one follows.
    pub after: Option<Timestamp>,
    /// A first check sets it, and any other repeats it.
    pub start: Start,
    /// Whether the next check is to search live sources.
    pub is_live: bool,
    /// Candidates that were dealt with. One that has changed again since stays.
    pub settled: Vec<(ListingKey, Seq)>,
    /// What to remember. Each listing is named once.
    pub announced: Vec<(ListingKey, Announced)>,
    /// The events. Their matches count as shown to the Want, and go to its webhook if it has one.
    pub events: Vec<Event>,
}

/// Keeps the workers' progress, and the candidates that wait for checks.
#[async_trait]
pub trait CheckStore: Send + Sync {
    /// Notes that a worker is alive until then, and returns all that are alive at `now`. An
    /// `until` that is not after `now` takes the worker off the list.
    async fn heartbeat(
        &self,
        worker: &str,
        until: Timestamp,
        now: Timestamp,
    ) -> Result<Vec<String>>;

    /// Names the change feed and the live sources in use. If the feed is another than last time,
    /// following starts over. If the sources are, every watch's next check is a live one.
    async fn declare_supply(&self, feed: &str, sources: &str) -> Result<()>;

    /// Where to go on from: the least progress of these shards, moved back as far as the watches
    /// that joined since need it.
    async fn following(&self, shards: Shards) -> Result<Following>;

    /// Up to `limit` watches of these shards that joined after `after` and have not ended, in the
    /// order of joining.
    async fn joined_watches(
        &self,
        shards: Shards,
        after: Number,
        limit: usize,
        now: Timestamp,
    ) -> Result<Vec<IndexedWatch>>;

    /// Records progress. A watch that gets its first candidate becomes due at the first time on its
    /// schedule after its shard had last caught up.
    async fn record_followed(&self, followed: &Followed, now: Timestamp) -> Result<()>;

    /// Up to `limit` active watches of these shards whose check of this kind is due by `now`,
    /// longest due first. There may be fewer if they have many candidates.
    async fn due_watches(
        &self,
        kind: CheckKind,
        shards: Shards,
        limit: usize,
        now: Timestamp,
    ) -> Result<Vec<DueWatch>>;

    /// What a watch remembers of these listings, in their order.
    async fn announced(
        &self,
        watch: Number,
        listings: &[ListingKey],
    ) -> Result<Vec<Option<Announced>>>;

    /// Records checks made at `now`, but none whose watch was checked, paused or ended meanwhile.
    /// Returns how many it recorded.
    async fn record_checks(&self, checks: &[Check], now: Timestamp) -> Result<u64>;

    /// Up to `limit` watches that have ended and are not closed.
    async fn ended_watches(&self, limit: usize, now: Timestamp) -> Result<Vec<Watch>>;

    /// Closes the watches that the notices name: adds each notice to the events, once, and drops
    /// what only checks needed.
    async fn close_watches(&self, notices: &[Event]) -> Result<()>;
}
