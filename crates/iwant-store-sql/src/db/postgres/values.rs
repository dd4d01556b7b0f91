//! Parameters on their way to PostgreSQL, and cells on their way back.

use iwant_store::Result;
use sqlx::postgres::{PgArguments, PgRow};
use sqlx::{Arguments, Row, TypeInfo};

use crate::db::failed;
use crate::db::query::{Batch, Statement};
use crate::db::value::Value;

/// The text of a statement, and its arguments.
pub(super) fn bind(statement: Statement) -> Result<(String, PgArguments)> {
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
    if let Some(batch) = statement.batch {
        let arrays = add_columns(&mut arguments, batch)?;
        text = text.replace("{rows}", &format!("SELECT * FROM unnest({arrays})"));
        text = text.replace("{in_rows}", &format!("= ANY({arrays})"));
    }
    Ok((text, arguments))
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
