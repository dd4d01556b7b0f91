//! Writing a feed to a store: nothing is written while the rest of the feed could put it in doubt.

mod batches;
mod cut;

use std::fmt::Display;

use iwant_core::Timestamp;
use iwant_core::text::is_invisible;
use iwant_store::feeds::{FeedStore, ImportRecord, SourceStatus};
use iwant_store::listings::{ListingStore, Upserted};
use serde::Serialize;

use self::batches::{BATCH_LISTINGS, Batches, Waiting};
use self::cut::{Comparison, Memory};
use crate::read;
use crate::record::Reading;
use crate::{Error, Feed, ReadOptions, Report, Result};

const SOURCE_NAME_CHARS: usize = 64;

/// Writes a feed to a store under a source's name. Running it again is always safe.
///
/// ```no_run
/// # async fn example(store: &dyn iwant_store::feeds::FeedStore) -> iwant_supply::Result<()> {
/// use iwant_supply::{Feed, Import};
///
/// let now = std::time::SystemTime::now().into();
/// let report = Import::new("shop").replace(true).run(store, Feed::open("feed.xml")?, now).await?;
/// println!("{report}");
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Import {
    source: String,
    options: ReadOptions,
    replace: bool,
    force: bool,
    dry_run: bool,
}

impl Import {
    /// An import that adds and updates the listings of `source`.
    pub fn new(source: impl Into<String>) -> Self {
        let (source, options) = (source.into(), ReadOptions::default());
        Self { source, options, replace: false, force: false, dry_run: false }
    }

    /// Says what the feed does not.
    pub fn options(self, options: ReadOptions) -> Self {
        Self { options, ..self }
    }

    /// Also removes what the feed no longer has.
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// Takes the feed as it is, even if it looks cut off or broken.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Reports what would happen, and writes nothing.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// Reads the feed on a blocking thread, and writes what it changes. The store keeps the report,
    /// of a failure too, and counts the source as confirmed if the feed covered all of it.
    ///
    /// # Errors
    ///
    /// When the store fails, when the feed does before its first row, and when a price or an offer
    /// is in doubt. Check [`Report::is_success`] too: a feed that looks cut changes nothing, and
    /// one that breaks off keeps what came before.
    pub async fn run(&self, store: &dyn FeedStore, feed: Feed, now: Timestamp) -> Result<Report> {
        let status = self.status(store).await?;
        if status.as_ref().is_some_and(|it| it.feed.is_some())
            && !(self.replace || self.force || self.dry_run)
        {
            return Err(Error::Invalid(format!(
                "{} has a feed, whose next refresh would undo this import; use another source",
                self.source
            )));
        }
        let mut memory = Memory::of(status.as_ref());
        let held = status.map_or(0, |status| status.listings);
        let outcome = self.write(store, feed, held, &mut memory, now).await;
        match &outcome {
            Ok(report) => self.record(store, report, &memory, now).await?,
            Err(Error::Store(_)) => {}
            Err(error) => self.record(store, &Report::of_failure(error), &memory, now).await?,
        }
        outcome
    }

    /// Keeps the report of a feed that could not be opened or downloaded.
    ///
    /// # Errors
    ///
    /// When the source's name is unfit, or the store fails.
    pub async fn record_failure(
        &self,
        store: &dyn FeedStore,
        cause: impl Display,
        now: Timestamp,
    ) -> Result<()> {
        let report = Report::of_failure(cause);
        self.record(store, &report, &Memory::of(self.status(store).await?.as_ref()), now).await
    }

    async fn status(&self, store: &dyn FeedStore) -> Result<Option<SourceStatus>> {
        check_source_name(&self.source)?;
        Ok(store.source_statuses().await?.into_iter().find(|status| status.name == self.source))
    }

