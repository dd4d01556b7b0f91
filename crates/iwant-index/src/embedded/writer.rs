//! The one process at a time that writes the index.

use std::fs::{self, File, TryLockError};
use std::hash::BuildHasher as _;
use std::io;
use std::path::{Path, PathBuf};

use iwant_match::catalogue::Entry;
use iwant_match::parallel;
use iwant_read::Reader;
use iwant_store::listings::{Change, Seq};
use rustc_hash::{FxBuildHasher, FxHashSet};
use tantivy::indexer::IndexWriterOptions;
use tantivy::{Index, IndexWriter, Result, Term};

use super::layout::{self, LAYOUT};
use super::merging::Merging;
use super::snapshot::Snapshot;
use crate::stamp::Stamp;

const LOCK_FILE: &str = "writer.lock";
/// What a thread gathers in memory before it becomes a segment.
const BUFFER_BYTES: usize = 160 << 20;
/// More would wait for the one thread that reads the listings.
const MOST_THREADS: usize = 2;

/// The right to write in a folder. The system takes it back if the process dies.
pub(super) struct Lock {
    folder: PathBuf,
    _file: File,
}

impl Lock {
    /// `None` if another process has it.
    pub(super) fn try_take(folder: &Path) -> io::Result<Option<Self>> {
        fs::create_dir_all(folder)?;
        let file = File::options().append(true).create(true).open(folder.join(LOCK_FILE))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { folder: folder.to_owned(), _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Removes the indexes that other versions built beside this one, unless they are in use.
    fn remove_neighbours(&self) -> io::Result<()> {
        for neighbour in self.folder.parent().map(fs::read_dir).transpose()?.into_iter().flatten() {
            let folder = neighbour?.path();
            if folder != self.folder
                && folder.join(LOCK_FILE).exists()
                && let Some(_unused) = Self::try_take(&folder)?
            {
                fs::remove_dir_all(&folder)?;
            }
        }
        Ok(())
    }
}

/// Where a folder keeps the index itself, so that it can be emptied while the lock stays.
pub(super) fn files_in(folder: &Path) -> PathBuf {
    folder.join("files")
}

pub(super) struct Writer {
    writer: IndexWriter,
    /// Many changes are waiting, so merges are put off.
    is_behind: bool,
    /// Hashes of the keys that were added since the last commit.
    added: FxHashSet<u64>,
    /// It is last, so that it outlives the writer's threads.
    _lock: Lock,
}

impl Writer {
    /// Goes on from the last commit.
    pub(super) fn resume(lock: Lock, committed: &Snapshot) -> Result<Self> {
        Ok(Self::new(&Index::open_in_dir(files_in(&lock.folder))?, lock)?.start_merges(committed))
    }

    /// Starts the merges that were left undone, which only a commit does.
    pub(super) fn start_merges(mut self, committed: &Snapshot) -> Self {
        let segments = committed.segments.iter().map(|segment| &segment.reader);
        let sizes: Vec<_> = segments.map(|it| (it.num_docs(), it.num_deleted_docs())).collect();
        let merging = Merging { is_behind: self.is_behind };
        if merging.spared(&sizes) < sizes.len()
            && let Err(error) = self.commit(&committed.stamp)
        {
            tracing::warn!(%error, "the index could not be merged");
        }
        self
    }

    /// Deletes what a writer that failed has left, unless another has taken its place.
    pub(super) fn sweep(folder: &Path) -> Result<()> {
        let Some(lock) = Lock::try_take(folder)? else { return Ok(()) };
        let sweeper = Self::new(&Index::open_in_dir(files_in(folder))?, lock)?;
        sweeper.writer.garbage_collect_files().wait().map(drop)
    }

    /// Starts again with an empty index.
    pub(super) fn begin(lock: Lock, stamp: &Stamp) -> Result<Self> {
        if let Err(error) = lock.remove_neighbours() {
            tracing::warn!(%error, "an index of another version could not be removed");
        }
        let files = files_in(&lock.folder);
        if files.exists() {
            fs::remove_dir_all(&files)?;
        }
        fs::create_dir(&files)?;
        let index = Index::builder().schema(LAYOUT.schema.clone()).settings(layout::settings());
        let mut writer = Self::new(&index.create_in_dir(files)?, lock)?;
        writer.commit(stamp)?;
        Ok(writer)
    }

    fn new(index: &Index, lock: Lock) -> Result<Self> {
        let options = IndexWriterOptions::builder()
            .memory_budget_per_thread(BUFFER_BYTES)
            .num_worker_threads(parallel::cores().min(MOST_THREADS))
            .num_merge_threads(1);
        let writer = index.writer_with_options(options.build())?;
        writer.set_merge_policy(Box::new(Merging { is_behind: false }));
        Ok(Self { writer, is_behind: false, added: FxHashSet::default(), _lock: lock })
    }

    /// Says whether many changes are waiting, and returns whether they were until now.
    pub(super) fn set_behind(&mut self, is_behind: bool) -> bool {
        self.writer.set_merge_policy(Box::new(Merging { is_behind }));
        std::mem::replace(&mut self.is_behind, is_behind)
    }

    /// Takes in changes that follow those of `committed`.
    pub(super) fn apply(
        &mut self,
        changes: Vec<(Change, Seq)>,
        committed: &Snapshot,
        reader: &Reader,
    ) -> Result<()> {
        for (Change { source, source_id, listing, changed_at, .. }, added) in changes {
            let key = layout::key(&source, &source_id);
            // A deletion costs far more than finding out that it is not needed.
            if !self.added.insert(FxBuildHasher.hash_one(&key)) || committed.may_have(&key)? {
                self.writer.delete_term(Term::from_field_bytes(LAYOUT.key, &key));
            }
            if let Some(listing) = listing {
                let entry = Entry { source, added, changed_at, listing };
                self.writer.add_document(layout::document(&entry, &key, reader)?)?;
            }
        }
        Ok(())
    }

    pub(super) fn commit(&mut self, stamp: &Stamp) -> Result<()> {
        let mut commit = self.writer.prepare_commit()?;
        commit.set_payload(&serde_json::to_string(stamp)?);
        commit.commit()?;
        self.added = FxHashSet::default();
        Ok(())
    }

    /// Lets the merges that have begun finish, and gives up the lock.
    pub(super) fn close(self) -> Result<()> {
        self.writer.wait_merging_threads()
    }
}
