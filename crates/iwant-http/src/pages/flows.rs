//! Serving a [`Flow`]: a form is answered with a redirect to its page, so that neither Back nor a
//! reload sends it again.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::rejection::PathRejection;
use axum::extract::{FromRequest as _, Path, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse as _, Redirect, Response};
use axum::routing::get;
use iwant_core::Result;
use iwant_service::Call;
use iwant_service::people::{Flow, Form, Notice, Page, Visit};

use super::browser;
use super::view::View;
use crate::cookies::{self, MARK, parameter};

const COOKIE: &str = "iwant_ticket";

#[derive(Clone)]
struct Served {
    view: View,
    flow: Arc<dyn Flow>,
}

type Token = Result<Option<Path<String>>, PathRejection>;

pub(super) fn route(view: View, flow: Arc<dyn Flow>) -> Router {
    Router::new().route(&flow.route(), get(show).post(submit)).with_state(Served { view, flow })
}

/// The token in the path, if it could be one of ours. That also makes the path fit for a cookie.
fn plain(token: Token) -> Option<String> {
    let token = token.ok()?.map(|Path(token)| token).unwrap_or_default();
    token.bytes().all(|byte| byte.is_ascii_alphanumeric()).then_some(token)
}

async fn show(State(served): State<Served>, token: Token, request: Parts) -> Response {
    let Some(token) = plain(token) else { return served.notice(Notice::UnknownLink) };
    let known = served.visit_of(&request);
    let is_new = known.is_none();
    let mut visit = known.unwrap_or_else(|| Visit::new(&served.view.secrets));
    visit.wants_download = parameter(&request.uri, "download").is_some();
    let page = served.flow.show(&token, &visit).await;
    let takes_steps = is_new && served.flow.has_steps() && matches!(page, Ok(Page::Form(..)));
    let mut response = served.view.page(page, Some(&visit));
    if takes_steps {
        response.headers_mut().extend(served.cookie(&request, &visit));
    }
    response
}

async fn submit(State(served): State<Served>, token: Token, request: Request) -> Response {
    let Some(token) = plain(token) else { return served.notice(Notice::UnknownLink) };
    let (Served { view, flow }, (request, body)) = (&served, request.into_parts());
    let form = read_form(Request::from_parts(request.clone(), body)).await;
    let Some(form) = form.filter(|_| browser::is_same_origin(&request.headers, &view.site().url))
    else {
        return served.notice(Notice::Refused);
    };
    // The form's own ticket goes first, since it is for the page that the person was looking at.
    let known = served.visit_of(&request);
    let keeps_cookies = known.is_some() || !flow.has_steps();
    let visit = Visit::open(&view.secrets, &form.ticket, "").or(known);
    let mut visit = visit.unwrap_or_else(|| Visit::new(&view.secrets));
    visit.caller = request.extensions.get::<Call>().and_then(|call| call.address);
    let mark = match flow.submit(&token, &form, &mut visit).await {
        Ok(problem) => visit.remember(&view.secrets, &form, problem),
        Err(error) => return view.page(Err(error), None),
    };
    // A browser without cookies would lose its place, and RFC 8058 forbids a redirect.
    let mut response = if let Some(next) = &visit.next {
        Redirect::to(next.path()).into_response()
    } else if keeps_cookies && form.one_click.is_empty() {
        Redirect::to(&format!("{}?{MARK}={mark}", served.path(&request))).into_response()
    } else {
        view.page(flow.show(&token, &visit).await, Some(&visit))
    };
    response.headers_mut().extend(served.cookie(&request, &visit));
    response
}

impl Served {
    fn notice(&self, notice: Notice) -> Response {
        self.view.page(Ok(Page::Notice(notice)), None)
    }

    fn visit_of(&self, request: &Parts) -> Option<Visit> {
        let mark = parameter(&request.uri, MARK).unwrap_or_default();
        Visit::open(&self.view.secrets, cookies::get(&request.headers, COOKIE)?, &mark)
    }

    fn path(&self, request: &Parts) -> String {
        format!("{}{}", self.view.site().url.path().trim_end_matches('/'), request.uri.path())
    }

    fn cookie(&self, request: &Parts, visit: &Visit) -> Option<(header::HeaderName, HeaderValue)> {
        let ticket = visit.ticket(&self.view.secrets).ok()?;
        let lifetime = if self.flow.has_steps() { Visit::LIFETIME } else { cookies::NOTE_TIME };
        cookies::set(&self.view.site().url, &self.path(request), COOKIE, &ticket, lifetime)
    }
}

/// Our own forms are URL-encoded. RFC 8058 lets a mail program send its one field as multipart.
async fn read_form(request: Request) -> Option<Form> {
    let content_type = request.headers().get(header::CONTENT_TYPE);
    if content_type.is_some_and(|value| value.as_bytes().starts_with(b"multipart/form-data")) {
        let body = Bytes::from_request(request, &()).await.ok()?;
        return String::from_utf8_lossy(&body).contains("One-Click").then(Form::one_click);
    }
    axum::Form::from_request(request, &()).await.ok().map(|axum::Form(form)| form)
}
