//! What a person is shown, and what they send back. The words are the templates'.

use iwant_core::{Result, Timestamp};
use iwant_offer::Status;
use iwant_offer::wire::WrittenBy;
use iwant_store::interests::SellerStatus;
use serde::{Deserialize, Serialize};

use super::interest::Interest;
use super::offers::OfferPage;
use super::{EmailAddress, Interests, Link};
use crate::Call;

/// All that a page or a mail may say of an interest. It has no contact and no price.
#[derive(Serialize)]
pub struct Summary {
    status: Status,
    title: String,
    url: String,
    message: Option<String>,
    written_by: WrittenBy,
    pseudonym: Option<String>,
    confirmed_at: Option<Timestamp>,
    due_at: Timestamp,
    is_test: bool,
}

impl Summary {
    pub(super) fn of(interest: &Interest) -> Self {
        let buyer = interest.buyer.as_ref();
        Self {
            status: interest.state.status(),
            title: interest.offer.title.clone(),
            url: interest.offer.url.clone(),
            message: interest.message.clone(),
            written_by: interest.written_by,
            pseudonym: buyer.map(|buyer| buyer.pseudonym.clone()),
            confirmed_at: buyer.map(|buyer| buyer.confirmed_at),
            due_at: interest.state.due_at(),
            is_test: interest.state.is_test(),
        }
    }

    /// For a page that others than the buyer and the seller may open.
    pub(super) fn bare(interest: &Interest) -> Self {
        Self { message: None, pseudonym: None, confirmed_at: None, ..Self::of(interest) }
    }
}

impl std::fmt::Debug for Summary {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Summary").field("status", &self.status).finish_non_exhaustive()
    }
}

/// A page: the name of its template, and the values for it.
#[derive(Serialize)]
#[serde(tag = "page", rename_all = "snake_case")]
#[expect(missing_debug_implementations, reason = "it must not end up in a log")]
#[expect(
    missing_docs,
    reason = "the fields are the templates' variables, listed in docs/interests.md"
)]
pub enum Page {
    /// A listing.
    Offer { offer: Box<OfferPage> },
    /// Asks for the buyer's address.
    Confirm { interest: Summary, email: String, problem: Option<Problem> },
    /// Asks for the code.
    Code {
        email: EmailAddress,
        ticket: String,
        minutes: u64,
        just_now: bool,
        problem: Option<Problem>,
    },
    /// Shows what the seller will get, and asks for the buyer's yes.
    Review { interest: Summary, email: EmailAddress, ticket: String, problem: Option<Problem> },
    /// The buyer has just said yes.
    Sent { interest: Summary, withdraw_url: String },
    /// Offers to withdraw.
    Withdraw { interest: Summary },
    /// Nothing is left for the buyer to do by this link.
    BuyerDone { interest: Summary, just_now: bool },
    /// Asks for the seller's yes or no.
    Answer {
        interest: Summary,
        email: EmailAddress,
        report_url: String,
        seller_url: String,
        problem: Option<Problem>,
    },
    /// Nothing is left for the seller to answer.
    SellerDone { interest: Summary, report_url: String, just_now: bool },
    /// Asks what is wrong with a message.
    Report { interest: Summary, note: String, problem: Option<Problem> },
    /// Asks whether a seller wants interests at all.
    Seller { email: EmailAddress, status: SellerStatus, just_now: bool, problem: Option<Problem> },
    /// A few words, and nothing to do.
    Notice { notice: Notice },
}

/// Why a form is shown again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Problem {
    /// That is no e-mail address.
    BadAddress,
    /// No further code is sent.
    TooManyCodes,
    /// That is not the code.
    WrongCode,
    /// The code expired, or was tried too often.
    CodeLapsed,
    /// The box is not ticked, or no choice is made.
    NotTicked,
    /// The buyer has sent their share for the day.
    BuyerLimit,
    /// The seller has had their share for the day.
    SellerLimit,
    /// The operator has paused the flow.
    Paused,
    /// The operator has blocked the address.
    Blocked,
}

/// What a page without a form says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    /// The link names nothing, or nothing any more.
    UnknownLink,
    /// There is no such listing.
    UnknownOffer,
    /// The person has an open interest in this offer already.
    AlreadyExpressed,
    /// The report is with the operator.
    Reported,
    /// The form was sent by another site, or is none of ours.
    Refused,
    /// The server failed.
    Failed,
}

impl From<Notice> for Page {
    fn from(notice: Notice) -> Self {
        Self::Notice { notice }
    }
}

/// The fields of all our forms. One that a form lacks is empty.
#[derive(Default, Deserialize)]
#[serde(default)]
#[expect(missing_debug_implementations, reason = "it must not end up in a log")]
pub struct Form {
    pub(super) action: String,
    pub(super) email: String,
    pub(super) code: String,
    pub(super) ticket: String,
    pub(super) agree: String,
    pub(super) reason: String,
    pub(super) note: String,
    /// What a mail program's own unsubscribe button sends (RFC 8058).
    #[serde(rename = "List-Unsubscribe")]
    pub(super) one_click: String,
}

impl Form {
    /// What a mail program's unsubscribe button asks for.
    pub fn one_click() -> Self {
        Self { one_click: "One-Click".into(), ..Self::default() }
    }

    pub(super) fn is_ticked(&self) -> bool {
        !self.agree.is_empty()
    }
}

impl Interests {
    /// The page that a link opens. Opening it changes nothing, as mail scanners do so too.
    ///
    /// `ticket` is that of the last confirmation page that this browser was shown.
    pub async fn show(&self, link: Link, token: &str, ticket: &str) -> Result<Page> {
        if link == Link::Seller {
            return self.seller_page(token, false, None).await;
        }
        let Some(interest) = self.peek(link, token).await? else {
            return Ok(Notice::UnknownLink.into());
        };
        match link {
            Link::Confirm => self.confirm_page(interest, ticket),
            Link::Answer => self.answer_page(&interest, None).await,
            Link::Report => Ok(Self::report_page(&interest, "", None)),
            Link::Withdraw | Link::Seller => Ok(Self::withdraw_page(&interest)),
        }
    }

    /// Does what a page's form asks for, and returns the page that follows.
    pub async fn submit(
        &self,
        call: &Call,
        link: Link,
        token: &str,
        ticket: &str,
        form: &Form,
    ) -> Result<Page> {
        let Some(id) = self.id_in(link.name(), token) else {
            return Ok(Notice::UnknownLink.into());
        };
        let page = match link {
            Link::Confirm => self.confirm(call, id, ticket, form).await?,
            Link::Withdraw => self.withdraw_by_link(id).await?,
            Link::Answer => self.answer(id, form).await?,
            Link::Report => self.report(id, form).await?,
            Link::Seller => Some(self.choose(token, id, form).await?),
        };
        Ok(page.unwrap_or(Notice::UnknownLink.into()))
    }
}
