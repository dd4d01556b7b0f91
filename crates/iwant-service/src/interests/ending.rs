//! What an embedder is told of an interest that has ended.

use iwant_core::interest::Status;
use iwant_core::{ListingName, Result, Timestamp};
use iwant_store::interests::InterestRecord;

use super::Interests;
use super::record::Interest;
use super::tools::CODE;

/// An interest that has ended. It holds no contact and no message.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EndedInterest {
    /// Its id, as the operator's commands show it.
    pub id: String,
    /// The `interestCode` that its agent was given.
    pub code: String,
    /// How it ended.
    pub status: Status,
    /// When.
    pub ended_at: Timestamp,
    /// The offer.
    pub listing: ListingName,
    /// The seller's id.
    pub seller: String,
}

impl Interests {
    /// There is none for a test.
    pub(crate) fn ending(&self, record: &InterestRecord) -> Result<Option<EndedInterest>> {
        let Interest { id, state, offer, .. } = self.open(record)?;
        Ok((!state.is_test()).then(|| EndedInterest {
            code: self.secrets.token(CODE, &id),
            id,
            status: state.status(),
            ended_at: state.updated_at(),
            listing: ListingName { source: offer.source, source_id: offer.source_id },
            seller: offer.seller,
        }))
    }
}
