//! Wants with their matches and outcomes.

use async_trait::async_trait;
use iwant_core::{MatchResponse, Outcome, Timestamp, Want, WantId};

use crate::reports::Insight;
use crate::{Owner, Result};

/// A Want and the matches that it was answered with.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredWant {
    /// The Want, with the status last written.
    pub want: Want,
    /// Its first page of matches. The Want of a watch has none.
    pub matches: Option<MatchResponse>,
}

/// What came of a write that may carry an idempotency token.
#[derive(Clone, Debug, PartialEq)]
pub enum Written<T> {
    /// The resource was stored.
    Created,
    /// The token was used before, so nothing was stored. This is what its first use made.
    Replayed(T),
}

/// What [`WantStore::purge_wants`] removes: whatever is older than these instants.
#[derive(Clone, Copy, Debug)]
pub struct WantCutoffs {
    /// Wants that expired before this, with all that belongs to them but their outcomes.
    pub wants: Timestamp,
    /// Outcomes recorded before this.
    pub outcomes: Timestamp,
    /// Idempotency tokens first used before this.
    pub tokens: Timestamp,
}

/// Keeps Wants. A Want of another owner is treated as one that does not exist.
#[async_trait]
pub trait WantStore: Send + Sync {
    /// Stores a Want, unless the owner has used `token` for one before. Of calls that race with
    /// the same token, exactly one creates.
    async fn create_want(
        &self,
        owner: &Owner,
        want: &StoredWant,
        insight: &Insight,
        token: Option<&str>,
    ) -> Result<Written<StoredWant>>;

    /// The Want that the owner created under `token`.
    async fn want_by_token(&self, owner: &Owner, token: &str) -> Result<Option<StoredWant>>;

    /// One of the owner's Wants.
    async fn want(&self, owner: &Owner, id: WantId) -> Result<Option<StoredWant>>;

    /// Up to `limit` of the owner's Wants, those of watches too, by their time of creation and
    /// then their id, both descending, and from behind such a pair.
    async fn wants(
        &self,
        owner: &Owner,
        behind: Option<(Timestamp, WantId)>,
        limit: usize,
    ) -> Result<Vec<Want>>;

    /// Deletes a Want with its matches, outcomes, token and watch. Returns whether it existed.
    async fn delete_want(&self, owner: &Owner, id: WantId) -> Result<bool>;

    /// Deletes all that an owner has stored. Returns how many Wants that was.
    async fn delete_owner(&self, owner: &Owner) -> Result<u64>;

    /// Records an outcome whose `agent_id` and `timestamp` are filled in as far as they are known.
    ///
    /// It is credited to the listing of the match, if the Want was shown that match. A purchase
    /// fulfils the Want and ends its watch. A repeat of (Want, match, event) changes nothing.
    /// Returns whether the Want exists.
    async fn record_outcome(
        &self,
        owner: &Owner,
        outcome: &Outcome,
        now: Timestamp,
    ) -> Result<bool>;

    /// Removes a bounded batch of what has outlived its retention. Returns how many rows went;
    /// call it until that is 0.
    async fn purge_wants(&self, cutoffs: WantCutoffs) -> Result<u64>;
}
