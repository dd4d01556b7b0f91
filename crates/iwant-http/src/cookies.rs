//! What a browser carries from a form to the page after it.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, HeaderValue, Uri, header};
use url::Url;

/// The parameter by which a page asks for what came of the form that led to it.
pub(crate) const MARK: &str = "after";
/// How long a browser keeps that.
pub(crate) const NOTE_TIME: Duration = Duration::from_mins(10);

pub(crate) fn get<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let lines = headers
        .get_all(header::COOKIE)
        .iter()
        .filter_map(|line| str::from_utf8(line.as_bytes()).ok());
    lines
        .flat_map(|line| line.split(';'))
        .find_map(|cookie| cookie.trim().strip_prefix(name)?.strip_prefix('='))
}

/// The header that sets a cookie which no script and no other site's form gets.
pub(crate) fn set(
    public_url: &Url,
    path: &str,
    name: &str,
    value: &str,
    lifetime: Duration,
) -> Option<(HeaderName, HeaderValue)> {
    let (secure, seconds) =
        (if public_url.scheme() == "https" { "; Secure" } else { "" }, lifetime.as_secs());
    let cookie =
        format!("{name}={value}; Path={path}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    Some((header::SET_COOKIE, cookie.try_into().ok()?))
}

pub(crate) fn parameter(uri: &Uri, name: &str) -> Option<String> {
    let mut parameters = url::form_urlencoded::parse(uri.query()?.as_bytes());
    parameters.find(|(own, _)| own == name).map(|(_, value)| value.into_owned())
}
