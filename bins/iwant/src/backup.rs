//! `iwant backup` and `iwant restore`.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use clap::Args;
use iwant_app::iwant_store_sql::{BackupError, RestoreOptions, SqlStore};
use iwant_app::{Base, Settings};
use iwant_service::Vault;
use iwant_store::keys::KeyStore as _;

use crate::output::print;

pub(crate) async fn backup(settings: Settings, file: &Path) -> Result<()> {
    let store = Base::open_database(&settings).await?;
    // A scheduled backup with the wrong settings must not succeed night after night.
    ensure!(
        Vault::exists(&store).await?,
        "this store was never used; check IWANT_DATA_DIR and IWANT_DATABASE_URL"
    );
    let rows = store.backup_to(file).await;
    let rows = rows.with_context(|| format!("cannot write {}", file.display()))?;
    let key =
        settings.key_file().map_or("IWANT_SECRET_KEY".into(), |key| key.display().to_string());
    print(format_args!(
        "Wrote {rows} rows to {}.\nThe secret key ({key}) is not in it, and is needed too. Keep a copy apart from the backup.",
        file.display()
    ))
}

#[derive(Args)]
pub(crate) struct Restore {
    /// A file that `iwant backup` wrote
    file: PathBuf,
    /// Delete what the store holds. Keys that it has revoked or rotated stay so
    #[arg(long)]
    replace: bool,
}

impl Restore {
    pub(crate) async fn run(self, settings: Settings) -> Result<()> {
        let name = self.file.display();
        let file = File::open(&self.file).with_context(|| format!("cannot read {name}"))?;
        let mut options = RestoreOptions::default();
        (options.replaces, options.predecessor) = (self.replace, predecessor(&settings).await);
        let store = Base::open_database(&settings).await?;
        let rows = match store.restore_with(file, &options).await {
            Err(refusal @ BackupError::NotEmpty(_)) => {
                bail!("cannot restore {name}: {refusal}; pass --replace to delete what it holds")
            }
            rows => rows.with_context(|| format!("cannot restore {name}"))?,
        };
        print(format_args!("Restored {rows} rows from {name}."))?;

        let mut keys = store.keys().await?;
        keys.retain(|key| key.revoked_at.is_none());
        if !keys.is_empty() {
            print(
                "These keys are valid now. Revoke or rotate again any that you had since the backup:",
            )?;
            crate::key::list(keys)?;
        }
        store.close().await;
        if let Err(problem) = Base::open(settings).await {
            eprintln!("Before the server can start: {problem}");
        }
        Ok(())
    }
}

/// The data folder's own database, when the data is moving from there to PostgreSQL.
async fn predecessor(settings: &Settings) -> Option<SqlStore> {
    let is_moving = settings.database_url.as_ref()?.expose().starts_with("postgres");
    let path = Some(settings.sqlite_file()).filter(|path| is_moving && path.exists())?;
    let store = SqlStore::open_sqlite(&path).await;
    store.inspect_err(|cause| eprintln!("{} was not consulted: {cause}", path.display())).ok()
}
