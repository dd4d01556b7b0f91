use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, header};
use axum::middleware::{Next, from_fn_with_state, map_response};
use axum::response::{IntoResponse as _, Response};
use iwant_core::{Error, ErrorKind, limits};
use iwant_service::Api;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

use crate::body::read_bytes;
use crate::gate::{Gate, Policy};
use crate::observe::{Observer, observe};
use crate::reply::Failure;
use crate::{a2a, documents, mcp, probes, rest, ucp};

/// Every route of the server. A handler in `pages` finds its `Call` among the request's extensions.
pub fn router(api: Arc<Api>, pages: Router, policy: Policy, observer: Observer) -> Router {
    let oauth = policy.oauth.clone();
    let rest = rest::routes(api.operations());
    let cors = cors(&policy);
    let gate = Arc::new(Gate::new(api, policy));
    let pages = documents::routes()
        .with_state(gate.clone())
        .merge(pages)
        .route_layer(from_fn_with_state(gate.clone(), admit_page));
    // The published SDKs hard-code the forms under /api.
    let router = Router::new()
        .nest("/v1", rest.clone())
        .nest("/api/v1", rest)
        .merge(mcp::routes(&gate))
        .merge(a2a::routes())
        .merge(ucp::routes(&gate))
        .method_not_allowed_fallback(no_such_route)
        .layer(cors)
        .with_state(gate)
        .merge(pages)
        .merge(probes::liveness());
    oauth
        .into_iter()
        .fold(router, |router, resource| resource.protect(router))
        .fallback(no_such_route)
        .method_not_allowed_fallback(no_such_route)
        .layer(CatchPanicLayer::custom(|_| Failure(Error::internal("a panic")).into_response()))
        .layer(map_response(forbid_sniffing))
        .layer(from_fn_with_state(observer, observe))
}

/// Lets pages of the listed origins call the API from a browser. They send a key, never a cookie.
fn cors(policy: &Policy) -> CorsLayer {
    let origins = policy.allowed_origins.iter().map(|url| url.origin().ascii_serialization());
    CorsLayer::new()
        .allow_origin(AllowOrigin::list(origins.flat_map(HeaderValue::try_from)))
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([header::RETRY_AFTER, header::WWW_AUTHENTICATE])
}

async fn admit_page(
    State(gate): State<Arc<Gate>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (mut parts, body) = request.into_parts();
    let call = gate.admit_page(&parts).await?;
    parts.extensions.insert(call);
    let body = read_bytes(body, limits::REQUEST_BYTES).await?;
    let _place = gate.take_place()?;
    Ok(next.run(Request::from_parts(parts, body.into())).await)
}

async fn no_such_route(method: Method) -> Failure {
    let message = format!("No route takes {method} at this path. /openapi.json lists the routes.");
    Error::new(ErrorKind::MethodNotFound, message).into()
}

async fn forbid_sniffing(mut response: Response) -> Response {
    response
        .headers_mut()
        .insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
