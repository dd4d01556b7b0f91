//! Signing in, and the guard before every page.

use std::sync::Arc;
use std::time::Duration;

use axum::body::to_bytes;
use axum::extract::{Form, Query, Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse as _, Redirect, Response};
use iwant_core::{Error, ErrorKind, limits};
use iwant_service::console::{Console, Sessions};
use serde::Deserialize;
use serde_json::{Value, json};

use super::views::render;
use crate::reply::Failure;

const COOKIE: &str = "iwant_console";

/// An operator's request for a page. A handler finds it among the request's extensions.
#[derive(Clone)]
pub(super) struct Visit {
    pub(super) console: Arc<Console>,
    section: String,
    form_token: String,
}

impl Visit {
    /// A template with these values, in the console's frame.
    pub(super) fn page(&self, name: &str, values: Value) -> Response {
        self.page_with(StatusCode::OK, name, values)
    }

    /// The same, under what went wrong.
    pub(super) fn refusal(&self, error: &Error, name: &str, mut values: Value) -> Response {
        if error.detail() != error.message() {
            tracing::error!(cause = error.detail(), "a page of the console failed");
        }
        values["problem"] = error.message().into();
        let status =
            StatusCode::from_u16(error.kind().http_status()).unwrap_or(StatusCode::BAD_REQUEST);
        self.page_with(status, name, values)
    }

    /// Leads from a form to a page, so that reloading does not send the form again.
    pub(super) fn go_to(&self, page: &str) -> Response {
        Redirect::to(&format!("{}/{page}", root(&self.console))).into_response()
    }

    fn page_with(&self, status: StatusCode, name: &str, mut values: Value) -> Response {
        values["root"] = root(&self.console).into();
        values["now"] = json!(self.console.context.now());
        values["section"] = self.section.as_str().into();
        values["form_token"] = self.form_token.as_str().into();
        render(status, name, &values)
    }
}

/// Lets only a signed-in operator through, and a form only with the session's token.
pub(super) async fn require(
    State(console): State<Arc<Console>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (mut parts, body) = request.into_parts();
    let Some(session) = console.sessions.resume(ticket(&parts.headers).unwrap_or_default()).await?
    else {
        check_is_on(&console).await?;
        return Ok(Redirect::to(&format!("{}/sign-in", root(&console))).into_response());
    };
    let section =
        parts.uri.path().split('/').nth(2).filter(|name| !name.is_empty()).unwrap_or("overview");
    let visit = Visit { console, section: section.to_owned(), form_token: session.form_token };
    let failure = |error: &Error| visit.refusal(error, "failure.html", json!({}));

    let body = to_bytes(body, limits::REQUEST_BYTES).await.map_err(Error::internal)?;
    let is_token = |(name, value): (_, _)| name == "form_token" && value == visit.form_token;
    if !matches!(parts.method, Method::GET | Method::HEAD)
        && !url::form_urlencoded::parse(&body).any(is_token)
    {
        let message = "That form is from another site or an earlier session. Load its page again.";
        return Ok(failure(&Error::new(ErrorKind::Forbidden, message)));
    }
    parts.extensions.insert(visit.clone());
    let response = next.run(Request::from_parts(parts, body.into())).await;
    Ok(response.extensions().get().map(failure).unwrap_or(response))
}

#[derive(Deserialize)]
pub(super) struct Link {
    /// The demo prints a link with a session in it.
    ticket: Option<String>,
}

pub(super) async fn show_sign_in(
    State(console): State<Arc<Console>>,
    Query(link): Query<Link>,
) -> Result<Response, Failure> {
    check_is_on(&console).await?;
    Ok(match link.ticket {
        Some(ticket) if console.sessions.resume(&ticket).await?.is_some() => {
            set_ticket(&console, &ticket, Sessions::LIFETIME)
        }
        Some(_) => sign_in_page(&console, Some("That link has expired.")),
        None => sign_in_page(&console, None),
    })
}

#[derive(Deserialize)]
pub(super) struct SignIn {
    key: String,
}

pub(super) async fn sign_in(
    State(console): State<Arc<Console>>,
    Form(form): Form<SignIn>,
) -> Result<Response, Failure> {
    check_is_on(&console).await?;
    match console.sessions.start(&form.key).await {
        Ok(ticket) => Ok(set_ticket(&console, &ticket, Sessions::LIFETIME)),
        Err(error) if error.kind() == ErrorKind::Unauthorized => {
            Ok(sign_in_page(&console, Some(error.message())))
        }
        Err(error) => Err(error.into()),
    }
}

pub(super) async fn sign_out(State(console): State<Arc<Console>>) -> Response {
    set_ticket(&console, "", Duration::ZERO)
}

async fn check_is_on(console: &Console) -> Result<(), Error> {
    let off = "The console is off until an operator's key exists. `iwant key create NAME --operator` makes one.";
    console.sessions.are_possible().await?.then_some(()).ok_or_else(|| Error::not_found(off))
}

fn sign_in_page(console: &Console, problem: Option<&str>) -> Response {
    let status = if problem.is_some() { StatusCode::FORBIDDEN } else { StatusCode::OK };
    render(status, "sign-in.html", &json!({"root": root(console), "problem": problem}))
}

/// A path and no URL, so that the console works under any name that the server answers to.
fn root(console: &Console) -> String {
    console.context.link(&["console"]).path().to_owned()
}

fn ticket(headers: &HeaderMap) -> Option<&str> {
    let lines = headers
        .get_all(header::COOKIE)
        .iter()
        .filter_map(|line| str::from_utf8(line.as_bytes()).ok());
    lines
        .flat_map(|line| line.split(';'))
        .find_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('='))
}

fn set_ticket(console: &Console, ticket: &str, lifetime: Duration) -> Response {
    let (root, seconds) = (root(console), lifetime.as_secs());
    let secure = if console.context.public_url.scheme() == "https" { "; Secure" } else { "" };
    let cookie = format!(
        "{COOKIE}={ticket}; Path={root}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"
    );
    ([(header::SET_COOKIE, cookie)], Redirect::to(&root)).into_response()
}
