use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::demand::{check_coordinates, location_or_its_name};
use crate::text::{clean_line, clean_paragraphs, is_invisible, web_link};
use crate::wire::{check_length, unreadable};
use crate::{
    Amount, Category, Condition, Currency, Error, JsonObject, Mode, Period, Result, Timestamp,
    limits,
};

const TITLE_CHARS: usize = 300;
const DESCRIPTION_CHARS: usize = 5000;
const IMAGES: usize = 20;
/// Entries in `specs`, in `attributes`, and in each list or object within them.
const FACTS: usize = 100;
const FACT_DEPTH: usize = 3;
const FACT_KEY_CHARS: usize = 64;
/// Bytes in `specs`, and in `attributes`. Each match carries them.
const FACT_BYTES: usize = 8 * 1024;
/// What JSON's quotes and commas add to a value, and the most that a number takes.
const PUNCTUATION_BYTES: usize = 4;
const NUMBER_BYTES: usize = 24;

/// One thing on offer. An absent field means that the seller does not say.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Listing {
    /// The listing's id within its source.
    #[serde(deserialize_with = "text_or_whole_number")]
    pub source_id: String,
    /// Shared by the variants of one product, within the source.
    #[serde(default, deserialize_with = "optional_id")]
    pub group_id: Option<String>,
    /// What it is.
    pub title: String,
    /// The price in force, in minor units.
    pub price_cents: Amount,
    /// The currency of all amounts.
    pub price_currency: Currency,
    /// The time that the price pays for, if it is a rent or a subscription.
    pub price_period: Option<Period>,
    /// The link to show a buyer. Without one, the server has a page for the listing.
    pub url: Option<String>,
    /// The merchant's own link, if url is an affiliate's.
    pub direct_url: Option<String>,
    /// Plain text.
    pub description: Option<String>,
    /// Links to pictures.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
    /// The name that it is sold under.
    pub brand: Option<String>,
    /// The company that made it.
    pub manufacturer: Option<String>,
    /// Its barcode number.
    pub gtin: Option<String>,
    /// The maker's part number.
    pub mpn: Option<String>,
    /// The seller's own kind or category path.
    pub product_type: Option<String>,
    /// Goods, services or other.
    pub category: Option<Category>,
    /// A vertical such as tools.
    pub vertical: Option<String>,
    /// Its condition.
    #[serde(default, deserialize_with = "known_condition")]
    pub condition: Option<Condition>,
    /// New or second-hand supply, where the condition does not tell.
    pub mode: Option<Mode>,
    /// False keeps it from matching. A preorder or backorder leaves this out.
    pub in_stock: Option<bool>,
    /// The cost of shipping. Only 0 means free.
    pub shipping_cents: Option<Amount>,
    /// Tax on top of the price.
    pub tax_cents: Option<Amount>,
    /// Whether it can be shipped.
    pub ships: Option<bool>,
    /// Whether it can be collected in person.
    pub pickup: Option<bool>,
    /// Whether it is sealed.
    pub unopened: Option<bool>,
    /// Whether the maker's warranty applies.
    pub manufacturer_warranty: Option<bool>,
    /// Days until it is delivered or available.
    pub available_in_days: Option<u32>,
    /// Days for which returns are taken.
    pub return_window_days: Option<u32>,
    /// Where it was made, as an ISO 3166 code.
    pub country_of_origin: Option<String>,
    /// Where it is.
    #[serde(default, deserialize_with = "location_or_its_name")]
    pub location: Option<Place>,
    /// The id of the seller who receives interests in it.
    pub seller: Option<String>,
    /// Trust in the seller, from 0 to 1.
    pub seller_trust: Option<f64>,
    /// Facts under the spec keys of §5.6.
    #[serde(
        default,
        deserialize_with = "null_as_empty",
        skip_serializing_if = "JsonObject::is_empty"
    )]
    pub specs: JsonObject,
    /// Any other facts.
    #[serde(
        default,
        deserialize_with = "null_as_empty",
        skip_serializing_if = "JsonObject::is_empty"
    )]
    pub attributes: JsonObject,
    /// A reduced price, with the regular one that it is compared to.
    pub sale: Option<Sale>,
    /// When it ends. From then on in_stock is false.
    #[serde(default, deserialize_with = "Timestamp::deserialize_end")]
    pub expires_at: Option<Timestamp>,
}

