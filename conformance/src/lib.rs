//! Checks any server of the demand-side protocol or the offer profile from the outside.
//!
//! It judges by the specifications alone, keeps MUST apart from SHOULD, and removes what it made.
//!
//! ```no_run
//! # async fn check() -> Result<(), iwant_conformance::Error> {
//! let report = iwant_conformance::Suite::new("https://shop.example").key("...").run().await?;
//! println!("{report}");
//! assert!(report.conforms());
//! # Ok(())
//! # }
//! ```

mod checks;
mod error;
mod receiver;
mod report;
mod run;
mod server;
mod shape;
mod suite;
mod verdict;

pub use error::Error;
pub use report::{Finding, Level, Outcome, Report, Specification};
pub use suite::Suite;
