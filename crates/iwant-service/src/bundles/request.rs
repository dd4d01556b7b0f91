//! The arguments of `demand.search_bundle`.

use std::sync::LazyLock;

use iwant_core::wire::check_count;
use iwant_core::{
    Amount, Currency, Demand, Error, JsonObject, ListingName, Result, Sort, text, wire,
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;

use crate::operation::{read_loosely, schema};
use crate::search::ignored_arguments;

const MOST_ITEMS: usize = 10;
/// Ten items of so many, each at the highest price that there is, still add up within 64 bits.
const MOST_OF_AN_ITEM: u64 = 1000;
const MOST_BUNDLES: usize = 10;
const USUAL_BUNDLES: usize = 3;

static ITEM_SCHEMA: LazyLock<JsonObject> = LazyLock::new(schema::input::<Item>);

#[derive(Deserialize, JsonSchema)]
pub(super) struct Arguments {
    #[schemars(schema_with = "items_in_brief")]
    items: Vec<Value>,
    /// The budget for all, in minor units.
    pub(super) price_cents: Amount,
    pub(super) price_currency: Option<Currency>,
    /// Bundles to return. The default is 3.
    #[schemars(range(min = 1, max = MOST_BUNDLES))]
    limit: Option<usize>,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: JsonObject,
}

/// A model has read a search's arguments already, and would pay for them again.
fn items_in_brief(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "array",
        "maxItems": MOST_ITEMS,
        "items": {
            "type": "object",
            "description": "Also takes the other arguments of a search, such as constraints.",
            "properties": {
                "title": {"type": "string"},
                "quantity": {"type": "integer", "minimum": 1},
                "price_cents": {"type": "integer", "description": "The most for one."},
            },
        },
    })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Item {
    #[serde(flatten, deserialize_with = "wire::with_paths")]
    pub(super) demand: Demand,
    #[serde(default = "one")]
    pub(super) quantity: u64,
    #[serde(rename = "x_iwant_like")]
    pub(super) like: Option<ListingName>,
    #[serde(rename = "x_iwant_sort")]
    pub(super) sort: Option<Sort>,
    /// What it sent that means nothing here.
    #[serde(skip)]
    pub(super) note: Option<String>,
}

fn one() -> u64 {
    1
}

impl Arguments {
    pub(super) fn limit(&self) -> Result<usize> {
        check_count("limit", self.limit.unwrap_or(USUAL_BUNDLES), MOST_BUNDLES)
    }

    pub(super) fn take_items(&mut self) -> Result<Vec<Item>> {
        let sent = std::mem::take(&mut self.items);
        if !(1..=MOST_ITEMS).contains(&sent.len()) {
            let problem = format_args!("has {} entries; send 1 to {MOST_ITEMS}", sent.len());
            return Err(Error::invalid("items", problem));
        }
        let read = |(at, item)| Item::read(item).map_err(|error| in_item(at, error));
        sent.into_iter().enumerate().map(read).collect()
    }

    /// So that a rule beside the items does not pass for one on each of them.
    pub(super) fn note(&self) -> Option<String> {
        let is_telling = |name: &&String| *name != "protocol_version";
        let names = self.unknown.keys().filter(is_telling).map(String::as_str).collect::<Vec<_>>();
        (!names.is_empty()).then(|| {
            let names = text::excerpt(&names.join(", "), 200);
            format!("Not applied: {names}. A search's arguments belong in each item.")
        })
    }
}

impl Item {
    fn read(sent: Value) -> Result<Self> {
        let sent = if sent.is_string() { serde_json::json!({"title": sent}) } else { sent };
        let mut item: Self = read_loosely(sent, &ITEM_SCHEMA)?;
        check_count("quantity", item.quantity, MOST_OF_AN_ITEM)?;
        if item.sort.is_some_and(|sort| sort != Sort::PriceAsc) {
            return Err(Error::invalid("x_iwant_sort", "can only be price_asc in a bundle"));
        }
        item.note = ignored_arguments(&item.demand);
        item.demand = match item.like {
            Some(_) => item.demand.validated_beside_a_listing()?,
            None => item.demand.validated()?,
        };
        Ok(item)
    }
}

/// Says which item a mistake of the caller's is in.
pub(super) fn in_item(at: usize, error: Error) -> Error {
    if error.kind().is_retryable() {
        return error;
    }
    Error::new(error.kind(), format!("items[{at}]: {}", error.message()))
}
