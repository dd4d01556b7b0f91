//! Running a statement on SQLite, which has no arrays to hold a batch.

use futures_util::stream::{BoxStream, StreamExt as _, TryStreamExt as _};
use iwant_store::Result;
use sqlx::sqlite::{SqliteArguments, SqliteRow};
use sqlx::{Arguments, AssertSqlSafe, Row, SqliteConnection, TypeInfo, ValueRef};

use crate::db::query::{RowSink, Statement};
use crate::db::value::Value;
use crate::db::{classify, failed};

/// Rows of a batch in one statement. Parts are powers of two, so that few texts are prepared.
const PART_ROWS: usize = 256;

pub(in crate::db) async fn run(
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
        // A bare parameter can sway the plan, and the long statement would be prepared every time.
        text += &format!("coalesce(${}, NULL){rest}", number + rows * width);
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

/// The cells of each row of a statement, read no faster than they are taken.
pub(in crate::db) fn stream(
    connection: &mut SqliteConnection,
    sql: String,
) -> BoxStream<'_, Result<Vec<Value>>> {
    let cells = |row: SqliteRow| (0..row.len()).map(|column| cell(&row, column)).collect();
    let rows = sqlx::query(AssertSqlSafe(sql)).persistent(false).fetch(connection);
    rows.map(move |row| row.and_then(cells).map_err(classify)).boxed()
}

fn cell(row: &SqliteRow, column: usize) -> sqlx::Result<Value> {
    Ok(match row.try_get_raw(column)?.type_info().name() {
        "TEXT" => Value::Text(row.try_get_unchecked(column)?),
        "BLOB" => Value::Bytes(row.try_get_unchecked(column)?),
        _ => Value::Int(row.try_get_unchecked(column)?),
    })
}
