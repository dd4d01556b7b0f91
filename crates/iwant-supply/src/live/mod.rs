//! Other people's services as supply: [`Ebay`], a [`UcpShop`], and a [`Peer`] that speaks our own
//! protocol.
//!
//! Each becomes a [`SupplySource`](iwant_match::SupplySource) with a deadline, a circuit breaker,
//! a short cache and, if wanted, a daily budget of calls.

mod breaker;
mod budget;
mod cache;
mod ebay;
mod peer;
mod source;
mod ucp;

pub use budget::Budget;
pub use ebay::Ebay;
pub use peer::Peer;
pub use source::Link;
pub use ucp::{UcpShop, later_ucp_profiles, ucp_profile};

/// The `User-Agent` of requests to live sources.
#[doc(hidden)]
pub const USER_AGENT: &str = concat!("iwant/", env!("CARGO_PKG_VERSION"));
