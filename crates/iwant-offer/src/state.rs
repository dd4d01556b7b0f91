//! The state machine of §4.

use std::time::Duration;

use iwant_core::Timestamp;
use iwant_core::interest::Status;
use serde::{Deserialize, Serialize};

/// How long a person has to confirm (§4).
pub const CONFIRMATION_TIME: Duration = Duration::from_hours(24);
/// The most time that a seller may be given to answer (rule 6).
pub const LONGEST_RESPONSE_TIME: Duration = Duration::from_hours(14 * 24);
/// How long an interest is kept after a final status. Rule 11 allows 30 days; the two to spare
/// cover a worker that is down for a weekend.
pub const RETENTION: Duration = Duration::from_hours(28 * 24);

/// Something that happens to an interest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The person said yes on the holder's page, with a verified contact.
    BuyerConfirmed {
        /// The seller's time to answer. It is cut to [`LONGEST_RESPONSE_TIME`].
        respond_within: Duration,
    },
    /// The person or their agent took it back.
    Withdrawn,
    /// The person confirmed it while they had another open interest in the offer (rule 10).
    Duplicated,
    /// The seller said yes on the holder's page.
    SellerAccepted,
    /// The seller said no on the holder's page.
    SellerDeclined,
    /// The seller no longer receives interests (§7).
    SellerLeft,
    /// Mail to the seller was refused for good.
    SellerUnreachable,
    /// The offer was taken down.
    OfferGone,
    /// The time to confirm or to answer ran out.
    DeadlinePassed,
}

/// Why an interest ended, where its status alone would mislead a person. An agent is not told (§4).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// See [`Event::Duplicated`].
    Duplicated,
    /// See [`Event::SellerLeft`].
    SellerLeft,
    /// See [`Event::SellerUnreachable`].
    SellerUnreachable,
}

/// What must be done, in the same transaction that stores the new state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Send the seller the interest, without the buyer's contact.
    AskSeller,
    /// Tell the buyer that it is on its way, and how to withdraw.
    SendReceipt,
    /// Send each party the other's contact.
    ExchangeContacts,
    /// Tell the buyer that it ended without an exchange.
    TellBuyerItEnded,
}

/// The event cannot happen now. Nothing changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the interest is {status}")]
pub struct OutOfTurn {
    /// The status at the time of the event.
    pub status: Status,
}

/// The state of one interest. It holds nothing about a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InterestState {
    status: Status,
    updated_at: Timestamp,
    due_at: Timestamp,
    is_test: bool,
    cause: Option<Cause>,
}

impl InterestState {
    /// A new interest. One from a test call never reaches a seller (rule 12).
    pub fn expressed(now: Timestamp, is_test: bool) -> Self {
        let status = Status::AwaitingBuyerConfirmation;
        Self { status, updated_at: now, due_at: now + CONFIRMATION_TIME, is_test, cause: None }
    }

    /// The status as last recorded. See [`as_of`](Self::as_of) for the status now.
    pub fn status(self) -> Status {
        self.status
    }

    /// Why it ended, if the status does not say.
    pub fn cause(self) -> Option<Cause> {
        self.cause
    }

    /// When the status began.
    pub fn updated_at(self) -> Timestamp {
        self.updated_at
    }

    /// When the time to confirm or answer runs out or, after a final status, when to delete it.
    pub fn due_at(self) -> Timestamp {
        self.due_at
    }

    /// Whether it came from a test call.
    pub fn is_test(self) -> bool {
        self.is_test
    }

    /// The state at `now`, whether or not a timer has recorded a passed deadline yet.
    #[must_use]
    pub fn as_of(self, now: Timestamp) -> Self {
        match self.status {
            _ if now < self.due_at => self,
            Status::AwaitingBuyerConfirmation => self.ended(Status::Expired, self.due_at),
            Status::SentToSeller => self.ended(Status::NoResponse, self.due_at),
            _ => self,
        }
    }

    /// The state after an event, and what must be done with it.
    ///
    /// # Errors
    ///
    /// If the event cannot happen in the status at `now`. Past a deadline, only
    /// [`Event::DeadlinePassed`] can.
    pub fn apply(
        self,
        event: Event,
        now: Timestamp,
    ) -> Result<(Self, &'static [Effect]), OutOfTurn> {
        let current = self.as_of(now);
        let is_sent = self.status == Status::SentToSeller;
        let seller_has_it = is_sent && !self.is_test;
        // Until the buyer has confirmed, there is nobody to write to.
        let notice: &[Effect] = if is_sent { &[Effect::TellBuyerItEnded] } else { &[] };
        let out_of_turn = Err(OutOfTurn { status: current.status });
        let ended_by = |cause, status| Self { cause: Some(cause), ..self.ended(status, now) };

        Ok(match event {
            Event::DeadlinePassed if current != self => (current, notice),
            _ if current.status.is_final() => return out_of_turn,
            Event::BuyerConfirmed { respond_within } if !is_sent => {
                let due_at = now + respond_within.min(LONGEST_RESPONSE_TIME);
                let sent = Self { status: Status::SentToSeller, updated_at: now, due_at, ..self };
                if self.is_test {
                    (sent, &[Effect::SendReceipt])
                } else {
                    (sent, &[Effect::AskSeller, Effect::SendReceipt])
                }
            }
            Event::SellerAccepted if seller_has_it => {
                (self.ended(Status::ContactShared, now), &[Effect::ExchangeContacts])
            }
            Event::SellerDeclined if seller_has_it => {
                (self.ended(Status::SellerDeclined, now), notice)
            }
            Event::SellerLeft => (ended_by(Cause::SellerLeft, Status::SellerDeclined), notice),
            Event::SellerUnreachable => {
                (ended_by(Cause::SellerUnreachable, Status::NoResponse), notice)
            }
            Event::Duplicated if !is_sent => (ended_by(Cause::Duplicated, Status::Withdrawn), &[]),
            Event::OfferGone => (self.ended(Status::OfferGone, now), notice),
            Event::Withdrawn => (self.ended(Status::Withdrawn, now), &[]),
            _ => return out_of_turn,
        })
    }

    fn ended(self, status: Status, at: Timestamp) -> Self {
        Self { status, updated_at: at, due_at: at + RETENTION, ..self }
    }
}
