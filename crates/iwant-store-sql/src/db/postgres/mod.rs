//! PostgreSQL, reached directly or through a pooler such as PgBouncer.
//!
//! A pooler may give each transaction another session, and that session to other clients. So
//! behind one, nothing outlives a transaction: no setting, no lock and no prepared statement.

mod connection;
mod url;
mod values;

use std::io::ErrorKind;
use std::time::Duration;

use iwant_store::{Result, StoreError};
use sqlx::postgres::{PgConnectOptions, PgDatabaseError, PgPoolOptions};
use sqlx::{Connection as _, PgConnection, PgPool, Row as _};
use tokio::time::timeout;

pub(crate) use self::connection::Connection;
use super::query::{RowSink, Statement};
use super::{classify, failed};
use crate::ConnectOptions;

/// The first with `gen_random_uuid`.
const LEAST_VERSION: u32 = 13;
/// How long a caller waits for a connection before it hears that the store is unavailable.
const PATIENCE: Duration = Duration::from_secs(5);
/// A connection that was in use more recently than this is trusted without a ping.
const TRUSTED_FOR: Duration = Duration::from_secs(1);
/// A connection that takes longer to answer a ping is replaced.
const PING_PATIENCE: Duration = Duration::from_secs(2);

/// A process that froze or was cut off must not keep its locks, and compiling our short statements
/// only delays them.
const WRITING: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL jit = off; \
    SET LOCAL idle_in_transaction_session_timeout = '20s'; SET LOCAL client_min_messages = warning";
const READING: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off; \
    SET LOCAL idle_in_transaction_session_timeout = '60s'";

#[derive(Debug)]
pub(crate) struct Postgres {
    pool: PgPool,
    /// Each connection is a session of its own, with no pooler between.
    is_direct: bool,
}

impl Postgres {
    pub(crate) async fn connect(url: &str, own: &ConnectOptions) -> Result<Self> {
        let mut options = url::read(url, own.extra_roots.as_deref())?;
        // A pool hides a refused connection behind its timeout, and the operator needs the cause.
        let is_direct = probe(&options).await?;
        if is_direct {
            options = options.options([("jit", "off")]);
        }
        let pool = PgPoolOptions::new()
            .max_connections(own.connections)
            .acquire_timeout(PATIENCE)
            .test_before_acquire(false)
            .before_acquire(|connection, about| {
                Box::pin(async move {
                    Ok(about.idle_for < TRUSTED_FOR
                        || matches!(timeout(PING_PATIENCE, connection.ping()).await, Ok(Ok(()))))
                })
            })
            .connect_lazy_with(options);
        Ok(Self { pool, is_direct })
    }

    pub(crate) async fn from_pool(pool: PgPool) -> Result<Self> {
        Ok(Self { is_direct: probe(&pool.connect_options()).await?, pool })
    }

    pub(super) async fn begin(&self) -> Result<Connection> {
        self.acquire().await?.begin(WRITING).await
    }

    pub(super) async fn snapshot(&self) -> Result<Connection> {
        self.acquire().await?.begin(READING).await
    }

    /// Runs a statement that only reads.
    pub(super) async fn read(
        &self,
        statement: Statement,
        sink: Option<&mut RowSink<'_>>,
    ) -> Result<u64> {
        if self.is_direct {
            return self.acquire().await?.run(statement, sink).await;
        }
        // It is prepared and run in two round trips, which must reach the same session.
        let mut connection = self.snapshot().await?;
        let touched = connection.run(statement, sink).await?;
        connection.commit().await.map(|()| touched)
    }

    pub(super) async fn close(&self) {
        self.pool.close().await;
    }

    async fn acquire(&self) -> Result<Connection> {
        let pooled = self.pool.acquire().await.map_err(classify)?;
        Ok(Connection::new(pooled, self.pool.connect_options(), self.is_direct))
    }
}

/// Checks the server, and tells whether it is reached directly: only then does a session begin
/// with the name that we gave when we connected.
async fn probe(options: &PgConnectOptions) -> Result<bool> {
    const NAME: &str = "iwant probe";
    let ask = async {
        let mut first = PgConnection::connect_with(&options.clone().application_name(NAME)).await?;
        let question = "SELECT reset_val, current_setting('server_version_num')::int / 10000
                        FROM pg_settings WHERE name = 'application_name'";
        let row = sqlx::raw_sql(question).fetch_one(&mut first).await?;
        first.close().await?;
        Ok((row.try_get::<String, _>(0)?, row.try_get::<i32, _>(1)?))
    };
    match timeout(2 * PATIENCE, ask).await.unwrap_or_else(|_| Err(silence())) {
        Ok((name, version)) if version.unsigned_abs() >= LEAST_VERSION => Ok(name == NAME),
        Ok((_, version)) => Err(failed(format!(
            "this is PostgreSQL {version}; iwant needs {LEAST_VERSION} or later"
        ))),
        Err(error) => Err(first_refusal(error)),
    }
}

/// Waiting does not mend a certificate that is refused, or TLS that the server lacks.
fn first_refusal(error: sqlx::Error) -> StoreError {
    match &error {
        sqlx::Error::Tls(_) => failed(error),
        sqlx::Error::Io(cause) if cause.kind() == ErrorKind::InvalidData => {
            failed(format!("{cause}; check the host's name, and name its authority in sslrootcert"))
        }
        _ => classify(error),
    }
}

fn silence() -> sqlx::Error {
    std::io::Error::new(ErrorKind::TimedOut, "it does not answer").into()
}

/// Whether the error is one of a lost connection (class 08), a deadlock (40), a lack of resources
/// (53), a shutdown (57), the operating system (58), a lock, a timeout or a standby.
pub(super) fn may_pass(error: &sqlx::Error) -> bool {
    let error = error.as_database_error().and_then(|e| e.try_downcast_ref::<PgDatabaseError>());
    let passing = ["08", "40", "53", "57", "58", "55P03", "25P03", "25006"];
    error.is_some_and(|error| passing.iter().any(|class| error.code().starts_with(class)))
}
