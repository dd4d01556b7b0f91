//! Empty databases for tests: a file each on SQLite, a schema each on PostgreSQL, and a database
//! each behind PgBouncer, which passes on no search path.

use std::sync::Mutex;

use iwant_store_sql::SqlStore;
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use url::Url;

pub(crate) enum Databases {
    Sqlite(TempDir),
    Postgres { url: String, schemas: Mutex<Vec<String>> },
    PgBouncer(Url),
}

impl Databases {
    pub(crate) fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    pub(crate) fn postgres() -> Self {
        let url = std::env::var("IWANT_TEST_POSTGRES_URL").expect("IWANT_TEST_POSTGRES_URL");
        Self::Postgres { url, schemas: Mutex::default() }
    }

    pub(crate) fn pgbouncer() -> Self {
        let url = std::env::var("IWANT_TEST_PGBOUNCER_URL").expect("IWANT_TEST_PGBOUNCER_URL");
        Self::PgBouncer(url.parse().unwrap())
    }

    pub(crate) async fn fresh(&self) -> SqlStore {
        SqlStore::connect(&self.fresh_url().await).await.unwrap()
    }

    pub(crate) async fn fresh_url(&self) -> String {
        let name = format!("test_{:016x}", fastrand::u64(..));
        match self {
            Self::Sqlite(folder) => format!("sqlite:{}", folder.path().join(name).display()),
            Self::Postgres { url, schemas } => {
                administer(url, format!("CREATE SCHEMA {name}")).await;
                schemas.lock().unwrap().push(name.clone());
                let separator = if url.contains('?') { '&' } else { '?' };
                format!("{url}{separator}application_name={name}&options=-csearch_path%3D{name}")
            }
            Self::PgBouncer(url) => {
                administer(url.as_str(), format!("CREATE DATABASE {name}")).await;
                url.join(&name).unwrap().into()
            }
        }
    }

    pub(crate) async fn remove(self) {
        if let Self::Postgres { url, schemas } = self {
            for schema in schemas.into_inner().unwrap() {
                administer(&url, format!("DROP SCHEMA {schema} CASCADE")).await;
            }
        }
    }
}

async fn administer(url: &str, statement: String) {
    let options = url.parse::<PgConnectOptions>().unwrap().extra_float_digits(None);
    let mut connection = PgConnection::connect_with(&options).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await.unwrap();
}
