//! A connection that no caller waits on for ever.
//!
//! A failover or a firewall can leave a connection open and silent. A fixed deadline would also
//! end a migration or a report that is merely slow, so after some silence we ask the server, over
//! a new connection, whether it is still at work on the statement.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt as _, TryStreamExt as _};
use iwant_store::Result;
use sqlx::pool::PoolConnection;
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Connection as _, PgConnection, Postgres, Row as _, SqlSafeStr as _};
use tokio::time::{sleep, timeout};

use super::values::{bind, cell};
use super::{PATIENCE, PING_PATIENCE, silence};
use crate::db::classify;
use crate::db::query::{RowSink, Statement};
use crate::db::value::Value;

/// Long enough to send a batch over a slow link, in which time the server has nothing to show.
const SILENCE: Duration = Duration::from_secs(10);

/// Dropping it rolls back its transaction, if it has one.
pub(crate) struct Connection {
    /// It is taken only on drop.
    pooled: Option<PoolConnection<Postgres>>,
    server: Arc<PgConnectOptions>,
    keeps_statements: bool,
    is_in_transaction: bool,
}

impl Connection {
    pub(super) fn new(
        pooled: PoolConnection<Postgres>,
        server: Arc<PgConnectOptions>,
        keeps_statements: bool,
    ) -> Self {
        Self { pooled: Some(pooled), server, keeps_statements, is_in_transaction: false }
    }

    pub(super) async fn begin(mut self, statement: &'static str) -> Result<Self> {
        self.is_in_transaction = true;
        self.run_script(statement).await.map(|()| self)
    }

    pub(crate) async fn commit(mut self) -> Result<()> {
        self.run_script("COMMIT").await?;
        self.is_in_transaction = false;
        Ok(())
    }

    pub(crate) async fn run_script(&mut self, script: &'static str) -> Result<()> {
        let (connection, server) = self.parts();
        answer(server, script, sqlx::raw_sql(script).execute(connection)).await.map(drop)
    }

    pub(in crate::db) async fn run(
        &mut self,
        statement: Statement,
        sink: Option<&mut RowSink<'_>>,
    ) -> Result<u64> {
        // A plan kept from when a table was small would scan it for every batch of a first import.
        let keeps_plan = self.keeps_statements && statement.batch.is_none();
        let (text, arguments) = bind(statement)?;
        let sql = AssertSqlSafe(Arc::<str>::from(text)).into_sql_str();
        let query = sqlx::query_with(sql.clone(), arguments).persistent(keeps_plan);
        let (connection, server) = self.parts();
        let Some(sink) = sink else {
            return Ok(answer(server, sql.as_str(), query.execute(connection))
                .await?
                .rows_affected());
        };
        let mut rows = query.fetch(connection);
        while let Some(row) = answer(server, sql.as_str(), rows.try_next()).await? {
            sink(&|column| cell(&row, column).map_err(classify))?;
            tokio::task::coop::consume_budget().await;
        }
        Ok(0)
    }

    /// The cells of each row of a statement, read no faster than they are taken.
    pub(crate) fn stream(&mut self, sql: String) -> BoxStream<'_, Result<Vec<Value>>> {
        let (connection, server) = self.parts();
        let rows = sqlx::query(AssertSqlSafe(sql.clone())).persistent(false).fetch(connection);
        let rows = stream::try_unfold((rows, sql), move |(mut rows, sql)| async move {
            let Some(row) = answer(server, &sql, rows.try_next()).await? else { return Ok(None) };
            let cells = (0..row.len()).map(|column| cell(&row, column).map_err(classify));
            Ok(Some((cells.collect::<Result<_>>()?, (rows, sql))))
        });
        rows.boxed()
    }

    fn parts(&mut self) -> (&mut PgConnection, &PgConnectOptions) {
        (self.pooled.as_mut().expect("it has not been dropped"), &self.server)
    }
}

impl Drop for Connection {
    /// The pool would wait for a silent connection without end, and have one fewer meanwhile.
    fn drop(&mut self) {
        let Some(mut pooled) = self.pooled.take() else { return };
        let must_roll_back = self.is_in_transaction;
        if must_roll_back {
            pooled.close_on_drop();
        }
        tokio::spawn(timeout(PING_PATIENCE, async move {
            if !must_roll_back || sqlx::raw_sql("ROLLBACK").execute(&mut *pooled).await.is_ok() {
                pooled.return_to_pool().await;
            }
        }));
    }
}

/// Waits for a reply to `sql` for as long as the server works on it.
async fn answer<T>(
    server: &PgConnectOptions,
    sql: &str,
    reply: impl Future<Output = sqlx::Result<T>>,
) -> Result<T> {
    let abandoned = async {
        loop {
            sleep(SILENCE).await;
            if !matches!(timeout(PATIENCE, Box::pin(is_running(server, sql))).await, Ok(Ok(true))) {
                return Err(silence());
            }
        }
    };
    tokio::select! {
        biased;
        reply = reply => reply,
        silence = abandoned => silence,
    }
    .map_err(classify)
}

/// A pooler hides which session is ours, so the statement is known by its text, of which the
/// server keeps the beginning. With `track_activities` off it keeps none, and we wait on.
async fn is_running(server: &PgConnectOptions, sql: &str) -> sqlx::Result<bool> {
    let running = "SELECT query FROM pg_stat_activity
        WHERE usename = session_user AND datname = current_database() AND (state = 'disabled'
            OR state = 'active' AND query_start < now() - interval '2 s'
                AND wait_event_type IS DISTINCT FROM 'Client')";
    let mut connection = PgConnection::connect_with(server).await?;
    let rows = sqlx::raw_sql(running).fetch_all(&mut connection).await?;
    connection.close().await?;
    Ok(rows.iter().any(|row| row.try_get(0).is_ok_and(|begun: &str| sql.starts_with(begun))))
}
