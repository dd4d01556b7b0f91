//! Reads Wants and listings as a shop assistant would, and scores one against the other.
//!
//! A [`Reader`] turns a listing into a [`ListingReading`] and a Want into a [`Query`]. The score
//! depends on those two and on a snapshot of word [`Rarity`], and on nothing else.
//!
//! ```
//! use iwant_core::{Amount, Currency, Demand, Listing, Timestamp};
//! use iwant_match::{Judgement, Rarity, Reader};
//!
//! let reader = Reader::default();
//! let want = Demand::new("Looking for a decent cordless drill under $100");
//! let now = Timestamp::from_unix_millis(0);
//! let query = reader.read_want(&want, Currency::USD, now, &Rarity::default());
//!
//! let judge = |title, price| {
//!     query.judge(&reader.read_listing(&Listing::new("1", title, Amount(price), Currency::USD)))
//! };
//! assert!(matches!(judge("20V Cordless Drill Kit", 9_900), Judgement::Match(_)));
//! assert!(matches!(judge("20V Cordless Drill Kit", 12_900), Judgement::Refused(..)));
//! assert_eq!(judge("Garden Hose", 2_900), Judgement::Irrelevant);
//! ```

mod explain;
mod listing;
mod query;
#[allow(dead_code)]
mod rarity;
mod reader;
mod score;
mod text;
mod vocabulary;
mod want;

pub use explain::Explanation;
pub use listing::{ListingReading, Role, Shape};
pub use query::{Judgement, Query};
pub use rarity::{Rarity, RarityCache};
pub use reader::{Reader, ReadingSettings, Vertical};
pub use score::{Alternative, Concept, Score};
