//! The spec keys that filter (§5.6), and reading a listing's structured values under them.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::attribute::{snake_case, split_unit};
use super::facts::{Facts, Stated};
use super::vehicles;
use crate::measure::{Quantity, Span, Unit};
use crate::name::{Name, fold, words};
use crate::{Currency, Error, Result, Timestamp};

/// Spec keys in force at once. Every listing is read under each.
const SPEC_KEYS: usize = 100;
pub(super) const DAY_MILLIS: i64 = 86_400_000;

static BUILT_IN: LazyLock<Vec<SpecKey>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("specs.json")).expect("a test reads the built-in spec keys")
});

/// How a listing's number must relate to the buyer's.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Sense {
    /// The same, or within the buyer's range.
    #[default]
    Equal,
    /// No more.
    AtMost,
    /// No less.
    AtLeast,
    /// The listing's range includes the buyer's.
    Covers,
}

/// The kind of value under a spec key.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SpecKind {
    /// A number or range, in the key's unit if it has one.
    #[default]
    Number,
    /// A year.
    Year,
    /// Days since an event. A listing may give the date instead.
    Age,
    /// A word or phrase. One that begins with the buyer's counts.
    Name,
    /// A make of vehicle.
    Make,
    /// An identifier, which must be the same but for punctuation.
    Code,
    /// Yes or no. A rule of `false` asks for nothing.
    Flag,
    /// The vehicles that a part fits.
    Fitment,
}

/// A key of `constraints.rules.specs` that filters. Operators declare further ones in this form.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SpecKey {
    /// The key in a Want's specs.
    pub key: String,
    /// What it asks for, for agents.
    pub description: String,
    /// The verticals under which it is listed. It applies under any.
    pub verticals: Vec<String>,
    /// The kind of its values.
    pub kind: SpecKind,
    /// How numbers compare.
    pub sense: Sense,
    /// The unit of a bare number.
    pub unit: Option<String>,
    /// The unit of a bare number beside prices in USD or GBP, if another.
    pub imperial_unit: Option<String>,
    /// Its name in reasons, if not the key.
    pub label: Option<String>,
    /// An earlier key about the same fact, from which this one takes all but its sense and unit.
    pub of: Option<String>,
    /// Further names of the fact in a listing's `specs` and `attributes`.
    pub attributes: Vec<String>,
    /// Names and flags: each value, with other ways to say it.
    pub values: BTreeMap<String, Vec<String>>,
    /// Leave out listings that do not state it, instead of flagging them.
    pub must_be_stated: bool,
    /// Read it from the title and description too.
    pub in_text: bool,
    /// In text, one of these words must stand by the number. Earlier ones win.
    pub cues: Vec<String>,
    /// In text, a number by one of these words is about something else.
    pub not_near: Vec<String>,
}

/// A spec key, ready for use.
#[derive(Clone, Debug)]
pub struct Spec {
    /// Identifies the fact, which several keys may share.
    pub fact: Name,
    /// The declaration, completed from the key that it is `of`.
    pub key: SpecKey,
    /// The unit of a bare number.
    pub unit: Option<&'static Unit>,
    imperial_unit: Option<&'static Unit>,
    /// Each phrase as its words, longest first, with the value that it stands for.
    phrases: Vec<(Vec<String>, Name)>,
}

/// The spec keys in force. The default has the built-in ones.
#[derive(Clone, Debug)]
pub struct Specs {
    specs: Vec<Spec>,
    /// The specs that each name of an attribute can be about.
    by_attribute: HashMap<String, Vec<usize>>,
}

impl Default for Specs {
    fn default() -> Self {
        Self::with(&[]).expect("a test reads the built-in spec keys")
    }
}

impl Specs {
    /// The built-in keys and further ones, which replace those of the same name.
    ///
    /// # Errors
    ///
    /// `invalid_params` that names the key whose declaration is wrong.
    pub fn with(further: &[SpecKey]) -> Result<Self> {
        let mut all = Self { specs: Vec::new(), by_attribute: HashMap::new() };
        let in_force = |built_in| further.iter().find(|own| own.key == built_in);
        let first = BUILT_IN.iter().map(|key| in_force(key.key.as_str()).unwrap_or(key));
        let is_new = |own: &&SpecKey| BUILT_IN.iter().all(|key| key.key != own.key);
        for key in first.chain(further.iter().filter(is_new)) {
            let in_settings = |problem| Error::invalid(&format!("spec key {:?}", key.key), problem);
            let spec = all.compile(key.clone()).map_err(in_settings)?;
            for name in [&key.key].into_iter().chain(&key.attributes) {
                all.by_attribute.entry(snake_case(name)).or_default().push(all.specs.len());
            }
            all.specs.push(spec);
        }
        Ok(all)
    }

