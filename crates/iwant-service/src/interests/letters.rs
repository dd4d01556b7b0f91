//! What each mail says, to whom, and with which links.

use iwant_core::Result;
use iwant_mail::EmailAddress;
use iwant_offer::Effect;
use iwant_store::interests::INVITATION;
use iwant_store::people::MailRecord;
use serde_json::json;

use super::record::Interest;
use crate::people::{Letter, Link, Secrets};

const fn link(name: &'static str) -> Link<'static> {
    Link { section: "interest", name }
}

/// Where a buyer without an agent starts. It is on the offer's page.
pub(super) const START: Link = link("new");
/// Where the buyer confirms. The agent holds it.
pub(super) const CONFIRM: Link = link("confirm");
/// Where the buyer withdraws, or erases their data.
pub(super) const WITHDRAW: Link = link("withdraw");
/// Where the seller accepts or declines.
pub(super) const ANSWER: Link = link("answer");
/// Where the seller reports abuse.
pub(super) const REPORT: Link = link("report");
/// Where the seller sees what is open, agrees to receive interests, or opts out.
pub(super) const SELLER: Link = link("seller");

/// The kinds of mail whose loss changes what a person or an agent is told.
pub(super) const QUESTION: &str = "interest";
pub(super) const BUYER_CONTACT: &str = "buyer_contact";
pub(super) const SELLER_CONTACT: &str = "seller_contact";

/// The mail that carries out these effects, or `None` if a party to it is gone.
pub(super) fn mail_for(
    secrets: &Secrets,
    interest: &Interest,
    seller: Option<&EmailAddress>,
    effects: &[Effect],
) -> Result<Option<Vec<MailRecord>>> {
    let (id, buyer) = (&interest.id, interest.buyer.as_ref().map(|buyer| &buyer.email));
    let letter = |to| Letter::new(to, json!({"interest": interest.summary()}));
    // A reply quotes it to the other party, so it carries nobody's own link.
    let exchange = |to, contact: &EmailAddress, party: &str| {
        let notice = Letter::new(contact, json!({"interest": interest.summary(), "party": party}));
        let mut letter = letter(to);
        letter.contact = Some(contact.clone());
        letter.if_given_up = Some(("undelivered".into(), notice.into()));
        letter
    };
    let mut letters = Vec::new();
    for effect in effects {
        match (effect, buyer, seller) {
            (Effect::AskSeller, _, Some(seller)) => {
                let letter = letter(seller).with_link(ANSWER, id).with_link(REPORT, id);
                letters.push((QUESTION, letter.with_unsubscribe(SELLER, &interest.seller_handle)));
            }
            (Effect::SendReceipt, Some(buyer), _) => {
                letters.push(("receipt", letter(buyer).with_link(WITHDRAW, id)))
            }
            (Effect::TellBuyerItEnded, Some(buyer), _) => {
                letters.push(("ended", letter(buyer).with_link(WITHDRAW, id)))
            }
            (Effect::ExchangeContacts, Some(buyer), Some(seller)) => letters.extend([
                (BUYER_CONTACT, exchange(seller, buyer, "seller")),
                (SELLER_CONTACT, exchange(buyer, seller, "buyer")),
            ]),
            _ => return Ok(None),
        }
    }
    let records = letters.iter().map(|(kind, letter)| letter.record(secrets, kind, Some(id)));
    records.collect::<Result<_>>().map(Some)
}

pub(super) fn invitation(secrets: &Secrets, handle: &str, to: &EmailAddress) -> Result<MailRecord> {
    let letter = Letter::new(to, json!({})).with_unsubscribe(SELLER, handle);
    Ok(MailRecord { is_bulk: true, ..letter.record(secrets, INVITATION, None)? })
}
