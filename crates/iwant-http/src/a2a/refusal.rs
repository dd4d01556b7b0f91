//! Failures in A2A's terms.

use a2a::{TypedDetail, error_reason};
use axum::http::StatusCode;
use axum::response::Response;
use iwant_core::{Error, ErrorKind};
use serde_json::{Value, json};

use crate::reply::{SERVER_ERROR, failure, success};

pub(super) enum Refusal {
    /// One of [`a2a::error_code`], with its cause and fix.
    Protocol(i32, &'static str),
    /// What any transport would be told.
    Ours(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Ours(error)
    }
}

impl Refusal {
    pub(super) fn into_response(self, id: &Value) -> Response {
        let envelope = |code: i32, message: &str, detail: TypedDetail| {
            let error = json!({"code": code, "message": message, "data": [detail]});
            json!({"jsonrpc": "2.0", "id": id, "error": error})
        };
        let error = match self {
            Self::Ours(error) => error,
            Self::Protocol(code, message) => {
                let detail =
                    TypedDetail::error_info(error_reason(code), a2a::PROTOCOL_DOMAIN, None);
                return success(envelope(code, message, detail).to_string());
            }
        };
        let kind = error.kind();
        let metadata = [
            ("error_type", Some(kind.error_type().to_owned())),
            ("retryable", Some(kind.is_retryable().to_string())),
            ("retry_after_ms", error.retry_after().map(|wait| wait.as_millis().max(1).to_string())),
        ];
        let metadata = metadata.into_iter().filter_map(|(name, text)| Some((name.into(), text?)));
        let reason = kind.error_type().to_uppercase();
        let detail = TypedDetail::error_info(reason, "iwant", Some(metadata.collect()));
        let code = match kind {
            ErrorKind::RateLimited | ErrorKind::UpstreamUnavailable => SERVER_ERROR,
            _ => kind.code(),
        };
        let mut response = failure(&error, &envelope(code, error.message(), detail));
        // Clients look to the status for a key, a wait or a size, and to the body for all else.
        if code != SERVER_ERROR && kind != ErrorKind::TooLarge {
            *response.status_mut() = StatusCode::OK;
        }
        response
    }
}
