//! Serving the application on a socket of its own.

use std::fmt;

use axum::Router;
use iwant_webhook::outbound::crypto_provider;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use crate::{Error, Result, Settings};

/// A socket that is ready to serve.
pub struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    /// Binds the address in the settings, and writes back the port if the system chose it. Keys
    /// travel over TLS, so off loopback there must be a certificate or a proxy.
    ///
    /// # Errors
    ///
    /// If the address is taken, the certificate unusable, or keys would travel in the clear.
    pub async fn bind(settings: &mut Settings) -> Result<Self> {
        let (tls, address) = (Self::tls(settings)?, settings.listen);
        if tls.is_none() && !settings.behind_proxy && !address.ip().is_loopback() {
            let problem = format!(
                "on {address} API keys would travel in the clear; set IWANT_TLS_CERT and \
                 IWANT_TLS_KEY, or pass --behind-proxy if a proxy ends TLS"
            );
            return Err(Error::setting("listen", problem));
        }
        let refused =
            |cause| Error::setting("listen", format_args!("cannot listen on {address}: {cause}"));
        let socket = TcpListener::bind(address).await.map_err(refused)?;
        settings.listen = socket.local_addr().map_err(refused)?;
        Ok(Self { socket, tls })
    }

    /// Binds the address for metrics and probes, if the settings name one.
    ///
    /// # Errors
    ///
    /// If it is taken.
    pub async fn bind_probes(settings: &Settings) -> Result<Option<Self>> {
        let Some(address) = settings.metrics_listen else { return Ok(None) };
        let refused = |cause| {
            let fix = "each server and worker on a host needs an address of its own";
            let problem = format_args!("cannot listen on {address}: {cause}; {fix}");
            Error::setting("metrics_listen", problem)
        };
        let socket = TcpListener::bind(address).await.map_err(refused)?;
        tracing::info!("metrics and probes are on {}", socket.local_addr().map_err(refused)?);
        Ok(Some(Self { socket, tls: None }))
    }

    /// The TLS that the settings ask for, if any.
    ///
    /// # Errors
    ///
    /// If the certificate or its key is missing or unusable.
    pub fn tls(settings: &Settings) -> Result<Option<TlsAcceptor>> {
        match (&settings.tls_cert, &settings.tls_key) {
            (Some(chain), Some(key)) => iwant_http::tls_acceptor(chain, key, crypto_provider())
                .map(Some)
                .map_err(Error::new),
            (Some(_), None) => Err(Error::setting("tls_key", "is needed beside tls_cert")),
            (None, Some(_)) => Err(Error::setting("tls_cert", "is needed beside tls_key")),
            (None, None) => Ok(None),
        }
    }

    /// Serves until `stop` completes, then finishes the requests in hand.
    pub async fn serve(self, router: Router, stop: impl Future<Output = ()>) {
        iwant_http::serve(self.socket, self.tls, router, stop).await;
    }

    /// Tells every caller that the process is alive but not ready, until this is dropped.
    pub(crate) async fn serve_unready(&mut self) {
        let (tls, forever) = (self.tls.clone(), std::future::pending());
        iwant_http::serve(&mut self.socket, tls, iwant_http::unready(), forever).await;
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Listener").field("socket", &self.socket).finish_non_exhaustive()
    }
}
