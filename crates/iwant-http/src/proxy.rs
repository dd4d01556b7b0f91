//! Noticing a proxy that the operator has not declared. It cannot just be believed: one that does
//! not write `X-Forwarded-For` itself passes on whatever its client did.

use std::net::IpAddr;
use std::sync::Once;

use axum::http::HeaderMap;

/// What that means, and what to do.
pub const UNKNOWN_PROXY: &str = "requests come through a proxy, so all callers without a key count as one \
    and share their limits; have it set X-Forwarded-For, and pass --behind-proxy";

/// Whether a request that counts as this machine's own was passed on for somebody else.
pub(crate) fn is_unknown(headers: &HeaderMap, caller: Option<IpAddr>) -> bool {
    let is_outside = |hop: &str| hop.trim().parse().is_ok_and(|hop: IpAddr| !hop.is_loopback());
    let hops = || headers.get("x-forwarded-for")?.to_str().ok();
    caller.is_some_and(|caller| caller.is_loopback())
        && hops().is_some_and(|hops| hops.split(',').any(is_outside))
}

/// Says so in the log, once.
pub(crate) fn warn_if_unknown(headers: &HeaderMap, caller: Option<IpAddr>) {
    static WARNING: Once = Once::new();
    if !WARNING.is_completed() && is_unknown(headers, caller) {
        WARNING.call_once(|| tracing::warn!("{UNKNOWN_PROXY}"));
    }
}
