//! An id for each request, in its reply and in all that is logged for it, and its metrics.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use iwant_service::metrics::Metrics;
use tracing::Instrument as _;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const LONGEST_ID: usize = 128;

/// What is noted of each request.
#[derive(Clone, Debug)]
pub struct Observer {
    /// Where it is counted.
    pub metrics: Arc<Metrics>,
    /// Whether it gets a line in the log.
    pub logs_requests: bool,
}

pub(crate) async fn observe(
    State(observer): State<Observer>,
    request: Request,
    next: Next,
) -> Response {
    let began = Instant::now();
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok());
    let id = given
        .filter(|id| is_plain(id))
        .map_or_else(|| format!("{:016x}", fastrand::u64(..)), str::to_owned);
    // The pattern and never the path, which can hold a code or a listing's id.
    let (method, matched) =
        (request.method().clone(), request.extensions().get::<MatchedPath>().cloned());
    let route = matched.as_ref().map_or("none", MatchedPath::as_str);

    // At the level of errors, so that no filter leaves an error without its id.
    let span = tracing::error_span!("request", request_id = %id);
    let mut response = next.run(request).instrument(span).await;

    let (status, took) = (response.status().as_u16(), began.elapsed());
    observer.metrics.request(route, status, took);
    if observer.logs_requests && !route.ends_with("/health") && route != "/livez" {
        let (method, seconds) = (method.as_str(), took.as_secs_f64());
        tracing::info!(request_id = id, method, route, status, seconds, "answered");
    }
    response.headers_mut().extend(HeaderValue::try_from(id).ok().map(|id| (REQUEST_ID, id)));
    response
}

/// A proxy's own id is kept, so that its log and ours can be joined.
fn is_plain(id: &str) -> bool {
    (1..=LONGEST_ID).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}
