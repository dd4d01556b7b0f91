//! The offer profile, as an agent, a buyer and a seller meet it.

/// Runs each `async fn(Market)` as a test on SQLite and on PostgreSQL.
macro_rules! in_both_markets {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {
            $(#[tokio::test]
            async fn $test() {
                super::$test(super::Market::on(crate::harness::Database::sqlite(), "").await).await;
            })+
        }
        mod postgres {
            $(#[tokio::test]
            #[ignore = "needs PostgreSQL at IWANT_TEST_POSTGRES_URL"]
            async fn $test() {
                super::$test(super::Market::on(crate::harness::Database::postgres().await, "").await).await;
            })+
        }
    };
}

mod alerts;
mod browsing;
mod confirming;
mod direct;
mod flow;
mod mail;
mod market;
mod offers;
mod pages;
mod privacy;
mod sellers;
