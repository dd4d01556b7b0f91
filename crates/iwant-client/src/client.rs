use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use iwant_webhook::outbound::Roots;
use reqwest::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use crate::link::{CallOptions, Http, Link, LocalServer, Target, secret_header};
use crate::retry::{Repeat, Retry};
use crate::wire::{Addresses, Mcp, is_confidential};
use crate::{Error, Result};

/// A connection to one server. Clones share it.
#[derive(Clone)]
pub struct Client {
    link: Link,
    options: CallOptions,
    retry: Retry,
}

/// The settings of a [`Client`].
#[must_use]
pub struct ClientBuilder {
    address: String,
    is_endpoint: bool,
    key: Option<String>,
    http: Option<reqwest::Client>,
    timeout: Duration,
    retry: Retry,
}

impl ClientBuilder {
    /// The API key. It is sent only over TLS or to loopback (§14).
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Takes the address as the MCP endpoint itself, whatever its path.
    pub fn exact_endpoint(mut self) -> Self {
        self.is_endpoint = true;
        self
    }

    /// Sends through this client, for roots, proxies or a pool of your own.
    pub fn http_client(mut self, http: reqwest::Client) -> Self {
        self.http = Some(http);
        self
    }

    /// How long one attempt may take. The default is 30 seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// How often a call is repeated before its error is returned. The default is 3.
    pub fn retries(mut self, retries: u32) -> Self {
        self.retry.retries = retries;
        self
    }

    /// If the server asks for a longer wait, its error is returned. The default is a minute.
    pub fn longest_wait(mut self, wait: Duration) -> Self {
        self.retry.longest_wait = wait;
        self
    }

    /// Makes the client. Nothing is sent yet.
    ///
    /// # Errors
    ///
    /// [`Error::Usage`] if the address is no URL, or the key would travel in the clear.
    pub fn build(self) -> Result<Client> {
        let Self { address, is_endpoint, key, http, timeout, retry } = self;
        let addresses = Addresses::of(&address)?;
        let exact = Url::parse(&address).ok().filter(|_| is_endpoint);
        let endpoint = exact.unwrap_or_else(|| addresses.mcp.clone());
        if key.is_some() && !is_confidential(&endpoint) {
            return Err(Error::Usage(
                "a key may travel only over TLS; use an https address".into(),
            ));
        }
        let client = http.map_or_else(default_http_client, Ok)?;
        let mcp = Mcp::new(client.clone(), endpoint, timeout);
        let bearer =
            |key: String| secret_header("authorization", &format!("Bearer {}", key.trim()));
        let http =
            Http { client, mcp, addresses, authorization: key.map(bearer).transpose()?, timeout };
        Ok(Client { link: Link::Http(http.into()), options: CallOptions::default(), retry })
    }
}

fn default_http_client() -> Result<reqwest::Client> {
    let builder =
        Roots::default().client_builder().map_err(|error| Error::Usage(error.to_string()))?;
    let builder = builder.user_agent(concat!("iwant-client/", env!("CARGO_PKG_VERSION")));
    builder.redirect(reqwest::redirect::Policy::none()).build().map_err(Error::transport)
}

impl Client {
    /// Starts a client for the server at `address`: its root, or its MCP endpoint.
    pub fn builder(address: impl Into<String>) -> ClientBuilder {
        ClientBuilder {
            address: address.into(),
            is_endpoint: false,
            key: None,
            http: None,
            timeout: Duration::from_secs(30),
            retry: Retry { retries: 3, longest_wait: Duration::from_secs(60) },
        }
    }

    /// A client of a server in this process. No reply can be lost, so no call is repeated.
    pub fn in_process(server: Arc<dyn LocalServer>) -> Self {
        let retry = Retry { retries: 0, longest_wait: Duration::ZERO };
        Self { link: Link::Local(server), options: CallOptions::default(), retry }
    }

    /// The same connection, acting for one of an application's users (`X-IWant-User`).
    ///
    /// # Errors
    ///
    /// [`Error::Usage`] if the reference holds a control character.
    pub fn for_user(&self, reference: &str) -> Result<Self> {
        secret_header("x-iwant-user", reference)?;
        let mut client = self.clone();
        client.options.user = Some(reference.to_owned());
        Ok(client)
    }

    /// The same connection, with its interests marked as tests, which never reach a seller.
    #[must_use]
    pub fn for_tests(&self) -> Self {
        let mut client = self.clone();
        client.options.is_test = true;
        client
    }

    /// Calls any tool, and returns its result.
    ///
    /// The tool may not be idempotent, so the call is not repeated after a lost reply.
    ///
    /// # Errors
    ///
    /// The last failure, once it is not worth another attempt. So it is with every call.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        self.tool(tool, Repeat::Harmful, &arguments).await
    }

    pub(crate) async fn tool<T: DeserializeOwned>(
        &self,
        name: &str,
        repeat: Repeat,
        arguments: &(impl Serialize + Sync),
    ) -> Result<T> {
        self.send(Target { name, route: None }, repeat, json!(arguments)).await
    }

    /// For what a server may offer only as a route.
    pub(crate) async fn route<T: DeserializeOwned>(
        &self,
        name: &str,
        route: (Method, &'static str),
        repeat: Repeat,
        arguments: Value,
    ) -> Result<T> {
        self.send(Target { name, route: Some(route) }, repeat, arguments).await
    }

    async fn send<T: DeserializeOwned>(
        &self,
        target: Target<'_>,
        repeat: Repeat,
        arguments: Value,
    ) -> Result<T> {
        let attempt = || self.link.call(&target, &arguments, &self.options);
        let result = self.retry.run(repeat, attempt).await?;
        iwant_core::wire::with_paths(result).map_err(|error| Error::Unreadable(error.to_string()))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = match &self.link {
            Link::Http(http) => http.addresses.mcp.host_str(),
            Link::Local(_) => None,
        };
        formatter.debug_struct("Client").field("host", &host).finish_non_exhaustive()
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ClientBuilder").finish_non_exhaustive()
    }
}
