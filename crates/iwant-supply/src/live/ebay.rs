//! The search of eBay's Browse API.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_client::wire::Reply;
use iwant_core::{
    Amount, Category, Condition, Currency, ErrorKind, Listing, ModePreference, Place, Timestamp,
};
use iwant_match::{SourceQuery, SupplySource};
use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Mutex;
use url::Url;

use super::source::{Link, Page, RECORDS, Remote, unreadable};
use crate::value::price::{Convention, Written};

const SCOPE: &str = "https://api.ebay.com/oauth/api_scope";
const QUERY_CHARS: usize = 100;
/// A token is renewed this early, so that it does not expire on the way.
const TOKEN_MARGIN: Duration = Duration::from_secs(60);
const FOR_PARTS: &str = "7000";
const CONDITIONS: [(Condition, &[&str]); 5] = [
    (Condition::New, &["1000"]),
    (Condition::LikeNew, &["1500", "2750", "2990"]),
    (Condition::Good, &["2000", "2010", "2020", "2030", "2500", "4000", "5000"]),
    (Condition::Fair, &["3010", "6000"]),
    (Condition::Used, &["1750", "3000"]),
];

/// eBay's fixed-price listings, as a source.
pub struct Ebay {
    http: reqwest::Client,
    api: Url,
    client_id: String,
    client_secret: String,
    marketplace: String,
    delivery_country: Option<String>,
    /// Held while a token is fetched, because eBay grants only 1,000 of them a day.
    token: Mutex<Option<(String, Timestamp)>>,
}

impl Ebay {
    /// `api` is `https://api.ebay.com`, or the sandbox. The keys are those of an eBay application.
    pub fn new(
        http: reqwest::Client,
        api: Url,
        client_id: impl Into<String>,
        client_secret: impl Into<String>,
    ) -> Self {
        Self {
            http,
            api,
            client_id: client_id.into(),
            client_secret: client_secret.into(),
            marketplace: "EBAY_US".into(),
            delivery_country: None,
            token: Mutex::default(),
        }
    }

    /// The site to search, in place of `EBAY_US`.
    #[must_use]
    pub fn marketplace(self, id: impl Into<String>) -> Self {
        Self { marketplace: id.into(), ..self }
    }

    /// Finds only what can be delivered to a country, named by its ISO 3166 code.
    #[must_use]
    pub fn delivery_country(self, code: impl Into<String>) -> Self {
        Self { delivery_country: Some(code.into()), ..self }
    }

    /// Makes it a source.
    pub fn into_source(self, link: Link) -> Arc<dyn SupplySource> {
        link.to(self)
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.api.clone();
        url.set_path(&format!("{}/{path}", self.api.path().trim_end_matches('/')));
        url
    }

    /// The token in hand, unless it is old or the one that was just `refused`.
    async fn token(&self, now: Timestamp, refused: Option<&str>) -> iwant_client::Result<String> {
        let mut held = self.token.lock().await;
        if let Some((token, until)) = &*held
            && now < *until
            && refused != Some(token)
        {
            return Ok(token.clone());
        }
        let request = self.http.post(self.url("identity/v1/oauth2/token"));
        let request = request.basic_auth(&self.client_id, Some(&self.client_secret));
        let form = [("grant_type", "client_credentials"), ("scope", SCOPE)];
        let grant = Reply::fetch(request.form(&form)).await?.into_json()?;
        let (Some(token), Some(seconds)) =
            (grant["access_token"].as_str(), grant["expires_in"].as_u64())
        else {
            return Err(unreadable("the grant has no access_token and expires_in"));
        };
        *held = Some((
            token.to_owned(),
            now + Duration::from_secs(seconds).saturating_sub(TOKEN_MARGIN),
        ));
        Ok(token.to_owned())
    }

    async fn get(&self, url: &Url, token: &str) -> iwant_client::Result<Reply> {
        let request = self.http.get(url.clone()).bearer_auth(token);
        Reply::fetch(request.header("X-EBAY-C-MARKETPLACE-ID", &self.marketplace)).await
    }

