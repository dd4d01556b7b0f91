//! What a thing costs, so that an agent can set a realistic budget.

use std::collections::BTreeMap;
use std::sync::Arc;

use iwant_core::{Amount, Currency, Demand, Error, Listing, Mode, Result, limits, wire};
use iwant_match::SearchOptions;
use iwant_store::reports::Spread;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::caller::Trader;
use crate::operation::{Method, Operation};
use crate::search::{Search, ignored_arguments};

const DESCRIPTION: &str = "Says what a thing costs here before a budget is set: how many good matches the \
    catalogue has, and their lowest, quartile and highest prices, new and used apart. Takes the arguments of \
    a search. Price limits are lifted, and other rules apply. Amounts are in minor units: 15000 is $150.00. \
    Example: {\"title\": \"cordless drill\", \"price_cents\": 10000}";

/// All that was named, and no accessory.
const GOOD_SCORE: f64 = 0.8;
/// As deep as pages are promised to go, and plenty for quartiles.
const MOST_MATCHES: usize = 500;

/// `demand.price_check`.
#[derive(Debug)]
pub struct PriceCheck {
    search: Arc<Search>,
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(flatten, deserialize_with = "wire::with_paths")]
    demand: Demand,
    /// The least score of a good match. The default is 0.8; 0.5 takes in all of the kind.
    #[schemars(range(min = 0, max = 1))]
    min_score: Option<f64>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Prices {
    /// Good matches, whatever their price.
    match_count: usize,
    /// Those that cost no more than the budget, if one was named.
    within_budget: Option<usize>,
    /// One entry for each currency and mode that has a match. Prices are without shipping.
    prices: Vec<Group>,
    /// There are more matches, and the figures are of the best 500.
    truncated: bool,
    /// A source failed, so the figures may be incomplete.
    degraded: bool,
    /// What was not applied as sent, and why there is no match.
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Group {
    mode: Mode,
    currency: Currency,
    count: u64,
    min_cents: Amount,
    /// A quarter of them cost this or less.
    p25_cents: Amount,
    median_cents: Amount,
    /// Three quarters of them cost this or less.
    p75_cents: Amount,
    max_cents: Amount,
}

impl PriceCheck {
    /// Its tool and route.
    pub fn operation(search: Arc<Search>) -> Operation {
        let this = &Arc::new(Self { search });
        Operation::new("demand.price_check", DESCRIPTION, this, Self::check)
            .route(Method::Post, "/price-check")
            .reads_catalogue()
    }

    async fn check(&self, _: Trader, Arguments { demand, min_score }: Arguments) -> Result<Prices> {
        let mut options = self.search.options();
        (options.limit, options.min_score) = (limits::PAGE_SIZE, min_score.unwrap_or(GOOD_SCORE));
        if !(0.0..=1.0).contains(&options.min_score) {
            return Err(Error::invalid("min_score", "must lie between 0 and 1"));
        }
        let mut notes = Vec::from_iter(ignored_arguments(&demand));
        let demand = demand.validated()?;
        let (budget, demand) = self.at_any_price(demand, &options);

        let (mut listings, mut degraded) = (Vec::new(), false);
        loop {
            let found = self.search.matcher().search(&demand, options.clone()).await?;
            if listings.is_empty() {
                notes.extend(found.response.notes);
            }
            listings.extend(found.listings);
            degraded |= found.response.degraded;
            options.cursor = found.response.next_cursor;
            if options.cursor.is_none() || listings.len() >= MOST_MATCHES {
                break;
            }
        }
        let within =
            |budget| listings.iter().filter(|listing| listing.price_cents <= budget).count();
        Ok(Prices {
            match_count: listings.len(),
            within_budget: budget.map(within),
            prices: groups(&listings),
            truncated: options.cursor.is_some(),
            degraded,
            notes,
        })
    }

    /// A demand's budget, whether it was sent or stands in the title, and the demand without it.
    fn at_any_price(
        &self,
        mut demand: Demand,
        options: &SearchOptions,
    ) -> (Option<Amount>, Demand) {
        let query = self.search.matcher().read(&demand, options.now);
        let budget = Some(*query.criteria().prices().end()).filter(|&most| most <= Amount::MAX);
        demand.price_currency = query.criteria().currency();
        let title = query.relevance().wording().title_without("price_max");
        if !title.is_empty() {
            demand.title = title;
        }
        let rules = &mut demand.constraints.rules;
        (demand.price_cents, rules.price_max, rules.price_min, rules.total_price_max) =
            (None, None, None, None);
        demand.constraints.negotiable.clear();
        // It is about our own supply, and each page would spend an outside source's allowance.
        demand.share = Some(false);
        (budget, demand)
    }
}

fn groups(listings: &[Listing]) -> Vec<Group> {
    let mut groups = BTreeMap::new();
    for listing in listings {
        let (currency, mode) = (listing.price_currency, listing.effective_mode());
        let group =
            groups.entry((currency.code(), mode.as_str())).or_insert((currency, mode, Vec::new()));
        group.2.push(listing.price_cents);
    }
    let summary = |(currency, mode, mut prices): (_, _, Vec<Amount>)| {
        prices.sort_unstable();
        let Spread { count, p25_cents, median_cents, p75_cents, .. } =
            Spread::of_sorted(currency, &prices)?;
        let (min_cents, max_cents) = (*prices.first()?, *prices.last()?);
        Some(Group {
            mode,
            currency,
            count,
            min_cents,
            p25_cents,
            median_cents,
            p75_cents,
            max_cents,
        })
    };
    groups.into_values().filter_map(summary).collect()
}
