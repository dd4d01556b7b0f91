//! Checks of a whole installation. Each says what is wrong, and what to do about it.

use std::fmt;
use std::sync::Arc;

use iwant_core::Result;
use iwant_match::{SourceQuery, SupplySource};
use iwant_store::feeds::FeedStore;
use iwant_store::meta::MetaStore;
use iwant_store::people::MailStore;
use tokio::time::timeout;

use crate::Keys;
use crate::console::{mail_trouble, source_finding};
use crate::monitor::State::{Failed, Ok as Sound, Warning};
use crate::monitor::{Finding, Monitor};
use crate::oauth::AccessTokens;
use crate::search::Search;

/// The name of the value that is written to try the store.
const TRIAL: &str = "doctor";

/// Examines the parts of an application that has been put together.
pub struct Doctor {
    /// The index and the background work.
    pub monitor: Arc<Monitor>,
    /// The API keys.
    pub keys: Keys,
    /// What a write is tried on.
    pub values: Arc<dyn MetaStore>,
    /// The sources of the catalogue.
    pub feeds: Arc<dyn FeedStore>,
    /// The mail that failed.
    pub mail: Arc<dyn MailStore>,
    /// The live sources.
    pub search: Arc<Search>,
    /// The issuer, if OAuth is on.
    pub tokens: Option<Arc<AccessTokens>>,
}

impl Doctor {
    /// Writes one value to the store, and sends one search to each live source.
    pub async fn examine(&self) -> Vec<Finding> {
        let failed = |cause: iwant_core::Error| Finding::new("store", Failed, cause.detail());
        let mut findings = vec![self.try_writing().await.unwrap_or_else(failed)];
        if self.monitor.store.is_some() {
            findings.extend(self.records().await.unwrap_or_else(|cause| vec![failed(cause)]));
        }
        for source in self.search.matcher().sources() {
            findings.push(try_searching(source.as_ref()).await);
        }
        if let Some(tokens) = &self.tokens {
            findings.push(try_issuer(tokens).await);
        }
        findings
    }

    async fn try_writing(&self) -> Result<Finding> {
        // SQLite skips a write that changes nothing.
        let old = self.values.value(TRIAL).await?;
        let new = [u8::from(old.as_deref() == Some(&[0]))];
        self.values.swap_value(TRIAL, old.as_deref(), &new).await?;
        Ok(Finding::new("store", Sound, "takes writes"))
    }

    async fn records(&self) -> Result<Vec<Finding>> {
        let mut findings = self.monitor.findings().await?;
        let keys = self.keys.list().await?;
        findings.push(match keys.iter().filter(|key| key.revoked_at.is_none()).count() {
            0 => Finding::new("keys", Warning, "there is none; `iwant key create NAME` makes one"),
            count => Finding::new("keys", Sound, format_args!("{count} in force")),
        });
        let sources = self.feeds.source_statuses().await?;
        if sources.is_empty() && self.search.matcher().sources().is_empty() {
            let fix = "there is none; `iwant supply import FILE --source NAME` adds one";
            findings.push(Finding::new("sources", Warning, fix));
        }
        let now = self.monitor.clock.now();
        findings.extend(sources.iter().map(|source| source_finding(source, now)));
        findings.extend(mail_trouble(self.mail.as_ref()).await?.map(|trouble| trouble.finding));
        Ok(findings)
    }
}

async fn try_searching(source: &dyn SupplySource) -> Finding {
    let deadline = source.deadline();
    let (state, detail) = match timeout(deadline, source.search(&SourceQuery::new("shirt"))).await {
        Ok(Ok(answer)) if answer.is_incomplete => (Warning, "answers a search only in part".into()),
        Ok(Ok(_)) => (Sound, "answers a search".into()),
        Ok(Err(cause)) => (Failed, format!("{}; check its settings", cause.detail())),
        Err(_) => {
            (Failed, format!("no answer within {deadline:?}; check its URL, or raise its deadline"))
        }
    };
    Finding::new(format!("source {}", source.name()), state, detail)
}

async fn try_issuer(tokens: &AccessTokens) -> Finding {
    let (state, detail) = match tokens.check_issuer().await {
        Ok(()) => (Sound, "the issuer publishes its keys".into()),
        Err(cause) => (Failed, format!("{}; check IWANT_OAUTH__ISSUER", cause.detail())),
    };
    Finding::new("oauth", state, detail)
}

impl fmt::Debug for Doctor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Doctor").finish_non_exhaustive()
    }
}
