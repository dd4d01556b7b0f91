//! Feeds, and what became of their imports.
