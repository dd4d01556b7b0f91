//! Reading a request's body within the stated limits.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody as _};
use http_body_util::{BodyExt as _, LengthLimitError, Limited};
use iwant_core::{Error, ErrorKind, Result, limits};
use iwant_service::operation::{check_depth, too_deep};
use serde_json::Value;

/// The time for a body of up to [`limits::REQUEST_BYTES`]. A batch gets more.
const PATIENCE: Duration = Duration::from_secs(10);
const BATCH_PATIENCE: Duration = Duration::from_secs(120);

pub(crate) async fn read_bytes(body: Body, limit: usize) -> Result<Bytes> {
    let too_large = || {
        let message =
            format!("The request is over the limit of {limit} bytes ({} KiB).", limit / 1024);
        Error::new(ErrorKind::TooLarge, message + " Send less at once.")
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let patience = if limit > limits::REQUEST_BYTES { BATCH_PATIENCE } else { PATIENCE };
    let problem = match tokio::time::timeout(patience, Limited::new(body, limit).collect()).await {
        Ok(Ok(collected)) => return Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(too_large()),
        Ok(Err(_)) => "The request's body broke off.".to_owned(),
        Err(_) => format!("The request's body did not arrive within {} s.", patience.as_secs()),
    };
    Err(Error::new(ErrorKind::InvalidRequest, problem + " Send it again."))
}

/// Reads JSON whatever the `Content-Type`, which `curl -d` gets wrong. An empty body is `null`.
pub(crate) async fn read_json(body: Body, limit: usize) -> Result<Value> {
    parse(&read_bytes(body, limit).await?)
}

fn parse(bytes: &[u8]) -> Result<Value> {
    if bytes.is_empty() {
        return Ok(Value::Null);
    }
    let value = serde_json::from_slice(bytes).map_err(|error| match error.to_string() {
        // The parser's own limit is deeper than ours, and has no error code.
        cause if cause.starts_with("recursion limit") => too_deep(),
        cause => Error::new(ErrorKind::ParseError, format!("The body is not valid JSON: {cause}.")),
    })?;
    check_depth(&value).map(|()| value)
}