/// Where a listing is.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Place {
    /// The place's name.
    pub text: Option<String>,
    /// Latitude in degrees. It is never shown to an agent.
    pub lat: Option<f64>,
    /// Longitude in degrees. It is never shown to an agent.
    pub lng: Option<f64>,
}

/// A reduced price, and when it holds.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Sale {
    /// The price during the sale.
    pub price_cents: Amount,
    /// The price before and after it.
    pub regular_price_cents: Amount,
    /// Its first instant. Without one it has begun.
    pub from: Option<Timestamp>,
    /// The first instant after it. Without one it does not end.
    #[serde(default, deserialize_with = "Timestamp::deserialize_end")]
    pub until: Option<Timestamp>,
}

impl Sale {
    /// A sale without dates.
    pub fn new(price_cents: Amount, regular_price_cents: Amount) -> Self {
        Self { price_cents, regular_price_cents, from: None, until: None }
    }

    /// The price in force at `now`.
    pub fn price_at(&self, now: Timestamp) -> Amount {
        let is_on =
            self.from.is_none_or(|from| from <= now) && self.until.is_none_or(|end| now < end);
        if is_on { self.price_cents } else { self.regular_price_cents }
    }

    /// When the sale next starts or ends.
    pub fn next_change(&self, now: Timestamp) -> Option<Timestamp> {
        self.from.into_iter().chain(self.until).filter(|&instant| instant > now).min()
    }
}

impl Listing {
    /// A listing with only what is required.
    pub fn new(
        source_id: impl Into<String>,
        title: impl Into<String>,
        price_cents: Amount,
        price_currency: Currency,
    ) -> Self {
        Self {
            source_id: source_id.into(),
            group_id: None,
            title: title.into(),
            price_cents,
            price_currency,
            price_period: None,
            url: None,
            direct_url: None,
            description: None,
            images: Vec::new(),
            brand: None,
            manufacturer: None,
            gtin: None,
            mpn: None,
            product_type: None,
            category: None,
            vertical: None,
            condition: None,
            mode: None,
            in_stock: None,
            shipping_cents: None,
            tax_cents: None,
            ships: None,
            pickup: None,
            unopened: None,
            manufacturer_warranty: None,
            available_in_days: None,
            return_window_days: None,
            country_of_origin: None,
            location: None,
            seller: None,
            seller_trust: None,
            specs: JsonObject::new(),
            attributes: JsonObject::new(),
            sale: None,
            expires_at: None,
        }
    }

    /// The stated mode, else `used` for a known condition below new, else `new`.
    pub fn effective_mode(&self) -> Mode {
        let is_worn = self.condition.is_some_and(|condition| condition < Condition::New);
        self.mode.unwrap_or(if is_worn { Mode::Used } else { Mode::New })
    }

    /// The price with whatever shipping and tax are known.
    pub fn known_total(&self) -> Amount {
        let extras = self.shipping_cents.into_iter().chain(self.tax_cents);
        Amount(extras.fold(self.price_cents.0, |total, extra| total.saturating_add(extra.0)))
    }

    /// The regular price, while the price in force is a lower one.
    pub fn reduced_from(&self) -> Option<Amount> {
        let regular = self.sale.as_ref()?.regular_price_cents;
        (self.price_cents < regular).then_some(regular)
    }

    /// Lets its dates take effect: the sale decides the price, and the expiry ends the stock.
    pub fn advance_to(&mut self, now: Timestamp) {
        if let Some(sale) = &self.sale {
            self.price_cents = sale.price_at(now);
        }
        if self.expires_at.is_some_and(|end| end <= now) {
            self.in_stock = Some(false);
        }
    }

    /// When one of its dates next takes effect.
    pub fn next_change(&self, now: Timestamp) -> Option<Timestamp> {
        let sale = self.sale.as_ref().and_then(|sale| sale.next_change(now));
        sale.into_iter().chain(self.expires_at.filter(|&end| end > now)).min()
    }

