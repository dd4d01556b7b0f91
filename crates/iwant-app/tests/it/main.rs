//! The whole application, driven through its router on a clock that tests move.

#![cfg(test)]

/// Runs each `async fn(TestApp)` as a test on SQLite and on PostgreSQL.
macro_rules! on_both_databases {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {
            $(#[tokio::test]
            async fn $test() {
                super::$test(crate::harness::TestApp::on(crate::harness::Database::sqlite()).await).await;
            })+
        }
        mod postgres {
            $(#[tokio::test]
            #[ignore = "needs PostgreSQL at IWANT_TEST_POSTGRES_URL"]
            async fn $test() {
                super::$test(crate::harness::TestApp::on(crate::harness::Database::postgres().await).await).await;
            })+
        }
    };
}

mod a2a;
mod bad_requests;
mod browser;
mod bundles;
mod catalogue;
mod console;
mod currencies;
mod embedding;
mod formats;
mod harness;
mod interests;
mod keys;
mod live;
mod market;
mod mcp;
mod meaning;
mod ops;
mod places;
mod reports;
mod schemas;
mod search;
mod supply;
mod ucp;
mod wants;
mod watches;
