//! Any attribute that a catalogue has, read alike in a listing and in a rule.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::facts::{Facts, Stated};
use crate::measure::{Dimension, Quantity, Span, Unit};
use crate::name::{Name, fold, words};

/// Each name with the others that shops give the same attribute.
const OTHER_NAMES: &[(&str, &str)] = &[
    ("color", "colour farbe couleur colore kleur kolor barva farba"),
    ("size", "grosse taille talla taglia maat rozmiar velikost velkost"),
    ("tag", "keyword label"),
    ("width", "wide w"),
    ("height", "high tall h"),
    ("depth", "deep d"),
    ("length", "long l"),
    ("bathroom", "bath ba"),
    ("bedroom", "bed br"),
];
/// Each size of clothes with the other ways to write it.
const SIZES: &[(&str, &str)] = &[
    ("xxs", "2xs xxsmall 2xsmall"),
    ("xs", "xsmall extrasmall"),
    ("small", "s sm"),
    ("medium", "m md med"),
    ("large", "l lg"),
    ("xl", "xlarge extralarge"),
    ("xxl", "2xl 2x xxlarge 2xlarge extraextralarge"),
    ("xxxl", "3xl 3x xxxlarge 3xlarge"),
    ("4xl", "4x xxxxl 4xlarge"),
    ("onesize", "os osfa onesizefitsall"),
];
static USUAL_NAMES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| usual(OTHER_NAMES));
static USUAL_SIZES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| usual(SIZES));
/// Words of a value by which it is also known: "DDR5-6400" is DDR5.
const BEGINNINGS: usize = 4;
/// A longer text is prose, and no value that a rule could name.
const VALUE_BYTES: usize = 64;

/// An attribute by its usual name, whatever letter case, plural or unit the shop gave it.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    name: String,
    unit: Option<&'static Unit>,
}

impl Attribute {
    /// The attribute that a key such as `Colour` or `wattage_w` names.
    pub fn named(key: &str) -> Self {
        let key = snake_case(key);
        let (stem, unit) = split_unit(&key);
        let is_plural = stem.len() > 3 && stem.ends_with('s') && !stem.ends_with("ss");
        let stem = if is_plural { &stem[..stem.len() - 1] } else { stem };
        let name = USUAL_NAMES.get(stem).copied().unwrap_or(stem).to_owned();
        // "Bedrooms" and "square feet" are their own units, and "L" is a length.
        Self { unit: unit.or_else(|| Unit::named(&key).filter(|_| key.len() > 1)), name }
    }

    /// The fact of the largest quantity of a dimension in a title, which tells the thing's own size.
    pub fn largest_in_title(dimension: Dimension) -> Name {
        Name::reserved(Facts::FIRST_SIZE + dimension as u64)
    }

