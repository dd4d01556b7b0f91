//! Records that nest: JSON objects, and XML elements in their likeness.

use std::borrow::Cow;

use iwant_core::JsonObject;
use serde_json::Value;

use super::{Field, Meaning, Record, Vocabulary};
use crate::value::fold;
use crate::value::price::Written;
use crate::value::shipping::Rate;

/// `price.value` is as deep as any format goes, and `--map` may go two further.
const DEEPEST: usize = 4;

impl Record {
    pub(crate) fn from_object(object: &JsonObject, vocabulary: &Vocabulary) -> Self {
        let mut record = Self::default();
        for (key, value) in object.iter().filter(|(key, _)| !holds_variants(key)) {
            record.add_nested(vocabulary, &fold(key), value, 0);
        }
        record
    }

    /// Adds a value under its folded name, and what is within it under the names joined. A
    /// `penalty` makes it give way to another of the same name.
    pub(crate) fn add_nested(
        &mut self,
        vocabulary: &Vocabulary,
        name: &str,
        value: &Value,
        penalty: u16,
    ) {
        self.add_within(vocabulary, name, value, penalty, DEEPEST);
    }

    fn add_within(
        &mut self,
        vocabulary: &Vocabulary,
        name: &str,
        value: &Value,
        penalty: u16,
        depth: usize,
    ) {
        match value {
            Value::Array(list) => {
                list.iter()
                    .for_each(|item| self.add_within(vocabulary, name, item, penalty, depth));
            }
            Value::Object(object) => match vocabulary.field(name) {
                Some(Field::Ignored) => {}
                Some(Field::Shipping) => self.rates.extend(rate(value)),
                Some(Field::Facts) => self.add_facts(value),
                _ if depth == 0 || is_moving_picture(value) => {}
                _ => {
                    for (key, value) in object {
                        self.add_within(
                            vocabulary,
                            &format!("{name}{}", fold(key)),
                            value,
                            penalty,
                            depth - 1,
                        );
                    }
                }
            },
            _ => {
                let Some(text) = scalar(value) else { return };
                for mut meaning in vocabulary.meanings(name) {
                    if let Meaning::Field(_, rank) = &mut meaning {
                        *rank += penalty;
                    }
                    self.add(meaning, name, Written { text: &text, is_number: value.is_number() });
                }
            }
        }
    }

    /// Either one fact with its name and value, or facts by their names.
    fn add_facts(&mut self, facts: &Value) {
        let name = member(facts, "name paramname attributename").and_then(scalar);
        let pairs = match (&name, member(facts, "value val attributevalue")) {
            (Some(name), Some(value)) => vec![(name.as_ref(), value)],
            _ => facts
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, value)| (key.as_str(), value))
                .collect(),
        };
        for (name, value) in pairs {
            one_or_many(value)
                .iter()
                .filter_map(scalar)
                .for_each(|text| self.add_attribute(name, &text));
        }
    }
}

/// A record for each variant of a product, or for the product itself if it has none.
pub(crate) fn variants<'a>(
    product: &'a JsonObject,
    vocabulary: &'a Vocabulary,
) -> impl Iterator<Item = Record> + 'a {
    let listed = product
        .iter()
        .find(|(key, _)| holds_variants(key))
        .map_or(&[][..], |(_, list)| one_or_many(list));
    let mut listed = listed.iter().filter_map(Value::as_object).peekable();
    let mut product = Record::from_object(product, vocabulary);
    if let Some(handle) = product.get(Field::Handle) {
        product.set(Field::Url, super::shopify::path_of(handle));
    }
    let alone = listed.peek().is_none().then(|| product.clone());
    alone.into_iter().chain(listed.map(move |variant| {
        let mut variant = Record::from_object(variant, vocabulary);
        variant.name_options(&product);
        variant.become_variant_of(&product);
        variant
    }))
}

impl Record {
    pub(super) fn become_variant_of(&mut self, product: &Self) {
        if let (Some(whole), Some(own)) =
            (product.get(Field::Title), self.get(Field::Title).map(str::to_owned))
        {
            self.join_titles(whole, &own);
        }
        self.inherit(product);
    }
}

fn holds_variants(key: &str) -> bool {
    key.eq_ignore_ascii_case("variants")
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
    let price = member(shipping, "price deliveryprice shippingrate")?;
    let amount = scalar(member(price, "value").unwrap_or(price))?;
    let currency = member(price, "currency").and_then(scalar).unwrap_or_default();
    let destination =
        member(shipping, "shippingdestination").and_then(|it| one_or_many(it).first());
    let country =
        member(destination.unwrap_or(shipping), "country addresscountry").and_then(scalar);
    let rate = Rate {
        country: country.unwrap_or_default().trim().to_owned(),
        price: format!("{amount} {currency}"),
    };
    (!amount.trim().is_empty()).then_some(rate)
}
