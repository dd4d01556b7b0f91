//! Sending queued mail, and trying again.

use std::fmt;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{Error, Result, text};
use iwant_mail::{MailError, Mailer};
use iwant_store::people::{LeasedMail, MailOutcome, MailRecord, MailStore};
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::letter::{Composer, Letter};
use super::secrets::Secrets;
use crate::jobs::{Job, Progress, backoff};

/// Providers limit the connections of one account.
const AT_ONCE: usize = 4;
/// An attempt that takes longer gives up its place among those, so that it holds up no other mail.
const USUAL_TIME: Duration = Duration::from_secs(3);
const ATTEMPT_TIME: Duration = Duration::from_secs(45);
/// Longer than any attempt, so that no second worker starts on a mail that is still leaving.
const LEASE: Duration = Duration::from_secs(60);
/// Somebody is looking at a page, waiting for their code.
const REST: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_hours(3 * 24);
const REASON_CHARS: usize = 300;

/// The job that sends queued mail.
pub struct Outbox {
    courier: Arc<Courier>,
    places: Arc<Semaphore>,
    attempts: Mutex<JoinSet<Result<()>>>,
}

struct Courier {
    secrets: Secrets,
    store: Arc<dyn MailStore>,
    composer: Arc<dyn Composer>,
    mailer: Arc<dyn Mailer>,
}

impl Outbox {
    /// Sends the mail in `store`.
    pub fn new(
        secrets: Secrets,
        store: Arc<dyn MailStore>,
        composer: Arc<dyn Composer>,
        mailer: Arc<dyn Mailer>,
    ) -> Self {
        let courier = Arc::new(Courier { secrets, store, composer, mailer });
        Self { courier, places: Arc::new(Semaphore::new(AT_ONCE)), attempts: Mutex::default() }
    }
}

#[async_trait]
impl Job for Outbox {
    fn name(&self) -> &'static str {
        "mail"
    }

    fn rest(&self) -> Duration {
        REST
    }

    async fn step(&self) -> Result<Progress> {
        let mut attempts = self.attempts.lock().await;
        let free: Vec<_> =
            std::iter::from_fn(|| self.places.clone().try_acquire_owned().ok()).collect();
        let now = self.courier.secrets.now();
        let leases = self.courier.store.lease_mail(now, now + LEASE, free.len()).await?;
        for (lease, place) in leases.into_iter().zip(free) {
            attempts.spawn(self.courier.clone().deliver(lease, place));
        }
        if attempts.is_empty() {
            return Ok(Progress::Idle);
        }
        // One that ends lets the next mail to its recipient go.
        if let Ok(Some(ended)) = timeout(REST, attempts.join_next()).await {
            ended.map_err(Error::internal)??;
        }
        Ok(Progress::Worked)
    }

    async fn finish(&self) -> Result<()> {
        let (mut attempts, mut outcome) = (self.attempts.lock().await, Ok(()));
        while let Some(ended) = attempts.join_next().await {
            outcome = outcome.and(ended.map_err(Error::internal).flatten());
        }
        outcome
    }
}

impl fmt::Debug for Outbox {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Outbox").finish_non_exhaustive()
    }
}

impl Courier {
    async fn deliver(
        self: Arc<Self>,
        lease: LeasedMail,
        place: OwnedSemaphorePermit,
    ) -> Result<()> {
        let mut attempt = pin!(self.attempt(&lease.mail));
        let early = timeout(USUAL_TIME, &mut attempt).await;
        drop(place);
        let result = match early {
            Ok(result) => result,
            Err(_) => timeout(ATTEMPT_TIME - USUAL_TIME, attempt).await.unwrap_or_else(|_| {
                Err(MailError::Passing("the mail server did not answer in time".into()))
            }),
        };
        let outcome = match result {
            Ok(()) => MailOutcome::Sent,
            Err(error) => self.after_failure(&lease, &error)?,
        };
        Ok(self.store.settle_mail(&lease, &outcome).await.map(drop)?)
    }

    async fn attempt(&self, record: &MailRecord) -> Result<(), MailError> {
        let unwritable = |error: Error| MailError::Permanent(error.detail().into());
        let letter = Letter::open(&self.secrets, record).map_err(unwritable)?;
        if letter.expires_at.is_some_and(|end| end <= self.secrets.now()) {
            return Err(MailError::Permanent("it expired before it could leave".into()));
        }
        // The operator can mend a template.
        let mail = letter.write(&self.secrets, &*self.composer, record);
        self.mailer.send(&mail.map_err(|error| MailError::Passing(error.detail().into()))?).await
    }

    fn after_failure(&self, lease: &LeasedMail, error: &MailError) -> Result<MailOutcome> {
        let (LeasedMail { mail, attempt }, now, reason) =
            (lease, self.secrets.now(), reason(error));
        let kind = &mail.kind;
        if matches!(error, MailError::Passing(_)) && now < mail.created_at + PATIENCE {
            tracing::warn!(
                kind,
                attempt,
                cause = reason,
                "a mail did not leave, and will be retried"
            );
            return Ok(MailOutcome::Delayed { reason, until: now + backoff(*attempt) });
        }
        tracing::error!(kind, cause = reason, "a mail was given up; see `iwant interests status`");
        let notice = Letter::open(&self.secrets, mail).ok().and_then(|letter| letter.if_given_up);
        let notice = notice
            .map(|(kind, letter)| letter.record(&self.secrets, &kind, mail.interest.as_deref()));
        let is_address_dead = matches!(error, MailError::DeadAddress(_));
        Ok(MailOutcome::GivenUp { reason, is_address_dead, notice: notice.transpose()? })
    }
}

/// Mail servers like to repeat the recipient in a refusal.
fn reason(error: &MailError) -> String {
    let reason = error.to_string();
    let words =
        reason.split_whitespace().map(|word| if word.contains('@') { "(address)" } else { word });
    text::excerpt(&words.collect::<Vec<_>>().join(" "), REASON_CHARS)
}
