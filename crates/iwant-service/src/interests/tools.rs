//! The three tools (§3).

use std::sync::Arc;

use iwant_core::{Error, Result, text};
use iwant_offer::wire::{ByCode, ExpressInterest, InterestReply, OfferRef, Reason};
use iwant_offer::{Event, InterestState, Status};
use iwant_store::interests::Saved;
use iwant_store::listings::SourcedListing;

use super::interest::{Interest, Offer};
use super::limits::DAY;
use super::{Interests, Link, sellers};
use crate::Call;
use crate::operation::{Effect, Method, Operation};

pub(super) const EXPRESS: &str = "intent_express_interest";
pub(super) const GET: &str = "intent_get_interest";
pub(super) const WITHDRAW: &str = "intent_withdraw_interest";
pub(super) const TITLE_CHARS: usize = 300;
/// The purpose of the token that is an `interestCode`.
const CODE: &str = "code";

const ABOUT_EXPRESS: &str = "Tells a seller that the person is interested in an offer, once the person asks you to. \
    Give them the returned confirmUrl, and never open or fill it in yourself: nothing is sent until they confirm \
    there, and contacts are exchanged by e-mail only if the seller accepts too. Send no name, contact or price. \
    Example: {\"offerUrl\": \"https://shop.example/offers/shop/17\", \"message\": \"Is it still available?\"}";
const ABOUT_GET: &str = "Reads the status of an interest. It never returns a contact: after contact_shared, that is in the \
    person's inbox. Example: {\"interestCode\": \"the code from intent_express_interest\"}";
const ABOUT_WITHDRAW: &str = "Takes an interest back for good. After contact_shared it changes nothing. \
    Example: {\"interestCode\": \"the code from intent_express_interest\"}";

impl Interests {
    /// The three tools, and the operator's routes for sellers.
    pub fn operations(self: &Arc<Self>) -> impl Iterator<Item = Operation> + use<> {
        // A code travels in the body, since proxies log paths.
        let tools = [
            Operation::new(EXPRESS, ABOUT_EXPRESS, self, Self::express)
                .route(Method::Post, "/interests"),
            Operation::new(GET, ABOUT_GET, self, Self::get)
                .route(Method::Post, "/interests/status")
                .effect(Effect::Reads),
            Operation::new(WITHDRAW, ABOUT_WITHDRAW, self, Self::withdraw)
                .route(Method::Post, "/interests/withdraw")
                .effect(Effect::Destroys),
        ];
        tools.into_iter().chain(sellers::operations(self))
    }

    async fn express(&self, call: Call, request: ExpressInterest) -> Result<InterestReply> {
        let message = request.screened_message()?;
        if let Some(holder) = self.holder_of(&request.offer_url) {
            return self.forward(&call, holder, &request).await;
        }
        if !self.is_own_host(&request.offer_url) {
            let problem = "is on a host whose offers this server does not hold. Use a match's \
                x_iwant_offer_url; for a match without one, show the person its page.";
            return Err(Error::invalid("offerUrl", problem));
        }
        let refuse =
            |reason| Ok(InterestReply::not_available(reason, request.offer_url.to_string()));
        let found = self.listing_at(&request.offer_url).await?;
        let Some(SourcedListing { source, listing }) =
            found.filter(|found| found.listing.in_stock != Some(false))
        else {
            return refuse(Reason::OfferNotFound);
        };
        let Some(seller) = self.reachable_seller(&listing).await? else {
            return refuse(Reason::SellerNotReachable);
        };
        if !self.admits(&call).await? {
            return refuse(Reason::LimitReached);
        }
        let Some(url) = self.offer_url(&source, &listing).await? else {
            return refuse(Reason::OfferNotFound);
        };
        let title = text::clean_line(&listing.title, TITLE_CHARS);
        let interest = Interest {
            id: self.new_id(),
            version: 0,
            state: InterestState::expressed(self.context.now(), call.is_test),
            offer: Offer { source, source_id: listing.source_id, seller: seller.id, url, title },
            message,
            written_by: request.written_by.unwrap_or_default(),
            seller_handle: seller.handle,
            buyer: None,
            complaint: None,
        };
        self.store.create_interest(&self.record(&interest)?).await?;
        let Interest { id, offer, state, .. } = interest;
        let offer = OfferRef { url: offer.url, title: Some(offer.title) };
        Ok(InterestReply::expressed(
            offer,
            self.token(CODE, &id),
            self.link(Link::Confirm, &id).into(),
            state.due_at(),
        ))
    }

    async fn get(&self, call: Call, ByCode { interest_code }: ByCode) -> Result<InterestReply> {
        match self.id_in(CODE, &interest_code) {
            Some(id) => Ok(reply(self.settled(id).await?)),
            None => self.forward_by_code(&call, GET, &interest_code).await,
        }
    }

    async fn withdraw(
        &self,
        call: Call,
        ByCode { interest_code }: ByCode,
    ) -> Result<InterestReply> {
        match self.id_in(CODE, &interest_code) {
            Some(id) => Ok(reply(self.act(id, Event::Withdrawn).await?)),
            None => self.forward_by_code(&call, WITHDRAW, &interest_code).await,
        }
    }

    /// Whether one more interest is taken from this caller, which then counts.
    pub(super) async fn admits(&self, call: &Call) -> Result<bool> {
        let quota =
            self.caller_quota("caller", call.address, self.policy.limits.per_caller_per_day, DAY);
        Ok(!self.is_paused().await?
            && self.store.use_quotas(quota.as_slice(), &[], self.context.now()).await?
                == Saved::Done)
    }
}

fn reply(interest: Option<Interest>) -> InterestReply {
    let Some(Interest { state, offer, .. }) = interest else { return InterestReply::not_found() };
    let mut reply = InterestReply::found(state.status(), OfferRef { url: offer.url, title: None });
    reply.updated_at = Some(state.updated_at());
    reply.respond_by = (state.status() == Status::SentToSeller).then(|| state.due_at());
    reply
}