    /// The keys, in the order of declaration.
    pub fn keys(&self) -> impl Iterator<Item = &SpecKey> {
        self.specs.iter().map(|spec| &spec.key)
    }

    /// One spec for each fact.
    pub fn facts(&self) -> impl Iterator<Item = &Spec> {
        self.specs.iter().filter(|spec| spec.key.of.is_none())
    }

    /// The spec of a key, in any letter case.
    pub fn get(&self, key: &str) -> Option<&Spec> {
        self.specs.iter().find(|spec| spec.key.key.eq_ignore_ascii_case(key))
    }

    fn compile(&self, mut key: SpecKey) -> Result<Spec, String> {
        if key.key.is_empty() || self.get(&key.key).is_some() {
            return Err("is empty or declared already; choose another key".into());
        }
        if self.specs.len() == SPEC_KEYS {
            return Err(format!("is one too many; at most {SPEC_KEYS} can be in force"));
        }
        let mut fact = Facts::spec(self.specs.len());
        if let Some(other) = &key.of {
            let other = self.get(other).ok_or(format!("of: no earlier key is named {other:?}"))?;
            let SpecKey { kind, values, unit, label, key: name, .. } = other.key.clone();
            (fact, key.kind, key.values) = (other.fact, kind, values);
            (key.unit, key.label) = (key.unit.or(unit), key.label.or(label).or(Some(name)));
        }
        let unit = |name: &Option<String>| {
            let unknown = |name| {
                format!("{name:?} is not a known unit; leave it out to compare plain numbers")
            };
            name.as_ref().map(|name| Unit::named(name).ok_or_else(|| unknown(name))).transpose()
        };
        let mut phrases = Vec::new();
        for (value, others) in &key.values {
            let own = (key.kind != SpecKind::Flag).then_some(value);
            for phrase in own.into_iter().chain(others) {
                phrases.push((words(&fold(phrase)).map(String::from).collect(), Name::of(value)));
            }
        }
        phrases.retain(|(words, _): &(Vec<_>, _)| !words.is_empty());
        phrases.sort_by_key(|(words, _)| std::cmp::Reverse(words.len()));
        Ok(Spec {
            fact,
            unit: unit(&key.unit)?,
            imperial_unit: unit(&key.imperial_unit)?,
            phrases,
            key,
        })
    }

    /// What one entry of a listing's `specs` or `attributes` states.
    pub(super) fn read(
        &self,
        name: &str,
        value: &Value,
        currency: Currency,
    ) -> Vec<(Name, Stated)> {
        let name = snake_case(name);
        let (name, unit) = match self.by_attribute.contains_key(&name) {
            true => (name.as_str(), None),
            false => split_unit(&name),
        };
        let specs = self.by_attribute.get(name).map_or(&[][..], Vec::as_slice);
        let mut found = Vec::new();
        for spec in specs.iter().map(|&index| &self.specs[index]) {
            // A bare number under a name such as "capacity" could be in any unit.
            let unit = unit.or(spec.bare_unit(currency).filter(|_| specs.len() == 1));
            found.extend(spec.stated(value, unit).into_iter().map(|stated| (spec.fact, stated)));
        }
        found
    }
}

impl Spec {
    /// Its name in reasons.
    pub fn label(&self) -> &str {
        self.key.label.as_ref().unwrap_or(&self.key.key)
    }

