//! The operator's means against abuse (§7): reports, blocks, and a pause.

use iwant_core::{Error, Result, Timestamp};
use iwant_mail::EmailAddress;
use iwant_store::people::{Block, Digest};
use serde::Serialize;

use super::record::Interest;
use super::{DAY, Interests};
use crate::Call;
use crate::people::Problem;

/// A seller's report of a message. It holds no contact.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AbuseReport {
    /// The interest's id, by which its buyer can be blocked.
    pub id: String,
    /// When it was made.
    pub reported_at: Timestamp,
    /// The seller's id.
    pub seller: String,
    /// The offer's title.
    pub title: String,
    /// The offer's page.
    pub url: String,
    /// The buyer's message.
    pub message: Option<String>,
    /// `abusive`, `fraud`, `spam` or `other`.
    pub reason: String,
    /// The seller's own words.
    pub note: String,
    /// Whether the operator has blocked its buyer.
    pub is_blocked: bool,
}

/// A block on a buyer. It holds no contact.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BlockedBuyer {
    /// By which it is lifted.
    pub id: String,
    /// The one seller that they are kept from. Without one, they are kept from all.
    pub seller: Option<String>,
    /// The id of the report that led to it.
    pub report: Option<String>,
    /// When it began, if that was recorded.
    pub since: Option<Timestamp>,
}

impl Interests {
    /// Up to `limit` reports, the latest first.
    pub async fn reports(&self, limit: usize) -> Result<Vec<AbuseReport>> {
        let mut reports = Vec::new();
        for record in self.store.reported_interests(limit).await? {
            let interest = self.open(&record)?;
            let is_blocked = self.store.is_blocked(&self.buyer_of(&interest)).await?;
            reports.extend(interest.complaint.map(|complaint| AbuseReport {
                id: interest.id,
                reported_at: complaint.reported_at,
                seller: interest.offer.seller,
                title: interest.offer.title,
                url: interest.offer.url,
                message: interest.message,
                reason: complaint.reason,
                note: complaint.note,
                is_blocked,
            }));
        }
        Ok(reports)
    }

    /// Up to `limit` blocks, the latest first.
    pub async fn blocks(&self, limit: usize) -> Result<Vec<BlockedBuyer>> {
        let blocks = self.store.blocks(limit).await?.into_iter();
        let shown = |Block { subject, seller, report, since }| BlockedBuyer {
            id: hex::encode(subject),
            seller,
            report,
            since,
        };
        Ok(blocks.filter(|block| block.subject != self.everyone()).map(shown).collect())
    }

    /// Blocks or unblocks a buyer, named by their address, by the id of a report about them, or by
    /// the id of a block.
    ///
    /// # Errors
    ///
    /// `invalid_params` or `not_found` if it is none of these.
    pub async fn set_blocked(&self, buyer: &str, is_blocked: bool) -> Result<()> {
        let (buyer, mut block) = (buyer.trim(), Digest::default());
        let (subjects, report) = if buyer.contains('@') {
            (self.secrets.person_lookups(&buyer.parse()?), None)
        } else if hex::decode_to_slice(buyer, &mut block).is_ok() {
            (vec![block], None)
        } else {
            let interest =
                self.store.interest(buyer).await?.map(|it| self.open(&it)).transpose()?;
            (interest.map(|it| self.buyer_of(&it)).unwrap_or_default(), Some(buyer.to_owned()))
        };
        let unknown = "That is neither an e-mail address nor the id of a report or a block.";
        let &subject = subjects.first().ok_or_else(|| Error::not_found(unknown))?;
        if !is_blocked {
            return Ok(self.store.unblock(&subjects).await?);
        }
        Ok(self
            .store
            .block(&Block { subject, seller: None, report, since: Some(self.context.now()) })
            .await?)
    }

    /// Stops or resumes taking new interests. Those that sellers already have go on.
    pub async fn set_paused(&self, is_paused: bool) -> Result<()> {
        self.set_blocked(&hex::encode(self.everyone()), is_paused).await
    }

    /// Whether the flow is paused.
    pub async fn is_paused(&self) -> Result<bool> {
        Ok(self.store.is_blocked(&[self.everyone()]).await?)
    }

    /// Whether one more interest is taken from this caller, which then counts.
    pub(super) async fn admits(&self, call: &Call) -> Result<bool> {
        let quota = self.secrets.caller_quota(
            "caller",
            call.address,
            self.policy.limits.per_caller_per_day,
            DAY,
        );
        Ok(!self.is_paused().await?
            && self.store.use_quotas(quota.as_slice(), &[], self.context.now()).await?.is_none())
    }

    /// Keeps the buyer of a reported interest from writing to its seller again.
    pub(super) async fn keep_from_seller(
        &self,
        Interest { id, offer, buyer, .. }: &Interest,
    ) -> Result<()> {
        let Some(buyer) = buyer else { return Ok(()) };
        let block = Block {
            subject: self.pair(&buyer.email, &offer.seller),
            seller: Some(offer.seller.clone()),
            report: Some(id.clone()),
            since: Some(self.context.now()),
        };
        Ok(self.store.block(&block).await?)
    }

    /// What the operator has put in this buyer's way, or the seller under any of their ids.
    pub(super) async fn obstacle(
        &self,
        buyer: &EmailAddress,
        interest: &Interest,
    ) -> Result<Option<Problem>> {
        if self.store.is_blocked(&self.secrets.person_lookups(buyer)).await? {
            return Ok(Some(Problem::Blocked));
        }
        let Some(seller) = self.store.seller_by_handle(&interest.seller_handle).await? else {
            return Ok(None);
        };
        let sellers = self.store.sellers_by_address(&seller.address).await?;
        let pairs: Vec<_> = sellers.iter().map(|seller| self.pair(buyer, &seller.id)).collect();
        Ok(self.store.is_blocked(&pairs).await?.then_some(Problem::NotForThisSeller))
    }

    fn buyer_of(&self, Interest { buyer, complaint, .. }: &Interest) -> Vec<Digest> {
        match buyer {
            Some(buyer) => self.secrets.person_lookups(&buyer.email),
            None => complaint.iter().filter_map(|complaint| complaint.erased_buyer).collect(),
        }
    }

    fn pair(&self, buyer: &EmailAddress, seller: &str) -> Digest {
        self.secrets.digest("buyer and seller", &format!("{} {seller}", buyer.inbox()))
    }

    fn everyone(&self) -> Digest {
        self.secrets.digest("everyone", "")
    }
}
