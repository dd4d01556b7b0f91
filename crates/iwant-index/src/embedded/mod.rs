//! The index in a folder of this host.

mod answers;
mod best;
mod counting;
mod integrity;
mod layout;
mod lookups;
mod merging;
mod scan;
mod search;
mod segment;
mod snapshot;
mod weighing;
mod window;
mod writer;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use arc_swap::ArcSwap;
use async_trait::async_trait;
use iwant_core::{Error, Result};
use iwant_match::catalogue::{Entry, Kin, Page, Ranked, Tally};
use iwant_match::{Catalogue, CensusCache, Judge, parallel};
use iwant_read::{Basis, Reader};
use iwant_store::listings::{ChangeFeed, Seq};
use tokio::sync::{Mutex, Semaphore};
use tokio::time::{Instant, sleep};

use self::integrity::{Checksums, unless_damaged};
use self::scan::Deadline;
use self::snapshot::Snapshot;
use self::writer::{Lock, Writer, files_in};
use crate::readiness::Readiness;
use crate::renewal::Renewal;
use crate::stamp::{Stamp, Standing};
use crate::{BATCH, Index, POLL, blocking};

/// The most batches and time for one commit. They bound a step, and what a crash makes us do again.
const BATCHES_IN_A_COMMIT: usize = 160;
const TIME_FOR_A_COMMIT: Duration = Duration::from_secs(10);
/// With more changes than this waiting, segments are merged only afterwards.
const BACKLOG: Seq = 4000;
/// A writer that commits nothing for so long is stuck.
const PATIENCE: Duration = Duration::from_secs(60);
/// For so long a search may run on its caller's thread. Most end far sooner, and handing one to
/// another thread would add a quarter to its cost.
const IN_PLACE: Duration = Duration::from_millis(2);
/// With more segments than this, even a short-lived process waits for them to be merged.
const MANY_SEGMENTS: usize = 32;
/// With less room than this, a failure to write is put down to the disk.
const FULL_DISK_BYTES: u64 = 128 << 20;

/// An index inside the process, in files that all processes of a host share.
///
/// Whichever of them gets the writer's lock follows the feed, and the others see its commits.
pub struct EmbeddedIndex {
    folder: PathBuf,
    feed: Arc<dyn ChangeFeed>,
    census: Arc<CensusCache>,
    reader: Arc<Reader>,
    snapshot: ArcSwap<Snapshot>,
    checksums: Arc<Mutex<Checksums>>,
    has_failed_a_search: AtomicBool,
    readiness: Readiness,
    /// A step takes the writer out, so one that fails or is cancelled drops what it had not
    /// committed, and the lock with it.
    writer: Mutex<Option<Writer>>,
    renewal: Renewal,
    /// More searches at once than there are cores would only slow each other.
    cores: Arc<Semaphore>,
}

/// Whether a process means to stay.
#[derive(Clone, Copy, PartialEq)]
enum Stay {
    Long,
    /// It takes the lock only if there are changes to write.
    Short,
}

impl EmbeddedIndex {
    /// Opens the index in a folder, which is made if need be. It is not [ready](Index::is_ready)
    /// before it has caught up.
    ///
    /// # Errors
    ///
    /// If the folder cannot be made.
    pub async fn open(
        folder: impl AsRef<Path>,
        feed: Arc<dyn ChangeFeed>,
        census: Arc<CensusCache>,
        reader: Arc<Reader>,
    ) -> Result<Self> {
        // Each version has a folder of its own, so an old and a new server can run side by side.
        let folder = folder.as_ref().join(format!("{}-{:x}", layout::VERSION, reader.version()));
        let made = folder.clone();
        blocking(move || Ok(std::fs::create_dir_all(made)?)).await?;
        Ok(Self {
            folder,
            feed,
            census,
            reader,
            snapshot: ArcSwap::default(),
            checksums: Arc::default(),
            has_failed_a_search: false.into(),
            readiness: Readiness::default(),
            writer: Mutex::default(),
            renewal: Renewal::default(),
            cores: Arc::new(Semaphore::new(parallel::cores() * 2)),
        })
    }

    /// How many listings it has.
    pub fn listings(&self) -> u64 {
        self.snapshot.load().listings()
    }