    async fn record(
        &self,
        store: &dyn FeedStore,
        report: &Report,
        memory: &Memory,
        at: Timestamp,
    ) -> Result<()> {
        #[derive(Serialize)]
        struct Kept<'a> {
            #[serde(flatten)]
            report: &'a Report,
            #[serde(flatten)]
            memory: &'a Memory,
        }
        if !self.dry_run {
            let (is_success, report) =
                (report.is_success(), serde_json::json!(Kept { report, memory }));
            store.record_import(&self.source, &ImportRecord { at, is_success, report }).await?;
        }
        Ok(())
    }

    async fn write(
        &self,
        store: &dyn FeedStore,
        feed: Feed,
        held: u64,
        memory: &mut Memory,
        now: Timestamp,
    ) -> Result<Report> {
        let (mut reading, waiting) = self.read(store, feed, held, now).await?;
        let comparison = Comparison::of(&reading, held, self.replace);
        if let Some(objection) = memory.objection_to(&reading, &comparison).filter(|_| !self.force)
        {
            let mut report = Report { added: 0, changed: 0, ..reading.report };
            report.errors.push(objection);
            return Ok(report);
        }
        let mut batches = waiting.into_batches();
        while let Some(batch) = batches.next().await {
            store.upsert_listings(&self.source, &batch.listings, now).await?;
        }
        batches.finish().await?;
        match comparison.reason_to_keep(&reading).filter(|_| !self.force) {
            _ if comparison.to_remove == 0 => {}
            Some(reason) => reading.report.errors.push(format!(
                "nothing was removed, because {reason}; if the feed is right, add --force"
            )),
            None => reading.report.removed = self.remove_absent(store, &reading, now).await?,
        }
        let report = &reading.report;
        if !self.dry_run && report.unchanged > 0 {
            // The source has been heard from, though nothing was written.
            store.upsert_listings(&self.source, &[], now).await?;
        }
        if !self.dry_run
            && reading.is_whole
            && report.removed + report.changed + report.unchanged >= held
        {
            store.confirm_source(&self.source, now).await?;
        }
        memory.remember(&reading);
        Ok(reading.report)
    }

    /// Reads the whole feed, and sets aside what differs from the source.
    async fn read(
        &self,
        store: &dyn ListingStore,
        feed: Feed,
        held: u64,
        now: Timestamp,
    ) -> Result<(Reading, Waiting)> {
        let options = self.options.clone();
        let mut batches = Batches::of(move |each| read::read(feed, &options, now, each));
        let (mut total, mut waiting) = (Upserted::default(), Waiting::default());
        while let Some(batch) = batches.next().await {
            // An empty source has nothing to lose by a cut.
            if held == 0 && !batch.can_stop && !self.dry_run {
                total += store.upsert_listings(&self.source, &batch.listings, now).await?;
                continue;
            }
            let (counts, differing) = store.compare_listings(&self.source, &batch.listings).await?;
            total += counts;
            if !self.dry_run {
                waiting.add(differing.into_iter().filter_map(|place| batch.listings.get(place)))?;
            }
        }
        let mut reading = batches.finish().await?;
        let Upserted { added, changed, unchanged } = total;
        reading.report =
            Report { added, changed, unchanged, dry_run: self.dry_run, ..reading.report };
        Ok((reading, waiting))
    }

    async fn remove_absent(
        &self,
        store: &dyn ListingStore,
        reading: &Reading,
        now: Timestamp,
    ) -> Result<u64> {
        let (mut removed, mut after) = (0, None);
        loop {
            let page = store.listings(&self.source, after.as_deref(), BATCH_LISTINGS).await?;
            let Some(last) = page.last() else { return Ok(removed) };
            after = Some(last.source_id.clone());
            let ids = page.into_iter().map(|listing| listing.source_id);
            let absent: Vec<_> = ids.filter(|id| !reading.offers(id)).collect();
            removed += if self.dry_run || absent.is_empty() {
                absent.len() as u64
            } else {
                store.delete_listings(&self.source, &absent, now).await?
            };
        }
    }
}

/// Refuses a name that would not survive as part of a path or of a match's id.
///
/// # Errors
///
/// [`Error::Invalid`], with the rule.
#[doc(hidden)]
pub fn check_source_name(name: &str) -> Result<()> {
    let is_unfit = |c: char| matches!(c, '/' | ':') || c.is_control() || is_invisible(c);
    let fits = (1..=SOURCE_NAME_CHARS).contains(&name.chars().count());
    if fits && name.trim() == name && !name.contains(is_unfit) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{name:?} cannot name a source; use 1 to {SOURCE_NAME_CHARS} visible characters, without / or :"
    )))
}
