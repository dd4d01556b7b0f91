//! What stands in front of the MCP library: admission, the looser requests that existing clients
//! send, and the error shape of §11 for the library's own refusals.

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse as _, Response};
use axum::routing::post;
use iwant_core::{Error, ErrorKind, Result, limits, text};
use iwant_service::{Access, Call};
use rmcp::ServerHandler;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;
use serde_json::{Value, json};

use super::check_batch;
use super::tools::{Dialect, Tools};
use crate::body::read_json;
use crate::gate::Gate;
use crate::reply::{rpc_failure, success};

pub(crate) type Transport<T> = StreamableHttpService<T, NeverSessionManager>;

pub(crate) fn transport<T: ServerHandler + Clone>(tools: T) -> Transport<T> {
    // Without sessions any server of a cluster can take any request. The gate checks hosts.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    Transport::new(move || Ok(tools.clone()), Arc::default(), config)
}

pub(crate) fn routes(gate: &Gate) -> Router<Arc<Gate>> {
    let endpoint = |dialect| {
        let tools = Tools::new(gate.api.clone(), dialect, Call::anonymous());
        let transport = Arc::new(transport(tools));
        post(async move |State(gate): State<Arc<Gate>>, request: Request| {
            let mut id = Value::Null;
            let response = handle(&gate, &transport, request, &mut id).await;
            response.unwrap_or_else(|error| rpc_failure(&id, &error))
        })
        .fallback(no_stream)
    };
    let (protocol, chat) = (endpoint(Dialect::Protocol), endpoint(Dialect::Chat));
    Router::new()
        .route("/mcp", protocol.clone())
        .route("/api/mcp", protocol)
        .route("/mcp/chat", chat.clone())
        .route("/api/mcp/chat", chat)
}

/// MCP has a server without streams or sessions answer `GET` and `DELETE` with 405.
pub(crate) async fn no_stream() -> Response {
    let error = Error::new(ErrorKind::InvalidRequest, "This MCP endpoint takes POST only.");
    (StatusCode::METHOD_NOT_ALLOWED, rpc_failure(&Value::Null, &error)).into_response()
}

/// Sets `id` as soon as it is known, so that a refusal can name the request.
async fn handle(
    gate: &Gate,
    transport: &Transport<Tools>,
    request: Request,
    id: &mut Value,
) -> Result<Response> {
    let (parts, body) = request.into_parts();
    let admitted = gate.admit(&parts).await;
    let message = read_json(body, limits::REQUEST_BYTES).await;
    *id = message.as_ref().map(id_of).unwrap_or_default();
    match (admitted?, message?) {
        (call, Value::Array(batch)) => handle_batch(gate, transport, parts, call, batch).await,
        (call, mut message) => {
            check_access(gate, &parts, &call, &mut message)?;
            forward(gate, transport, parts, call, &message).await
        }
    }
}

/// Answers the messages in turn. Each counts as a request.
async fn handle_batch(
    gate: &Gate,
    transport: &Transport<Tools>,
    parts: Parts,
    call: Call,
    mut batch: Vec<Value>,
) -> Result<Response> {
    // A request without the header is of 2025-03-26, the one version that has batches.
    if parts.headers.get("mcp-protocol-version").is_some_and(|version| version != "2025-03-26") {
        let message = "This version of MCP has no batches. Send each request on its own.";
        return Err(Error::new(ErrorKind::InvalidRequest, message));
    }
    check_batch(&batch)?;
    let checks: Vec<_> = batch.iter_mut().map(|it| check_access(gate, &parts, &call, it)).collect();
    let mut refusals = checks.iter().filter_map(|check| check.as_ref().err());
    if let Some(refusal) = refusals.find(|error| error.kind() != ErrorKind::InvalidRequest) {
        return Err(refusal.clone());
    }
    let mut replies = Vec::new();
    for (position, (message, check)) in batch.iter().zip(checks).enumerate() {
        let answer = async {
            check.and_then(|()| if position > 0 { gate.count(&call) } else { Ok(()) })?;
            forward(gate, transport, parts.clone(), call.clone(), message).await
        };
        let reply = answer.await.unwrap_or_else(|error| rpc_failure(&id_of(message), &error));
        let reply = to_bytes(reply.into_body(), usize::MAX).await.map_err(Error::internal)?;
        let is_notification = message.get("method").is_some() && message.get("id").is_none();
        if !is_notification {
            replies.push(String::from_utf8_lossy(&reply).into_owned());
        }
    }
    Ok(match replies.is_empty() {
        true => StatusCode::ACCEPTED.into_response(),
        false => success(format!("[{}]", replies.join(","))),
    })
}