    pub(super) fn bare_unit(&self, currency: Currency) -> Option<&'static Unit> {
        self.imperial_unit.filter(|_| matches!(currency.code(), "USD" | "GBP")).or(self.unit)
    }

    /// The span of a quantity in base units, if it measures what this spec is about.
    pub fn measure(&self, quantity: Quantity) -> Option<Span> {
        (quantity.dimension() == self.unit.map(|unit| unit.dimension))
            .then(|| quantity.in_base_unit())
    }

    /// The first word of each phrase that [`Self::values_among`] looks for.
    pub fn first_words(&self) -> impl Iterator<Item = &str> {
        self.phrases.iter().map(|(words, _)| words[0].as_str())
    }

    /// The declared values that folded words mention. A longer phrase hides those within it.
    pub fn values_among(&self, mut words: &[&str]) -> Vec<Name> {
        let mut found = Vec::new();
        while !words.is_empty() {
            let begins =
                |phrase: &[String]| words.get(..phrase.len()).is_some_and(|start| start == phrase);
            let phrase = self.phrases.iter().find(|(phrase, _)| begins(phrase));
            found.extend(phrase.map(|(_, value)| *value));
            words = &words[phrase.map_or(1, |(phrase, _)| phrase.len())..];
        }
        found
    }

    /// What a date, or a year, says about an age.
    pub fn dated(text: &str) -> Option<Stated> {
        let day = |date: &str| date.parse::<Timestamp>().ok().map(day_number);
        let span = match vehicles::year(text) {
            Some(year) => Span::new(day(&format!("{year}-01-01"))?, day(&format!("{year}-12-31"))?),
            None => Span::point(day(text)?),
        };
        Some(Stated { span: Some(span), ..Stated::name(Name::EMPTY) })
    }

    fn stated(&self, value: &Value, unit: Option<&'static Unit>) -> Vec<Stated> {
        let date = value.as_str().filter(|_| self.key.kind == SpecKind::Age).and_then(Self::dated);
        match self.key.kind {
            SpecKind::Fitment => vehicles::stated_in(value),
            SpecKind::Number | SpecKind::Year | SpecKind::Age => {
                date.or_else(|| self.span(value, unit).map(Stated::span)).into_iter().collect()
            }
            _ => self.names(value, true).into_iter().map(Stated::name).collect(),
        }
    }

    /// Reads `18`, `"18 V"`, `[25, 100]`, `"25-100"` or `{"min": 25}`, in base units.
    pub(super) fn span(&self, value: &Value, unit: Option<&'static Unit>) -> Option<Span> {
        match value {
            Value::Number(number) => {
                self.measure(Quantity { span: Span::point(number.as_f64()?), unit })
            }
            Value::String(text) => {
                let text = fold(text);
                let text = text.trim();
                if let Ok(number) = text.parse::<serde_json::Number>() {
                    return self.span(&number.into(), unit);
                }
                let quantity = Quantity::parse(text).or(Quantity::scan(text).map(|it| it.0))?;
                self.measure(Quantity { unit: quantity.unit.or(unit), ..quantity })
            }
            Value::Array(ends) if matches!(ends.len(), 1 | 2) => {
                let (first, last) = (self.span(&ends[0], unit)?, self.span(ends.last()?, unit)?);
                Some(Span::new(first.low, last.high))
            }
            Value::Object(object) => {
                let unit = object.get("unit").and_then(Value::as_str).map_or(unit, Unit::named);
                let part = |name| object.get(name).and_then(|value| self.span(value, unit));
                let (low, high) = (part("min").map(|min| min.low), part("max").map(|max| max.high));
                let ends =
                    Span::new(low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY));
                part("value").or(low.or(high).map(|_| ends))
            }
            _ => None,
        }
    }

    /// The names in a value. A listing's phrase also goes by its beginnings: "RAV4 XLE" is a RAV4.
    pub(super) fn names(&self, value: &Value, with_beginnings: bool) -> Vec<Name> {
        let text = match value {
            Value::Array(list) => {
                return list.iter().flat_map(|value| self.names(value, with_beginnings)).collect();
            }
            Value::String(text) => fold(text),
            Value::Bool(_) | Value::Number(_) => value.to_string(),
            _ => return Vec::new(),
        };
        let declared = self.values_among(&words(&text).collect::<Vec<_>>());
        match (self.key.kind, text.as_str()) {
            _ if !declared.is_empty() => declared,
            (SpecKind::Flag, "true" | "yes" | "1") => vec![Name::of("true")],
            (SpecKind::Flag, "false" | "no" | "0") => vec![Name::of("false")],
            (SpecKind::Flag, _) => Vec::new(),
            (SpecKind::Make, _) => vec![vehicles::make_name(&text)],
            (SpecKind::Name, _) if with_beginnings => {
                Name::EMPTY.beginnings(&text).take(6).collect()
            }
            _ => vec![Name::EMPTY.and(&text)],
        }
    }

    /// What a word of a title states under a key of this kind, such as a make.
    pub fn named(&self, word: &str) -> impl Iterator<Item = Stated> {
        self.names(&word.into(), false).into_iter().map(Stated::name)
    }
}

pub(super) fn day_number(instant: Timestamp) -> f64 {
    instant.unix_millis().div_euclid(DAY_MILLIS) as f64
}
