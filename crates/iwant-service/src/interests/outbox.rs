//! Sending queued mail, and trying again.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use iwant_core::{Error, Result, Timestamp, text};
use iwant_store::interests::{LeasedMail, MailOutcome, MailRecord};
use serde_json::{Value, json};

use super::confirm::CODE_TIME;
use super::letters::{self, Letter};
use super::{Interests, Link};
use crate::jobs::{Job, Progress};

const AT_ONCE: usize = 4;
const ATTEMPT_TIME: Duration = Duration::from_secs(45);
/// Longer than any attempt, so that no second worker starts on a mail that is still leaving.
const LEASE: Duration = Duration::from_secs(60);
const FIRST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_mins(15);
const PATIENCE: Duration = Duration::from_hours(3 * 24);
const REASON_CHARS: usize = 300;

/// One mail, ready to leave. It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone)]
#[non_exhaustive]
#[expect(missing_debug_implementations)]
pub struct Mail {
    /// The same in every attempt, so that a repeat can be recognised.
    pub id: String,
    /// The name of its template, such as `code`.
    pub kind: String,
    /// The recipient's address.
    pub to: String,
    /// Where a reply goes, if not to the operator.
    pub reply_to: Option<String>,
    /// One line.
    pub subject: String,
    /// The content as plain text.
    pub text: String,
    /// The same as HTML.
    pub html: String,
    /// Where a seller opts out, with one click as in RFC 8058.
    pub unsubscribe_url: Option<String>,
    /// When this attempt began.
    pub date: Timestamp,
    /// What a kept copy must be found by, to be forgotten.
    #[doc(hidden)]
    pub tags: Vec<String>,
}

/// Why a mail did not leave. The words are shown to the operator, less any address in them.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MailError {
    /// It may leave later, and is tried again for three days.
    #[error("{0}")]
    Passing(String),
    /// It never will.
    #[error("{0}")]
    Permanent(String),
}

/// Carries mail to people.
#[async_trait]
pub trait Mailer: Send + Sync {
    /// Makes one attempt, which is cut off after 45 seconds.
    async fn send(&self, mail: &Mail) -> Result<(), MailError>;
}

/// The copies of sent mail that stay on this machine.
#[async_trait]
pub trait MailCopies: Send + Sync {
    /// Deletes those that have any of these [tags](Mail::tags).
    async fn forget(&self, tags: &[&str]) -> Result<()>;

    /// Deletes those that were sent before `time`.
    async fn forget_before(&self, time: Timestamp) -> Result<()>;
}

/// The words of one mail.
#[expect(missing_debug_implementations, reason = "it must not end up in a log")]
pub struct Wording {
    /// The subject.
    pub subject: String,
    /// The content as plain text.
    pub text: String,
    /// The same as HTML.
    pub html: String,
}

/// Puts a mail into the operator's words.
pub trait Composer: Send + Sync {
    /// Fills in the template of this kind of mail.
    fn compose(&self, kind: &str, values: &Value) -> Result<Wording>;
}

impl Interests {
    /// The job that sends queued mail.
    pub fn outbox(
        self: &Arc<Self>,
        composer: Arc<dyn Composer>,
        mailer: Arc<dyn Mailer>,
    ) -> Arc<dyn Job> {
        Arc::new(Outbox { interests: self.clone(), composer, mailer })
    }
}

struct Outbox {
    interests: Arc<Interests>,
    composer: Arc<dyn Composer>,
    mailer: Arc<dyn Mailer>,
}

#[async_trait]
impl Job for Outbox {
    fn name(&self) -> &'static str {
        "mail"
    }

    /// Somebody is looking at a page, waiting for their code.
    fn rest(&self) -> Duration {
        Duration::from_millis(500)
    }

    async fn step(&self) -> Result<Progress> {
        let now = self.interests.context.now();
        let leases = self.interests.store.lease_mail(now, now + LEASE, AT_ONCE).await?;
        join_all(leases.iter().map(|lease| self.deliver(lease)))
            .await
            .into_iter()
            .collect::<Result<()>>()?;
        Ok(Progress::of(leases.len() as u64))
    }
}

impl Outbox {
    async fn deliver(&self, lease: &LeasedMail) -> Result<()> {
        let LeasedMail { mail, attempt } = lease;
        let result = self.attempt(mail).await;
        let now = self.interests.context.now();
        let outcome = match result {
            Ok(()) => MailOutcome::Sent,
            Err(error @ MailError::Passing(_)) if now < mail.created_at + PATIENCE => {
                tracing::warn!(
                    kind = mail.kind,
                    attempt,
                    cause = reason(&error),
                    "a mail did not leave, and will be retried"
                );
                MailOutcome::RetryAt(now + wait_after(*attempt))
            }
            Err(error) => {
                tracing::error!(
                    kind = mail.kind,
                    cause = reason(&error),
                    "a mail was given up; see `iwant interests status`"
                );
                MailOutcome::Failed(reason(&error))
            }
        };
        Ok(self.interests.store.settle_mail(lease, &outcome).await.map(drop)?)
    }

    async fn attempt(&self, record: &MailRecord) -> Result<(), MailError> {
        if record.kind == letters::CODE
            && record.created_at + CODE_TIME <= self.interests.context.now()
        {
            return Err(MailError::Permanent(
                "the code expired before its mail could leave".into(),
            ));
        }
        let mail = self
            .write(record)
            .map_err(|error: Error| MailError::Permanent(error.detail().into()))?;
        let sent = tokio::time::timeout(ATTEMPT_TIME, self.mailer.send(&mail)).await;
        sent.unwrap_or_else(|_| {
            Err(MailError::Passing("the mail server did not answer in time".into()))
        })
    }

    fn write(&self, record: &MailRecord) -> Result<Mail> {
        let interests = &self.interests;
        let Letter { to, contact, mut values, links } =
            interests.unseal(letters::SEALED_AS, &record.sealed)?;
        for (link, id) in &links {
            values["links"][link.name()] = interests.link(*link, id).as_str().into();
        }
        values["contact"] = json!(contact);
        let Wording { subject, text, html } = self.composer.compose(&record.kind, &values)?;
        let addresses = contact.iter().chain([&to]).map(|address| interests.copy_tag(address));
        Ok(Mail {
            id: record.id.clone(),
            kind: record.kind.clone(),
            tags: record.interest.iter().cloned().chain(addresses).collect(),
            to: to.as_str().to_owned(),
            reply_to: contact.map(|contact| contact.as_str().to_owned()),
            subject: text::excerpt(&subject, 150),
            text,
            html,
            unsubscribe_url: values["links"][Link::Seller.name()].as_str().map(str::to_owned),
            date: interests.context.now(),
        })
    }
}

fn wait_after(attempt: u32) -> Duration {
    FIRST_WAIT.saturating_mul(2_u32.saturating_pow(attempt.saturating_sub(1))).min(LONGEST_WAIT)
}

/// Mail servers like to repeat the recipient in a refusal.
fn reason(error: &MailError) -> String {
    let reason = error.to_string();
    let words =
        reason.split_whitespace().map(|word| if word.contains('@') { "(address)" } else { word });
    text::excerpt(&words.collect::<Vec<_>>().join(" "), REASON_CHARS)
}
