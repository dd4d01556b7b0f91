//! Scoring and searching, from outside the crate.
#![cfg(test)]

mod cases;
mod fan_out;
mod rules;
mod scores;
