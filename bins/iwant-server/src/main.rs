//! The iwant server.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};
use clap::Parser;
use iwant_app::process::{exit, start, start_logging, stop_signal};
use iwant_app::{App, Listener, Settings, demo};
use iwant_core::Currency;
use iwant_supply::{Feed, Import, ReadOptions};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Serves buyers' demand over MCP and REST.
///
/// Settings come from IWANT_* variables, which override iwant.toml.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Serve a made-up catalogue, apart from real data, and print how to try it
    #[arg(long)]
    demo: bool,
    /// Import this feed first, as a source named after the file
    #[arg(long, value_name = "FILE")]
    catalog: Vec<PathBuf>,
    /// The currency of those feeds' prices that name none, such as EUR
    #[arg(long, value_name = "CODE", requires = "catalog")]
    currency: Option<Currency>,
    /// Leave watches, webhooks, mail and feeds to iwant-worker
    #[arg(long)]
    no_worker: bool,
    /// A proxy in front ends TLS, so the server may listen off loopback without a certificate
    #[arg(long)]
    behind_proxy: bool,
    /// The settings file [default: iwant.toml, if there is one]
    #[arg(long, value_name = "FILE", env = "IWANT_CONFIG")]
    config: Option<PathBuf>,
}

#[tokio::main]
async fn main() -> ExitCode {
    exit(run(Arguments::parse()).await)
}

async fn run(arguments: Arguments) -> Result<()> {
    let mut settings = Settings::load(arguments.config.as_deref())?;
    settings.behind_proxy |= arguments.behind_proxy;
    if arguments.demo {
        demo::isolate(&mut settings);
    }
    start_logging(&settings)?;
    let mut listener = Listener::bind(&mut settings).await?;
    let mut probes = Listener::bind_probes(&settings).await?;
    let Some(app) = start(&settings, probes.iter_mut().chain([&mut listener])).await? else {
        return Ok(());
    };

    import_catalogues(&app, &arguments.catalog, arguments.currency).await?;
    if arguments.demo || !arguments.catalog.is_empty() {
        app.catch_up().await?;
    }
    if arguments.demo {
        println!("\n{}\n", demo::tour(&app).await?);
    } else if app.keys().list().await?.is_empty() {
        tracing::info!("there is no API key yet; `iwant key create NAME` makes one");
    }

    tracing::info!("listening on {}, as {}", settings.listen, settings.public_url());
    let work = async {
        if arguments.no_worker {
            app.run_without_worker(stop_signal()).await;
        } else {
            app.run(stop_signal()).await;
        }
    };
    let probes = async {
        if let Some(probes) = probes {
            probes.serve(app.probes(), stop_signal()).await;
        }
    };
    tokio::join!(listener.serve(app.router(), stop_signal()), probes, work);
    Ok(())
}

async fn import_catalogues(app: &App, files: &[PathBuf], currency: Option<Currency>) -> Result<()> {
    let (sources, mut options) = (source_names(files)?, ReadOptions::default());
    options.currency = currency;
    for (file, source) in files.iter().zip(sources) {
        let import = Import::new(&source).options(options.clone()).replace(true);
        let report =
            async { import.run(app.store(), Feed::open(file)?, app.base().context.now()).await };
        let report = report.await.with_context(|| format!("cannot import {}", file.display()))?;
        ensure!(
            report.is_success(),
            "{} was not imported whole; `iwant supply import` has more options. {report}",
            file.display()
        );
        tracing::info!("source {source}: {report}");
    }
    Ok(())
}

/// Each file's name without its extensions, or its folder's name where two files share theirs.
fn source_names(files: &[PathBuf]) -> Result<Vec<String>> {
    let name = |path: &Path| path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
    let is_shared =
        |file: &Path| files.iter().filter(|other| name(other) == name(file)).count() > 1;
    let mut names = Vec::new();
    for file in files {
        let source = name(file.parent().filter(|_| is_shared(file)).unwrap_or(file));
        if source.is_empty() || names.contains(&source) {
            bail!("{} would replace another catalogue of the same name; rename it", file.display());
        }
        names.push(source);
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_catalogue_replaces_another() {
        let names =
            |files: &[&str]| source_names(&files.iter().map(PathBuf::from).collect::<Vec<_>>());
        assert_eq!(
            names(&["a/cars.jsonl.gz", "a/feed.xml", "b/feed.csv"]).unwrap(),
            ["cars", "a", "b"]
        );
        assert!(names(&["a/feed.xml", "a/feed.csv"]).is_err());
    }
}
