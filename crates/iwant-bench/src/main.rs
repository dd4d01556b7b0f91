//! Measures iwant on your own data, beside its peers in the same run.
//!
//! It runs the binaries that lie next to it, so build them all first:
//! `cargo build --release --workspace`.

mod bundles;
mod engines;
mod input;
mod installation;
mod load;
mod meaning;
mod relevance;
mod report;
mod search;
mod watches;

use anyhow::Result;
use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Measures iwant on your own data, beside its peers in the same run.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Time until a catalogue is searchable, an unchanged feed again, and a restart
    Import(search::Catalogue),
    /// Import, and then requests a second, latency and memory over HTTP
    Search(search::Arguments),
    /// Ten items within one budget, one request at a time
    Bundles(bundles::Arguments),
    /// A whole check cycle as a cold `iwant-worker --once`, and one in which nothing changed
    Watches(watches::cycle::Arguments),
    /// Embedding and searching with the sentence model, beside the bare model
    Meaning(meaning::Arguments),
    /// Signed and recorded deliveries a second, to an https receiver on loopback
    Deliveries(watches::deliveries::Arguments),
    /// The demand report over a long history, and restoring and backing up that history
    Report(report::Arguments),
    /// How well searches agree with judgments of relevance
    Relevance(relevance::Arguments),
}

#[tokio::main]
async fn main() -> Result<()> {
    match Command::parse() {
        Command::Import(catalogue) => search::import(&catalogue).await.map(drop),
        Command::Bundles(arguments) => bundles::run(&arguments).await,
        Command::Watches(arguments) => watches::cycle::run(&arguments).await,
        Command::Deliveries(arguments) => watches::deliveries::run(&arguments).await,
        Command::Meaning(arguments) => meaning::run(&arguments).await,
        Command::Relevance(arguments) => relevance::run(&arguments).await,
        Command::Report(arguments) => report::run(&arguments).await,
        Command::Search(arguments) => search::run(&arguments).await,
    }
}
