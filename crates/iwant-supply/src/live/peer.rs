//! Another server of the demand protocol.

use std::sync::Arc;

use async_trait::async_trait;
use iwant_client::Client;
use iwant_core::{Amount, Currency, Demand, Listing, Match, Place, Timestamp, limits};
use iwant_match::{SourceQuery, SupplySource};
use serde::Serialize;
use serde_json::json;

use super::source::{Link, Page, Remote};

/// A search goes no further once it has come through this many servers.
const HOPS: usize = 3;

/// Another server of the demand protocol, as a source.
#[derive(Debug)]
pub struct Peer {
    client: Client,
    own_id: String,
}

impl Peer {
    /// `own_id` names this server in `x_iwant_via`, so that it knows a search that comes back.
    /// Give the client no retries: a buyer is waiting.
    pub fn new(client: Client, own_id: impl Into<String>) -> Self {
        Self { client, own_id: own_id.into() }
    }

    /// Makes it a source.
    pub fn into_source(self, link: Link) -> Arc<dyn SupplySource> {
        link.to(self)
    }
}

#[derive(Serialize)]
pub(super) struct Request {
    #[serde(flatten)]
    demand: Demand,
    limit: usize,
    #[serde(rename = "x_iwant_via")]
    via: Vec<String>,
}

#[async_trait]
impl Remote for Peer {
    type Request = Request;

    fn request(&self, query: &SourceQuery) -> Option<Request> {
        if query.via.len() >= HOPS || query.via.contains(&self.own_id) {
            return None;
        }
        // It reads a title, and would take the last of all the words for the thing.
        let title = Some(query.choices.join(" or ")).filter(|title| !title.is_empty());
        let mut demand = Demand::new(title.as_ref().unwrap_or(&query.words));
        (demand.price_cents, demand.price_currency) = (query.rules.price_max, query.currency);
        (demand.category, demand.mode) = (query.category, query.mode);
        demand.constraints.rules = query.rules.clone();
        let via = query.via.iter().chain([&self.own_id]).cloned().collect();
        Some(Request { demand, limit: limits::PAGE_SIZE, via })
    }

    async fn page(
        &self,
        request: &Request,
        cursor: Option<&str>,
        _: Timestamp,
    ) -> iwant_client::Result<Page> {
        let mut arguments = json!(request);
        if let Some(cursor) = cursor {
            arguments["cursor"] = cursor.into();
        }
        let mut reply = self.client.call("demand.search", arguments).await?;
        let asked_in = request.demand.price_currency;
        Ok(Page {
            next: reply["next_cursor"].as_str().map(str::to_owned),
            is_incomplete: reply["degraded"] == true,
            ..Page::read(reply["matches"].take(), |found| listing(found, asked_in))?
        })
    }
}

/// Keeps the facts, and drops the other server's score, reasons and offer.
fn listing(mut found: Match, asked_in: Option<Currency>) -> Option<Listing> {
    let id = Some(format!("{}:{}", found.source, found.source_id));
    let id = id.filter(|id| id.chars().count() <= limits::NAME_CHARS);
    let id = id.unwrap_or_else(|| Match::id_of(&found.source, &found.source_id));
    let currency = found.price_currency.or(asked_in)?;
    let mut listing = Listing::new(id, found.title, found.price_cents, currency);

    let mut named = |key| Some(found.attributes.shift_remove(key)?.as_str()?.to_owned());
    (listing.brand, listing.manufacturer) = (named("brand"), named("manufacturer"));
    (listing.gtin, listing.mpn, listing.product_type) =
        (named("gtin"), named("mpn"), named("product_type"));
    listing.attributes = found.attributes;
    (listing.url, listing.direct_url) =
        (Some(found.url).filter(|url| !url.trim().is_empty()), found.direct_url);
    (listing.description, listing.images) = (found.description, found.images);
    (listing.condition, listing.mode) = (found.condition, found.mode);
    listing.in_stock = found.supply_metadata.in_stock.and_then(Into::into);
    listing.seller_trust = found.supply_metadata.seller_trust;
    listing.location = found.location.map(|name| {
        let mut place = Place::default();
        place.text = Some(name);
        place
    });
    listing.shipping_cents = found.shipping_cents;
    let rest =
        |total: Amount| total.0.checked_sub(listing.known_total().0).filter(|&rest| rest > 0);
    listing.tax_cents =
        found.shipping_cents.and(found.total_price_cents).and_then(rest).map(Amount);
    listing.url.is_some().then_some(listing)
}
