//! What iwant needs from a database: one trait for each capability.
//!
//! Each method is one atomic use case, so no transaction type is public. Time, ids and hashes are
//! passed in; a store has no clock, randomness or secrets of its own. `iwant-store-sql` implements
//! them all, and the feature `contract` adds the suite that another store must pass.
//!
//! ```
//! use iwant_store::listings::{ChangeFeed, Seq};
//!
//! /// Prints what has changed in a catalogue, and returns where to go on from.
//! async fn follow(feed: &dyn ChangeFeed, after: Seq) -> iwant_store::Result<Seq> {
//!     let changes = feed.changes(after, 100).await?;
//!     changes.iter().for_each(|change| println!("{} changed", change.source_id));
//!     Ok(changes.last().map_or(after, |change| change.seq))
//! }
//! ```

pub mod alerts;
#[cfg(feature = "contract")]
pub mod contract;
pub mod copies;
mod error;
pub mod feeds;
pub mod hooks;
pub mod interests;
pub mod keys;
pub mod listings;
pub mod memory;
pub mod meta;
pub mod oversight;
mod owner;
pub mod people;
pub mod reports;
pub mod sessions;
pub mod vectors;
pub mod wants;
pub mod watches;

pub use error::{Result, StoreError};
pub use owner::Owner;
