//! Whether a listing meets a buyer's rules.
//!
//! A [`Demand`](crate::Demand) compiles to [`Criteria`], a listing is reduced to [`Facts`], and
//! judging one by the other gives a [`Verdict`]. Here facts come from structured fields alone;
//! `iwant-read` adds those that it reads from a listing's text.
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

mod area;
mod attribute;
mod attribute_rule;
mod check;
mod criteria;
mod facts;
mod implied;
mod packing;
mod prefilter;
mod property;
mod spec_rule;
mod specs;
pub mod vehicles;
mod verdict;
mod wording;

pub use area::{Area, Point};
pub use attribute::Attribute;
pub use criteria::Criteria;
pub use facts::{Facts, Stated};
pub use implied::{Force, Implied, Limit, Subject};
pub use prefilter::Prefilter;
pub use specs::{Sense, Spec, SpecKey, SpecKind, Specs};
pub use verdict::Verdict;