    /// eBay ignores a filter that it dislikes, which is harmless: every rule is judged again here.
    fn filter(&self, query: &SourceQuery) -> String {
        let rules = &query.rules;
        let mut filters = Vec::new();
        let ceiling = rules.price_max.into_iter().chain(rules.total_price_max).min();
        if let Some(currency) = query.currency.filter(|_| ceiling.or(rules.price_min).is_some()) {
            let floor = rules.price_min.map(|floor| currency.decimal(floor)).unwrap_or_default();
            let ceiling = ceiling.map(|ceiling| format!("..{}", currency.decimal(ceiling)));
            let (ceiling, code) = (ceiling.unwrap_or_default(), currency.code());
            filters.push(format!("price:[{floor}{ceiling}],priceCurrency:{code}"));
        }
        let is_used = query.mode == Some(ModePreference::Used);
        if is_used || rules.condition_min.or(rules.condition_exact).is_some() {
            let accepted = CONDITIONS.iter().filter(|(condition, _)| {
                rules.condition_min.is_none_or(|least| *condition >= least)
                    && rules.condition_exact.is_none_or(|exact| *condition == exact)
                    && !(is_used && *condition == Condition::New)
            });
            let ids: Vec<_> = accepted.flat_map(|(_, ids)| *ids).copied().collect();
            filters
                .extend((!ids.is_empty()).then(|| format!("conditionIds:{{{}}}", ids.join("|"))));
        } else if query.mode == Some(ModePreference::New) {
            filters.push("conditions:{NEW}".into());
        }
        // Zero is the only cost that eBay can filter by.
        filters.extend(
            (rules.shipping_max_cents == Some(Amount(0))).then(|| "maxDeliveryCost:0".into()),
        );
        filters
            .extend(self.delivery_country.as_ref().map(|code| format!("deliveryCountry:{code}")));
        filters.join(",")
    }
}

#[async_trait]
impl Remote for Ebay {
    type Request = Url;

    fn request(&self, query: &SourceQuery) -> Option<Url> {
        let words = keywords(&query.words);
        if words.is_empty() || query.category == Some(Category::Services) {
            return None;
        }
        let mut url = self.url("buy/browse/v1/item_summary/search");
        let filter = Some(self.filter(query)).filter(|filter| !filter.is_empty());
        url.query_pairs_mut()
            .append_pair("q", &words)
            .append_pair("limit", &RECORDS.to_string())
            .append_pair("fieldgroups", "MATCHING_ITEMS,EXTENDED")
            .extend_pairs(filter.map(|filter| ("filter", filter)));
        Some(url)
    }

    async fn page(
        &self,
        first: &Url,
        next: Option<&str>,
        now: Timestamp,
    ) -> iwant_client::Result<Page> {
        let url = next.map_or(Ok(first.clone()), Url::parse).ok();
        let url = url.filter(|url| url.origin() == first.origin());
        let url = url.ok_or_else(|| unreadable("its next page is on another host"))?;

        let token = self.token(now, None).await?;
        let mut reply = self.get(&url, &token).await?;
        if reply.status == StatusCode::UNAUTHORIZED {
            reply = self.get(&url, &self.token(now, Some(&token)).await?).await?;
        }
        if reply.status == StatusCode::BAD_REQUEST {
            return Err(iwant_client::Error::from_kind(
                ErrorKind::InvalidParams,
                "eBay refused the search",
            ));
        }
        let mut reply = reply.into_json()?;
        // An empty result has a total and no list.
        let items = match reply["itemSummaries"].take() {
            items if items.is_null() && reply["total"].is_u64() => json!([]),
            items => items,
        };
        Ok(Page {
            next: reply["next"].as_str().map(str::to_owned),
            ..Page::read(items, Item::listing)?
        })
    }
}

