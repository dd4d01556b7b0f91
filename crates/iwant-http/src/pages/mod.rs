//! The pages that buyers and sellers see, and the descriptor of the offer profile.

mod browser;
mod flows;
mod mail;
mod site;
mod templates;
mod time;
mod view;

use std::sync::Arc;

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Request, State};
use axum::http::header;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use iwant_core::interest::SPEC_VERSION;
use iwant_core::{Error, ErrorKind};
use iwant_service::interests::Interests;
use iwant_service::people::{Flow, Notice, Page, Secrets, Visit};
use serde_json::{Value, json};

pub use self::site::Site;
pub use self::templates::{DEFAULT_TEMPLATES, TemplateError, Templates};
pub use self::time::TimeZone;
use self::view::View;

/// Programs get JSON here, whatever they say that they accept.
const API_PATHS: [&str; 4] = ["/v1/", "/api/", "/mcp", "/.well-known/"];

/// Everything that a person without a key may open.
#[derive(Clone, Debug)]
pub struct Pages(View);

impl Pages {
    /// Pages in these words.
    pub fn new(templates: Arc<Templates>, secrets: Secrets) -> Self {
        Self(View { templates, secrets })
    }

    /// The routes of pages that have forms.
    pub fn flows(&self, flows: impl IntoIterator<Item = Arc<dyn Flow>>) -> Router {
        flows
            .into_iter()
            .map(|flow| flows::route(self.0.clone(), flow))
            .fold(Router::new(), Router::merge)
    }

    /// The routes of each offer's page, the terms, the privacy notice and the descriptor.
    pub fn documents(&self, interests: Arc<Interests>, descriptor_path: &str) -> Router {
        let descriptor = descriptor(self.0.site());
        let fixed = |name| {
            get(async move |State(view): State<View>| {
                view.page(Ok(Page::Template(name, json!({}))), None)
            })
        };
        let offer =
            async move |State(view): State<View>,
                        path: Result<Path<(String, String)>, PathRejection>| {
                let page = match path {
                    Ok(Path((source, source_id))) => {
                        interests.offer_page(&source, &source_id).await
                    }
                    Err(_) => Ok(Page::Notice(Notice::UnknownOffer)),
                };
                view.page(page, Some(&Visit::new(&view.secrets)))
            };
        Router::new()
            .route(descriptor_path, get(async || Json(descriptor)))
            .route("/offers/{source}/{source_id}", get(offer))
            .route("/privacy", fixed("privacy"))
            .route("/terms", fixed("terms"))
            .with_state(self.0.clone())
    }

    /// Has the whole router answer a browser with a page, where a program would get an error or, at
    /// the root, a list of endpoints.
    pub fn for_browsers(&self, router: Router) -> Router {
        router.layer(from_fn_with_state(self.0.clone(), word_for_people))
    }
}

async fn word_for_people(State(view): State<View>, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    if !browser::wants_html(request.headers()) || API_PATHS.iter().any(|api| path.starts_with(api))
    {
        return next.run(request).await;
    }
    let is_root = path == "/";
    let response = next.run(request).await;
    let page = match response.extensions().get::<Error>() {
        Some(error) if error.kind() == ErrorKind::MethodNotFound => {
            Page::Notice(Notice::UnknownLink)
        }
        Some(error) => Page::Template("failure", json!({"message": error.message()})),
        None if is_root => Page::Template("home", json!({})),
        None => return response,
    };
    let ((mut parts, _), (worded, body)) =
        (response.into_parts(), view.page(Ok(page), None).into_parts());
    parts.headers.remove(header::CONTENT_LENGTH);
    parts.headers.extend(worded.headers);
    Response::from_parts(parts, body)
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
