//! Telling a damaged index from a sound one, and from one that cannot be read just now.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use tantivy::directory::error::{OpenDirectoryError, OpenReadError};
use tantivy::error::DataCorruption;
use tantivy::{Index, IndexMeta, Result, TantivyError};

/// A search that fails for another reason must not keep the disk busy.
const BETWEEN_DOUBTS: Duration = Duration::from_secs(10);

/// The files whose checksums this process has found right.
#[derive(Default)]
pub(super) struct Checksums {
    /// Each with its length and time of change. A file of an index is never written again.
    verified: HashMap<PathBuf, (u64, SystemTime)>,
    doubted_at: Option<Instant>,
}

impl Checksums {
    /// Reads those of a commit's files that are new or were touched. Hold the lock that keeps the
    /// writer from deleting them.
    pub(super) fn verify(
        &mut self,
        index: &Index,
        folder: &Path,
        commit: &IndexMeta,
    ) -> Result<()> {
        let names = commit.list_segment_files();
        self.verified.retain(|name, _| names.contains(name));
        for name in names {
            let path = folder.join(&name);
            let state = match path.metadata().and_then(|file| Ok((file.len(), file.modified()?))) {
                // Not every segment has every kind of file. Opening it finds what it lacks.
                Err(error) if is_missing(&error) && !self.verified.contains_key(&name) => continue,
                state => state?,
            };
            if self.verified.get(&name) == Some(&state) {
                continue;
            }
            // The checksum itself may be what is damaged.
            let validate = || Ok(index.directory().validate_checksum(&name)?);
            if unless_damaged(validate)? != Some(true) {
                // The writer may be another process, which notices a file that has gone.
                std::fs::remove_file(&path).ok();
                return Err(DataCorruption::new(path, "its checksum is wrong".into()).into());
            }
            self.verified.insert(name, state);
        }
        Ok(())
    }

    /// Has every file read again, since a disk can change one without a trace.
    pub(super) fn doubt(&mut self) {
        if self.doubted_at.is_none_or(|then| then.elapsed() >= BETWEEN_DOUBTS) {
            self.doubted_at = Some(Instant::now());
            self.verified.values_mut().for_each(|(length, _)| *length = 0);
        }
    }
}

/// Opens an index, or gives `None` if its files are missing or damaged.
pub(super) fn unless_damaged<T>(open: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    // tantivy panics on a file that is shorter than its footer.
    match catch_unwind(AssertUnwindSafe(open)) {
        Ok(Ok(opened)) => return Ok(Some(opened)),
        Ok(Err(error)) if !is_damage(&error) => return Err(error),
        Ok(Err(error @ TantivyError::DataCorruption(_))) => {
            tracing::warn!(%error, "the index is damaged")
        }
        Ok(Err(_)) | Err(_) => {}
    }
    Ok(None)
}

/// What the system refuses, for want of descriptors, memory or rights, says nothing about the files.
fn is_damage(error: &TantivyError) -> bool {
    match error {
        TantivyError::IoError(cause)
        | TantivyError::OpenReadError(OpenReadError::IoError { io_error: cause, .. })
        | TantivyError::OpenDirectoryError(OpenDirectoryError::IoError {
            io_error: cause, ..
        }) => cause.raw_os_error().is_none() || is_missing(cause),
        TantivyError::LockFailure(..) => false,
        _ => true,
    }
}

fn is_missing(error: &io::Error) -> bool {
    error.kind() == ErrorKind::NotFound
}
