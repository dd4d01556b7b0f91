use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::wire::{check_length, is_extension};
use crate::{Amount, Condition, Error, JsonObject, Result, Timestamp, limits, text};

/// The buyer's limits, and how firm they are.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Constraints {
    /// Hard limits. A listing that breaks one is never a match.
    #[serde(default)]
    pub rules: Rules,
    /// Names of rules the buyer might bend. Listings that break only these come back as near misses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub negotiable: Vec<String>,
    /// A match that meets all of this is marked x_iwant_auto_accept. Nothing is bought.
    pub auto_accept: Option<AutoAccept>,
    /// Fields named `x_*`, kept as sent.
    #[serde(flatten)]
    pub extensions: JsonObject,
}

/// The rules of §5. One that is absent, `false` or an empty list asks for nothing.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rules {
    /// Highest price, in minor units. Replaces price_cents as the ceiling.
    pub price_max: Option<Amount>,
    /// Lowest price, in minor units.
    pub price_min: Option<Amount>,
    /// Highest shipping cost, in minor units.
    pub shipping_max_cents: Option<Amount>,
    /// Highest sum of price, shipping and tax, in minor units.
    pub total_price_max: Option<Amount>,
    /// Worst acceptable condition. Listings that state none are left out.
    pub condition_min: Option<Condition>,
    /// The one acceptable condition. Not together with condition_min.
    pub condition_exact: Option<Condition>,
    /// Must be sealed.
    pub must_be_unopened: Option<bool>,
    /// Must have the maker's warranty.
    pub manufacturer_warranty_required: Option<bool>,
    /// Must be delivered or available by this time.
    #[serde(default, deserialize_with = "Timestamp::deserialize_end")]
    pub deadline: Option<Timestamp>,
    /// Must be delivered or available within this many days.
    pub available_within_days: Option<u32>,
    /// Returns must be taken for at least this many days.
    pub return_window_days_min: Option<u32>,
    /// Only these brands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub brand_allowlist: Vec<String>,
    /// None of these brands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub brand_blocklist: Vec<String>,
    /// Must be made by this company.
    pub manufacturer_required: Option<String>,
    /// Must be made in one of these countries (ISO 3166 codes).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub country_of_origin_allowlist: Vec<String>,
    /// Must be collectable in person.
    pub pickup_required: Option<bool>,
    /// Must be shippable.
    pub shipping_required: Option<bool>,
    /// Must lie at location, even if it can be shipped.
    pub local_only: Option<bool>,
    /// Any attribute of the catalogue, as a value, a list of values or a range, such as
    /// {"size": ["S", "M"], "voltage": {"min": 18}}.
    #[serde(default, skip_serializing_if = "JsonObject::is_empty")]
    pub specs: JsonObject,
    /// Leave out listings that do not say whether they meet a rule, instead of flagging them.
    #[serde(rename = "x_iwant_strict")]
    pub strict: Option<bool>,
    /// Rules named `x_*`, which are kept and do not filter.
    #[serde(flatten)]
    pub extensions: JsonObject,
}

/// What a match must meet for the buyer to take it without being asked again.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AutoAccept {
    /// Highest price, in minor units.
    pub price_lte: Option<Amount>,
    /// Worst condition.
    pub condition_min: Option<Condition>,
    /// Lowest trust in the seller, from 0 to 1.
    pub seller_trust_gte: Option<f64>,
    /// Conditions that we cannot judge. With any of them, nothing is auto-accepted.
    #[serde(flatten)]
    pub unknown: JsonObject,
}

impl Constraints {
    /// Whether there is nothing here.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if let Some(key) = self.extensions.keys().find(|key| !is_extension(key)) {
            let (key, nearest) = (text::excerpt(key, 40), nearest_rule(key));
            return Err(Error::invalid(
                &format!("constraints.{key}"),
                format_args!(
                    "constraints holds only rules, negotiable and auto_accept; \
                     did you mean constraints.rules.{nearest}?"
                ),
            ));
        }
        check_list("constraints.negotiable", &self.negotiable)?;
        let trust = self.auto_accept.as_ref().and_then(|accept| accept.seller_trust_gte);
        if trust.is_some_and(|trust| !(0.0..=1.0).contains(&trust)) {
            let field = "constraints.auto_accept.seller_trust_gte";
            return Err(Error::invalid(field, "must lie between 0 and 1"));
        }
        self.rules.validate()
    }
}

