//! Proving an address: the person gives it, is mailed a code, and types that on the page.
//!
//! Anyone who holds a link can have that mail sent to any address. So it carries nobody's text but
//! ours, and is limited in every way that a stranger could vary.

use std::sync::Arc;
use std::time::Duration;

use iwant_core::Result;
use iwant_mail::EmailAddress;
use iwant_store::people::{Digest, MailFilter, MailRecord, PeopleStore};
use serde_json::json;

use super::letter::Letter;
use super::page::{Claim, Form, Page, Problem, Visit};
use super::secrets::{Link, Secrets};
use crate::network_of;

/// The kind of the mail that brings a code.
pub const CODE_MAIL: &str = "code";
const CODE_TIME: Duration = Duration::from_mins(15);
const TRIES: u32 = 5;
/// How long a right code holds.
const PROOF_TIME: Duration = HOUR;
/// The same form within this time is a second tap, and sends no second mail.
const REPEAT_TIME: Duration = Duration::from_mins(1);
const HOUR: Duration = Duration::from_hours(1);
const DAY: Duration = Duration::from_hours(24);

/// How many codes are mailed. 0 is no limit.
#[derive(Clone, Copy, Debug)]
pub struct CodeLimits {
    /// To one inbox in a day.
    pub per_address: u32,
    /// For one IP address in an hour.
    pub per_caller: u32,
    /// In an hour.
    pub overall: u32,
}

/// What an address is proved for. A proof holds for nothing else.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subject<'a> {
    /// Names it among all subjects.
    pub id: &'a str,
    /// The codes that it gets in a day. 0 is no limit.
    pub most_codes: u32,
    /// The interest with which its mail is deleted.
    pub interest: Option<&'a str>,
    /// A link for the code's mail. Its id is that of [`AddressProof::link_id`].
    pub link: Option<Link<'a>>,
}

/// How far a visit has come.
#[expect(missing_debug_implementations, reason = "it must not end up in a log")]
pub enum Stage {
    /// The flow's own page asks for the address, in the field `email`.
    NoAddress,
    /// A code is on its way to this address, and [`AddressProof::code_page`] asks for it.
    Mailed(EmailAddress),
    /// The address is the person's.
    Proved {
        /// The address.
        email: EmailAddress,
        /// A random text that stays the same for as long as the proof holds.
        id: String,
    },
}

/// Takes a visit from no address to a proved one.
#[derive(Clone)]
#[expect(missing_debug_implementations)]
pub struct AddressProof {
    secrets: Secrets,
    store: Arc<dyn PeopleStore>,
    limits: CodeLimits,
}

impl AddressProof {
    /// Proofs under these limits, which all subjects share.
    pub fn new(secrets: Secrets, store: Arc<dyn PeopleStore>, limits: CodeLimits) -> Self {
        Self { secrets, store, limits }
    }

    /// How far a visit has come with a subject.
    pub fn stage(&self, subject: &str, visit: &Visit) -> Stage {
        match self.claim(subject, visit) {
            None => Stage::NoAddress,
            Some(Claim { is_proved: false, email, .. }) => Stage::Mailed(email),
            Some(Claim { email, id, .. }) => Stage::Proved { email, id },
        }
    }

