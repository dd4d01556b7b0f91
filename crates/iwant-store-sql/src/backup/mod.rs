//! Backups that either database can write and either can read.

mod file;
mod restore;
mod schema;

use std::io::{self, Write};

use futures_util::TryStreamExt as _;
use iwant_store::StoreError;
use tokio::sync::mpsc;

use self::file::{BATCH_BYTES, Part};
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
    #[error("the store is not empty (it has rows in {0}); use a new data folder or database")]
    NotEmpty(String),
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

    /// Whether a file begins as a backup of any release does.
    #[doc(hidden)]
    pub fn is_backup(file: impl io::Read) -> bool {
        file::has_header(file)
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
