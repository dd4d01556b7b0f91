//! What is kept about a person with alerts, and for how long.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{JsonObject, Result, Timestamp};
use iwant_mail::{EmailAddress, MailCopies};
use iwant_store::alerts::{Alert, AlertChange, AlertFilter, AlertStore};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::name_of;
use crate::jobs::{Job, Progress};
use crate::people::{Erased, PersonalRecords, Secrets};
use crate::watches::Price;

const SEALED_AS: &str = "alert";

/// The sealed part of an alert.
#[derive(Serialize, Deserialize)]
pub(super) struct Consent {
    pub(super) email: EmailAddress,
    pub(super) given_at: Timestamp,
    /// What the one listing that it follows cost then, if it could be had.
    pub(super) seen: Option<Price>,
}

impl Consent {
    pub(super) fn of(secrets: &Secrets, alert: &Alert) -> Result<Self> {
        secrets.unseal(SEALED_AS, &alert.subscriber.sealed)
    }

    pub(super) fn sealed(&self, secrets: &Secrets) -> Result<Vec<u8>> {
        secrets.seal(SEALED_AS, self)
    }
}

/// Exports and erases alerts, and as a job deletes those that are over. It needs no index.
pub struct AlertRecords {
    /// The installation's secrets.
    pub secrets: Secrets,
    /// The alerts.
    pub store: Arc<dyn AlertStore>,
    /// Sent mail on this machine.
    pub copies: Arc<dyn MailCopies>,
}

impl AlertRecords {
    async fn alerts_of(&self, address: &EmailAddress) -> Result<Vec<Alert>> {
        let person = self.secrets.person(address);
        Ok(self.store.alerts(AlertFilter::Person(&person), self.secrets.now()).await?)
    }
}

#[async_trait]
impl PersonalRecords for AlertRecords {
    async fn export(&self, address: &EmailAddress) -> Result<JsonObject> {
        let mut alerts = Vec::new();
        for alert in self.alerts_of(address).await? {
            let Consent { email, given_at, .. } = Consent::of(&self.secrets, &alert)?;
            alerts.push(json!({
                "email": email,
                "confirmed_at": given_at,
                "pace": name_of(alert.subscriber.pace),
                "is_paused": alert.is_paused,
                "want": alert.watch.want,
            }));
        }
        Ok(JsonObject::from_iter([("alerts".to_owned(), alerts.into())]))
    }

    async fn erase(&self, address: &EmailAddress) -> Result<Erased> {
        let mut erased = 0;
        for alert in self.alerts_of(address).await? {
            // The alert may be under another spelling of the address, and its mail with it.
            let Consent { email, .. } = Consent::of(&self.secrets, &alert)?;
            self.copies.forget(&[&self.secrets.copy_tag(&email)]).await?;
            let handle = &alert.subscriber.handle;
            erased += self.store.change_alerts(handle, None, AlertChange::Delete).await?;
        }
        Ok(vec![("Alerts", erased)])
    }
}

#[async_trait]
impl Job for AlertRecords {
    fn name(&self) -> &'static str {
        "alert retention"
    }

    fn rest(&self) -> Duration {
        Duration::from_mins(10)
    }

    async fn step(&self) -> Result<Progress> {
        Ok(Progress::of(self.store.purge_alerts(self.secrets.now()).await?))
    }
}

impl fmt::Debug for AlertRecords {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("AlertRecords").finish_non_exhaustive()
    }
}