    /// The page that asks for the code, and says if its mail has not left.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn code_page(&self, email: &EmailAddress, visit: &Visit) -> Result<Page> {
        let unsent =
            self.store.unsent_mail(MailFilter::To(&self.secrets.mailbox(email)), 1).await?;
        let since = visit.claim.as_ref().map(|claim| claim.expires_at - CODE_TIME - REPEAT_TIME);
        let failed =
            unsent.first().filter(|mail| mail.kind == CODE_MAIL && Some(mail.created_at) >= since);
        let left = visit.claim.as_ref().map(|claim| claim.expires_at.since(self.secrets.now()));
        let values = json!({
            "email": email,
            "minutes": left.unwrap_or_default().as_secs().div_ceil(60),
            "just_now": visit.has_just("resend"),
            "mail": {CODE_MAIL: failed.and_then(|mail| mail.trouble())},
        });
        Ok(Page::Form("code", values))
    }

    /// Takes the form with the address, or one with the action `code`, `resend` or `restart`.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn submit(
        &self,
        subject: Subject<'_>,
        form: &Form,
        visit: &mut Visit,
    ) -> Result<Option<Problem>> {
        let claim = self.claim(subject.id, visit);
        if claim.is_none() || form.action == "restart" {
            self.forget(visit);
        }
        match (form.action.as_str(), claim) {
            ("restart", _) => Ok(None),
            ("code" | "resend", None) => Ok(Some(Problem::CodeLapsed)),
            ("code" | "resend", Some(claim)) if claim.is_proved => Ok(None),
            ("code", Some(claim)) => self.check_code(claim, &form.code, visit).await,
            ("resend", Some(claim)) => self.mail_code(subject, claim, visit).await,
            (_, claim) => match form.email.parse() {
                Err(_) => Ok(Some(Problem::BadAddress)),
                Ok(email) if claim.is_some_and(|claim| claim.email == email) => Ok(None),
                Ok(email) => {
                    self.mail_code(subject, self.new_claim(subject, email, visit), visit).await
                }
            },
        }
    }

    /// Ends a visit's claim, and with it its code.
    pub fn forget(&self, visit: &mut Visit) {
        if visit.claim.take().is_some() {
            visit.seed = self.secrets.derived_id("seed", &visit.seed);
        }
    }

    /// The id in the link of a code's mail: the subject's, and then a mark of the address. A
    /// mistyped address is a stranger's, so the link must work only once that one is proved.
    pub fn link_id(subject: &str, person: &Digest) -> String {
        format!("{subject}x{}", hex::encode(&person[..6]))
    }

    /// The subject's id in such an id.
    pub fn subject_in(link_id: &str) -> &str {
        link_id.rsplit_once('x').map_or(link_id, |(subject, _)| subject)
    }

    fn claim(&self, subject: &str, visit: &Visit) -> Option<Claim> {
        let holds =
            |claim: &Claim| claim.subject == subject && self.secrets.now() < claim.expires_at;
        visit.claim.clone().filter(holds)
    }

    fn new_claim(&self, subject: Subject<'_>, email: EmailAddress, visit: &Visit) -> Claim {
        let id = format!("{} {} {}", visit.seed, subject.id, email.as_str());
        Claim {
            id: self.secrets.derived_id("claim", &id),
            subject: subject.id.to_owned(),
            email,
            mails: 0,
            wrong_tries: 0,
            is_proved: false,
            expires_at: self.secrets.now(),
        }
    }

    /// Asking again sends the same code, so whichever mail comes first is right.
    fn code(&self, claim: &Claim) -> String {
        let [a, b, c, d, e, f, g, h, ..] = self.secrets.digest("code of a claim", &claim.id);
        format!("{:06}", u64::from_le_bytes([a, b, c, d, e, f, g, h]) % 1_000_000)
    }

    async fn mail_code(
        &self,
        subject: Subject<'_>,
        claim: Claim,
        visit: &mut Visit,
    ) -> Result<Option<Problem>> {
        // Anyone can type an address, and must not learn that it is blocked.
        if self.store.is_blocked(&self.secrets.person_lookups(&claim.email)).await? {
            return Ok(Some(Problem::NoCodeForAddress));
        }
        let claim =
            Claim { mails: claim.mails + 1, expires_at: self.secrets.now() + CODE_TIME, ..claim };
        let values = json!({"code": self.code(&claim), "minutes": CODE_TIME.as_secs() / 60});
        let mut letter = Letter::new(&claim.email, values);
        letter.expires_at = Some(claim.expires_at);
        if let Some(link) = subject.link {
            letter = letter
                .with_link(link, &Self::link_id(subject.id, &self.secrets.person(&claim.email)));
        }
        let mail = [letter.record(&self.secrets, CODE_MAIL, subject.interest)?];
        let problem = match self.queue(subject, &claim, visit, &mail, false).await? {
            Some(Problem::NoCodeForAddress) => {
                self.queue(subject, &claim, visit, &mail, true).await?
            }
            problem => problem,
        };
        if problem.is_none() {
            visit.claim = Some(claim);
        }
        Ok(problem)
    }

    /// Queues a code's mail within the limits.
    ///
    /// A stranger can use up an inbox's codes. So there is a reserve of as many again, for those
    /// who have asked for few: from another network, or without the `+tag` that the stranger varied.
    async fn queue(
        &self,
        subject: Subject<'_>,
        claim: &Claim,
        visit: &Visit,
        mail: &[MailRecord],
        from_reserve: bool,
    ) -> Result<Option<Problem>> {
        let (secrets, CodeLimits { per_address, per_caller, overall }) =
            (&self.secrets, self.limits);
        let (inbox, is_tagged) =
            (claim.email.inbox(), claim.email.untagged() != claim.email.mailbox());
        let asker = format!("{inbox} {:?} {is_tagged}", visit.caller.map(network_of));
        let (pool, per_asker) = match from_reserve {
            false => ("codes of a person", 0),
            true => ("reserve of a person", per_address.div_ceil(5)),
        };
        let this_mail = format!("{} {}", claim.id, claim.mails);
        let mut limits = vec![
            (secrets.quota("mail of a claim", &this_mail, 1, REPEAT_TIME), None),
            (
                secrets.quota("codes of a subject", subject.id, subject.most_codes, DAY),
                Some(Problem::NoCodeForLink),
            ),
            (secrets.quota(pool, &inbox, per_address, DAY), Some(Problem::NoCodeForAddress)),
            (
                secrets.quota("codes of an asker", &asker, per_asker, DAY),
                Some(Problem::NoCodeForAddress),
            ),
            (secrets.quota("codes", "", overall, HOUR), Some(Problem::TooManyCodes)),
        ];
        let of_caller = secrets.caller_quota("codes of a caller", visit.caller, per_caller, HOUR);
        limits.extend(of_caller.map(|quota| (quota, Some(Problem::TooManyCodes))));
        let (quotas, problems): (Vec<_>, Vec<_>) = limits.into_iter().unzip();
        let used_up = self.store.use_quotas(&quotas, mail, secrets.now()).await?;
        Ok(used_up.and_then(|position| problems[position]))
    }

    async fn check_code(
        &self,
        mut claim: Claim,
        typed: &str,
        visit: &mut Visit,
    ) -> Result<Option<Problem>> {
        let (secrets, now) = (&self.secrets, self.secrets.now());
        let digits: String = typed.chars().filter(char::is_ascii_digit).collect();
        // Counted before it is compared, so that guesses sent side by side gain nothing. The same
        // guess again is no new one.
        let quotas = [
            secrets.quota("guess", &format!("{} {digits}", claim.id), 1, Visit::LIFETIME),
            secrets.quota("tries", &claim.id, TRIES, Visit::LIFETIME),
        ];
        let used_up = self.store.use_quotas(&quotas, &[], now).await?;
        let is_out_of_tries = used_up == Some(1);
        if !is_out_of_tries && secrets.is_same(&digits, &self.code(&claim)) {
            visit.claim = Some(Claim { is_proved: true, expires_at: now + PROOF_TIME, ..claim });
            return Ok(None);
        }
        claim.wrong_tries += 1;
        if is_out_of_tries || claim.wrong_tries >= TRIES {
            self.forget(visit);
            return Ok(Some(Problem::CodeLapsed));
        }
        visit.claim = Some(claim);
        Ok(Some(Problem::WrongCode))
    }
}
