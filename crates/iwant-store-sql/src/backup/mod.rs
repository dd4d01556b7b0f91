//! Backups that either database can write and either can read.

mod file;
mod restore;
mod schema;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use futures_util::TryStreamExt as _;
use iwant_store::StoreError;
use tempfile::NamedTempFile;
use tokio::sync::mpsc;

use self::file::{BATCH_BYTES, Part};
pub use self::restore::RestoreOptions;
use self::schema::{Table, table_names};
use crate::SqlStore;
use crate::db::query;

/// Why a backup was not written or not restored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BackupError {
    /// The file is something else.
    #[error("it is not a backup; give a file that `iwant backup` wrote, still compressed")]
    NotABackup,
    /// The file is not whole.
    #[error("the backup is cut short or damaged ({0}); copy it again, or use another one")]
    Damaged(String),
    /// A later release wrote the file.
    #[error("a newer release of iwant wrote this backup; upgrade to restore it")]
    Newer,
    /// The store has records in this table, which a restore would replace.
    #[error("the store is not empty (it has rows in {0})")]
    NotEmpty(String),
    /// A process that went on would seal secrets under a data key that the restore replaces.
    #[error("another process is using the store; stop every server, worker and `iwant mcp` first")]
    InUse,
    /// The path holds something that a backup must not replace.
    #[error("it exists, and is not an earlier backup; choose another name")]
    Taken,
    /// The file cannot be written.
    #[error(transparent)]
    Write(#[from] io::Error),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl SqlStore {
    /// Writes everything as it stood at one instant, while others go on writing, and returns the
    /// number of rows. Sealed values stay sealed, so the backup needs the secret key beside it.
    ///
    /// # Errors
    ///
    /// If the store or the file fails. What was written by then is no backup.
    pub async fn backup(&self, file: impl Write + Send + 'static) -> Result<u64, BackupError> {
        let (sender, batches) = mpsc::channel(2);
        let writer = tokio::task::spawn_blocking(|| file::write(file, batches));
        let rows = self.send_everything(sender).await;
        // A writer that failed has hung up, so its error is the cause of any other.
        writer.await.map_err(io::Error::other)??;
        rows
    }

    /// Writes a [backup](Self::backup) for its owner's eyes only, whole or not at all.
    ///
    /// # Errors
    ///
    /// If the path holds something other than an earlier backup, or the store or the file fails.
    pub async fn backup_to(&self, path: &Path) -> Result<u64, BackupError> {
        if let Ok(old) = path.metadata()
            && !(old.is_file() && (old.len() == 0 || file::has_header(File::open(path)?)))
        {
            return Err(BackupError::Taken);
        }
        let draft = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        let rows = self.backup(draft.reopen()?).await?;
        draft.as_file().sync_all()?;
        draft.persist(path).map_err(io::Error::from)?;
        Ok(rows)
    }

    async fn send_everything(&self, sender: mpsc::Sender<Vec<Part>>) -> Result<u64, BackupError> {
        let hung_up = |_| io::Error::from(io::ErrorKind::BrokenPipe);
        let mut snapshot = self.db.snapshot().await?;
        let applied = query("SELECT name FROM iwant_migrations ORDER BY name", ());
        let applied = applied.all(&mut snapshot).await?.into_iter().map(|(name,)| name).collect();
        let (mut batch, mut bytes, mut count) = (vec![Part::Migrations(applied)], 0, 0);
        for name in table_names(|_| true) {
            let table = Table::describe(name, &mut snapshot).await?;
            let mut rows = snapshot.stream(format!("SELECT {} FROM {name}", table.column_list()));
            batch.push(Part::Table(table));
            while let Some(row) = rows.try_next().await?.map(Part::Row) {
                (bytes, count) = (bytes + row.bytes(), count + 1);
                batch.push(row);
                if bytes >= BATCH_BYTES {
                    bytes = 0;
                    sender.send(std::mem::take(&mut batch)).await.map_err(hung_up)?;
                }
            }
        }
        batch.push(Part::End);
        sender.send(batch).await.map_err(hung_up)?;
        Ok(count)
    }
}
