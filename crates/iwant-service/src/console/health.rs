//! What is failing, since when, and on which page to act.

use iwant_core::{Result, Timestamp};
use iwant_store::interests::SellerStatus;
use iwant_store::people::{MailFilter, MailStore};
use serde::Serialize;

use super::Console;
use super::sources::source_finding;
use crate::monitor::{Finding, State};
use crate::people::CODE_MAIL;

/// Failing receivers that are named, and failed mails that are looked at.
const MOST_RECEIVERS: usize = 10;
const MOST_MAIL: usize = 1000;

/// How one part is doing.
#[derive(Clone, Debug, Serialize)]
pub struct Health {
    /// The verdict.
    #[serde(flatten)]
    pub finding: Finding,
    /// Since when it has not been well, if that is known.
    pub since: Option<Timestamp>,
    /// The console's page on which to act, as a path below the console's own.
    pub page: Option<String>,
}

impl From<Finding> for Health {
    fn from(finding: Finding) -> Self {
        Self { finding, since: None, page: None }
    }
}

impl Console {
    /// Every part, the worst first.
    pub async fn health(&self) -> Result<Vec<Health>> {
        let now = self.context.now();
        let mut parts: Vec<Health> =
            self.monitor.findings().await?.into_iter().map(Health::from).collect();
        // A queue that keeps up with its retries is not well for that.
        let mut replace = |queue: &str, troubles: Vec<Health>| {
            parts.retain(|part| {
                troubles.is_empty()
                    || part.finding.subject != queue
                    || part.finding.state != State::Ok
            });
            parts.extend(troubles);
        };
        replace("webhooks", self.failing_receivers().await?);
        replace("mail queue", mail_trouble(&*self.offers).await?.into_iter().collect());
        parts.extend(self.bounced_sellers().await?);
        for source in self.feeds.source_statuses().await? {
            let finding = source_finding(&source, now);
            let first_failure = source.last_import.as_ref().map(|import| import.at);
            let since =
                source.confirmed_at.or(first_failure).filter(|_| finding.state != State::Ok);
            parts.push(Health { finding, since, page: Some("sources".into()) });
        }
        parts.extend(self.search.matcher().sources().iter().filter_map(|source| {
            let detail = "does not answer searches; `iwant doctor` says why";
            let finding = Finding::new(format!("source {}", source.name()), State::Failed, detail);
            let since = self.monitor.metrics.failing_since(source.name())?;
            Some(Health { finding, since: Some(since), page: Some("sources".into()) })
        }));
        parts.sort_by_key(|part| {
            [State::Failed, State::Warning, State::Ok]
                .iter()
                .position(|it| *it == part.finding.state)
        });
        Ok(parts)
    }

    async fn failing_receivers(&self) -> Result<Vec<Health>> {
        let receivers =
            self.oversight.failing_receivers(self.context.now(), MOST_RECEIVERS).await?;
        let health = receivers.into_iter().map(|receiver| {
            let (host, watches) = (receiver.host, counted(receiver.watches, "watch", "watches"));
            let detail = format!("deliveries to {host} fail, for {watches}");
            let finding = Finding::new("webhooks", State::Failed, detail);
            Health {
                finding,
                since: Some(receiver.since),
                page: Some(format!("watches/{}", receiver.watch)),
            }
        });
        Ok(health.collect())
    }

    async fn bounced_sellers(&self) -> Result<Option<Health>> {
        let counts = self.offers.seller_counts().await?;
        let bounced = counts.into_iter().find(|(status, _)| *status == SellerStatus::Undeliverable);
        Ok(bounced.map(|(_, count)| {
            let detail = format!(
                "mail to {} bounced, so their offers take no interests",
                counted(count, "seller", "sellers")
            );
            Health {
                finding: Finding::new("sellers", State::Warning, detail),
                since: None,
                page: Some("sellers".into()),
            }
        }))
    }
}

/// Mail that fails, if there is any that the operator can do something about.
///
/// # Errors
///
/// If the store fails.
pub async fn mail_trouble(store: &dyn MailStore) -> Result<Option<Health>> {
    let mut mail = store.unsent_mail(MailFilter::Delayed, MOST_MAIL).await?;
    let (state, what, advice) = if mail.is_empty() {
        mail = store.unsent_mail(MailFilter::GivenUp, MOST_MAIL).await?;
        // People mistype their addresses.
        mail.retain(|mail| mail.can_be_retried && mail.kind != CODE_MAIL);
        (State::Warning, "given up", "; once that is mended, run `iwant interests retry-mail`")
    } else {
        (State::Failed, "held up", "")
    };
    Ok(mail.first().map(|latest| {
        let (count, reason) = (
            counted(mail.len() as u64, "mail", "mails"),
            latest.reason.as_deref().unwrap_or_default(),
        );
        let finding =
            Finding::new("failed mail", state, format_args!("{count} {what}: {reason}{advice}"));
        Health {
            finding,
            since: mail.last().map(|first| first.created_at),
            page: Some("sellers#mail".into()),
        }
    }))
}

pub(super) fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
