//! What records mean. Every reader fills a [`Record`], [`Products`] puts variants together with
//! their products, and one function makes a listing of each.

mod column;
mod field;
mod ids;
mod listing;
mod mapping;
mod nested;
mod offering;
mod pricing;
mod products;
mod references;
mod runs;
mod schema_org;
mod sink;
mod unknown;
mod vocabulary;

use serde::{Deserialize, Serialize};

pub(crate) use self::column::{Column, Meaning, option_key};
pub(crate) use self::field::Field;
pub(crate) use self::mapping::{fold_name, place_named};
pub(crate) use self::nested::member;
pub(crate) use self::products::{Products, Role};
pub(crate) use self::sink::{Each, Position, Reading, Sink};
pub(crate) use self::unknown::is_other_price;
pub(crate) use self::vocabulary::Vocabulary;
use crate::value::price::Written;
use crate::value::shipping::{self, Rate};
use crate::value::{html, standing, words};

/// What a feed says about one thing, sorted into fields but still as it was written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// By rank.
    entries: Vec<Entry>,
    attributes: Vec<(String, String)>,
    specs: Vec<(String, String)>,
    /// What tells a variant from the others of its product: names, where known, and values.
    options: Vec<(String, String)>,
    rates: Vec<Rate>,
    is_variant: bool,
    naming: Naming,
    #[serde(skip)]
    parts: Vec<((usize, usize), String)>,
}

/// What a variant's title says of its options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Naming {
    /// Nothing, for it is its product's.
    Shared,
    /// It may name some.
    #[default]
    Own,
    /// Enough, for it was written to tell the variants apart.
    Telling,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub field: Field,
    pub rank: u16,
    pub text: String,
    pub is_number: bool,
    /// The number of its column in the vocabulary.
    column: u16,
}

/// Far more values than a listing keeps, and few enough that looking through them stays cheap.
const MOST_OF_A_KIND: usize = 128;
/// The properties that are a variant's options, where a feed names none.
const USUAL_OPTIONS: [&str; 3] = ["variant", "color", "size"];
/// What Shopify calls the only variant of a product.
const NO_OPTIONS: &str = "Default Title";

impl Record {
    /// Adds a value. A `penalty` makes it give way to another of the same name.
    pub(crate) fn add(
        &mut self,
        vocabulary: &Vocabulary,
        column: &Column,
        value: Written,
        penalty: u16,
    ) {
        let given = value.text.trim();
        let text = if words::is_placeholder(given) { "" } else { given };
        let entry = |field, rank, text: &str| Entry {
            field,
            rank,
            text: text.to_owned(),
            is_number: value.is_number,
            column: column.number,
        };
        if column.is_unread() && !vocabulary.platform.is_closed && standing::is_telling(text) {
            self.insert(entry(Field::Suspect, 0, text));
        }
        for meaning in &column.meanings {
            match meaning {
                // An option is part of an id, however it is spelt.
                Meaning::Field(Field::OptionValue, rank) if !given.is_empty() => {
                    self.insert(entry(Field::OptionValue, *rank, given));
                }
                Meaning::Field(field, rank) if text.is_empty() => {
                    let meant = field.when_empty().or_else(|| vocabulary.platform.word(*field, ""));
                    meant.into_iter().for_each(|text| self.insert(entry(*field, *rank, text)));
                }
                _ if text.is_empty() => {}
                Meaning::Field(Field::Ignored, _) => {}
                Meaning::Field(field, rank) => {
                    let is_bare =
                        || text.starts_with(char::is_numeric) && text.ends_with(char::is_numeric);
                    let sign = column.currency.as_ref().filter(|_| field.is_money() && is_bare());
                    let priced = sign.map(|sign| format!("{text} {sign}"));
                    let text = vocabulary.translate(*field, priced.as_deref().unwrap_or(text));
                    match field {
                        _ if text.is_empty() => {}
                        Field::Shipping => self.rates.extend(shipping::rates(text, &column.name)),
                        _ => self.insert(entry(*field, rank + penalty, text)),
                    }
                }
                Meaning::Attribute(key) => add_fact(&mut self.attributes, key, text),
                Meaning::Spec(key) => add_fact(&mut self.specs, key, text),
                Meaning::Part(mapping, part) => {
                    self.parts.push(((*mapping, *part), text.to_owned()))
                }
                Meaning::Suspect(topic) if topic.could_decide(text) => {
                    self.insert(entry(Field::Suspect, 0, text));
                }
                Meaning::Suspect(_) => {}
            }
        }
    }

    fn insert(&mut self, entry: Entry) {
        if self.entries.len() < MOST_OF_A_KIND
            || self.all(entry.field).nth(MOST_OF_A_KIND).is_none()
        {
            let place = self.entries.partition_point(|other| other.rank <= entry.rank);
            self.entries.insert(place, entry);
        }
    }

    /// Adds a property, under its plain name if it has one.
    pub(crate) fn add_attribute(&mut self, name: &str, value: &str) {
        add_fact(&mut self.attributes, column::plain_name(name).unwrap_or(name), value);
    }

