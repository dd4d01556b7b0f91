//! What each mail says, and to whom. Its words are put together only when it is sent.

use iwant_core::Result;
use iwant_offer::Effect;
use iwant_store::interests::MailRecord;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::confirm::CODE_TIME;
use super::interest::Interest;
use super::page::Summary;
use super::{EmailAddress, Interests, Link};

pub(super) const SEALED_AS: &str = "mail";
pub(super) const CODE: &str = "code";

/// The sealed part of a queued mail.
#[derive(Serialize, Deserialize)]
pub(super) struct Letter {
    pub(super) to: EmailAddress,
    /// The other party's address. Only the exchange sets it.
    pub(super) contact: Option<EmailAddress>,
    pub(super) values: Value,
    /// Each with the id that it names. The sender makes the URL, since a command that queues mail
    /// may not know the public address.
    pub(super) links: Vec<(Link, String)>,
}

impl Interests {
    /// The mail that carries out these effects, or `None` if a party to it is gone.
    pub(super) async fn mail_for(
        &self,
        interest: &Interest,
        effects: &[Effect],
    ) -> Result<Option<Vec<MailRecord>>> {
        let seller = self.store.seller_by_handle(&interest.seller_handle).await?;
        let seller = seller.map(|seller| self.address_of(&seller)).transpose()?;
        let buyer = interest.buyer.as_ref().map(|buyer| &buyer.email);
        let letter = |to: &EmailAddress, contact: Option<&EmailAddress>, links: &[Link]| {
            let named =
                |link| if link == Link::Seller { &interest.seller_handle } else { &interest.id };
            Letter {
                to: to.clone(),
                contact: contact.cloned(),
                values: json!({"interest": Summary::of(interest)}),
                links: links.iter().map(|&link| (link, named(link).clone())).collect(),
            }
        };
        let mut letters = Vec::new();
        for effect in effects {
            match (effect, buyer, &seller) {
                (Effect::AskSeller, _, Some(seller)) => {
                    letters.push((
                        "interest",
                        letter(seller, None, &[Link::Answer, Link::Report, Link::Seller]),
                    ));
                }
                (Effect::SendReceipt, Some(buyer), _) => {
                    letters.push(("receipt", letter(buyer, None, &[Link::Withdraw])))
                }
                (Effect::TellBuyerItEnded, Some(buyer), _) => {
                    letters.push(("ended", letter(buyer, None, &[])))
                }
                // A reply quotes these to the other party, so they carry nobody's own link.
                (Effect::ExchangeContacts, Some(buyer), Some(seller)) => letters.extend([
                    ("buyer_contact", letter(seller, Some(buyer), &[])),
                    ("seller_contact", letter(buyer, Some(seller), &[])),
                ]),
                _ => return Ok(None),
            }
        }
        let queued =
            letters.iter().map(|(kind, letter)| self.envelope(kind, Some(&interest.id), letter));
        queued.collect::<Result<_>>().map(Some)
    }

    /// Anyone can have this sent to any address, so it carries nobody's text but ours.
    pub(super) fn code_mail(
        &self,
        interest: &str,
        to: &EmailAddress,
        code: &str,
    ) -> Result<MailRecord> {
        let values = json!({"code": code, "minutes": CODE_TIME.as_secs() / 60});
        let links = vec![(Link::Withdraw, interest.to_owned())];
        self.envelope(
            CODE,
            Some(interest),
            &Letter { to: to.clone(), contact: None, values, links },
        )
    }

    pub(super) fn invitation(&self, handle: &str, to: &EmailAddress) -> Result<MailRecord> {
        let links = vec![(Link::Seller, handle.to_owned())];
        self.envelope(
            "invitation",
            None,
            &Letter { to: to.clone(), contact: None, values: json!({}), links },
        )
    }

    /// Marks the copies of mail that hold an address.
    pub(super) fn copy_tag(&self, address: &EmailAddress) -> String {
        hex::encode(&self.mailbox_digest(address)[..6])
    }

    fn envelope(&self, kind: &str, interest: Option<&str>, letter: &Letter) -> Result<MailRecord> {
        Ok(MailRecord {
            id: self.new_id(),
            kind: kind.to_owned(),
            recipient: self.mailbox_digest(&letter.to),
            interest: interest.map(str::to_owned),
            sealed: self.seal(SEALED_AS, letter)?,
            created_at: self.context.now(),
        })
    }
}
