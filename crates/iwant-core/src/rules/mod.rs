//! Judging a listing against the rules of a Want.
