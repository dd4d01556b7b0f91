//! The storage traits of iwant on SQLite and PostgreSQL.
//!
//! Opening a store brings its tables up to date. All of them are named `iwant_*`, so they can
//! share a database with yours, and any number of processes may use them at once.
//!
//! ```
//! use iwant_core::{Amount, Currency, Listing, Timestamp};
//! use iwant_store::listings::{ChangeFeed, ListingStore};
//! use iwant_store_sql::SqlStore;
//!
//! # #[tokio::main] async fn main() -> iwant_store::Result<()> {
//! let store = SqlStore::in_memory().await?;
//! let saw = Listing::new("1", "Hand saw", Amount(1299), Currency::USD);
//! let now = Timestamp::from(std::time::SystemTime::now());
//! store.upsert_listings("shop", &[saw], now).await?;
//! assert_eq!(store.changes(0, 10).await?.len(), 1);
//! # Ok(()) }
//! ```

mod backup;
mod copies;
mod db;
mod feeds;
mod hooks;
mod interests;
mod key_lease;
mod keys;
mod listings;
mod meta;
mod migrations;
mod options;
mod people;
mod reports;
mod sessions;
mod store;
mod vectors;
mod want_rows;
mod wants;
mod watches;

pub use crate::backup::{BackupError, RestoreOptions};
pub use crate::options::ConnectOptions;
pub use crate::store::SqlStore;
