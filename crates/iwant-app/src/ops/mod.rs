//! Running the server for real: the console, sign-in for assistants, metrics and backups.

pub mod backup;
pub(crate) mod console;
pub mod doctor;
pub(crate) mod oauth;

use std::net::SocketAddr;
use std::sync::Arc;

use iwant_service::monitor::Monitor;
use iwant_service::operation::Operation;
use iwant_service::price_check::PriceCheck;
use serde::Deserializer;
use tokio::net::TcpListener;

use crate::matching::Matching;
use crate::parts::Parts;
use crate::{App, Base, Error, Result, Settings};

/// Comes after all that adds an operation.
pub(crate) fn install(base: &Base, parts: &mut Parts, matching: &Matching) -> Result<Arc<Monitor>> {
    parts
        .operations
        .push(PriceCheck::operation(matching.search.clone(), base.context.default_currency));
    if let Some(tokens) = oauth::access_tokens(base)? {
        parts.authenticators.push(Arc::new(tokens));
    }
    if base.settings.keyless_search {
        parts
            .notices
            .push("anyone may search without a key, which the protocol (§14) forbids".into());
    }
    let adapt = |operation: Operation| {
        let is_open = base.settings.keyless_search && operation.is_named("search");
        (if is_open { operation.open_to_anyone() } else { operation })
            .measured(parts.metrics.clone())
    };
    parts.operations = std::mem::take(&mut parts.operations).into_iter().map(adapt).collect();

    let index = matching.index.clone();
    let monitor = Arc::new(Monitor {
        metrics: parts.metrics.clone(),
        clock: base.context.clock.clone(),
        store: base.store.clone(),
        changes: base.store.clone(),
        index_position: Box::new(move || index.as_ref().map(|index| index.position())),
    });
    console::install(base, parts, matching.search.clone(), monitor.clone());
    Ok(monitor)
}

pub(crate) fn optional_address<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<SocketAddr>, D::Error> {
    crate::settings::values::socket_address(input).map(Some)
}

/// The socket for metrics and probes, if the settings name one.
#[derive(Debug)]
pub struct ProbeListener(Option<TcpListener>);

impl ProbeListener {
    /// Binds the address.
    ///
    /// # Errors
    ///
    /// If it is taken.
    pub async fn bind(settings: &Settings) -> Result<Self> {
        let Some(address) = settings.metrics_listen else { return Ok(Self(None)) };
        let refused = |cause| {
            let fix = "each server and worker on a host needs an address of its own";
            Error::setting(
                "metrics_listen",
                format_args!("cannot listen on {address}: {cause}; {fix}"),
            )
        };
        let socket = TcpListener::bind(address).await.map_err(refused)?;
        tracing::info!("metrics and probes are on {}", socket.local_addr().map_err(refused)?);
        Ok(Self(Some(socket)))
    }

    /// Serves until `stop` completes.
    pub async fn serve(self, app: &App, stop: impl Future<Output = ()>) {
        if let Some(socket) = self.0 {
            iwant_http::serve(socket, None, app.probes(), stop).await;
        }
    }
}
