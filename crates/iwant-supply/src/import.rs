use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::mem;
use std::ops::ControlFlow;

use iwant_core::text::is_invisible;
use iwant_core::{JsonObject, Listing, Timestamp};
use iwant_store::feeds::FeedStore;
use iwant_store::listings::{ListingStore, Upserted};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::read::{self, Reading};
use crate::{Error, Feed, ReadOptions, Report, Result};

/// A batch is one transaction: large enough to be fast, short enough to let other writers in.
const BATCH_LISTINGS: usize = 4096;
const BATCH_BYTES: usize = 4 * 1024 * 1024;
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

    /// Also removes what the feed no longer has, unless the feed looks broken: cut off, empty, or
    /// less than half the size of the source.
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// Lets [`replace`](Self::replace) remove listings even if the feed looks broken.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Reports what would happen, and writes nothing.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// Reads the feed on a blocking thread while earlier batches are written. The store keeps
    /// the report, and counts the source as confirmed if the feed covered all of it.
    ///
    /// # Errors
    ///
    /// When the store fails, or the feed does before its first row. Check
    /// [`Report::is_success`] too: a feed that breaks later keeps what came before.
    pub async fn run(&self, store: &dyn FeedStore, feed: Feed, now: Timestamp) -> Result<Report> {
        check_source_name(&self.source)?;
        let status = store.source_statuses().await?.into_iter().find(|it| it.name == self.source);
        let (held, last) = status.map_or((0, None), |status| (status.listings, status.last_import));
        let last: Report =
            last.and_then(|last| serde_json::from_value(last.report).ok()).unwrap_or_default();
        let rehearsal =
            if self.dry_run { Some(Rehearsal::of(store, &self.source).await?) } else { None };

        let (sender, mut batches) = mpsc::channel(2);
        let is_wary = self.replace && !self.force && last.ends_with_line_break == Some(true);
        let options = ReadOptions {
            expected_listings: if is_wary { held } else { 0 },
            ..self.options.clone()
        };
        let reader =
            tokio::task::spawn_blocking(move || read_batches(feed, &options, now, &sender));
        let mut total = Upserted::default();
        while let Some(batch) = batches.recv().await {
            let upserted = match &rehearsal {
                Some(rehearsal) => rehearsal.upsert(&batch),
                None => store.upsert_listings(&self.source, &batch, now).await?,
            };
            total.added += upserted.added;
            total.changed += upserted.changed;
            total.unchanged += upserted.unchanged;
        }
        let mut reading = reader.await.map_err(|error| Error::Io(error.into()))??;

        let Upserted { added, changed, unchanged } = total;
        reading.report =
            Report { added, changed, unchanged, dry_run: self.dry_run, ..reading.report };
        let absent = held.saturating_sub(changed + unchanged);
        if self.replace && absent > 0 {
            match reason_to_keep(&reading, &last, held, absent).filter(|_| !self.force) {
                Some(reason) => reading.report.errors.push(format!(
                    "nothing was removed, because {reason}; if the feed is right, add --force"
                )),
                None => reading.report.removed = self.remove_absent(store, &reading, now).await?,
            }
        }
        let mut report = reading.report;
        if !report.is_success() {
            report.ends_with_line_break = last.ends_with_line_break;
        }
        if !self.dry_run {
            store.record_import(&self.source, &report.record(now)).await?;
            if reading.is_whole && report.removed >= absent {
                store.confirm_source(&self.source, now).await?;
            }
        }
        Ok(report)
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
            let absent: Vec<_> = ids.filter(|id| !reading.has(id)).collect();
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

fn reason_to_keep(reading: &Reading, last: &Report, held: u64, absent: u64) -> Option<String> {
    let listings = reading.report.listings;
    if !reading.is_whole {
        Some("the feed was not read to its end".to_owned())
    } else if (last.ends_with_line_break, reading.report.ends_with_line_break)
        == (Some(true), Some(false))
    {
        // A file cut within its last cell shows it in no other way.
        Some("the feed stops in the middle of a line, and last time it did not".to_owned())
    } else if listings == 0 {
        Some("the feed has no listings".to_owned())
    } else if listings * 2 < held {
        Some(format!("the source had {held} listings, and the feed has only {listings}"))
    } else if absent <= reading.nameless_rows {
        Some("the missing listings may be the malformed rows".to_owned())
    } else {
        None
    }
}

fn read_batches(
    feed: Feed,
    options: &ReadOptions,
    now: Timestamp,
    sender: &mpsc::Sender<Vec<Listing>>,
) -> Result<Reading> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    let reading = read::read(feed, options, now, &mut |listing| {
        bytes += rough_size(&listing);
        batch.push(listing);
        if batch.len() < BATCH_LISTINGS && bytes < BATCH_BYTES {
            return ControlFlow::Continue(());
        }
        bytes = 0;
        let full = mem::replace(&mut batch, Vec::with_capacity(BATCH_LISTINGS));
        sender.blocking_send(full).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    });
    if !batch.is_empty() {
        // The receiver is gone only if the import has already failed or been dropped.
        let _ = sender.blocking_send(batch);
    }
    reading
}

/// The memory in those parts of a listing that can be large.
fn rough_size(listing: &Listing) -> usize {
    fn of_facts(facts: &JsonObject) -> usize {
        facts.iter().map(|(key, value)| key.len() + of_value(value)).sum()
    }
    fn of_value(value: &Value) -> usize {
        size_of::<Value>()
            + match value {
                Value::String(text) => text.len(),
                Value::Array(list) => list.iter().map(of_value).sum(),
                Value::Object(facts) => of_facts(facts),
                _ => 0,
            }
    }
    let texts = listing.description.iter().chain(&listing.url).chain(&listing.images);
    texts.map(String::len).sum::<usize>() + of_facts(&listing.specs) + of_facts(&listing.attributes)
}

/// Stands in for the store in a dry run: a hash of each listing, by a hash of its id.
struct Rehearsal {
    hasher: RandomState,
    held: HashMap<u64, u64>,
}

impl Rehearsal {
    async fn of(store: &dyn ListingStore, source: &str) -> Result<Self> {
        let mut rehearsal = Self { hasher: RandomState::new(), held: HashMap::new() };
        let mut after = None;
        loop {
            let mut page = store.listings(source, after.as_deref(), BATCH_LISTINGS).await?;
            for listing in &page {
                let (id, content) = rehearsal.hashes(listing);
                rehearsal.held.insert(id, content);
            }
            let Some(last) = page.pop() else { return Ok(rehearsal) };
            after = Some(last.source_id);
        }
    }

    fn hashes(&self, listing: &Listing) -> (u64, u64) {
        let content = serde_json::to_vec(listing).ok();
        (self.hasher.hash_one(&listing.source_id), self.hasher.hash_one(content))
    }

    fn upsert(&self, batch: &[Listing]) -> Upserted {
        let mut counts = Upserted::default();
        for (id, content) in batch.iter().map(|listing| self.hashes(listing)) {
            match self.held.get(&id) {
                None => counts.added += 1,
                Some(&held) if held == content => counts.unchanged += 1,
                Some(_) => counts.changed += 1,
            }
        }
        counts
    }
}