    /// Its usual name, in lower case and with `_` between words.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The unit that its key named.
    pub fn unit(&self) -> Option<&'static Unit> {
        self.unit
    }

    /// What [`Facts`](super::Facts) keep it under.
    pub fn fact(&self) -> Name {
        Name::EMPTY.and(&self.name)
    }

    /// Whether its values are sizes, of which `S` and `Small` are one.
    pub fn is_size(&self) -> bool {
        self.name == "size" || self.name.ends_with("_size")
    }

    /// The usual spelling of a folded size such as `x-large` or `m`.
    pub fn size(folded: &str) -> Option<&'static str> {
        USUAL_SIZES.get(&*words(folded).collect::<String>()).copied()
    }

    /// The values in a text that lists several, such as `Black / Red` or `Pool,Gym`.
    pub fn parts<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        let folded = fold(text);
        let is_one = Self::size(&folded).is_some() || Quantity::parse(&folded).is_some();
        let parts = text.split(move |mark| !is_one && matches!(mark, ',' | ';' | '|' | '/'));
        parts.map(str::trim).filter(|part| (1..=VALUE_BYTES).contains(&part.len()))
    }

    /// What one value means, as a quantity or else as a name.
    pub(super) fn meaning(&self, value: &Value) -> Option<Stated> {
        let quantity = |it: Quantity| Quantity { unit: it.unit.or(self.unit), ..it }.into();
        match value {
            Value::Bool(flag) => Some(Stated::name(Name::of(if *flag { "yes" } else { "no" }))),
            Value::Number(number) => Some(quantity(Span::point(number.as_f64()?).into())),
            Value::String(text) => {
                let text = fold(text).replace("grey", "gray");
                Some(match (Self::size(&text).filter(|_| self.is_size()), text.trim()) {
                    (Some(size), _) => Stated::name(Name::of(size)),
                    (None, "true") => Stated::name(Name::of("yes")),
                    (None, "false") => Stated::name(Name::of("no")),
                    (None, text) => Quantity::parse(text)
                        .map_or_else(|| Stated::name(Name::EMPTY.and(text)), quantity),
                })
            }
            _ => None,
        }
    }

    /// Adds all that a listing's value states.
    pub(super) fn state(&self, value: &Value, stated: &mut Vec<Stated>) {
        let mut add = |one: Stated| {
            if !stated.contains(&one) {
                stated.push(one);
            }
        };
        match value {
            Value::Array(list) => list.iter().for_each(|item| self.state(item, stated)),
            Value::String(text) if text.contains("://") => {}
            Value::String(text) => {
                let whole = Some(text.as_str()).filter(|text| text.len() <= VALUE_BYTES);
                for part in whole.into_iter().chain(self.parts(text)) {
                    let Some(meaning) = self.meaning(&part.into()) else { continue };
                    add(meaning);
                    if meaning.name.is_some() {
                        self.shorter_names(&fold(part)).into_iter().for_each(&mut add);
                    }
                }
            }
            _ => self.meaning(value).into_iter().for_each(add),
        }
    }

    /// "Mythos Black Metallic" is black and "Italian 48" a 48, but "Micro ATX" is no ATX.
    fn shorter_names(&self, part: &str) -> Vec<Stated> {
        match self.name.as_str() {
            "tag" => Vec::new(),
            "color" => words(part).filter_map(|word| self.meaning(&word.into())).collect(),
            _ if self.is_size() && Self::size(part).is_some() => Vec::new(),
            _ if self.is_size() => {
                part.split(' ').filter_map(|word| self.meaning(&word.into())).collect()
            }
            _ => Name::EMPTY.beginnings(part).take(BEGINNINGS).map(Stated::name).collect(),
        }
    }
}

/// Every name in a table, with the usual one of the first row that has it.
fn usual(table: &[(&'static str, &'static str)]) -> FxHashMap<&'static str, &'static str> {
    let names = |&(usual, others): &(_, &'static str)| {
        others.split(' ').chain([usual]).map(move |name| (name, usual))
    };
    table.iter().rev().flat_map(names).collect()
}

pub(super) fn snake_case(name: &str) -> String {
    words(&fold(name)).collect::<Vec<_>>().join("_")
}

/// Splits the unit off a name such as `weight_kg` or `torque_ft_lb`.
pub(super) fn split_unit(name: &str) -> (&str, Option<&'static Unit>) {
    if Unit::named(name).is_some() {
        return (name, None);
    }
    let endings = name.rmatch_indices('_').take(2).map(|(at, _)| name.split_at(at));
    let with_unit = endings.filter_map(|(name, unit)| Some((name, Some(Unit::named(unit)?))));
    with_unit.last().unwrap_or((name, None))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_brought_to_one_name() {
        for (key, name, unit) in [
            ("Colour", "color", None),
            ("Wattage (W)", "wattage", Some("W")),
            ("bedrooms", "bedroom", Some("rooms")),
            ("square_feet", "square_feet", Some("sq ft")),
            ("glass", "glass", None),
        ] {
            let attribute = Attribute::named(key);
            assert_eq!((attribute.name(), attribute.unit().map(|it| it.symbol)), (name, unit));
        }
    }
}
