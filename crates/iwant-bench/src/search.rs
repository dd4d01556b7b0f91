//! Importing a catalogue into each engine, and searching it over HTTP.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use comfy_table::Table;
use comfy_table::presets::ASCII_MARKDOWN;
use serde_json::Value;

use crate::engines::{Engine, Iwant, Meilisearch, OpenSearch};
use crate::input::{lines, queries};
use crate::installation::{POLL, call, memory};
use crate::load::{self, Timings, lasting};

/// The ceiling differs by up to so much between requests, so that no engine can reuse a result.
const CEILING_SPREAD: u64 = 997;

#[derive(clap::Args)]
pub(crate) struct Catalogue {
    /// Listings as JSON Lines, which may be gzipped
    listings: PathBuf,
    /// Measure the Meilisearch at this address too; its index iwant-bench is replaced
    #[arg(long, value_name = "URL")]
    meilisearch: Option<String>,
    /// Measure the OpenSearch at this address too; its index iwant-bench is replaced
    #[arg(long, value_name = "URL")]
    opensearch: Option<String>,
    /// Measure searches with facets too
    #[arg(long)]
    facets: bool,
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    catalogue: Catalogue,
    /// One query a line, or tab-separated with the query in the second column
    queries: PathBuf,
    /// The highest price, in cents
    #[arg(long, default_value_t = 25_000)]
    ceiling: u64,
    /// Requests at once
    #[arg(long, default_value_t = 4)]
    connections: usize,
    /// How long each engine is measured, after a warm-up as long
    #[arg(long, default_value_t = 10)]
    seconds: u64,
    /// Measure iwant once more while it imports these listings as another source
    #[arg(long, value_name = "FILE")]
    while_importing: Option<PathBuf>,
}

/// The engines with the catalogue in them, and the most memory that iwant's server took for that.
pub(crate) struct Loaded {
    iwant: Iwant,
    peers: Vec<Box<dyn Engine>>,
    peak_memory: Option<u64>,
}

pub(crate) async fn import(catalogue: &Catalogue) -> Result<Loaded> {
    let mut table = table(["Engine", "Work", "Seconds"]);
    let mut record = |engine: &str, work: &str, time: Duration| {
        table.add_row([engine, work, &format!("{:.1}", time.as_secs_f64())]);
    };
    let (path, mut peers) = (&catalogue.listings, Vec::<Box<dyn Engine>>::new());
    let work = "import, until searchable";
    if let Some(url) = &catalogue.meilisearch {
        let peer = Meilisearch::prepare(url, catalogue.facets).await?;
        record(peer.name(), work, timed(async { peer.load(&lines(path)?).await }).await?);
        peers.push(Box::new(peer));
    }
    if let Some(url) = &catalogue.opensearch {
        let peer = OpenSearch::prepare(url).await?;
        record(peer.name(), work, timed(async { peer.load(&lines(path)?).await }).await?);
        peer.settle().await?;
        peers.extend([peer.clone(), peer.with_exact_words()].map(|peer| Box::new(peer) as _));
    }
    let mut iwant = Iwant::start().await?;
    record("iwant", work, timed(iwant.load(path, "bench")).await?);
    record("iwant", "the unchanged feed again", timed(iwant.load(path, "bench")).await?);
    let peak_memory = memory(&iwant.server.process, "VmHWM");
    record("iwant", "restart, until ready", timed(iwant.restart()).await?);
    println!("{table}\n");
    Ok(Loaded { iwant, peers, peak_memory })
}

pub(crate) async fn run(arguments: &Arguments) -> Result<()> {
    let queries = queries(&arguments.queries)?;
    let Loaded { iwant, peers, peak_memory } = import(&arguments.catalogue).await?;

    let search = |engine: &dyn Engine, number: usize| {
        let ceiling = arguments.ceiling + number as u64 % CEILING_SPREAD;
        engine.search(&queries[number % queries.len()], ceiling)
    };
    let measure = async |engine: &dyn Engine, goes_on: &dyn Fn() -> bool| {
        load::run(arguments.connections, |number| search(engine, number), goes_on).await
    };
    let time = Duration::from_secs(arguments.seconds);
    let mut table = table(["Engine", "Requests/s", "Median ms", "99th ms", "Results a query"]);
    let mut record = |name: &str, timings: Timings, results: String| {
        let milliseconds = |percent| timings.percentile(percent).as_secs_f64() * 1000.0;
        let [median, slowest] = [50, 99].map(|percent| format!("{:.1}", milliseconds(percent)));
        table.add_row([name, &format!("{:.0}", timings.per_second()), &median, &slowest, &results]);
    };

    let heap = Cell::new(None);
    let engines = async {
        for engine in [&iwant as &dyn Engine].into_iter().chain(peers.iter().map(AsRef::as_ref)) {
            // An engine that finds little would be fast for the wrong reason.
            let mut results = 0;
            for number in 0..queries.len() {
                let reply = call(search(engine, number)).await?;
                results += reply
                    .pointer(engine.results_at())
                    .and_then(Value::as_array)
                    .map_or(0, Vec::len);
            }
            measure(engine, &lasting(time)).await?;
            let results = format!("{:.1}", results as f64 / queries.len() as f64);
            record(engine.name(), measure(engine, &lasting(time)).await?, results);
            let with_facets = |number: usize| {
                let ceiling = arguments.ceiling + number as u64 % CEILING_SPREAD;
                engine.search_with_facets(&queries[number % queries.len()], ceiling)
            };
            if let Some(first) = with_facets(0).filter(|_| arguments.catalogue.facets) {
                call(first).await?;
                let request =
                    |number| with_facets(number).unwrap_or_else(|| search(engine, number));
                let timings = load::run(arguments.connections, request, lasting(time)).await?;
                record(&format!("{}, with facets", engine.name()), timings, String::new());
            }
        }
        if let Some(listings) = &arguments.while_importing {
            let is_importing = Cell::new(true);
            let import =
                async { iwant.load(listings, "more").await.map(|()| is_importing.set(false)) };
            let goes_on = || is_importing.get();
            let ((), timings) = tokio::try_join!(import, measure(&iwant, &goes_on))?;
            record("iwant, while importing", timings, String::new());
        }
        anyhow::Ok(())
    };
    let watch_heap = async {
        loop {
            heap.set(heap.get().max(memory(&iwant.server.process, "RssAnon")));
            tokio::time::sleep(POLL * 5).await;
        }
    };
    tokio::select! { measured = engines => measured?, () = watch_heap => {} }

    println!("{table}");
    if let Some((peak, heap)) =
        peak_memory.max(memory(&iwant.server.process, "VmHWM")).zip(heap.get())
    {
        println!(
            "\niwant's peak memory: {} MB, import and mapped files included",
            peak / 1_000_000
        );
        println!("While searching, besides mapped files: {} MB", heap / 1_000_000);
    }
    Ok(())
}

async fn timed(work: impl Future<Output = Result<()>>) -> Result<Duration> {
    let began = Instant::now();
    work.await.map(|()| began.elapsed())
}

fn table<const COLUMNS: usize>(header: [&str; COLUMNS]) -> Table {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(header);
    table
}
