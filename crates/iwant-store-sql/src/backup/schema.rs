//! The tables and columns that there are, so that a new one is backed up without a word here.

use iwant_store::Result;
use serde::{Deserialize, Serialize};

use crate::db::{Script, Target, failed, query};
use crate::migrations::MIGRATIONS;

/// The three kinds of column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Integer,
    Text,
    Bytes,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Table {
    pub(super) name: String,
    /// By name, so that both databases agree on their order.
    pub(super) columns: Vec<(String, Kind)>,
}

impl Table {
    pub(super) async fn describe<'a>(name: &str, target: impl Into<Target<'a>>) -> Result<Self> {
        let catalogue = query(
            "{sqlite: SELECT name, type FROM pragma_table_info($1)}
             {postgres: SELECT attname::text, format_type(atttypid, NULL) FROM pg_attribute
                        WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped}",
            (name,),
        );
        let mut columns: Vec<(String, String)> = catalogue.all(target).await?;
        columns.sort();
        let columns = columns.into_iter().map(|(column, declared)| match declared.as_str() {
            "INTEGER" | "bigint" => Ok((column, Kind::Integer)),
            "TEXT" | "text" => Ok((column, Kind::Text)),
            "BLOB" | "bytea" => Ok((column, Kind::Bytes)),
            _ => Err(failed(format!("a backup cannot hold {name}.{column}, a {declared}"))),
        });
        Ok(Self { name: name.to_owned(), columns: columns.collect::<Result<_>>()? })
    }

    pub(super) fn column_list(&self) -> String {
        let quoted = self.columns.iter().map(|(name, _)| format!("\"{name}\""));
        quoted.collect::<Vec<_>>().join(", ")
    }
}

/// The tables that the chosen migrations create, each after those that it refers to.
///
/// The database's own list would not do: an embedder's tables may be named like ours.
pub(super) fn table_names(is_chosen: impl Fn(&str) -> bool) -> Vec<&'static str> {
    let scripts = MIGRATIONS.iter().filter(|(name, _)| is_chosen(name));
    let lines = scripts.flat_map(|(_, script)| any_dialect(script).lines());
    lines.filter_map(|line| line.strip_prefix("CREATE TABLE ")?.split(' ').next()).collect()
}

fn any_dialect(script: &Script) -> &'static str {
    #[cfg(feature = "postgres")]
    let text = script.postgres;
    #[cfg(not(feature = "postgres"))]
    let text = script.sqlite;
    text
}
