//! Interest in an offer: from an agent's call to contacts exchanged, only when both say yes.
//!
//! `iwant-offer` decides what may happen to an interest. This module finds the offer, checks who
//! is asking, and stores each change together with the mail that it causes.

mod address;
mod answer;
mod confirm;
mod forwarder;
mod interest;
mod letters;
mod limits;
mod moderation;
mod offers;
mod outbox;
mod page;
mod privacy;
mod secrets;
mod sellers;
mod timers;
mod tools;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use iwant_store::interests::OfferStore;
use iwant_store::listings::ListingLookup;

pub use self::address::EmailAddress;
pub use self::forwarder::{Holder, HolderClient};
pub use self::limits::InterestLimits;
pub use self::moderation::AbuseReport;
pub use self::outbox::{Composer, Mail, MailCopies, MailError, Mailer, Wording};
pub use self::page::{Form, Notice, Page, Problem};
pub use self::privacy::{Erased, PersonalData};
pub use self::secrets::Link;
pub use self::sellers::{NewSeller, Seller};
use crate::Context;

/// The operator's choices for the flow.
#[derive(Clone, Debug)]
pub struct Policy {
    /// Hosts of the operator's own offers, besides the public one.
    pub own_hosts: Vec<String>,
    /// Whether mail reaches people. If not, no seller is reachable.
    pub mail_arrives: bool,
    /// A seller's time to answer.
    pub respond_within: Duration,
    /// How much one person may send or be sent.
    pub limits: InterestLimits,
    /// The other servers that interests are forwarded to.
    pub holders: Vec<Holder>,
}

/// The use cases of the offer profile.
pub struct Interests {
    context: Context,
    store: Arc<dyn OfferStore>,
    listings: Arc<dyn ListingLookup>,
    copies: Arc<dyn MailCopies>,
    policy: Policy,
}

impl Interests {
    /// The flow for the offers in `listings`.
    pub fn new(
        context: Context,
        store: Arc<dyn OfferStore>,
        listings: Arc<dyn ListingLookup>,
        copies: Arc<dyn MailCopies>,
        policy: Policy,
    ) -> Self {
        Self { context, store, listings, copies, policy }
    }
}

impl fmt::Debug for Interests {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Interests").field("policy", &self.policy).finish_non_exhaustive()
    }
}
