//! The iwant worker.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use iwant_app::process::{build, exit, start, start_logging, stop_signal};
use iwant_app::{Listener, Result, Settings};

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
    if arguments.once {
        return build(settings).await?.run_once().await;
    }
    let mut probes = Listener::bind_probes(&settings).await?;
    let Some(app) = start(&settings, &mut probes).await? else { return Ok(()) };
    tracing::info!("the worker is running");
    let probes = async {
        if let Some(probes) = probes {
            probes.serve(app.probes(), stop_signal()).await;
        }
    };
    tokio::join!(app.run(stop_signal()), probes);
    Ok(())
}
