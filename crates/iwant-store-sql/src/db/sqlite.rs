use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::TryStreamExt as _;
use iwant_store::Result;
use sqlx::sqlite::{
    SqliteArguments, SqliteConnectOptions, SqliteError, SqliteJournalMode, SqlitePoolOptions,
    SqliteRow, SqliteSynchronous,
};
use sqlx::{
    Arguments, AssertSqlSafe, ConnectOptions, Row, SqliteConnection, SqlitePool, SqliteTransaction,
    TypeInfo, ValueRef,
};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::query::{RowSink, Statement};
use super::value::Value;
use super::{classify, failed};

const READERS: u32 = 4;
/// How long a writer waits for another process before it reports the store as unavailable.
const PATIENCE: Duration = Duration::from_secs(20);
/// SQLite does not queue the writers of different processes; they poll. So we poll often, and
/// after a `STREAK` of writing we leave the lock alone for a `REST` that spans several polls.
const POLL: Duration = Duration::from_millis(1);
const STREAK: Duration = Duration::from_millis(200);
const REST: Duration = Duration::from_millis(6);
/// Rows of a batch in one statement. Parts are powers of two, so that few texts are prepared.
const PART_ROWS: usize = 256;

const BUSY: i32 = 5;

/// One writer, which callers queue for, and readers that never wait for it.
#[derive(Debug)]
pub(crate) struct Sqlite {
    pub(super) readers: SqlitePool,
    writer: SqlitePool,
    turn: Arc<Mutex<Streak>>,
    /// A database in memory lasts only while some connection is open.
    _anchor: Option<Mutex<SqliteConnection>>,
}

/// A run of transactions with no rest between them.
#[derive(Debug)]
struct Streak {
    began: Instant,
    ended: Instant,
}

impl Sqlite {
    pub(crate) async fn connect(url: &str) -> Result<Self> {
        if url.contains(":memory:") || url.contains("mode=memory") {
            return Self::in_memory().await;
        }
        Self::on_disk(url.parse().map_err(classify)?).await
    }

    pub(crate) async fn open(path: &Path) -> Result<Self> {
        Self::on_disk(SqliteConnectOptions::new().filename(path)).await
    }

    async fn on_disk(options: SqliteConnectOptions) -> Result<Self> {
        let options = options.statement_cache_capacity(256).row_buffer_size(1024);
        let writing = options
            .clone()
            .create_if_missing(true)
            .busy_timeout(POLL)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .pragma("secure_delete", "ON")
            // 32 MiB each: an import rewrites the same index pages in batch after batch.
            .pragma("cache_size", "-32768")
            .pragma("wal_autocheckpoint", "8192")
            .pragma("journal_size_limit", "67108864");
        let writer =
            while_busy(|| pool(1).connect_with(writing.clone())).await.map_err(classify)?;
        let readers = pool(READERS).connect_lazy_with(options.pragma("query_only", "ON"));
        Ok(Self::new(readers, writer, None))
    }

    pub(crate) async fn in_memory() -> Result<Self> {
        let options: SqliteConnectOptions = "sqlite::memory:".parse().map_err(classify)?;
        let anchor = options.connect().await.map_err(classify)?;
        let only = pool(1).connect_lazy_with(options);
        Ok(Self::new(only.clone(), only, Some(anchor)))
    }

    pub(crate) async fn from_pool(pool: SqlitePool) -> Result<Self> {
        let enforced = sqlx::query_scalar::<_, bool>("PRAGMA foreign_keys").fetch_one(&pool);
        if !enforced.await.map_err(classify)? {
            return Err(failed("the pool does not enforce foreign keys; set foreign_keys(true)"));
        }
        Ok(Self::new(pool.clone(), pool, None))
    }

    fn new(readers: SqlitePool, writer: SqlitePool, anchor: Option<SqliteConnection>) -> Self {
        let now = Instant::now();
        let turn = Arc::new(Mutex::new(Streak { began: now, ended: now }));
        Self { readers, writer, turn, _anchor: anchor.map(Mutex::new) }
    }

    /// Takes the write lock at once, because a transaction that has read cannot wait for it later.
    pub(super) async fn begin(&self) -> sqlx::Result<Write> {
        let turn = tokio::time::timeout(PATIENCE, Arc::clone(&self.turn).lock_owned());
        let mut streak = turn.await.map_err(|_| sqlx::Error::PoolTimedOut)?;
        if streak.ended.elapsed() >= REST {
            streak.began = Instant::now();
        } else if streak.began.elapsed() >= STREAK {
            tokio::time::sleep(REST).await;
            streak.began = Instant::now();
        }
        let tx = while_busy(|| self.writer.begin_with("BEGIN IMMEDIATE")).await?;
        Ok(Write { tx, turn: Turn(streak) })
    }

