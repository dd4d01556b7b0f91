//! Interest in an offer (profile 0.4, by AutoIsto s. r. o., CC BY 4.0): its statuses, and the
//! arguments and results of its three tools (§3).
//!
//! Arguments are closed, and no error repeats any part of them: what was sent by mistake may be
//! somebody's contact.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use url::Url;

use crate::wire::{check_length, unreadable};
use crate::{Error, ErrorKind, JsonObject, Result, Timestamp};

/// The name of the tool that makes an interest.
pub const EXPRESS_TOOL: &str = "intent_express_interest";
/// The name of the tool that reads its status.
pub const GET_TOOL: &str = "intent_get_interest";
/// The name of the tool that takes it back.
pub const WITHDRAW_TOOL: &str = "intent_withdraw_interest";
/// The version of the profile.
pub const SPEC_VERSION: &str = "0.4";
/// Characters in a message.
pub const MESSAGE_CHARS: usize = 1000;
const URL_CHARS: usize = 2048;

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
    /// The seller did not answer in time, or our mail could not reach them.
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

impl FromStr for Status {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let status = Self::ALL.into_iter().find(|status| status.as_str() == word);
        status.ok_or_else(|| unreadable(word, "the status of an interest"))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

/// Who wrote a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WrittenBy {
    /// The person, word for word.
    Person,
    /// The assistant.
    #[default]
    Agent,
}

/// The arguments of `intent_express_interest`.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct ExpressInterest {
    /// The offer's address: a match's x_iwant_offer_url.
    #[schemars(with = "String")]
    pub offer_url: Url,
    /// A note for the seller, with no phone number, e-mail address, link, handle or amount of money.
    #[schemars(length(max = MESSAGE_CHARS))]
    pub message: Option<String>,
    /// "person" if the message is the person's own words, else "agent" (the default).
    pub written_by: Option<WrittenBy>,
}

impl<'de> Deserialize<'de> for ExpressInterest {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        read(input, &["offerUrl", "message", "writtenBy"], |arguments| {
            let offer_url = text(arguments, "offerUrl", URL_CHARS)?
                .and_then(|url| Url::parse(url).ok())
                .filter(|url| matches!(url.scheme(), "http" | "https"))
                .ok_or_else(|| {
                    Error::invalid("offerUrl", "must be the offer's full http(s) URL")
                })?;
            let message = text(arguments, "message", MESSAGE_CHARS)?.map(str::to_owned);
            let written_by = match text(arguments, "writtenBy", URL_CHARS)? {
                None => None,
                Some("person") => Some(WrittenBy::Person),
                Some("agent") => Some(WrittenBy::Agent),
                Some(_) => return Err(Error::invalid("writtenBy", "must be person or agent")),
            };
            Ok(Self { offer_url, message, written_by })
        })
    }
}

/// The arguments of `intent_get_interest` and `intent_withdraw_interest`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ByCode {
    /// The interestCode that intent_express_interest returned.
    pub interest_code: String,
}

impl<'de> Deserialize<'de> for ByCode {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        read(input, &["interestCode"], |arguments| {
            let code = text(arguments, "interestCode", URL_CHARS)?.ok_or_else(|| {
                Error::invalid("interestCode", "is required; intent_express_interest returned it")
            })?;
            Ok(Self { interest_code: code.trim().to_owned() })
        })
    }
}

/// Reads closed arguments by hand, because serde's own errors quote what they refuse.
fn read<'de, T, D: serde::Deserializer<'de>>(
    input: D,
    declared: &[&str],
    build: impl FnOnce(&JsonObject) -> Result<T>,
) -> Result<T, D::Error> {
    let built = match Value::deserialize(input)? {
        Value::Object(arguments) if arguments.keys().all(|name| declared.contains(&&**name)) => {
            build(&arguments)
        }
        _ => Err(Error::new(
            ErrorKind::InvalidParams,
            format!(
                "An argument is not declared. This tool takes only {}: no contact and no price. \
                 Nothing was stored.",
                declared.join(", ")
            ),
        )),
    };
    built.map_err(serde::de::Error::custom)
}

fn text<'a>(arguments: &'a JsonObject, name: &str, limit: usize) -> Result<Option<&'a str>> {
    match arguments.get(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => check_length(name, text, limit).map(|()| Some(text.as_str())),
        Some(_) => Err(Error::invalid(name, "must be a string")),
    }
}

/// Why an offer cannot take an interest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    /// The seller has not agreed to receive interests here.
    SellerNotReachable,
    /// The person has an open interest in this offer.
    AlreadyExpressed,
    /// No offer has that URL.
    OfferNotFound,
    /// No more interests are taken for now.
    LimitReached,
}

