use std::borrow::Cow;
use std::sync::Arc;

use iwant_store::Result;
use serde::de::DeserializeOwned;

use super::value::{FromRow, ToRow, Value};
use super::{Database, Snapshot, Transaction, classify, failed};

/// A statement with its parameters `$1`, `$2` and so on.
pub(crate) fn query(sql: &'static str, parameters: impl ToRow) -> Query {
    query_with_names(sql.into(), parameters)
}

/// A statement into which names of our own tables and columns were written.
pub(crate) fn query_with_names(sql: Cow<'static, str>, parameters: impl ToRow) -> Query {
    let mut statement = Statement { sql, parameters: Vec::new(), batch: None };
    Query(parameters.push_to(&mut statement.parameters).map(|()| statement))
}

/// A statement that is ready to run, or the reason why its values could not be written.
#[must_use]
pub(crate) struct Query(Result<Statement>);

pub(super) struct Statement {
    sql: Cow<'static, str>,
    pub(super) parameters: Vec<Value>,
    pub(super) batch: Option<Batch>,
}

/// Rows of `width` values each, one after another.
pub(super) struct Batch {
    pub(super) width: usize,
    pub(super) values: Vec<Value>,
}

/// Takes each row of a result, as a function from a column's position to its value.
pub(super) type RowSink<'a> = dyn FnMut(&dyn Fn(usize) -> Result<Value>) -> Result<()> + Send + 'a;

/// Where a statement runs: on its own, in a transaction, or on a snapshot.
pub(crate) enum Target<'a> {
    Alone(&'a Database),
    Within(&'a mut Transaction),
    Frozen(&'a mut Snapshot),
}

impl<'a> From<&'a Arc<Database>> for Target<'a> {
    fn from(db: &'a Arc<Database>) -> Self {
        Self::Alone(db)
    }
}

impl<'a> From<&'a mut Transaction> for Target<'a> {
    fn from(tx: &'a mut Transaction) -> Self {
        Self::Within(tx)
    }
}

impl<'a> From<&'a mut Snapshot> for Target<'a> {
    fn from(snapshot: &'a mut Snapshot) -> Self {
        Self::Frozen(snapshot)
    }
}

impl Query {
    /// Gives the batch that `{rows}` or `{in_rows}` stands for. With no rows, nothing runs.
    ///
    /// SQLite takes a large batch in parts, so `ORDER BY`, `LIMIT` and sums apply to each part.
    pub(crate) fn rows<R: ToRow>(self, rows: impl IntoIterator<Item = R>) -> Self {
        Self(self.0.and_then(|statement| {
            let mut values = Vec::new();
            rows.into_iter().try_for_each(|row| row.push_to(&mut values))?;
            Ok(Statement { batch: Some(Batch { width: R::WIDTH, values }), ..statement })
        }))
    }

    /// Like [`rows`](Self::rows), for rows of `width` cells that stand one after another.
    pub(crate) fn cells(self, width: usize, values: Vec<Value>) -> Self {
        let batch = Some(Batch { width, values });
        Self(self.0.map(|statement| Statement { batch, ..statement }))
    }

