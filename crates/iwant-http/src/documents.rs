//! What the server says of itself, without a key: its schemas, and a document for each protocol.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CACHE_CONTROL;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use iwant_service::operation::published_schemas;
use serde::Serialize;
use serde_json::{Value, json};

use crate::gate::Gate;
use crate::{a2a, openapi, ucp};

pub(crate) fn routes() -> Router<Arc<Gate>> {
    let router = published_schemas().into_iter().fold(Router::new(), |router, (name, schema)| {
        router
            .route(&format!("/.well-known/iwantfyi/schemas/1.1/{name}"), get(async || Json(schema)))
    });
    ["/openapi.json", "/v1/openapi.json", "/api/v1/openapi.json"]
        .into_iter()
        .fold(router, |router, path| router.route(path, get(describe_routes)))
        .route("/.well-known/agent-card.json", get(agent_card))
        .route("/.well-known/ucp", get(ucp_profile))
        .route("/", get(signpost))
}

async fn agent_card(State(gate): State<Arc<Gate>>) -> impl IntoResponse {
    cacheable(a2a::card(&gate))
}

async fn ucp_profile(State(gate): State<Arc<Gate>>) -> impl IntoResponse {
    cacheable(ucp::profile(&gate))
}

fn cacheable(document: impl Serialize) -> impl IntoResponse {
    ([(CACHE_CONTROL, "public, max-age=300")], Json(document))
}

async fn describe_routes(State(gate): State<Arc<Gate>>) -> Json<Value> {
    Json(openapi(gate.api.operations(), &gate.link("v1")))
}

async fn signpost(State(gate): State<Arc<Gate>>) -> Json<Value> {
    Json(json!({
        "name": "iwant",
        "mcp": gate.link("mcp"),
        "mcp_for_assistants": gate.link("mcp/chat"),
        "a2a": gate.link(".well-known/agent-card.json"),
        "ucp": gate.link(".well-known/ucp"),
        "openapi": gate.link("openapi.json"),
        "capabilities": gate.link("v1/capabilities"),
    }))
}
