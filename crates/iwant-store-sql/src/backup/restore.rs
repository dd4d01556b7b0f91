//! Restoring, in one transaction: the tables are made as they were when the backup was written,
//! filled, and then migrated like any old store. So every later release reads today's backups.

use std::io::Read;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::Instant;

use super::BackupError;
use super::file::{self, Part, damaged};
use super::schema::{Table, table_names};
use crate::SqlStore;
use crate::db::value::Value;
use crate::db::{Transaction, query, query_with_names};
use crate::keys::Withdrawals;
use crate::migrations::{self, MIGRATIONS};

type Result<T, E = BackupError> = std::result::Result<T, E>;

/// Tables that have rows as soon as a program has run, before anyone has stored anything.
const BOOKKEEPING: &[&str] = &[
    "iwant_values",
    "iwant_rarity",
    "iwant_feed",
    "iwant_feed_times",
    "iwant_meaning",
    "iwant_vectors",
    "iwant_embedded",
    "iwant_watch_state",
    "iwant_watch_shards",
    "iwant_watch_workers",
];

/// A running process reads some table more often than this, and so comes to wait for our locks.
/// It is the one sign of life that every pooler lets through.
const LISTENING: Duration = Duration::from_millis(1500);

/// What a restore does about the data that was there before.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RestoreOptions {
    /// Deletes whatever the store holds, where a restore would refuse to.
    pub replaces: bool,
    /// Another store that this one takes over from.
    pub predecessor: Option<SqlStore>,
}

impl SqlStore {
    /// Fills an empty store from a [backup](Self::backup) of either database, and returns the
    /// number of rows.
    ///
    /// # Errors
    ///
    /// If the store is in use or not empty, or the file is not a whole backup. Nothing has changed
    /// then.
    pub async fn restore(&self, file: impl Read + Send + 'static) -> Result<u64> {
        self.restore_with(file, &RestoreOptions::default()).await
    }

    /// Like [`restore`](Self::restore). A key that was revoked or rotated after the backup, in the
    /// data that is replaced or in the predecessor, stays so.
    ///
    /// # Errors
    ///
    /// The same, and if the predecessor cannot be read.
    pub async fn restore_with(
        &self,
        file: impl Read + Send + 'static,
        options: &RestoreOptions,
    ) -> Result<u64> {
        let mut withdrawals = Vec::new();
        if let Some(predecessor) = &options.predecessor {
            withdrawals.push(Withdrawals::read(&predecessor.db).await?);
        }
        let mut tx = self.db.begin_alone().await?.ok_or(BackupError::InUse)?;
        tx.lock("migrations").await?;
        withdrawals.push(Withdrawals::read(&mut tx).await?);
        let (sender, batches) = mpsc::channel(2);
        let reader = tokio::task::spawn_blocking(move || file::read(file, &sender));
        let rows = load(&mut tx, batches, options.replaces).await;
        // A reader that failed has hung up, so its error is the cause of any other.
        reader.await.map_err(damaged)??;
        let rows = rows?;
        for withdrawals in withdrawals {
            withdrawals.repeat(&mut tx).await?;
        }
        // An index that followed the old store further than this backup must not be trusted.
        let rename = "UPDATE iwant_feed SET store_id =
            {sqlite: lower(hex(randomblob(16)))} {postgres: replace(gen_random_uuid()::text, '-', '')}";
        query(rename, ()).execute(&mut tx).await?;
        // The watches were backed up with the feed, so they go on under its new name.
        query("UPDATE iwant_watch_state SET feed = ''", ()).execute(&mut tx).await?;
        tx.commit().await?;
        crate::key_lease::outlast().await;
        Ok(rows)
    }
}

