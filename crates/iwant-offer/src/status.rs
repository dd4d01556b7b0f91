use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where an interest stands (§4).
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// The person has yet to confirm it on the holder's page.
    AwaitingBuyerConfirmation,
    /// The seller has it, without the buyer's contact.
    SentToSeller,
    /// Both said yes, and each was mailed the other's contact.
    ContactShared,
    /// The seller said no, or stopped taking interests.
    SellerDeclined,
    /// The seller did not answer in time.
    NoResponse,
    /// The offer was taken down.
    OfferGone,
    /// The person did not confirm it in time.
    Expired,
    /// The person or their agent took it back.
    Withdrawn,
}

impl Status {
    /// Every status, the open ones first.
    #[doc(hidden)]
    pub const ALL: [Self; 8] = [
        Self::AwaitingBuyerConfirmation,
        Self::SentToSeller,
        Self::ContactShared,
        Self::SellerDeclined,
        Self::NoResponse,
        Self::OfferGone,
        Self::Expired,
        Self::Withdrawn,
    ];

    /// Whether it can never change again.
    pub const fn is_final(self) -> bool {
        !matches!(self, Self::AwaitingBuyerConfirmation | Self::SentToSeller)
    }

    /// The word on the wire.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::AwaitingBuyerConfirmation => "awaiting_buyer_confirmation",
            Self::SentToSeller => "sent_to_seller",
            Self::ContactShared => "contact_shared",
            Self::SellerDeclined => "seller_declined",
            Self::NoResponse => "no_response",
            Self::OfferGone => "offer_gone",
            Self::Expired => "expired",
            Self::Withdrawn => "withdrawn",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}
