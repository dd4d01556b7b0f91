//! The contract for feeds, on both databases.
