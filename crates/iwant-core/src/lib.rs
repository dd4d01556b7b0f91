//! The vocabulary of iwant: what a buyer wants, what a seller offers, and whether one meets the other.
//!
//! Everything here is plain data and pure functions. There is no I/O, clock, randomness or async,
//! so the crate fits in any program.
//!
//! ```
//! use iwant_core::{Amount, Demand};
//!
//! let demand: Demand = serde_json::from_str(
//!     r#"{"title": "torque wrench", "constraints": {"rules": {"price_max": 15000}}}"#,
//! )?;
//! let demand = demand.validated()?;
//! assert_eq!(demand.price_ceiling(), Some(Amount(15_000)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod browse;
mod constraints;
mod demand;
mod error;
mod id;
pub mod interest;
mod kinds;
pub mod limits;
mod listing;
mod matches;
pub mod measure;
mod money;
pub mod name;
mod outcome;
pub mod rules;
mod stock;
pub mod text;
mod timestamp;
mod want;
pub mod watch;
#[doc(hidden)]
pub mod wire;

pub use browse::{FacetCount, Sort, Suggestion, Variant};
pub use constraints::{AutoAccept, Constraints, Rules};
pub use demand::{Demand, Location, Origin};
pub use error::{Error, ErrorKind, Result};
pub use id::{EventId, ListingName, WantId, WatchId};
pub use kinds::{Category, Condition, Mode, ModePreference, Period};
pub use listing::{Listing, Place, Sale};
pub use matches::{BrokenRule, Match, MatchResponse, NearMiss, SupplyMetadata, Withdrawn};
pub use money::{Amount, Currency};
pub use outcome::{Outcome, OutcomeEvent};
pub use stock::Stock;
pub use timestamp::Timestamp;
pub use want::{ProtocolVersion, Want, WantStatus};

/// A JSON object whose keys the protocol leaves open.
pub type JsonObject = serde_json::Map<String, serde_json::Value>;
