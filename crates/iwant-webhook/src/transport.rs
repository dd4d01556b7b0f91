use std::time::Duration;

use async_trait::async_trait;
use url::Url;

/// How long a receiver has to answer, from the start of connecting (§16.4).
pub const TIMEOUT: Duration = Duration::from_secs(5);

/// One attempt at a delivery.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// The receiver.
    pub url: Url,
    /// The value of [`EVENT_HEADER`](crate::EVENT_HEADER).
    pub event_type: &'static str,
    /// The value of [`SIGNATURE_HEADER`](crate::SIGNATURE_HEADER).
    pub signature: String,
    /// The JSON that was signed.
    pub body: String,
}

impl Request {
    /// Signs a body that is sent at `now`.
    pub fn signed(
        url: Url,
        event_type: &'static str,
        body: String,
        secret: &str,
        now: std::time::SystemTime,
    ) -> Self {
        Self { url, event_type, signature: crate::sign(secret, body.as_bytes(), now), body }
    }
}

/// Why no answer came. The words are shown to the watch's owner, so they hold no address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The guard refused the address.
    #[error(
        "the host is a private or local address; use a public one, or have the server's operator \
         list its network in IWANT_OUTBOUND_ALLOW"
    )]
    PrivateAddress,
    /// The name has no address.
    #[error("the host's name could not be resolved")]
    UnknownHost,
    /// The certificate or the handshake was refused.
    #[error("TLS failed; the certificate must be valid for the host, and from a trusted authority")]
    Tls,
    /// The connection was refused or broke.
    #[error("the connection failed")]
    Connection,
    /// [`TIMEOUT`] passed.
    #[error("no answer came within 5 seconds")]
    Timeout,
}

/// Carries deliveries to their receivers.
#[async_trait]
pub trait Transport: Send + Sync {
    /// Refuses a URL whose text already shows that nothing will be sent to it.
    fn admit(&self, url: &Url) -> Result<(), Failure>;

    /// Makes one attempt of at most [`TIMEOUT`], and returns the status of the answer.
    async fn send(&self, request: Request) -> Result<u16, Failure>;
}
