//! Metrics, liveness and readiness, for an address that only the operator's own systems reach.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use iwant_core::{Error, ErrorKind};
use iwant_service::monitor::Monitor;
use iwant_service::{Api, Call};
use serde_json::Value;

use crate::reply::{Failure, success};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The routes of the metrics address.
pub fn probes(api: Arc<Api>, monitor: Arc<Monitor>) -> Router {
    liveness()
        .route("/readyz", get(readiness).with_state(api))
        .route("/metrics", get(metrics).with_state(monitor))
}

/// What a process answers while it waits for its database: that it is alive, and nothing else.
pub fn unready() -> Router {
    liveness().fallback(async || {
        let message = "The server is waiting for its database. Try again shortly.";
        let error = Error::new(ErrorKind::UpstreamUnavailable, message);
        Failure(error.with_retry_after(Duration::from_secs(1)))
    })
}

/// It asks nothing of the store: restarting us would not mend a database that is down.
pub(crate) fn liveness() -> Router {
    Router::new().route("/livez", get(async || success(r#"{"status":"alive"}"#.into())))
}

async fn readiness(State(api): State<Arc<Api>>) -> Result<Response, Failure> {
    Ok(success(api.tool("health")?.call(Call::anonymous(), Value::Null).await?))
}

async fn metrics(State(monitor): State<Arc<Monitor>>) -> Result<impl IntoResponse, Failure> {
    Ok(([(header::CONTENT_TYPE, OPEN_METRICS)], monitor.metrics().await?))
}
