//! The forwarder's way to other servers.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_client::Client;
use iwant_client::wire::{Reply, is_confidential};
use iwant_core::{ErrorKind, text};
use iwant_service::interests::{Holder, HolderClient};
use serde_json::Value;
use url::Url;

use super::HolderSettings;
use crate::error::Doing as _;
use crate::{Base, Error, Result};

const TIMEOUT: Duration = Duration::from_secs(10);
const SETTING: &str = "interests.holders";

pub(super) fn connect_all(base: &Base) -> Result<Vec<Holder>> {
    let listed = &base.settings.interests.holders;
    if listed.is_empty() {
        return Ok(Vec::new());
    }
    // A redirect would take a person's message to a server that the operator never named.
    let http = base
        .roots()?
        .client_builder()
        .doing("set up TLS")?
        .redirect(reqwest::redirect::Policy::none());
    let http = http.no_proxy().timeout(TIMEOUT).build().doing("set up the client for holders")?;
    listed.iter().map(|holder| connect(holder, &http)).collect()
}

fn connect(settings: &HolderSettings, http: &reqwest::Client) -> Result<Holder> {
    let (host, (mcp_url, descriptor_url)) = (settings.host.to_string(), settings.addresses());
    if !is_confidential(&mcp_url) || !is_confidential(&descriptor_url) {
        return Err(Error::setting(SETTING, format_args!("the addresses of {host} must be https")));
    }
    let client = Client::builder(mcp_url)
        .exact_endpoint()
        .http_client(http.clone())
        .timeout(TIMEOUT)
        .retries(0);
    let client =
        client.build().map_err(|cause| Error::setting(SETTING, format_args!("{host}: {cause}")))?;
    let remote = Remote { host: host.clone(), client, http: http.clone(), descriptor_url };
    Ok(Holder { host, has_asked: settings.has_asked(), client: Arc::new(remote) })
}

#[derive(Debug)]
struct Remote {
    host: String,
    client: Client,
    http: reqwest::Client,
    descriptor_url: Url,
}

#[async_trait]
impl HolderClient for Remote {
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

impl Remote {
    /// The cause is logged, so it leaves out the holder's own words, which may quote the message.
    fn unavailable(&self, error: &iwant_client::Error) -> iwant_core::Error {
        let cause =
            error.kind().map_or_else(|| error.to_string(), |kind| kind.error_type().to_owned());
        iwant_core::Error::unavailable(format_args!("the holder {}: {cause}", self.host))
    }
}
