//! Brings the tables up to date. A released migration never changes; add another.

use iwant_store::Result;

use crate::db::{Database, Script, Transaction, failed, query};

macro_rules! migrations {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, Script {
            #[cfg(feature = "postgres")]
            postgres: include_str!(concat!("../migrations/postgres/", $name, ".sql")),
            #[cfg(feature = "sqlite")]
            sqlite: include_str!(concat!("../migrations/sqlite/", $name, ".sql")),
        })),+]
    };
}

pub(crate) const MIGRATIONS: &[(&str, Script)] = migrations![
    "0001_first",
    "0003_safeguards",
    "0004_people",
    "0005_wants_by_age",
    "0006_vectors",
    "0007_alerts",
    "0008_grants",
    "0009_hooks",
    "0010_watched_demand",
];

/// Applies what is missing in one transaction, so processes that start together take turns.
pub(crate) async fn run(db: &Database) -> Result<()> {
    let mut tx = db.begin().await?;
    tx.lock("migrations").await?;
    let create = "CREATE TABLE IF NOT EXISTS iwant_migrations (name TEXT PRIMARY KEY)";
    query(create, ()).execute(&mut tx).await?;
    let applied: Vec<(String,)> =
        query("SELECT name FROM iwant_migrations", ()).all(&mut tx).await?;
    let is_known = |name: &str| MIGRATIONS.iter().any(|(known, _)| *known == name);
    if let Some((name,)) = applied.iter().find(|(name,)| !is_known(name)) {
        return Err(failed(format!(
            "a newer release has changed this database (migration {name}); upgrade iwant"
        )));
    }
    apply(&mut tx, |name| applied.iter().all(|(applied,)| applied != name)).await?;
    tx.commit().await
}

/// Applies the chosen migrations in their order, and notes them as applied.
pub(crate) async fn apply(tx: &mut Transaction, is_chosen: impl Fn(&str) -> bool) -> Result<()> {
    for (name, script) in MIGRATIONS {
        if is_chosen(name) {
            tx.run_script(script).await?;
            let note = query("INSERT INTO iwant_migrations (name) VALUES ($1)", (name,));
            note.execute(&mut *tx).await?;
        }
    }
    Ok(())
}
