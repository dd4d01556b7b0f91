use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::kinds::words;
use crate::wire::{check_length, check_size};
use crate::{Amount, Error, JsonObject, Result, Timestamp, WantId, limits};

words! {
    /// What the buyer did with a match.
    #[non_exhaustive]
    OutcomeEvent {
        /// Saw it.
        Viewed = "viewed",
        /// Followed its link.
        Clicked = "clicked",
        /// Began to buy it.
        StartedCheckout = "started_checkout",
        /// Bought it, which fulfils the Want.
        Purchased = "purchased",
        /// Began to buy it, and stopped.
        Abandoned = "abandoned",
        /// Decided against it.
        NotPurchased = "not_purchased",
    }
}

/// An agent's report of what became of a match (§7).
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Outcome {
    /// The Want that the match answered.
    pub want_id: WantId,
    /// The match's id.
    pub match_id: String,
    /// What the buyer did.
    pub event: OutcomeEvent,
    /// Defaults to the Want's origin.agent_id.
    pub agent_id: Option<String>,
    /// When it happened. Defaults to now.
    pub timestamp: Option<Timestamp>,
    /// What was paid, in minor units. Required for purchased.
    pub value_cents: Option<Amount>,
    /// Anything else, such as a reason for not_purchased. Nothing that identifies the buyer.
    pub metadata: Option<JsonObject>,
}

impl Outcome {
    /// A report with nothing optional.
    pub fn new(want_id: WantId, match_id: impl Into<String>, event: OutcomeEvent) -> Self {
        let match_id = match_id.into();
        Self {
            want_id,
            match_id,
            event,
            agent_id: None,
            timestamp: None,
            value_cents: None,
            metadata: None,
        }
    }

    /// Checks the report against the protocol and the stated limits.
    ///
    /// # Errors
    ///
    /// An `invalid_params` error that names the first wrong field and its fix.
    pub fn validate(&self) -> Result<()> {
        if self.match_id.trim().is_empty() {
            return Err(Error::invalid("match_id", "is empty; send the id of one of the matches"));
        }
        check_length("match_id", &self.match_id, limits::NAME_CHARS)?;
        if self.event == OutcomeEvent::Purchased && self.value_cents.is_none() {
            let problem = "is required for purchased; send what was paid, in minor units";
            return Err(Error::invalid("value_cents", problem));
        }
        check_size("metadata", &self.metadata)
    }
}
