use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use iwant_webhook::outbound::Roots;
use url::Url;

/// A run of the checks against one server.
#[must_use]
pub struct Suite {
    pub(crate) address: String,
    pub(crate) key: Option<String>,
    pub(crate) roots: Roots,
    pub(crate) query: Option<String>,
    pub(crate) offer_url: Option<Url>,
    pub(crate) receiver: Option<(Url, SocketAddr)>,
    pub(crate) wait: Duration,
}

impl Suite {
    /// `address` is the server's root, or its MCP endpoint.
    pub fn new(address: impl Into<String>) -> Self {
        Self {
            address: address.into(),
            key: None,
            roots: Roots::default(),
            query: None,
            offer_url: None,
            receiver: None,
            wait: Duration::from_secs(60),
        }
    }

    /// An agent's key. Without one, the checks that need it are skipped.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// The authorities to trust.
    pub fn roots(self, roots: Roots) -> Self {
        Self { roots, ..self }
    }

    /// Words for which the server has several matches. Without them, common goods are tried.
    pub fn query(self, words: impl Into<String>) -> Self {
        Self { query: Some(words.into()), ..self }
    }

    /// An offer that can receive an interest.
    pub fn offer_url(self, url: Url) -> Self {
        Self { offer_url: Some(url), ..self }
    }

    /// Checks deliveries too. `url` must lead to `listen`, where the suite takes plain HTTP.
    pub fn receiver(self, url: Url, listen: SocketAddr) -> Self {
        Self { receiver: Some((url, listen)), ..self }
    }

    /// How long to wait for a delivery, and then for its retry. The default is a minute.
    pub fn wait(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }
}

impl fmt::Debug for Suite {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Suite").field("address", &self.address).finish_non_exhaustive()
    }
}
