//! Supply for iwant: reads the product feeds that shops already have, and imports them.
//!
//! A [`Feed`] is recognised by its content and streamed, so its size does not matter. An
//! [`Import`] writes it to a store, and tells what happened in a [`Report`].
//!
//! ```
//! use std::ops::ControlFlow;
//! use std::time::SystemTime;
//!
//! use iwant_supply::{Feed, ReadOptions};
//!
//! let feed = Feed::from_bytes(
//!     r#"{"source_id": "1", "title": "Hand saw", "price_cents": 1250, "price_currency": "EUR"}"#,
//! );
//! let report = feed.read(&ReadOptions::default(), SystemTime::now().into(), |listing| {
//!     assert_eq!(listing.price_cents.0, 1250);
//!     ControlFlow::Continue(())
//! })?;
//! assert_eq!(report.listings, 1);
//! # Ok::<(), iwant_supply::Error>(())
//! ```

mod error;
mod export;
mod feed;
mod fetch;
mod format;
mod import;
pub mod live;
mod options;
mod platform;
mod read;
mod record;
mod report;
mod skip;
mod value;

pub use error::{Error, Result};
pub use export::export;
pub use feed::Feed;
pub use fetch::{Fetcher, Validators};
pub use format::Format;
pub use import::{Import, check_source_name};
pub use options::{DateOrder, DecimalMark, LinkTemplate, ReadOptions};
pub use report::{Report, SkipReason, Skipped, SkippedRow};
