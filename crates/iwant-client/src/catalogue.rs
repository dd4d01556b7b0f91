//! Single listings, bundles, and what things cost. These tools are iwant's own.

use iwant_core::{Amount, Currency, Demand, Listing, Match, Mode};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::retry::Repeat::Harmless;
use crate::{Client, Result};

/// What a thing costs in a catalogue.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Prices {
    /// Good matches, whatever their price.
    pub match_count: usize,
    /// Those that cost no more than the budget, if one was named.
    pub within_budget: Option<usize>,
    /// One entry for each currency and mode that has a match.
    pub prices: Vec<PriceRange>,
    /// There are more matches than were counted.
    pub truncated: bool,
    /// A source failed, so the figures may be incomplete.
    pub degraded: bool,
    /// What was not applied as sent, and why there is no match.
    pub notes: Vec<String>,
}

/// The prices of new or of used matches in one currency, without shipping.
#[derive(Clone, Copy, Debug, Deserialize)]
#[non_exhaustive]
pub struct PriceRange {
    /// New or used.
    pub mode: Mode,
    /// The currency.
    pub currency: Currency,
    /// How many matches there are.
    pub count: u64,
    /// The lowest price.
    pub min_cents: Amount,
    /// A quarter of them cost this or less.
    pub p25_cents: Amount,
    /// Half of them do.
    pub median_cents: Amount,
    /// Three quarters of them do.
    pub p75_cents: Amount,
    /// The highest price.
    pub max_cents: Amount,
}

/// Sets of several things within one budget.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Bundles {
    /// The best first.
    pub bundles: Vec<Bundle>,
    /// The positions, from 0, of the items that nothing matches.
    #[serde(default)]
    pub unavailable_items: Vec<usize>,
    /// Where none fits the budget, the one that comes nearest.
    pub cheapest: Option<Bundle>,
    /// A source failed, so there may be better ones.
    pub degraded: bool,
    /// What was not applied as sent, and why there is none.
    #[serde(default, rename = "x_iwant_notes")]
    pub notes: Vec<String>,
}

/// One match for each item.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Bundle {
    /// Each price times its item's quantity, without shipping.
    pub total_cents: Amount,
    /// In the order of the items.
    pub matches: Vec<Match>,
}

impl Client {
    /// Reads a listing of the catalogue whole, by a match's `source` and `source_id`.
    pub async fn get_listing(&self, source: &str, source_id: &str) -> Result<Listing> {
        let name = json!({"source": source, "source_id": source_id});
        self.tool("demand.get_listing", Harmless, &name).await
    }

    /// Finds several things, each in its quantity, within one budget.
    pub async fn search_bundle(
        &self,
        items: &[(Demand, u32)],
        budget: Amount,
        currency: Currency,
    ) -> Result<Bundles> {
        #[derive(Serialize)]
        struct Item<'a> {
            #[serde(flatten)]
            demand: &'a Demand,
            quantity: u32,
        }

        let items: Vec<_> =
            items.iter().map(|&(ref demand, quantity)| Item { demand, quantity }).collect();
        let arguments = json!({"items": items, "price_cents": budget, "price_currency": currency});
        self.tool("demand.search_bundle", Harmless, &arguments).await
    }

    /// Asks what a thing costs. Price limits are lifted, and other rules apply.
    pub async fn price_check(&self, demand: &Demand) -> Result<Prices> {
        self.tool("demand.price_check", Harmless, demand).await
    }
}
