//! The seller's side: answering an interest, reporting one, and having them at all.

use iwant_core::{Result, text};
use iwant_offer::{Event, Status};
use iwant_store::interests::Saved;

use super::interest::{Complaint, Interest};
use super::page::Summary;
use super::{Form, Interests, Link, Notice, Page, Problem};

const REASONS: [&str; 4] = ["abusive", "fraud", "spam", "other"];
const NOTE_CHARS: usize = 2000;

impl Interests {
    pub(super) async fn answer_page(
        &self,
        interest: &Interest,
        problem: Option<Problem>,
    ) -> Result<Page> {
        let seller = self.store.seller_by_handle(&interest.seller_handle).await?;
        let Some(seller) = seller.filter(|_| interest.state.status() == Status::SentToSeller)
        else {
            return Ok(self.answered_page(interest, false));
        };
        Ok(Page::Answer {
            interest: Summary::of(interest),
            email: self.address_of(&seller)?,
            report_url: self.link(Link::Report, &interest.id).into(),
            seller_url: self.link(Link::Seller, &seller.handle).into(),
            problem,
        })
    }

    pub(super) async fn answer(&self, id: &str, form: &Form) -> Result<Option<Page>> {
        let (event, status) = match form.action.as_str() {
            "accept" if form.is_ticked() => (Event::SellerAccepted, Status::ContactShared),
            "decline" => (Event::SellerDeclined, Status::SellerDeclined),
            _ => {
                let Some(interest) = self.settled(id).await? else { return Ok(None) };
                return self.answer_page(&interest, Some(Problem::NotTicked)).await.map(Some);
            }
        };
        let interest = self.act(id, event).await?;
        Ok(interest
            .map(|interest| self.answered_page(&interest, interest.state.status() == status)))
    }

    fn answered_page(&self, interest: &Interest, just_now: bool) -> Page {
        let report_url = self.link(Link::Report, &interest.id).into();
        Page::SellerDone { interest: Summary::bare(interest), report_url, just_now }
    }

    pub(super) fn report_page(interest: &Interest, note: &str, problem: Option<Problem>) -> Page {
        match interest.complaint {
            Some(_) => Notice::Reported.into(),
            None => {
                Page::Report { interest: Summary::of(interest), note: note.to_owned(), problem }
            }
        }
    }

    /// Records a report, and declines the interest if it is still open.
    pub(super) async fn report(&self, id: &str, form: &Form) -> Result<Option<Page>> {
        let note = text::clean_paragraphs(&form.note, NOTE_CHARS);
        if !REASONS.contains(&form.reason.as_str()) {
            let interest = self.settled(id).await?;
            return Ok(interest
                .map(|interest| Self::report_page(&interest, &note, Some(Problem::NotTicked))));
        }
        while let Some(mut interest) = self.act(id, Event::SellerDeclined).await? {
            let now = self.context.now();
            interest.version += 1;
            interest.complaint.get_or_insert(Complaint {
                reason: form.reason.clone(),
                note: note.clone(),
                reported_at: now,
            });
            if self.store.update_interest(&self.record(&interest)?, &[], &[], now).await?
                == Saved::Done
            {
                tracing::warn!("a seller reported a message; see `iwant interests reports`");
                return Ok(Some(Notice::Reported.into()));
            }
        }
        Ok(None)
    }

    pub(super) async fn seller_page(
        &self,
        token: &str,
        just_now: bool,
        problem: Option<Problem>,
    ) -> Result<Page> {
        let Some(handle) = self.id_in(Link::Seller.name(), token) else {
            return Ok(Notice::UnknownLink.into());
        };
        Ok(match self.store.seller_by_handle(handle).await? {
            Some(seller) => Page::Seller {
                email: self.address_of(&seller)?,
                status: seller.status,
                just_now,
                problem,
            },
            None => Notice::UnknownLink.into(),
        })
    }

    /// Records a seller's own yes or no to receiving interests (rule 4, §7).
    pub(super) async fn choose(&self, token: &str, handle: &str, form: &Form) -> Result<Page> {
        let agrees = match form.action.as_str() {
            "agree" if form.is_ticked() => true,
            action if action == "stop" || !form.one_click.is_empty() => false,
            _ => return self.seller_page(token, false, Some(Problem::NotTicked)).await,
        };
        self.store.set_seller_consent(handle, agrees, self.context.now()).await?;
        if let Some(seller) = self.store.seller_by_handle(handle).await? {
            self.settle_interests_of(&seller.id).await?;
        }
        self.seller_page(token, true, None).await
    }
}