    pub(super) async fn truncate_log(&self) {
        let _turn = self.turn.lock().await;
        // The deletion has been committed, and a log that stays is overwritten as writing goes on.
        let _ = sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.writer).await;
    }

    pub(super) async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

fn pool(connections: u32) -> SqlitePoolOptions {
    SqlitePoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(PATIENCE)
        .test_before_acquire(false)
        .idle_timeout(None)
        .max_lifetime(None)
}

async fn while_busy<T, F>(attempt: impl Fn() -> F) -> sqlx::Result<T>
where
    F: Future<Output = sqlx::Result<T>>,
{
    let began = Instant::now();
    loop {
        match attempt().await {
            Err(error) if primary_code(&error) == Some(BUSY) && began.elapsed() < PATIENCE => {}
            result => return result,
        }
        tokio::time::sleep(POLL).await;
    }
}

/// A transaction that holds the write lock.
pub(crate) struct Write {
    tx: SqliteTransaction<'static>,
    turn: Turn,
}

struct Turn(OwnedMutexGuard<Streak>);

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.ended = Instant::now();
    }
}

impl Write {
    pub(super) fn connection(&mut self) -> &mut SqliteConnection {
        &mut self.tx
    }

    pub(super) async fn commit(self) -> sqlx::Result<()> {
        let committed = self.tx.commit().await;
        drop(self.turn);
        committed
    }
}

fn primary_code(error: &sqlx::Error) -> Option<i32> {
    let error = error.as_database_error().filter(|e| e.try_downcast_ref::<SqliteError>().is_some());
    Some(error?.code()?.parse::<i32>().ok()? & 0xff)
}

/// Whether the error is `BUSY`, `LOCKED`, `NOMEM`, `IOERR`, `FULL`, `CANTOPEN` or `PROTOCOL`.
pub(super) fn may_pass(error: &sqlx::Error) -> bool {
    matches!(primary_code(error), Some(BUSY | 6 | 7 | 10 | 13 | 14 | 15))
}

pub(super) async fn run(
    connection: &mut SqliteConnection,
    statement: Statement,
    mut sink: Option<&mut RowSink<'_>>,
) -> Result<u64> {
    let text = statement.text("sqlite")?;
    let Some(batch) = statement.batch else {
        return run_part(connection, text, arguments(statement.parameters)?, sink).await;
    };
    let (mut values, mut touched) = (batch.values.into_iter(), 0);
    while let Some(power) = (values.len() / batch.width).min(PART_ROWS).checked_ilog2() {
        let rows = 1 << power;
        let part = values.by_ref().take(rows * batch.width);
        let arguments = arguments(part.chain(statement.parameters.iter().cloned()))?;
        let text = with_rows(&text, rows, batch.width);
        touched += run_part(connection, text, arguments, sink.as_deref_mut()).await?;
    }
    Ok(touched)
}

/// Spells out a batch with bare `?`, since SQLite finds each named parameter by a linear search.
/// sqlx gives those the first arguments, so the statement's own move up behind them.
fn with_rows(text: &str, rows: usize, width: usize) -> String {
    let mut pieces = text.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let number: usize = piece[..piece.len() - rest.len()].parse().unwrap_or_default();
        text += &format!("${}{rest}", number + rows * width);
    }
    let list = |item: &str, count| vec![item; count].join(",");
    let table = list(&format!("({})", list("?", width)), rows);
    text.replace("{rows}", &format!("VALUES {table}"))
        .replace("{in_rows}", &format!("IN ({})", list("?", rows)))
}

fn arguments(values: impl IntoIterator<Item = Value>) -> Result<SqliteArguments> {
    let mut arguments = SqliteArguments::default();
    for value in values {
        match value {
            Value::Int(number) => arguments.add(number),
            Value::Text(text) => arguments.add(text),
            Value::Bytes(bytes) => arguments.add(bytes),
        }
        .map_err(failed)?;
    }
    Ok(arguments)
}

async fn run_part(
    connection: &mut SqliteConnection,
    text: String,
    arguments: SqliteArguments,
    sink: Option<&mut RowSink<'_>>,
) -> Result<u64> {
    let query = sqlx::query_with(AssertSqlSafe(text), arguments);
    let Some(sink) = sink else {
        return Ok(query.execute(connection).await.map_err(classify)?.rows_affected());
    };
    let mut rows = query.fetch(connection);
    while let Some(row) = rows.try_next().await.map_err(classify)? {
        sink(&|column| cell(&row, column).map_err(classify))?;
        tokio::task::coop::consume_budget().await;
    }
    Ok(0)
}

pub(super) fn cell(row: &SqliteRow, column: usize) -> sqlx::Result<Value> {
    Ok(match row.try_get_raw(column)?.type_info().name() {
        "TEXT" => Value::Text(row.try_get_unchecked(column)?),
        "BLOB" => Value::Bytes(row.try_get_unchecked(column)?),
        _ => Value::Int(row.try_get_unchecked(column)?),
    })
}
