//! One interest: reading it as it stands now, and storing what happens to it.

use iwant_core::{Result, Timestamp};
use iwant_offer::wire::WrittenBy;
use iwant_offer::{Event, InterestState, Status};
use iwant_store::interests::{InterestRecord, Phase, Quota, Saved, SellerStatus};
use serde::{Deserialize, Serialize};

use super::timers::CHECK_INTERVAL;
use super::{EmailAddress, Interests, Link};

const SEALED_AS: &str = "interest";

/// All that is known of an interest. It is stored sealed, beside the few columns that find it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Interest {
    pub(super) id: String,
    pub(super) version: u64,
    pub(super) state: InterestState,
    pub(super) offer: Offer,
    pub(super) message: Option<String>,
    pub(super) written_by: WrittenBy,
    /// The seller at the address that they had then, which is whom the buyer says yes to.
    pub(super) seller_handle: String,
    pub(super) buyer: Option<Buyer>,
    pub(super) complaint: Option<Complaint>,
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

/// A person who has confirmed.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Buyer {
    pub(super) email: EmailAddress,
    pub(super) pseudonym: String,
    pub(super) confirmed_at: Timestamp,
}

/// A seller's report of abuse.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Complaint {
    pub(super) reason: String,
    pub(super) note: String,
    pub(super) reported_at: Timestamp,
}

impl Interests {
    pub(super) fn record(&self, interest: &Interest) -> Result<InterestRecord> {
        let Interest { state, offer, .. } = interest;
        let next_check = state.due_at().min(self.context.now() + CHECK_INTERVAL);
        // Nobody waits for news of an unconfirmed interest, so it needs no watching.
        let (phase, check_at) = match state.status() {
            Status::AwaitingBuyerConfirmation => (Phase::Unconfirmed, state.due_at()),
            Status::SentToSeller => (Phase::Sent, next_check),
            _ => (Phase::Ended, state.due_at()),
        };
        // A test must not stand in the way of the same person's real interest.
        let offer_key = format!("{}\0{}\0{}", state.is_test(), offer.source, offer.source_id);
        Ok(InterestRecord {
            id: interest.id.clone(),
            version: interest.version,
            phase,
            status: state.status().to_string(),
            offer: self.digest("offer", &offer_key),
            seller: offer.seller.clone(),
            buyer: interest.buyer.as_ref().map(|buyer| self.person_digest(&buyer.email)),
            check_at,
            reported_at: interest.complaint.as_ref().map(|complaint| complaint.reported_at),
            sealed: self.seal(SEALED_AS, interest)?,
        })
    }

    pub(super) fn open(&self, record: &InterestRecord) -> Result<Interest> {
        self.unseal(SEALED_AS, &record.sealed)
    }

    async fn load(&self, id: &str) -> Result<Option<Interest>> {
        let interest =
            self.store.interest(id).await?.map(|record| self.open(&record)).transpose()?;
        let now = self.context.now();
        // Past its retention it is gone, even if no worker has deleted it yet.
        Ok(interest.filter(|interest| now < interest.state.as_of(now).due_at()))
    }

    /// What has happened to an open interest without anybody acting on it.
    pub(super) async fn unrecorded_event(&self, interest: &Interest) -> Result<Option<Event>> {
        let Interest { state, offer, .. } = interest;
        if state.status().is_final() {
            return Ok(None);
        }
        if state.due_at() <= self.context.now() {
            return Ok(Some(Event::DeadlinePassed));
        }
        let seller = self.store.seller_by_handle(&interest.seller_handle).await?;
        if seller.is_none_or(|seller| seller.status != SellerStatus::Reachable) {
            return Ok(Some(Event::SellerLeft));
        }
        let listing = self.listings.listing(&offer.source, &offer.source_id).await?;
        let is_offered = listing.is_some_and(|listing| {
            listing.in_stock != Some(false) && listing.seller.as_ref() == Some(&offer.seller)
        });
        Ok((!is_offered).then_some(Event::OfferGone))
    }

    /// The interest that a link names, as it stands now. Nothing is written.
    pub(super) async fn peek(&self, link: Link, token: &str) -> Result<Option<Interest>> {
        let Some(id) = self.id_in(link.name(), token) else { return Ok(None) };
        let Some(mut interest) = self.load(id).await? else { return Ok(None) };
        if let Some(event) = self.unrecorded_event(&interest).await?
            && let Ok((state, _)) = interest.state.apply(event, self.context.now())
        {
            interest.state = state;
        }
        Ok(Some(interest))
    }

    /// An interest as it stands now, with whatever has happened to it recorded.
    pub(super) async fn settled(&self, id: &str) -> Result<Option<Interest>> {
        while let Some(interest) = self.load(id).await? {
            let Some(event) = self.unrecorded_event(&interest).await? else {
                return Ok(Some(interest));
            };
            self.apply(interest, event, &[]).await?;
        }
        Ok(None)
    }

    /// Makes an event happen if it still can, and returns the interest as it then stands.
    pub(super) async fn act(&self, id: &str, event: Event) -> Result<Option<Interest>> {
        // Each round follows a change, of which an interest has only a few in its life.
        while let Some(interest) = self.settled(id).await? {
            if interest.state.apply(event, self.context.now()).is_err() {
                return Ok(Some(interest));
            }
            self.apply(interest, event, &[]).await?;
        }
        Ok(None)
    }

    /// Stores an event with its mail. It is [`Saved::Stale`] if anything got there first.
    pub(super) async fn apply(
        &self,
        interest: Interest,
        event: Event,
        quotas: &[Quota],
    ) -> Result<Saved> {
        let now = self.context.now();
        let Ok((state, effects)) = interest.state.apply(event, now) else {
            return Ok(Saved::Stale);
        };
        let interest = Interest { state, version: interest.version + 1, ..interest };
        let Some(mail) = self.mail_for(&interest, effects).await? else { return Ok(Saved::Stale) };
        Ok(self.store.update_interest(&self.record(&interest)?, quotas, &mail, now).await?)
    }

    /// Deletes interests, and first the copies of their mail, which nothing would find afterwards.
    pub(super) async fn delete(&self, ids: &[&str]) -> Result<u64> {
        if ids.is_empty() {
            return Ok(0);
        }
        self.copies.forget(ids).await?;
        Ok(self.store.delete_interests(ids).await?)
    }
}
