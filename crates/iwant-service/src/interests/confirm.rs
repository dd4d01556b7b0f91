//! The buyer's side: an address, the code that was mailed to it, their yes, and taking it back.
//!
//! The agent holds the link, so the link shows no address and confirms nothing. What a person has
//! proved so far travels with them as a sealed ticket, and is stored only with their yes.

use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use iwant_core::{Result, Timestamp, text};
use iwant_offer::{Event, Status};
use iwant_store::interests::Saved;
use serde::{Deserialize, Serialize};

use super::interest::{Buyer, Interest};
use super::limits::{DAY, HOUR};
use super::page::Summary;
use super::{EmailAddress, Form, Interests, Link, Notice, Page, Problem};
use crate::Call;

pub(super) const CODE_TIME: Duration = Duration::from_mins(15);
/// The time to read the last page, once the code is right.
const REVIEW_TIME: Duration = HOUR;
const ATTEMPTS_PER_CODE: u32 = 5;
const CODES_PER_INTEREST: u32 = 5;
const SEALED_AS: &str = "ticket";
/// Without vowels, so that it spells no word, and without characters that look alike.
const PSEUDONYM_LETTERS: &[u8] = b"BCDFGHJKMNPQRTVWXZ2346789";

#[derive(Serialize, Deserialize)]
struct Ticket {
    id: String,
    interest: String,
    email: EmailAddress,
    stage: Stage,
    expires_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
enum Stage {
    Mailed { code: String },
    Verified { pseudonym: String },
}

impl Interests {
    pub(super) fn confirm_page(&self, interest: Interest, ticket: &str) -> Result<Page> {
        if interest.state.status() != Status::AwaitingBuyerConfirmation {
            return Ok(Page::BuyerDone { interest: Summary::bare(&interest), just_now: false });
        }
        match self.read_ticket(&interest, ticket) {
            Some(ticket) => self.ticket_page(interest, ticket, None),
            None => Ok(address_page(&interest, "", None)),
        }
    }

    pub(super) async fn confirm(
        &self,
        call: &Call,
        id: &str,
        remembered: &str,
        form: &Form,
    ) -> Result<Option<Page>> {
        let Some(interest) = self.settled(id).await? else { return Ok(None) };
        if interest.state.status() != Status::AwaitingBuyerConfirmation {
            return self.confirm_page(interest, "").map(Some);
        }
        let page = match (form.action.as_str(), self.read_ticket(&interest, &form.ticket)) {
            ("restart", _) => address_page(&interest, "", None),
            ("code", Some(ticket)) => self.check_code(interest, ticket, &form.code).await?,
            ("send", Some(ticket)) => return self.send(interest, ticket, form.is_ticked()).await,
            ("resend", Some(ticket)) => match self.mail_code(call, id, &ticket.email).await? {
                Ok(fresh) => {
                    let mut page = self.ticket_page(interest, fresh, None)?;
                    if let Page::Code { just_now, .. } = &mut page {
                        *just_now = true;
                    }
                    page
                }
                Err(problem) => self.ticket_page(interest, ticket, Some(problem))?,
            },
            ("code" | "send" | "resend", None) => {
                address_page(&interest, "", Some(Problem::CodeLapsed))
            }
            _ => self.take_address(call, interest, remembered, &form.email).await?,
        };
        Ok(Some(page))
    }

    pub(super) fn withdraw_page(interest: &Interest) -> Page {
        let (is_over, interest) = (interest.state.status().is_final(), Summary::bare(interest));
        if is_over {
            Page::BuyerDone { interest, just_now: false }
        } else {
            Page::Withdraw { interest }
        }
    }

    pub(super) async fn withdraw_by_link(&self, id: &str) -> Result<Option<Page>> {
        Ok(self.act(id, Event::Withdrawn).await?.map(|interest| Page::BuyerDone {
            just_now: interest.state.status() == Status::Withdrawn,
            interest: Summary::bare(&interest),
        }))
    }

