//! Accepting connections: TLS, timeouts on slow clients, and a graceful stop.

use std::borrow::BorrowMut;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::{self, PemObject as _};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutStream;
use tokio_rustls::TlsAcceptor;
use tokio_util::io::InspectReader;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt as _;

use crate::connections::{Connections, PATIENCE, Place};

/// For requests in hand when the server stops. Orchestrators commonly wait 30 s.
const DRAIN: Duration = Duration::from_secs(20);
const MOST_CONNECTIONS: u32 = 4096;
/// The rest of the open files are for webhooks, the database and the index.
const FILES_PER_CONNECTION: u32 = 3;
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

/// Serves until `stop` completes, then finishes the requests in hand. It raises the process's
/// limit on open files, as far as it needs to and may.
pub async fn serve(
    mut listener: impl BorrowMut<TcpListener>,
    tls: Option<TlsAcceptor>,
    router: Router,
    stop: impl Future<Output = ()>,
) {
    let closing = CancellationToken::new();
    let _close_when_dropped = closing.drop_guard_ref();
    let connections = Connections::new(most_connections(), closing.clone());
    let accept = async {
        for number in 0.. {
            // Axum's own accept waits out errors such as running short of file descriptors.
            let (stream, peer) = axum::serve::Listener::accept(listener.borrow_mut()).await;
            stream.set_nodelay(true).ok();
            let (place, tls, router) =
                (connections.admit(number).await, tls.clone(), router.clone());
            tokio::spawn(async move {
                let Some(tls) = tls else { return converse(stream, peer, router, place).await };
                let handshake = tokio::select! {
                    handshake = timeout(PATIENCE, tls.accept(stream)) => handshake,
                    () = place.activity.dismissed() => return,
                };
                if let Ok(Ok(stream)) = handshake {
                    converse(stream, peer, router, place).await;
                }
            });
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    closing.cancel();
    if timeout(DRAIN, connections.all_closed()).await.is_err() {
        tracing::warn!("stopped with requests still in hand");
    }
}

fn most_connections() -> u32 {
    let wanted = MOST_CONNECTIONS * FILES_PER_CONNECTION;
    let files = rlimit::increase_nofile_limit(wanted.into()).ok();
    files.and_then(|files| files.try_into().ok()).unwrap_or(wanted).min(wanted)
        / FILES_PER_CONNECTION
}

async fn converse<S>(stream: S, peer: SocketAddr, router: Router, place: Place)
where
    S: AsyncRead + AsyncWrite + Send + 'static,
{
    let activity = &place.activity;
    let mut stream = TimeoutStream::new(InspectReader::new(stream, |_| activity.bytes_arrived()));
    stream.set_write_timeout(Some(PATIENCE));
    let service = service_fn(|mut request: Request<Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        Arc::clone(activity).answering(router.clone().oneshot(request))
    });
    // hyper's own timeout would count the wait for a request as time spent on its head.
    let connection = http1::Builder::new()
        .header_read_timeout(None)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(Box::pin(stream)), service);
    let mut connection = pin!(connection);
    let outcome = tokio::select! {
        biased;
        outcome = connection.as_mut() => outcome,
        () = activity.dismissed() => {
            // hyper would wait for the rest of it.
            if activity.is_reading_head() {
                return;
            }
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = outcome {
        tracing::debug!(%error, "a connection ended early");
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _, DuplexStream};
    use tokio::time::Instant;

    use super::*;

    const REQUEST: &str = "GET / HTTP/1.1\r\n\r\n";

    async fn connect(connections: &Arc<Connections>, number: u64, request: &str) -> DuplexStream {
        let read_body =
            async |body| crate::body::read_bytes(body, 100).await.map_err(crate::reply::Failure);
        let (mut client, server) = tokio::io::duplex(4096);
        client.write_all(request.as_bytes()).await.unwrap();
        let (peer, place) = (([127, 0, 0, 1], 1).into(), connections.admit(number).await);
        tokio::spawn(converse(server, peer, Router::new().fallback(read_body), place));
        client
    }

    /// What a client has been told when it is cut off, and after how many seconds that is.
    async fn until_closed(mut client: DuplexStream) -> (String, u64) {
        let (began, mut reply) = (Instant::now(), String::new());
        client.read_to_string(&mut reply).await.unwrap();
        (reply, began.elapsed().as_secs())
    }

    #[tokio::test(start_paused = true)]
    async fn slow_clients_are_cut_off_and_idle_ones_much_later() {
        let connections = Connections::new(9, CancellationToken::new());
        let stall_after =
            async |request| until_closed(connect(&connections, 0, request).await).await;
        assert_eq!(stall_after("POST / HT").await, (String::new(), 15));
        let (reply, _) = stall_after("POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n{").await;
        assert!(reply.contains("did not arrive within 10 s"), "{reply}");
        assert_eq!(stall_after(REQUEST).await.1, 620);

        let mut client = connect(&connections, 0, REQUEST).await;
        tokio::time::sleep(Duration::from_secs(100)).await;
        client.write_all(b"GET / HT").await.unwrap();
        assert_eq!(until_closed(client).await.1, 15);
    }

    #[tokio::test(start_paused = true)]
    async fn the_longest_idle_connection_makes_way_and_a_busy_one_never() {
        let connections = Connections::new(2, CancellationToken::new());
        let mut busy =
            connect(&connections, 0, "POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\n").await;
        let idle = connect(&connections, 1, "").await;
        let began = Instant::now();
        let mut newcomer = connect(&connections, 2, REQUEST).await;
        assert!(began.elapsed() < Duration::from_secs(1));
        assert_eq!(until_closed(idle).await, (String::new(), 0));

        busy.write_all(b"{}").await.unwrap();
        for client in [&mut busy, &mut newcomer] {
            let mut status = [0; 12];
            client.read_exact(&mut status).await.unwrap();
            assert_eq!(&status, b"HTTP/1.1 200");
        }
    }
}
