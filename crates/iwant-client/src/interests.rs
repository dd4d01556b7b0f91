//! The three tools of the offer profile. They need no key.

use iwant_core::interest::{EXPRESS_TOOL, GET_TOOL, InterestReply, WITHDRAW_TOOL, WrittenBy};
use serde_json::json;

use crate::retry::Repeat::{Harmful, Harmless};
use crate::{Client, Result};

impl Client {
    /// Tells the holder of an offer that a person is interested, with a message if there is one.
    ///
    /// Give the reply's `confirm_url` to the person, and never open it for them. The profile has
    /// no idempotency token, so the call is not repeated after a lost reply.
    pub async fn express_interest(
        &self,
        offer_url: &str,
        message: Option<(&str, WrittenBy)>,
    ) -> Result<InterestReply> {
        let arguments = match message {
            Some((text, by)) => json!({"offerUrl": offer_url, "message": text, "writtenBy": by}),
            None => json!({"offerUrl": offer_url}),
        };
        self.tool(EXPRESS_TOOL, Harmful, &arguments).await
    }

    /// Reads where an interest stands.
    pub async fn get_interest(&self, code: &str) -> Result<InterestReply> {
        self.tool(GET_TOOL, Harmless, &json!({"interestCode": code})).await
    }

    /// Takes an interest back, unless the contacts were already exchanged.
    pub async fn withdraw_interest(&self, code: &str) -> Result<InterestReply> {
        self.tool(WITHDRAW_TOOL, Harmless, &json!({"interestCode": code})).await
    }
}
