//! The contract for interests, on both databases.
