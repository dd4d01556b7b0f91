//! Records that nest: JSON objects, and XML elements in their likeness.

use std::borrow::Cow;

use iwant_core::JsonObject;
use serde_json::Value;

use super::column::ordinary;
use super::{Field, NO_OPTIONS, Naming, Record, Vocabulary};
use crate::value::fold;
use crate::value::price::Written;
use crate::value::shipping::{REGIONS, Rate};

/// `price.value` is as deep as most formats go, and `--map` may go further.
const DEEPEST: usize = 4;

impl Record {
    /// A record of an object, without any variants within it.
    pub(super) fn from_object(object: &JsonObject, vocabulary: &Vocabulary) -> Self {
        let mut record = Self::default();
        for (key, value) in object {
            record.add_member(vocabulary, key, value, 0);
        }
        record
    }

    /// Adds a value under its name, and what is within it under the names joined. A `penalty`
    /// makes it give way to another of the same name. Returns the variants that it holds.
    pub(crate) fn add_member<'a>(
        &mut self,
        vocabulary: &Vocabulary,
        name: &str,
        value: &'a Value,
        penalty: u16,
    ) -> Vec<&'a JsonObject> {
        if value.is_string() || vocabulary.at(name).field() != Some(Field::Variants) {
            self.add_within(vocabulary, name, value, penalty, DEEPEST);
            return Vec::new();
        }
        // XML has an element for each variant within that for all.
        let listed = member(value, "variant variation").unwrap_or(value);
        one_or_many(listed).iter().filter_map(Value::as_object).collect()
    }

    fn add_within(
        &mut self,
        vocabulary: &Vocabulary,
        path: &str,
        value: &Value,
        penalty: u16,
        depth: usize,
    ) {
        let column = vocabulary.at(path);
        match (value, column.field()) {
            (Value::Array(list), _) => {
                list.iter()
                    .for_each(|item| self.add_within(vocabulary, path, item, penalty, depth));
            }
            (Value::Object(_), Some(Field::Ignored)) => {}
            (Value::Object(_), Some(Field::Shipping)) => self.rates.extend(rate(value)),
            (Value::Object(_), Some(Field::Facts)) => self.add_facts(vocabulary, value),
            (Value::Object(_), Some(Field::Options)) => {
                named_values(value).iter().for_each(|(name, value)| self.add_option(name, value));
            }
            (Value::Object(_), Some(field @ (Field::Instalment | Field::Subscription))) => {
                self.add(vocabulary, &column, payments(value, field).as_str().into(), penalty);
            }
            (Value::Object(_), _) if depth == 0 || is_moving_picture(value) => {}
            (Value::Object(object), field) => {
                for (key, value) in object {
                    let path = if field == Some(Field::Section) {
                        key.clone()
                    } else {
                        format!("{path}.{key}")
                    };
                    self.add_within(vocabulary, &path, value, penalty, depth - 1);
                }
            }
            _ => {
                let text = scalar(value).unwrap_or_default();
                self.add(
                    vocabulary,
                    &column,
                    Written { text: &text, is_number: value.is_number() },
                    penalty,
                );
            }
        }
    }

    fn add_facts(&mut self, vocabulary: &Vocabulary, facts: &Value) {
        for (name, value) in named_values(facts) {
            // Some feeds keep the maker and the barcode among their facts.
            let meaning =
                vocabulary.platform.meaning_of(&fold(name), 1).or_else(|| ordinary(&fold(name)));
            match meaning.and_then(|meaning| meaning.field()) {
                Some(field @ (Field::Brand | Field::Gtin | Field::Mpn)) if !self.has(field) => {
                    self.set(field, value.trim());
                }
                _ => self.add_attribute(name, value.trim()),
            }
        }
    }

    /// Makes a variant that was within its product whole. Its title may be no more than `Small`.
    pub(super) fn become_nested_variant_of(&mut self, product: &Self) {
        let own = self.take(Field::Title).filter(|own| own != NO_OPTIONS);
        self.become_variant_of(product);
        let title = match (product.get(Field::Title), own) {
            (_, None) => return,
            (Some(whole), Some(own)) if !own.to_lowercase().contains(&whole.to_lowercase()) => {
                format!("{whole} - {own}")
            }
            (_, Some(own)) => own,
        };
        if Some(title.as_str()) != product.get(Field::Title) {
            self.naming = Naming::Telling;
        }
        self.set(Field::Title, title);
    }
}

