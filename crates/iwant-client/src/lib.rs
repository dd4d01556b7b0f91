//! A client for any server of the iwant.fyi demand-side protocol, and of the offer profile.
//!
//! It speaks MCP, which every such server has. A call that fails is repeated when the server calls
//! the failure retryable (§11.2), after the wait that it asks for. New Wants and watches carry an
//! idempotency token (§8.4), so a lost reply never makes two of them.
//!
//! ```no_run
//! use iwant_client::Client;
//! use iwant_core::{Amount, Currency, Demand, Outcome, OutcomeEvent};
//!
//! # async fn shop() -> Result<(), iwant_client::Error> {
//! let client = Client::builder("http://127.0.0.1:8080").key("iwant_ak_...").build()?;
//! let demand = Demand::new("torque wrench").with_budget(Amount(15_000), Currency::USD);
//! let created = client.create_want(demand).await?;
//! for found in created.matches.iter().flat_map(|page| &page.matches) {
//!     println!("{} {}", found.title, found.url);
//!     let seen = Outcome::new(created.want.id, &found.id, OutcomeEvent::Viewed);
//!     client.record_outcome(&seen).await?;
//! }
//! # Ok(())
//! # }
//! ```

mod catalogue;
mod client;
mod discovery;
mod error;
mod holder;
mod interests;
mod link;
mod retry;
mod supply;
mod wants;
mod watches;
#[doc(hidden)]
pub mod wire;

pub use catalogue::{Bundle, Bundles, PriceRange, Prices};
pub use client::{Client, ClientBuilder};
pub use discovery::{Capabilities, Term, Vertical, Vocabulary};
pub use error::{Error, Result};
pub use holder::RemoteHolder;
pub use iwant_core::interest::{InterestReply, WrittenBy};
pub use link::{CallOptions, LocalServer};
pub use supply::{
    BuyersAtPrice, DemandPage, ListingPage, Rejection, UnmetKind, Upserted, WaitingBuyers,
};
pub use wants::{NewWant, Search, WantPage, WantReply};
