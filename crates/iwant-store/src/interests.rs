//! Interests in offers, and the sellers who receive them.
//!
//! Nothing here is readable about a person: addresses arrive as keyed hashes, and all else sealed.

use async_trait::async_trait;
use iwant_core::Timestamp;
use iwant_core::interest::Status;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::people::{Digest, MailRecord, PeopleStore, Quota};

/// The kind of the mail that asks a seller whether they want interests.
pub const INVITATION: &str = "invitation";

/// Whether a seller receives interests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SellerStatus {
    /// They were asked, and have not agreed yet.
    Invited,
    /// They agreed, or the operator attests that they did.
    Reachable,
    /// They refused. Only they can undo it.
    OptedOut,
    /// Mail to their address bounced.
    Undeliverable,
}

impl SellerStatus {
    /// The word for it in the API.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Invited => "invited",
            Self::Reachable => "reachable",
            Self::OptedOut => "opted_out",
            Self::Undeliverable => "undeliverable",
        }
    }
}

/// A seller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SellerRecord {
    /// What a listing's `seller` names.
    pub id: String,
    /// Names the seller in their links. It changes with their address.
    pub handle: String,
    /// Their e-mail address.
    pub address: Digest,
    /// Whether they receive interests.
    pub status: SellerStatus,
    /// Their contact.
    pub sealed: Vec<u8>,
    /// When the status or the address last changed.
    pub updated_at: Timestamp,
}

/// An interest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InterestRecord {
    /// Its random id.
    pub id: String,
    /// Counts its changes, from 0.
    pub version: u64,
    /// Where it stands.
    pub status: Status,
    /// The offer.
    pub offer: Digest,
    /// The seller's id.
    pub seller: String,
    /// The buyer or, until one has confirmed, whoever was last sent a code for it.
    pub buyer: Option<Digest>,
    /// When a timer next looks at it or, once it has ended, deletes it.
    pub check_at: Timestamp,
    /// When the seller reported it as abusive.
    pub reported_at: Option<Timestamp>,
    /// All the rest.
    pub sealed: Vec<u8>,
}

/// Whether a change was stored. If not, none of it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saved {
    /// It was.
    Done,
    /// The interest changed meanwhile, or is gone.
    Stale,
    /// The buyer has another interest in this offer that is with the seller.
    Duplicate,
    /// The quota at this position is used up.
    OverQuota(usize),
}

/// Keeps sellers, and their refusals.
#[async_trait]
pub trait SellerStore: Send + Sync {
    /// Adds or updates sellers, each with the invitation to send if one is needed, and returns
    /// their statuses.
    ///
    /// - With the address unchanged, only an invited seller changes, to the given status, and no
    ///   invitation is sent again.
    /// - An id or an address that opted out stays so, even if it was removed. The invitation goes
    ///   only to an address that has not opted out itself.
    async fn add_sellers(
        &self,
        sellers: &[(SellerRecord, MailRecord)],
    ) -> Result<Vec<SellerStatus>>;

    /// The sellers among these ids.
    async fn sellers_by_id(&self, ids: &[&str]) -> Result<Vec<SellerRecord>>;

    /// The seller that a link names.
    async fn seller_by_handle(&self, handle: &str) -> Result<Option<SellerRecord>>;

    /// The sellers with this address, by id.
    async fn sellers_by_address(&self, address: &Digest) -> Result<Vec<SellerRecord>>;

    /// Up to `limit` sellers whose id comes after `after`, in the byte order of ids.
    async fn sellers(&self, after: Option<&str>, limit: usize) -> Result<Vec<SellerRecord>>;

    /// How many sellers have each status that any has.
    async fn seller_counts(&self) -> Result<Vec<(SellerStatus, u64)>>;

    /// Records a seller's own yes or no, for every id that has their address. Returns whether the
    /// handle names a seller.
    async fn set_seller_consent(&self, handle: &str, agrees: bool, now: Timestamp) -> Result<bool>;

    /// Removes a seller and their unsent invitation, but not their refusal.
    async fn remove_seller(&self, id: &str) -> Result<Option<SellerRecord>>;
}

/// Keeps interests.
#[async_trait]
pub trait InterestStore: Send + Sync {
    /// Stores a new interest.
    async fn create_interest(&self, interest: &InterestRecord) -> Result<()>;

    /// An interest by its id.
    async fn interest(&self, id: &str) -> Result<Option<InterestRecord>>;

    /// Replaces the version before this one, counts the quotas and queues the mail. An interest
    /// that ends by this change first loses the mail about it that waits, and what was given up can
    /// no longer be retried.
    async fn update_interest(
        &self,
        interest: &InterestRecord,
        quotas: &[Quota],
        mail: &[MailRecord],
        now: Timestamp,
    ) -> Result<Saved>;

    /// Up to `limit` interests whose `check_at` has come, which is put off to `again_at`.
    async fn take_due_interests(
        &self,
        now: Timestamp,
        again_at: Timestamp,
        limit: usize,
    ) -> Result<Vec<InterestRecord>>;

    /// All of a buyer's interests.
    async fn interests_of_buyer(&self, buyer: &Digest) -> Result<Vec<InterestRecord>>;

    /// All interests addressed to a seller.
    async fn interests_of_seller(&self, seller: &str) -> Result<Vec<InterestRecord>>;

    /// Up to `limit` interests that were reported, the latest report first.
    async fn reported_interests(&self, limit: usize) -> Result<Vec<InterestRecord>>;

    /// How many interests have each status that any has.
    async fn interest_counts(&self) -> Result<Vec<(Status, u64)>>;

    /// Deletes interests with their mail, leaving no trace that the store can avoid.
    async fn delete_interests(&self, ids: &[&str]) -> Result<u64>;

    /// Keeps what a forwarder knows of an interest, until it expires.
    async fn create_forward(&self, id: &str, sealed: &[u8], expires_at: Timestamp) -> Result<()>;

    /// What was kept under this id, unless it has expired.
    async fn forward(&self, id: &str, now: Timestamp) -> Result<Option<Vec<u8>>>;

    /// Removes a bounded batch of expired forwards. Returns how many went.
    async fn purge_forwards(&self, now: Timestamp) -> Result<u64>;
}

/// All that the offer profile needs of a database.
pub trait OfferStore: SellerStore + InterestStore + PeopleStore {}

impl<S: SellerStore + InterestStore + PeopleStore + ?Sized> OfferStore for S {}
