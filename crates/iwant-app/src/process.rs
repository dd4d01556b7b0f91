//! What the binaries share and an embedder does itself: logging and signals.

use std::fmt::Display;
use std::io::IsTerminal as _;
use std::process::ExitCode;

use tracing_subscriber::EnvFilter;

use crate::error::Doing as _;
use crate::settings::LogFormat;
use crate::{Error, Result, Settings};

/// Libraries that log what passes through them, which would put Wants, mail and URLs in the log.
const SILENCED: &str =
    "rmcp=off,sqlx=off,lettre=off,reqwest=off,hyper=off,hyper_util=off,rustls=off,tantivy=warn";

/// Sends the log to standard error, which leaves standard output to results.
///
/// # Errors
///
/// If the `log` setting is not a filter.
pub fn start_logging(settings: &Settings) -> Result<()> {
    let filter = EnvFilter::try_new(format!("{},{SILENCED}", settings.log));
    let logger = tracing_subscriber::fmt()
        .with_env_filter(filter.map_err(|cause| Error::setting("log", cause))?)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false);
    match settings.log_format {
        LogFormat::Text => logger.try_init(),
        LogFormat::Json => logger.json().flatten_event(true).with_span_list(false).try_init(),
    }
    .doing("start the log")
}

/// Completes on Ctrl-C or `SIGTERM`.
pub async fn stop_signal() {
    #[cfg(unix)]
    if let Ok(mut terminate) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        tokio::select! {
            _ = terminate.recv() => return,
            _ = tokio::signal::ctrl_c() => return,
        }
    }
    tokio::signal::ctrl_c().await.ok();
}

/// Reports how a program ended: its error on standard error, and its exit code.
pub fn exit(outcome: Result<(), impl Display>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
