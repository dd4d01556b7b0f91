//! A whole check cycle, as a cold `iwant-worker --once`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use iwant_core::Demand;
use iwant_core::watch::Notify;

use super::percolator::Percolator;
use super::{Yesterday, run_once};
use crate::input::lines;
use crate::installation::Installation;

#[derive(Args)]
pub(crate) struct Arguments {
    /// Watches as JSON Lines, in the flat form of create_watch
    #[arg(long, value_name = "FILE")]
    watches: PathBuf,
    /// The listings that change, as JSON Lines
    #[arg(long, value_name = "FILE")]
    listings: PathBuf,
    /// Listings that are there before the watches
    #[arg(long, value_name = "FILE")]
    catalogue: Option<PathBuf>,
    /// With the sentence model, whose vectors are computed before the cycle
    #[arg(long)]
    meaning: bool,
    /// An OpenSearch whose percolator pairs the same watches and listings
    #[arg(long, value_name = "URL")]
    opensearch: Option<String>,
}

fn read_watch(line: &str) -> Result<(Demand, Notify)> {
    let demand: Demand =
        serde_json::from_str(line).with_context(|| format!("not a watch: {line}"))?;
    let mut notify = Notify::poll();
    notify.min_score =
        demand.extensions.get("min_score").and_then(|it| it.as_f64()).unwrap_or(notify.min_score);
    notify.check_interval_seconds = Notify::MIN_INTERVAL_SECONDS;
    Ok((demand, notify))
}

pub(crate) async fn run(arguments: &Arguments) -> Result<()> {
    let (watches, listings) = (lines(&arguments.watches)?, lines(&arguments.listings)?);
    let installation =
        if arguments.meaning { Installation::with_meaning() } else { Installation::new() }?;
    installation.work().await?;
    if let Some(catalogue) = &arguments.catalogue {
        installation.import(catalogue, "catalogue").await?;
    }
    eprintln!("Storing {} watches", watches.len());
    let yesterday = Yesterday::open(&installation).await?;
    yesterday.add_watches(watches.iter().map(|line| read_watch(line)), |_| None).await?;
    yesterday.app.run_once().await?;
    yesterday.close().await;
    installation.import(&arguments.listings, "changes").await?;
    if arguments.meaning {
        let demands = watches.iter().map(|line| Ok(read_watch(line)?.0.validated()?));
        let yesterday = Yesterday::open(&installation).await?;
        yesterday.embed(demands.collect::<Result<_>>()?).await?;
        yesterday.close().await;
    }

    let (busy, peak) = run_once(&mut installation.command("iwant-worker")?).await?;
    let (idle, _) = run_once(&mut installation.command("iwant-worker")?).await?;
    let stored = Yesterday::open(&installation).await?;
    let matches = stored.sum_events(|event| event.body.new_match_count).await?;
    let peak = peak.map(|bytes| format!(", in {} MB", bytes / 1_000_000)).unwrap_or_default();
    println!("{} changed listings against {} watches", listings.len(), watches.len());
    println!("iwant, a whole cycle:     {busy:.2?} for {matches} matches{peak}");
    println!("iwant, nothing changed:   {idle:.2?}");

    if let Some(url) = &arguments.opensearch {
        let (time, pairs) = Percolator::with_watches(url, &watches).await?.time(&listings).await?;
        println!("OpenSearch, pairing only: {time:.2?} for {pairs} pairs");
        println!("iwant is {:.1} times as fast", time.div_duration_f64(busy));
    }
    Ok(())
}