impl fmt::Debug for Ebay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Ebay")
            .field("marketplace", &self.marketplace)
            .finish_non_exhaustive()
    }
}

/// The buyer's words without what eBay would read as operators, cut to its limit between words.
fn keywords(words: &str) -> String {
    let words = words.split(|c: char| c.is_whitespace() || "*(),\"".contains(c));
    let words = words.map(|word| word.trim_start_matches(['-', '+']));
    let mut length = 0;
    let fits = |word: &&str| {
        length += word.chars().count() + 1;
        length <= QUERY_CHARS + 1
    };
    words
        .filter(|word| word.contains(char::is_alphanumeric))
        .take_while(fits)
        .collect::<Vec<_>>()
        .join(" ")
}

/// What we take of an `ItemSummary`. The seller's name is personal data, and is left behind.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    item_id: String,
    title: String,
    price: Money,
    item_web_url: String,
    short_description: Option<String>,
    image: Option<Image>,
    #[serde(default)]
    additional_images: Vec<Image>,
    #[serde(default)]
    categories: Vec<ItemCategory>,
    condition: Option<String>,
    condition_id: Option<String>,
    #[serde(default)]
    shipping_options: Vec<Shipping>,
    item_location: Option<Address>,
}

#[derive(Deserialize)]
struct Money {
    value: String,
    currency: Currency,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Image {
    image_url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ItemCategory {
    category_name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shipping {
    shipping_cost: Option<Money>,
}

#[derive(Deserialize)]
struct Address {
    city: Option<String>,
    country: Option<String>,
}

impl Money {
    fn amount(&self) -> Option<Amount> {
        let convention = Convention { stated: Some(self.currency), ..Convention::default() };
        Some(convention.read(Written { text: &self.value, is_number: true }).ok()?.0)
    }
}

impl Item {
    fn listing(self) -> Option<Listing> {
        let condition_id = self.condition_id.as_deref().unwrap_or_default();
        if condition_id == FOR_PARTS {
            return None;
        }
        let currency = self.price.currency;
        let mut listing = Listing::new(self.item_id, self.title, self.price.amount()?, currency);
        (listing.url, listing.description) = (Some(self.item_web_url), self.short_description);
        let images = self.image.into_iter().chain(self.additional_images);
        listing.images = images.filter_map(|image| image.image_url).collect();
        listing.category = Some(Category::Goods);
        listing.product_type =
            self.categories.into_iter().find_map(|category| category.category_name);
        listing.condition =
            CONDITIONS.iter().find(|(_, ids)| ids.contains(&condition_id)).map(|row| row.0);
        listing.attributes.extend(self.condition.map(|words| ("condition".into(), words.into())));
        let costs = self.shipping_options.iter().filter_map(|option| option.shipping_cost.as_ref());
        listing.shipping_cents =
            costs.filter(|cost| cost.currency == currency).filter_map(Money::amount).min();
        listing.ships = (!self.shipping_options.is_empty()).then_some(true);
        listing.location = self.item_location.map(|Address { city, country }| {
            let mut place = Place::default();
            place.text = Some(city.into_iter().chain(country).collect::<Vec<_>>().join(", "));
            place
        });
        Some(listing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buyers_words_are_never_operators() {
        assert_eq!(keywords("saw* (hand, bow) -rusty 1/4\" – x-1"), "saw hand bow rusty 1/4 x-1");
        assert_eq!(keywords(&"pílka ".repeat(30)).chars().count(), 95);
    }

    #[test]
    fn amounts_keep_the_currencys_own_decimals() {
        for (value, code, minor) in
            [("0.05", "USD", 5), ("1200", "JPY", 1200), ("1.250", "KWD", 1250)]
        {
            let money = Money { value: value.into(), currency: code.parse().unwrap() };
            assert_eq!(money.amount(), Some(Amount(minor)));
            assert_eq!(money.currency.decimal(Amount(minor)), value);
        }
    }
}
