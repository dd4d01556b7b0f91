//! What the server says of itself, without a key: its schemas and its OpenAPI document.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use iwant_service::operation::published_schemas;
use serde_json::{Value, json};

use crate::gate::Gate;
use crate::openapi;

pub(crate) fn routes() -> Router<Arc<Gate>> {
    let router = published_schemas().into_iter().fold(Router::new(), |router, (name, schema)| {
        router
            .route(&format!("/.well-known/iwantfyi/schemas/1.1/{name}"), get(async || Json(schema)))
    });
    ["/openapi.json", "/v1/openapi.json", "/api/v1/openapi.json"]
        .into_iter()
        .fold(router, |router, path| router.route(path, get(describe_routes)))
        .route("/", get(signpost))
}

async fn describe_routes(State(gate): State<Arc<Gate>>) -> Json<Value> {
    Json(openapi(gate.api.operations(), &link(&gate, "v1")))
}

async fn signpost(State(gate): State<Arc<Gate>>) -> Json<Value> {
    Json(json!({
        "name": "iwant",
        "mcp": link(&gate, "mcp"),
        "mcp_for_assistants": link(&gate, "mcp/chat"),
        "openapi": link(&gate, "openapi.json"),
        "capabilities": link(&gate, "v1/capabilities"),
    }))
}

fn link(gate: &Gate, path: &str) -> String {
    format!("{}/{path}", gate.policy.public_url.as_str().trim_end_matches('/'))
}
