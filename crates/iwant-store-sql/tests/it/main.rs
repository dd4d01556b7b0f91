//! The contract suite on both databases, and what only a SQL store promises.

#![allow(clippy::unwrap_used)]

/// Runs an `async fn(fresh: impl AsyncFn() -> SqlStore)` as a test on each database, and on
/// PostgreSQL behind a pooler.
macro_rules! on_both_databases {
    ($name:ident, $suite:path) => {
        mod $name {
            #[allow(unused_imports)]
            use super::*;
            use crate::databases::Databases;

            #[tokio::test(flavor = "multi_thread")]
            async fn sqlite() {
                let databases = Databases::sqlite();
                $suite(async || databases.fresh().await).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs IWANT_TEST_POSTGRES_URL"]
            async fn postgres() {
                let databases = Databases::postgres();
                $suite(async || databases.fresh().await).await;
                databases.remove().await;
            }

            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs IWANT_TEST_PGBOUNCER_URL"]
            async fn pgbouncer() {
                let databases = Databases::pgbouncer();
                $suite(async || databases.fresh().await).await;
            }
        }
    };
}

mod backup;
mod databases;
mod feeds;

use iwant_store::contract;

on_both_databases!(alerts, contract::alerts::run);
on_both_databases!(hooks, contract::hooks::run);
on_both_databases!(interests, contract::interests::run);
on_both_databases!(keys, contract::keys::run);
on_both_databases!(key_grants, contract::keys::run_grants);
on_both_databases!(listings, contract::listings::run);
on_both_databases!(meta, contract::meta::run);
on_both_databases!(open_wants, contract::open_wants::run);
on_both_databases!(oversight, contract::oversight::run);
on_both_databases!(reports, contract::reports::run);
on_both_databases!(vectors, contract::vectors::run);
on_both_databases!(sessions, contract::sessions::run);
on_both_databases!(wants, contract::wants::run);
on_both_databases!(watches, contract::watches::run);

#[tokio::test]
async fn a_revocation_holds_at_once_in_another_process() {
    use iwant_store::keys::{Key, KeyStore as _, Role};

    let (folder, now) = (tempfile::tempdir().unwrap(), iwant_core::Timestamp::MIN);
    let open = || iwant_store_sql::SqlStore::open_sqlite(folder.path().join("iwant.db"));
    let (server, command) = (open().await.unwrap(), open().await.unwrap());
    let key = Key::new("agent".to_owned(), "bot".to_owned(), Role::Agent, now);
    command.create_key(&key, &[1; 32]).await.unwrap();
    assert_eq!(server.key_by_hash(&[1; 32]).await.unwrap(), Some(key));
    command.revoke_key("bot", now).await.unwrap();
    assert_eq!(server.key_by_hash(&[1; 32]).await.unwrap(), None);
}
