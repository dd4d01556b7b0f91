//! The offer profile (draft 0.4, by AutoIsto s. r. o., CC BY 4.0): an agent passes a person's
//! interest to a seller, and contacts move only when both have said yes.
//!
//! There is no I/O here. [`InterestState`] takes an event and the time, and returns what is to be done;
//! [`screen()`] finds contacts and amounts of money in a message; [`wire`] has the tools' arguments
//! and results.
//!
//! ```
//! use iwant_core::Timestamp;
//! use iwant_offer::{Effect, Event, Forbidden, LONGEST_RESPONSE_TIME, InterestState, screen};
//!
//! assert_eq!(screen("Has it really done only 145 000 km?"), None);
//! assert_eq!(screen("buyer (at) example (dot) com"), Some(Forbidden::Email));
//!
//! let now = Timestamp::from_unix_millis(0);
//! let expressed = InterestState::expressed(now, false);
//! assert!(expressed.apply(Event::SellerAccepted, now).is_err());
//!
//! let respond_within = LONGEST_RESPONSE_TIME;
//! let (sent, _) = expressed.apply(Event::BuyerConfirmed { respond_within }, now)?;
//! let (_, effects) = sent.apply(Event::SellerAccepted, now)?;
//! assert_eq!(effects, [Effect::ExchangeContacts]);
//! # Ok::<(), iwant_offer::OutOfTurn>(())
//! ```

mod screen;
mod state;
mod status;
pub mod wire;

pub use screen::{Forbidden, screen};
pub use state::{
    CONFIRMATION_TIME, Effect, Event, InterestState, LONGEST_RESPONSE_TIME, OutOfTurn, RETENTION,
};
pub use status::Status;
