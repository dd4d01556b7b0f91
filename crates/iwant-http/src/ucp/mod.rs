//! The Universal Commerce Protocol's profile, and its catalogue operations over REST and MCP.

mod mcp;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::post;
use iwant_core::{Error, ErrorKind, Result};
use iwant_service::operation::Operation;
use iwant_service::ucp::{BINDINGS, LOOKUP, SEARCH, VERSION};
use serde_json::{Value, json};

use crate::body::read_json;
use crate::gate::Gate;
use crate::reply::{failure, success};

pub(crate) fn routes(gate: &Gate) -> Router<Arc<Gate>> {
    let (mut router, mut operations) = (Router::new(), Vec::new());
    for operation in gate.api.operations() {
        let Some((_, path)) = BINDINGS.iter().find(|(name, _)| *name == operation.name) else {
            continue;
        };
        operations.push(operation.clone());
        let operation = operation.clone();
        let handler = move |State(gate): State<Arc<Gate>>, request: Request| async move {
            handle(&gate, &operation, request).await.map_or_else(|error| refusal(&error), success)
        };
        router = router.route(&format!("/ucp{path}"), post(handler));
    }
    router.route("/ucp/mcp", mcp::endpoint(operations))
}

/// The business profile. It claims the catalogue and nothing else.
pub(crate) fn profile(gate: &Gate) -> Value {
    let document = |path: &str| format!("https://ucp.dev/{VERSION}/{path}");
    let service = |transport: &str, path: &str, schema: &str| {
        json!({
            "version": VERSION, "transport": transport, "endpoint": gate.link(path),
            "spec": document("specification/overview"),
            "schema": document(&format!("services/shopping/{schema}")),
        })
    };
    let capability = |name: &str| {
        json!([{
            "version": VERSION,
            "spec": document(&format!("specification/shopping/catalog/{name}")),
            "schema": document(&format!("schemas/shopping/catalog_{name}.json")),
        }])
    };
    let services = [
        service("rest", "ucp", "rest.openapi.json"),
        service("mcp", "ucp/mcp", "mcp.openrpc.json"),
    ];
    json!({"ucp": {
        "version": VERSION,
        "services": {"dev.ucp.shopping": services},
        "capabilities": {SEARCH: capability("search"), LOOKUP: capability("lookup")},
        "payment_handlers": {},
    }})
}

async fn handle(gate: &Gate, operation: &Operation, request: Request) -> Result<String> {
    let (parts, body) = request.into_parts();
    let call = gate.admit(&parts).await?;
    operation.access.check(&call)?;
    let arguments = read_json(body, operation.body_limit()).await?;
    let _place = gate.take_place()?;
    operation.call(call, arguments).await
}

fn refusal(error: &Error) -> Response {
    let mut response = failure(error, &problem(error));
    // In UCP, 422 is about the caller's profile.
    if matches!(error.kind(), ErrorKind::InvalidParams | ErrorKind::TooLarge) {
        *response.status_mut() = StatusCode::BAD_REQUEST;
    }
    response
}

/// An error under UCP's names, beside our own `error_type` and `retryable`.
fn problem(error: &Error) -> Value {
    let mut problem = json!(error)["data"].take();
    problem["code"] = match error.kind() {
        ErrorKind::TooLarge => "request_too_large",
        kind => kind.error_type(),
    }
    .into();
    problem["content"] = error.message().into();
    if let Some(wait) = error.retry_after() {
        problem["retry_after"] = (wait.as_secs_f64().ceil() as u64).into();
    }
    problem
}
