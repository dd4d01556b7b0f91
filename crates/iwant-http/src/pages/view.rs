//! A page as a reply.

use std::sync::Arc;

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse as _, Response};
use iwant_core::Result;
use iwant_service::people::{Notice, Page, Problem, Secrets, Visit};
use serde_json::{Value, json};

use super::browser;
use super::site::Site;
use super::templates::Templates;

#[derive(Clone, Debug)]
pub(super) struct View {
    pub(super) templates: Arc<Templates>,
    pub(super) secrets: Secrets,
}

impl View {
    pub(super) fn site(&self) -> &Site {
        &self.templates.site
    }

    pub(super) fn page(&self, page: Result<Page>, visit: Option<&Visit>) -> Response {
        let (name, mut response) = match page.unwrap_or_else(|error| {
            tracing::error!(cause = error.detail(), "a page failed");
            Page::Notice(Notice::Failed)
        }) {
            Page::Template(name, values) => (name, self.render(StatusCode::OK, name, values)),
            Page::Form(name, values) => (name, self.form(name, values, visit)),
            Page::Notice(notice) => {
                ("notice", self.render(notice_status(notice), "notice", json!({"notice": notice})))
            }
            Page::Download(name, content) => {
                let headers = [
                    (header::CONTENT_TYPE, "application/json".to_owned()),
                    (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
                ];
                (name, (headers, format!("{content:#}\n")).into_response())
            }
        };
        browser::protect(response.headers_mut(), &self.templates.style_hash, name);
        response
    }

    fn form(&self, name: &str, mut values: Value, visit: Option<&Visit>) -> Response {
        values["ticket"] = visit.and_then(|visit| visit.ticket(&self.secrets).ok()).into();
        let Some((problem, typed)) = visit.and_then(Visit::refusal) else {
            return self.render(StatusCode::OK, name, values);
        };
        (values["problem"], values["typed"]) = (json!(problem), typed.clone());
        if values["email"].is_null() {
            values["email"] = typed["email"].clone();
        }
        self.render(problem_status(problem), name, values)
    }

    fn render(&self, status: StatusCode, name: &str, mut values: Value) -> Response {
        values["now"] = json!(self.secrets.now());
        match self.templates.render(&format!("{name}.html"), &values) {
            Ok(html) => (status, Html(html)).into_response(),
            Err(error) => {
                tracing::error!(cause = error.detail(), "a template failed");
                (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response()
            }
        }
    }
}

fn notice_status(notice: Notice) -> StatusCode {
    match notice {
        Notice::UnknownLink | Notice::UnknownOffer | Notice::Deleted | Notice::AlertDeleted => {
            StatusCode::NOT_FOUND
        }
        Notice::Refused | Notice::NotProved => StatusCode::FORBIDDEN,
        Notice::Failed => StatusCode::SERVICE_UNAVAILABLE,
        Notice::AlreadyExpressed | Notice::Reported | Notice::Erased | Notice::AlertEnded => {
            StatusCode::OK
        }
    }
}

fn problem_status(problem: Problem) -> StatusCode {
    match problem {
        Problem::TooManyCodes
        | Problem::NoCodeForAddress
        | Problem::NoCodeForLink
        | Problem::BuyerLimit
        | Problem::SellerLimit => StatusCode::TOO_MANY_REQUESTS,
        _ => StatusCode::UNPROCESSABLE_ENTITY,
    }
}
