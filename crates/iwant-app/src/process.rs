//! What the binaries share and an embedder does itself: logging, waiting and signals.

use std::fmt::Display;
use std::io::IsTerminal as _;
use std::process::ExitCode;
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt as _};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tracing_subscriber::EnvFilter;

pub use crate::data_dir::write_private;
use crate::error::Doing as _;
use crate::settings::LogFormat;
use crate::{App, Error, Listener, Result, Settings};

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

/// Builds the application, with a model that is downloaded if need be.
///
/// # Errors
///
/// Those of [`Builder::build`](crate::Builder::build).
pub async fn build(settings: Settings) -> Result<App> {
    let mut bar = None;
    let on_progress = move |done, size| {
        bar.get_or_insert_with(|| progress_bar(Some(size))).set_position(done);
    };
    App::builder(settings).download_model(on_progress).build().await
}

/// A bar of bytes. It draws on a terminal alone, and leaves nothing behind.
pub fn progress_bar(size: Option<u64>) -> ProgressBar {
    let (bar, template) = match size {
        Some(size) => (ProgressBar::new(size), "{wide_bar} {bytes}/{total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {bytes} read"),
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Builds the application, and waits for a database that is down, since a supervisor gives up on
/// a program that keeps ending. Meanwhile the listeners answer 503. `None` after a stop.
///
/// # Errors
///
/// Whatever waiting will not mend.
pub async fn start(
    settings: &Settings,
    listeners: impl IntoIterator<Item = &mut Listener>,
) -> Result<Option<App>> {
    let attempt = async || match build(settings.clone()).await {
        Err(error) if error.may_pass() => {
            tracing::warn!("waiting to start: {error}");
            Ok(None)
        }
        built => built.map(Some),
    };
    if let Some(app) = attempt().await? {
        return Ok(Some(app));
    }
    let keep_trying = async {
        let mut pause = Duration::from_millis(500);
        loop {
            tokio::time::sleep(pause).await;
            if let Some(app) = attempt().await? {
                return Ok(Some(app));
            }
            pause = (pause * 2).min(Duration::from_secs(4));
        }
    };
    let mut unready: FuturesUnordered<_> =
        listeners.into_iter().map(Listener::serve_unready).collect();
    tokio::select! {
        app = keep_trying => app,
        // With no listener it ends at once, and the others go on.
        Some(()) = unready.next() => Ok(None),
        () = stop_signal() => Ok(None),
    }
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