    async fn take_address(
        &self,
        call: &Call,
        interest: Interest,
        remembered: &str,
        typed: &str,
    ) -> Result<Page> {
        let Ok(email) = typed.parse() else {
            return Ok(address_page(&interest, typed, Some(Problem::BadAddress)));
        };
        // A phone reloads the page when its owner comes back from their mail with the code.
        let ticket =
            match self.read_ticket(&interest, remembered).filter(|ticket| ticket.email == email) {
                Some(ticket) => Ok(ticket),
                None => self.mail_code(call, &interest.id, &email).await?,
            };
        match ticket {
            Ok(ticket) => self.ticket_page(interest, ticket, None),
            Err(problem) => Ok(address_page(&interest, typed, Some(problem))),
        }
    }

    async fn mail_code(
        &self,
        call: &Call,
        interest: &str,
        email: &EmailAddress,
    ) -> Result<Result<Ticket, Problem>> {
        match self.obstacle(email).await? {
            // Anyone can type an address, and must not learn that it is blocked.
            Some(Problem::Blocked) => return Ok(Err(Problem::TooManyCodes)),
            Some(problem) => return Ok(Err(problem)),
            None => {}
        }
        let (limits, now) = (self.policy.limits, self.context.now());
        let mut quotas = vec![
            self.quota("codes of an interest", interest, CODES_PER_INTEREST, DAY),
            self.quota("codes of a person", &email.person(), limits.codes_per_address_per_day, DAY),
            self.quota("codes", "", limits.codes_per_hour, HOUR),
        ];
        quotas.extend(self.caller_quota(
            "codes of a caller",
            call.address,
            limits.codes_per_caller_per_hour,
            HOUR,
        ));
        let code = format!("{:06}", u64::from_le_bytes(self.context.random.bytes()) % 1_000_000);
        let mail = [self.code_mail(interest, email, &code)?];
        if self.store.use_quotas(&quotas, &mail, now).await? != Saved::Done {
            return Ok(Err(Problem::TooManyCodes));
        }
        Ok(Ok(Ticket {
            id: self.new_id(),
            interest: interest.to_owned(),
            email: email.clone(),
            stage: Stage::Mailed { code },
            expires_at: now + CODE_TIME,
        }))
    }

    async fn check_code(&self, interest: Interest, ticket: Ticket, typed: &str) -> Result<Page> {
        let Stage::Mailed { code } = &ticket.stage else {
            return self.ticket_page(interest, ticket, None);
        };
        // Counted before it is compared, so that guesses sent side by side gain nothing.
        let (attempt, now) =
            (self.quota("attempts", &ticket.id, ATTEMPTS_PER_CODE, CODE_TIME), self.context.now());
        if self.store.use_quotas(&[attempt], &[], now).await? != Saved::Done {
            return Ok(address_page(&interest, ticket.email.as_str(), Some(Problem::CodeLapsed)));
        }
        let digits: String = typed.chars().filter(char::is_ascii_digit).collect();
        if !self.is_same_secret(&digits, code) {
            return self.ticket_page(interest, ticket, Some(Problem::WrongCode));
        }
        let stage = Stage::Verified { pseudonym: self.pseudonym(&interest, &ticket.email).await? };
        self.ticket_page(interest, Ticket { stage, expires_at: now + REVIEW_TIME, ..ticket }, None)
    }

