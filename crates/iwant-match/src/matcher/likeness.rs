//! Searches that start from a listing: one that was named, or the best for "like a Lexus RX".

use std::sync::Arc;

use iwant_core::{Amount, Demand, Result, Timestamp};
use iwant_read::Likeness;
use iwant_store::listings::SourcedListing;

use super::Matcher;
use super::fan_out::in_time;
use crate::catalogue::Page;
use crate::{Edition, Query, Score};

/// Listings of the named thing whose middle price "cheaper" is measured against.
const PRICED: usize = 25;

impl Matcher {
    /// The listing that stands for what a title wants something like, and the demand with the
    /// ceiling that "cheaper" sets.
    pub(super) async fn example(
        &self,
        demand: &Demand,
        query: &Query,
        edition: &Edition,
        now: Timestamp,
    ) -> Result<Option<(SourcedListing, Demand)>> {
        let (Some(Likeness { of, is_cheaper }), Some(catalogue)) =
            (&query.relevance().wording().likeness, &self.catalogue)
        else {
            return Ok(None);
        };
        let judge = Arc::new(self.judge(&Demand::new(of), None, now, edition).await?);
        let mut hits = in_time(catalogue.rank(judge, Page::first(PRICED, Score::SURE))).await?.hits;
        let Some(currency) = hits.first().map(|first| first.listing.price_currency) else {
            return Ok(None);
        };
        hits.retain(|hit| hit.listing.price_currency == currency);
        hits.sort_by_key(|hit| hit.listing.price_cents);
        let middle = hits.swap_remove(hits.len() / 2);
        let mut demand = demand.clone();
        if *is_cheaper && query.criteria().currency().is_none() {
            demand = demand
                .with_budget(Amount(middle.listing.price_cents.0.saturating_sub(1)), currency);
        }
        Ok(Some((SourcedListing { source: middle.shown.source, listing: middle.listing }, demand)))
    }
}
