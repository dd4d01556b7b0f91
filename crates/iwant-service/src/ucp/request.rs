//! What a platform sends. Fields that change no answer, such as its signals, are not read.

use iwant_core::{Amount, Currency, Demand, Error, Listing, Result, limits, text, wire};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchRequest {
    /// The thing that is wanted, in the buyer's words.
    #[schemars(length(max = limits::WANT_TITLE_CHARS))]
    query: String,
    #[serde(flatten, deserialize_with = "wire::with_paths")]
    pub(super) narrowing: Narrowing,
    #[serde(default)]
    pub(super) pagination: Pagination,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct LookupRequest {
    /// Ids of products or variants.
    #[schemars(length(min = 1))]
    pub(super) ids: Vec<String>,
    #[serde(flatten, deserialize_with = "wire::with_paths")]
    pub(super) narrowing: Narrowing,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ProductRequest {
    /// The id of a product or a variant.
    pub(super) id: String,
    /// The options that the buyer has chosen so far.
    #[serde(default)]
    pub(super) selected: Vec<Selection>,
    /// Names of options. If no variant has all that were chosen, the last named gives way first.
    #[serde(default)]
    pub(super) preferences: Vec<String>,
    #[serde(flatten, deserialize_with = "wire::with_paths")]
    pub(super) narrowing: Narrowing,
}

/// One value of an option, such as a size.
#[derive(Clone, PartialEq, Deserialize, serde::Serialize, JsonSchema)]
pub(super) struct Selection {
    pub(super) name: String,
    pub(super) label: String,
}

#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct Pagination {
    pub(super) cursor: Option<String>,
    /// Products in a page: 10 by default, and at most 50.
    #[schemars(range(min = 1))]
    pub(super) limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Narrowing {
    #[serde(default)]
    filters: Filters,
    #[serde(default)]
    context: Context,
}

#[derive(Default, Deserialize, JsonSchema)]
struct Filters {
    /// Any of these, as products give them.
    #[serde(default)]
    categories: Vec<String>,
    #[serde(default)]
    price: Prices,
    #[serde(flatten)]
    unknown: iwant_core::JsonObject,
}

/// In minor units of context.currency.
#[derive(Default, Deserialize, JsonSchema)]
struct Prices {
    min: Option<Amount>,
    max: Option<Amount>,
}

#[derive(Default, Deserialize, JsonSchema)]
struct Context {
    /// The currency of the price filter. Nothing is converted.
    currency: Option<Currency>,
}

impl SearchRequest {
    /// The same as a search of the demand protocol.
    pub(super) fn demand(&self) -> Result<Demand> {
        wire::check_length("query", &self.query, limits::WANT_TITLE_CHARS)?;
        let mut demand = Demand::new(text::clean_line(&self.query, limits::WANT_TITLE_CHARS));
        if demand.title.is_empty() {
            return Err(Error::invalid("query", "is required; name the thing that is wanted"));
        }
        let Filters { categories, price, .. } = &self.narrowing.filters;
        demand.price_currency = self.narrowing.context.currency.filter(|_| price.is_bounded());
        let rules = &mut demand.constraints.rules;
        (rules.price_min, rules.price_max) = (price.min, price.max);
        if !categories.is_empty() {
            rules.specs.insert("kind".into(), categories.iter().map(|it| leaf(it)).collect());
        }
        demand.validated()
    }
}

impl Narrowing {
    /// Checks the filters, and puts a price filter that names no currency in the usual one.
    /// Returns what was not applied as sent.
    pub(super) fn settle(&mut self, usual: impl FnOnce() -> Currency) -> Result<Vec<String>> {
        let Filters { categories, price, unknown } = &self.filters;
        check_entries("filters.categories", categories.len())?;
        if price.min.zip(price.max).is_some_and(|(min, max)| min > max) {
            return Err(Error::invalid("filters.price.min", "is above max; lower it"));
        }
        let mut notes = Vec::new();
        if price.is_bounded() && self.context.currency.is_none() {
            let currency = self.context.currency.insert(usual());
            notes.push(format!(
                "The price filter was taken to be in {currency}; send context.currency for another."
            ));
        }
        if !unknown.is_empty() {
            let names = unknown.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            notes.push(format!("Filters that were not applied: {}.", text::excerpt(&names, 200)));
        }
        Ok(notes)
    }

    pub(super) fn admits(&self, listing: &Listing) -> bool {
        let Filters { categories, price, .. } = &self.filters;
        let is_in_range = Some(listing.price_currency) == self.context.currency
            && price.min.is_none_or(|min| min <= listing.price_cents)
            && price.max.is_none_or(|max| listing.price_cents <= max);
        let is_filed_under = |category: &String| {
            let mut names =
                listing.product_type.iter().flat_map(|path| [path.as_str(), leaf(path)]);
            names.any(|name| name.eq_ignore_ascii_case(category))
        };
        (is_in_range || !price.is_bounded())
            && (categories.is_empty() || categories.iter().any(is_filed_under))
    }
}

impl Prices {
    fn is_bounded(&self) -> bool {
        self.min.or(self.max).is_some()
    }
}

impl Selection {
    pub(super) fn is(&self, other: &Self) -> bool {
        self.name.eq_ignore_ascii_case(&other.name) && self.label.eq_ignore_ascii_case(&other.label)
    }
}

pub(super) fn check_entries(field: &str, entries: usize) -> Result<()> {
    let limit = limits::LIST_ENTRIES;
    let problem =
        || Error::invalid(field, format_args!("has {entries} entries; send at most {limit}"));
    (entries <= limit).then_some(()).ok_or_else(problem)
}

/// The end of a path such as "Apparel > Shirts", which a search knows as a listing's kind.
fn leaf(path: &str) -> &str {
    path.rsplit('>').next().unwrap_or(path).trim()
}
