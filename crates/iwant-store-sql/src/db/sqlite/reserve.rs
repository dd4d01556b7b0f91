//! Room on the disk that is held back, because even deleting from SQLite takes some: the log must
//! first be moved into the file, and then hold the deletion. It is a help and no guarantee, so
//! nothing here fails.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use fs4::fs_std::FileExt;

const MIB: u64 = 1 << 20;
const PAGE_BYTES: u64 = 4096;
/// Opening a database that nobody has open makes a file for the log's index, of 32 KiB.
const OPENING_BYTES: u64 = 128 << 10;

/// A file of zeros beside the database, which grows with it.
#[derive(Debug)]
pub(super) struct Reserve {
    database: PathBuf,
    most_bytes: u64,
}

impl Reserve {
    pub(super) fn beside(database: &Path) -> Self {
        let database = std::path::absolute(database).unwrap_or_else(|_| database.to_owned());
        let disk = database.parent().and_then(|folder| fs4::total_space(folder).ok());
        Self { database, most_bytes: (disk.unwrap_or(u64::MAX) / 8).clamp(MIB, 64 * MIB) }
    }

    /// How long the log may grow, so that the reserve holds it and one more transaction.
    pub(super) fn log_pages(&self) -> u64 {
        self.most_bytes / 2 / PAGE_BYTES
    }

    /// Takes the room, unless that would leave little.
    pub(super) fn fill(&self) {
        let data = self.length("") + self.length("-wal");
        let wanted = data.next_multiple_of(MIB).min(self.most_bytes);
        if self.length("-reserve") < wanted && self.room() >= 3 * self.most_bytes {
            let file = File::options().append(true).create(true).open(self.file("-reserve"));
            file.and_then(|file| FileExt::allocate(&file, wanted)).ok();
        }
    }

    pub(super) fn allow_opening(&self) {
        if self.room() < OPENING_BYTES && !self.file("-shm").exists() {
            let left = self.length("-reserve").saturating_sub(OPENING_BYTES);
            self.open("-reserve").and_then(|file| file.set_len(left)).ok();
        }
    }

    /// Returns whether the disk is nearly full.
    pub(super) fn release_if_needed(&self) -> bool {
        let is_needed = self.room() < self.most_bytes;
        if is_needed {
            fs::remove_file(self.file("-reserve")).ok();
        }
        is_needed
    }

    /// Lengthens the log, before whatever filled the disk takes the room. SQLite keeps no lock on
    /// that file, and reads it only as far as its checksums hold.
    pub(super) fn give_to_log(&self) {
        // The rest is for the marks of what is deleted, until whole pages fall free.
        let length = self.room().min(self.most_bytes) / 4 * 3;
        self.open("-wal").and_then(|log| FileExt::allocate(&log, length)).ok();
    }

    fn room(&self) -> u64 {
        fs4::available_space(&self.database).unwrap_or(u64::MAX)
    }

    fn length(&self, suffix: &str) -> u64 {
        self.file(suffix).metadata().map_or(0, |file| file.len())
    }

    fn open(&self, suffix: &str) -> io::Result<File> {
        File::options().write(true).open(self.file(suffix))
    }

    fn file(&self, suffix: &str) -> PathBuf {
        let mut path = self.database.clone().into_os_string();
        path.push(suffix);
        path.into()
    }
}