pub(crate) fn id_of(message: &Value) -> Value {
    message.get("id").filter(|id| id.is_string() || id.is_number()).cloned().unwrap_or_default()
}

/// A caller is refused here, because clients start their sign-in on the HTTP status.
fn check_access(gate: &Gate, request: &Parts, call: &Call, message: &mut Value) -> Result<()> {
    if let Some(tool) = complete(message)?.and_then(|name| gate.api.tool(&name).ok()) {
        tool.access.check(call)?;
    }
    if gate.policy.oauth.is_some() && must_sign_in(gate, request) {
        call.identity.clone()?;
    }
    Ok(())
}

pub(crate) async fn forward(
    gate: &Gate,
    transport: &Transport<impl ServerHandler>,
    mut parts: Parts,
    call: Call,
    message: &Value,
) -> Result<Response> {
    parts.extensions.insert(call);
    parts.extensions.insert(tracing::Span::current());
    parts
        .headers
        .insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    parts.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    parts.headers.entry(header::HOST).or_insert(HeaderValue::from_static("localhost"));

    let _place = gate.take_place()?;
    let response =
        transport.handle(Request::from_parts(parts, Body::from(message.to_string()))).await;
    with_error_taxonomy(response.map(Body::new)).await
}

/// MCP has a bad token refused whatever it asks for. And an assistant signs its user in while it
/// connects, so on its endpoint that is challenged too, unless searching needs no key.
fn must_sign_in(gate: &Gate, request: &Parts) -> bool {
    let is_search_open =
        gate.api.tool("search").is_ok_and(|search| search.access == Access::Public);
    request.headers.contains_key(header::AUTHORIZATION)
        || (request.uri.path().ends_with("/chat") && !is_search_open)
}

/// Fills in what a loose client leaves out, and returns the name of the tool that may be meant.
pub(crate) fn complete(message: &mut Value) -> Result<Option<String>> {
    let invalid = |problem| Error::new(ErrorKind::InvalidRequest, problem);
    let Some(fields) = message.as_object_mut() else {
        return Err(invalid("A JSON-RPC request is an object."));
    };
    let is_bare = !fields.contains_key("jsonrpc");
    if *fields.entry("jsonrpc").or_insert("2.0".into()) != "2.0" {
        return Err(invalid("jsonrpc: must be \"2.0\""));
    }
    let method = fields.get("method").and_then(Value::as_str).map(str::to_owned);
    let method = method.ok_or_else(|| invalid("method: is required, as a string"))?;
    // §18 prints its calls without an envelope, and their sender still expects an answer.
    if is_bare {
        fields.entry("id").or_insert(0.into());
    }
    if fields.get("id").is_some_and(|id| !id.is_string() && !id.is_i64()) {
        return Err(invalid("id: must be a string or a whole number"));
    }
    if method != "tools/call" {
        return Ok(Some(method));
    }
    if let Some(arguments) = message.pointer_mut("/params/arguments")
        && let Some(Ok(inner @ Value::Object(_))) = arguments.as_str().map(serde_json::from_str)
    {
        *arguments = inner;
    }
    Ok(message.pointer("/params/name").and_then(Value::as_str).map(str::to_owned))
}

/// The library refuses in plain text, or with an error that lacks `error_type` and `retryable`.
async fn with_error_taxonomy(response: Response) -> Result<Response> {
    #[derive(Deserialize)]
    struct Reply {
        #[serde(default)]
        id: Value,
        error: Option<Value>,
    }

    let (mut parts, body) = response.into_parts();
    let mut body = to_bytes(body, usize::MAX).await.map_err(Error::internal)?;
    match serde_json::from_slice(&body) {
        Ok(Reply { id, error: Some(mut error) }) if error.pointer("/data/error_type").is_none() => {
            let kind = Error::deserialize(json!({"code": error["code"], "message": ""}));
            let kind = kind.map_or(ErrorKind::Internal, |error| error.kind());
            if !error["data"].is_object() {
                error["data"] = json!({});
            }
            error["data"]["error_type"] = kind.error_type().into();
            error["data"]["retryable"] = kind.is_retryable().into();
            body = json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string().into();
            parts.headers.remove(header::CONTENT_LENGTH);
        }
        Err(_) if !parts.status.is_success() => {
            let cause = text::excerpt(&String::from_utf8_lossy(&body), 300);
            let is_ours = parts.status.is_server_error();
            return Err(if is_ours {
                Error::internal(cause)
            } else {
                Error::new(ErrorKind::InvalidRequest, cause)
            });
        }
        _ => {}
    }
    Ok(Response::from_parts(parts, body.into()))
}
