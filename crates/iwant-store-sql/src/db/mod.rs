//! Runs one text of SQL on either database.
//!
//! ```text
//! let name: Option<(String,)> =
//!     query("SELECT name FROM iwant_keys WHERE agent = $1", (agent,)).optional(&self.db).await?;
//!
//! let mut tx = self.db.begin().await?;
//! query("INSERT INTO iwant_t (a, b) {rows}", ()).rows(pairs).execute(&mut tx).await?;
//! tx.commit().await?;
//! ```
//!
//! Columns are `BIGINT` (numbers, flags, times in milliseconds), text or bytes. Where the dialects
//! differ, a statement says so in braces:
//!
//! | Marker | Stands for |
//! |---|---|
//! | `{rows}` | the batch as a table: after `INSERT INTO t (a, b)`, or in `WITH b (x, y) AS (…)` |
//! | `{in_rows}` | membership in a batch of one column: `WHERE id {in_rows}` |
//! | `{packed: a, text b}` | columns of numbers, JSON or text without control characters, for [`Query::unpack`]. A row costs the driver more than the database, so thousands travel as one |
//! | `{postgres: …}`, `{sqlite: …}` | text for that database alone, such as `FOR UPDATE` |
//!
//! SQLite has one writer at a time. PostgreSQL runs transactions side by side at `READ COMMITTED`,
//! so lock what a decision rests on: a row with `FOR UPDATE`, or a name with [`Transaction::lock`].

mod error;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
mod query;
mod snapshot;
#[cfg(feature = "sqlite")]
pub(crate) mod sqlite;
pub(crate) mod value;

use iwant_store::Result;
use tokio::time::Instant;

pub(crate) use self::error::{absent, classify, failed};
pub(crate) use self::query::{Query, Target, query, query_with_names};
pub(crate) use self::snapshot::Snapshot;
pub(crate) use self::value::{Json, digest};

/// Rows that one call of a purge removes from a table, so that other writers get their turn.
pub(crate) const PURGE_ROWS: usize = 1000;

/// The connections to one database.
#[derive(Debug)]
pub(crate) enum Database {
    #[cfg(feature = "postgres")]
    Postgres(postgres::Postgres),
    #[cfg(feature = "sqlite")]
    Sqlite(sqlite::Sqlite),
    /// Every statement fails.
    Absent,
}

impl Database {
    /// Starts a transaction that may write. Until it ends, send every statement through it.
    pub(crate) async fn begin(&self) -> Result<Transaction> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(postgres) => postgres.begin().await.map(Transaction::Postgres),
            #[cfg(feature = "sqlite")]
            Self::Sqlite(sqlite) => sqlite.begin().await.map(Transaction::Sqlite).map_err(classify),
            Self::Absent => Err(absent()),
        }
    }

    /// Like [`begin`](Self::begin), but `None` if another process has SQLite's file open.
    pub(crate) async fn begin_alone(&self) -> Result<Option<Transaction>> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(_) => self.begin().await.map(Some),
            #[cfg(feature = "sqlite")]
            Self::Sqlite(sqlite) => {
                Ok(sqlite.begin_alone().await.map_err(classify)?.map(Transaction::Sqlite))
            }
            Self::Absent => Err(absent()),
        }
    }

    /// Clears deleted text out of SQLite's write-ahead log too, unless a reader is in the way.
    pub(crate) async fn forget_deleted(&self) {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(_) => {}
            #[cfg(feature = "sqlite")]
            Self::Sqlite(sqlite) => sqlite.truncate_log().await,
            Self::Absent => {}
        }
    }

    pub(crate) async fn close(&self) {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(postgres) => postgres.close().await,
            #[cfg(feature = "sqlite")]
            Self::Sqlite(sqlite) => sqlite.close().await,
            Self::Absent => {}
        }
    }
}

/// A transaction. Dropping it rolls it back.
pub(crate) enum Transaction {
    #[cfg(feature = "postgres")]
    Postgres(postgres::Connection),
    #[cfg(feature = "sqlite")]
    Sqlite(sqlite::Write),
}

impl Transaction {
    /// Waits until no other transaction holds `name`, and holds it until this one ends.
    pub(crate) async fn lock(&mut self, name: &str) -> Result<()> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(_) => {
                let key = digest(format!("iwant {name}").as_bytes());
                query("SELECT pg_advisory_xact_lock($1)", (key,)).execute(self).await.map(drop)
            }
            #[cfg(feature = "sqlite")]
            Self::Sqlite(_) => {
                // The only writer holds every name already.
                let _ = name;
                Ok(())
            }
        }
    }

    /// Whether anyone comes to wait, by `deadline`, for a table that this transaction has locked.
    pub(crate) async fn is_waited_for(&mut self, deadline: Instant) -> Result<bool> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(_) => {
                tokio::time::sleep_until(deadline).await;
                let waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND locktype = 'relation'
                               AND pg_backend_pid() = ANY(pg_blocking_pids(pid)) LIMIT 1";
                Ok(query(waiting, ()).optional::<(i64,)>(self).await?.is_some())
            }
            #[cfg(feature = "sqlite")]
            Self::Sqlite(_) => {
                // Its readers never wait.
                let _ = deadline;
                Ok(false)
            }
        }
    }

    /// Runs the statements of a script, in the dialect of this database.
    pub(crate) async fn run_script(&mut self, script: &Script) -> Result<()> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(tx) => tx.run_script(script.postgres).await,
            #[cfg(feature = "sqlite")]
            Self::Sqlite(write) => sqlx::raw_sql(script.sqlite)
                .execute(write.connection())
                .await
                .map(drop)
                .map_err(classify),
        }
    }

    pub(crate) async fn commit(self) -> Result<()> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(tx) => tx.commit().await,
            #[cfg(feature = "sqlite")]
            Self::Sqlite(write) => write.commit().await.map_err(classify),
        }
    }
}

/// Statements without parameters, written out for each database.
pub(crate) struct Script {
    #[cfg(feature = "postgres")]
    pub(crate) postgres: &'static str,
    #[cfg(feature = "sqlite")]
    pub(crate) sqlite: &'static str,
}
