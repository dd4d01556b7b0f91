//! The tools of a source's key. They are iwant's own.

use iwant_core::{Amount, Currency, Demand, Listing, Timestamp};
use serde::Deserialize;
use serde_json::json;

use crate::retry::Repeat::Harmless;
use crate::{Client, Result};

/// What a batch did to a source.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Upserted {
    /// Listings that it did not have.
    pub added: u64,
    /// Listings that differed from what it had.
    pub changed: u64,
    /// Listings that it had already.
    pub unchanged: u64,
    /// Listings that were not valid. The others were stored.
    pub rejected: u64,
    /// The first of those.
    pub rejections: Vec<Rejection>,
}

/// A listing that was not valid.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Rejection {
    /// Its place in the batch, from 0.
    pub index: usize,
    /// The cause and the fix.
    pub message: String,
}

/// One page of a source's listings.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct ListingPage {
    /// The listings.
    pub listings: Vec<Listing>,
    /// Names the next page, if there is one.
    pub next_cursor: Option<String>,
}

/// One page of what buyers are waiting for, the most wanted first.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct DemandPage {
    /// The kinds of thing.
    pub unmet: Vec<UnmetKind>,
    /// Names the next page, if there is one.
    pub next_cursor: Option<String>,
    /// When buyers were last counted.
    pub as_of: Timestamp,
}

/// A kind of thing that the catalogue lacks, or has only above buyers' budgets.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct UnmetKind {
    /// Its name, which buyers wrote.
    pub kind: String,
    /// What all of them ask for beyond the kind.
    pub details: Option<Demand>,
    /// The buyers.
    #[serde(flatten)]
    pub waiting: WaitingBuyers,
    /// The catalogue's cheapest match, if it has one.
    pub lowest_price_cents: Option<Amount>,
}

/// The buyers who are waiting for something. Counts are rounded down to fives.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct WaitingBuyers {
    /// All of them.
    pub buyers: usize,
    /// The currency of the prices.
    pub currency: Currency,
    /// How many would pay each price, the cheapest first.
    pub by_price: Vec<BuyersAtPrice>,
    /// Those who named no budget.
    pub buyers_at_any_price: usize,
    /// Those who would pay a draft's own price.
    pub buyers_at_price: Option<usize>,
}

/// How many buyers would pay a price.
#[derive(Clone, Copy, Debug, Deserialize)]
#[non_exhaustive]
pub struct BuyersAtPrice {
    /// The price.
    pub price_cents: Amount,
    /// The buyers.
    pub buyers: usize,
}

impl Client {
    /// Adds listings to the caller's source, or replaces those of the same id.
    pub async fn upsert_listings(&self, listings: &[Listing]) -> Result<Upserted> {
        self.tool("supply.upsert_listings", Harmless, &json!({"listings": listings})).await
    }

    /// Removes listings from the caller's source, and returns how many it had.
    pub async fn remove_listings(&self, source_ids: &[&str]) -> Result<u64> {
        #[derive(Deserialize)]
        struct Removed {
            deleted: u64,
        }

        let ids = json!({"source_ids": source_ids});
        Ok(self.tool::<Removed>("supply.remove_listings", Harmless, &ids).await?.deleted)
    }

    /// A page of the caller's listings: the first, or the one that a `next_cursor` names.
    pub async fn list_listings(&self, cursor: Option<&str>) -> Result<ListingPage> {
        self.tool("supply.list_listings", Harmless, &json!({"cursor": cursor})).await
    }

    /// A page of what buyers are waiting for. The key must be allowed to see demand.
    pub async fn list_demand(&self, cursor: Option<&str>) -> Result<DemandPage> {
        self.tool("supply.list_demand", Harmless, &json!({"cursor": cursor})).await
    }

    /// The waiting buyers whom a listing would reach. Nothing is stored.
    pub async fn check_demand(&self, draft: &Listing) -> Result<WaitingBuyers> {
        self.tool("supply.check_demand", Harmless, draft).await
    }
}
