//! What iwant needs from a database: one trait for each capability.
//!
//! Each method is one atomic use case, so no transaction type is public. Time, ids and hashes are
//! passed in; a store has no clock, randomness or secrets of its own.

mod error;
pub mod keys;
pub mod listings;
pub mod meta;
mod owner;
pub mod wants;

pub use error::{Result, StoreError};
pub use owner::Owner;
