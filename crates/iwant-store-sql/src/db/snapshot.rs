use futures_util::stream::BoxStream;
use iwant_store::Result;

use super::Database;
use super::value::Value;

/// The database as it stood at one instant. It only reads, and no writer waits for it.
pub(crate) enum Snapshot {
    #[cfg(feature = "postgres")]
    Postgres(super::postgres::Connection),
    #[cfg(feature = "sqlite")]
    Sqlite(sqlx::SqliteTransaction<'static>),
}

impl Database {
    /// The instant is that of the first statement.
    pub(crate) async fn snapshot(&self) -> Result<Snapshot> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(postgres) => postgres.snapshot().await.map(Snapshot::Postgres),
            #[cfg(feature = "sqlite")]
            Self::Sqlite(sqlite) => {
                sqlite.readers.begin().await.map(Snapshot::Sqlite).map_err(super::classify)
            }
            Self::Absent => Err(super::absent()),
        }
    }
}

impl Snapshot {
    /// The cells of each row of a statement, read no faster than they are taken.
    pub(crate) fn stream(&mut self, sql: String) -> BoxStream<'_, Result<Vec<Value>>> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(tx) => tx.stream(sql),
            #[cfg(feature = "sqlite")]
            Self::Sqlite(tx) => super::sqlite::stream(tx, sql),
        }
    }
}
