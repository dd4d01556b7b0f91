//! The REST route of each operation.

use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequestParts as _, RawPathParams, Request, State};
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::{MethodFilter, on};
use iwant_core::{Error, JsonObject, Result};
use iwant_service::Call;
use iwant_service::operation::{Method, Operation};
use serde_json::Value;

use crate::body::{read_bytes, read_json};
use crate::gate::Gate;
use crate::reply::{Failure, success};

pub(crate) fn routes(operations: &[Arc<Operation>]) -> Router<Arc<Gate>> {
    operations.iter().fold(Router::new(), |router, operation| {
        let Some((method, path)) = operation.route else { return router };
        let filter = match method {
            Method::Get => MethodFilter::GET,
            Method::Post => MethodFilter::POST,
            Method::Put => MethodFilter::PUT,
            Method::Delete => MethodFilter::DELETE,
        };
        let operation = operation.clone();
        let handler = move |State(gate): State<Arc<Gate>>, request: Request| async move {
            handle(&gate, &operation, method, request).await
        };
        router.route(path, on(filter, handler))
    })
}

async fn handle(
    gate: &Gate,
    operation: &Operation,
    method: Method,
    request: Request,
) -> Result<Response, Failure> {
    // A probe comes from an orchestrator, under any host name and at any rate.
    if operation.is_named("health") {
        return Ok(success(operation.call(Call::anonymous(), Value::Null).await?));
    }
    let (mut parts, body) = request.into_parts();
    let call = gate.admit(&parts).await?;
    // Before the body is read, so that a stranger cannot make us hold a batch.
    operation.access.check(&call)?;
    if operation.is_batch() {
        let batch = read_bytes(body, operation.body_limit()).await?;
        let _place = gate.take_place()?;
        return Ok(success(operation.call_with_batch(call, batch.into()).await?));
    }
    let mut arguments = match method {
        Method::Post | Method::Put => read_json(body, operation.body_limit()).await?,
        Method::Get | Method::Delete => query_arguments(&parts).into(),
    };
    add_path_arguments(&mut parts, &mut arguments).await?;
    let _place = gate.take_place()?;
    Ok(success(operation.call(call, arguments).await?))
}

fn query_arguments(request: &Parts) -> JsonObject {
    url::form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes())
        .filter(|(name, _)| name != "api_key")
        .map(|(name, value)| (name.into_owned(), value.into()))
        .collect()
}

async fn add_path_arguments(request: &mut Parts, arguments: &mut Value) -> Result<()> {
    let parameters = RawPathParams::from_request_parts(request, &()).await;
    let parameters =
        parameters.map_err(|_| Error::invalid("path", "must be percent-encoded UTF-8"))?;
    if arguments.is_null() || arguments.is_object() {
        for (name, value) in &parameters {
            arguments[name] = value.into();
        }
    }
    Ok(())
}
