//! The index against a real store, and against scoring every listing.
#![cfg(test)]

mod contract;
mod embedded;
mod harness;
mod naive;
mod opensearch;
mod samples;
mod watches;
