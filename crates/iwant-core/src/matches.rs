use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::name::stable_hash;
use crate::wire::is_false;
use crate::{
    Amount, Condition, Currency, FacetCount, JsonObject, Listing, Mode, Period, Stock, Suggestion,
    Timestamp, Variant, WantId, text,
};

/// A model pays for every word; `demand.get_listing` has the rest.
const DESCRIPTION_CHARS: usize = 300;
const IMAGES: usize = 3;

/// A listing as it is shown to an agent (§6.2).
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Match {
    /// Names the match in an outcome.
    pub id: String,
    /// Where the listing comes from.
    pub source: String,
    /// The listing's id in that source.
    pub source_id: String,
    /// The seller's title.
    pub title: String,
    /// The start of the seller's description.
    pub description: Option<String>,
    /// The price in minor units.
    pub price_cents: Amount,
    /// The currency of all amounts.
    pub price_currency: Option<Currency>,
    /// The cost of shipping, if known.
    pub shipping_cents: Option<Amount>,
    /// Price, shipping and any stated tax, if shipping is known.
    pub total_price_cents: Option<Amount>,
    /// The condition, if known.
    #[serde(default, deserialize_with = "crate::listing::known_condition")]
    pub condition: Option<Condition>,
    /// New or second-hand supply.
    pub mode: Option<Mode>,
    /// The place's name, and the rounded distance to it.
    pub location: Option<String>,
    /// Links to pictures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
    /// The link to show the buyer, unchanged.
    pub url: String,
    /// The merchant's own link, if url is an affiliate's.
    pub direct_url: Option<String>,
    /// From 0 to 1. At 0.5 it is the kind of thing that was asked for, and at 0.8 it has all that was named.
    #[schemars(range(min = 0, max = 1))]
    pub score: f64,
    /// Why it matches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<String>,
    /// The seller's structured facts.
    #[serde(default, skip_serializing_if = "JsonObject::is_empty")]
    pub attributes: JsonObject,
    /// How far the listing can be trusted.
    #[serde(default)]
    pub supply_metadata: SupplyMetadata,
    /// Rules that the listing does not say it meets. Tell the buyer.
    #[serde(rename = "x_iwant_unverified", default, skip_serializing_if = "Vec::is_empty")]
    pub unverified: Vec<String>,
    /// It meets all of the Want's auto_accept.
    #[serde(rename = "x_iwant_auto_accept", default, skip_serializing_if = "is_false")]
    pub auto_accept: bool,
    /// The offerUrl with which to express an interest to the seller.
    #[serde(rename = "x_iwant_offer_url")]
    pub offer_url: Option<String>,
    /// The time that the price pays for, if it is a rent.
    #[serde(rename = "x_iwant_price_period")]
    pub price_period: Option<Period>,
    /// The price before a sale that is on.
    #[serde(rename = "x_iwant_regular_price_cents")]
    pub regular_price_cents: Option<Amount>,
    /// The product's other variants, up to 50.
    #[serde(rename = "x_iwant_variants", default, skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<Variant>,
}

impl Match {
    /// Shows a listing under a score. `own_page` gives the link for a listing that has none.
    pub fn new(
        source: &str,
        listing: &Listing,
        score: f64,
        own_page: impl FnOnce() -> String,
    ) -> Self {
        let named = [
            ("brand", &listing.brand),
            ("manufacturer", &listing.manufacturer),
            ("gtin", &listing.gtin),
            ("mpn", &listing.mpn),
            ("product_type", &listing.product_type),
        ];
        let named =
            named.into_iter().filter_map(|(key, value)| Some((key.into(), value.clone()?.into())));
        let open = listing.attributes.iter().chain(&listing.specs);
        Self {
            id: Self::id_of(source, &listing.source_id),
            source: source.to_owned(),
            source_id: listing.source_id.clone(),
            title: listing.title.clone(),
            description: listing
                .description
                .as_deref()
                .map(|all| text::excerpt(all, DESCRIPTION_CHARS)),
            price_cents: listing.price_cents,
            price_currency: Some(listing.price_currency),
            shipping_cents: listing.shipping_cents,
            total_price_cents: listing.shipping_cents.map(|_| listing.known_total()),
            condition: listing.condition,
            mode: Some(listing.effective_mode()),
            location: listing.location.as_ref().and_then(|place| place.text.clone()),
            images: listing.images.iter().take(IMAGES).cloned().collect(),
            url: listing.url.clone().unwrap_or_else(own_page),
            direct_url: listing.direct_url.clone(),
            score,
            reasons: Vec::new(),
            attributes: open
                .map(|(key, value)| (key.clone(), value.clone()))
                .chain(named)
                .collect(),
            supply_metadata: SupplyMetadata {
                in_stock: Some(listing.in_stock.into()),
                seller_trust: listing.seller_trust,
                ..SupplyMetadata::default()
            },
            unverified: Vec::new(),
            auto_accept: false,
            offer_url: None,
            price_period: listing.price_period,
            regular_price_cents: listing.reduced_from(),
            variants: Vec::new(),
        }
    }

    /// The id of a listing's matches. It is the same in every search and delivery.
    pub fn id_of(source: &str, source_id: &str) -> String {
        format!("m_{:016x}", stable_hash(&[source, source_id]))
    }
}

