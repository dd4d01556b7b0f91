//! The data folder, and the secrets that are kept in it as files.

use std::fs::DirBuilder;
use std::io::{ErrorKind, Write as _};
use std::path::Path;
use std::sync::Arc;

use iwant_service::{Random, SecretKey, Vault};
use iwant_store::meta::MetaStore;
use tempfile::NamedTempFile;

use crate::error::Doing as _;
use crate::settings::KEY_FILE;
use crate::{Error, Result, Settings};

/// Makes the folder, for its owner's eyes only.
pub(crate) fn create(folder: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let created = builder.recursive(true).create(folder);
    created.map_err(|cause| {
        Error::setting("data_dir", format_args!("cannot create {}: {cause}", folder.display()))
    })
}

#[cfg(feature = "sqlite")]
pub(crate) async fn open_sqlite(settings: &Settings) -> Result<iwant_store_sql::SqlStore> {
    create(&settings.data_dir)?;
    let path = settings.sqlite_file();
    // SQLite would make the file readable by all.
    if !path.exists() {
        write_private(&path, "")?;
    }
    let store = iwant_store_sql::SqlStore::open_sqlite(&path).await.map_err(Error::from);
    let at_path = |cause| Error::new(format_args!("cannot open {}: {cause}", path.display()));
    store.map_err(|error| error.reworded(at_path))
}

/// Opens the vault with the configured key, else with the key file, which the first run makes.
pub(crate) async fn open_vault(
    settings: &Settings,
    store: &dyn MetaStore,
    random: Arc<dyn Random>,
) -> Result<Vault> {
    let secret = match &settings.secret_key {
        Some(secret) => secret.clone(),
        None => key_from_file(&settings.data_dir.join(KEY_FILE), store, random.as_ref()).await?,
    };
    Vault::open(store, &secret, random).await.map_err(Error::new)
}

async fn key_from_file(
    path: &Path,
    store: &dyn MetaStore,
    random: &(dyn Random + 'static),
) -> Result<SecretKey> {
    // The store is asked first: a process that races us writes its file before it fills the vault.
    let is_in_use = Vault::exists(store).await.map_err(Error::new)?;
    if !path.exists() {
        if is_in_use {
            let problem = format!(
                "this database was made with a secret key, and there is none at {}; \
                 put that file back, or set its content here",
                path.display()
            );
            return Err(Error::setting("secret_key", problem));
        }
        create(path.parent().unwrap_or(path))?;
        write_private(path, &SecretKey::generate(random).expose())?;
    }
    let action = format!("read the secret key from {}", path.display());
    std::fs::read_to_string(path).doing(&action)?.parse().doing(&action)
}

/// Writes a file of mode 0600 whole or not at all. If one is there already, that one stays.
///
/// # Errors
///
/// If its folder cannot be written.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        match file.persist_noclobber(path) {
            Err(refusal) if refusal.error.kind() != ErrorKind::AlreadyExists => Err(refusal.error),
            _ => Ok(()),
        }
    };
    write().doing(format_args!("write {}", path.display()))
}
