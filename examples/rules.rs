//! Judges listings by a buyer's rules with `iwant-core` alone: no server, storage or async.

use std::time::SystemTime;

use anyhow::{Result, ensure};
use iwant_core::rules::{Criteria, Facts, Specs};
use iwant_core::{Amount, Currency, Demand, Listing};
use serde_json::json;

fn main() -> Result<()> {
    let demand: Demand = serde_json::from_value(json!({
        "title": "cordless drill",
        "price_cents": 10_000,
        "constraints": {"rules": {"specs": {"voltage": 18}, "return_window_days_min": 30}},
    }))?;
    let specs = Specs::default();
    let criteria =
        Criteria::new(&demand.validated()?, &specs, Currency::USD, SystemTime::now().into());

    let mut matches = Vec::new();
    for (id, price, voltage) in [("a", 8_900, "18 V"), ("b", 11_200, "18 V"), ("c", 5_900, "12 V")]
    {
        let mut listing = Listing::new(id, "Cordless drill", Amount(price), Currency::USD);
        listing.specs.insert("voltage".into(), voltage.into());
        let facts = Facts::of(&listing, &specs);
        let verdict = criteria.judge(&facts);
        if verdict.is_match() {
            println!(
                "{id} matches, and is silent on {:?}",
                criteria.unverified(verdict).collect::<Vec<_>>()
            );
            matches.push(id);
        }
        for broken in criteria.broken(verdict, &facts) {
            println!("{id} breaks {}: {}", broken.rule, broken.detail);
        }
    }
    ensure!(matches == ["a"]);
    Ok(())
}
