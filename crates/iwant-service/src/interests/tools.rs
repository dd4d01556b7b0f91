//! The three tools (§3).

use std::sync::Arc;

use iwant_core::interest::{
    ByCode, EXPRESS_TOOL, ExpressInterest, GET_TOOL, InterestReply, OfferRef, Reason, Status,
    WITHDRAW_TOOL, WrittenBy,
};
use iwant_core::{Error, Result, text};
use iwant_offer::{Event, InterestState, screened_message};
use iwant_store::listings::SourcedListing;

use super::letters::{BUYER_CONTACT, CONFIRM, SELLER_CONTACT};
use super::record::{Interest, Offer, TITLE_CHARS};
use super::{Interests, sellers};
use crate::Call;
use crate::operation::{Effect, Method, Operation};

/// The purpose of the token that is an `interestCode`.
pub(super) const CODE: &str = "code";
const UNDELIVERED: &str = "Both said yes, but a mail with a contact could not be delivered. The person's \
    inbox, or the page at confirmUrl, says whose. This can no longer be withdrawn.";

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
            Operation::new(EXPRESS_TOOL, ABOUT_EXPRESS, self, Self::express)
                .route(Method::Post, "/interests")
                .reaches_outside(),
            Operation::new(GET_TOOL, ABOUT_GET, self, Self::get)
                .route(Method::Post, "/interests/status")
                .effect(Effect::Reads),
            Operation::new(WITHDRAW_TOOL, ABOUT_WITHDRAW, self, Self::withdraw)
                .route(Method::Post, "/interests/withdraw")
                .effect(Effect::Destroys)
                .reaches_outside(),
        ];
        tools.into_iter().chain(sellers::operations(self))
    }

    async fn express(&self, call: Call, request: ExpressInterest) -> Result<InterestReply> {
        let message = screened_message(request.message.as_deref().unwrap_or_default())?;
        if let Some(holder) = self.holder_of(&request.offer_url) {
            return self.forward(&call, holder, &request).await;
        }
        if !self.is_own_host(&request.offer_url) {
            let problem = "is on a host whose offers this server does not hold. Use a match's \
                x_iwant_offer_url; for a match without one, show the person its page.";
            return Err(Error::invalid("offerUrl", problem));
        }
        let found = self.listing_at(&request.offer_url).await?;
        let draft = match self.draft(&call, found).await? {
            Ok(draft) => draft,
            Err(reason) => {
                return Ok(InterestReply::not_available(reason, request.offer_url.to_string()));
            }
        };
        let written_by = request.written_by.unwrap_or_default();
        let interest = Interest { message, written_by, ..draft };
        self.store.create_interest(&self.record(&interest)?).await?;
        let Interest { id, offer, state, .. } = interest;
        let offer = OfferRef { url: offer.url, title: Some(offer.title) };
        Ok(InterestReply::expressed(
            offer,
            self.secrets.token(CODE, &id),
            self.secrets.link(CONFIRM, &id).into(),
            state.due_at(),
        ))
    }

    /// A new interest in an offer, as yet without a message, or why there can be none.
    pub(super) async fn draft(
        &self,
        call: &Call,
        found: Option<SourcedListing>,
    ) -> Result<Result<Interest, Reason>> {
        let Some(SourcedListing { source, listing }) =
            found.filter(|found| found.listing.in_stock != Some(false))
        else {
            return Ok(Err(Reason::OfferNotFound));
        };
        let Some(seller) = self.reachable_seller(&listing).await? else {
            return Ok(Err(Reason::SellerNotReachable));
        };
        if !self.admits(call).await? {
            return Ok(Err(Reason::LimitReached));
        }
        let Some(url) = self.offer_url(&source, &listing).await? else {
            return Ok(Err(Reason::OfferNotFound));
        };
        let title = text::clean_line(&listing.title, TITLE_CHARS);
        Ok(Ok(Interest {
            id: self.secrets.new_id(),
            version: 0,
            state: InterestState::expressed(self.context.now(), call.is_test),
            offer: Offer { source, source_id: listing.source_id, seller: seller.id, url, title },
            message: None,
            written_by: WrittenBy::Person,
            is_direct: false,
            seller_handle: seller.handle,
            applicant: None,
            buyer: None,
            complaint: None,
            is_erased: false,
        }))
    }

    async fn get(&self, call: Call, ByCode { interest_code }: ByCode) -> Result<InterestReply> {
        match self.secrets.id_in(CODE, &interest_code) {
            Some(id) => self.reply(self.current(id).await?).await,
            None => self.forward_by_code(&call, GET_TOOL, &interest_code).await,
        }
    }

    async fn withdraw(
        &self,
        call: Call,
        ByCode { interest_code }: ByCode,
    ) -> Result<InterestReply> {
        match self.secrets.id_in(CODE, &interest_code) {
            Some(id) => self.reply(self.act(id, Event::Withdrawn).await?).await,
            None => self.forward_by_code(&call, WITHDRAW_TOOL, &interest_code).await,
        }
    }

    async fn reply(&self, interest: Option<Interest>) -> Result<InterestReply> {
        let Some(Interest { id, state, offer, is_erased: false, .. }) = interest else {
            return Ok(InterestReply::not_found());
        };
        let mut reply =
            InterestReply::found(state.status(), OfferRef { url: offer.url, title: None });
        reply.updated_at = Some(state.updated_at());
        reply.respond_by = (state.status() == Status::SentToSeller).then(|| state.due_at());
        if state.status() == Status::ContactShared
            && self.is_given_up(&id, &[BUYER_CONTACT, SELLER_CONTACT]).await?
        {
            reply.note = Some(UNDELIVERED.into());
        }
        Ok(reply)
    }
}
