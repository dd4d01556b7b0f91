//! The wiring of feeds and of the push API.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use iwant_service::supply::{
    Feeds, Importer, Push, Refresh, Refreshed, Writers, refresh_job, sales_job,
};
use iwant_supply::{Feed, Fetcher, Import};
use serde_json::json;

use crate::error::Doing as _;
use crate::parts::Parts;
use crate::{Base, Result};

pub(crate) fn install(base: &Base, parts: &mut Parts) {
    let (clock, store) = (&base.context.clock, &base.store);
    let push = Push::new(clock.clone(), store.clone(), store.clone(), base.writers());
    parts.operations.extend(Arc::new(push).operations());
    parts.jobs.push(refresh_job(base.feeds(), Arc::new(UrlImporter::new(base.clone()))));
    parts.jobs.push(sales_job(clock.clone(), store.clone()));
}

impl Base {
    /// The scheduled feeds.
    pub fn feeds(&self) -> Feeds {
        Feeds::new(self.context.clone(), self.store.clone())
    }

    /// Tells who may write a source.
    pub fn writers(&self) -> Writers {
        Writers::new(self.store.clone(), self.settings.live.names())
    }

    /// Downloads feeds under the settings for outgoing requests.
    ///
    /// # Errors
    ///
    /// If there are no roots to trust.
    pub fn fetcher(&self) -> Result<Fetcher> {
        Fetcher::new(&self.roots()?, self.address_guard()).doing("download feeds")
    }
}

/// Refreshes a source from its feed's URL.
pub struct UrlImporter {
    base: Base,
    /// Takes the feed as it is, even if it looks cut off or broken.
    pub force: bool,
    /// Sees each feed before it is read, as to show progress.
    pub watch: Box<dyn Fn(Feed) -> Feed + Send + Sync>,
}

impl UrlImporter {
    /// An importer that neither forces nor watches.
    pub fn new(base: Base) -> Self {
        Self { base, force: false, watch: Box::new(|feed| feed) }
    }

    async fn fetch_and_import(
        &self,
        fetcher: &Fetcher,
        import: &Import,
        refresh: &Refresh<'_>,
    ) -> iwant_supply::Result<Refreshed> {
        let known = serde_json::from_value(refresh.validators.clone()).unwrap_or_default();
        let store = self.base.store.as_ref();
        let (feed, validators) = match fetcher.fetch(&refresh.url, &known).await {
            Ok(Some(fetched)) => fetched,
            Ok(None) => return Ok(Refreshed::Unchanged),
            Err(error) => {
                return import.record_failure(store, &error, refresh.now).await.and(Err(error));
            }
        };
        let report = import.run(store, (self.watch)(feed), refresh.now).await?;
        Ok(if report.is_success() {
            Refreshed::Imported { validators: json!(validators) }
        } else {
            Refreshed::Failed { retry_after: None }
        })
    }
}

#[async_trait]
impl Importer for UrlImporter {
    async fn import(&self, refresh: Refresh<'_>) -> iwant_core::Result<Refreshed> {
        let options =
            serde_json::from_value(refresh.options.clone()).map_err(iwant_core::Error::internal)?;
        let import = Import::new(refresh.source).options(options).replace(true).force(self.force);
        let fetcher = self.base.fetcher().map_err(iwant_core::Error::internal)?;
        match self.fetch_and_import(&fetcher, &import, &refresh).await {
            Ok(refreshed) => Ok(refreshed),
            Err(iwant_supply::Error::Store(error)) => Err(error.into()),
            Err(error) => Ok(Refreshed::Failed { retry_after: error.retry_after() }),
        }
    }
}

impl fmt::Debug for UrlImporter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("UrlImporter").field("force", &self.force).finish_non_exhaustive()
    }
}
