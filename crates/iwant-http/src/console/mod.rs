//! The operator's console, rendered on the server from assets in the binary.

mod chart;
mod input;
mod keys;
mod pages;
mod playground;
mod session;
mod views;
mod visit;

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderValue, header};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::Response;
use axum::routing::{get, post};
use iwant_service::console::Console;

/// Listings' pictures are all that may come from elsewhere.
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' https: http:; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Everything under `/console`.
pub fn routes(console: Arc<Console>) -> Router {
    let asset = |kind, content| get(async move || ([(header::CONTENT_TYPE, kind)], content));
    Router::new()
        .route("/console", get(pages::overview))
        .route("/console/", get(pages::overview))
        .route("/console/playground", get(playground::show))
        .route("/console/demand", get(pages::demand))
        .route("/console/demand/{table}", get(pages::demand_csv))
        .route("/console/sources", get(pages::sources))
        .route("/console/watches", get(pages::watches))
        .route("/console/watches/{id}", get(pages::watch))
        .route("/console/watches/{id}/redeliver", post(pages::redeliver))
        .route("/console/watches/{id}/resume", post(pages::resume))
        .route("/console/sellers", get(pages::sellers))
        .route("/console/sellers/block", post(pages::block_buyer))
        .route("/console/sellers/unblock", post(pages::unblock_buyer))
        .route("/console/sellers/retry-mail", post(pages::retry_mail))
        .route("/console/keys", get(keys::list).post(keys::create))
        .route("/console/keys/rotate", post(keys::rotate))
        .route("/console/keys/grant", post(keys::grant))
        .route("/console/keys/revoke", post(keys::revoke))
        .route("/console/sign-out", post(session::sign_out))
        .route("/console/{*unknown}", get(async || input::no_such_page()))
        // It guards every route above it.
        .route_layer(from_fn_with_state(console.clone(), session::require))
        .route("/console/sign-in", get(session::show_sign_in).post(session::sign_in))
        .route("/console/console.css", asset("text/css", include_str!("assets/console.css")))
        .route("/console/console.js", asset("text/javascript", include_str!("assets/console.js")))
        .route("/console/logo.svg", asset("image/svg+xml", include_str!("assets/logo.svg")))
        .route_layer(map_response(confine))
        .with_state(console)
}

async fn confine(mut response: Response) -> Response {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