    /// One step. Returns whether the index moved, and how it stood to the feed before that.
    async fn advance(&self, stay: Stay) -> Result<(bool, Standing)> {
        let slot = &mut *self.writer.lock().await;
        let (writer, before) = (slot.take(), self.position());
        let mut standing = self.look().await?;
        let stepped = async {
            *slot = self.write(writer, &mut standing, stay).await?;
            let has_moved = self.position() != before;
            self.census.refresh().await?;
            if standing.can_follow && self.readiness.has_caught_up(self.position(), standing.head) {
                if self.position() >= standing.head || !self.is_ready() {
                    self.renew_census(!has_moved || stay == Stay::Short || !self.is_ready())
                        .await?;
                }
                self.readiness.set();
            }
            Ok(has_moved)
        };
        let stepped = stepped.await;
        let is_full =
            || fs4::available_space(&self.folder).is_ok_and(|room| room < FULL_DISK_BYTES);
        if stepped.is_err() && is_full() {
            self.bear_full_disk(standing).await?;
        }
        stepped.map(|has_moved| (has_moved, standing))
    }

    /// It cannot catch up until there is room, and a little behind is better than no answer.
    async fn bear_full_disk(&self, standing: Standing) -> Result<()> {
        let folder = self.folder.clone();
        // The files are deleted even if noting so fails.
        blocking(move || Writer::sweep(&folder)).await.ok();
        if standing.can_follow && self.snapshot.load().stamp.is_built() {
            self.census.refresh().await?;
            self.readiness.set();
        }
        Ok(())
    }

    /// Sees the last commit, and holds it against the feed.
    async fn look(&self) -> Result<Standing> {
        self.reload().await?;
        let standing = self.snapshot.load_full().stamp.standing(self.feed.as_ref()).await?;
        if !standing.can_follow {
            self.readiness.reset();
        }
        Ok(standing)
    }

    /// An index that is missing or damaged is seen as an empty one, of no store.
    async fn reload(&self) -> Result<()> {
        let (current, files) = (self.snapshot.load_full(), files_in(&self.folder));
        let mut checksums = Arc::clone(&self.checksums).lock_owned().await;
        if self.has_failed_a_search.swap(false, Relaxed) {
            checksums.doubt();
        }
        let next = blocking(move || {
            let next = unless_damaged(|| current.successor(&files, &mut checksums))?;
            Ok(next.unwrap_or_else(|| Some(Snapshot::default())))
        });
        if let Some(next) = next.await? {
            // It is being built anew.
            if next.stamp.position < self.position() {
                self.readiness.reset();
            }
            self.snapshot.store(Arc::new(next));
        }
        Ok(())
    }

    /// Follows the feed, if this process is the writer or can become it.
    async fn write(
        &self,
        writer: Option<Writer>,
        standing: &mut Standing,
        stay: Stay,
    ) -> Result<Option<Writer>> {
        let mut writer = writer.filter(|_| standing.can_follow);
        let has_work = !standing.can_follow || self.position() < standing.head;
        if writer.is_none() && (has_work || stay == Stay::Long) {
            let folder = self.folder.clone();
            if let Some(lock) = blocking(move || Ok(Lock::try_take(&folder)?)).await? {
                writer = Some(self.take_over(lock, standing).await?);
            }
        }
        let Some(writer) = writer else { return Ok(None) };
        self.follow(writer, standing.head).await.map(Some)
    }

    async fn take_over(&self, lock: Lock, standing: &mut Standing) -> Result<Writer> {
        // The last holder may have committed just before it let go.
        *standing = self.look().await?;
        if standing.can_follow {
            let committed = self.snapshot.load_full();
            return blocking(move || Writer::resume(lock, &committed)).await;
        }
        if standing.head > 0 {
            tracing::info!("building the index");
        }
        let stamp = Stamp::begin(self.feed.as_ref()).await?;
        let writer = blocking(move || Writer::begin(lock, &stamp)).await?;
        *standing = self.look().await?;
        Ok(writer)
    }

    /// Writes and commits changes towards `head`, reading the next batch while one is written.
    async fn follow(&self, mut writer: Writer, head: Seq) -> Result<Writer> {
        let committed = self.snapshot.load_full();
        let mut position = committed.stamp.position;
        let was_behind = writer.set_behind(head.saturating_sub(position) > BACKLOG);
        if position >= head {
            if was_behind {
                writer = blocking(move || Ok(writer.start_merges(&committed))).await?;
            }
            return Ok(writer);
        }
        let mut changes = self.feed.changes_since_added(position, BATCH).await?;
        let began = Instant::now();
        for batch in 1..=BATCHES_IN_A_COMMIT {
            // The feed can end before its head, where the last changes were purged deletions.
            position = changes.last().map_or(head, |(change, _)| change.seq);
            let is_last = position >= head
                || batch == BATCHES_IN_A_COMMIT
                || began.elapsed() > TIME_FOR_A_COMMIT;
            let (committed, reader) = (Arc::clone(&committed), Arc::clone(&self.reader));
            let write =
                blocking(move || writer.apply(changes, &committed, &reader).map(|()| writer));
            let read = async {
                if is_last {
                    Ok(Vec::new())
                } else {
                    self.feed.changes_since_added(position, BATCH).await
                }
            };
            let (written, read) = tokio::join!(write, read);
            (writer, changes) = (written?, read?);
            if is_last {
                break;
            }
        }
        let stamp = committed.stamp.clone().moved_to(position, self.feed.as_ref()).await?;
        let writer = blocking(move || writer.commit(&stamp).map(|()| writer)).await?;
        self.reload().await.map(|()| writer)
    }

