//! `iwant secret-key`.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow};
use clap::Subcommand;
use iwant_app::iwant_store_sql::SqlStore;
use iwant_app::process::write_private;
use iwant_app::{Base, Settings};
use iwant_service::{Clock as _, SecretKey, SystemClock, SystemRandom, Vault};

use crate::output::print;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Replace the key file or, if the key is a setting, print the new key. Servers may go on running
    Rotate,
}

impl Command {
    pub(crate) async fn run(self, settings: Settings) -> Result<()> {
        let store = Base::open_database(&settings).await?;
        if let Some(path) = settings.key_file() {
            rotate_file(&store, &path).await?;
        } else if let Some(old) = &settings.secret_key {
            rotate_setting(&store, old).await?;
        }
        Ok(())
    }
}

/// The new key is on disk before the store needs it, and a second run finishes one that was cut off.
async fn rotate_file(store: &SqlStore, path: &Path) -> Result<()> {
    let (old, next) = (read(path)?, path.with_added_extension("new"));
    write_private(&next, &SecretKey::generate(&SystemRandom).expose())?;
    let new = read(&next)?;
    if rewrap(store, &old, &new).await.is_err() {
        rewrap(store, &new, &new).await?;
    }
    let kept = path.with_added_extension(format!("until-{}", SystemClock.now().unix_millis()));
    write_private(&kept, &old.expose())?;
    fs::rename(&next, path).with_context(|| format!("cannot replace {}", path.display()))?;
    eprintln!(
        "The new key is in {}. Copy it to any other host, and to where you keep it safe.\n\
         Earlier backups need the old key: move {} off this host, or delete it with them.",
        path.display(),
        kept.display()
    );
    Ok(())
}

/// The old key is tried first, and the new one is out before the store needs it.
async fn rotate_setting(store: &SqlStore, old: &SecretKey) -> Result<()> {
    rewrap(store, old, old).await?;
    let new = SecretKey::generate(&SystemRandom);
    print(new.expose()).map_err(|cause| anyhow!("cannot print the new key: {cause}"))?;
    rewrap(store, old, &new).await?;
    eprintln!(
        "Set IWANT_SECRET_KEY to this key on every host before it next starts.\n\
         Earlier backups need the old key."
    );
    Ok(())
}

async fn rewrap(store: &SqlStore, old: &SecretKey, new: &SecretKey) -> Result<()> {
    Ok(Vault::rewrap(store, old, new, Arc::new(SystemRandom)).await?)
}

fn read(path: &Path) -> Result<SecretKey> {
    let key =
        fs::read_to_string(path).map_err(anyhow::Error::from).and_then(|text| Ok(text.parse()?));
    key.with_context(|| format!("cannot read the secret key from {}", path.display()))
}
