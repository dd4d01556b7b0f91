//! Writing to people who have no account: the outbox of mail, and the limits that guard it.
//!
//! Nothing here is readable about a person: addresses arrive as keyed hashes, and all else sealed.

use std::time::Duration;

use async_trait::async_trait;
use iwant_core::Timestamp;
use serde::Serialize;

use crate::Result;

/// A keyed hash, by which something is found without being stored.
pub type Digest = [u8; 32];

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

/// A refusal to deal with somebody.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// Who is refused, and by whom.
    pub subject: Digest,
    /// The seller who refuses, if it is not the operator.
    pub seller: Option<String>,
    /// The id of the report that led to it.
    pub report: Option<String>,
    /// When it began, if that was recorded.
    pub since: Option<Timestamp>,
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
    /// The interest with which it is deleted, if it is about one.
    pub interest: Option<String>,
    /// Nobody is waiting for it, so other mail goes first.
    pub is_bulk: bool,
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

/// How an attempt to send ended. A reason holds no address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MailOutcome {
    /// It left, and is deleted.
    Sent,
    /// It is tried again, and holds up later mail to its recipient.
    Delayed {
        /// Why it did not leave.
        reason: String,
        /// When it is due again.
        until: Timestamp,
    },
    /// It is given up. Open interests that this may end are due for a check at once.
    GivenUp {
        /// Why it did not leave.
        reason: String,
        /// If so, sellers with the address become undeliverable, unless they have opted out.
        is_address_dead: bool,
        /// A mail to queue, which tells somebody else.
        notice: Option<MailRecord>,
    },
}

/// A mail that has not left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UnsentMail {
    /// What kind of mail it is.
    pub kind: String,
    /// The interest that it is about.
    pub interest: Option<String>,
    /// The seller that it is for, if it is for one.
    pub seller: Option<String>,
    /// When it was written.
    pub created_at: Timestamp,
    /// How often it was tried.
    pub attempts: u32,
    /// Why its last attempt failed.
    pub reason: Option<String>,
    /// Whether it is no longer tried.
    pub is_given_up: bool,
    /// Whether it still has its content, which goes when its interest ends.
    pub can_be_retried: bool,
}

impl UnsentMail {
    /// `refused` if it was given up, `delayed` if it has failed so far, and else nothing.
    pub fn trouble(&self) -> Option<&'static str> {
        self.reason.as_ref().map(|_| if self.is_given_up { "refused" } else { "delayed" })
    }
}

/// Some of the mail that has not left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MailFilter<'a> {
    /// That to a recipient.
    To(&'a Digest),
    /// That about an interest.
    About(&'a str),
    /// That which has failed, and is still being tried.
    Delayed,
    /// That which is no longer tried.
    GivenUp,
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

    /// Up to `limit` mails that have not left, the latest first.
    async fn unsent_mail(&self, filter: MailFilter<'_>, limit: usize) -> Result<Vec<UnsentMail>>;

    /// Queues again all that was given up and can be retried. Returns how many there were.
    async fn retry_failed_mail(&self, now: Timestamp) -> Result<u64>;

    /// Deletes the unsent mail to a recipient, or just that about one interest. Returns how many
    /// there were.
    async fn delete_mail_to(&self, recipient: &Digest, about: Option<&str>) -> Result<u64>;

    /// Removes a bounded batch of mail that was written before `before`. Returns how many went.
    async fn purge_mail(&self, before: Timestamp) -> Result<u64>;
}

/// Counts what people do, and knows who is refused.
#[async_trait]
pub trait LimitStore: Send + Sync {
    /// Counts one use of every quota and queues the mail. If a quota is used up it does neither,
    /// and returns the position of the first that is.
    async fn use_quotas(
        &self,
        quotas: &[Quota],
        mail: &[MailRecord],
        now: Timestamp,
    ) -> Result<Option<usize>>;

    /// Removes a bounded batch of counts whose period is over. Returns how many went.
    async fn purge_quotas(&self, now: Timestamp) -> Result<u64>;

    /// Sets a block, unless its subject has one.
    async fn block(&self, block: &Block) -> Result<()>;

    /// Lifts the blocks on these subjects.
    async fn unblock(&self, subjects: &[Digest]) -> Result<()>;

    /// Whether any of these subjects is blocked.
    async fn is_blocked(&self, subjects: &[Digest]) -> Result<bool>;

    /// Up to `limit` blocks, the latest first.
    async fn blocks(&self, limit: usize) -> Result<Vec<Block>>;
}

/// All that writing to people needs of a database.
pub trait PeopleStore: MailStore + LimitStore {}

impl<S: MailStore + LimitStore + ?Sized> PeopleStore for S {}
