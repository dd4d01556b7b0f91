//! Single exchanges over HTTP and MCP, shared with the live sources and the conformance suite.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use iwant_core::text::is_loopback;
use iwant_core::{ErrorKind, limits};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use reqwest::{RequestBuilder, StatusCode};
use serde_json::{Value, json};
use url::Url;

use crate::{Error, Result};

const MCP_VERSION: &str = "2025-06-18";
const SESSION_HEADER: &str = "mcp-session-id";
const VERSION_HEADER: &str = "mcp-protocol-version";

/// A reply, read whole.
#[derive(Clone, Debug)]
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// The body, or of an event stream the JSON-RPC response in it. Null if it is not JSON.
    pub body: Value,
}

impl Reply {
    /// Sends a request, and reads at most [`limits::REPLY_BYTES`] of the reply.
    pub async fn fetch(request: RequestBuilder) -> Result<Self> {
        let mut response = request.send().await.map_err(Error::transport)?;
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        let mut reply = Self { status, headers, body: Value::Null };
        let is_stream = reply.header(CONTENT_TYPE.as_str()).starts_with("text/event-stream");
        let (mut bytes, mut events) = (Vec::new(), Events::default());
        let mut size = 0;
        while let Some(chunk) = response.chunk().await.map_err(Error::transport)? {
            size += chunk.len();
            if size > limits::REPLY_BYTES {
                return Err(Error::Unreadable("it is over the limit of 8 MiB".into()));
            }
            if !is_stream {
                bytes.extend_from_slice(&chunk);
            } else if let Some(body) = events.response_in(&chunk) {
                return Ok(Self { body, ..reply });
            }
        }
        reply.body = serde_json::from_slice(&bytes).unwrap_or_default();
        Ok(reply)
    }

    /// A header's text, or the empty text.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    /// The body, unless the reply is a failure.
    pub fn into_json(self) -> Result<Value> {
        let wait = self.header(RETRY_AFTER.as_str()).parse().ok().map(Duration::from_secs);
        if let Some(error) = Error::from_object(&self.body["error"]) {
            return Err(error.or_retry_after(wait));
        }
        let kind = match self.status.as_u16() {
            200..300 if self.body.is_object() => return Ok(self.body),
            200..300 => return Err(Error::Unreadable("it is not a JSON object".into())),
            // A gateway gave up on the server, which may have acted all the same.
            502 | 504 => return Err(Error::NoReply(format!("HTTP {}", self.status))),
            401 => ErrorKind::Unauthorized,
            403 => ErrorKind::Forbidden,
            404 => ErrorKind::MethodNotFound,
            429 => ErrorKind::RateLimited,
            503 => ErrorKind::UpstreamUnavailable,
            500.. => ErrorKind::Internal,
            _ => ErrorKind::InvalidRequest,
        };
        let message = format!("the server answered HTTP {}", self.status);
        Err(Error::from_kind(kind, &message).or_retry_after(wait))
    }

    /// What a tool returned, unless the reply is a failure.
    pub fn into_tool_result(self) -> Result<Value> {
        let mut result = self.into_json()?["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap_or_default().to_owned();
        let parsed = || serde_json::from_str::<Value>(&text).unwrap_or_default();
        if result["isError"] == true {
            let worded = || Error::from_kind(ErrorKind::InvalidParams, &text);
            return Err(Error::from_object(&parsed()["error"]).unwrap_or_else(worded));
        }
        let structured = result.get_mut("structuredContent").map(Value::take);
        let found = structured.filter(Value::is_object).or_else(|| Some(parsed()));
        found
            .filter(Value::is_object)
            .ok_or_else(|| Error::Unreadable("the result is not a JSON object".into()))
    }
}

/// Finds the JSON-RPC response in an event stream, which a server may keep open after it.
#[derive(Default)]
struct Events {
    line: Vec<u8>,
    data: Vec<u8>,
}

impl Events {
    fn response_in(&mut self, chunk: &[u8]) -> Option<Value> {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(piece);
            if !piece.ends_with(b"\n") {
                break;
            }
            let line = std::mem::take(&mut self.line);
            if let Some(data) = line.strip_prefix(b"data:") {
                self.data.extend_from_slice(data);
            } else if line.trim_ascii().is_empty()
                && let Ok(message) =
                    serde_json::from_slice::<Value>(&std::mem::take(&mut self.data))
                && message.get("result").or(message.get("error")).is_some()
            {
                return Some(message);
            }
        }
        None
    }
}

/// An MCP endpoint on streamable HTTP.
#[derive(Debug)]
pub struct Mcp {
    http: reqwest::Client,
    url: Url,
    timeout: Duration,
    /// What `initialize` settled, as the headers that later requests carry.
    session: Mutex<HeaderMap>,
    next_id: AtomicU64,
}

impl Mcp {
    pub fn new(http: reqwest::Client, url: Url, timeout: Duration) -> Self {
        Self { http, url, timeout, session: Mutex::default(), next_id: 1.into() }
    }

