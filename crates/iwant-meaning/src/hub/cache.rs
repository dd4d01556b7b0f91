//! One model's part of the cache:
//!
//! ```text
//! models--OWNER--NAME/
//!     blobs/CHECKSUM           the content of a file
//!     snapshots/COMMIT/PATH    a link to it
//!     .no_exist/COMMIT/PATH    says that the commit has no such file
//!     refs/main                the commit that was last downloaded
//! ```

use std::fs::{self, File};
use std::io::{self, BufRead as _, BufReader};
use std::path::{Path, PathBuf};

use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256};

use crate::Error;
use crate::layout::{Architecture, CONFIG, MODULES, POOLING, TOKENIZER, read_json};
use crate::pinned::{PINNED, Pinned};

#[derive(Clone)]
pub(super) struct Repository {
    pub(super) model: String,
    folder: PathBuf,
    locks: PathBuf,
}

impl Repository {
    pub(super) fn new(cache: &Path, model: &str) -> Result<Self, Error> {
        let is_name = |part: &str| {
            part.starts_with(|first: char| first.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let parts = model.split_once('/').filter(|(owner, name)| is_name(owner) && is_name(name));
        let (owner, name) = parts.ok_or_else(|| Error::Name(model.to_owned()))?;
        let folder = format!("models--{owner}--{name}");
        let locks = cache.join(".locks").join(&folder);
        Ok(Self { model: model.to_owned(), folder: cache.join(folder), locks })
    }

    pub(super) fn pinned(&self) -> Option<&'static Pinned> {
        PINNED.iter().find(|pinned| pinned.model == self.model)
    }

    pub(super) fn snapshot(&self, commit: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit)
    }

    pub(super) fn blob(&self, checksum: &str) -> PathBuf {
        self.folder.join("blobs").join(checksum)
    }

    fn absence(&self, commit: &str, file: &str) -> PathBuf {
        self.folder.join(".no_exist").join(commit).join(file)
    }

    /// The folder that has all that the model needs, with each file checked.
    pub(super) fn complete_snapshot(&self) -> Result<Option<PathBuf>, Error> {
        if let Some(pinned) = self.pinned() {
            let snapshot = self.snapshot(pinned.commit);
            for (file, _, checksum) in pinned.files {
                if !is_there(&snapshot.join(file), Some(checksum))? {
                    return Ok(None);
                }
            }
            return Ok(Some(snapshot));
        }
        let Ok(commit) = fs::read_to_string(self.folder.join("refs/main")) else { return Ok(None) };
        let (commit, snapshot) = (commit.trim(), self.snapshot(commit.trim()));
        let has = |file: &str| {
            let path = snapshot.join(file);
            // Where the file system has no links, there is nothing to check a file against.
            let blob = fs::read_link(&path).unwrap_or_default();
            is_there(&path, blob.file_name().and_then(|name| name.to_str()).filter(|n| is_hash(n)))
        };
        if !has(CONFIG)? {
            return Ok(None);
        }
        let architecture: Architecture = read_json(&snapshot.join(CONFIG))?;
        let Ok(weights) = architecture.weights(|file| snapshot.join(file).exists()) else {
            return Ok(None);
        };
        // Another program may have fetched the network alone, which would be pooled wrongly.
        let knows_pooling =
            if has(MODULES)? { has(POOLING)? } else { self.absence(commit, MODULES).exists() };
        Ok((knows_pooling && has(TOKENIZER)? && has(weights)?).then_some(snapshot))
    }

    /// Waits until no other process writes this blob, and keeps them off until the file is dropped.
    pub(super) fn lock(&self, checksum: &str) -> Result<File, Error> {
        let path = self.locks.join(format!("{checksum}.lock"));
        create(&path, |path| File::create(path).and_then(|file| file.lock().map(|()| file)))
    }

    /// Makes a blob a file of a snapshot.
    pub(super) fn link(&self, commit: &str, file: &str, checksum: &str) -> Result<(), Error> {
        create(&self.snapshot(commit).join(file), |path| {
            let draft = path.with_added_extension("incomplete");
            // If it cannot be removed, the next step says why.
            let _ = fs::remove_file(&draft);
            #[cfg(unix)]
            {
                let up = "../".repeat(file.split('/').count() + 1);
                std::os::unix::fs::symlink(format!("{up}blobs/{checksum}"), &draft)?;
            }
            #[cfg(not(unix))]
            fs::hard_link(self.blob(checksum), &draft)?;
            fs::rename(draft, path)
        })
    }

    pub(super) fn note_absence(&self, commit: &str, file: &str) -> Result<(), Error> {
        create(&self.absence(commit, file), |path| fs::write(path, ""))
    }

    pub(super) fn note_main(&self, commit: &str) -> Result<(), Error> {
        create(&self.folder.join("refs/main"), |path| fs::write(path, commit))
    }
}

/// Makes a file, after the folders that it lies in.
pub(super) fn create<T>(
    path: &Path,
    make: impl FnOnce(&Path) -> io::Result<T>,
) -> Result<T, Error> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder.and_then(|()| make(path)).map_err(Error::file(path))
}

/// Whether a text is a SHA-1 or a SHA-256, and so is safe in a path.
pub(super) fn is_hash(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether a file exists. One that does must match the checksum.
pub(super) fn is_there(path: &Path, checksum: Option<&str>) -> Result<bool, Error> {
    match checksum.filter(|_| path.exists()) {
        None => Ok(path.exists()),
        Some(checksum) if matches(path, checksum).map_err(Error::file(path))? => Ok(true),
        Some(_) => Err(Error::Damaged(path.to_owned())),
    }
}

/// The hub knows a large file by its SHA-256, and a small one by its id in Git.
fn matches(path: &Path, checksum: &str) -> io::Result<bool> {
    let file = File::open(path)?;
    let mut hash = Context::new(&SHA256);
    if checksum.len() == 40 {
        hash = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
        hash.update(format!("blob {}\0", file.metadata()?.len()).as_bytes());
    }
    let mut file = BufReader::with_capacity(1 << 16, file);
    while let bytes @ [_, ..] = file.fill_buf()? {
        hash.update(bytes);
        let length = bytes.len();
        file.consume(length);
    }
    Ok(hex::encode(hash.finish()) == checksum)
}
