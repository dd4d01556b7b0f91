//! The operator's catalogue, and the feed of its changes from which indexes are derived.

use std::ops::AddAssign;

use async_trait::async_trait;
use iwant_core::{Listing, Timestamp};

use crate::Result;

/// A position in the change feed. Each real change draws the next one, in the order of commits;
/// 0 is before the first.
pub type Seq = u64;

/// A listing under the name of its source.
#[derive(Clone, Debug, PartialEq)]
pub struct SourcedListing {
    /// The source's name.
    pub source: String,
    /// The listing.
    pub listing: Listing,
}

/// Names a listing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ListingKey {
    /// The source's name.
    pub source: String,
    /// The listing's id in that source.
    pub source_id: String,
}

impl ListingKey {
    /// The listing of that id in that source.
    pub fn new(source: impl Into<String>, source_id: impl Into<String>) -> Self {
        Self { source: source.into(), source_id: source_id.into() }
    }

    /// Stands for all variants of a listing's product, if it has some. No listing has such a key,
    /// because an id holds no control character.
    pub fn of_product(source: &str, listing: &Listing) -> Option<Self> {
        listing.group_id.as_ref().map(|group| Self::new(source, format!("\u{1}{group}")))
    }
}

/// Where in the feed a listing changed in ways that matter to a watch; 0 is never. The feed keeps
/// only the latest change, so a follower cannot be sure to have seen them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct History {
    /// It was added.
    pub added: Seq,
    /// It last got cheaper.
    pub cheaper: Seq,
    /// It last came back in stock.
    pub restocked: Seq,
    /// Its latest change of any kind.
    pub changed: Seq,
    /// When that was.
    pub changed_at: Timestamp,
}

/// The latest change to one listing. Earlier changes to it have left the feed.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// Where the change stands in the feed.
    pub seq: Seq,
    /// The source's name.
    pub source: String,
    /// The listing's id in that source.
    pub source_id: String,
    /// The listing as it is now, or `None` for a tombstone.
    pub listing: Option<Listing>,
    /// When it changed.
    pub changed_at: Timestamp,
}

/// Where the change feed stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FeedPosition {
    /// Tells this store from any other, so that an index notices when it was built from another.
    pub store_id: String,
    /// The latest change.
    pub head: Seq,
    /// Tombstones up to here may be gone. A follower that is further behind must start over.
    pub purged_through: Seq,
}

/// What a batch of listings did to the catalogue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Upserted {
    /// Listings that were not there.
    pub added: u64,
    /// Listings that differed from what was there.
    pub changed: u64,
    /// Listings that were there already, and were not written.
    pub unchanged: u64,
}

impl AddAssign for Upserted {
    fn add_assign(&mut self, more: Self) {
        self.added += more.added;
        self.changed += more.changed;
        self.unchanged += more.unchanged;
    }
}

/// A source of the catalogue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceSummary {
    /// Its name.
    pub name: String,
    /// How many listings it has.
    pub listings: u64,
    /// When a batch of it last arrived, changed or not.
    pub retrieved_at: Timestamp,
}

/// Reads the changes to a catalogue in order.
#[async_trait]
pub trait ChangeFeed: Send + Sync {
    /// Where the feed stands. Followers poll it, so it must be cheap.
    async fn position(&self) -> Result<FeedPosition>;

    /// Up to `limit` changes later than `after`, in order.
    async fn changes(&self, after: Seq, limit: usize) -> Result<Vec<Change>>;

    /// The same, each with the change that added its listing, by which the newest are told.
    async fn changes_since_added(&self, after: Seq, limit: usize) -> Result<Vec<(Change, Seq)>> {
        let changes = self.changes(after, limit).await?;
        Ok(changes
            .into_iter()
            .map(|change| (change.seq, change))
            .map(|(seq, it)| (it, seq))
            .collect())
    }

    /// When the change at a position was made, even if it has left the feed, or `None` if such
    /// times are not kept. A store that was set back to an earlier state draws the same positions
    /// again, and a follower tells so by their times.
    async fn changed_at(&self, _seq: Seq) -> Result<Option<Timestamp>> {
        Ok(None)
    }
}

/// Finds single listings. An embedder's own catalogue implements it in place of ours.
#[async_trait]
pub trait ListingLookup: Send + Sync {
    /// A listing by its id.
    async fn listing(&self, source: &str, source_id: &str) -> Result<Option<Listing>>;

    /// Each of these listings that exists, in their order, with its history if that is kept.
    async fn listings_with_history(
        &self,
        keys: &[ListingKey],
    ) -> Result<Vec<Option<(Listing, Option<History>)>>> {
        let mut found = Vec::with_capacity(keys.len());
        for key in keys {
            found.push(
                self.listing(&key.source, &key.source_id).await?.map(|listing| (listing, None)),
            );
        }
        Ok(found)
    }

    /// Whether a listing that is not there may yet come back: a scheduled feed has dropped it, and
    /// has not been read again two intervals later, and half a minute at least.
    async fn may_return(&self, _source: &str, _source_id: &str) -> Result<bool> {
        Ok(false)
    }

    /// A listing whose `url` is exactly this; of several, the first by source and id.
    async fn listing_by_url(&self, url: &str) -> Result<Option<SourcedListing>>;
}

/// Keeps the catalogue.
#[async_trait]
pub trait ListingStore: ChangeFeed + ListingLookup {
    /// Adds or replaces [cleaned](Listing::cleaned) listings. Of two with one id, the later wins.
    async fn upsert_listings(
        &self,
        source: &str,
        listings: &[Listing],
        now: Timestamp,
    ) -> Result<Upserted>;

    /// What [`Self::upsert_listings`] would do with listings of different ids, and the places of
    /// those that it would write, in order.
    async fn compare_listings(
        &self,
        source: &str,
        listings: &[Listing],
    ) -> Result<(Upserted, Vec<usize>)> {
        let (mut counts, mut places) = (Upserted::default(), Vec::new());
        for (place, listing) in listings.iter().enumerate() {
            match self.listing(source, &listing.source_id).await? {
                Some(held) if held == *listing => {
                    counts.unchanged += 1;
                    continue;
                }
                Some(_) => counts.changed += 1,
                None => counts.added += 1,
            }
            places.push(place);
        }
        Ok((counts, places))
    }

    /// Removes listings, leaving tombstones. Returns how many there were.
    async fn delete_listings(
        &self,
        source: &str,
        source_ids: &[String],
        now: Timestamp,
    ) -> Result<u64>;

    /// Up to `limit` of a source's listings whose id comes after `after`, in the byte order of ids.
    async fn listings(
        &self,
        source: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Listing>>;

    /// Every source, by name. It does not scan the listings.
    async fn sources(&self) -> Result<Vec<SourceSummary>>;

    /// Removes a bounded batch of tombstones older than `before`. Returns how many went.
    async fn purge_tombstones(&self, before: Timestamp) -> Result<u64>;
}
