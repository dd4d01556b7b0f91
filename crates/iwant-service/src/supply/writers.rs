//! A source has one kind of writer, since each would undo another's work.

use std::fmt;
use std::sync::Arc;

use iwant_core::{Error, ErrorKind, Result};
use iwant_store::feeds::FeedStore;

/// Tells who may write a source: its feed, a live service, or else anyone.
#[derive(Clone)]
pub struct Writers {
    store: Arc<dyn FeedStore>,
    live: Arc<[String]>,
}

impl Writers {
    /// `live` names the live sources.
    pub fn new(store: Arc<dyn FeedStore>, live: impl IntoIterator<Item = String>) -> Self {
        Self { store, live: live.into_iter().collect() }
    }

    /// Refuses a live source's name for the catalogue.
    ///
    /// # Errors
    ///
    /// `invalid_request`, with the remedy.
    pub fn check_name(&self, source: &str) -> Result<()> {
        if !self.live.iter().any(|name| name == source) {
            return Ok(());
        }
        let message =
            format!("{source} is the name of a live source; give the listings another source");
        Err(Error::new(ErrorKind::InvalidRequest, message))
    }

    /// Refuses single listings for a source that is live, or has a feed.
    ///
    /// # Errors
    ///
    /// `invalid_request`, with the remedy, or the store's failure.
    pub async fn check_push(&self, source: &str) -> Result<()> {
        self.check_name(source)?;
        if !self.store.has_feed(source).await? {
            return Ok(());
        }
        let message = format!(
            "{source} has a feed, whose next refresh would undo this; use another source, or stop the feed with \
             `iwant supply remove {source} --keep-listings`"
        );
        Err(Error::new(ErrorKind::InvalidRequest, message))
    }

    /// The live sources that have listings in the catalogue too.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn clashes(&self) -> Result<Vec<String>> {
        let sources =
            if self.live.is_empty() { Vec::new() } else { self.store.source_statuses().await? };
        let own = sources.into_iter().filter(|it| it.listings > 0 || it.feed.is_some());
        Ok(own.map(|it| it.name).filter(|name| self.live.contains(name)).collect())
    }
}

impl fmt::Debug for Writers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Writers").field("live", &self.live).finish_non_exhaustive()
    }
}
