//! Seeing and erasing what is kept about a person (GDPR, articles 15 and 17), and deleting in time.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{JsonObject, Result};
use iwant_mail::{EmailAddress, MailCopies};
use iwant_store::people::{MailFilter, PeopleStore};
use serde_json::{Value, json};

use super::page::{Flow, Form, Notice, Page, Problem, Visit};
use super::proof::{AddressProof, Stage, Subject};
use super::secrets::Secrets;
use crate::jobs::{Job, Progress};

const SUBJECT: &str = "personal data";

/// What an erasure removed: how many of each kind of record, under its name for people.
pub type Erased = Vec<(&'static str, u64)>;

/// A feature that keeps something about people.
#[async_trait]
pub trait PersonalRecords: Send + Sync {
    /// All that it keeps about an address, as lists under names of its own, without anybody else's.
    async fn export(&self, address: &EmailAddress) -> Result<JsonObject>;

    /// Erases what of that is the person's alone.
    async fn erase(&self, address: &EmailAddress) -> Result<Erased>;
}

/// Answers for all features: to the operator's command, on a page of its own, and as the job that
/// deletes old mail and counts.
pub struct Privacy {
    /// The installation's secrets.
    pub secrets: Secrets,
    /// Unsent mail, counts and blocks.
    pub store: Arc<dyn PeopleStore>,
    /// Sent mail on this machine.
    pub copies: Arc<dyn MailCopies>,
    /// How long those two keep a mail.
    pub mail_retention: Duration,
    /// How the page knows whose data to show.
    pub proof: AddressProof,
    /// The features.
    pub records: Vec<Arc<dyn PersonalRecords>>,
}

impl Privacy {
    /// The path of the page.
    pub const PAGE: &str = "privacy/data";

    /// All that is kept about an address.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn export(&self, address: &EmailAddress) -> Result<Value> {
        let is_blocked = self.store.is_blocked(&self.secrets.person_lookups(address)).await?;
        let mut data = json!({"address": address, "is_blocked": is_blocked});
        for records in &self.records {
            records.export(address).await?.into_iter().for_each(|(name, list)| data[name] = list);
        }
        let unsent = self
            .store
            .unsent_mail(MailFilter::To(&self.secrets.mailbox(address)), usize::MAX)
            .await?;
        data["unsent_mail"] = unsent
            .iter()
            .map(|mail| json!({"kind": mail.kind, "created_at": mail.created_at}))
            .collect();
        Ok(data)
    }

    /// Erases it. An opt-out or a block stays, as a keyed hash.
    ///
    /// # Errors
    ///
    /// If the store fails. It is safe to repeat.
    pub async fn erase(&self, address: &EmailAddress) -> Result<Erased> {
        let mut erased = Erased::new();
        for records in &self.records {
            erased.extend(records.erase(address).await?);
        }
        erased.push((
            "Unsent mails",
            self.store.delete_mail_to(&self.secrets.mailbox(address), None).await?,
        ));
        self.copies.forget(&[&self.secrets.copy_tag(address)]).await?;
        Ok(erased)
    }
}

#[async_trait]
impl Flow for Privacy {
    fn route(&self) -> String {
        format!("/{}", Self::PAGE)
    }

    fn has_steps(&self) -> bool {
        true
    }

    async fn show(&self, _: &str, visit: &Visit) -> Result<Page> {
        Ok(match self.proof.stage(SUBJECT, visit) {
            _ if visit.has_just("erase") => Page::Notice(Notice::Erased),
            Stage::NoAddress => Page::Form("data", json!({})),
            Stage::Mailed(email) => self.proof.code_page(&email, visit).await?,
            Stage::Proved { email, .. } if visit.wants_download => {
                Page::Download("my-data.json", self.export(&email).await?)
            }
            Stage::Proved { email, .. } => {
                Page::Form("data", json!({"email": email, "data": self.export(&email).await?}))
            }
        })
    }

    async fn submit(&self, _: &str, form: &Form, visit: &mut Visit) -> Result<Option<Problem>> {
        if form.action != "erase" {
            return self
                .proof
                .submit(Subject { id: SUBJECT, ..Subject::default() }, form, visit)
                .await;
        }
        match self.proof.stage(SUBJECT, visit) {
            Stage::Proved { email, .. } if form.is_ticked() => {
                self.proof.forget(visit);
                self.erase(&email).await.map(|_| None)
            }
            Stage::Proved { .. } => Ok(Some(Problem::NotTicked)),
            Stage::NoAddress | Stage::Mailed(_) => Ok(Some(Problem::CodeLapsed)),
        }
    }
}

#[async_trait]
impl Job for Privacy {
    fn name(&self) -> &'static str {
        "mail retention"
    }

    fn rest(&self) -> Duration {
        Duration::from_mins(10)
    }

    async fn step(&self) -> Result<Progress> {
        let now = self.secrets.now();
        self.copies.forget_before(now - self.mail_retention).await?;
        let mail = self.store.purge_mail(now - self.mail_retention).await?;
        Ok(Progress::of(mail + self.store.purge_quotas(now).await?))
    }
}

impl fmt::Debug for Privacy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Privacy").finish_non_exhaustive()
    }
}
