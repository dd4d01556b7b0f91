//! A shop's catalogue search, by the Universal Commerce Protocol.

mod product;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_client::Client;
use iwant_client::wire::{Reply, is_confidential};
use iwant_core::{ErrorKind, Timestamp, text};
use iwant_match::{SourceQuery, SupplySource};
use iwant_webhook::outbound::{AddressGuard, Roots, TlsError};
use reqwest::StatusCode;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use url::Url;

use self::product::Product;
use super::source::{Link, Page, Remote, unreadable};

/// The versions that we speak, the best tried first.
const VERSIONS: [&str; 2] = ["2026-04-08", "2026-08-25"];
const SERVICE: &str = "dev.ucp.shopping";
const CAPABILITY: &str = "dev.ucp.shopping.catalog.search";
const PAGE_SIZE: usize = 50;
const DISCOVERY_LIFETIME: Duration = Duration::from_secs(600);

/// Our platform profile, which a shop fetches before it answers. Serve it on public HTTPS.
pub fn ucp_profile() -> Value {
    profile_for(VERSIONS[0])
}

/// Our profiles for later versions, with the file names under which they stand beside the first.
pub fn later_ucp_profiles() -> impl Iterator<Item = (String, Value)> {
    VERSIONS[1..].iter().map(|version| (file_name(version), profile_for(version)))
}

fn file_name(version: &str) -> String {
    format!("profile-{version}.json")
}

fn profile_for(version: &str) -> Value {
    let document = |path: &str| format!("https://ucp.dev/{version}/{path}");
    let service = |transport: &str, schema: &str| {
        json!({
            "version": version, "transport": transport, "spec": document("specification/overview"),
            "schema": document(&format!("services/shopping/{schema}")),
        })
    };
    json!({"ucp": {
        "version": version,
        "services": {SERVICE: [service("rest", "rest.openapi.json"), service("mcp", "mcp.openrpc.json")]},
        "capabilities": {CAPABILITY: [{
            "version": version, "spec": document("specification/catalog/search"),
            "schema": document("schemas/shopping/catalog_search.json"),
        }]},
        "payment_handlers": {},
    }})
}

/// A shop that offers UCP's catalogue search, as a source.
#[derive(Debug)]
pub struct UcpShop {
    http: reqwest::Client,
    guard: AddressGuard,
    shop: Url,
    profile: Url,
    country: Option<String>,
    discovered: Mutex<Option<(Endpoint, Timestamp)>>,
}

#[derive(Clone, Debug)]
struct Endpoint {
    transport: Transport,
    /// Our profile in the version that the endpoint speaks.
    profile: Url,
}

#[derive(Clone, Debug)]
enum Transport {
    Rest(Url),
    Mcp(Client),
}

impl UcpShop {
    /// `profile` is where [`ucp_profile`] is served. The shop chooses its own endpoint, so every
    /// request passes `guard`.
    ///
    /// # Errors
    ///
    /// If there are no roots at all.
    pub fn new(
        shop: Url,
        profile: Url,
        guard: AddressGuard,
        roots: &Roots,
    ) -> Result<Self, TlsError> {
        let http = guard.protect(roots.client_builder()?).user_agent(super::USER_AGENT).build();
        let http = http.map_err(|error| TlsError::Platform(error.to_string()))?;
        Ok(Self { http, guard, shop, profile, country: None, discovered: Mutex::default() })
    }

    /// Asks for the range and prices of a country, named by its ISO 3166 code.
    #[must_use]
    pub fn country(self, code: impl Into<String>) -> Self {
        Self { country: Some(code.into()), ..self }
    }

    /// Makes it a source.
    pub fn into_source(self, link: Link) -> Arc<dyn SupplySource> {
        link.to(self)
    }

    fn admit(&self, url: Option<Url>) -> iwant_client::Result<Url> {
        url.filter(|url| is_confidential(url) && self.guard.permits_url(url)).ok_or_else(|| {
            let problem =
                "the shop and its endpoint must be on https, and public or in outbound_allow";
            iwant_client::Error::Usage(problem.into())
        })
    }

    /// A version that both sides speak, and the shop's profile for it.
    async fn shared_version(&self) -> iwant_client::Result<(&'static str, Value)> {
        let fetch = async |url| Reply::fetch(self.http.get(self.admit(url)?)).await?.into_json();
        let latest = fetch(self.shop.join("/.well-known/ucp").ok()).await?;
        for version in VERSIONS {
            if latest["ucp"]["version"] == version {
                return Ok((version, latest));
            }
            if let Some(url) = latest["ucp"]["supported_versions"][version].as_str() {
                return Ok((version, fetch(url.parse().ok()).await?));
            }
        }
        let spoken = text::excerpt(latest["ucp"]["version"].as_str().unwrap_or("none"), 20);
        Err(iwant_client::Error::Usage(format!(
            "the shop's version of UCP is {spoken}, and ours are {}",
            VERSIONS.join(" and ")
        )))
    }

