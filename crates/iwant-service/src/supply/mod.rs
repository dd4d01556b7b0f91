//! Keeping the catalogue fresh.
