//! One interest: reading it as it stands now, and storing what happens to it.

use std::time::Duration;

use iwant_core::Result;
use iwant_core::interest::Status;
use iwant_mail::EmailAddress;
use iwant_offer::Event;
use iwant_store::interests::{InterestRecord, Saved, SellerRecord, SellerStatus};
use iwant_store::people::{MailFilter, Quota};
use serde_json::{Value, json};

use super::Interests;
use super::letters::{QUESTION, mail_for};
use super::record::Interest;
use crate::people::{Link, Notice};

/// How often an interest that waits for its seller is checked against the catalogue. An
/// embedder's catalogue need not announce its changes, so we ask.
pub(super) const CHECK_INTERVAL: Duration = Duration::from_secs(60);
const SEALED_AS: &str = "interest";

impl Interests {
    pub(super) fn record(&self, interest: &Interest) -> Result<InterestRecord> {
        let Interest { state, offer, .. } = interest;
        // Nobody waits for news of an unconfirmed interest, so it needs no watching.
        let check_at = match state.status() {
            Status::SentToSeller => state.due_at().min(self.context.now() + CHECK_INTERVAL),
            _ => state.due_at(),
        };
        let buyer = interest.buyer.as_ref().map(|buyer| self.secrets.person(&buyer.email));
        // A test must not stand in the way of the same person's real interest.
        let offer_key = format!("{}\0{}\0{}", state.is_test(), offer.source, offer.source_id);
        Ok(InterestRecord {
            id: interest.id.clone(),
            version: interest.version,
            status: state.status(),
            offer: self.secrets.digest("offer", &offer_key),
            seller: offer.seller.clone(),
            buyer: buyer.or(interest.applicant.map(|applicant| applicant.person)),
            check_at,
            reported_at: interest.complaint.as_ref().map(|complaint| complaint.reported_at),
            sealed: self.secrets.seal(SEALED_AS, interest)?,
        })
    }

    pub(super) fn open(&self, record: &InterestRecord) -> Result<Interest> {
        self.secrets.unseal(SEALED_AS, &record.sealed)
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
        match seller.map(|seller| seller.status) {
            Some(SellerStatus::Reachable) => {}
            Some(SellerStatus::Undeliverable) => return Ok(Some(Event::SellerUnreachable)),
            _ => return Ok(Some(Event::SellerLeft)),
        }
        if self.is_given_up(&interest.id, &[QUESTION]).await? {
            return Ok(Some(Event::SellerUnreachable));
        }
        // Asked before and after, since the listing may go or come back in between.
        let may_return = || self.listings.may_return(&offer.source, &offer.source_id);
        if may_return().await? {
            return Ok(None);
        }
        let listing = self.listings.listing(&offer.source, &offer.source_id).await?;
        if listing.is_none() && may_return().await? {
            return Ok(None);
        }
        let is_offered = listing.is_some_and(|listing| {
            listing.in_stock != Some(false) && listing.seller.as_ref() == Some(&offer.seller)
        });
        Ok((!is_offered).then_some(Event::OfferGone))
    }

    /// The interest that a link names, or why there is none.
    pub(super) async fn linked(
        &self,
        link: Link<'_>,
        token: &str,
    ) -> Result<Result<Interest, Notice>> {
        let Some(id) = self.secrets.id_in(link.name, token) else {
            return Ok(Err(Notice::UnknownLink));
        };
        Ok(self.current(id).await?.ok_or(Notice::Deleted))
    }

    /// An interest as it stands now. An ending is recorded before anybody is told of it, so that
    /// it cannot be undone.
    pub(super) async fn current(&self, id: &str) -> Result<Option<Interest>> {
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
        while let Some(interest) = self.current(id).await? {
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
        let seller = self.store.seller_by_handle(&interest.seller_handle).await?;
        let seller = seller.map(|seller| self.address_of(&seller)).transpose()?;
        let Some(mail) = mail_for(&self.secrets, &interest, seller.as_ref(), effects)? else {
            return Ok(Saved::Stale);
        };
        Ok(self.store.update_interest(&self.record(&interest)?, quotas, &mail, now).await?)
    }

    /// Stores a change that is no event, if `change` says that it made one.
    pub(super) async fn amend(
        &self,
        id: &str,
        change: impl Fn(&mut Interest) -> bool,
    ) -> Result<()> {
        while let Some(mut interest) = self.load(id).await?
            && change(&mut interest)
        {
            interest.version += 1;
            let (record, now) = (self.record(&interest)?, self.context.now());
            if self.store.update_interest(&record, &[], &[], now).await? == Saved::Done {
                break;
            }
        }
        Ok(())
    }

    /// Records what has happened to an interest. If another change wins, it is looked at again.
    pub(super) async fn catch_up(&self, record: &InterestRecord) -> Result<()> {
        let interest = self.open(record)?;
        if let Some(event) = self.unrecorded_event(&interest).await? {
            self.apply(interest, event, &[]).await?;
        }
        Ok(())
    }

    pub(super) async fn interests_of_buyer(&self, address: &EmailAddress) -> Result<Vec<Interest>> {
        let mut records = Vec::new();
        for person in self.secrets.person_lookups(address) {
            records.extend(self.store.interests_of_buyer(&person).await?);
        }
        records.iter().map(|record| self.open(record)).collect()
    }

    /// Those that were sent to a seller at their present address.
    pub(super) async fn interests_received(&self, seller: &SellerRecord) -> Result<Vec<Interest>> {
        let records = self.store.interests_of_seller(&seller.id).await?;
        let mut all = records.iter().map(|record| self.open(record)).collect::<Result<Vec<_>>>()?;
        all.retain(|it| {
            (it.buyer.is_some() || it.is_erased)
                && !it.state.is_test()
                && it.seller_handle == seller.handle
        });
        Ok(all)
    }

    /// Whether a mail about an interest, of one of these kinds, was given up.
    pub(super) async fn is_given_up(&self, id: &str, kinds: &[&str]) -> Result<bool> {
        let unsent = self.store.unsent_mail(MailFilter::About(id), usize::MAX).await?;
        Ok(unsent.iter().any(|mail| mail.is_given_up && kinds.contains(&&*mail.kind)))
    }

    /// What any page may say of an interest: its status, and which of its mail has not left.
    pub(super) async fn page_values(&self, interest: &Interest) -> Result<Value> {
        let unsent = self.store.unsent_mail(MailFilter::About(&interest.id), usize::MAX).await?;
        let troubles: Value = unsent.iter().map(|mail| (&mail.kind, mail.trouble())).collect();
        Ok(json!({"interest": interest.bare_summary(), "mail": troubles}))
    }

    /// Deletes interests, and first the copies of their mail, which nothing would find afterwards.
    pub(super) async fn delete(&self, ids: &[&str]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        self.copies.forget(ids).await?;
        Ok(self.store.delete_interests(ids).await.map(drop)?)
    }
}
