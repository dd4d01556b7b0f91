//! A shop's catalogue search, by the Universal Commerce Protocol.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_client::Client;
use iwant_client::wire::{Reply, is_confidential};
use iwant_core::{Amount, Currency, Listing, Timestamp, text};
use iwant_match::{SourceQuery, SupplySource};
use iwant_webhook::outbound::{AddressGuard, Roots, TlsError};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use url::Url;

use super::source::{Link, Page, Remote, unreadable};
use crate::value::{html, words};

const VERSION: &str = "2026-04-08";
const SERVICE: &str = "dev.ucp.shopping";
const CAPABILITY: &str = "dev.ucp.shopping.catalog.search";
const PAGE_SIZE: usize = 50;
const DISCOVERY_LIFETIME: Duration = Duration::from_secs(600);

/// Our platform profile, which a shop fetches before it answers. Serve it on public HTTPS.
pub fn ucp_profile() -> Value {
    let document = |path: &str| format!("https://ucp.dev/{VERSION}/{path}");
    let service = |transport: &str, schema: &str| {
        json!({
            "version": VERSION, "transport": transport, "spec": document("specification/overview"),
            "schema": document(&format!("services/shopping/{schema}")),
        })
    };
    json!({"ucp": {
        "version": VERSION,
        "services": {SERVICE: [service("rest", "rest.openapi.json"), service("mcp", "mcp.openrpc.json")]},
        "capabilities": {CAPABILITY: [{
            "version": VERSION, "spec": document("specification/catalog/search"),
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
enum Endpoint {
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

    async fn endpoint(&self, now: Timestamp) -> iwant_client::Result<Endpoint> {
        let mut known = self.discovered.lock().await;
        if let Some((endpoint, _)) = known.as_ref().filter(|(_, until)| now < *until) {
            return Ok(endpoint.clone());
        }
        let url = self.admit(self.shop.join("/.well-known/ucp").ok())?;
        let profile = Reply::fetch(self.http.get(url)).await?.into_json()?;
        if profile["ucp"]["capabilities"][CAPABILITY].is_null() {
            return Err(unreadable("the shop's profile does not offer catalogue search"));
        }
        let services = profile["ucp"]["services"][SERVICE].as_array().into_iter().flatten();
        let url_of = |transport: &str| {
            let service = services.clone().find(|service| service["transport"] == transport)?;
            Some(self.admit(service["endpoint"].as_str().and_then(|url| url.parse().ok())))
        };
        let endpoint = if let Some(url) = url_of("rest") {
            let mut url = url?;
            url.set_path(&format!("{}/catalog/search", url.path().trim_end_matches('/')));
            Endpoint::Rest(url)
        } else {
            let url =
                url_of("mcp").ok_or_else(|| unreadable("the shop offers neither REST nor MCP"))?;
            let client = Client::builder(url?).exact_endpoint().http_client(self.http.clone());
            Endpoint::Mcp(client.retries(0).build()?)
        };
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
        let mut reply = match self.endpoint(now).await? {
            Endpoint::Rest(url) => {
                let post = self.http.post(url).json(&request).header("Request-Id", request_id());
                let post = post.header("UCP-Agent", format!("profile=\"{}\"", self.profile));
                Reply::fetch(post).await?.into_json()?
            }
            Endpoint::Mcp(client) => {
                let meta = json!({"ucp-agent": {"profile": self.profile}});
                client.call("search_catalog", json!({"meta": meta, "catalog": request})).await?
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

/// UCP asks for a UUID.
fn request_id() -> String {
    uuid::Builder::from_random_bytes(fastrand::u128(..).to_le_bytes()).into_uuid().to_string()
}

#[derive(Deserialize)]
struct Product {
    #[serde(flatten)]
    shared: Shown,
    variants: Vec<Variant>,
}

/// What a product and a variant both have. A variant's own wins.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Shown {
    title: String,
    description: Description,
    url: Option<String>,
    media: Vec<Media>,
    categories: Vec<Valued>,
}

#[derive(Deserialize)]
struct Variant {
    id: String,
    price: Price,
    #[serde(flatten)]
    own: Shown,
    #[serde(default)]
    barcodes: Vec<Valued>,
    #[serde(default)]
    availability: Availability,
    #[serde(default)]
    options: Vec<Choice>,
}

#[derive(Default, Deserialize)]
struct Description {
    plain: Option<String>,
    markdown: Option<String>,
    html: Option<String>,
}

#[derive(Deserialize)]
struct Price {
    amount: Amount,
    currency: Currency,
}

#[derive(Deserialize)]
struct Media {
    r#type: String,
    url: String,
}

#[derive(Deserialize)]
struct Valued {
    value: String,
}

#[derive(Default, Deserialize)]
struct Availability {
    available: Option<bool>,
    status: Option<String>,
}

#[derive(Deserialize)]
struct Choice {
    name: String,
    label: String,
}

impl Description {
    fn text(&self) -> Option<String> {
        let text = self.plain.clone().or_else(|| self.html.as_deref().map(html::to_text));
        text.or_else(|| self.markdown.clone()).filter(|text| !text.trim().is_empty())
    }
}

impl Product {
    fn listings(self, shop: &Url) -> impl Iterator<Item = Listing> + use<'_> {
        let Self { shared, variants } = self;
        let shared_text = shared.description.text();
        variants.into_iter().map(
            move |Variant { id, price, own, barcodes, availability, options }| {
                // A variant's title may be whole, or no more than "Size 10".
                let title = match own.title.as_str() {
                    whole if whole.contains(&shared.title) => whole.to_owned(),
                    "" | "Default Title" => shared.title.clone(),
                    part => format!("{} - {part}", shared.title),
                };
                let mut listing = Listing::new(id, title, price.amount, price.currency);
                listing.description = own.description.text().or_else(|| shared_text.clone());
                listing.url =
                    own.url.or_else(|| shared.url.clone()).or_else(|| Some(shop.to_string()));
                let images =
                    own.media.iter().chain(&shared.media).filter(|media| media.r#type == "image");
                listing.images = images.map(|image| image.url.clone()).collect();
                let category = own.categories.first().or(shared.categories.first());
                listing.product_type = category.map(|category| category.value.clone());
                listing.gtin = barcodes.iter().find_map(|barcode| words::gtin(&barcode.value));
                let is_promised =
                    matches!(availability.status.as_deref(), Some("preorder" | "backorder"));
                listing.in_stock = availability.available.filter(|_| !is_promised);
                let choices = options
                    .into_iter()
                    .map(|choice| (choice.name.to_lowercase(), choice.label.into()));
                listing.attributes = choices.collect();
                listing
            },
        )
    }
}
