//! `iwant supply`.

mod list;
mod options;

use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use clap::{Args, Subcommand};
use humantime::format_duration;
use iwant_app::{Base, Settings, UrlImporter};
use iwant_core::Timestamp;
use iwant_store::feeds::SourceStatus;
use iwant_supply::{Feed, Import, ReadOptions, Report, Validators, check_source_name};
use serde_json::json;
use url::Url;

use self::options::{Reading, web_address};
use crate::output::{print, print_json};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Add and update listings from a feed, whose format is recognised
    Import(Box<ImportArguments>),
    /// Print a source's listings as JSON Lines
    Export {
        /// The source's name
        #[arg(long, value_name = "NAME")]
        source: String,
    },
    /// Import the feed at a URL, and have the worker keep the source the same as the feed
    Add(Box<AddArguments>),
    /// Show the sources and how their last imports went
    List {
        /// Show this source alone, with its last report
        name: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Read an added feed again now
    Refresh {
        /// The source [default: every one that has a feed]
        name: Option<String>,
        /// Take the feed as it is, even if it looks cut, is empty, or is under half the source's size
        #[arg(long, requires = "name")]
        force: bool,
        /// Print each report as JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove a source: its feed and all of its listings
    Remove {
        /// The source
        name: String,
        /// Only stop refreshing it
        #[arg(long)]
        keep_listings: bool,
        /// Also scrub its listings' copies from stored matches and events
        #[arg(long, conflicts_with = "keep_listings")]
        purge: bool,
    },
}

#[derive(Args)]
pub(crate) struct ImportArguments {
    /// A file, an http(s) URL, a Shopify or WooCommerce shop's URL, or - for standard input; gzipped or zipped too
    file: PathBuf,
    /// The name that the feed's matches carry
    #[arg(long, value_name = "NAME")]
    source: String,
    /// Also remove the source's listings that the feed no longer has
    #[arg(long)]
    replace: bool,
    /// Take the feed as it is, even if it looks cut, is empty, or is under half the source's size
    #[arg(long)]
    force: bool,
    /// Report what would happen, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
pub(crate) struct AddArguments {
    /// The name that the feed's matches carry. Adding it again changes its URL and options
    name: String,
    /// The feed's URL, or a Shopify or WooCommerce shop's. It is stored sealed
    url: String,
    /// The time between refreshes, such as 15m or 1d
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = humantime::parse_duration)]
    every: Duration,
    /// Leave the first import to the worker
    #[arg(long)]
    later: bool,
    /// Print the report as JSON
    #[arg(long, conflicts_with = "later")]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Command {
    pub(crate) async fn run(self, settings: Settings) -> Result<()> {
        let base = Base::open(settings).await?;
        match self {
            Self::Import(arguments) => import(&base, *arguments).await,
            Self::Export { source } => {
                sources(&base, Some(&source)).await?;
                Ok(iwant_supply::export(base.store.as_ref(), &source, BufWriter::new(io::stdout()))
                    .await
                    .map(drop)?)
            }
            Self::Add(arguments) => add(&base, *arguments).await,
            Self::List { name, json } => {
                list::show(&sources(&base, name.as_deref()).await?, base.context.now(), json)
            }
            Self::Refresh { name, force, json } => {
                refresh_all(&base, name.as_deref(), force, json).await
            }
            Self::Remove { name, keep_listings, purge } => {
                let database = Base::open_database(&base.settings).await?;
                let base = Base { store: Arc::new(database.clone()), ..base };
                database.freeing_room(remove(&base, &name, keep_listings, purge)).await?
            }
        }
    }
}

async fn import(base: &Base, arguments: ImportArguments) -> Result<()> {
    let ImportArguments { file, source, replace, force, dry_run, json, reading } = arguments;
    base.writers().check_name(&source)?;
    let import =
        Import::new(source).options(reading.into()).replace(replace).force(force).dry_run(dry_run);
    let (store, now) = (base.store.as_ref(), base.context.now());
    let report = match open(base, &file).await {
        Ok(feed) => {
            import.run(store, with_progress(feed), now).await.unwrap_or_else(Report::of_failure)
        }
        Err(error) => {
            import.record_failure(store, &error, now).await.map(|()| Report::of_failure(error))?
        }
    };
    if json {
        print_json(&report)?;
    } else if report.is_success() || report.listings + report.skipped > 0 {
        print(format_args!("{report:#}"))?;
    }
    ensure!(report.is_success(), report.errors.join("\n"));
    Ok(())
}

