//! The search of eBay's Browse API.

mod item;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_client::wire::Reply;
use iwant_core::{Amount, Category, Condition, ErrorKind, ModePreference, Timestamp};
use iwant_match::{SourceQuery, SupplySource};
use reqwest::StatusCode;
use serde::Serialize;
use serde_json::json;
use tokio::sync::Mutex;
use url::Url;

use self::item::{CONDITIONS, Item};
use super::source::{Link, PAGES, Page, RECORDS, Remote, unreadable};

const SCOPE: &str = "https://api.ebay.com/oauth/api_scope";
const QUERY_CHARS: usize = 100;
/// A token is renewed this early, so that it does not expire on the way.
const TOKEN_MARGIN: Duration = Duration::from_secs(60);
const UNSUPPORTED_MARKETPLACE: u64 = 12019;

/// eBay's fixed-price listings, as a source.
pub struct Ebay {
    http: reqwest::Client,
    api: Url,
    client_id: String,
    client_secret: String,
    marketplace: String,
    delivery_country: Option<String>,
    postal_code: Option<String>,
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
            postal_code: None,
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

    /// Where shipping is to, for the costs that eBay calculates by distance.
    #[must_use]
    pub fn postal_code(self, code: impl Into<String>) -> Self {
        Self { postal_code: Some(code.into()), ..self }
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
        let request = request.header("X-EBAY-C-MARKETPLACE-ID", &self.marketplace);
        Reply::fetch(request.header("X-EBAY-C-ENDUSERCTX", self.context())).await
    }

    /// Where the buyers are, without which shipping costs are for nowhere in particular.
    fn context(&self) -> String {
        let own = self.marketplace.rsplit('_').next().filter(|code| code.len() == 2);
        let country = self.delivery_country.as_deref().or(own).unwrap_or("US");
        let zip = self.postal_code.as_ref().map(|code| format!(",zip={code}")).unwrap_or_default();
        let location = format!("country={country}{zip}");
        format!(
            "contextualLocation={}",
            url::form_urlencoded::byte_serialize(location.as_bytes()).collect::<String>()
        )
    }

    /// eBay's own message may quote the search, so only the error's number is told.
    fn refusal(&self, reply: &Reply) -> Option<iwant_client::Error> {
        match (reply.body["errors"][0]["errorId"].as_u64(), reply.status) {
            (Some(UNSUPPORTED_MARKETPLACE), _) => Some(iwant_client::Error::Usage(format!(
                "eBay cannot search {} (its error {UNSUPPORTED_MARKETPLACE}); set another marketplace",
                self.marketplace
            ))),
            (_, StatusCode::BAD_REQUEST) => Some(
                iwant_core::Error::new(ErrorKind::InvalidParams, "eBay refused the search").into(),
            ),
            (Some(number), StatusCode::CONFLICT) => {
                Some(iwant_client::Error::Usage(format!("eBay refused with its error {number}")))
            }
            _ => None,
        }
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

#[derive(Serialize)]
pub(super) struct Request {
    /// eBay needs every word to be in a title, so each thing that would do is a search of its own.
    first: Url,
    others: Vec<Url>,
    /// Nobody is woken for a price that may be another variation's.
    takes_groups: bool,
}

#[async_trait]
impl Remote for Ebay {
    type Request = Request;

    fn request(&self, query: &SourceQuery) -> Option<Request> {
        let choices = if query.choices.is_empty() {
            std::slice::from_ref(&query.words)
        } else {
            &query.choices
        };
        let filter = Some(self.filter(query)).filter(|filter| !filter.is_empty());
        let search = |words: String| {
            let mut url = self.url("buy/browse/v1/item_summary/search");
            url.query_pairs_mut()
                .append_pair("q", &words)
                .append_pair("limit", &(RECORDS / choices.len().min(PAGES)).to_string())
                .append_pair("fieldgroups", "MATCHING_ITEMS,EXTENDED")
                .extend_pairs(filter.as_ref().map(|filter| ("filter", filter)));
            url
        };
        let mut searches =
            choices.iter().map(|words| keywords(words)).filter(|it| !it.is_empty()).map(search);
        let first = searches.next().filter(|_| query.category != Some(Category::Services))?;
        Some(Request { first, others: searches.collect(), takes_groups: !query.is_background })
    }

    async fn page(
        &self,
        request: &Request,
        next: Option<&str>,
        now: Timestamp,
    ) -> iwant_client::Result<Page> {
        let url = next.map_or(Ok(request.first.clone()), Url::parse).ok();
        let url = url.filter(|url| url.origin() == request.first.origin());
        let url = url.ok_or_else(|| unreadable("its next page is on another host"))?;

        let token = self.token(now, None).await?;
        let mut reply = self.get(&url, &token).await?;
        if reply.status == StatusCode::UNAUTHORIZED {
            reply = self.get(&url, &self.token(now, Some(&token)).await?).await?;
        }
        let mut reply = self.refusal(&reply).map_or_else(|| reply.into_json(), Err)?;
        // An empty result has a total and no list.
        let items = match reply["itemSummaries"].take() {
            items if items.is_null() && reply["total"].is_u64() => json!([]),
            items => items,
        };
        Ok(Page {
            next: reply["next"].as_str().map(str::to_owned),
            others: request.others.iter().filter(|_| next.is_none()).map(Url::to_string).collect(),
            ..Page::read(items, |item: Item| {
                item.listing().filter(|it| request.takes_groups || it.group_id.is_none())
            })?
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buyers_words_are_never_operators() {
        assert_eq!(keywords("saw* (hand, bow) -rusty 1/4\" – x-1"), "saw hand bow rusty 1/4 x-1");
        assert_eq!(keywords(&"pílka ".repeat(30)).chars().count(), 95);
    }
}
