//! Rules that a Want does not send, but says in words.

use serde_json::Value;

use super::area::Area;
use crate::measure::Dimension;
use crate::{Amount, JsonObject, Period};

/// What a reader adds to the rules that were sent.
#[derive(Clone, Debug, Default)]
pub struct Implied {
    /// The limits in the Want's title.
    pub limits: Vec<Limit>,
    /// The place that it names, looked up.
    pub area: Option<Area>,
    /// The distance around that place, if the title gives one.
    pub radius_km: Option<f64>,
    /// The keys of its `specs` that no listing was known to have. They filter only listings that
    /// have them all the same.
    pub unknown_specs: Vec<String>,
}

/// One limit in a title.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    /// What it limits.
    pub subject: Subject,
    /// How it acts.
    pub force: Force,
}

/// What a [`Limit`] is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// The highest price, and the time that it is for if it is a rent.
    PriceMax(Amount, Option<Period>),
    /// The lowest price.
    PriceMin(Amount),
    /// A spec key or an attribute, with a value as in a Want's `specs`.
    Spec {
        /// The key.
        key: String,
        /// The value.
        value: Value,
        /// The listing's title is asked too, by its largest quantity of this dimension.
        or_title: Option<Dimension>,
    },
}

impl Subject {
    /// A range under a key. An end that is `None` is open.
    pub fn range(key: &str, ends: [Option<f64>; 2], unit: Option<&str>) -> Self {
        let [min, max] = ends.map(Value::from);
        let range = [("min", min), ("max", max), ("unit", unit.into())];
        let range: JsonObject = range.into_iter().map(|(name, end)| (name.into(), end)).collect();
        Self::Spec { key: key.into(), value: range.into(), or_title: None }
    }
}

/// How far a reading is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Force {
    /// It acts as if it had been sent.
    Rule,
    /// It leaves out listings that state otherwise. The Want's words judge those that are silent.
    Veto,
    /// It leaves nothing out, but a listing that breaks it is no sure match.
    Doubt,
}