    async fn renew_census(&self, is_quiet: bool) -> Result<()> {
        let (census, snapshot) = (self.census.current(), self.snapshot.load_full());
        let basis = Basis { reader_version: self.reader.version(), position: self.position() };
        if self.renewal.is_due(&census.census, snapshot.listings(), basis, is_quiet) {
            self.census.publish(blocking(move || snapshot.census(basis)).await?).await?;
        }
        Ok(())
    }

    /// `None` for a search that is not quick or that fails, which starts again on another thread.
    fn rank_in_place(&self, judge: &Judge, page: &Page) -> Option<Ranked> {
        let snapshot = self.snapshot.load_full();
        let is_slow = page.wants_a_tally || judge.query().relevance().has_meaning();
        if is_slow || !self.is_ready() || !snapshot.is_warm() {
            return None;
        }
        let rank = || search::rank(&snapshot, judge, page, Deadline::after(IN_PLACE));
        // tantivy can panic on a damaged file, which the second try then has looked into.
        catch_unwind(AssertUnwindSafe(rank)).ok()?.ok()
    }

    async fn search<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Snapshot) -> tantivy::Result<T> + Send + 'static,
    ) -> Result<T> {
        let core = Arc::clone(&self.cores).acquire_owned().await.map_err(Error::internal)?;
        let snapshot = self.snapshot.load_full();
        self.readiness.check()?;
        blocking(move || {
            let _core = core;
            work(&snapshot)
        })
        .await
        .inspect_err(|_| self.has_failed_a_search.store(true, Relaxed))
    }
}

#[async_trait]
impl Index for EmbeddedIndex {
    async fn step(&self) -> Result<bool> {
        self.advance(Stay::Long).await.map(|(has_moved, _)| has_moved)
    }

    async fn catch_up(&self) -> Result<()> {
        let (mut target, mut moved_at) = (Seq::MAX, Instant::now());
        loop {
            let (has_moved, standing) = self.advance(Stay::Short).await?;
            target = target.min(standing.head);
            if standing.can_follow && self.is_ready() && self.position() >= target {
                break;
            } else if has_moved {
                moved_at = Instant::now();
            } else if moved_at.elapsed() < PATIENCE {
                sleep(POLL).await;
            } else {
                let folder = self.folder.display();
                let cause = format_args!("another process holds {folder}, but does not update it");
                return Err(Error::unavailable(cause));
            }
        }
        let mut writer = self.writer.lock().await;
        if let Some(writer) =
            writer.take_if(|_| self.snapshot.load().segments.len() > MANY_SEGMENTS)
        {
            blocking(move || writer.close()).await?;
        }
        Ok(())
    }

    fn is_ready(&self) -> bool {
        self.readiness.get()
    }

    fn position(&self) -> Seq {
        self.snapshot.load().stamp.position
    }
}

#[async_trait]
impl Catalogue for EmbeddedIndex {
    async fn rank(&self, judge: Arc<Judge>, page: Page) -> Result<Ranked> {
        if let Some(ranked) = self.rank_in_place(&judge, &page) {
            // Nothing has waited, so a busy connection could keep the thread from the others.
            tokio::task::coop::consume_budget().await;
            return Ok(ranked);
        }
        self.search(move |snapshot| {
            snapshot.warm_up();
            search::rank(snapshot, &judge, &page, Deadline::NONE)
        })
        .await
    }

    async fn kin(&self, kin: Kin, keys: Vec<u64>) -> Result<Vec<Entry>> {
        self.search(move |snapshot| search::kin(snapshot, kin, keys)).await
    }

    async fn survey(&self) -> Result<Tally> {
        self.search(counting::stock).await
    }
}

impl fmt::Debug for EmbeddedIndex {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("EmbeddedIndex");
        fields.field("folder", &self.folder).field("position", &self.position());
        fields.finish_non_exhaustive()
    }
}
