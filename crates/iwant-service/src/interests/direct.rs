//! "I'm interested" on an offer's page. It does what an agent's call does, and leads to the same page.

use std::sync::Arc;

use async_trait::async_trait;
use iwant_core::Result;
use iwant_core::interest::{MESSAGE_CHARS, Reason};
use iwant_offer::{Forbidden, clean_message, screen, screened_message};
use iwant_store::listings::SourcedListing;
use serde_json::json;

use super::Interests;
use super::letters::{CONFIRM, START};
use super::record::Interest;
use crate::Call;
use crate::people::{Flow, Form, Notice, Page, Problem, Visit};

pub(super) struct StartPage(pub(super) Arc<Interests>);

#[async_trait]
impl Flow for StartPage {
    fn route(&self) -> String {
        START.route()
    }

    /// The form of the offer's page again, for when it was refused.
    async fn show(&self, token: &str, visit: &Visit) -> Result<Page> {
        let Some(SourcedListing { source, listing }) = self.offer(token).await? else {
            return Ok(Page::Notice(Notice::UnknownOffer));
        };
        let typed = visit.refusal().and_then(|(_, typed)| typed["message"].as_str());
        let offer = json!({
            "title": listing.title,
            "page_url": self.0.context.listing_page(&source, &listing.source_id),
            "offer_url": self.0.offer_urls(&[(&source, &listing)]).await?.pop().flatten(),
        });
        let forbidden = typed.and_then(screen).map(Forbidden::as_str);
        Ok(Page::Form("interest_start", json!({"offer": offer, "forbidden": forbidden})))
    }

    async fn submit(&self, token: &str, form: &Form, visit: &mut Visit) -> Result<Option<Problem>> {
        let (interests, typed) = (&self.0, clean_message(&form.message));
        let fits = typed.chars().count() <= MESSAGE_CHARS;
        let Some(Ok(message)) = fits.then(|| screened_message(&typed)) else {
            return Ok(Some(Problem::BadMessage));
        };
        let call = Call { address: visit.caller, ..Call::anonymous() };
        let draft = match interests.draft(&call, self.offer(token).await?).await? {
            Ok(draft) => draft,
            Err(Reason::LimitReached) if interests.is_paused().await? => {
                return Ok(Some(Problem::Paused));
            }
            Err(Reason::LimitReached) => return Ok(Some(Problem::BuyerLimit)),
            // The page says that the offer takes none.
            Err(_) => return Ok(None),
        };
        let id = visit.id_for(&interests.secrets, &format!("{token} {typed}"));
        let interest = Interest { id: id.clone(), message, is_direct: true, ..draft };
        // The second of two clicks finds the id taken.
        if let Err(error) = interests.store.create_interest(&interests.record(&interest)?).await
            && interests.store.interest(&id).await?.is_none()
        {
            return Err(error.into());
        }
        visit.next = Some(interests.secrets.link(CONFIRM, &id));
        Ok(None)
    }
}

impl StartPage {
    async fn offer(&self, token: &str) -> Result<Option<SourcedListing>> {
        self.0.secrets.listing_in(START, token, &*self.0.listings).await
    }
}
