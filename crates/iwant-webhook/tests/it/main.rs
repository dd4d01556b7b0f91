//! The sender against a receiver on loopback.

#![allow(clippy::unwrap_used)]

use std::sync::Arc;
use std::time::SystemTime;

use iwant_webhook::outbound::{AddressGuard, Roots, Sender, crypto_provider};
use iwant_webhook::{Failure, Request, TIMEOUT, Transport};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

const BODY: &str = r#"{"type":"want.matches"}"#;

struct Receiver {
    listener: TcpListener,
    acceptor: TlsAcceptor,
    roots: Roots,
}

impl Receiver {
    async fn new() -> Self {
        let own = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, own.cert.pem()).unwrap();
        let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
        let config = ServerConfig::builder_with_provider(crypto_provider())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![own.cert.der().clone()], key.into())
            .unwrap();
        Self {
            listener: TcpListener::bind("127.0.0.1:0").await.unwrap(),
            acceptor: Arc::new(config).into(),
            roots: Roots::from_pem_file(&file).unwrap(),
        }
    }

    fn url(&self, host: &str) -> url::Url {
        format!("https://{host}:{}/hook", self.listener.local_addr().unwrap().port())
            .parse()
            .unwrap()
    }

    async fn send_to(&self, host: &str, sender: &Sender) -> Result<u16, Failure> {
        let (url, now) = (self.url(host), SystemTime::now());
        sender.send(Request::signed(url, "want.matches", BODY.into(), "whsec_a", now)).await
    }

    /// Reads one request, and writes `reply`. The connection stays open while it is kept.
    async fn answer(&self, reply: &str) -> Option<(String, TlsStream<TcpStream>)> {
        let mut stream =
            self.acceptor.accept(self.listener.accept().await.unwrap().0).await.ok()?;
        let mut request = Vec::new();
        while !request.ends_with(BODY.as_bytes()) {
            request.push(stream.read_u8().await.unwrap());
        }
        stream.write_all(reply.as_bytes()).await.unwrap();
        Some((String::from_utf8(request).unwrap(), stream))
    }
}

fn sender(roots: &Roots) -> Sender {
    Sender::new(AddressGuard::allowing(["127.0.0.1/32".parse().unwrap()]), roots).unwrap()
}

#[tokio::test]
async fn a_delivery_carries_the_headers_and_follows_no_redirect() {
    let receiver = Receiver::new().await;
    let sender = sender(&receiver.roots);
    let reply = "HTTP/1.1 307 Moved\r\nlocation: /other\r\ncontent-length: 0\r\n\r\n";
    let (status, seen) =
        tokio::join!(receiver.send_to("localhost", &sender), receiver.answer(reply));
    assert_eq!(status, Ok(307));

    let (request, _) = seen.unwrap();
    let header = |name| request.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    assert_eq!(header("x-iwantfyi-event: "), "want.matches");
    assert_eq!(header("user-agent: "), "iwant.fyi-webhook/1.1");
    let signature = header("x-iwantfyi-signature: ");
    iwant_webhook::verify("whsec_a", signature, BODY.as_bytes(), SystemTime::now()).unwrap();
}

#[tokio::test]
async fn a_silent_receiver_times_out() {
    let receiver = Receiver::new().await;
    let sender = sender(&receiver.roots);
    let stay_silent = async {
        let open = receiver.answer("").await;
        tokio::time::pause();
        tokio::time::advance(TIMEOUT).await;
        open
    };
    let (status, _) = tokio::join!(receiver.send_to("localhost", &sender), stay_silent);
    assert_eq!(status, Err(Failure::Timeout));
}

#[tokio::test]
async fn an_unknown_authority_is_refused() {
    let receiver = Receiver::new().await;
    let sender = sender(&Receiver::new().await.roots);
    let (status, seen) = tokio::join!(receiver.send_to("localhost", &sender), receiver.answer(""));
    assert_eq!(status, Err(Failure::Tls));
    assert!(seen.is_none());
}

#[tokio::test]
async fn loopback_is_not_connected_to_by_address_or_by_name() {
    let receiver = Receiver::new().await;
    let sender = Sender::new(AddressGuard::default(), &receiver.roots).unwrap();
    assert_eq!(receiver.send_to("127.0.0.1", &sender).await, Err(Failure::PrivateAddress));

    // The resolver refuses on its own, as it must for a name that does not give itself away.
    let client = AddressGuard::default().protect(receiver.roots.client_builder().unwrap());
    let error = client.build().unwrap().get(receiver.url("localhost")).send().await.unwrap_err();
    assert!(format!("{error:?}").contains("PrivateAddress"), "{error:?}");
    assert!(receiver.listener.into_std().unwrap().accept().is_err());
}

#[test]
fn a_file_without_certificates_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = Roots::from_pem_file(&file).unwrap_err().to_string();
    assert!(error.starts_with(file.path().to_str().unwrap()) && error.contains("BEGIN"), "{error}");
}
