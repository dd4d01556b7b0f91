//! The crate through its public API.
#![allow(clippy::unwrap_used)]

mod screen;
mod state;
mod wire;
