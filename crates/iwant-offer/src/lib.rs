//! The offer profile (draft 0.4, by AutoIsto s. r. o., CC BY 4.0): an agent passes a person's
//! interest to a seller, and contacts move only when both have said yes.
//!
//! There is no I/O here. [`InterestState`] takes an event and the time, and returns what is to be done;
//! [`screen()`] finds contacts and amounts of money in a message. The statuses, and the tools'
//! arguments and results, are in [`iwant_core::interest`].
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

mod holder;
mod message;
mod screen;
mod state;

pub use holder::HolderClient;
pub use message::{clean_message, screened_message};
pub use screen::{Forbidden, screen};
pub use state::{
    CONFIRMATION_TIME, Cause, Effect, Event, InterestState, LONGEST_RESPONSE_TIME, OutOfTurn,
    RETENTION,
};
