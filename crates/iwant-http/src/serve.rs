//! Accepting connections: TLS, timeouts on slow clients, and a graceful stop.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::{self, PemObject as _};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutStream;
use tokio_rustls::TlsAcceptor;
use tower::ServiceExt as _;

/// For a handshake, for a request's head, and for a client to take any of a reply.
const PATIENCE: Duration = Duration::from_secs(15);
/// For requests in hand when the server stops. Orchestrators commonly wait 30 s.
const DRAIN: Duration = Duration::from_secs(20);
const MAX_CONNECTIONS: usize = 4096;
const MAX_HEAD_BYTES: usize = 64 * 1024;

/// Why a certificate cannot be served.
#[derive(Debug, thiserror::Error)]
pub enum TlsError {
    /// A file is missing, or is not PEM.
    #[error("cannot read {} as a PEM {expected}: {cause}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What it should hold.
        expected: &'static str,
        /// What is wrong with it.
        cause: pem::Error,
    },
    /// The files do not make a pair.
    #[error("the TLS certificate and key cannot be used together: {0}")]
    Unusable(#[from] rustls::Error),
}

/// Loads a certificate chain and its key from PEM files.
///
/// # Errors
///
/// If a file is unreadable, or the two do not belong together.
pub fn tls_acceptor(
    chain: &Path,
    key: &Path,
    provider: Arc<CryptoProvider>,
) -> Result<TlsAcceptor, TlsError> {
    let unreadable = |path: &Path, expected| {
        let path = path.to_owned();
        move |cause| TlsError::Unreadable { path, expected, cause }
    };
    let certificates = CertificateDer::pem_file_iter(chain).and_then(Iterator::collect);
    let certificates = certificates.map_err(unreadable(chain, "certificate chain"))?;
    let key = PrivateKeyDer::from_pem_file(key).map_err(unreadable(key, "private key"))?;
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(certificates, key)?;
    Ok(Arc::new(config).into())
}

/// Serves until `stop` completes, then finishes the requests in hand.
pub async fn serve(
    mut listener: TcpListener,
    tls: Option<TlsAcceptor>,
    router: Router,
    stop: impl Future<Output = ()>,
) {
    let (connections, graceful) =
        (Arc::new(Semaphore::new(MAX_CONNECTIONS)), GracefulShutdown::new());
    let accept = async {
        while let Ok(place) = connections.clone().acquire_owned().await {
            // Axum's own accept waits out errors such as running short of file descriptors.
            let (stream, peer) = axum::serve::Listener::accept(&mut listener).await;
            stream.set_nodelay(true).ok();
            let (tls, router, watcher) = (tls.clone(), router.clone(), graceful.watcher());
            tokio::spawn(async move {
                let _place = place;
                match tls {
                    None => converse(stream, peer, router, watcher).await,
                    Some(tls) => {
                        if let Ok(Ok(stream)) = timeout(PATIENCE, tls.accept(stream)).await {
                            converse(stream, peer, router, watcher).await;
                        }
                    }
                }
            });
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    if timeout(DRAIN, graceful.shutdown()).await.is_err() {
        tracing::warn!("stopped with requests still in hand");
    }
}

async fn converse<S>(stream: S, peer: SocketAddr, router: Router, watcher: Watcher)
where
    S: AsyncRead + AsyncWrite + Send + 'static,
{
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(PATIENCE));
    let service = router.map_request(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        request
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(PATIENCE)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(service));
    if let Err(error) = pin!(watcher.watch(connection)).await {
        tracing::debug!(%error, "a connection ended early");
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};

    use super::*;

    /// What a client that sends `request` and then stalls has been told when it is cut off.
    async fn stall_after(request: &str) -> String {
        let read_body =
            async |body| crate::body::read_bytes(body, 100).await.map_err(crate::reply::Failure);
        let (mut client, server) = tokio::io::duplex(4096);
        let (peer, graceful) = (([127, 0, 0, 1], 1).into(), GracefulShutdown::new());
        client.write_all(request.as_bytes()).await.unwrap();
        converse(server, peer, Router::new().fallback(read_body), graceful.watcher()).await;
        let mut reply = String::new();
        client.read_to_string(&mut reply).await.unwrap();
        reply
    }

    #[tokio::test(start_paused = true)]
    async fn slow_clients_are_cut_off() {
        assert_eq!(stall_after("POST / HT").await, "");
        let reply = stall_after("POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n{").await;
        assert!(reply.contains("did not arrive within 10 s"), "{reply}");
    }
}
