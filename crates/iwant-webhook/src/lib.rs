//! Signs and verifies the webhooks of Standing Wants (§16.3), and says when to retry them (§16.4).
//!
//! A receiver needs only [`verify`], which works without an async runtime:
//!
//! ```
//! use std::time::SystemTime;
//!
//! let (secret, body) = ("whsec_example", br#"{"type":"want.matches"}"#);
//! let header = iwant_webhook::sign(secret, body, SystemTime::now());
//!
//! // Pass the body's bytes as they arrived, before any parsing.
//! assert!(iwant_webhook::verify(secret, &header, body, SystemTime::now()).is_ok());
//! assert!(iwant_webhook::verify(secret, &header, b"{}", SystemTime::now()).is_err());
//! ```
//!
//! The feature `outbound` adds the sender, with the guard that keeps it off private networks.

#[cfg(feature = "outbound")]
pub mod outbound;
mod retry;
mod signature;
mod transport;

pub use retry::retry_delay;
pub use signature::{TOLERANCE, VerifyError, new_secret, sign, verify};
pub use transport::{Failure, Request, TIMEOUT, Transport};

/// The header that carries the signature.
pub const SIGNATURE_HEADER: &str = "X-IWantFyi-Signature";
/// The header that repeats the body's `type`.
pub const EVENT_HEADER: &str = "X-IWantFyi-Event";
/// The `User-Agent` of a delivery.
pub const USER_AGENT: &str = "iwant.fyi-webhook/1.1";
