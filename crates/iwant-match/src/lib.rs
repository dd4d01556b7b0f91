//! Scores listings against a Want, and puts the matches of all sources in one order.
//!
//! A [`Query`] is a Want as `iwant-read` has read it. Its score for a listing depends on the two and
//! on a [`Census`](iwant_read::Census) of the catalogue, and on nothing else. A [`Matcher`] applies
//! it to a [`Catalogue`] and any [`SupplySource`]s.
//!
//! ```
//! use iwant_core::{Amount, Currency, Demand, Listing, Timestamp};
//! use iwant_match::{Judgement, Query};
//! use iwant_read::{Census, Reader, Setting};
//!
//! let (reader, census) = (Reader::default(), &Census::default());
//! let want = Demand::new("Looking for a decent cordless drill under $100");
//! let setting = Setting { census, currency: None, now: Timestamp::from_unix_millis(0) };
//! let query = Query::new(&reader, &want, setting);
//!
//! let judge = |title, price| {
//!     let reading = reader.read_listing(&Listing::new("1", title, Amount(price), Currency::USD));
//!     query.judge(&query.evidence(&reading), reading.facts())
//! };
//! assert!(matches!(judge("20V Cordless Drill Kit", 9_900), Judgement::Match(_)));
//! assert!(matches!(judge("20V Cordless Drill Kit", 12_900), Judgement::Refused(..)));
//! assert_eq!(judge("Garden Hose", 2_900), Judgement::Irrelevant);
//! ```

pub mod catalogue;
mod census;
mod explain;
mod index;
mod judge;
mod matcher;
pub mod meaning;
pub mod parallel;
mod query;
pub mod relevance;
mod source;
mod watch_index;

pub use census::{CensusCache, Edition};
pub use explain::Explanation;
pub use index::Catalogue;
pub use judge::{Freshness, Judge};
pub use matcher::search::{Found, Scope, SearchOptions};
pub use matcher::{InForce, Matcher};
pub use meaning::Meaning;
pub use query::{Evidence, Judgement, Query};
pub use relevance::Score;
pub use source::{Candidates, SourceQuery, SupplySource};
pub use watch_index::{WatchIndex, Watched};
