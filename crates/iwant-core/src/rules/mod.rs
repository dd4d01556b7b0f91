//! Whether a listing meets a buyer's rules.
//!
//! A [`Demand`](crate::Demand) compiles to [`Criteria`], a listing is reduced to [`Facts`], and
//! judging one by the other gives a [`Verdict`]. Here facts come from structured fields alone;
//! `iwant-match` adds those that it reads from a listing's text.
//!
//! ```
//! use iwant_core::rules::{Criteria, Facts, Specs};
//! use iwant_core::{Amount, Currency, Demand, Listing, Timestamp};
//!
//! let (specs, now) = (Specs::default(), Timestamp::from_unix_millis(0));
//! let demand = Demand::new("drill").with_budget(Amount(10_000), Currency::USD);
//! let criteria = Criteria::new(&demand, &specs, Currency::USD, now);
//!
//! let facts = Facts::of(&Listing::new("1", "Drill", Amount(11_200), Currency::USD), &specs);
//! let verdict = criteria.judge(&facts);
//! assert!(!verdict.is_match());
//! assert_eq!(criteria.broken(verdict, &facts)[0].detail, "$12.00 over budget");
//! ```

mod check;
mod criteria;
mod facts;
mod fitment;
mod fold;
mod quantity;
mod sieve;
mod spec_rule;
mod specs;
mod units;
mod wording;

pub use criteria::{Criteria, Verdict};
pub use facts::Facts;
#[doc(hidden)]
pub use sieve::Sieve;
pub use specs::{Sense, SpecKey, SpecKind, Specs};

/// What `iwant-match` needs to read facts from text as they are read from fields.
#[doc(hidden)]
pub mod reading {
    pub use super::facts::Stated;
    pub use super::fitment::{fitments, is_make, is_only_a_make, year};
    pub use super::fold::{Name, fold, words};
    pub use super::quantity::{Quantity, Span};
    pub use super::specs::{Spec, split_unit};
    pub use super::units::{Dimension, Unit};
}