impl Rules {
    /// The name of every rule, as on the wire.
    pub const NAMES: &[&str] = &[
        "price_max",
        "price_min",
        "shipping_max_cents",
        "total_price_max",
        "condition_min",
        "condition_exact",
        "must_be_unopened",
        "manufacturer_warranty_required",
        "deadline",
        "available_within_days",
        "return_window_days_min",
        "brand_allowlist",
        "brand_blocklist",
        "manufacturer_required",
        "country_of_origin_allowlist",
        "pickup_required",
        "shipping_required",
        "local_only",
        "specs",
        "x_iwant_strict",
    ];

    /// Whether any rule names a sum of money, and so needs a currency.
    #[doc(hidden)]
    pub fn names_an_amount(&self) -> bool {
        self.price_max
            .or(self.price_min)
            .or(self.shipping_max_cents)
            .or(self.total_price_max)
            .is_some()
    }

    fn validate(&self) -> Result<()> {
        let path = |rule: &str| format!("constraints.rules.{}", text::excerpt(rule, 40));
        // A misspelt limit must not pass for an enforced one.
        if let Some(key) = self.extensions.keys().find(|key| !is_extension(key)) {
            return Err(Error::invalid(
                &path(key),
                format_args!(
                    "no such rule; did you mean {}? Specs go under specs, \
                     and rules of your own start with x_",
                    nearest_rule(key)
                ),
            ));
        }
        if self.condition_min.is_some() && self.condition_exact.is_some() {
            let problem = "cannot stand beside condition_min; send one of them";
            return Err(Error::invalid(&path("condition_exact"), problem));
        }
        check_list(&path("brand_allowlist"), &self.brand_allowlist)?;
        check_list(&path("brand_blocklist"), &self.brand_blocklist)?;
        check_list(&path("manufacturer_required"), self.manufacturer_required.as_slice())?;
        check_list(&path("country_of_origin_allowlist"), &self.country_of_origin_allowlist)?;
        check_entries(&path("specs"), self.specs.len())?;
        self.specs.iter().try_for_each(|(key, value)| match value {
            Value::Array(list) => check_entries(&path(&format!("specs.{key}")), list.len()),
            _ => Ok(()),
        })
    }
}

fn check_list(field: &str, list: &[String]) -> Result<()> {
    check_entries(field, list.len())?;
    list.iter().try_for_each(|entry| check_length(field, entry, limits::NAME_CHARS))
}

fn check_entries(field: &str, entries: usize) -> Result<()> {
    let limit = limits::LIST_ENTRIES;
    if entries > limit {
        return Err(Error::invalid(
            field,
            format_args!("has {entries} entries; the limit is {limit}"),
        ));
    }
    Ok(())
}

/// Compares by shared letter pairs, which also finds `price_max` for `max_price`.
fn nearest_rule(key: &str) -> &'static str {
    let key = text::clean_line(key, 64).to_lowercase();
    let likeness = |name: &&str| strsim::sorensen_dice(name, &key);
    let names = Rules::NAMES.iter().copied().rev();
    names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_those_of_the_schema() {
        let schema = schemars::schema_for!(Rules);
        let properties = schema.get("properties").unwrap().as_object().unwrap();
        assert!(properties.keys().eq(Rules::NAMES));
    }

    #[test]
    fn misspelt_rules_get_the_nearest_name() {
        for (given, meant) in [
            ("max_price", "price_max"),
            ("priceMax", "price_max"),
            ("min_condition", "condition_min"),
            ("brand_whitelist", "brand_allowlist"),
            ("dedline", "deadline"),
        ] {
            assert_eq!(nearest_rule(given), meant, "for {given}");
        }
    }
}
