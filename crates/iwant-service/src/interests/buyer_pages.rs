//! The buyer's pages: proving an address, saying yes, taking it back, and erasing it.
//!
//! The agent holds the link to confirm, so that link alone shows no address and confirms nothing.

use std::sync::Arc;

use async_trait::async_trait;
use iwant_core::Result;
use iwant_core::interest::Status;
use iwant_mail::EmailAddress;
use iwant_offer::{Cause, Event};
use iwant_store::interests::Saved;
use serde_json::json;

use super::letters::{CONFIRM, WITHDRAW};
use super::record::{Applicant, Buyer, Interest};
use super::{DAY, Interests};
use crate::people::{AddressProof, Flow, Form, Notice, Page, Problem, Stage, Subject, Visit};

const CODES_PER_INTEREST: u32 = 5;
/// Without vowels, so that it spells no word, and without characters that look alike.
const PSEUDONYM_LETTERS: &[u8] = b"BCDFGHJKMNPQRTVWXZ2346789";

pub(super) struct ConfirmPage(pub(super) Arc<Interests>);

#[async_trait]
impl Flow for ConfirmPage {
    fn route(&self) -> String {
        CONFIRM.route()
    }

    fn has_steps(&self) -> bool {
        true
    }

    async fn show(&self, token: &str, visit: &Visit) -> Result<Page> {
        let interests = &self.0;
        let interest = match interests.linked(CONFIRM, token).await? {
            Ok(interest) if interest.is_erased => return Ok(Page::Notice(Notice::Deleted)),
            Ok(interest) => interest,
            Err(notice) => return Ok(Page::Notice(notice)),
        };
        let stage = interests.proof.stage(&interest.id, visit);
        if interest.status() != Status::AwaitingBuyerConfirmation {
            return self.page_after(&interest, stage).await;
        }
        Ok(match stage {
            Stage::NoAddress => Page::Form("confirm", json!({"interest": interest.summary()})),
            Stage::Mailed(email) => interests.proof.code_page(&email, visit).await?,
            Stage::Proved { email, id } => {
                let confirmed = self.with_buyer(interest, &email, &id).await?;
                Page::Form("review", json!({"interest": confirmed.summary(), "email": email}))
            }
        })
    }

    async fn submit(&self, token: &str, form: &Form, visit: &mut Visit) -> Result<Option<Problem>> {
        let interests = &self.0;
        let interest = interests.linked(CONFIRM, token).await?.ok();
        let Some(interest) = interest.filter(|it| it.status() == Status::AwaitingBuyerConfirmation)
        else {
            return Ok(None);
        };
        if !matches!(form.action.as_str(), "code" | "restart") && interests.is_paused().await? {
            return Ok(Some(Problem::Paused));
        }
        if form.action == "send" {
            return match interests.proof.stage(&interest.id, visit) {
                Stage::Proved { email, id } if form.is_ticked() => {
                    self.send(interest, &email, &id).await
                }
                Stage::Proved { .. } => Ok(Some(Problem::NotTicked)),
                Stage::NoAddress | Stage::Mailed(_) => Ok(Some(Problem::CodeLapsed)),
            };
        }
        let id = interest.id.as_str();
        let subject = Subject {
            id,
            most_codes: CODES_PER_INTEREST,
            interest: Some(id),
            link: Some(WITHDRAW),
        };
        let problem = interests.proof.submit(subject, form, visit).await?;
        self.note_applicant(id, interests.proof.stage(id, visit)).await?;
        Ok(problem)
    }
}

impl ConfirmPage {
    async fn page_after(&self, interest: &Interest, stage: Stage) -> Result<Page> {
        let interests = &self.0;
        if interest.state.cause() == Some(Cause::Duplicated) {
            return Ok(Page::Notice(Notice::AlreadyExpressed));
        }
        let mut values = interests.page_values(interest).await?;
        if let (Stage::Proved { email, .. }, Some(buyer)) = (stage, &interest.buyer)
            && email == buyer.email
        {
            values["withdraw_url"] = json!(interests.secrets.link(WITHDRAW, &interest.id));
            if interest.status() == Status::SentToSeller {
                values["interest"] = json!(interest.summary());
                return Ok(Page::Template("sent", values));
            }
        }
        Ok(Page::Template("buyer_done", values))
    }

    async fn note_applicant(&self, id: &str, stage: Stage) -> Result<()> {
        let (email, is_proved) = match stage {
            Stage::NoAddress => return Ok(()),
            Stage::Mailed(email) => (email, false),
            Stage::Proved { email, .. } => (email, true),
        };
        let applicant = Some(Applicant { person: self.0.secrets.person(&email), is_proved });
        let note = |interest: &mut Interest| {
            let is_open = interest.status() == Status::AwaitingBuyerConfirmation;
            is_open && std::mem::replace(&mut interest.applicant, applicant) != applicant
        };
        self.0.amend(id, note).await
    }