    /// Writes, and returns how many rows that touched. On its own, it is its own transaction.
    pub(crate) async fn execute<'a>(self, target: impl Into<Target<'a>>) -> Result<u64> {
        let statement = self.0?;
        match target.into() {
            Target::Alone(db) => {
                let mut tx = db.begin().await?;
                let touched = statement.run((&mut tx).into(), None).await?;
                tx.commit().await.map(|()| touched)
            }
            within => statement.run(within, None).await,
        }
    }

    /// Reads all rows. A statement that also writes (`RETURNING`) needs a transaction.
    pub(crate) async fn all<'a, R: FromRow + Send>(
        self,
        target: impl Into<Target<'a>>,
    ) -> Result<Vec<R>> {
        let mut rows = Vec::new();
        self.each(target, |row| rows.push(row)).await?;
        Ok(rows)
    }

    /// Hands over the rows as they arrive, so that none of them is kept.
    pub(crate) async fn each<'a, R: FromRow>(
        self,
        target: impl Into<Target<'a>>,
        mut take: impl FnMut(R) + Send,
    ) -> Result<()> {
        let sink: &mut RowSink<'_> = &mut |cell| R::from_row(cell).map(&mut take);
        self.0?.run(target.into(), Some(sink)).await.map(drop)
    }

    /// Reads the rows of a `{packed: …}` statement, in no particular order, off the async threads.
    pub(crate) async fn unpack<'a, R: DeserializeOwned + 'static, T: Send + 'static>(
        self,
        target: impl Into<Target<'a>>,
        convert: impl Fn(R) -> T + Send + 'static,
    ) -> Result<Vec<T>> {
        let mut packs: Vec<(usize, Option<String>)> = self.all(target).await?;
        packs.retain(|(rows, _)| *rows > 0);
        if packs.is_empty() {
            return Ok(Vec::new());
        }
        let unpack = move || {
            let mut all = Vec::with_capacity(packs.iter().map(|(rows, _)| rows).sum());
            for text in packs.iter().filter_map(|(_, text)| text.as_deref()) {
                for row in serde_json::Deserializer::from_str(text).into_iter() {
                    all.push(convert(row.map_err(failed)?));
                }
            }
            Ok(all)
        };
        tokio::task::spawn_blocking(unpack).await.map_err(failed)?
    }

    /// Reads the first row, if there is one.
    pub(crate) async fn optional<'a, R: FromRow + Send>(
        self,
        target: impl Into<Target<'a>>,
    ) -> Result<Option<R>> {
        Ok(self.all(target).await?.into_iter().next())
    }

    /// Reads a row that must be there.
    pub(crate) async fn one<'a, R: FromRow + Send>(
        self,
        target: impl Into<Target<'a>>,
    ) -> Result<R> {
        self.optional(target).await?.ok_or_else(|| classify(sqlx::Error::RowNotFound))
    }
}

impl Statement {
    async fn run(self, target: Target<'_>, sink: Option<&mut RowSink<'_>>) -> Result<u64> {
        if self.batch.as_ref().is_some_and(|batch| batch.values.is_empty()) {
            return Ok(0);
        }
        match target {
            Target::Alone(Database::Absent) => Err(super::absent()),
            #[cfg(feature = "postgres")]
            Target::Alone(Database::Postgres(postgres)) => postgres.read(self, sink).await,
            #[cfg(feature = "postgres")]
            Target::Within(Transaction::Postgres(tx)) => tx.run(self, sink).await,
            #[cfg(feature = "sqlite")]
            Target::Alone(Database::Sqlite(sqlite)) => {
                let mut connection = sqlite.readers.acquire().await.map_err(classify)?;
                super::sqlite::run(&mut connection, self, sink).await
            }
            #[cfg(feature = "sqlite")]
            Target::Within(Transaction::Sqlite(write)) => {
                super::sqlite::run(write.connection(), self, sink).await
            }
            #[cfg(feature = "postgres")]
            Target::Frozen(Snapshot::Postgres(tx)) => tx.run(self, sink).await,
            #[cfg(feature = "sqlite")]
            Target::Frozen(Snapshot::Sqlite(tx)) => super::sqlite::run(tx, self, sink).await,
        }
    }

    /// The text in one dialect, but for the markers of the batch.
    pub(super) fn text(&self, dialect: &str) -> Result<String> {
        let (mut text, mut rest) = (String::with_capacity(self.sql.len()), &*self.sql);
        while let Some((before, marked)) = rest.split_once('{') {
            let (marker, after) =
                marked.split_once('}').ok_or_else(|| failed("unclosed marker"))?;
            text.push_str(before);
            match marker.split_once(':') {
                Some((name, own)) if name == dialect => text.push_str(own),
                Some(("packed", columns)) => text.push_str(&packed(columns, dialect)),
                Some(_) => {}
                None => text.extend(["{", marker, "}"]),
            }
            rest = after;
        }
        Ok(text + rest)
    }
}

/// The number of rows, and all of them as one text with a JSON array for each.
fn packed(columns: &str, dialect: &str) -> String {
    let quote = if dialect == "sqlite" { "json_quote" } else { "to_json" };
    let cell = |column: &str| match column.trim().strip_prefix("text ") {
        Some(text) => format!("coalesce(CAST({quote}({text}) AS TEXT), 'null')"),
        None => format!("coalesce(CAST({column} AS TEXT), 'null')"),
    };
    let cells = columns.split(',').map(cell).collect::<Vec<_>>().join(", ',', ");
    format!("count(*), string_agg(concat('[', {cells}, ']'), '')")
}
