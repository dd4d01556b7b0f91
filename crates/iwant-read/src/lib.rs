//! Reads Wants and listings as a shop assistant would. Text goes in and a reading comes out: there
//! is no I/O, clock or randomness.
//!
//! A guess never filters. What is certain in a Want's title becomes a rule, and what is not at most
//! ranks. A [`Wording`] prints how it was read.
//!
//! ```
//! use iwant_read::{Census, Reader};
//!
//! let title = "a cordless drill that doesn't cost more than $150, not Ryobi";
//! let wording = Reader::default().read_title(title, "", &Census::default());
//! assert_eq!(
//!     wording.to_string(),
//!     "wants: cordless [drill]\nrule: price at most 150\nrules out: ryobi\n",
//! );
//! ```

mod census;
mod listing;
mod place;
mod reader;
mod term;
mod token;
mod vocabulary;
mod want;

pub use census::{Basis, Census, Count};
pub use listing::{Facet, ListingReading, Role};
pub use reader::{Reader, ReadingSettings, Vertical};
pub use term::is_identity;
pub use want::{
    Choice, Clause, Exclusion, Fidelity, Form, Likeness, Nature, Setting, Thing, Word, Wording,
};