    async fn send(
        &self,
        interest: Interest,
        ticket: Ticket,
        is_ticked: bool,
    ) -> Result<Option<Page>> {
        let Some(buyer) = self.buyer_in(&ticket) else {
            return self.ticket_page(interest, ticket, None).map(Some);
        };
        let obstacle = self.obstacle(&buyer.email).await?;
        if let Some(problem) = obstacle.or((!is_ticked).then_some(Problem::NotTicked)) {
            return self.ticket_page(interest, ticket, Some(problem)).map(Some);
        }
        let limits = self.policy.limits;
        let quotas = [
            self.quota("buyer", &buyer.email.person(), limits.per_buyer_per_day, DAY),
            self.quota("seller", &interest.offer.seller, limits.per_seller_per_day, DAY),
        ];
        let quotas = if interest.state.is_test() { &[][..] } else { &quotas };
        let confirmed = Interest { buyer: Some(buyer), ..interest.clone() };
        let event = Event::BuyerConfirmed { respond_within: self.policy.respond_within };
        Ok(match self.apply(confirmed, event, quotas).await? {
            Saved::Done => self.settled(&interest.id).await?.map(|sent| Page::Sent {
                interest: Summary::of(&sent),
                withdraw_url: self.link(Link::Withdraw, &sent.id).into(),
            }),
            Saved::Stale => self
                .settled(&interest.id)
                .await?
                .map(|other| self.confirm_page(other, ""))
                .transpose()?,
            Saved::Duplicate => self
                .act(&interest.id, Event::Withdrawn)
                .await?
                .map(|_| Notice::AlreadyExpressed.into()),
            Saved::OverQuota(0) => {
                Some(self.ticket_page(interest, ticket, Some(Problem::BuyerLimit))?)
            }
            Saved::OverQuota(_) => {
                Some(self.ticket_page(interest, ticket, Some(Problem::SellerLimit))?)
            }
        })
    }

    /// The name under which this seller knows this buyer (rule 5). It lives only in their
    /// interests, so it is deleted with the last of them.
    async fn pseudonym(&self, interest: &Interest, email: &EmailAddress) -> Result<String> {
        let others = self.store.interests_of_buyer(&self.person_digest(email)).await?;
        let other = others.iter().find(|other| other.seller == interest.offer.seller);
        if let Some(buyer) =
            other.map(|other| self.open(other)).transpose()?.and_then(|other| other.buyer)
        {
            return Ok(buyer.pseudonym);
        }
        let letter =
            |byte: u8| char::from(PSEUDONYM_LETTERS[usize::from(byte) % PSEUDONYM_LETTERS.len()]);
        Ok(self.context.random.bytes::<6>().map(letter).iter().collect())
    }

    fn buyer_in(&self, ticket: &Ticket) -> Option<Buyer> {
        let Stage::Verified { pseudonym } = &ticket.stage else { return None };
        Some(Buyer {
            email: ticket.email.clone(),
            pseudonym: pseudonym.clone(),
            confirmed_at: self.context.now(),
        })
    }

    /// The page of the stage that a ticket has reached.
    fn ticket_page(
        &self,
        interest: Interest,
        ticket: Ticket,
        problem: Option<Problem>,
    ) -> Result<Page> {
        let (buyer, email) = (self.buyer_in(&ticket), ticket.email.clone());
        let ticket = BASE64_URL_SAFE_NO_PAD.encode(self.seal(SEALED_AS, &ticket)?);
        Ok(match buyer {
            Some(_) => Page::Review {
                interest: Summary::of(&Interest { buyer, ..interest }),
                email,
                ticket,
                problem,
            },
            None => Page::Code {
                email,
                ticket,
                minutes: CODE_TIME.as_secs() / 60,
                just_now: false,
                problem,
            },
        })
    }

    fn read_ticket(&self, interest: &Interest, sealed: &str) -> Option<Ticket> {
        let ticket: Ticket =
            self.unseal(SEALED_AS, &BASE64_URL_SAFE_NO_PAD.decode(sealed).ok()?).ok()?;
        (ticket.interest == interest.id && self.context.now() < ticket.expires_at).then_some(ticket)
    }
}

fn address_page(interest: &Interest, typed: &str, problem: Option<Problem>) -> Page {
    Page::Confirm { interest: Summary::of(interest), email: text::clean_line(typed, 254), problem }
}
