//! The iwant worker.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use iwant_app::ops::ProbeListener;
use iwant_app::process::{exit, start_logging, stop_signal};
use iwant_app::{App, Result, Settings};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Checks watches, sends webhooks and mail, refreshes feeds, and purges old records.
///
/// It takes the same settings as the server. Any number may share one database.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Do all that is due, then exit
    #[arg(long)]
    once: bool,
    /// The settings file [default: iwant.toml, if there is one]
    #[arg(long, value_name = "FILE", env = "IWANT_CONFIG")]
    config: Option<PathBuf>,
}

#[tokio::main]
async fn main() -> ExitCode {
    exit(run(Arguments::parse()).await)
}

async fn run(arguments: Arguments) -> Result<()> {
    let settings = Settings::load(arguments.config.as_deref())?;
    start_logging(&settings)?;
    let app = App::builder(settings).build().await?;
    if arguments.once {
        return app.run_once().await;
    }
    let probes = ProbeListener::bind(&app.base().settings).await?;
    tracing::info!("the worker is running");
    tokio::join!(app.run(stop_signal()), probes.serve(&app, stop_signal()));
    Ok(())
}
