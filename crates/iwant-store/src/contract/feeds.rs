//! The contract for feeds.
