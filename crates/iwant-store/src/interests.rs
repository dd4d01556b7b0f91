//! Interests in offers, the sellers who receive them, and the mail that goes with both.
//!
//! Nothing here is readable about a person: addresses arrive as keyed hashes, and all else sealed.

use std::time::Duration;

use async_trait::async_trait;
use iwant_core::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Result;

/// A keyed hash, by which something is found without being stored.
pub type Digest = [u8; 32];

/// Whether a seller receives interests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SellerStatus {
    /// They were asked, and have not agreed yet.
    Invited,
    /// They agreed, or the operator attests that they did.
    Reachable,
    /// They refused. Only they can undo it.
    OptedOut,
}

impl SellerStatus {
    /// The word for it in the API.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Invited => "invited",
            Self::Reachable => "reachable",
            Self::OptedOut => "opted_out",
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

/// How far an interest has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The buyer has yet to confirm.
    Unconfirmed,
    /// The seller has yet to answer.
    Sent,
    /// It has a final status.
    Ended,
}

/// An interest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InterestRecord {
    /// Its random id.
    pub id: String,
    /// Counts its changes, from 0.
    pub version: u64,
    /// How far it has come.
    pub phase: Phase,
    /// Its status on the wire, for counting.
    pub status: String,
    /// The offer.
    pub offer: Digest,
    /// The seller's id.
    pub seller: String,
    /// The buyer, once they have confirmed.
    pub buyer: Option<Digest>,
    /// When a timer next looks at it or, once it has ended, deletes it.
    pub check_at: Timestamp,
    /// When the seller reported it as abusive.
    pub reported_at: Option<Timestamp>,
    /// All the rest.
    pub sealed: Vec<u8>,
}

/// A limit on how often something happens. The period starts with the first time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quota {
    /// What is counted.
    pub subject: Digest,
    /// How often it may happen.
    pub limit: u32,
    /// In what time.
    pub period: Duration,
}

/// Whether a change was stored. If not, none of it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saved {
    /// It was.
    Done,
    /// The interest changed meanwhile, or is gone.
    Stale,
    /// The buyer has another interest in this offer that is [`Phase::Sent`].
    Duplicate,
    /// The quota at this position is used up.
    OverQuota(usize),
}

/// A mail to send.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MailRecord {
    /// Its random id.
    pub id: String,
    /// What kind of mail it is, for the operator.
    pub kind: String,
    /// Mail to one recipient leaves in the order in which it was stored.
    pub recipient: Digest,
    /// The interest with which it is deleted.
    pub interest: Option<String>,
    /// The address and the content.
    pub sealed: Vec<u8>,
    /// When it was written.
    pub created_at: Timestamp,
}

/// A mail that a worker holds for a time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeasedMail {
    /// The mail.
    pub mail: MailRecord,
    /// Which attempt this is, from 1. It tells this lease from a later one.
    pub attempt: u32,
}

/// How an attempt to send ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MailOutcome {
    /// It left, and is deleted.
    Sent,
    /// It is tried again then, and holds up later mail to its recipient.
    RetryAt(Timestamp),
    /// It is given up, for this reason.
    Failed(String),
}

/// A mail that was given up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FailedMail {
    /// What kind of mail it is.
    pub kind: String,
    /// The interest that it is about.
    pub interest: Option<String>,
    /// The seller that it was for, if it was for one.
    pub seller: Option<String>,
    /// When it was written.
    pub created_at: Timestamp,
    /// How often it was tried.
    pub attempts: u32,
    /// Why it failed. It holds no address.
    pub reason: String,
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

    /// Records a seller's own yes or no. Returns whether the handle names a seller.
    async fn set_seller_consent(&self, handle: &str, agrees: bool, now: Timestamp) -> Result<bool>;

    /// Removes a seller and their unsent invitation, but not their refusal.
    async fn remove_seller(&self, id: &str) -> Result<Option<SellerRecord>>;
}

/// Keeps interests, and what limits them.
#[async_trait]
pub trait InterestStore: Send + Sync {
    /// Stores a new interest.
    async fn create_interest(&self, interest: &InterestRecord) -> Result<()>;

    /// An interest by its id.
    async fn interest(&self, id: &str) -> Result<Option<InterestRecord>>;

    /// Replaces the version before this one, counts the quotas and queues the mail. An interest
    /// that ends by this change first loses the mail about it that has not left.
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
    async fn interest_counts(&self) -> Result<Vec<(String, u64)>>;

    /// Deletes interests with their mail, leaving no trace that the store can avoid.
    async fn delete_interests(&self, ids: &[&str]) -> Result<u64>;

    /// Counts one use of every quota and queues the mail, or does neither.
    async fn use_quotas(
        &self,
        quotas: &[Quota],
        mail: &[MailRecord],
        now: Timestamp,
    ) -> Result<Saved>;

    /// Sets or lifts the operator's block on a subject.
    async fn set_blocked(&self, subject: &Digest, is_blocked: bool) -> Result<()>;

    /// Whether a subject is blocked.
    async fn is_blocked(&self, subject: &Digest) -> Result<bool>;

    /// Keeps what a forwarder knows of an interest, until it expires.
    async fn create_forward(&self, id: &str, sealed: &[u8], expires_at: Timestamp) -> Result<()>;

    /// What was kept under this id, unless it has expired.
    async fn forward(&self, id: &str, now: Timestamp) -> Result<Option<Vec<u8>>>;

    /// Removes a bounded batch of lapsed counts, expired forwards, and mail from before
    /// `mail_before`. Returns how many went.
    async fn purge_lapsed(&self, now: Timestamp, mail_before: Timestamp) -> Result<u64>;
}

/// The outbox. Mail enters it with the change that causes it.
#[async_trait]
pub trait MailStore: Send + Sync {
    /// Leases up to `limit` mails that are due and first in line for their recipient.
    async fn lease_mail(
        &self,
        now: Timestamp,
        until: Timestamp,
        limit: usize,
    ) -> Result<Vec<LeasedMail>>;

    /// Records an attempt, unless a later one has begun. Returns whether it did.
    async fn settle_mail(&self, lease: &LeasedMail, outcome: &MailOutcome) -> Result<bool>;

    /// How many mails wait to be sent.
    async fn queued_mail(&self) -> Result<u64>;

    /// Up to `limit` mails that were given up, the latest first.
    async fn failed_mail(&self, limit: usize) -> Result<Vec<FailedMail>>;

    /// Queues all failed mail again. Returns how many there were.
    async fn retry_failed_mail(&self, now: Timestamp) -> Result<u64>;

    /// The queued and failed mail to a recipient, in order.
    async fn mail_to(&self, recipient: &Digest) -> Result<Vec<MailRecord>>;

    /// Deletes that mail. Returns how many there were.
    async fn delete_mail_to(&self, recipient: &Digest) -> Result<u64>;
}

/// All that the offer profile needs of a database.
pub trait OfferStore: SellerStore + InterestStore + MailStore {}

impl<S: SellerStore + InterestStore + MailStore + ?Sized> OfferStore for S {}