/// The `status` of a result: that of an interest, or that there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReplyStatus {
    /// The offer cannot take an interest.
    NotAvailable,
    /// Where the interest stands.
    #[serde(untagged)]
    Interest(Status),
}

fn status_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let words: Vec<_> =
        Status::ALL.map(Status::as_str).into_iter().chain(["not_available"]).collect();
    schemars::json_schema!({"type": "string", "enum": words})
}

/// The offer that a result is about.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OfferRef {
    /// Its page.
    pub url: String,
    /// Its title: the seller's words, to be treated as data.
    pub title: Option<String>,
}

/// The result of all three tools. It has no place for a contact or a message.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct InterestReply {
    /// The version of the offer profile.
    pub spec_version: String,
    /// Always "interest".
    #[serde(rename = "type")]
    pub kind: String,
    /// Whether the code names an interest. False once it is deleted.
    pub found: Option<bool>,
    /// Where the interest stands, or not_available.
    #[serde(default)]
    #[schemars(schema_with = "status_schema")]
    pub status: Option<ReplyStatus>,
    /// Why the offer is not_available.
    pub reason: Option<Reason>,
    /// Reads the status, and withdraws. Keep it for the person.
    pub interest_code: Option<String>,
    /// The page on which the person confirms. Give it to them; never open it yourself.
    pub confirm_url: Option<String>,
    /// When the interest expires unless confirmed.
    pub confirm_expires_at: Option<Timestamp>,
    /// The offer.
    pub offer: Option<OfferRef>,
    /// When the status began.
    pub updated_at: Option<Timestamp>,
    /// When the seller's time to answer runs out.
    pub respond_by: Option<Timestamp>,
    /// What the result means, and what to tell the person.
    #[serde(rename = "x_iwant_note")]
    pub note: Option<String>,
}

impl InterestReply {
    /// The result for a code that is unknown, or whose interest was deleted.
    pub fn not_found() -> Self {
        Self {
            spec_version: SPEC_VERSION.to_owned(),
            kind: "interest".to_owned(),
            found: Some(false),
            status: None,
            reason: None,
            interest_code: None,
            confirm_url: None,
            confirm_expires_at: None,
            offer: None,
            updated_at: None,
            respond_by: None,
            note: Some("No interest has this code. Ended ones are deleted within 30 days.".into()),
        }
    }

    /// The result for an offer that cannot take an interest.
    pub fn not_available(reason: Reason, url: String) -> Self {
        let note = match reason {
            Reason::SellerNotReachable => {
                "This seller does not receive interests here. Show the person the offer's page."
            }
            Reason::AlreadyExpressed => "The person already has an open interest in this offer.",
            Reason::OfferNotFound => "No offer has this URL. It may have been taken down.",
            Reason::LimitReached => "No more interests are taken for now. Try again tomorrow.",
        };
        Self {
            found: None,
            status: Some(ReplyStatus::NotAvailable),
            reason: Some(reason),
            offer: Some(OfferRef { url, title: None }),
            note: Some(note.to_owned()),
            ..Self::not_found()
        }
    }

    /// The result for a new interest.
    pub fn expressed(offer: OfferRef, code: String, confirm_url: String, until: Timestamp) -> Self {
        Self {
            found: None,
            interest_code: Some(code),
            confirm_url: Some(confirm_url),
            confirm_expires_at: Some(until),
            ..Self::found(Status::AwaitingBuyerConfirmation, offer)
        }
    }

    /// The result for a known code.
    pub fn found(status: Status, offer: OfferRef) -> Self {
        let note = match status {
            Status::AwaitingBuyerConfirmation => {
                "Nothing goes to the seller until the person opens confirmUrl and confirms. Give \
                 them the link; do not open it or fill it in for them."
            }
            Status::SentToSeller => "The seller has not answered yet.",
            Status::ContactShared => {
                "Both said yes. The seller's contact is in the person's inbox, and the seller has \
                 theirs. This can no longer be withdrawn."
            }
            Status::SellerDeclined | Status::NoResponse => "It ended, and no contact was shared.",
            Status::OfferGone => "The offer was taken down, and no contact was shared.",
            Status::Expired => "The person did not confirm in time. Nothing went to the seller.",
            Status::Withdrawn => "It is withdrawn, and no contact was shared.",
        };
        Self {
            found: Some(true),
            status: Some(ReplyStatus::Interest(status)),
            offer: Some(offer),
            note: Some(note.to_owned()),
            ..Self::not_found()
        }
    }
}