async fn load(
    tx: &mut Transaction,
    mut batches: mpsc::Receiver<Vec<Part>>,
    replaces: bool,
) -> Result<u64> {
    let (mut loader, mut locked_at) = (Loader { replaces, ..Loader::default() }, None);
    while let Some(batch) = batches.recv().await {
        for part in batch {
            loader.take(tx, part).await?;
        }
        loader.flush(tx).await?;
        let locked_at = *locked_at.get_or_insert_with(Instant::now);
        let deadline = if loader.has_ended { locked_at + LISTENING } else { locked_at };
        if tx.is_waited_for(deadline).await? {
            return Err(BackupError::InUse);
        }
    }
    if !loader.has_ended {
        return Err(damaged("its end is missing"));
    }
    migrations::apply(tx, |name| !loader.has_migration(name)).await?;
    Ok(loader.rows)
}

#[derive(Default)]
struct Loader {
    replaces: bool,
    migrations: Vec<String>,
    /// The tables that are still to come, the next one last.
    awaited: Vec<&'static str>,
    table: Option<Table>,
    cells: Vec<Value>,
    rows: u64,
    has_ended: bool,
}

impl Loader {
    async fn take(&mut self, tx: &mut Transaction, part: Part) -> Result<()> {
        match part {
            _ if self.has_ended => return Err(damaged("it goes on past its end")),
            Part::Migrations(names) => self.make_tables(tx, names).await?,
            Part::Table(table) => {
                self.finish_table(tx).await?;
                // No name from the file reaches a statement unless the database has it too.
                let name = self.awaited.pop().ok_or_else(|| damaged("it has a table too many"))?;
                if Table::describe(name, &mut *tx).await? != table {
                    return Err(damaged(format_args!("the table {name} is not as it should be")));
                }
                // A migration may have given it a first row.
                execute(tx, format!("DELETE FROM {name}")).await?;
                self.table = Some(table);
            }
            Part::Row(cells) => {
                self.cells.extend(cells);
                self.rows += 1;
            }
            Part::End => {
                self.finish_table(tx).await?;
                self.has_ended = self.awaited.is_empty();
            }
        }
        Ok(())
    }

    fn has_migration(&self, name: &str) -> bool {
        self.migrations.iter().any(|own| own == name)
    }

    async fn make_tables(&mut self, tx: &mut Transaction, names: Vec<String>) -> Result<()> {
        if names.iter().any(|name| MIGRATIONS.iter().all(|(known, _)| known != name)) {
            return Err(BackupError::Newer);
        }
        for name in table_names(|_| true).into_iter().rev() {
            let any_row = query_with_names(format!("SELECT 1 FROM {name} LIMIT 1").into(), ());
            let may_go = self.replaces || BOOKKEEPING.contains(&name);
            if !may_go && any_row.optional::<(i64,)>(&mut *tx).await?.is_some() {
                return Err(BackupError::NotEmpty(name.to_owned()));
            }
            execute(tx, format!("DROP TABLE {name}")).await?;
        }
        query("DELETE FROM iwant_migrations", ()).execute(&mut *tx).await?;
        self.migrations = names;
        migrations::apply(tx, |name| self.has_migration(name)).await?;
        self.awaited = table_names(|name| self.has_migration(name));
        self.awaited.reverse();
        Ok(())
    }

    async fn flush(&mut self, tx: &mut Transaction) -> Result<()> {
        let Some(table) = &self.table else { return Ok(()) };
        let insert = format!("INSERT INTO {} ({}) {{rows}}", table.name, table.column_list());
        let cells = std::mem::take(&mut self.cells);
        query_with_names(insert.into(), ()).cells(table.columns.len(), cells).execute(tx).await?;
        Ok(())
    }

    async fn finish_table(&mut self, tx: &mut Transaction) -> Result<()> {
        self.flush(tx).await?;
        let Some(Table { name, .. }) = self.table.take() else { return Ok(()) };
        // Until it has looked, PostgreSQL plans for an empty table.
        execute(tx, format!("{{postgres: ANALYZE {name}}} {{sqlite: SELECT 1}}")).await
    }
}

async fn execute(tx: &mut Transaction, sql: String) -> Result<()> {
    query_with_names(sql.into(), ()).execute(tx).await?;
    Ok(())
}
