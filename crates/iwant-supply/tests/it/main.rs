//! Feeds, from their bytes to the store.

#![cfg(test)]

mod doubts;
mod exports;
mod feeds;
mod formats;
mod importing;
mod limits;
mod mutations;
mod platforms;
mod resaved;
mod samples;
