//! What is asked of a browser, and told to it, so that a page's link stays its owner's.

use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use url::Url;

/// Forbids scripts, framing, caching, and telling other sites the page's address.
pub(super) fn protect(headers: &mut HeaderMap, style_hash: &str, page: &str) {
    // A listing's pictures are on other hosts. A page with a token in its address loads nothing.
    let images = if page == "offer" { "https: http: data:" } else { "data:" };
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{style_hash}'; img-src {images}; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    headers.extend(
        HeaderValue::try_from(policy).map(|policy| (header::CONTENT_SECURITY_POLICY, policy)),
    );
    let fixed = [
        (header::CACHE_CONTROL, "no-store"),
        // Under `no-referrer` our own forms would be sent with `Origin: null`, like a stranger's.
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ];
    headers.extend(fixed.map(|(name, value)| (name, HeaderValue::from_static(value))));
    if !matches!(page, "home" | "offer" | "privacy" | "terms") {
        headers
            .insert(HeaderName::from_static("x-robots-tag"), HeaderValue::from_static("noindex"));
    }
}

/// Whether a form was sent from one of our pages, or by a program that is no browser and so
/// carries nobody's cookie.
pub(super) fn is_same_origin(headers: &HeaderMap, public_url: &Url) -> bool {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_ours = |origin: Url| {
        origin.origin() == public_url.origin() || text("host") == Some(origin.authority())
    };
    match (text("sec-fetch-site"), text("origin")) {
        (Some("same-origin" | "none"), _) | (None, None) => true,
        (None, Some(origin)) => Url::parse(origin).is_ok_and(is_ours),
        (Some(_), _) => false,
    }
}

pub(super) fn wants_html(headers: &HeaderMap) -> bool {
    let accept = headers.get(header::ACCEPT).and_then(|accept| accept.to_str().ok());
    accept.is_some_and(|accept| accept.contains("text/html"))
}
