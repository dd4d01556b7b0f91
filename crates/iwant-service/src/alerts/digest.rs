//! One mail for all that the alerts of an address have found since the last.

use std::sync::Arc;

use async_trait::async_trait;
use iwant_core::Result;
use iwant_store::alerts::{ALERT_MAIL, Alert, Mailing};
use iwant_store::people::MailRecord;
use serde_json::{Value, json};

use super::records::Consent;
use super::{Alerts, MANAGE, MOST_EVENTS, STOP, name_of, view};
use crate::jobs::{Job, Progress};
use crate::people::Letter;

/// Addresses in one step.
const BATCH: usize = 20;

pub(super) struct Digests(pub(super) Arc<Alerts>);

#[async_trait]
impl Job for Digests {
    fn name(&self) -> &'static str {
        "alerts"
    }

    async fn step(&self) -> Result<Progress> {
        let (mut recorded, mut failure) = (0, None);
        // One that fails must not keep the others from their turn.
        for due in self.0.store.due_alerts(BATCH, self.0.secrets.now()).await? {
            match self.0.digest(&due).await {
                Ok(is_recorded) => recorded += u64::from(is_recorded),
                Err(error) => failure = Some(error),
            }
        }
        failure.filter(|_| recorded == 0).map_or(Ok(Progress::of(recorded)), Err)
    }
}

impl Alerts {
    /// Deals with the news of one address. Returns `false` if something else came first.
    async fn digest(&self, due: &[Alert]) -> Result<bool> {
        let (mut alerts, mut sections) = (Vec::new(), Vec::new());
        for alert in due {
            let Alert { watch, through, .. } = alert;
            let events = self.store.latest_events(watch.id, *through, MOST_EVENTS).await?;
            alerts.push((alert, events.last().map_or(*through, |(number, _)| *number)));
            let (events, seen) = (
                events.into_iter().map(|(_, event)| event),
                Consent::of(&self.secrets, alert)?.seen,
            );
            let matches = self.watches.still_news(watch, events, seen).await?;
            if !matches.is_empty() {
                sections.push(view::watch(&self.secrets, watch, &matches, view::BEST));
            }
        }
        let any = due.first().filter(|_| !sections.is_empty());
        let mail = any.map(|alert| self.mail(alert, sections)).transpose()?;
        Ok(self.store.record_mailing(&Mailing { alerts, mail }, self.secrets.now()).await?)
    }

    fn mail(&self, any: &Alert, sections: Vec<Value>) -> Result<MailRecord> {
        let values = json!({"alerts": sections, "pace": name_of(any.subscriber.pace)});
        let letter = Letter::new(&Consent::of(&self.secrets, any)?.email, values)
            .with_link(MANAGE, &any.subscriber.handle)
            .with_unsubscribe(STOP, &any.subscriber.handle);
        Ok(MailRecord { is_bulk: true, ..letter.record(&self.secrets, ALERT_MAIL, None)? })
    }
}
