//! What iwant needs from a database: one trait for each capability.
//!
//! Each method is one atomic use case, so no transaction type is public. Time, ids and hashes are
//! passed in; a store has no clock, randomness or secrets of its own.

#[cfg(feature = "contract")]
pub mod contract;
pub mod copies;
mod error;
pub mod feeds;
pub mod interests;
pub mod keys;
pub mod listings;
pub mod meta;
pub mod oversight;
mod owner;
pub mod reports;
pub mod wants;
pub mod watches;

pub use error::{Result, StoreError};
pub use owner::Owner;
