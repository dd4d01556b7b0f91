//! What is kept about a buyer or a seller, and erasing it without taking what is the other's.

use async_trait::async_trait;
use iwant_core::{JsonObject, Result};
use iwant_mail::EmailAddress;
use iwant_offer::Event;
use iwant_store::people::MailFilter;
use serde_json::{Value, json};

use super::Interests;
use super::letters::BUYER_CONTACT;
use super::record::{Complaint, Interest};
use crate::people::{Erased, PersonalRecords};

#[async_trait]
impl PersonalRecords for Interests {
    /// As a buyer's, the address counts in every spelling, and as a seller's exactly.
    async fn export(&self, address: &EmailAddress) -> Result<JsonObject> {
        let (mut sellers, mut received) = (Vec::new(), Vec::new());
        for seller in self.store.sellers_by_address(&self.secrets.mailbox(address)).await? {
            received.extend(self.interests_received(&seller).await?.iter().map(as_received));
            sellers.push(json!(self.seller(seller)?));
        }
        let sent = self.interests_of_buyer(address).await?.iter().map(as_sent).collect();
        let lists =
            [("sellers", sellers), ("interests_sent", sent), ("interests_received", received)];
        Ok(lists.into_iter().map(|(name, list)| (name.to_owned(), list.into())).collect())
    }

    /// The interests that a seller received stay, since they are their buyers'.
    async fn erase(&self, address: &EmailAddress) -> Result<Erased> {
        let (interests, mut sellers) = (self.erase_buyer(address).await?, 0);
        for seller in self.store.sellers_by_address(&self.secrets.mailbox(address)).await? {
            sellers += u64::from(self.remove_seller(&seller.id).await?);
        }
        Ok(vec![("Interests", interests), ("Sellers", sellers)])
    }
}

impl Interests {
    /// Erases a buyer's interests, confirmed or not, and returns how many there were.
    pub(super) async fn erase_buyer(&self, address: &EmailAddress) -> Result<u64> {
        let interests = self.interests_of_buyer(address).await?;
        for Interest { id, .. } in &interests {
            // It ends first, so that no acceptance slips in between the look and the deletion.
            let ended = self.act(id, Event::Withdrawn).await?;
            let unsent = self.store.unsent_mail(MailFilter::About(id), usize::MAX).await?;
            let owes_contact = unsent.iter().any(|mail| mail.kind == BUYER_CONTACT);
            match ended.filter(|interest| owes_contact || interest.complaint.is_some()) {
                Some(interest) => self.leave_to_seller(&interest).await?,
                None => self.delete(&[id]).await?,
            }
        }
        Ok(interests.len() as u64)
    }

    /// Keeps the seller's report with the message that it is about, and the mail that they are owed.
    async fn leave_to_seller(&self, Interest { id, buyer, .. }: &Interest) -> Result<()> {
        let Some(buyer) = buyer else { return Ok(()) };
        self.store.delete_mail_to(&self.secrets.mailbox(&buyer.email), Some(id)).await?;
        self.copies.forget(&[id]).await?;
        let erase = |interest: &mut Interest| {
            match &mut interest.complaint {
                Some(complaint) => complaint.erased_buyer = Some(self.secrets.person(&buyer.email)),
                None => interest.message = None,
            }
            (interest.buyer, interest.is_erased) = (None, true);
            true
        };
        self.amend(id, erase).await
    }
}

/// An address that was typed and not proved may be a stranger's, who is not shown the message.
fn as_sent(interest: &Interest) -> Value {
    let is_proved = interest.applicant.is_none_or(|applicant| applicant.is_proved);
    let mut sent = json!(if is_proved { interest.summary() } else { interest.bare_summary() });
    sent["email"] = json!(interest.buyer.as_ref().map(|buyer| &buyer.email));
    sent
}

fn as_received(interest: &Interest) -> Value {
    let mut received = json!(interest.summary());
    received["report"] = json!(interest.complaint.as_ref().map(
        |Complaint { reason, note, reported_at, .. }| {
            json!({"reason": reason, "note": note, "reported_at": reported_at})
        }
    ));
    received
}
