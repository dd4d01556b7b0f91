//! Requests to the cluster.

use std::time::Duration;

use iwant_core::{Error, Result, text};
use iwant_webhook::outbound::Roots;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const TIMEOUT: Duration = Duration::from_secs(30);
/// Well under the 100 MB that a cluster takes by default.
const BULK_BYTES: usize = 8 << 20;
/// The pauses before an overloaded cluster is tried again.
const BACKOFF_MILLIS: [u64; 5] = [50, 200, 500, 1000, 2000];

#[derive(Clone)]
pub(super) struct Client {
    http: reqwest::Client,
    /// It may hold credentials, which reqwest sends as basic authentication.
    root: Url,
}

#[derive(Deserialize)]
struct BulkReply {
    /// Each has one entry, under the name of its action.
    items: Vec<Map<String, Value>>,
}

impl Client {
    pub(super) fn new(root: Url, roots: &Roots) -> Result<Self> {
        let http = roots.client_builder().map_err(Error::internal)?.no_proxy();
        let http = http.connect_timeout(CONNECT_TIMEOUT).timeout(TIMEOUT).build();
        Ok(Self { http: http.map_err(Error::internal)?, root })
    }

    pub(super) fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.root.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.clear().extend(path);
        }
        self.http.request(method, url)
    }

    /// A cluster that balances its zones takes only an index with a copy for each of them, and
    /// tells their number by refusing any other.
    pub(super) async fn create_index(&self, name: &str, mut definition: Value) -> Result<()> {
        let create = |body: &Value| administer(self.request(Method::PUT, &[name]).json(body));
        let Err(refusal) = create(&definition).await else { return Ok(()) };
        let zones = refusal.detail().split_once("total awareness attributes [");
        match zones.and_then(|(_, rest)| rest.split_once(']')?.0.parse::<u32>().ok()) {
            Some(zones @ 1..) => definition["settings"]["number_of_replicas"] = (zones - 1).into(),
            _ => return Err(refusal),
        }
        create(&definition).await
    }

    /// Carries out actions, each given as its lines. Those that the cluster was too busy for are
    /// sent again.
    pub(super) async fn bulk(&self, alias: &str, mut actions: &[String]) -> Result<()> {
        while !actions.is_empty() {
            let mut bytes = 0;
            let fits = |action: &&String| {
                bytes += action.len();
                bytes <= BULK_BYTES
            };
            let (batch, rest) = actions.split_at(actions.iter().take_while(fits).count().max(1));
            let mut left = self.try_bulk(alias, batch.iter().map(String::as_str).collect()).await?;
            let mut pauses = BACKOFF_MILLIS.into_iter().map(Duration::from_millis);
            while !left.is_empty() {
                tokio::time::sleep(pauses.next().ok_or_else(|| failed("it stays overloaded"))?)
                    .await;
                left = self.try_bulk(alias, left).await?;
            }
            actions = rest;
        }
        Ok(())
    }

    /// Returns the actions to try again.
    async fn try_bulk<'a>(&self, alias: &str, actions: Vec<&'a str>) -> Result<Vec<&'a str>> {
        // Without require_alias, writing to an index that was deleted would make an unmapped one.
        let options =
            [("require_alias", "true"), ("filter_path", "items.*.status,items.*.error.type")];
        let request = self.request(Method::POST, &[alias, "_bulk"]).query(&options);
        let request = request.header("content-type", "application/x-ndjson").body(actions.concat());
        let reply = request.send().await.map_err(unreachable)?;
        if reply.status() == StatusCode::TOO_MANY_REQUESTS {
            return Ok(actions);
        }
        let BulkReply { items } = read(reply).await?;
        if items.len() != actions.len() {
            return Err(failed("a bulk reply does not account for every action"));
        }
        let mut left = Vec::new();
        for (action, outcome) in actions.into_iter().zip(items.iter().flat_map(Map::values)) {
            match outcome["status"].as_u64() {
                // A deletion of what is not there has no error. A conflict means a later change won.
                _ if outcome.get("error").is_none() => {}
                Some(409) => {}
                Some(429 | 500..) => left.push(action),
                _ => {
                    return Err(failed(format_args!(
                        "a listing was refused: {}",
                        outcome["error"]
                    )));
                }
            }
        }
        Ok(left)
    }
}

/// The reply to a request that must succeed.
pub(super) async fn send<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    read(request.send().await.map_err(unreachable)?).await
}

/// Sends a request about indexes or aliases. It holds nobody's words, so its refusal is told whole.
pub(super) async fn administer(request: RequestBuilder) -> Result<()> {
    let reply = request.send().await.map_err(unreachable)?;
    if reply.status().is_success() { Ok(()) } else { Err(refusal(reply, true).await) }
}

/// The reply to a request, or `None` if what it names is not there.
pub(super) async fn find<T: DeserializeOwned>(request: RequestBuilder) -> Result<Option<T>> {
    match request.send().await.map_err(unreachable)? {
        reply if reply.status() == StatusCode::NOT_FOUND => Ok(None),
        reply => read(reply).await.map(Some),
    }
}

async fn read<T: DeserializeOwned>(reply: reqwest::Response) -> Result<T> {
    if reply.status().is_success() {
        return reply.json().await.map_err(unreachable);
    }
    // Any other reason than a missing right may quote a Want's words, which stay out of the log.
    let is_about_rights = reply.status() == StatusCode::FORBIDDEN;
    Err(refusal(reply, is_about_rights).await)
}

async fn refusal(reply: reqwest::Response, tells_reason: bool) -> Error {
    let status = reply.status();
    let body: Value = reply.json().await.unwrap_or_default();
    let field = |name| text::excerpt(body["error"][name].as_str().unwrap_or_default(), 300);
    let reason = if tells_reason { format!(": {}", field("reason")) } else { String::new() };
    failed(format_args!("{status} {}{reason}", field("type")))
}

fn unreachable(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    failed(causes.last().unwrap_or(&error))
}

pub(super) fn failed(cause: impl std::fmt::Display) -> Error {
    Error::unavailable(format_args!("OpenSearch: {cause}"))
}
