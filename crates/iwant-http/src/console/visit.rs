//! An operator's request for a page, and the ways to answer it.
//!
//! A form is answered with a redirect, so that neither Back nor a reload sends it again. What came
//! of it travels in a sealed [`Note`].

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse as _, Redirect, Response};
use iwant_core::{Error, Timestamp};
use iwant_service::console::{Console, Session};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::views::render;
use crate::cookies::{self, MARK, NOTE_TIME, parameter};
use crate::reply::Failure;

const NOTE_COOKIE: &str = "iwant_console_note";

pub(super) type Visitor = Extension<Visit>;
pub(super) type Page = Result<Response, Failure>;

/// Values for the page whose address has this note's mark.
#[derive(Serialize, Deserialize)]
pub(super) struct Note {
    mark: String,
    until: Timestamp,
    pub(super) values: Value,
}

impl Note {
    pub(super) fn new(console: &Console, values: Value) -> Self {
        Self {
            mark: console.context.random.token(8),
            until: console.context.now() + NOTE_TIME,
            values,
        }
    }

    /// A note opens only for the `reader` that it was left for: a session, or nobody.
    pub(super) fn read(console: &Console, reader: &str, request: &Parts) -> Option<Self> {
        let sealed = cookies::get(&request.headers, NOTE_COOKIE)?;
        let note: Self = console.secrets.unseal_text(&format!("console note {reader}"), sealed)?;
        (console.context.now() < note.until).then_some(note)
    }

    pub(super) fn is_for(&self, request: &Parts) -> bool {
        parameter(&request.uri, MARK).is_some_and(|mark| mark == self.mark)
    }

    pub(super) fn cookie(
        &self,
        console: &Console,
        reader: &str,
    ) -> Option<(HeaderName, HeaderValue)> {
        let sealed = console.secrets.seal_text(&format!("console note {reader}"), self).ok()?;
        cookie(console, NOTE_COOKIE, &sealed, NOTE_TIME)
    }

    /// Leads to a page of the console, which then shows the note.
    pub(super) fn lead_to(&self, console: &Console, reader: &str, page: &str) -> Response {
        redirect(
            &format!("{}/{page}?{MARK}={}", root(console), self.mark),
            self.cookie(console, reader),
        )
    }
}

/// A handler finds it among the request's extensions.
#[derive(Clone)]
pub(super) struct Visit {
    pub(super) console: Arc<Console>,
    pub(super) session: Session,
    pub(super) section: String,
    /// Tells this press of a button from another, and not from its own repeat.
    pub(super) press: String,
    pub(super) note: Value,
}

impl Visit {
    /// A template with these values, in the console's frame.
    pub(super) fn page(&self, name: &str, values: Value) -> Response {
        self.page_with(StatusCode::OK, name, values)
    }

    /// The same, under what went wrong.
    pub(super) fn refusal(&self, error: &Error, name: &str, mut values: Value) -> Response {
        values["problem"] = words_for(error).into();
        let status =
            StatusCode::from_u16(error.kind().http_status()).unwrap_or(StatusCode::BAD_REQUEST);
        self.page_with(status, name, values)
    }

    /// Leads from a form to a page, which is given these values too.
    pub(super) fn go_to(&self, page: &str, values: Value) -> Response {
        Note::new(&self.console, values).lead_to(&self.console, &self.session.form_token, page)
    }

    fn page_with(&self, status: StatusCode, name: &str, mut values: Value) -> Response {
        for (name, value) in self.note.as_object().into_iter().flatten() {
            values[name] = value.clone();
        }
        values["root"] = root(&self.console).into();
        values["now"] = json!(self.console.context.now());
        values["section"] = self.section.as_str().into();
        values["form_token"] = self.session.form_token.as_str().into();
        values["press"] = self.console.context.random.token(24).into();
        render(status, name, &values)
    }
}

/// What the operator reads of an error. Any more goes to the log.
pub(super) fn words_for(error: &Error) -> &str {
    if error.detail() != error.message() {
        tracing::error!(cause = error.detail(), "a page of the console failed");
    }
    error.message()
}

/// A path and no URL, so that the console works under any name that the server answers to.
pub(super) fn root(console: &Console) -> String {
    console.context.link(&["console"]).path().to_owned()
}

pub(super) fn cookie(
    console: &Console,
    name: &str,
    value: &str,
    lifetime: Duration,
) -> Option<(HeaderName, HeaderValue)> {
    cookies::set(&console.context.public_url, &root(console), name, value, lifetime)
}

pub(super) fn redirect(path: &str, cookie: Option<(HeaderName, HeaderValue)>) -> Response {
    let mut response = Redirect::to(path).into_response();
    response.headers_mut().extend(cookie);
    response
}