    pub(crate) fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(held, _)| held == key).map(|(_, value)| value.as_str())
    }

    pub(crate) fn add_option(&mut self, name: &str, value: &str) {
        let value = value.trim();
        if !value.is_empty() && value != NO_OPTIONS && self.options.len() < MOST_OF_A_KIND {
            self.options.push((option_key(&html::to_text(name)), value.to_owned()));
        }
    }

    fn usual_options(&self) -> Vec<(String, String)> {
        let is_option = |(key, _): &&(String, String)| USUAL_OPTIONS.contains(&key.as_str());
        self.attributes.iter().filter(is_option).cloned().collect()
    }

    /// Replaces all values of a field.
    pub(crate) fn set(&mut self, field: Field, text: impl Into<String>) {
        self.remove(field);
        let entry = Entry { field, rank: 0, text: text.into(), is_number: false, column: u16::MAX };
        self.entries.insert(0, entry);
    }

    pub(crate) fn remove(&mut self, field: Field) {
        self.entries.retain(|entry| entry.field != field);
    }

    /// Takes a field's first value, and drops the others.
    pub(crate) fn take(&mut self, field: Field) -> Option<String> {
        let text = self.get(field).map(str::to_owned);
        self.remove(field);
        text
    }

    pub(crate) fn get(&self, field: Field) -> Option<&str> {
        self.all(field).next()
    }

    pub(crate) fn has(&self, field: Field) -> bool {
        self.entry(field).is_some()
    }

    pub(crate) fn all(&self, field: Field) -> impl Iterator<Item = &str> {
        self.entries_of(field).map(|entry| entry.text.as_str())
    }

    fn entry(&self, field: Field) -> Option<&Entry> {
        self.entries_of(field).next()
    }

    fn entries_of(&self, field: Field) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.field == field)
    }

    /// Lets a platform bring values into their ordinary form.
    pub(crate) fn entries_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.entries.iter_mut()
    }

    fn has_price(&self) -> bool {
        self.entries.iter().any(|entry| entry.field.is_price())
    }

    /// Takes from its product what it does not say itself, but never the id. A price and a stock
    /// come whole or not at all, and what hides the product hides it too.
    fn inherit(&mut self, product: &Self) {
        let (has_price, has_stock) =
            (self.has_price(), self.has(Field::Stock) || self.has(Field::Quantity));
        let is_wanted = |entry: &&Entry| match entry.field {
            Field::Id
            | Field::SpareId
            | Field::Sku
            | Field::Role
            | Field::Children
            | Field::OptionValue => false,
            Field::Image | Field::Status | Field::Hidden | Field::Suspect => true,
            Field::SalePrice | Field::CompareAt | Field::PriceVaries if has_price => false,
            Field::SaleFrom | Field::SaleUntil if self.has(Field::SalePrice) => false,
            field if field.is_price() => !has_price,
            Field::Stock | Field::Quantity => !has_stock,
            field => !self.has(field),
        };
        let inherited: Vec<_> = product.entries.iter().filter(is_wanted).cloned().collect();
        self.entries.extend(inherited);
        for (own, shared) in
            [(&mut self.attributes, &product.attributes), (&mut self.specs, &product.specs)]
        {
            for (key, value) in shared {
                if !own.iter().any(|(held, _)| held.eq_ignore_ascii_case(key)) {
                    own.push((key.clone(), value.clone()));
                }
            }
        }
        if self.rates.is_empty() {
            self.rates.clone_from(&product.rates);
        }
    }

    /// Makes it one of a product's variants.
    fn become_variant_of(&mut self, product: &Self) {
        self.name_options(product);
        self.is_variant = true;
        if self.get(Field::Title).is_none_or(|own| Some(own) == product.get(Field::Title)) {
            self.naming = Naming::Shared;
        }
        self.inherit(product);
        // A product that counts one stock for all of its variants.
        if product.get(Field::Tracker) == Some("product") {
            self.remove(Field::Quantity);
            self.entries.extend(product.entry(Field::Quantity).cloned());
        }
    }

    /// Turns numbered values into options, under its own names for them or its product's.
    fn name_options(&mut self, product: &Self) {
        let name_of = |record: &Self, number| {
            let mut names = (1..).zip(record.entries_of(Field::OptionName));
            names
                .find(|(place, name)| name.number_or(*place) == number)
                .map(|(_, name)| name.text.clone())
        };
        let values: Vec<_> =
            self.entries.extract_if(.., |entry| entry.field == Field::OptionValue).collect();
        for (place, value) in (1..).zip(values) {
            let number = value.number_or(place);
            let name = name_of(self, number).or_else(|| name_of(product, number));
            self.add_option(&name.unwrap_or_default(), &value.text);
        }
    }
}

impl Entry {
    /// The number in its column's name. Those in a JSON list have only their place.
    fn number_or(&self, place: u16) -> u16 {
        if self.rank < column::RANK_STEP { self.rank } else { place }
    }

    fn written(&self) -> Written<'_> {
        Written { text: &self.text, is_number: self.is_number }
    }
}

fn add_fact(facts: &mut Vec<(String, String)>, key: &str, value: &str) {
    if let Some((_, held)) = facts.iter_mut().find(|(held, _)| held == key) {
        if held != value {
            held.extend([", ", value]);
        }
    } else if facts.len() < MOST_OF_A_KIND {
        facts.push((key.to_owned(), value.to_owned()));
    }
}
