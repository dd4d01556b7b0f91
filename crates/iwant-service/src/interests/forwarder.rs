//! Relaying the tools to the server that holds an offer (§8).
//!
//! A holder's reply is never passed on as it came. It is checked, and rebuilt from the few fields
//! that the profile defines.

use std::sync::Arc;
use std::time::Duration;

use iwant_core::interest::{
    EXPRESS_TOOL, ExpressInterest, InterestReply, OfferRef, Reason, ReplyStatus, Status,
};
use iwant_core::{Error, Result, text};
use iwant_offer::{CONFIRMATION_TIME, HolderClient};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::Interests;
use super::offers::is_on;
use super::record::TITLE_CHARS;
use crate::Call;

/// §8 allows 60 days; the two to spare cover a worker that is down for a weekend.
const KEPT_FOR: Duration = Duration::from_hours(58 * 24);
/// The purpose of our own code, and of what is sealed under it.
const FORWARD: &str = "forward";

/// Another server, which holds the offers on one host.
#[derive(Clone, Debug)]
pub struct Holder {
    /// The host, with its port unless that is 443.
    pub host: String,
    /// Whether it has asked to be forwarded to.
    pub has_asked: bool,
    /// The way to it.
    pub client: Arc<dyn HolderClient>,
}

/// All that a forwarder keeps.
#[derive(Serialize, Deserialize)]
struct Forward {
    host: String,
    code: String,
    offer_url: String,
}

impl Interests {
    pub(super) fn holder_of(&self, offer_url: &Url) -> Option<&Holder> {
        self.policy.holders.iter().find(|holder| is_on(offer_url, &holder.host))
    }

    pub(super) async fn forward(
        &self,
        call: &Call,
        holder: &Holder,
        request: &ExpressInterest,
    ) -> Result<InterestReply> {
        let offer_url = request.offer_url.to_string();
        if !holder.has_asked || !holder.declares_offer().await? {
            return Ok(InterestReply::not_available(Reason::SellerNotReachable, offer_url));
        }
        if !self.admits(call).await? {
            return Ok(InterestReply::not_available(Reason::LimitReached, offer_url));
        }
        let mut theirs = holder.client.call(EXPRESS_TOOL, json!(request), call.is_test).await?;
        // A holder may have reasons of its own, whose words we would have to pass on unread.
        let reason = theirs.as_object_mut().and_then(|fields| fields.remove("reason"));
        let reason = reason.and_then(|reason| serde_json::from_value(reason).ok());
        let theirs = holder.read(theirs)?;
        if theirs.status == Some(ReplyStatus::NotAvailable) {
            return Ok(InterestReply::not_available(
                reason.unwrap_or(Reason::SellerNotReachable),
                offer_url,
            ));
        }
        let confirm_url = theirs
            .confirm_url
            .as_deref()
            .and_then(text::web_link)
            .and_then(|url| Url::parse(&url).ok());
        let confirm_url =
            confirm_url.filter(|url| url.scheme() == "https" && is_on(url, &holder.host));
        let confirm_url = confirm_url
            .ok_or_else(|| holder.fault("a confirmUrl that is not https on its own host"))?;
        let is_new =
            theirs.status == Some(ReplyStatus::Interest(Status::AwaitingBuyerConfirmation));
        let code = theirs.interest_code.filter(|code| is_new && code.len() <= 2048);
        let code = code.ok_or_else(|| holder.fault("no code of a new interest"))?;

        let (id, now) = (self.secrets.new_id(), self.context.now());
        let kept = Forward { host: holder.host.clone(), code, offer_url: offer_url.clone() };
        self.store.create_forward(&id, &self.secrets.seal(FORWARD, &kept)?, now + KEPT_FOR).await?;
        let title = theirs
            .offer
            .and_then(|offer| offer.title)
            .map(|title| text::clean_line(&title, TITLE_CHARS));
        let until = theirs.confirm_expires_at.unwrap_or(now + CONFIRMATION_TIME);
        Ok(InterestReply::expressed(
            OfferRef { url: offer_url, title },
            self.secrets.token(FORWARD, &id),
            confirm_url.into(),
            until,
        ))
    }

    /// Relays a call about an interest that we forwarded. A person can still withdraw one after
    /// its holder has taken back its request.
    pub(super) async fn forward_by_code(
        &self,
        call: &Call,
        tool: &str,
        code: &str,
    ) -> Result<InterestReply> {
        let Some(id) = self.secrets.id_in(FORWARD, code) else {
            return Ok(InterestReply::not_found());
        };
        let Some(sealed) = self.store.forward(id, self.context.now()).await? else {
            return Ok(InterestReply::not_found());
        };
        let Forward { host, code, offer_url } = self.secrets.unseal(FORWARD, &sealed)?;
        let holder = self.policy.holders.iter().find(|holder| holder.host == host);
        let holder = holder.ok_or_else(|| {
            Error::not_found("This server no longer forwards to the holder of that interest.")
        })?;

        let theirs = holder
            .read(holder.client.call(tool, json!({"interestCode": code}), call.is_test).await?)?;
        let status = match (theirs.found, theirs.status) {
            (Some(false), _) => return Ok(InterestReply::not_found()),
            (_, Some(ReplyStatus::Interest(status))) => status,
            _ => return Err(holder.fault("no status")),
        };
        let mut reply = InterestReply::found(status, OfferRef { url: offer_url, title: None });
        (reply.updated_at, reply.respond_by) = (theirs.updated_at, theirs.respond_by);
        Ok(reply)
    }
}

impl Holder {
    async fn declares_offer(&self) -> Result<bool> {
        let descriptor = self.client.descriptor().await?;
        Ok(descriptor["profiles"]
            .as_array()
            .is_some_and(|profiles| profiles.contains(&json!("offer"))))
    }

    fn read(&self, result: Value) -> Result<InterestReply> {
        serde_json::from_value(result).map_err(|_| self.fault("a result that is no interest"))
    }

    fn fault(&self, what: &str) -> Error {
        Error::unavailable(format_args!("the holder {} sent {what}", self.host))
    }
}
