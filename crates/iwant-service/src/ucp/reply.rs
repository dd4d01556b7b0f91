//! What a platform gets back.

use std::collections::BTreeMap;

use iwant_core::{Amount, Currency, JsonObject};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::VERSION;
use super::request::Selection;

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Reply {
    ucp: Envelope,
    pub(super) products: Option<Vec<Product>>,
    pub(super) product: Option<Product>,
    pub(super) pagination: Option<Pagination>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) messages: Vec<Message>,
}

#[derive(Serialize, JsonSchema)]
struct Envelope {
    version: &'static str,
    status: &'static str,
    capabilities: BTreeMap<&'static str, [Versioned; 1]>,
}

#[derive(Serialize, JsonSchema)]
struct Versioned {
    version: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Message {
    Info { code: &'static str, content: String },
    Warning { code: &'static str, content: String },
    Error { code: &'static str, content: String, severity: &'static str },
}

impl Reply {
    /// A success of this capability, with notes on what was not applied as sent.
    pub(super) fn new(capability: &'static str, notes: Vec<String>) -> Self {
        let capabilities = [(capability, [Versioned { version: VERSION }])].into();
        let note = |content| Message::Info { code: "note", content };
        Self {
            ucp: Envelope { version: VERSION, status: "success", capabilities },
            products: None,
            product: None,
            pagination: None,
            messages: notes.into_iter().map(note).collect(),
        }
    }

    /// UCP has this told in a reply, and not by the transport.
    pub(super) fn not_found(mut self, content: &str) -> Self {
        self.ucp.status = "error";
        let (code, severity) = ("not_found", "unrecoverable");
        self.messages.insert(0, Message::Error { code, content: content.into(), severity });
        self
    }
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Pagination {
    pub(super) has_next_page: bool,
    pub(super) cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Product {
    pub(super) id: String,
    pub(super) title: String,
    pub(super) description: Description,
    pub(super) url: String,
    pub(super) categories: Vec<Category>,
    pub(super) price_range: PriceRange,
    pub(super) media: Vec<Media>,
    pub(super) options: Vec<ProductOption>,
    pub(super) selected: Option<Vec<Selection>>,
    /// The first is the featured one.
    pub(super) variants: Vec<Variant>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Variant {
    pub(super) id: String,
    pub(super) sku: String,
    pub(super) title: String,
    pub(super) description: Description,
    pub(super) url: String,
    pub(super) price: Price,
    pub(super) list_price: Option<Price>,
    pub(super) availability: Availability,
    pub(super) options: Vec<Selection>,
    pub(super) barcodes: Vec<Barcode>,
    pub(super) media: Vec<Media>,
    /// What UCP has no field for, such as the brand and the condition.
    pub(super) metadata: JsonObject,
    /// In a lookup, the ids that led to it.
    pub(super) inputs: Option<Vec<Input>>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Description {
    pub(super) plain: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Category {
    pub(super) value: String,
    pub(super) taxonomy: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Price {
    pub(super) amount: Amount,
    pub(super) currency: Currency,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct PriceRange {
    pub(super) min: Price,
    pub(super) max: Price,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Media {
    pub(super) r#type: &'static str,
    pub(super) url: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Barcode {
    pub(super) r#type: &'static str,
    pub(super) value: String,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Availability {
    pub(super) available: bool,
    pub(super) status: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ProductOption {
    pub(super) name: String,
    pub(super) values: Vec<OptionValue>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct OptionValue {
    pub(super) label: String,
    /// Whether a variant has it together with the other selected options.
    pub(super) exists: Option<bool>,
    /// Whether such a variant can be bought.
    pub(super) available: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Input {
    pub(super) id: String,
    pub(super) r#match: &'static str,
}
