//! Ten things within one budget, over HTTP.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use crate::engines::Iwant;
use crate::input::queries;
use crate::installation::call;

const ITEMS: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Listings as JSON Lines, which may be gzipped
    listings: PathBuf,
    /// One query a line, or tab-separated with the query in the second column
    queries: PathBuf,
    /// The most bundles to measure, each of ten other queries
    #[arg(long, default_value_t = 100)]
    bundles: usize,
    /// The value of IWANT_MEANING, where an empty one is the default model
    #[arg(long, default_value = "off")]
    meaning: String,
}

pub(crate) async fn run(arguments: &Arguments) -> Result<()> {
    let mut iwant = Iwant::start().await?;
    iwant.load(&arguments.listings, "bench").await?;
    // Also without a model, since scores shift until the worker has counted the new words.
    iwant.switch_to(arguments.meaning.clone()).await?;
    let ask = async |items: &[Value], budget: u64| {
        call(iwant.post("bundles", &json!({"items": items, "price_cents": budget}))).await
    };

    // An item that cannot be had would leave nothing to choose.
    let mut items = Vec::new();
    for (number, title) in queries(&arguments.queries)?.into_iter().enumerate() {
        let item = [json!({"title": title, "quantity": 1 + number % 3})];
        if items.len() < arguments.bundles * ITEMS
            && ask(&item, 0).await?.get("unavailable_items").is_none()
        {
            items.extend(item);
        }
    }
    ensure!(items.len() >= ITEMS, "fewer than {ITEMS} of the queries have a match");

    let mut timings = Vec::new();
    for items in items.chunks_exact(ITEMS) {
        let total = |reply: &Value, at: &str| {
            reply.pointer(at).and_then(|it| it["total_cents"].as_u64()).context("no bundle came")
        };
        let least = total(&ask(items, 0).await?, "/cheapest")?;
        let best = total(&ask(items, iwant_core::Amount::MAX.0).await?, "/bundles/0")?;
        // Halfway between the cheapest set and the best one, most is left to weigh.
        let (budget, began) = (least.midpoint(best), Instant::now());
        let reply = ask(items, budget).await?;
        timings.push(began.elapsed().as_secs_f64() * 1000.0);
        ensure!(total(&reply, "/bundles/0")? <= budget, "a bundle is over its budget");
        ensure!(reply["degraded"] == false, "a search was incomplete");
    }
    timings.sort_by(f64::total_cmp);
    let (count, median, slowest) =
        (timings.len(), timings[timings.len() / 2], timings[timings.len() - 1]);
    println!("{count} bundles of {ITEMS} items: median {median:.1} ms, slowest {slowest:.1} ms");
    Ok(())
}
