//! Backups as files, and the secret key that they need.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use iwant_service::{Clock as _, SecretKey, SystemClock, SystemRandom, Vault};
use iwant_store_sql::SqlStore;
use tempfile::NamedTempFile;

use crate::data_dir::{KEY_FILE, write_private};
use crate::error::Doing as _;
use crate::{Base, Error, Result, Settings};

/// The file that holds the secret key, unless a setting does.
pub fn key_file(settings: &Settings) -> Option<PathBuf> {
    settings.secret_key.is_none().then(|| settings.data_dir.join(KEY_FILE))
}

/// Writes a backup for its owner's eyes only, whole or not at all. Returns its number of rows.
///
/// # Errors
///
/// If the store was never used, the path holds something else, or reading or writing fails.
pub async fn backup(settings: &Settings, path: &Path) -> Result<u64> {
    let action = format!("write {}", path.display());
    if path.exists() && !is_replaceable(path) {
        return Err("it exists, and is not an earlier backup; choose another name").doing(&action);
    }
    let store = Base::open_database(settings).await?;
    // A scheduled backup with the wrong settings must not succeed night after night.
    if !Vault::exists(&store).await.map_err(Error::new)? {
        return Err(Error::new(
            "this store was never used; check IWANT_DATA_DIR and IWANT_DATABASE_URL",
        ));
    }
    let draft = NamedTempFile::new_in(path.parent().unwrap_or(path)).doing(&action)?;
    let rows = store.backup(draft.reopen().doing(&action)?).await.doing(&action)?;
    draft.as_file().sync_all().doing(&action)?;
    draft.persist(path).doing(&action).map(|_| rows)
}

fn is_replaceable(path: &Path) -> bool {
    let is_empty = path.metadata().is_ok_and(|about| about.len() == 0);
    path.is_file() && (is_empty || File::open(path).is_ok_and(SqlStore::is_backup))
}

/// Fills an empty store from a backup, and returns the number of rows.
///
/// # Errors
///
/// If the store is not empty, or the file is not a whole backup. Nothing has changed then.
pub async fn restore(settings: &Settings, path: &Path) -> Result<u64> {
    let file = File::open(path).doing(format_args!("read {}", path.display()))?;
    let store = Base::open_database(settings).await?;
    let restored = store.restore(file).await;
    store.close().await;
    restored.doing(format_args!("restore {}", path.display()))
}

/// Puts the store under a new secret key.
///
/// # Errors
///
/// If `old` is not the key in force.
pub async fn rotate_secret_key(
    settings: &Settings,
    old: &SecretKey,
    new: &SecretKey,
) -> Result<()> {
    let store = Base::open_database(settings).await?;
    Vault::rewrap(&store, old, new, Arc::new(SystemRandom)).await.map_err(Error::new)
}

/// Puts the store under a new key in the key file, and returns where the old key now is.
///
/// The new key is on disk before the store needs it, and a second run finishes one that was cut off.
///
/// # Errors
///
/// If the file does not hold the key in force, or its folder cannot be written.
pub async fn rotate_key_file(settings: &Settings, path: &Path) -> Result<PathBuf> {
    let read = |path: &Path| -> Result<SecretKey> {
        let action = format!("read the secret key from {}", path.display());
        fs::read_to_string(path).doing(&action)?.parse().doing(&action)
    };
    let (old, next) = (read(path)?, path.with_added_extension("new"));
    write_private(&next, &SecretKey::generate(&SystemRandom).expose())?;
    let new = read(&next)?;
    if rotate_secret_key(settings, &old, &new).await.is_err() {
        rotate_secret_key(settings, &new, &new).await?;
    }
    let kept = path.with_added_extension(format!("until-{}", SystemClock.now().unix_millis()));
    write_private(&kept, &old.expose())?;
    fs::rename(&next, path).doing(format_args!("replace {}", path.display())).map(|()| kept)
}
