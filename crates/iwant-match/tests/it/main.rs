//! Reading, scoring and searching, from outside the crate.
#![cfg(test)]

mod fan_out;