    async fn endpoint(&self, now: Timestamp) -> iwant_client::Result<Endpoint> {
        let mut known = self.discovered.lock().await;
        if let Some((endpoint, _)) = known.as_ref().filter(|(_, until)| now < *until) {
            return Ok(endpoint.clone());
        }
        let (version, profile) = self.shared_version().await?;
        if profile["ucp"]["capabilities"][CAPABILITY].is_null() {
            return Err(unreadable("the shop's profile does not offer catalogue search"));
        }
        let services = profile["ucp"]["services"][SERVICE].as_array().into_iter().flatten();
        let url_of = |transport: &str| {
            let service = services.clone().find(|service| service["transport"] == transport)?;
            Some(self.admit(service["endpoint"].as_str().and_then(|url| url.parse().ok())))
        };
        let transport = if let Some(url) = url_of("rest") {
            let mut url = url?;
            url.set_path(&format!("{}/catalog/search", url.path().trim_end_matches('/')));
            Transport::Rest(url)
        } else {
            let url =
                url_of("mcp").ok_or_else(|| unreadable("the shop offers neither REST nor MCP"))?;
            let client = Client::builder(url?).exact_endpoint().http_client(self.http.clone());
            Transport::Mcp(client.retries(0).build()?)
        };
        let later = self.profile.join(&file_name(version)).ok().filter(|_| version != VERSIONS[0]);
        let endpoint =
            Endpoint { transport, profile: later.unwrap_or_else(|| self.profile.clone()) };
        *known = Some((endpoint.clone(), now + DISCOVERY_LIFETIME));
        Ok(endpoint)
    }
}

#[async_trait]
impl Remote for UcpShop {
    type Request = Value;

    fn request(&self, query: &SourceQuery) -> Option<Value> {
        let mut request = json!({"query": query.words, "pagination": {"limit": PAGE_SIZE}});
        if let Some(country) = &self.country {
            request["context"]["address_country"] = json!(country);
        }
        if let Some(currency) = query.currency {
            request["context"]["currency"] = json!(currency);
        }
        let ceiling = query.rules.price_max.into_iter().chain(query.rules.total_price_max).min();
        for (bound, amount) in [("min", query.rules.price_min), ("max", ceiling)] {
            if let Some(amount) = amount {
                request["filters"]["price"][bound] = json!(amount);
            }
        }
        Some(request)
    }

    async fn page(
        &self,
        request: &Value,
        cursor: Option<&str>,
        now: Timestamp,
    ) -> iwant_client::Result<Page> {
        let mut request = request.clone();
        if let Some(cursor) = cursor {
            request["pagination"]["cursor"] = cursor.into();
        }
        let Endpoint { transport, profile } = self.endpoint(now).await?;
        let mut reply = match transport {
            Transport::Rest(url) => {
                let post = self.http.post(url).json(&request).header("Request-Id", request_id());
                let reply =
                    Reply::fetch(post.header("UCP-Agent", format!("profile=\"{profile}\"")))
                        .await?;
                let code = reply.body["code"].as_str().unwrap_or_default();
                if code.contains("profile") || code == "version_unsupported" {
                    return Err(profile_refused(code));
                }
                reply.into_json()?
            }
            Transport::Mcp(client) => {
                let arguments =
                    json!({"meta": {"ucp-agent": {"profile": profile}}, "catalog": request});
                client.call("search_catalog", arguments).await.map_err(in_ucps_terms)?
            }
        };
        // UCP reports failures with HTTP 200, and they must not pass for an empty result.
        if reply["ucp"]["status"] == "error" {
            let code = reply["messages"][0]["code"].as_str().unwrap_or_default();
            return Err(unreadable(&format!("it is the error {:?}", text::excerpt(code, 40))));
        }
        let page =
            Page::read(reply["products"].take(), |product: Product| product.listings(&self.shop))?;
        let pagination = &reply["pagination"];
        let next = pagination["cursor"].as_str().filter(|_| pagination["has_next_page"] == true);
        Ok(Page { next: next.map(str::to_owned), ..page })
    }
}

fn profile_refused(code: &str) -> iwant_client::Error {
    let code = text::excerpt(code, 30);
    iwant_client::Error::Usage(format!(
        "the shop cannot use our profile ({code}); it must be on public HTTPS, so check public_url or profile_url"
    ))
}

/// The client reads JSON-RPC's codes as the demand protocol means them. In UCP, -32001 is a
/// failure over the profile, and not too many calls.
fn in_ucps_terms(error: iwant_client::Error) -> iwant_client::Error {
    let is_by_status = error.to_string().contains(StatusCode::TOO_MANY_REQUESTS.as_str());
    match error.kind() {
        Some(ErrorKind::RateLimited) if error.retry_after().is_none() && !is_by_status => {
            profile_refused("-32001")
        }
        _ => error,
    }
}

/// UCP asks for a UUID.
fn request_id() -> String {
    uuid::Builder::from_random_bytes(fastrand::u128(..).to_le_bytes()).into_uuid().to_string()
}
