//! The shapes of replies. Every failure on every route is the error object of §11.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use iwant_core::{Error, ErrorKind};
use serde_json::{Value, json};

/// JSON-RPC's code for any error of a server's own. A2A and UCP give our others other meanings.
pub(crate) const SERVER_ERROR: i32 = -32000;

/// A successful reply, from JSON that is already written.
pub(crate) fn success(json: String) -> Response {
    let headers = [(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")];
    (headers, json).into_response()
}

/// A failure of a REST route.
#[derive(Debug)]
pub(crate) struct Failure(pub(crate) Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        failure(&self.0, &json!({"error": self.0}))
    }
}

/// A failure of a JSON-RPC request, before it reached a tool.
pub(crate) fn rpc_failure(id: &Value, error: &Error) -> Response {
    failure(error, &json!({"jsonrpc": "2.0", "id": id, "error": error}))
}

/// A reply with this body, under the status and headers of an error.
pub(crate) fn failure(error: &Error, body: &Value) -> Response {
    let mut response = success(body.to_string());
    *response.status_mut() = StatusCode::from_u16(error.kind().http_status())
        .unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    response.extensions_mut().insert(error.clone());
    let headers = response.headers_mut();
    if let Some(wait) = error.retry_after() {
        headers.insert(header::RETRY_AFTER, (wait.as_secs_f64().ceil() as u64).max(1).into());
    }
    if error.kind() == ErrorKind::Unauthorized {
        headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}
