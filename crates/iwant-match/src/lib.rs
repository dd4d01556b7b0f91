//! Reads Wants and listings as a shop assistant would, and scores one against the other.
//!
//! A [`Reader`] turns a listing into a [`ListingReading`] and a Want into a [`Query`]. The score
//! depends on those two and on a snapshot of word [`Rarity`], and on nothing else. A
//! [`Matcher`] applies it to a [`Catalogue`] and any [`SupplySource`]s.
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

mod catalogue;
mod cursor;
mod essential;
mod explain;
mod judge;
mod listing;
mod matcher;
mod query;
mod rarity;
mod reader;
mod score;
mod source;
mod text;
mod vocabulary;
mod want;
mod watch_index;

pub use catalogue::Catalogue;
pub use explain::Explanation;
pub use judge::Freshness;
pub use listing::{ListingReading, Role, Shape};
pub use matcher::{Found, Matcher, Scope, SearchOptions};
pub use query::{Judgement, Query};
pub use rarity::{Rarity, RarityCache};
pub use reader::{Reader, ReadingSettings, Vertical};
pub use score::{Alternative, Concept, Score};
pub use source::{Candidates, SourceQuery, SupplySource};
pub use watch_index::{CompiledWatch, WatchCompiler, WatchIndex};

/// What `iwant-index` needs to be a [`Catalogue`].
#[doc(hidden)]
pub mod indexing {
    pub use crate::catalogue::{
        Entry, Hit, Misses, Page, Rank, Ranked, TwinKey, price_gap, twin_key,
    };
    pub use crate::essential::{Dispensable, least_credit};
    pub use crate::judge::Judge;
    pub use crate::rarity::Basis;
}