    /// Makes a stranger's listing fit to store and show: invisible characters go, overlong text
    /// is cut, and pictures that are not web links are dropped.
    ///
    /// # Errors
    ///
    /// `invalid_params` for what cannot be mended without guessing, such as a missing title.
    pub fn cleaned(mut self) -> Result<Self> {
        self.source_id = self.source_id.trim().to_owned();
        if self.source_id.is_empty()
            || self.source_id.contains(|c: char| c.is_control() || is_invisible(c))
        {
            return Err(Error::invalid("source_id", "must be visible text, and not empty"));
        }
        check_length("source_id", &self.source_id, limits::NAME_CHARS)?;
        self.title = clean_line(&self.title, TITLE_CHARS);
        if self.title.is_empty() {
            return Err(Error::invalid("title", "is empty; say what is on offer"));
        }
        self.check_numbers()?;
        self.url = checked_link("url", self.url)?;
        self.direct_url = checked_link("direct_url", self.direct_url)?;
        self.images = self.images.iter().filter_map(|link| web_link(link)).take(IMAGES).collect();

        self.description = self.description.map(|text| clean_paragraphs(&text, DESCRIPTION_CHARS));
        self.description.take_if(|text| text.is_empty());
        let names = [
            &mut self.group_id,
            &mut self.brand,
            &mut self.manufacturer,
            &mut self.gtin,
            &mut self.mpn,
            &mut self.product_type,
            &mut self.vertical,
            &mut self.country_of_origin,
            &mut self.seller,
        ];
        for name in names.into_iter().chain(self.location.as_mut().map(|place| &mut place.text)) {
            *name = name.as_ref().map(|name| clean_line(name, limits::NAME_CHARS));
            name.take_if(|name| name.is_empty());
        }
        self.specs = Room(FACT_BYTES).facts(self.specs, FACT_DEPTH);
        self.attributes = Room(FACT_BYTES).facts(self.attributes, FACT_DEPTH);
        Ok(self)
    }

    fn check_numbers(&self) -> Result<()> {
        let amounts = [
            ("price_cents", Some(self.price_cents)),
            ("shipping_cents", self.shipping_cents),
            ("tax_cents", self.tax_cents),
            ("sale", self.sale.as_ref().map(|sale| sale.price_cents.max(sale.regular_price_cents))),
        ];
        if let Some((field, _)) = amounts.iter().find(|(_, amount)| *amount > Some(Amount::MAX)) {
            return Err(Error::invalid(
                field,
                format_args!("is over the limit of {}", Amount::MAX.0),
            ));
        }
        if self.seller_trust.is_some_and(|trust| !(0.0..=1.0).contains(&trust)) {
            return Err(Error::invalid("seller_trust", "must lie between 0 and 1"));
        }
        self.location.as_ref().map_or(Ok(()), |place| check_coordinates(place.lat, place.lng))
    }
}

fn checked_link(field: &str, link: Option<String>) -> Result<Option<String>> {
    let link = link.filter(|link| !link.trim().is_empty());
    let refuse = |link: &str| {
        Error::invalid(field, unreadable(link, "a full http(s) link of at most 2 KiB"))
    };
    link.map(|link| web_link(&link).ok_or_else(|| refuse(&link))).transpose()
}

/// The bytes that are left for facts. Those that come when it is used up are dropped.
struct Room(usize);

impl Room {
    fn take(&mut self, bytes: usize) -> Option<()> {
        let left = self.0.checked_sub(bytes + PUNCTUATION_BYTES);
        self.0 = left.unwrap_or(0);
        left.map(drop)
    }

    fn facts(&mut self, facts: JsonObject, depth: usize) -> JsonObject {
        let cleaned = facts.into_iter().filter_map(|(key, value)| {
            let key = Some(clean_line(&key, FACT_KEY_CHARS)).filter(|key| !key.is_empty())?;
            self.take(key.len())?;
            Some((key, self.fact(value, depth)?))
        });
        cleaned.take(FACTS).collect()
    }

    fn fact(&mut self, value: Value, depth: usize) -> Option<Value> {
        match value {
            Value::Null => None,
            Value::Bool(_) | Value::Number(_) => self.take(NUMBER_BYTES).map(|()| value),
            Value::String(text) => {
                let text =
                    Some(clean_line(&text, limits::NAME_CHARS)).filter(|it| !it.is_empty())?;
                self.take(text.len()).map(|()| text.into())
            }
            Value::Array(list) => {
                let depth = depth.checked_sub(1)?;
                self.take(0)?;
                Some(list.into_iter().filter_map(|it| self.fact(it, depth)).take(FACTS).collect())
            }
            Value::Object(object) => {
                let depth = depth.checked_sub(1)?;
                self.take(0)?;
                Some(self.facts(object, depth).into())
            }
        }
    }
}

