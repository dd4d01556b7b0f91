//! The seller's pages: answering an interest, reporting one, and having them at all.

use std::sync::Arc;

use async_trait::async_trait;
use iwant_core::Result;
use iwant_core::interest::Status;
use iwant_offer::{Event, clean_message};
use iwant_store::interests::SellerRecord;
use serde_json::{Value, json};

use super::Interests;
use super::letters::{ANSWER, REPORT, SELLER};
use super::record::{Complaint, Interest};
use crate::people::{Flow, Form, Notice, Page, Problem, Visit};

const REASONS: [&str; 4] = ["abusive", "fraud", "spam", "other"];
const NOTE_CHARS: usize = 2000;

pub(super) struct AnswerPage(pub(super) Arc<Interests>);

#[async_trait]
impl Flow for AnswerPage {
    fn route(&self) -> String {
        ANSWER.route()
    }

    async fn show(&self, token: &str, visit: &Visit) -> Result<Page> {
        let (interests, secrets) = (&self.0, &self.0.secrets);
        let interest = match interests.linked(ANSWER, token).await? {
            Ok(interest) => interest,
            Err(notice) => return Ok(Page::Notice(notice)),
        };
        let seller = interests.store.seller_by_handle(&interest.seller_handle).await?;
        let mut values = interests.page_values(&interest).await?;
        values["report_url"] = json!(secrets.link(REPORT, &interest.id));
        values["seller_url"] =
            json!(seller.as_ref().map(|seller| secrets.link(SELLER, &seller.handle)));
        let Some(seller) = seller.filter(|_| interest.status() == Status::SentToSeller) else {
            let own_action =
                if interest.status() == Status::ContactShared { "accept" } else { "decline" };
            values["just_now"] = visit.has_just(own_action).into();
            return Ok(Page::Template("seller_done", values));
        };
        values["interest"] = json!(interest.summary());
        values["email"] = json!(interests.address_of(&seller)?);
        Ok(Page::Form("answer", values))
    }

    async fn submit(&self, token: &str, form: &Form, _: &mut Visit) -> Result<Option<Problem>> {
        let event = match form.action.as_str() {
            "accept" if form.is_ticked() => Event::SellerAccepted,
            "decline" => Event::SellerDeclined,
            _ => return Ok(Some(Problem::NotTicked)),
        };
        if let Some(id) = self.0.secrets.id_in(ANSWER.name, token) {
            self.0.act(id, event).await?;
        }
        Ok(None)
    }
}

pub(super) struct ReportPage(pub(super) Arc<Interests>);

#[async_trait]
impl Flow for ReportPage {
    fn route(&self) -> String {
        REPORT.route()
    }

    async fn show(&self, token: &str, _: &Visit) -> Result<Page> {
        Ok(match self.0.linked(REPORT, token).await? {
            Ok(interest) if interest.complaint.is_some() => Page::Notice(Notice::Reported),
            Ok(interest) if interest.is_erased => Page::Notice(Notice::Deleted),
            Ok(interest) => Page::Form("report", json!({"interest": interest.summary()})),
            Err(notice) => Page::Notice(notice),
        })
    }

    /// Records a report, keeps the buyer from this seller, and declines the interest if it is open.
    async fn submit(&self, token: &str, form: &Form, _: &mut Visit) -> Result<Option<Problem>> {
        let note: String = clean_message(&form.note).chars().take(NOTE_CHARS).collect();
        let reason = match form.reason.as_str() {
            reason if REASONS.contains(&reason) => reason,
            _ if !note.is_empty() => "other",
            _ => return Ok(Some(Problem::NotTicked)),
        };
        let interests = &self.0;
        let interest = interests.linked(REPORT, token).await?.ok();
        let Some(interest) = interest.filter(|it| it.complaint.is_none() && !it.is_erased) else {
            return Ok(None);
        };
        interests.keep_from_seller(&interest).await?;
        interests.act(&interest.id, Event::SellerDeclined).await?;
        let complaint = Complaint {
            reason: reason.into(),
            note,
            reported_at: interests.context.now(),
            erased_buyer: None,
        };
        let record =
            |interest: &mut Interest| interest.complaint.replace(complaint.clone()).is_none();
        interests.amend(&interest.id, record).await?;
        tracing::warn!("a seller reported a message; see `iwant interests reports`");
        Ok(None)
    }
}

/// The page of all sellers at one address, since its owner knows nothing of their ids.
pub(super) struct SellerPage(pub(super) Arc<Interests>);

#[async_trait]
impl Flow for SellerPage {
    fn route(&self) -> String {
        SELLER.route()
    }

    async fn show(&self, token: &str, visit: &Visit) -> Result<Page> {
        let Some(seller) = self.seller(token).await? else {
            return Ok(Page::Notice(Notice::UnknownLink));
        };
        let values = json!({
            "email": self.0.address_of(&seller)?,
            "status": seller.status,
            "open": self.open_interests(&seller).await?,
            "just_now": visit.has_just("agree") || visit.has_just("stop"),
        });
        Ok(Page::Form("seller", values))
    }

    /// Records a seller's own yes or no to receiving interests (rule 4, §7).
    async fn submit(&self, token: &str, form: &Form, _: &mut Visit) -> Result<Option<Problem>> {
        let agrees = match form.action.as_str() {
            "agree" if form.is_ticked() => true,
            action if action == "stop" || !form.one_click.is_empty() => false,
            _ => return Ok(Some(Problem::NotTicked)),
        };
        let (interests, Some(seller)) = (&self.0, self.seller(token).await?) else {
            return Ok(None);
        };
        interests.store.set_seller_consent(&seller.handle, agrees, interests.context.now()).await?;
        for seller in interests.store.sellers_by_address(&seller.address).await? {
            interests.catch_up_with_seller(&seller.id).await?;
        }
        Ok(None)
    }
}

impl SellerPage {
    async fn seller(&self, token: &str) -> Result<Option<SellerRecord>> {
        let Some(handle) = self.0.secrets.id_in(SELLER.name, token) else { return Ok(None) };
        Ok(self.0.store.seller_by_handle(handle).await?)
    }

    /// What waits for an answer, in the order in which it was confirmed.
    async fn open_interests(&self, seller: &SellerRecord) -> Result<Vec<Value>> {
        let (interests, now, mut open) = (&self.0, self.0.context.now(), Vec::new());
        for seller in interests.store.sellers_by_address(&seller.address).await? {
            open.extend(interests.interests_received(&seller).await?);
        }
        open.retain(|interest| interest.state.as_of(now).status() == Status::SentToSeller);
        open.sort_by_key(|interest| interest.state.updated_at());
        let row = |interest: &Interest| json!({"interest": interest.summary(), "answer_url": interests.secrets.link(ANSWER, &interest.id)});
        Ok(open.iter().map(row).collect())
    }
}
