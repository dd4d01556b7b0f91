//! The pages that buyers and sellers see, and the descriptor of the offer profile.

mod browser;
mod mail;
mod templates;

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::PathRejection;
use axum::extract::{FromRequest as _, Path, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse as _, Response};
use axum::routing::get;
use axum::{Json, Router};
use iwant_core::Result;
use iwant_offer::wire::SPEC_VERSION;
use iwant_service::Call;
use iwant_service::interests::{Form, Interests, Link, Notice, Page, Problem};
use serde_json::{Value, json};

pub use self::templates::{DEFAULT_TEMPLATES, Site, TemplateError, Templates};

struct Pages {
    interests: Arc<Interests>,
    templates: Arc<Templates>,
}

type Shared = State<Arc<Pages>>;
type Token = Result<Path<String>, PathRejection>;

/// The routes of every page.
pub fn routes(
    interests: Arc<Interests>,
    templates: Arc<Templates>,
    descriptor_path: &str,
) -> Router {
    let descriptor = descriptor(&templates.site);
    let mut router = Router::new()
        .route(descriptor_path, get(async || Json(descriptor)))
        .route("/offers/{source}/{source_id}", get(offer))
        .route("/privacy", get(async |State(pages): Shared| pages.render("privacy", &json!({}))))
        .route("/terms", get(async |State(pages): Shared| pages.render("terms", &json!({}))));
    for link in Link::ALL {
        let open = move |pages, token, headers| show(pages, link, token, headers);
        let post = move |pages, token, request| submit(pages, link, token, request);
        router =
            router.route(&format!("/interest/{}/{{token}}", link.name()), get(open).post(post));
    }
    router.with_state(Arc::new(Pages { interests, templates }))
}

fn descriptor(site: &Site) -> Value {
    json!({
        "specVersion": SPEC_VERSION,
        "name": site.name,
        "host": site.url.authority(),
        "profiles": ["offer"],
        "mcpUrl": site.link("mcp"),
        "privacyUrl": site.link("privacy"),
        "termsUrl": site.link("terms"),
    })
}

async fn offer(
    State(pages): Shared,
    path: Result<Path<(String, String)>, PathRejection>,
) -> Response {
    let Ok(Path((source, source_id))) = path else {
        return pages.respond(Ok(Notice::UnknownOffer.into()));
    };
    pages.respond(pages.interests.offer_page(&source, &source_id).await)
}

async fn show(State(pages): Shared, link: Link, token: Token, headers: HeaderMap) -> Response {
    let Ok(Path(token)) = token else { return pages.respond(Ok(Notice::UnknownLink.into())) };
    pages.respond(pages.interests.show(link, &token, browser::ticket(&headers)).await)
}

async fn submit(State(pages): Shared, link: Link, token: Token, request: Request) -> Response {
    let Ok(Path(token)) = token else { return pages.respond(Ok(Notice::UnknownLink.into())) };
    let site = &pages.templates.site;
    let remembered = browser::ticket(request.headers()).to_owned();
    let call = request.extensions().get().cloned().unwrap_or_else(Call::anonymous);
    let is_ours = browser::is_same_origin(request.headers(), &site.url);
    let Some(form) = read_form(request).await.filter(|_| is_ours) else {
        return pages.respond(Ok(Notice::Refused.into()));
    };
    let page = pages.interests.submit(&call, link, &token, &remembered, &form).await;
    let cookie = match &page {
        Ok(Page::Code { ticket, .. } | Page::Review { ticket, .. }) => {
            browser::ticket_cookie(site, &token, Some(ticket))
        }
        Ok(_) if !remembered.is_empty() => browser::ticket_cookie(site, &token, None),
        _ => None,
    };
    let mut response = pages.respond(page);
    response.headers_mut().extend(cookie.map(|cookie| (header::SET_COOKIE, cookie)));
    response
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

impl Pages {
    fn respond(&self, page: Result<Page>) -> Response {
        let page = page.unwrap_or_else(|error| {
            tracing::error!(cause = error.detail(), "a page failed");
            Notice::Failed.into()
        });
        let values = json!(page);
        let mut response = self.render(values["page"].as_str().unwrap_or_default(), &values);
        if response.status().is_success() {
            *response.status_mut() = status(&page);
        }
        response
    }

    fn render(&self, page: &str, values: &Value) -> Response {
        let mut response = match self.templates.render(&format!("{page}.html"), values) {
            Ok(html) => Html(html).into_response(),
            Err(error) => {
                tracing::error!(cause = error.detail(), "a template failed");
                (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response()
            }
        };
        browser::protect(response.headers_mut(), &self.templates.style_hash, page);
        response
    }
}

fn status(page: &Page) -> StatusCode {
    match page {
        Page::Notice { notice: Notice::UnknownLink | Notice::UnknownOffer } => {
            StatusCode::NOT_FOUND
        }
        Page::Notice { notice: Notice::Refused } => StatusCode::FORBIDDEN,
        Page::Notice { notice: Notice::Failed } => StatusCode::SERVICE_UNAVAILABLE,
        Page::Confirm { problem: Some(problem), .. }
        | Page::Code { problem: Some(problem), .. }
        | Page::Review { problem: Some(problem), .. }
        | Page::Answer { problem: Some(problem), .. }
        | Page::Report { problem: Some(problem), .. }
        | Page::Seller { problem: Some(problem), .. } => match problem {
            Problem::TooManyCodes | Problem::BuyerLimit | Problem::SellerLimit => {
                StatusCode::TOO_MANY_REQUESTS
            }
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        },
        _ => StatusCode::OK,
    }
}