    /// Sends a request. Most servers keep no sessions, so one is opened only when they ask.
    pub async fn request(
        &self,
        method: &str,
        params: &Value,
        headers: &HeaderMap,
    ) -> Result<Reply> {
        let session = self.session();
        let reply = self.post(self.message(method, params), headers, session.clone()).await?;
        let lacks_session = match reply.status.as_u16() {
            400 | 422 => reply.body.pointer("/error/data/error_type").is_none(),
            404 => session.contains_key(SESSION_HEADER),
            _ => false,
        };
        if lacks_session && self.initialize(headers).await?.body.get("result").is_some() {
            return self.post(self.message(method, params), headers, self.session()).await;
        }
        Ok(reply)
    }

    /// Shakes hands, and returns the reply to `initialize`.
    pub async fn initialize(&self, headers: &HeaderMap) -> Result<Reply> {
        let client = json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")});
        let params =
            json!({"protocolVersion": MCP_VERSION, "capabilities": {}, "clientInfo": client});
        let reply =
            self.post(self.message("initialize", &params), headers, HeaderMap::new()).await?;
        let version = reply.body["result"]["protocolVersion"].as_str();
        if let Some(version) = version.and_then(|version| version.parse().ok()) {
            let mut session = HeaderMap::new();
            session.insert(VERSION_HEADER, version);
            if let Some(id) = reply.headers.get(SESSION_HEADER) {
                session.insert(SESSION_HEADER, id.clone());
            }
            let done = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
            self.post(done, headers, session.clone()).await?;
            *self.session.lock().unwrap_or_else(PoisonError::into_inner) = session;
        }
        Ok(reply)
    }

    fn session(&self) -> HeaderMap {
        self.session.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn message(&self, method: &str, params: &Value) -> Value {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
    }

    async fn post(&self, message: Value, headers: &HeaderMap, session: HeaderMap) -> Result<Reply> {
        let request = self.http.post(self.url.clone()).timeout(self.timeout).json(&message);
        let request = request.header(ACCEPT, "application/json, text/event-stream");
        Reply::fetch(request.headers(headers.clone()).headers(session)).await
    }
}

/// Where a server has its two transports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Addresses {
    pub mcp: Url,
    rest: Url,
}

impl Addresses {
    /// Takes a server's address, or that of its `/mcp` or `/v1`.
    pub fn of(address: &str) -> Result<Self> {
        let url = Url::parse(address.trim()).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            Error::Usage(
                "the server's address must be a full URL, such as https://shop.example".into(),
            )
        })?;
        let path = format!("{}/", url.path().trim_end_matches('/'));
        let with_path = |path: &str| {
            let mut url = url.clone();
            url.set_path(path);
            url
        };
        let (root, mcp) = match path.rsplit_once("/mcp/") {
            Some((root, _)) => (root, url.clone()),
            None => {
                let root = path.strip_suffix("/v1/").unwrap_or(path.trim_end_matches('/'));
                (root, with_path(&format!("{root}/mcp")))
            }
        };
        Ok(Self { mcp, rest: with_path(&format!("{root}/v1")) })
    }

    /// A route below `/v1`. Each segment is escaped.
    pub fn rest(&self, segments: &[&str]) -> Url {
        let mut url = self.rest.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.extend(segments);
        }
        url
    }
}

/// Whether a secret may be sent there (§14): over TLS, or without leaving the machine.
pub fn is_confidential(url: &Url) -> bool {
    url.scheme() == "https" || is_loopback(url)
}

/// 128 random bits, in hexadecimal.
pub fn new_token() -> String {
    let bytes = ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new());
    hex::encode(bytes.expect("the system has no randomness").expose())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_of_a_servers_addresses_finds_both_transports() {
        for (given, mcp, rest) in [
            ("", "/mcp", "/v1"),
            ("/", "/mcp", "/v1"),
            ("/shop/", "/shop/mcp", "/shop/v1"),
            ("/api/v1", "/api/mcp", "/api/v1"),
            ("/api/mcp", "/api/mcp", "/api/v1"),
            ("/mcp/chat", "/mcp/chat", "/v1"),
        ] {
            let found = Addresses::of(&format!("https://shop.example{given}")).unwrap();
            assert_eq!((found.mcp.path(), found.rest.path()), (mcp, rest), "for {given:?}");
        }
        assert!(Addresses::of("localhost:8080").is_err());
    }

    #[test]
    fn a_response_is_found_however_the_stream_is_cut() {
        let stream =
            b": hi\r\n\r\ndata: {\"method\":\"log\"}\r\n\r\ndata: {\"result\":\ndata: 7}\n\n";
        for size in 1..stream.len() {
            let mut events = Events::default();
            let found = stream.chunks(size).find_map(|chunk| events.response_in(chunk));
            assert_eq!(found, Some(json!({"result": 7})), "in chunks of {size}");
        }
    }
}
