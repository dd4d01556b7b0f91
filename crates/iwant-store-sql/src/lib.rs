//! The storage traits of iwant on SQLite and PostgreSQL.
//!
//! Opening a store brings its tables up to date. All of them are named `iwant_*`, so they can
//! share a database with yours, and any number of processes may use them at once.
//!
//! ```
//! use iwant_core::{Amount, Currency, Listing, Timestamp};
//! use iwant_store::listings::{ChangeFeed, ListingStore};
//! use iwant_store_sql::SqlStore;
//!
//! # #[tokio::main] async fn main() -> iwant_store::Result<()> {
//! let store = SqlStore::in_memory().await?;
//! let saw = Listing::new("1", "Hand saw", Amount(1299), Currency::USD);
//! let now = Timestamp::from(std::time::SystemTime::now());
//! store.upsert_listings("shop", &[saw], now).await?;
//! assert_eq!(store.changes(0, 10).await?.len(), 1);
//! # Ok(()) }
//! ```

#[cfg(not(any(feature = "postgres", feature = "sqlite")))]
compile_error!("enable the feature `sqlite`, `postgres` or both");

mod backup;
mod copies;
mod db;
mod feeds;
mod interests;
mod keys;
mod listings;
mod meta;
mod migrations;
mod people;
mod reports;
mod sessions;
mod vectors;
mod wants;
mod watches;

use std::sync::Arc;

use iwant_store::{Result, StoreError};

pub use crate::backup::BackupError;
use crate::db::Database;

/// A store in a SQL database. Clones share their connections.
#[derive(Clone, Debug)]
pub struct SqlStore {
    db: Arc<Database>,
}

impl SqlStore {
    /// Opens the database at a `postgres://` or `sqlite:` URL.
    pub async fn connect(url: &str) -> Result<Self> {
        let db = match url.split_once(':').map(|(scheme, _)| scheme) {
            #[cfg(feature = "postgres")]
            Some("postgres" | "postgresql") => {
                Database::Postgres(db::postgres::connect(url).await?)
            }
            #[cfg(feature = "sqlite")]
            Some("sqlite") => Database::Sqlite(db::sqlite::Sqlite::connect(url).await?),
            _ => {
                let problem = "the database URL must start with postgres:// or sqlite:, \
                               and the cargo feature of that name must be on";
                return Err(StoreError::Failed(problem.into()));
            }
        };
        Self::migrated(db).await
    }

    /// Opens a SQLite file, and creates it if its folder has none.
    #[cfg(feature = "sqlite")]
    pub async fn open_sqlite(path: impl AsRef<std::path::Path>) -> Result<Self> {
        Self::migrated(Database::Sqlite(db::sqlite::Sqlite::open(path.as_ref()).await?)).await
    }

    /// An empty store that lasts as long as its clones do.
    #[cfg(feature = "sqlite")]
    pub async fn in_memory() -> Result<Self> {
        Self::migrated(Database::Sqlite(db::sqlite::Sqlite::in_memory().await?)).await
    }

    /// Uses your own pool as it is configured. It must enforce foreign keys, as sqlx does by
    /// default. We advise the WAL journal, and `secure_delete` so that erased text leaves the file.
    #[cfg(feature = "sqlite")]
    pub async fn from_sqlite_pool(pool: sqlx::SqlitePool) -> Result<Self> {
        Self::migrated(Database::Sqlite(db::sqlite::Sqlite::from_pool(pool).await?)).await
    }

    /// Uses your own pool. The tables go in the first schema of its search path.
    #[cfg(feature = "postgres")]
    pub async fn from_postgres_pool(pool: sqlx::PgPool) -> Result<Self> {
        Self::migrated(Database::Postgres(pool)).await
    }

    /// Waits for the calls in progress and closes the connections, those of your own pool too.
    pub async fn close(&self) {
        self.db.close().await;
    }

    async fn migrated(db: Database) -> Result<Self> {
        migrations::run(&db).await?;
        Ok(Self { db: Arc::new(db) })
    }
}
