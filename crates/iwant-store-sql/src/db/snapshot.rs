use futures_util::stream::{BoxStream, StreamExt as _};
use iwant_store::Result;
use sqlx::{AssertSqlSafe, Row};

use super::value::Value;
use super::{Database, classify};

/// The database as it stood at one instant. It only reads, and no writer waits for it.
pub(crate) enum Snapshot {
    #[cfg(feature = "postgres")]
    Postgres(sqlx::PgTransaction<'static>),
    #[cfg(feature = "sqlite")]
    Sqlite(sqlx::SqliteTransaction<'static>),
}

impl Database {
    /// The instant is that of the first statement.
    pub(crate) async fn snapshot(&self) -> Result<Snapshot> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(pool) => pool
                .begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
                .await
                .map(Snapshot::Postgres),
            #[cfg(feature = "sqlite")]
            Self::Sqlite(sqlite) => sqlite.readers.begin().await.map(Snapshot::Sqlite),
        }
        .map_err(classify)
    }
}

impl Snapshot {
    /// The cells of each row of a statement, read no faster than they are taken.
    pub(crate) fn stream(&mut self, sql: String) -> BoxStream<'_, Result<Vec<Value>>> {
        let sql = AssertSqlSafe(sql);
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(tx) => {
                let rows = sqlx::query(sql).persistent(false).fetch(&mut **tx);
                rows.map(|row| cells(row, super::postgres::cell)).boxed()
            }
            #[cfg(feature = "sqlite")]
            Self::Sqlite(tx) => {
                let rows = sqlx::query(sql).persistent(false).fetch(&mut **tx);
                rows.map(|row| cells(row, super::sqlite::cell)).boxed()
            }
        }
    }
}

fn cells<R: Row>(
    row: sqlx::Result<R>,
    cell: fn(&R, usize) -> sqlx::Result<Value>,
) -> Result<Vec<Value>> {
    row.and_then(|row| (0..row.len()).map(|column| cell(&row, column)).collect()).map_err(classify)
}