    /// The interest as the seller would get it.
    ///
    /// The pseudonym (rule 5) comes from the proof's random id, and lives only in this buyer's
    /// interests with this seller, so it is deleted with the last of them.
    async fn with_buyer(
        &self,
        interest: Interest,
        email: &EmailAddress,
        proof: &str,
    ) -> Result<Interest> {
        let interests = &self.0;
        let others = interests.interests_of_buyer(email).await?.into_iter();
        let known = others
            .filter(|other| other.offer.seller == interest.offer.seller)
            .find_map(|other| other.buyer);
        let letter =
            |byte: &u8| char::from(PSEUDONYM_LETTERS[usize::from(*byte) % PSEUDONYM_LETTERS.len()]);
        let fresh =
            || interests.secrets.digest("pseudonym", proof)[..6].iter().map(letter).collect();
        let pseudonym = known.map_or_else(fresh, |buyer| buyer.pseudonym);
        let buyer =
            Buyer { email: email.clone(), pseudonym, confirmed_at: interests.context.now() };
        Ok(Interest { buyer: Some(buyer), applicant: None, ..interest })
    }

    async fn send(
        &self,
        mut interest: Interest,
        email: &EmailAddress,
        proof: &str,
    ) -> Result<Option<Problem>> {
        let (interests, id) = (&self.0, interest.id.clone());
        if let Some(problem) = interests.obstacle(email, &interest).await? {
            return Ok(Some(problem));
        }
        let (secrets, policy) = (&interests.secrets, &interests.policy);
        let quotas = [
            secrets.quota("buyer", &email.inbox(), policy.limits.per_buyer_per_day, DAY),
            secrets.quota("seller", &interest.offer.seller, policy.limits.per_seller_per_day, DAY),
        ];
        let quotas = if interest.state.is_test() { &[][..] } else { &quotas };
        let event = Event::BuyerConfirmed { respond_within: policy.respond_within };
        loop {
            match interests
                .apply(self.with_buyer(interest, email, proof).await?, event, quotas)
                .await?
            {
                Saved::Done => return Ok(None),
                Saved::Duplicate => {
                    return interests.act(&id, Event::Duplicated).await.map(|_| None);
                }
                Saved::OverQuota(0) => return Ok(Some(Problem::BuyerLimit)),
                Saved::OverQuota(_) => return Ok(Some(Problem::SellerLimit)),
                Saved::Stale => match interests.current(&id).await? {
                    Some(newer) if newer.status() == Status::AwaitingBuyerConfirmation => {
                        interest = newer
                    }
                    _ => return Ok(None),
                },
            }
        }
    }
}

pub(super) struct WithdrawPage(pub(super) Arc<Interests>);

#[async_trait]
impl Flow for WithdrawPage {
    fn route(&self) -> String {
        WITHDRAW.route()
    }

    async fn show(&self, token: &str, visit: &Visit) -> Result<Page> {
        let interest = match self.interest(token).await? {
            Ok(interest) => interest,
            Err(Notice::Deleted) if visit.has_just("erase") => {
                return Ok(Page::Notice(Notice::Erased));
            }
            Err(notice) => return Ok(Page::Notice(notice)),
        };
        let mut values = self.0.page_values(&interest).await?;
        values["can_erase"] = interest.buyer.is_some().into();
        values["just_now"] = visit.has_just("withdraw").into();
        Ok(Page::Form(if interest.status().is_final() { "buyer_done" } else { "withdraw" }, values))
    }

    async fn submit(&self, token: &str, form: &Form, _: &mut Visit) -> Result<Option<Problem>> {
        let Ok(interest) = self.interest(token).await? else { return Ok(None) };
        match (form.action.as_str(), &interest.buyer) {
            ("erase", Some(buyer)) if form.is_ticked() => {
                self.0.erase_buyer(&buyer.email).await.map(|_| None)
            }
            ("erase", _) => Ok(Some(Problem::NotTicked)),
            _ => self.0.act(&interest.id, Event::Withdrawn).await.map(|_| None),
        }
    }
}

impl WithdrawPage {
    /// The interest that a link names, if the link's holder has a say in it.
    async fn interest(&self, token: &str) -> Result<Result<Interest, Notice>> {
        let secrets = &self.0.secrets;
        let Some(named) = secrets.id_in(WITHDRAW.name, token) else {
            return Ok(Err(Notice::UnknownLink));
        };
        let id = AddressProof::subject_in(named);
        let Some(interest) = self.0.current(id).await?.filter(|interest| !interest.is_erased)
        else {
            return Ok(Err(Notice::Deleted));
        };
        let applicant = interest.applicant.filter(|it| it.is_proved).map(|it| it.person);
        let proved =
            interest.buyer.as_ref().map(|buyer| secrets.person(&buyer.email)).or(applicant);
        let has_a_say =
            named == id || proved.is_some_and(|person| named == AddressProof::link_id(id, &person));
        Ok(has_a_say.then_some(interest).ok_or(Notice::NotProved))
    }
}