/// A record for each variant of a product.
pub(super) fn variants<'a>(
    mut product: Record,
    listed: &'a [&JsonObject],
    vocabulary: &'a Vocabulary,
) -> impl Iterator<Item = Record> + 'a {
    let group = [Field::Group, Field::Product, Field::Id, Field::Title]
        .iter()
        .find_map(|it| product.get(*it));
    let group = group.map(str::to_owned);
    if listed.len() > 1 {
        product.remove(Field::Gtin);
    }
    listed.iter().map(move |variant| {
        let mut variant = Record::from_object(variant, vocabulary);
        vocabulary.complete(&mut variant);
        if !variant.has(Field::OptionValue)
            && variant.options.is_empty()
            && !variant.has(Field::Title)
        {
            variant.options = variant.usual_options();
        }
        variant.become_nested_variant_of(&product);
        variant.is_variant = listed.len() > 1 || !variant.options.is_empty();
        if let Some(group) = group.as_ref().filter(|_| variant.is_variant) {
            variant.set(Field::Group, group);
        }
        variant
    })
}

/// Either one fact with its name and values, or facts by their names.
fn named_values(facts: &Value) -> Vec<(&str, String)> {
    let name = member(facts, "name paramname attributename").and_then(Value::as_str);
    let unit = member(facts, "unit unittext").and_then(scalar).unwrap_or_default();
    let pairs = match (name, member(facts, "value val attributevalue terms options label")) {
        (Some(name), Some(value)) => vec![(name, value)],
        (Some(_), None) if facts.as_object().is_some_and(|it| it.len() <= 2) => Vec::new(),
        _ => facts
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.as_str(), value))
            .collect(),
    };
    let mut found = Vec::new();
    for (name, values) in pairs {
        let texts =
            one_or_many(values).iter().filter_map(|it| scalar(member(it, "name").unwrap_or(it)));
        found.extend(texts.map(|text| (name, format!("{text} {unit}").trim().to_owned())));
    }
    found
}

/// Google's instalment or subscription, in the form that it has in a table.
fn payments(value: &Value, field: Field) -> String {
    let parts = match field {
        Field::Instalment => ["months", "amount", "downpayment"],
        _ => ["period", "periodlength", "amount"],
    };
    let parts = parts.map(|name| member(value, name).and_then(money).unwrap_or_default());
    parts.join(":").trim_end_matches(':').to_owned()
}

/// An amount, alone or beside its currency.
fn money(value: &Value) -> Option<String> {
    let amount =
        scalar(member(value, "value").unwrap_or(value)).filter(|it| !it.trim().is_empty())?;
    let currency = member(value, "currency").and_then(scalar).unwrap_or_default();
    Some(format!("{amount} {currency}").trim().to_owned())
}

/// The first member of an object that has one of these folded names, and is not null.
pub(crate) fn member<'a>(object: &'a Value, names: &str) -> Option<&'a Value> {
    let is_wanted = |key: &str| {
        let key = fold(key);
        names.split(' ').any(|name| name == key)
    };
    object
        .as_object()?
        .iter()
        .find(|(key, value)| !value.is_null() && is_wanted(key))
        .map(|(_, value)| value)
}

pub(super) fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

pub(super) fn scalar(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string().into()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

fn is_moving_picture(media: &Value) -> bool {
    media["type"]
        .as_str()
        .is_some_and(|kind| kind.starts_with("video") || kind.starts_with("model"))
}

/// A rate as Google, Heureka or schema.org nests it.
fn rate(shipping: &Value) -> Option<Rate> {
    let destination =
        member(shipping, "shippingdestination").and_then(|it| one_or_many(it).first());
    let destination = destination.unwrap_or(shipping);
    let country = member(destination, "country addresscountry").and_then(scalar);
    let is_given = |part: &Value| scalar(part).is_none_or(|text| !text.trim().is_empty());
    Some(Rate {
        country: country.unwrap_or_default().trim().to_owned(),
        is_regional: REGIONS.split(' ').any(|name| member(destination, name).is_some_and(is_given)),
        price: money(member(shipping, "price deliveryprice shippingrate")?)?,
    })
}
