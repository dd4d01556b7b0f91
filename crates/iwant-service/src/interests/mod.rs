//! Interest in an offer: from an agent's call to contacts exchanged, only when both say yes.
//!
//! `iwant-offer` decides what may happen to an interest. This module finds the offer, checks who
//! is asking, and stores each change together with the mail that it causes. Codes, links and the
//! outbox are those of [`people`](crate::people).

mod buyer_pages;
mod direct;
mod ending;
mod forwarder;
mod interest;
mod letters;
mod moderation;
mod offer_page;
mod offers;
mod personal_data;
mod record;
mod seller_pages;
mod sellers;
mod timers;
mod tools;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use iwant_mail::MailCopies;
use iwant_store::interests::OfferStore;
use iwant_store::listings::ListingLookup;
use serde::Deserialize;

use self::buyer_pages::{ConfirmPage, WithdrawPage};
pub use self::ending::EndedInterest;
pub use self::forwarder::Holder;
pub use self::moderation::{AbuseReport, BlockedBuyer};
use self::seller_pages::{AnswerPage, ReportPage, SellerPage};
pub use self::sellers::{NewSeller, Seller};
use crate::Context;
use crate::people::{AddressProof, CodeLimits, Flow, Secrets};

const DAY: Duration = Duration::from_hours(24);

/// The limits of the offer profile (rule 10). Each counts from its first use, and 0 turns it off.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct InterestLimits {
    /// Interests that one buyer confirms.
    pub per_buyer_per_day: u32,
    /// Interests that one seller is sent.
    pub per_seller_per_day: u32,
    /// Interests expressed from one IP address, confirmed or not.
    pub per_caller_per_day: u32,
    /// Codes mailed to one e-mail address.
    pub codes_per_address_per_day: u32,
    /// Codes asked for from one IP address.
    pub codes_per_caller_per_hour: u32,
    /// All codes mailed.
    pub codes_per_hour: u32,
}

impl Default for InterestLimits {
    fn default() -> Self {
        Self {
            per_buyer_per_day: 10,
            per_seller_per_day: 50,
            per_caller_per_day: 1000,
            codes_per_address_per_day: 15,
            codes_per_caller_per_hour: 100,
            codes_per_hour: 500,
        }
    }
}

impl From<InterestLimits> for CodeLimits {
    fn from(limits: InterestLimits) -> Self {
        Self {
            per_address: limits.codes_per_address_per_day,
            per_caller: limits.codes_per_caller_per_hour,
            overall: limits.codes_per_hour,
        }
    }
}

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
    secrets: Secrets,
    proof: AddressProof,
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
        let secrets = Secrets::new(context.clone());
        let proof = AddressProof::new(secrets.clone(), store.clone(), policy.limits.into());
        Self { context, secrets, proof, store, listings, copies, policy }
    }

    /// The pages behind the links that buyers and sellers are given.
    pub fn flows(self: &Arc<Self>) -> [Arc<dyn Flow>; 6] {
        [
            Arc::new(direct::StartPage(self.clone())),
            Arc::new(ConfirmPage(self.clone())),
            Arc::new(WithdrawPage(self.clone())),
            Arc::new(AnswerPage(self.clone())),
            Arc::new(ReportPage(self.clone())),
            Arc::new(SellerPage(self.clone())),
        ]
    }
}

impl fmt::Debug for Interests {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Interests").field("policy", &self.policy).finish_non_exhaustive()
    }
}
