//! The use cases and background jobs of iwant.
//!
//! Each use case is one function over traits: storage, supply, mail, time and randomness are all
//! passed in. MCP, REST, pages and the command line share them, and hold no logic of their own.
//! `iwant-app` wires them to adapters, and is the way in for an embedder.
//!
//! ```
//! use std::time::Duration;
//!
//! use iwant_service::{Clock, ManualClock};
//!
//! let clock = ManualClock::new("2030-01-01T00:00:00Z".parse()?);
//! clock.advance(Duration::from_secs(24 * 60 * 60));
//! assert_eq!(clock.now(), "2030-01-02T00:00:00Z".parse()?);
//! # Ok::<(), iwant_core::Error>(())
//! ```

#![doc(hidden)]

pub mod alerts;
mod api;
#[doc(hidden)]
pub mod bundles;
mod caller;
pub mod catalogue;
pub mod console;
mod context;
pub mod discovery;
mod doctor;
mod environment;
mod finding;
pub mod hooks;
pub mod interests;
pub mod jobs;
mod keys;
pub mod live;
pub mod meaning;
pub mod metrics;
pub mod monitor;
pub mod oauth;
pub mod operation;
pub mod people;
pub mod price_check;
pub mod registration;
pub mod reports;
pub mod retention;
pub mod search;
pub mod supply;
#[doc(hidden)]
pub mod ucp;
mod vault;
pub mod waiting;
pub mod wants;
pub mod watches;

pub use self::{
    api::Api,
    caller::{
        Access, Agent, Authenticator, Call, Caller, Identity, Operator, Supplier, network_of,
    },
    context::Context,
    doctor::Doctor,
    environment::{Clock, ManualClock, Random, SystemClock, SystemRandom},
    keys::Keys,
    vault::{SecretKey, Vault, VaultError},
};
