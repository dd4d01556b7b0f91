mod reserve;
mod statements;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use iwant_store::Result;
use sqlx::sqlite::{
    SqliteAutoVacuum, SqliteConnectOptions, SqliteError, SqliteJournalMode, SqlitePoolOptions,
    SqliteSynchronous,
};
use sqlx::{ConnectOptions, SqliteConnection, SqlitePool, SqliteTransaction};
use tokio::sync::{Mutex, OwnedMutexGuard};

use self::reserve::Reserve;
pub(super) use self::statements::{run, stream};
use super::{classify, failed};

const READERS: u32 = 4;
/// How long a writer waits for another process before it reports the store as unavailable.
const PATIENCE: Duration = Duration::from_secs(20);
/// SQLite does not queue the writers of different processes; they poll. So we poll often, and
/// after a `STREAK` of writing we leave the lock alone for a `REST` that spans several polls.
const POLL: Duration = Duration::from_millis(1);
const STREAK: Duration = Duration::from_millis(200);
const REST: Duration = Duration::from_millis(6);

const BUSY: i32 = 5;
const CANNOT_OPEN: i32 = 14;

/// One writer, which callers queue for, and readers that never wait for it.
#[derive(Debug)]
pub(crate) struct Sqlite {
    pub(super) readers: SqlitePool,
    writer: SqlitePool,
    turn: Arc<Mutex<Streak>>,
    /// Only a file that we opened ourselves has one.
    reserve: Option<Reserve>,
    /// The log cannot grow, so each transaction must start it anew.
    is_cramped: AtomicBool,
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
        let is_new = !options.get_filename().metadata().is_ok_and(|file| file.len() > 0);
        let reserve = Reserve::beside(options.get_filename());
        reserve.allow_opening();
        let mut writing = options
            .clone()
            .create_if_missing(true)
            .busy_timeout(POLL)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .pragma("secure_delete", "ON")
            // 32 MiB each at most: an import rewrites the same index pages in batch after batch.
            .pragma("cache_size", "-32768")
            // A statement that writes many rows keeps a journal of its own, by default in a file.
            .pragma("temp_store", "MEMORY")
            .pragma("wal_autocheckpoint", reserve.log_pages().to_string())
            .pragma("journal_size_limit", "67108864");
        // It can be chosen only for a new file, and saying it again would be a write.
        if is_new {
            writing = writing.auto_vacuum(SqliteAutoVacuum::Incremental);
        }
        let writer = match while_busy(|| pool(1).connect_with(writing.clone())).await {
            Err(error) if primary_code(&error) == Some(CANNOT_OPEN) => return Err(failed(error)),
            writer => writer.map_err(classify)?,
        };
        let reading = options.pragma("query_only", "ON").pragma("cache_size", "-16384");
        let readers = pool(READERS).connect_lazy_with(reading);
        Ok(Self { reserve: Some(reserve), ..Self::new(readers, writer, None) })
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
        Self {
            readers,
            writer,
            turn,
            reserve: None,
            is_cramped: false.into(),
            _anchor: anchor.map(Mutex::new),
        }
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
        self.reserve.iter().for_each(Reserve::fill);
        if self.is_cramped.load(Relaxed) {
            self.empty_log().await;
        }
        let tx = while_busy(|| self.writer.begin_with("BEGIN IMMEDIATE")).await?;
        Ok(Write { tx, turn: Turn(streak) })
    }

    /// Like [`begin`](Self::begin), but `None` if anyone else has the file open. Every connection
    /// holds a shared lock on it, and none can open it until this transaction ends.
    pub(super) async fn begin_alone(&self) -> sqlx::Result<Option<Write>> {
        if self.reserve.is_none() {
            return self.begin().await.map(Some);
        }
        let turn = Turn(Arc::clone(&self.turn).lock_owned().await);
        for _ in 0..self.readers.size() {
            self.readers.acquire().await?.close().await?;
        }
        sqlx::raw_sql("PRAGMA locking_mode = EXCLUSIVE").execute(&self.writer).await?;
        match self.writer.begin_with("BEGIN IMMEDIATE").await {
            Ok(mut tx) => {
                sqlx::raw_sql("PRAGMA locking_mode = NORMAL").execute(&mut *tx).await?;
                Ok(Some(Write { tx, turn }))
            }
            Err(error) => {
                // The attempt leaves a lock behind that would keep newcomers out.
                self.writer.acquire().await?.close().await?;
                if primary_code(&error) == Some(BUSY) { Ok(None) } else { Err(error) }
            }
        }
    }

    /// On a disk that is nearly full, spends the reserve on a log for the deletions to come.
    pub(crate) async fn make_room(&self) -> sqlx::Result<()> {
        if let Some(reserve) = self.reserve.as_ref().filter(|reserve| reserve.release_if_needed()) {
            self.truncate_log().await;
            // Nobody else may append to the log meanwhile.
            let _write = self.begin().await?;
            reserve.give_to_log();
            self.is_cramped.store(true, Relaxed);
        }
        Ok(())
    }

    /// Gives unused pages back to the disk, a few at a time, and takes the reserve again.
    pub(crate) async fn shrink(&self) -> sqlx::Result<()> {
        let mut unused = i64::MAX;
        loop {
            let mut write = self.begin().await?;
            sqlx::raw_sql("PRAGMA incremental_vacuum(256)").execute(write.connection()).await?;
            let left = sqlx::query_scalar("PRAGMA freelist_count").fetch_one(write.connection());
            let before = std::mem::replace(&mut unused, left.await?);
            write.commit().await?;
            // A file that was made without auto_vacuum keeps its pages, and uses them again.
            if unused == 0 || unused >= before {
                break;
            }
        }
        self.is_cramped.store(false, Relaxed);
        self.truncate_log().await;
        self.reserve.iter().for_each(Reserve::fill);
        Ok(())
    }

    /// Waits out the readers of the log, and whoever has taken the last room for a moment.
    async fn empty_log(&self) {
        let began = Instant::now();
        let attempt =
            || sqlx::query_scalar("PRAGMA wal_checkpoint(RESTART)").fetch_one(&self.writer);
        while attempt().await.unwrap_or(true) && began.elapsed() < PATIENCE {
            tokio::time::sleep(REST).await;
        }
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
    matches!(primary_code(error), Some(BUSY | 6 | 7 | 10 | 13 | CANNOT_OPEN | 15))
}
