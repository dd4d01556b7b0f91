//! The two ways to a server: over HTTP, or within this process.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use reqwest::Method;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::{Value, json};

use crate::wire::{Addresses, Mcp, Reply};
use crate::{Error, Result};

/// A server in this process. `iwant_app::App::client` makes a client of one.
#[async_trait]
pub trait LocalServer: Send + Sync {
    /// Runs the operation of this name, and returns its result as JSON.
    async fn run(
        &self,
        operation: &str,
        arguments: Value,
        options: &CallOptions,
    ) -> iwant_core::Result<String>;
}

/// What a client says of each of its calls.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CallOptions {
    /// The end user that it acts for.
    pub user: Option<String>,
    /// Whether its interests are tests.
    pub is_test: bool,
}

/// An operation, and how it is reached over HTTP.
#[derive(Debug)]
pub(crate) struct Target<'a> {
    pub(crate) name: &'a str,
    /// Its method and its path below `/v1`, if it is not to be called as a tool. A `{name}` in
    /// the path is the argument of that name, and the other arguments are the query.
    pub(crate) route: Option<(Method, &'static str)>,
}

#[derive(Clone)]
pub(crate) enum Link {
    Http(Arc<Http>),
    Local(Arc<dyn LocalServer>),
}

pub(crate) struct Http {
    pub(crate) client: reqwest::Client,
    pub(crate) mcp: Mcp,
    pub(crate) addresses: Addresses,
    pub(crate) authorization: Option<HeaderValue>,
    pub(crate) timeout: Duration,
}

impl Link {
    /// Makes one attempt.
    pub(crate) async fn call(
        &self,
        target: &Target<'_>,
        arguments: &Value,
        options: &CallOptions,
    ) -> Result<Value> {
        match self {
            Self::Http(http) => http.call(target, arguments, http.headers(options)?).await,
            Self::Local(server) => {
                let json = server.run(target.name, arguments.clone(), options).await?;
                serde_json::from_str(&json).map_err(|error| Error::Unreadable(error.to_string()))
            }
        }
    }
}

impl Http {
    async fn call(
        &self,
        target: &Target<'_>,
        arguments: &Value,
        headers: HeaderMap,
    ) -> Result<Value> {
        let Some((method, path)) = &target.route else {
            let params = json!({"name": target.name, "arguments": arguments});
            return self.mcp.request("tools/call", &params, &headers).await?.into_tool_result();
        };
        let texts = arguments.as_object().into_iter().flatten();
        let (in_path, query): (Vec<_>, Vec<_>) = texts
            .filter_map(|(name, value)| Some((name, value.as_str()?)))
            .partition(|(name, _)| path.contains(&format!("{{{name}}}")));
        let filled = |segment: &'static str| {
            let argument = in_path.iter().find(|(name, _)| segment == format!("{{{name}}}"));
            argument.map_or(segment, |(_, value)| value)
        };
        let url = self.addresses.rest(&path.split('/').map(filled).collect::<Vec<_>>());
        let request = self.client.request(method.clone(), url).query(&query);
        Reply::fetch(request.timeout(self.timeout).headers(headers)).await?.into_json()
    }

    fn headers(&self, options: &CallOptions) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        if let Some(authorization) = &self.authorization {
            headers.insert("authorization", authorization.clone());
        }
        if let Some(user) = &options.user {
            headers.insert("x-iwant-user", secret_header("x-iwant-user", user)?);
        }
        if options.is_test {
            headers.insert("x-isto-test", HeaderValue::from_static("1"));
        }
        Ok(headers)
    }
}

pub(crate) fn secret_header(name: &str, value: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_bytes(value.as_bytes())
        .map_err(|_| Error::Usage(format!("the {name} header cannot hold a control character")))?;
    value.set_sensitive(true);
    Ok(value)
}
