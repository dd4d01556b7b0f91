//! The contract for sellers and interests.