async fn open(base: &Base, place: &Path) -> Result<Feed> {
    match place.to_str() {
        Some("-") => Ok(Feed::from_reader(io::stdin())),
        Some(url) if url.contains("://") => {
            let fetched = base.fetcher()?.fetch(&address(url)?, &Validators::default()).await?;
            Ok(fetched.context("the server sent no feed")?.0)
        }
        _ => Ok(Feed::open(place)?),
    }
}

/// Not a value parser, because clap would repeat the URL, and with it any key, in its error.
fn address(url: &str) -> Result<Url> {
    web_address(url).map_err(anyhow::Error::msg)
}

async fn add(base: &Base, arguments: AddArguments) -> Result<()> {
    let AddArguments { name, url, every, later, json, reading } = arguments;
    let (url, options) = (address(&url)?, ReadOptions::from(reading));
    check_source_name(&name)?;
    base.writers().check_name(&name)?;
    options.check()?;
    // Not due yet, so that a worker does not take the first import from under us.
    let due_at = base.context.now()
        + if later { Duration::ZERO } else { every.min(Duration::from_secs(60)) };
    base.feeds().schedule(&name, &url, every, json!(options), due_at).await?;
    if !later && !refresh(base, &name, false, json).await? {
        bail!(
            "{name} was added, but its import failed; the worker will retry, or add it again with other options"
        );
    }
    eprintln!(
        "Added {name}. A running server or worker refreshes it every {}.",
        format_duration(every)
    );
    Ok(())
}

async fn refresh_all(base: &Base, name: Option<&str>, force: bool, json: bool) -> Result<()> {
    let mut sources = sources(base, name).await?;
    sources.retain(|source| source.feed.is_some());
    ensure!(
        !sources.is_empty(),
        "there is no feed to refresh; `iwant supply add NAME URL` adds one"
    );
    let mut failed = Vec::new();
    for SourceStatus { name, .. } in &sources {
        if sources.len() > 1 && !json {
            print(format_args!("{name}:"))?;
        }
        if !refresh(base, name, force, json).await? {
            failed.push(name.as_str());
        }
    }
    ensure!(failed.is_empty(), "not refreshed: {}", failed.join(", "));
    Ok(())
}

/// Returns whether it succeeded.
async fn refresh(base: &Base, name: &str, force: bool, json: bool) -> Result<bool> {
    let mut importer = UrlImporter::new(base.clone());
    (importer.force, importer.watch) = (force, Box::new(with_progress));
    let mut has_waited = false;
    while base.feeds().refresh(name, &importer).await?.is_none() {
        ensure!(
            sources(base, Some(name)).await?.iter().all(|it| it.feed.is_some()),
            "{name} has no feed any more"
        );
        if !std::mem::replace(&mut has_waited, true) {
            eprintln!("Waiting for another process that is refreshing {name}.");
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
    let report =
        sources(base, Some(name)).await?.first().and_then(list::last_report).unwrap_or_default();
    if json { print_json(&report) } else { print(&report) }.map(|()| report.is_success())
}

async fn remove(base: &Base, name: &str, keep_listings: bool, purge: bool) -> Result<()> {
    // Copies can outlive their source, so a purge takes any name.
    if !purge {
        sources(base, Some(name)).await?;
    }
    if keep_listings {
        base.feeds().unschedule(name).await?;
        return print(format_args!("{name} is no longer refreshed."));
    }
    print(format_args!("Removed {name}. Listings deleted: {}.", base.feeds().remove(name).await?))?;
    if purge {
        print(format_args!(
            "Copies scrubbed: {}.",
            base.store.scrub_source(name, Timestamp::MAX).await?
        ))?;
    }
    Ok(())
}

/// All sources, or the named one, which must exist.
async fn sources(base: &Base, name: Option<&str>) -> Result<Vec<SourceStatus>> {
    let mut sources = base.store.source_statuses().await?;
    if let Some(name) = name {
        sources.retain(|source| source.name == name);
        ensure!(!sources.is_empty(), "there is no source {name:?}; `iwant supply list` names them");
    }
    Ok(sources)
}

fn with_progress(feed: Feed) -> Feed {
    let bar = iwant_app::process::progress_bar(feed.size());
    feed.on_progress(move |bytes| bar.inc(bytes))
}
