//! All that is known of an interest, and what of it a page or a mail may say.

use iwant_core::Timestamp;
use iwant_core::interest::{Status, WrittenBy};
use iwant_mail::EmailAddress;
use iwant_offer::{Cause, InterestState};
use iwant_store::people::Digest;
use serde::{Deserialize, Serialize};

/// Of an offer's title, what is kept.
pub(super) const TITLE_CHARS: usize = 300;

/// It is stored sealed, beside the few columns that find it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Interest {
    pub(super) id: String,
    pub(super) version: u64,
    pub(super) state: InterestState,
    pub(super) offer: Offer,
    pub(super) message: Option<String>,
    pub(super) written_by: WrittenBy,
    /// The person began it on the offer's page, with no agent.
    #[serde(default)]
    pub(super) is_direct: bool,
    /// The seller at the address that they had then, which is whom the buyer says yes to.
    pub(super) seller_handle: String,
    pub(super) applicant: Option<Applicant>,
    pub(super) buyer: Option<Buyer>,
    pub(super) complaint: Option<Complaint>,
    /// The buyer's part is erased, and what is left is the seller's.
    #[serde(default)]
    pub(super) is_erased: bool,
}

/// An offer, as it was when the interest was expressed.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Offer {
    pub(super) source: String,
    pub(super) source_id: String,
    pub(super) seller: String,
    pub(super) url: String,
    pub(super) title: String,
}

/// Whoever was last sent a code. Only a hash of their address is kept, for an erasure to find.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Applicant {
    pub(super) person: Digest,
    pub(super) is_proved: bool,
}

/// A person who has confirmed.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Buyer {
    pub(super) email: EmailAddress,
    pub(super) pseudonym: String,
    pub(super) confirmed_at: Timestamp,
}

/// A seller's report of abuse.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Complaint {
    pub(super) reason: String,
    pub(super) note: String,
    pub(super) reported_at: Timestamp,
    /// Whom to block, once their address is erased.
    pub(super) erased_buyer: Option<Digest>,
}

/// The templates' `interest`. It has no contact and no price.
#[derive(Serialize)]
pub(super) struct Summary<'a> {
    status: Status,
    cause: Option<Cause>,
    title: &'a str,
    url: &'a str,
    message: Option<&'a str>,
    written_by: WrittenBy,
    is_direct: bool,
    pseudonym: Option<&'a str>,
    confirmed_at: Option<Timestamp>,
    due_at: Timestamp,
    is_test: bool,
}

impl Interest {
    pub(super) fn status(&self) -> Status {
        self.state.status()
    }

    pub(super) fn summary(&self) -> Summary<'_> {
        let buyer = self.buyer.as_ref();
        Summary {
            message: self.message.as_deref(),
            pseudonym: buyer.map(|buyer| buyer.pseudonym.as_str()),
            confirmed_at: buyer.map(|buyer| buyer.confirmed_at),
            ..self.bare_summary()
        }
    }

    /// For a page that others than the buyer and the seller may open.
    pub(super) fn bare_summary(&self) -> Summary<'_> {
        Summary {
            status: self.status(),
            cause: self.state.cause(),
            title: &self.offer.title,
            url: &self.offer.url,
            message: None,
            written_by: self.written_by,
            is_direct: self.is_direct,
            pseudonym: None,
            confirmed_at: None,
            due_at: self.state.due_at(),
            is_test: self.state.is_test(),
        }
    }
}