/// The well-known keys of `supply_metadata` (§6.2).
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SupplyMetadata {
    /// When the source last confirmed the listing.
    pub retrieved_at: Option<Timestamp>,
    /// For how many seconds after that it counts as fresh.
    pub freshness_ttl_s: Option<u64>,
    /// Whether it is in stock.
    pub in_stock: Option<Stock>,
    /// Whether specs were read from the listing and normalised.
    pub enriched: Option<bool>,
    /// Trust in the seller, from 0 to 1.
    pub seller_trust: Option<f64>,
}

/// A listing that breaks only rules that the buyer called negotiable. It is not a match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NearMiss {
    /// The listing, shown like a match.
    #[serde(flatten)]
    pub listing: Match,
    /// The rules that it breaks.
    pub broken: Vec<BrokenRule>,
}

impl NearMiss {
    /// A listing with the rules that it breaks.
    pub fn new(listing: Match, broken: Vec<BrokenRule>) -> Self {
        Self { listing, broken }
    }
}

/// A rule that a listing breaks, and by how much.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BrokenRule {
    /// The rule's name, such as price_max or specs.voltage.
    pub rule: String,
    /// The distance to the rule in its own unit: minor units, days, kilometres or grades.
    pub distance: Option<f64>,
    /// The same in words, such as "$12.00 over budget".
    pub detail: String,
}

impl BrokenRule {
    /// A rule that is broken, by `distance` if that can be measured.
    pub fn new(rule: impl Into<String>, distance: Option<f64>, detail: impl Into<String>) -> Self {
        Self { rule: rule.into(), distance, detail: detail.into() }
    }
}

/// What remains of a stored match whose content the server may no longer keep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Withdrawn {
    /// Still names the match in an outcome.
    pub id: String,
    /// Where the listing came from.
    pub source: String,
    /// The listing's id in that source.
    pub source_id: String,
}

impl From<Match> for Withdrawn {
    fn from(Match { id, source, source_id, .. }: Match) -> Self {
        Self { id, source, source_id }
    }
}

/// One page of matches (§6.1).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MatchResponse {
    /// The Want that was matched. A search has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub want_id: Option<WantId>,
    /// By score descending, then source, then source_id.
    pub matches: Vec<Match>,
    /// The length of matches.
    pub match_count: usize,
    /// The sources that answered.
    pub sources_consulted: Vec<String>,
    /// A source failed, so the result may be incomplete.
    #[serde(default)]
    pub degraded: bool,
    /// How many sources failed.
    #[serde(default)]
    pub incomplete_source_count: usize,
    /// Send it as cursor, with the same arguments, for the next page. Null on the last page.
    pub next_cursor: Option<String>,
    /// When the matches were found.
    pub generated_at: Timestamp,
    /// The best listings that break only negotiable rules.
    #[serde(rename = "x_iwant_near_misses", default, skip_serializing_if = "Vec::is_empty")]
    pub near_misses: Vec<NearMiss>,
    /// What was not applied as sent, and which rule emptied an empty result.
    #[serde(rename = "x_iwant_notes", default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Stored matches whose content the server may no longer keep.
    #[serde(rename = "x_iwant_withdrawn", default, skip_serializing_if = "Vec::is_empty")]
    pub withdrawn: Vec<Withdrawn>,
    /// The matches on all pages, if facets were asked for.
    #[serde(rename = "x_iwant_total", default, skip_serializing_if = "Option::is_none")]
    pub total: Option<u64>,
    /// For each useful attribute, its commonest values among all matches. Send one back in specs.
    #[serde(rename = "x_iwant_facets", default, skip_serializing_if = "Option::is_none")]
    pub facets: Option<BTreeMap<String, Vec<FacetCount>>>,
    /// Where nothing matches, the nearest searches that find something.
    #[serde(rename = "x_iwant_suggestions", default, skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<Suggestion>,
}

impl MatchResponse {
    /// A complete last page of these matches.
    pub fn new(matches: Vec<Match>, generated_at: Timestamp) -> Self {
        Self {
            want_id: None,
            match_count: matches.len(),
            matches,
            sources_consulted: Vec::new(),
            degraded: false,
            incomplete_source_count: 0,
            next_cursor: None,
            generated_at,
            near_misses: Vec::new(),
            notes: Vec::new(),
            withdrawn: Vec::new(),
            total: None,
            facets: None,
            suggestions: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_match_leaves_out_absent_values_and_coordinates() {
        let listing: Listing = serde_json::from_value(json!({
            "source_id": "7", "title": "Saw", "price_cents": 900, "price_currency": "USD",
            "shipping_cents": 100, "tax_cents": 50, "condition": "good", "brand": "Ash",
            "location": {"text": "Brno", "lat": 49.2, "lng": 16.6}, "seller": "s1",
        }))
        .unwrap();
        let shown = Match::new("shop", &listing, 0.9, || "https://own.example/7".into());
        let expected = json!({
            "id": Match::id_of("shop", "7"), "source": "shop", "source_id": "7", "title": "Saw",
            "price_cents": 900, "price_currency": "USD", "shipping_cents": 100,
            "total_price_cents": 1050, "condition": "good", "mode": "used", "location": "Brno",
            "url": "https://own.example/7", "score": 0.9, "attributes": {"brand": "Ash"},
            "supply_metadata": {"in_stock": "unknown"},
        });
        assert_eq!(json!(shown), expected);
    }

    #[test]
    fn match_ids_never_change() {
        assert_eq!(Match::id_of("", ""), "m_af63bd4c8601b7df");
        assert_ne!(Match::id_of("ab", "c"), Match::id_of("a", "bc"));
    }
}
