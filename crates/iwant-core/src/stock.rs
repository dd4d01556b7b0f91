use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// Whether a listing is in stock: on the wire `true`, `false` or `"unknown"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stock {
    /// In stock.
    In,
    /// Out of stock.
    Out,
    /// Not stated, or on preorder or backorder.
    Unknown,
}

impl From<Option<bool>> for Stock {
    fn from(in_stock: Option<bool>) -> Self {
        match in_stock {
            Some(true) => Self::In,
            Some(false) => Self::Out,
            None => Self::Unknown,
        }
    }
}

impl From<Stock> for Option<bool> {
    fn from(stock: Stock) -> Self {
        (stock != Stock::Unknown).then_some(stock == Stock::In)
    }
}

impl Serialize for Stock {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (*self).into() {
            Some(in_stock) => serializer.serialize_bool(in_stock),
            None => serializer.serialize_str("unknown"),
        }
    }
}

impl<'de> Deserialize<'de> for Stock {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Value::deserialize(deserializer)?.as_bool().into())
    }
}

impl JsonSchema for Stock {
    fn schema_name() -> Cow<'static, str> {
        "Stock".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"enum": [true, false, "unknown"]})
    }
}
