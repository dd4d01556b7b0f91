//! Serving the application on a socket of its own.

use std::fmt;

use iwant_webhook::outbound::crypto_provider;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use crate::{App, Error, Result, Settings};

/// A socket that is ready to serve. Keys travel over TLS, so off loopback there must be a
/// certificate or a proxy.
pub struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    /// Binds the address in the settings, and writes back the port if the system chose it.
    ///
    /// # Errors
    ///
    /// If the address is taken, the certificate unusable, or keys would travel in the clear.
    pub async fn bind(settings: &mut Settings) -> Result<Self> {
        let (tls, address) = (Self::check(settings)?, settings.listen);
        let refused =
            |cause| Error::setting("listen", format_args!("cannot listen on {address}: {cause}"));
        let socket = TcpListener::bind(address).await.map_err(refused)?;
        settings.listen = socket.local_addr().map_err(refused)?;
        Ok(Self { socket, tls })
    }

    /// All that can be told without binding. Returns the TLS to serve, if any.
    pub(crate) fn check(settings: &Settings) -> Result<Option<TlsAcceptor>> {
        let tls = match (&settings.tls_cert, &settings.tls_key) {
            (Some(chain), Some(key)) => {
                Some(iwant_http::tls_acceptor(chain, key, crypto_provider()).map_err(Error::new)?)
            }
            (Some(_), None) => return Err(Error::setting("tls_key", "is needed beside tls_cert")),
            (None, Some(_)) => return Err(Error::setting("tls_cert", "is needed beside tls_key")),
            (None, None) => None,
        };
        let address = settings.listen;
        if tls.is_none() && !settings.behind_proxy && !address.ip().is_loopback() {
            let problem = format!(
                "on {address} API keys would travel in the clear; set IWANT_TLS_CERT and \
                 IWANT_TLS_KEY, or pass --behind-proxy if a proxy ends TLS"
            );
            return Err(Error::setting("listen", problem));
        }
        Ok(tls)
    }

    /// Serves the application's router until `stop` completes, then finishes the requests in hand.
    pub async fn serve(self, app: &App, stop: impl Future<Output = ()>) {
        iwant_http::serve(self.socket, self.tls, app.router(), stop).await;
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Listener").field("socket", &self.socket).finish_non_exhaustive()
    }
}
