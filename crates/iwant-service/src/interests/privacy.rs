//! A person's request to see or erase what is kept about them (GDPR, articles 15 and 17).

use iwant_core::{Result, Timestamp};
use serde::Serialize;

use super::interest::{Complaint, Interest};
use super::page::Summary;
use super::{EmailAddress, Interests, Seller};

/// All that is kept about one address. It never holds the other party's.
#[derive(Debug, Serialize)]
pub struct PersonalData {
    address: EmailAddress,
    is_blocked: bool,
    sellers: Vec<Seller>,
    interests_sent: Vec<Sent>,
    interests_received: Vec<Received>,
    unsent_mail: Vec<UnsentMail>,
}

#[derive(Debug, Serialize)]
struct Sent {
    #[serde(flatten)]
    interest: Summary,
    email: Option<EmailAddress>,
}

#[derive(Debug, Serialize)]
struct Received {
    #[serde(flatten)]
    interest: Summary,
    report: Option<Complaint>,
}

#[derive(Debug, Serialize)]
struct UnsentMail {
    kind: String,
    created_at: Timestamp,
}

/// What an erasure removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Erased {
    /// Interests that the person sent, each with its mail.
    pub interests: u64,
    /// Sellers with the address.
    pub sellers: u64,
    /// Other mail to it that had not left.
    pub mail: u64,
}

impl Interests {
    /// What is kept about an address: as a buyer's with any `+tag`, as a seller's exactly.
    pub async fn export(&self, address: &EmailAddress) -> Result<PersonalData> {
        let (person, mailbox) = (self.person_digest(address), self.mailbox_digest(address));
        let sent = |interest: Interest| Sent {
            interest: Summary::of(&interest),
            email: interest.buyer.map(|buyer| buyer.email),
        };
        let as_buyer = self.store.interests_of_buyer(&person).await?;
        let interests_sent =
            as_buyer.iter().map(|record| self.open(record).map(sent)).collect::<Result<_>>()?;

        let (mut sellers, mut interests_received) = (Vec::new(), Vec::new());
        for seller in self.store.sellers_by_address(&mailbox).await? {
            for record in self.store.interests_of_seller(&seller.id).await? {
                let interest = self.open(&record)?;
                let was_delivered = interest.buyer.is_some() && !interest.state.is_test();
                if was_delivered && interest.seller_handle == seller.handle {
                    interests_received.push(Received {
                        interest: Summary::of(&interest),
                        report: interest.complaint,
                    });
                }
            }
            sellers.push(self.seller(seller)?);
        }
        let unsent = self.store.mail_to(&mailbox).await?.into_iter();
        Ok(PersonalData {
            address: address.clone(),
            is_blocked: self.store.is_blocked(&person).await?,
            sellers,
            interests_sent,
            interests_received,
            unsent_mail: unsent
                .map(|mail| UnsentMail { kind: mail.kind, created_at: mail.created_at })
                .collect(),
        })
    }

    /// Erases all that [`export`](Self::export) finds, but for the interests that a seller
    /// received, which are their buyers'. An opt-out or a block stays, as a keyed hash.
    pub async fn erase(&self, address: &EmailAddress) -> Result<Erased> {
        let (mailbox, mut erased) = (self.mailbox_digest(address), Erased::default());
        let sent = self.store.interests_of_buyer(&self.person_digest(address)).await?;
        erased.interests =
            self.delete(&sent.iter().map(|record| record.id.as_str()).collect::<Vec<_>>()).await?;
        for seller in self.store.sellers_by_address(&mailbox).await? {
            erased.sellers += u64::from(self.remove_seller(&seller.id).await?);
        }
        erased.mail = self.store.delete_mail_to(&mailbox).await?;
        self.copies.forget(&[&self.copy_tag(address)]).await?;
        Ok(erased)
    }
}
