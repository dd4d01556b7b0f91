use std::time::Duration;

use futures_util::TryStreamExt as _;
use iwant_store::Result;
use sqlx::postgres::{PgArguments, PgDatabaseError, PgPoolOptions, PgRow};
use sqlx::{Arguments, AssertSqlSafe, Connection, PgConnection, PgPool, Row, TypeInfo};

use super::query::{Batch, RowSink, Statement};
use super::value::Value;
use super::{classify, failed};

const CONNECTIONS: u32 = 12;
/// How long a caller waits for a connection before it hears that the store is unavailable.
const PATIENCE: Duration = Duration::from_secs(5);
/// A connection that was in use more recently than this is trusted without a ping.
const TRUSTED_FOR: Duration = Duration::from_secs(1);
/// A frozen process must not keep its locks, and compiling our short statements only delays them.
const SESSION: &str = "SET idle_in_transaction_session_timeout = '60s'; SET jit = off; \
                       SET client_min_messages = warning";

pub(crate) async fn connect(url: &str) -> Result<PgPool> {
    let options = url.parse().map_err(classify)?;
    // A pool hides a refused connection behind its timeout, and the operator needs the cause.
    let first = PgConnection::connect_with(&options).await.map_err(classify)?;
    first.close().await.map_err(classify)?;
    Ok(PgPoolOptions::new()
        .max_connections(CONNECTIONS)
        .acquire_timeout(PATIENCE)
        .test_before_acquire(false)
        .after_connect(|connection, _| {
            Box::pin(async move { sqlx::raw_sql(SESSION).execute(connection).await.map(drop) })
        })
        .before_acquire(|connection, about| {
            Box::pin(
                async move { Ok(about.idle_for < TRUSTED_FOR || connection.ping().await.is_ok()) },
            )
        })
        .connect_lazy_with(options))
}

/// Whether the error is one of a lost connection (class 08), a deadlock (40), a lack of resources
/// (53), a shutdown (57), the operating system (58), a lock, a timeout or a standby.
pub(super) fn may_pass(error: &sqlx::Error) -> bool {
    let error = error.as_database_error().and_then(|e| e.try_downcast_ref::<PgDatabaseError>());
    let passing = ["08", "40", "53", "57", "58", "55P03", "25P03", "25006"];
    error.is_some_and(|error| passing.iter().any(|class| error.code().starts_with(class)))
}

pub(super) async fn run(
    connection: &mut PgConnection,
    statement: Statement,
    sink: Option<&mut RowSink<'_>>,
) -> Result<u64> {
    let mut text = statement.text("postgres")?;
    let mut arguments = PgArguments::default();
    for value in statement.parameters {
        match value {
            Value::Int(number) => arguments.add(number),
            Value::Text(text) => arguments.add(text),
            Value::Bytes(bytes) => arguments.add(bytes),
        }
        .map_err(failed)?;
    }
    // A plan kept from when a table was small would scan it for every batch of a first import.
    let keep_plan = statement.batch.is_none();
    if let Some(batch) = statement.batch {
        let arrays = add_columns(&mut arguments, batch)?;
        text = text.replace("{rows}", &format!("SELECT * FROM unnest({arrays})"));
        text = text.replace("{in_rows}", &format!("= ANY({arrays})"));
    }
    let query = sqlx::query_with(AssertSqlSafe(text), arguments).persistent(keep_plan);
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

/// Adds each column of the batch as one array, and returns the list of their parameters.
fn add_columns(arguments: &mut PgArguments, batch: Batch) -> Result<String> {
    #[derive(Clone, Default)]
    struct Column {
        numbers: Vec<Option<i64>>,
        texts: Vec<Option<String>>,
        bytes: Vec<Option<Vec<u8>>>,
    }

    let mut columns = vec![Column::default(); batch.width];
    for (position, value) in batch.values.into_iter().enumerate() {
        let column = &mut columns[position % batch.width];
        match value {
            Value::Int(number) => column.numbers.push(number),
            Value::Text(text) => column.texts.push(text),
            Value::Bytes(bytes) => column.bytes.push(bytes),
        }
    }
    let mut names = Vec::new();
    for column in columns {
        match column {
            Column { numbers, .. } if !numbers.is_empty() => arguments.add(numbers),
            Column { texts, .. } if !texts.is_empty() => arguments.add(texts),
            Column { bytes, .. } => arguments.add(bytes),
        }
        .map_err(failed)?;
        names.push(format!("${}", arguments.len()));
    }
    Ok(names.join(", "))
}

pub(super) fn cell(row: &PgRow, column: usize) -> sqlx::Result<Value> {
    Ok(match sqlx::Column::type_info(row.try_column(column)?).name() {
        "INT8" => Value::Int(row.try_get_unchecked(column)?),
        "INT4" => Value::Int(row.try_get_unchecked::<Option<i32>, _>(column)?.map(i64::from)),
        "BOOL" => Value::Int(row.try_get_unchecked::<Option<bool>, _>(column)?.map(i64::from)),
        "BYTEA" => Value::Bytes(row.try_get_unchecked(column)?),
        _ => Value::Text(row.try_get(column)?),
    })
}
