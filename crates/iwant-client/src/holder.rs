//! The forwarder's way to other servers.

use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{ErrorKind, text};
use iwant_offer::HolderClient;
use iwant_webhook::outbound::Roots;
use serde_json::Value;
use url::Url;

use crate::wire::{Reply, is_confidential};
use crate::{Client, Error, Result};

const TIMEOUT: Duration = Duration::from_secs(10);

/// A server that holds offers, as a forwarder reaches it.
#[derive(Debug)]
pub struct RemoteHolder {
    host: String,
    client: Client,
    http: reqwest::Client,
    descriptor_url: Url,
}

impl RemoteHolder {
    /// The holder with this MCP endpoint and this descriptor. Nothing is sent yet.
    ///
    /// # Errors
    ///
    /// [`Error::Usage`] if a person's message would travel in the clear.
    pub fn new(mcp_url: Url, descriptor_url: Url, roots: &Roots) -> Result<Self> {
        let host = mcp_url.host_str().unwrap_or_default().to_owned();
        if !is_confidential(&mcp_url) || !is_confidential(&descriptor_url) {
            return Err(Error::Usage(format!("the addresses of {host} must be https")));
        }
        let http = roots.client_builder().map_err(|error| Error::Usage(error.to_string()))?;
        // A redirect would take that message to a server that the operator never named.
        let http = http.redirect(reqwest::redirect::Policy::none()).no_proxy().timeout(TIMEOUT);
        let http = http.build().map_err(Error::transport)?;
        let client = Client::builder(mcp_url).exact_endpoint().http_client(http.clone());
        Ok(Self { host, client: client.timeout(TIMEOUT).retries(0).build()?, http, descriptor_url })
    }

    /// The cause is logged, so it leaves out the holder's own words, which may quote the message.
    fn unavailable(&self, error: &Error) -> iwant_core::Error {
        let cause =
            error.kind().map_or_else(|| error.to_string(), |kind| kind.error_type().to_owned());
        iwant_core::Error::unavailable(format_args!("the holder {}: {cause}", self.host))
    }
}

#[async_trait]
impl HolderClient for RemoteHolder {
    async fn descriptor(&self) -> iwant_core::Result<Value> {
        match Reply::fetch(self.http.get(self.descriptor_url.clone())).await {
            Ok(reply) if reply.status == reqwest::StatusCode::NOT_FOUND => Ok(Value::Null),
            reply => reply.and_then(Reply::into_json).map_err(|error| self.unavailable(&error)),
        }
    }

    async fn call(&self, tool: &str, arguments: Value, is_test: bool) -> iwant_core::Result<Value> {
        let client = if is_test { &self.client.for_tests() } else { &self.client };
        client.call(tool, arguments).await.map_err(|error| match error.kind() {
            // The agent needs these words to rephrase.
            Some(ErrorKind::InvalidParams | ErrorKind::InvalidRequest) => iwant_core::Error::new(
                ErrorKind::InvalidParams,
                format!(
                    "The offer's own server refused it: {:?}",
                    text::excerpt(&error.to_string(), 300)
                ),
            ),
            _ => self.unavailable(&error),
        })
    }
}
