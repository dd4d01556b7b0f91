//! Feeds, from their bytes to the store.

#![cfg(test)]

mod feeds;
mod formats;
mod importing;
mod limits;
mod mutations;
mod resaved;
mod samples;
