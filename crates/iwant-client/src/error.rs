use std::time::Duration;

use iwant_core::{ErrorKind, text};
use serde::Deserialize as _;
use serde_json::Value;

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. No message holds the key or the address.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The client was given something that it cannot use, and sent nothing.
    #[error("{0}")]
    Usage(String),
    /// No connection was made, so the server never saw the request.
    #[error("cannot connect to the server: {0}")]
    Unreachable(String),
    /// The request left and no whole reply came. The server may have acted on it.
    #[error("the server did not answer: {0}")]
    NoReply(String),
    /// The server answered with an error.
    #[error("{error}")]
    #[non_exhaustive]
    Refused {
        /// What the server said.
        error: iwant_core::Error,
        /// Whether the same request may succeed later.
        retryable: bool,
    },
    /// The reply is not what the protocol describes.
    #[error("the server's reply cannot be read: {0}")]
    Unreadable(String),
}

impl From<iwant_core::Error> for Error {
    fn from(error: iwant_core::Error) -> Self {
        Self::Refused { retryable: error.kind().is_retryable(), error }
    }
}

/// For a tool of your own that calls others.
impl From<Error> for iwant_core::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused { error, .. } => error,
            Error::Unreachable(_) | Error::NoReply(_) => Self::unavailable(error),
            Error::Usage(_) | Error::Unreadable(_) => Self::internal(error),
        }
    }
}

impl Error {
    /// Where the server's refusal stands in the taxonomy of §11.
    pub fn kind(&self) -> Option<ErrorKind> {
        match self {
            Self::Refused { error, .. } => Some(error.kind()),
            _ => None,
        }
    }

    /// How long the server asked to be left alone.
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Refused { error, .. } => error.retry_after(),
            _ => None,
        }
    }

    /// Reads the `error` object of §11. A 1.0 server does not say whether to retry, so its code does.
    pub(crate) fn from_object(object: &Value) -> Option<Self> {
        let error = iwant_core::Error::deserialize(object).ok()?;
        let retryable =
            object["data"]["retryable"].as_bool().unwrap_or(error.kind().is_retryable());
        Some(Self::Refused { error, retryable })
    }

    /// A refusal that is not in the protocol's shape, such as a proxy's.
    pub(crate) fn from_kind(kind: ErrorKind, message: &str) -> Self {
        iwant_core::Error::new(kind, text::clean_line(message, 1000)).into()
    }

    pub(crate) fn or_retry_after(self, wait: Option<Duration>) -> Self {
        match (self, wait) {
            (Self::Refused { error, retryable }, Some(wait)) if error.retry_after().is_none() => {
                Self::Refused { error: error.with_retry_after(wait), retryable }
            }
            (other, _) => other,
        }
    }

    pub(crate) fn transport(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |&e| e.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        match () {
            () if error.is_builder() => Self::Usage(cause),
            () if error.is_connect() => Self::Unreachable(cause),
            () => Self::NoReply(cause),
        }
    }
}