/// The protocol spells an absent condition as `"unknown"` too.
pub(crate) fn known_condition<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<Condition>, D::Error> {
    let word = Option::<String>::deserialize(input)?;
    let word = word.filter(|word| !word.is_empty() && !word.eq_ignore_ascii_case("unknown"));
    word.map(|word| word.parse().map_err(D::Error::custom)).transpose()
}

fn text_or_whole_number<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    optional_id(input)?.ok_or_else(|| D::Error::custom("an id must be a string"))
}

fn optional_id<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    match Value::deserialize(input)? {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text)),
        Value::Number(number) if !number.is_f64() => Ok(Some(number.to_string())),
        _ => Err(D::Error::custom("an id must be a string")),
    }
}

fn null_as_empty<'de, T: Default + Deserialize<'de>, D: Deserializer<'de>>(
    input: D,
) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn cleaned(more: Value) -> Result<Value> {
        let mut listing =
            json!({"source_id": 7, "title": "Saw", "price_cents": 9, "price_currency": "USD"});
        listing.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        Ok(json!(serde_json::from_value::<Listing>(listing).unwrap().cleaned()?))
    }

    #[test]
    fn a_strangers_text_is_cleaned_everywhere() {
        let listing = cleaned(json!({
            "title": format!("S\u{202E}aw {}", "x".repeat(400)), "brand": " \u{200B} ",
            "images": ["data:image/png,x", "https://shop.example/a.jpg"], "specs": null,
            "attributes": {"co\0lor": ["re\u{200B}d", null], "empty": ""}, "condition": "unknown",
        }));
        let expected = json!({
            "source_id": "7", "title": format!("Saw {}", "x".repeat(296)), "price_cents": 9,
            "price_currency": "USD", "images": ["https://shop.example/a.jpg"],
            "attributes": {"color": ["red"]},
        });
        assert_eq!(listing.unwrap(), expected);
    }

    #[test]
    fn facts_are_cut_to_a_size_however_they_nest() {
        let wide =
            |leaf: Value| -> Value { (0..40).map(|n| (n.to_string(), leaf.clone())).collect() };
        for leaf in [json!("x".repeat(200)), json!(1e300), json!([])] {
            let facts = wide(wide(wide(leaf)));
            let listing = cleaned(json!({"attributes": facts, "specs": facts})).unwrap();
            let size = listing.to_string().len();
            assert!((FACT_BYTES / 2..2 * FACT_BYTES + 200).contains(&size), "{size} bytes");
        }
    }

    #[test]
    fn a_listings_dates_take_effect() {
        let at = Timestamp::from_unix_millis;
        let mut listing = Listing::new("1", "Saw", Amount(2), Currency::USD);
        listing.sale = Some(Sale { until: Some(at(10)), ..Sale::new(Amount(1), Amount(2)) });
        listing.expires_at = Some(at(20));
        let states = [9, 10, 20].map(|now| {
            listing.advance_to(at(now));
            (listing.reduced_from(), listing.in_stock, listing.next_change(at(now)))
        });
        let on_sale = (Some(Amount(2)), None, Some(at(10)));
        assert_eq!(states, [on_sale, (None, None, Some(at(20))), (None, Some(false), None)]);
    }

    #[test]
    fn what_cannot_be_mended_is_refused() {
        for (more, field) in [
            (json!({"url": "javascript:alert(1)"}), "url:"),
            (json!({"title": " "}), "title:"),
            (json!({"source_id": "a\0"}), "source_id:"),
            (json!({"seller_trust": 4.5}), "seller_trust:"),
            (json!({"location": {"lat": 200, "lng": 0}}), "location.lat:"),
        ] {
            assert!(cleaned(more).unwrap_err().message().starts_with(field), "for {field}");
        }
    }

    #[test]
    fn a_sale_holds_between_its_dates() {
        let at = Timestamp::from_unix_millis;
        let sale =
            Sale { from: Some(at(10)), until: Some(at(20)), ..Sale::new(Amount(1), Amount(2)) };
        assert_eq!([9, 10, 19, 20].map(|now| sale.price_at(at(now)).0), [2, 1, 1, 2]);
        assert_eq!(
            [9, 10, 20].map(|now| sale.next_change(at(now))),
            [Some(at(10)), Some(at(20)), None]
        );
    }
}
