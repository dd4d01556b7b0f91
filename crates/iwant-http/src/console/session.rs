//! Signing in and out, and the guard before every page.

use std::sync::Arc;
use std::time::Duration;

use axum::body::to_bytes;
use axum::extract::{Form, Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use iwant_core::{Error, ErrorKind, Result, limits};
use iwant_service::console::{Console, Session, Sessions};
use serde::Deserialize;
use serde_json::{Value, json};

use super::views::render;
use super::visit::{Note, Page, Visit, Visitor, cookie, redirect, root, words_for};
use crate::cookies::{self, parameter};

const COOKIE: &str = "iwant_console";
/// The reader of notes that are left before signing in.
const NOBODY: &str = "";
/// What a cookie has room for.
const LONGEST_PATH: usize = 2000;

/// Lets only a signed-in operator through, and a form only with the session's token.
pub(super) async fn require(
    State(console): State<Arc<Console>>,
    request: Request,
    next: Next,
) -> Page {
    let (mut parts, body) = request.into_parts();
    let is_form = !matches!(parts.method, Method::GET | Method::HEAD);
    let mut segments = parts.uri.path().split('/').skip(2);
    let section = segments.next().filter(|name| !name.is_empty()).unwrap_or("overview").to_owned();
    // A form's page is its section's, or that of the watch that it is about.
    let own_page = match segments.next() {
        Some(id) if section == "watches" => format!("watches/{id}"),
        _ if section == "sign-out" => String::new(),
        _ => section.clone(),
    };
    let Some(session) = session_of(&console, &parts).await? else {
        check_is_on(&console).await?;
        let asked =
            parts.uri.path_and_query().and_then(|path| path.as_str().strip_prefix("/console/"));
        let asked =
            if is_form { Some(&*own_page) } else { asked.filter(|path| path.len() < LONGEST_PATH) };
        let note = Note::new(&console, json!({"next": asked})).cookie(&console, NOBODY);
        return Ok(redirect(&format!("{}/sign-in", root(&console)), note));
    };

    let body = to_bytes(body, limits::REQUEST_BYTES).await.map_err(Error::internal)?;
    let field = |name| {
        url::form_urlencoded::parse(&body)
            .find(|(own, _)| own == name)
            .unwrap_or_default()
            .1
            .into_owned()
    };
    let note = Note::read(&console, &session.form_token, &parts).filter(|note| note.is_for(&parts));
    let note = note.map_or(Value::Null, |note| note.values);
    let visit = Visit { console, session, section, press: field("press"), note };
    if is_form && field("form_token") != visit.session.form_token {
        let message = "That form is from another site or an earlier session. Load its page again.";
        return Ok(visit.refusal(
            &Error::new(ErrorKind::Forbidden, message),
            "failure.html",
            json!({}),
        ));
    }
    parts.extensions.insert(visit.clone());
    let response = next.run(Request::from_parts(parts, body.into())).await;
    Ok(match response.extensions().get::<Error>() {
        Some(error) if is_form => visit.go_to(&own_page, json!({"problem": words_for(error)})),
        Some(error) => visit.refusal(error, "failure.html", json!({})),
        None => response,
    })
}

pub(super) async fn show_sign_in(State(console): State<Arc<Console>>, request: Parts) -> Page {
    check_is_on(&console).await?;
    // The demo prints a link that signs in.
    if let Some(invitation) = parameter(&request.uri, "ticket") {
        return enter(&console, console.sessions.start_by_invitation(&invitation).await, None);
    }
    if session_of(&console, &request).await?.is_some() {
        return Ok(redirect(&root(&console), None));
    }
    let note = Note::read(&console, NOBODY, &request);
    let problem = note
        .as_ref()
        .filter(|note| note.is_for(&request))
        .and_then(|note| note.values["problem"].as_str());
    let mut page = sign_in_page(&console, problem);
    let note = note.unwrap_or_else(|| Note::new(&console, json!({})));
    page.headers_mut().extend(note.cookie(&console, NOBODY));
    Ok(page)
}

#[derive(Deserialize)]
pub(super) struct SignIn {
    #[serde(default)]
    key: String,
}

pub(super) async fn sign_in(
    State(console): State<Arc<Console>>,
    request: Parts,
    Form(form): Form<SignIn>,
) -> Page {
    check_is_on(&console).await?;
    enter(&console, console.sessions.start(&form.key).await, Note::read(&console, NOBODY, &request))
}

pub(super) async fn sign_out(visit: Visitor) -> Page {
    let console = &visit.console;
    console.sessions.end(&visit.session).await?;
    Ok(redirect(&format!("{}/sign-in", root(console)), cookie(console, COOKIE, "", Duration::ZERO)))
}

/// Leads a new session to the page that was asked for, or a refusal back to the form.
fn enter(console: &Console, ticket: Result<String>, note: Option<Note>) -> Page {
    let next =
        note.as_ref().and_then(|note| note.values["next"].as_str()).filter(|next| !next.is_empty());
    match ticket {
        Ok(ticket) => {
            let page =
                next.map_or_else(|| root(console), |next| format!("{}/{next}", root(console)));
            let mut response =
                redirect(&page, cookie(console, COOKIE, &ticket, Sessions::LIFETIME));
            Note::new(console, json!({})).cookie(console, NOBODY).into_iter().for_each(
                |(name, value)| {
                    response.headers_mut().append(name, value);
                },
            );
            Ok(response)
        }
        Err(error) if error.kind() != ErrorKind::Unauthorized => Err(error.into()),
        // A client that keeps no cookie would not see the note.
        Err(error) if note.is_none() => Ok(sign_in_page(console, Some(error.message()))),
        Err(error) => {
            let note = Note::new(console, json!({"next": next, "problem": error.message()}));
            Ok(note.lead_to(console, NOBODY, "sign-in"))
        }
    }
}

async fn session_of(console: &Console, request: &Parts) -> Result<Option<Session>> {
    let Some(ticket) = cookies::get(&request.headers, COOKIE) else { return Ok(None) };
    console.sessions.resume(ticket).await
}

async fn check_is_on(console: &Console) -> Result<()> {
    let off = "The console is off until an operator's key exists. `iwant key create NAME --operator` makes one.";
    console.sessions.are_possible().await?.then_some(()).ok_or_else(|| Error::not_found(off))
}

fn sign_in_page(console: &Console, problem: Option<&str>) -> Response {
    let status = if problem.is_some() { StatusCode::FORBIDDEN } else { StatusCode::OK };
    render(status, "sign-in.html", &json!({"root": root(console), "problem": problem}))
}
