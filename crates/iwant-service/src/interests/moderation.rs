//! The operator's means against abuse (§7): reports, blocks, and a pause.

use iwant_core::{Error, Result, Timestamp};
use iwant_store::interests::Digest;
use serde::Serialize;

use super::{EmailAddress, Interests, Problem};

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
}

impl Interests {
    /// Up to `limit` reports, the latest first.
    pub async fn reports(&self, limit: usize) -> Result<Vec<AbuseReport>> {
        let mut reports = Vec::new();
        for record in self.store.reported_interests(limit).await? {
            let interest = self.open(&record)?;
            reports.extend(interest.complaint.map(|complaint| AbuseReport {
                id: interest.id,
                reported_at: complaint.reported_at,
                seller: interest.offer.seller,
                title: interest.offer.title,
                url: interest.offer.url,
                message: interest.message,
                reason: complaint.reason,
                note: complaint.note,
            }));
        }
        Ok(reports)
    }

    /// Blocks or unblocks a buyer, named by their address or by the id of a report about them.
    ///
    /// # Errors
    ///
    /// `invalid_params` or `not_found` if it is neither.
    pub async fn set_blocked(&self, buyer: &str, is_blocked: bool) -> Result<()> {
        let person = if buyer.contains('@') {
            Some(self.person_digest(&buyer.parse()?))
        } else {
            self.store.interest(buyer.trim()).await?.and_then(|interest| interest.buyer)
        };
        let unknown =
            || Error::not_found("That is neither an e-mail address nor the id of a report.");
        Ok(self.store.set_blocked(&person.ok_or_else(unknown)?, is_blocked).await?)
    }

    /// Stops or resumes taking new interests. Those that sellers already have go on.
    pub async fn set_paused(&self, is_paused: bool) -> Result<()> {
        Ok(self.store.set_blocked(&self.everyone(), is_paused).await?)
    }

    /// Whether the flow is paused.
    pub async fn is_paused(&self) -> Result<bool> {
        Ok(self.store.is_blocked(&self.everyone()).await?)
    }

    /// What the operator has put in this buyer's way.
    pub(super) async fn obstacle(&self, buyer: &EmailAddress) -> Result<Option<Problem>> {
        if self.is_paused().await? {
            return Ok(Some(Problem::Paused));
        }
        Ok(self.store.is_blocked(&self.person_digest(buyer)).await?.then_some(Problem::Blocked))
    }

    fn everyone(&self) -> Digest {
        self.digest("everyone", "")
    }
}
