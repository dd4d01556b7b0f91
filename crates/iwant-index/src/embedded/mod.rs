//! The index in a folder of this host.

mod answers;
mod best;
mod layout;
mod scan;
mod search;
mod segment;
mod snapshot;
mod writer;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use async_trait::async_trait;
use iwant_core::{Error, Result};
use iwant_match::indexing::{Basis, Hit, Judge, Page, Ranked, TwinKey};
use iwant_match::{Catalogue, RarityCache, Reader};
use iwant_store::listings::{ChangeFeed, FeedPosition, Seq};
use tokio::sync::{Mutex, Semaphore};
use tokio::time::{Instant, sleep};

use self::snapshot::Snapshot;
use self::writer::{Lock, Writer, files_in};
use crate::readiness::Readiness;
use crate::renewal::Renewal;
use crate::stamp::Stamp;
use crate::{BATCH, Index, POLL, blocking};

/// Batches in a commit. It bounds a step, and what a crash makes us do again, to a few seconds.
const BATCHES_IN_A_COMMIT: usize = 64;
/// A writer that commits nothing for so long is stuck.
const PATIENCE: Duration = Duration::from_secs(60);
/// With more segments than this, even a short-lived process waits for them to be merged.
const MANY_SEGMENTS: usize = 32;

/// An index inside the process, in files that all processes of a host share.
///
/// Whichever of them gets the writer's lock follows the feed, and the others see its commits.
pub struct EmbeddedIndex {
    folder: PathBuf,
    feed: Arc<dyn ChangeFeed>,
    rarity: Arc<RarityCache>,
    reader: Arc<Reader>,
    snapshot: ArcSwap<Snapshot>,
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
        rarity: Arc<RarityCache>,
        reader: Arc<Reader>,
    ) -> Result<Self> {
        // Each version has a folder of its own, so an old and a new server can run side by side.
        let folder = folder.as_ref().join(format!("{}-{:x}", layout::VERSION, reader.version()));
        let made = folder.clone();
        blocking(move || Ok(std::fs::create_dir_all(made)?)).await?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self {
            folder,
            feed,
            rarity,
            reader,
            snapshot: ArcSwap::default(),
            readiness: Readiness::default(),
            writer: Mutex::default(),
            renewal: Renewal::default(),
            cores: Arc::new(Semaphore::new(cores * 2)),
        })
    }

    /// How many listings it has.
    pub fn listings(&self) -> u64 {
        self.snapshot.load().listings()
    }

    /// One step. Returns whether the index moved, and where the feed stood before it.
    async fn advance(&self, stay: Stay) -> Result<(bool, FeedPosition)> {
        let mut slot = self.writer.lock().await;
        let (mut writer, before) = (slot.take(), self.position());
        let mut is_readable = self.reload().await.is_ok();
        let mut feed = self.feed.position().await?;
        let is_sound = |feed: &FeedPosition| self.snapshot.load().stamp.can_follow(feed);
        if !is_sound(&feed) {
            self.readiness.reset();
        }
        writer = writer.filter(|_| is_readable && is_sound(&feed));

        let has_work = !is_readable || !is_sound(&feed) || self.position() < feed.head;
        if writer.is_none() && (has_work || stay == Stay::Long) {
            let folder = self.folder.clone();
            if let Some(lock) = blocking(move || Ok(Lock::try_take(&folder)?)).await? {
                // The last holder may have committed just before it let go.
                is_readable = self.reload().await.is_ok();
                feed = self.feed.position().await?;
                writer = Some(self.take_over(lock, is_readable && is_sound(&feed), &feed).await?);
            }
        }
        if let Some(writer) = writer {
            *slot = Some(self.follow(writer, feed.head).await?);
        }

        let has_moved = self.position() != before;
        self.rarity.refresh().await?;
        if is_sound(&feed) && self.readiness.has_caught_up(self.position(), feed.head) {
            let is_current = self.position() >= feed.head;
            if is_current || !self.is_ready() {
                self.renew_rarity(!has_moved || stay == Stay::Short || !self.is_ready()).await?;
            }
            self.readiness.set();
        }
        Ok((has_moved, feed))
    }

    async fn reload(&self) -> Result<()> {
        let (current, files) = (self.snapshot.load_full(), files_in(&self.folder));
        if let Some(next) = blocking(move || current.successor(&files)).await? {
            // Another process is building it anew.
            if next.stamp.position < self.position() {
                self.readiness.reset();
            }
            self.snapshot.store(Arc::new(next));
        }
        Ok(())
    }

    async fn take_over(&self, lock: Lock, is_sound: bool, feed: &FeedPosition) -> Result<Writer> {
        if is_sound {
            let committed = self.snapshot.load_full();
            return blocking(move || Writer::resume(lock, &committed)).await;
        }
        if feed.head > 0 {
            tracing::info!("building the index");
        }
        self.readiness.reset();
        let stamp = Stamp::begin(feed);
        let writer = blocking(move || Writer::begin(lock, &stamp)).await?;
        self.reload().await.map(|()| writer)
    }

    /// Writes and commits changes towards `head`, reading the next batch while one is written.
    async fn follow(&self, mut writer: Writer, head: Seq) -> Result<Writer> {
        let committed = self.snapshot.load_full();
        let mut stamp = committed.stamp.clone();
        if stamp.position >= head {
            return Ok(writer);
        }
        let mut changes = self.feed.changes(stamp.position, BATCH).await?;
        for batch in 1..=BATCHES_IN_A_COMMIT {
            // The feed can end before its head, where the last changes were purged deletions.
            stamp.position = changes.last().map_or(head, |change| change.seq);
            let is_last = stamp.position >= head || batch == BATCHES_IN_A_COMMIT;
            let (committed, reader) = (Arc::clone(&committed), Arc::clone(&self.reader));
            let write =
                blocking(move || writer.apply(changes, &committed, &reader).map(|()| writer));
            let read = async {
                if is_last {
                    Ok(Vec::new())
                } else {
                    self.feed.changes(stamp.position, BATCH).await
                }
            };
            let (written, read) = tokio::join!(write, read);
            (writer, changes) = (written?, read?);
            if is_last {
                break;
            }
        }
        let writer = blocking(move || writer.commit(&stamp).map(|()| writer)).await?;
        self.reload().await.map(|()| writer)
    }

    async fn renew_rarity(&self, is_quiet: bool) -> Result<()> {
        let (rarity, snapshot) = (self.rarity.current(), self.snapshot.load_full());
        let basis = Basis { reader_version: self.reader.version(), position: self.position() };
        if self.renewal.is_due(&rarity, snapshot.listings(), basis, is_quiet) {
            self.rarity
                .publish(blocking(move || snapshot.rarity()).await?.with_basis(basis))
                .await?;
        }
        Ok(())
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
            let (has_moved, feed) = self.advance(Stay::Short).await?;
            target = target.min(feed.head);
            let stamp = self.snapshot.load().stamp.clone();
            if stamp.can_follow(&feed) && stamp.position >= target {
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
        self.search(move |snapshot| search::rank(snapshot, &judge, &page)).await
    }

    async fn twins(&self, judge: Arc<Judge>, keys: Vec<TwinKey>) -> Result<Vec<Hit>> {
        self.search(move |snapshot| search::twins(snapshot, &judge, keys)).await
    }
}

impl fmt::Debug for EmbeddedIndex {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("EmbeddedIndex");
        fields.field("folder", &self.folder).field("position", &self.position());
        fields.finish_non_exhaustive()
    }
}
