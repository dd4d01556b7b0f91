use std::fmt::Display;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A result whose failure can be told to the caller as it is.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The error taxonomy of §11, and the one table from it to JSON-RPC codes and HTTP statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The body is not JSON.
    ParseError,
    /// The request is JSON, but not a request.
    InvalidRequest,
    /// The body is over its size limit.
    TooLarge,
    /// No such tool or route.
    MethodNotFound,
    /// An argument is missing or wrong.
    InvalidParams,
    /// The resource does not exist, or belongs to someone else.
    NotFound,
    /// The key is missing, unknown or revoked.
    Unauthorized,
    /// The caller is known, but may not do this.
    Forbidden,
    /// The caller must slow down.
    RateLimited,
    /// The store, or every source, is down.
    UpstreamUnavailable,
    /// A fault of ours, whose detail is in the log alone.
    Internal,
}

impl ErrorKind {
    /// Kinds that share an `error_type` stand after the one that it is read back as.
    const ALL: [Self; 11] = [
        Self::ParseError,
        Self::InvalidRequest,
        Self::TooLarge,
        Self::MethodNotFound,
        Self::InvalidParams,
        Self::NotFound,
        Self::Unauthorized,
        Self::Forbidden,
        Self::RateLimited,
        Self::UpstreamUnavailable,
        Self::Internal,
    ];

    const fn row(self) -> (&'static str, i32, u16) {
        match self {
            Self::ParseError => ("parse_error", -32700, 400),
            Self::InvalidRequest => ("invalid_request", -32600, 400),
            Self::TooLarge => ("invalid_request", -32600, 413),
            Self::MethodNotFound => ("method_not_found", -32601, 404),
            Self::InvalidParams => ("invalid_params", -32602, 422),
            Self::NotFound => ("x_not_found", -32602, 404),
            Self::Unauthorized => ("unauthorized", -32000, 401),
            Self::Forbidden => ("unauthorized", -32000, 403),
            Self::RateLimited => ("rate_limited", -32001, 429),
            Self::UpstreamUnavailable => ("upstream_unavailable", -32010, 503),
            Self::Internal => ("internal", -32603, 500),
        }
    }

    /// The stable name that agents branch on.
    pub const fn error_type(self) -> &'static str {
        self.row().0
    }

    /// The JSON-RPC error code.
    pub const fn code(self) -> i32 {
        self.row().1
    }

    /// The status of a REST reply.
    pub const fn http_status(self) -> u16 {
        self.row().2
    }

    /// Whether the same request may succeed later.
    pub const fn is_retryable(self) -> bool {
        matches!(self, Self::RateLimited | Self::UpstreamUnavailable | Self::Internal)
    }
}

/// A failure as the caller sees it. It serializes as the `error` object of §11.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(into = "WireError", from = "WireError")]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    retry_after: Option<Duration>,
    cause: Option<String>,
}

impl Error {
    /// An error whose message names the cause and the fix.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after: None, cause: None }
    }

    /// A wrong argument, named by its path.
    pub fn invalid(field: &str, problem: impl Display) -> Self {
        Self::new(ErrorKind::InvalidParams, format!("{field}: {problem}"))
    }

    /// A resource that does not exist for this caller.
    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    /// A fault of ours. The cause is for the log, and the caller never sees it.
    pub fn internal(cause: impl Display) -> Self {
        Self::new(ErrorKind::Internal, "The server failed to handle the request. Try again.")
            .with_cause(cause)
    }

    /// Something that we depend on is down. The cause is for the log alone.
    pub fn unavailable(cause: impl Display) -> Self {
        Self::new(ErrorKind::UpstreamUnavailable, "The service is unavailable. Try again shortly.")
            .with_cause(cause)
    }

    fn with_cause(mut self, cause: impl Display) -> Self {
        self.cause = Some(cause.to_string());
        self
    }

    /// Says how long to wait before trying again.
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        self.retry_after = Some(wait);
        self
    }

    /// Where the error stands in the taxonomy.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause and the fix, in words.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The most exact account there is, for the operator: the hidden cause, else the message.
    pub fn detail(&self) -> &str {
        self.cause.as_ref().unwrap_or(&self.message)
    }

    /// How long to wait before trying again, if the server said.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}

#[derive(Serialize, Deserialize)]
struct WireError {
    code: i32,
    message: String,
    #[serde(default)]
    data: WireData,
}

#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct WireData {
    error_type: String,
    retryable: bool,
    retry_after_ms: Option<u64>,
}

impl From<Error> for WireError {
    fn from(error: Error) -> Self {
        let whole_millis = |wait: Duration| wait.as_micros().div_ceil(1000).try_into();
        Self {
            code: error.kind.code(),
            message: error.message,
            data: WireData {
                error_type: error.kind.error_type().to_owned(),
                retryable: error.kind.is_retryable(),
                retry_after_ms: error.retry_after.and_then(|wait| whole_millis(wait).ok()),
            },
        }
    }
}

impl From<WireError> for Error {
    /// A 1.0 server sends only the code, and any server may send a type of its own.
    fn from(WireError { code, message, data }: WireError) -> Self {
        let by_type = ErrorKind::ALL.into_iter().find(|kind| kind.error_type() == data.error_type);
        let by_code = ErrorKind::ALL.into_iter().find(|kind| kind.code() == code);
        let by_advice =
            if data.retryable { ErrorKind::Internal } else { ErrorKind::InvalidRequest };
        Self {
            kind: by_type.or(by_code).unwrap_or(by_advice),
            message,
            retry_after: data.retry_after_ms.map(Duration::from_millis),
            cause: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn serializes_as_section_11() {
        let error = Error::new(ErrorKind::RateLimited, "Slow down.")
            .with_retry_after(Duration::from_micros(4_199_200));
        let data = json!({"error_type": "rate_limited", "retryable": true, "retry_after_ms": 4200});
        assert_eq!(json!(error), json!({"code": -32001, "message": "Slow down.", "data": data}));
    }

    #[test]
    fn reads_errors_of_other_servers() {
        let kind = |value| serde_json::from_value::<Error>(value).unwrap().kind();
        assert_eq!(kind(json!({"code": -32000, "message": ""})), ErrorKind::Unauthorized);
        assert_eq!(kind(json!(Error::not_found(""))), ErrorKind::NotFound);
        let busy = json!({"error_type": "x_busy", "retryable": true});
        assert!(kind(json!({"code": 7, "message": "", "data": busy})).is_retryable());
    }
}
