//! Opening and closing a store.

use std::sync::Arc;

use iwant_store::{Result, StoreError};

use crate::db::{self, Database};
use crate::key_lease::KeyLease;
use crate::{ConnectOptions, migrations};

/// A store in a SQL database. Clones share their connections.
#[derive(Clone, Debug)]
pub struct SqlStore {
    pub(crate) db: Arc<Database>,
    pub(crate) key_lease: Arc<KeyLease>,
}

impl SqlStore {
    /// Opens the database at a `postgres://` or `sqlite:` URL.
    pub async fn connect(url: &str) -> Result<Self> {
        Self::connect_with(url, &ConnectOptions::default()).await
    }

    /// Like [`connect`](Self::connect), with other options than the usual ones.
    #[cfg_attr(not(feature = "postgres"), expect(unused_variables))]
    pub async fn connect_with(url: &str, options: &ConnectOptions) -> Result<Self> {
        let db = match url.split_once(':').map(|(scheme, _)| scheme) {
            #[cfg(feature = "postgres")]
            Some("postgres" | "postgresql") => {
                Database::Postgres(db::postgres::Postgres::connect(url, options).await?)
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

    /// A store without a database, which stands in for the capabilities that a server lacks. Each
    /// call fails, and says so.
    pub fn absent() -> Self {
        Self { db: Arc::new(Database::Absent), key_lease: Arc::default() }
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
        Self::migrated(Database::Postgres(db::postgres::Postgres::from_pool(pool).await?)).await
    }

    /// Runs work that deletes much through this store, even if the disk is full, and gives the room back to the disk.
    /// For this a SQLite file has a reserve beside it. PostgreSQL looks after its own disk.
    pub async fn freeing_room<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        match &*self.db {
            #[cfg(feature = "postgres")]
            Database::Postgres(_) => Ok(work.await),
            #[cfg(feature = "sqlite")]
            Database::Sqlite(sqlite) => {
                sqlite.make_room().await.map_err(db::classify)?;
                let outcome = work.await;
                sqlite.shrink().await.map(|()| outcome).map_err(db::classify)
            }
            Database::Absent => Err(db::absent()),
        }
    }

    /// Waits for the calls in progress and closes the connections, those of your own pool too.
    pub async fn close(&self) {
        self.db.close().await;
    }

    async fn migrated(db: Database) -> Result<Self> {
        migrations::run(&db).await?;
        Ok(Self { db: Arc::new(db), key_lease: Arc::default() })
    }
}
