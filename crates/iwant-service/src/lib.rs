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

#[doc(hidden)]
pub mod alerts;
mod api;
#[doc(hidden)]
pub mod bundles;
mod caller;
pub mod catalogue;
pub mod console;
mod context;
#[doc(hidden)]
pub mod discovery;
mod doctor;
mod environment;
pub mod hooks;
pub mod interests;
#[doc(hidden)]
pub mod jobs;
mod keys;
#[doc(hidden)]
pub mod live;
pub mod meaning;
#[doc(hidden)]
pub mod metrics;
#[doc(hidden)]
pub mod monitor;
#[doc(hidden)]
pub mod oauth;
#[doc(hidden)]
pub mod operation;
pub mod people;
#[doc(hidden)]
pub mod price_check;
#[doc(hidden)]
pub mod registration;
pub mod reports;
#[doc(hidden)]
pub mod retention;
#[doc(hidden)]
pub mod search;
#[doc(hidden)]
pub mod supply;
#[doc(hidden)]
pub mod ucp;
mod vault;
#[doc(hidden)]
pub mod waiting;
#[doc(hidden)]
pub mod wants;
#[doc(hidden)]
pub mod watches;

#[doc(hidden)]
pub use self::{
    api::Api,
    caller::{Access, Agent, Call, Caller, Operator, Supplier, network_of},
    context::Context,
    doctor::Doctor,
    environment::{SystemClock, SystemRandom},
    vault::Vault,
};
pub use self::{
    caller::{Authenticator, Identity},
    environment::{Clock, ManualClock, Random},
    keys::Keys,
    vault::{SecretKey, VaultError},
};
