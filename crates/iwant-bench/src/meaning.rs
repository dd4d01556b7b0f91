//! What the sentence model costs, beside the bare model and beside words alone.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow};
use iwant_app::iwant_match::parallel;
use iwant_app::iwant_meaning::{DEFAULT_MODEL, Hub, Model, Neighbours, SentenceModel, Vector};
use iwant_app::iwant_read::Reader;
use iwant_core::Listing;

use crate::engines::{Engine as _, Iwant};
use crate::input::lines;
use crate::installation::{Installation, memory};
use crate::load::{self, Timings, lasting};

const CEILING: u64 = 25_000;
const CONNECTIONS: usize = 4;
/// The texts that the bare model is timed on, at most.
const SAMPLE: usize = 10_000;
/// The least similarity at which a listing is found by meaning alone.
const NEAR: f32 = 0.33;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Listings as JSON Lines, which may be gzipped
    listings: PathBuf,
    /// One query a line. None is sent twice before all were
    queries: PathBuf,
    /// How long searching is measured
    #[arg(long, default_value_t = 10)]
    seconds: u64,
}

pub(crate) async fn run(Arguments { listings, queries, seconds }: &Arguments) -> Result<()> {
    let (queries, time) = (lines(queries)?, Duration::from_secs(*seconds));
    let with_model = Installation::with_meaning()?;
    with_model.work().await?;
    let name = Some(with_model.meaning.as_str()).filter(|name| !name.is_empty());
    let folder = Hub::from_env().find(name.unwrap_or(DEFAULT_MODEL))?;
    let model = SentenceModel::load(folder.context("the model could not be downloaded")?)?;

    let gists = gists(lines(listings)?)?;
    let sample: Vec<_> =
        gists.iter().step_by(gists.len().div_ceil(SAMPLE).max(1)).cloned().collect();
    let (near, gist_rate) = embed(&model, &sample)?;
    let (asked, query_rate) = embed(&model, &queries[..queries.len().min(SAMPLE)])?;
    let one_embedding = parallel::cores() as f64 / query_rate * 1000.0;

    let mut iwant = Iwant::start().await?;
    iwant.load(listings, "bench").await?;
    iwant.switch_to("off".into()).await?;
    let by_words = searches(&iwant, &queries, 1, time / 3).await?;
    let heap_by_words = memory(&iwant.server.process, "RssAnon");
    let embedding = iwant.switch_to(with_model.meaning.clone()).await?;
    let loaded = searches(&iwant, &queries, CONNECTIONS, time).await?.per_second();
    let unsent: Vec<_> = queries.iter().rev().cloned().collect();
    let by_meaning = searches(&iwant, &unsent, 1, time / 3).await?;
    let heap = memory(&iwant.server.process, "RssAnon").zip(heap_by_words);

    let rate = gists.len() as f64 / embedding.as_secs_f64();
    let [by_words, by_meaning] = [by_words, by_meaning].map(|it| 1000.0 / it.per_second());
    println!("Embedding {} different texts: {embedding:.1?}", gists.len());
    println!(
        "  {rate:.0} a second, {:.0}% of the bare model's {gist_rate:.0}",
        rate / gist_rate * 100.0
    );
    println!("One search at a time: {by_meaning:.2} ms, and by words {by_words:.2} ms");
    println!("  one embedding takes {one_embedding:.2} ms");
    println!("Searches on {CONNECTIONS} connections: {loaded:.0} a second");
    println!("  {:.0}% of the bare model's {query_rate:.0}", loaded / query_rate * 100.0);
    println!("Recall of neighbours: {:.4}", recall(near, &asked)?);
    if let Some((with, without)) = heap {
        println!("Memory besides that by words: {} MB", with.saturating_sub(without) / 1_000_000);
    }
    Ok(())
}

/// The different texts that the model has to read.
fn gists(mut lines: Vec<String>) -> Result<BTreeSet<String>> {
    let reader = Reader::default();
    let gist = |line: &mut String| {
        let listing = serde_json::from_str::<Listing>(line)?.cleaned()?;
        Ok(reader.read_gist(&listing))
    };
    parallel::map(&mut lines, gist).into_iter().collect()
}

/// The vectors, and how many a second the model makes on all cores with nothing else to do.
fn embed(model: &SentenceModel, texts: &[String]) -> Result<(Vec<Vector>, f64)> {
    let (texts, began) = (texts.iter().map(String::as_str).collect::<Vec<_>>(), Instant::now());
    let parts = texts.chunks(texts.len().div_ceil(parallel::cores()).max(1));
    let vectors = thread::scope(|scope| {
        let threads: Vec<_> = parts.map(|part| scope.spawn(|| model.embed(part))).collect();
        let join = |it: ScopedJoinHandle<'_, _>| it.join().unwrap_or(Err("it panicked".into()));
        threads.into_iter().map(join).collect::<Result<Vec<_>, _>>()
    });
    let vectors = vectors.map_err(|cause| anyhow!(cause))?.concat();
    let rate = vectors.len() as f64 / began.elapsed().as_secs_f64();
    Ok((vectors, rate))
}

async fn searches(
    iwant: &Iwant,
    queries: &[String],
    at_once: usize,
    time: Duration,
) -> Result<Timings> {
    let request = |number: usize| iwant.search(&queries[number % queries.len()], CEILING);
    load::run(at_once, request, lasting(time)).await
}

/// The share of all that an exhaustive scan finds near. No rule changes it, since nothing is cut.
fn recall(vectors: Vec<Vector>, queries: &[Vector]) -> Result<f64> {
    let (keyed, neighbours): (Vec<_>, _) = ((0..).zip(vectors).collect(), Neighbours::default());
    neighbours.add(&keyed)?;
    let (mut found, mut all) = (0, 0);
    for query in queries.iter().take(1000) {
        found += neighbours.nearest(query, NEAR, usize::MAX).len();
        all += keyed.iter().filter(|(_, vector)| vector.similarity(query) >= NEAR).count();
    }
    Ok(found as f64 / all as f64)
}
