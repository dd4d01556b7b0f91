//! What MCP asks of an OAuth resource server: its metadata (RFC 9728), and a challenge that leads
//! a client there (RFC 6750).

mod issuer;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use iwant_core::{Error, ErrorKind};
use iwant_service::oauth::insufficient_scope;
use serde_json::json;
use tower_http::cors::{AllowHeaders, Any, CorsLayer};
use url::Url;

pub use self::issuer::Issuer;

const METADATA: &str = "/.well-known/oauth-protected-resource";
/// A client checks that the metadata names the very URL that it called, so each has its own.
const PATHS: [&str; 5] = ["", "/mcp", "/mcp/chat", "/api/mcp", "/api/mcp/chat"];

/// The server, as OAuth clients see it.
#[derive(Clone, Debug)]
pub struct ProtectedResource {
    /// Where outsiders reach the router.
    pub public_url: Url,
    /// Where they sign in.
    pub issuer: String,
    /// The scope to ask for there.
    pub scope: Option<String>,
}

impl ProtectedResource {
    /// Each name that a client may ask a token for, and so each audience that means this server.
    pub fn identifiers(&self) -> Vec<String> {
        PATHS.into_iter().chain(["/"]).map(|path| self.link(path)).collect()
    }

    /// Adds the metadata to a router, and the challenge to its refusals.
    pub(crate) fn protect(self, router: Router) -> Router {
        // A client in a browser asks with MCP's own headers, and so sends a preflight first.
        let cors = CorsLayer::new().allow_origin(Any).allow_methods([Method::GET]);
        let cors = cors.allow_headers(AllowHeaders::mirror_request());
        let describe = |router: Router, path| {
            let mut metadata = json!({
                "resource": self.link(path),
                "resource_name": "iwant",
                "authorization_servers": [self.issuer],
                "bearer_methods_supported": ["header"],
            });
            if let Some(scope) = &self.scope {
                metadata["scopes_supported"] = json!([scope]);
            }
            // The layer answers the preflight, but only on a route that takes its method.
            let route = get(async || Json(metadata)).options(async || ()).layer(cors.clone());
            router.route(&format!("{METADATA}{path}"), route)
        };
        PATHS
            .into_iter()
            .fold(router, describe)
            .layer(from_fn_with_state(Arc::new(self), challenge))
    }

    fn link(&self, path: &str) -> String {
        format!("{}{path}", self.public_url.as_str().trim_end_matches('/'))
    }
}

async fn challenge(
    State(resource): State<Arc<ProtectedResource>>,
    request: Request,
    next: Next,
) -> Response {
    let path = PATHS.into_iter().find(|path| *path == request.uri().path()).unwrap_or_default();
    let has_token = request.headers().contains_key(header::AUTHORIZATION);
    let mut response = next.run(request).await;
    let problem = match response.extensions().get::<Error>() {
        Some(error) if error.kind() == ErrorKind::Unauthorized => {
            has_token.then_some("invalid_token")
        }
        Some(error) if *error == insufficient_scope() => Some("insufficient_scope"),
        _ => return response,
    };
    let metadata = resource.link(&format!("{METADATA}{path}"));
    let parameters = [
        ("error", problem),
        ("resource_metadata", Some(&metadata)),
        ("scope", resource.scope.as_deref()),
    ];
    let parameters: Vec<_> = parameters
        .iter()
        .filter_map(|(name, value)| Some(format!("{name}=\"{}\"", (*value)?)))
        .collect();
    if let Ok(challenge) = HeaderValue::try_from(format!("Bearer {}", parameters.join(", "))) {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
    }
    response
}
