//! The suite that any store must pass.
//!
//! Each module has a `run` that takes a way to make an empty store, and panics where the store
//! departs from the contract. Call those of the traits that you implement from your own tests:
//!
//! ```
//! # use iwant_store::keys::KeyStore;
//! # async fn test<MyStore: KeyStore>(empty_store: impl AsyncFn() -> MyStore) {
//! iwant_store::contract::keys::run(async || empty_store().await).await;
//! # }
//! ```

#![allow(clippy::unwrap_used, reason = "a failed case panics, as any test does")]

pub mod alerts;
pub mod feeds;
pub mod hooks;
pub mod interests;
pub mod keys;
pub mod listings;
pub mod meta;
pub mod open_wants;
pub mod oversight;
pub mod reports;
pub mod sessions;
pub mod vectors;
pub mod wants;
pub mod watches;

use iwant_core::{Amount, Currency, Listing, Timestamp};

/// That many seconds after 1970 began.
fn at(seconds: i64) -> Timestamp {
    Timestamp::from_unix_millis(seconds * 1000)
}

fn listing(source_id: &str, price: u64) -> Listing {
    Listing::new(source_id, "Hand saw", Amount(price), Currency::USD)
}
