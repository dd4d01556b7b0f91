//! How terms are spelt. A term is what a listing has and a Want looks for: a word's stem, or one of
//! the kinds here, each of which starts with a mark that no word has.

use std::borrow::Cow;

use iwant_core::Currency;
use iwant_core::measure::Quantity;
use iwant_core::name::{Name, stable_hash_of, words};
use iwant_core::rules::{Attribute, Point};

/// Longer runs of letters are no words, and are left out.
pub(crate) const LONGEST: usize = 64;
/// Every listing that says where it is has this term.
pub(crate) const PLACED: &str = "^";
pub(crate) const CURRENCY: &str = "¤";
const IDENTITY: char = '=';
/// The fewest characters of an id that a buyer would quote.
const SHORTEST_SKU: usize = 5;

/// What a listing is said to be without: "sugar free", "no sugar" and "non-sugar" are one term.
pub(crate) fn absent(term: &str) -> String {
    format!("!{term}")
}

/// A code without its punctuation. A barcode is the same with or without leading zeros.
pub(crate) fn code(written: &str) -> Cow<'_, str> {
    let has_letters = written.contains(char::is_alphabetic);
    let written = if has_letters { written } else { written.trim_start_matches(['0', '-', ' ']) };
    if written.chars().all(char::is_alphanumeric) {
        written.into()
    } else {
        words(written).collect::<String>().into()
    }
}

/// A number as written but without its unit.
pub(crate) fn number(written: &str, value: f64) -> Cow<'_, str> {
    let digits = &written[..written.bytes().take_while(u8::is_ascii_digit).count()];
    if !digits.starts_with('0') && digits.parse() == Ok(value) {
        return digits.into();
    }
    ((value * 1000.0).round() / 1000.0).to_string().into()
}

/// The dimension and the logarithm of the size, in steps of half a percent.
pub(crate) fn measure(quantity: Quantity) -> Option<String> {
    let (dimension, size) = (quantity.dimension()? as u8, quantity.in_base_unit().high);
    let step = ((size.abs() * 1000.0).ln_1p() * 200.0).copysign(size).round() as i32;
    Some(format!("{dimension}~{step}"))
}

/// A whole folded title, word for word.
pub(crate) fn title(folded: &str) -> String {
    let parts = folded.split(|it: char| !it.is_alphanumeric() && !matches!(it, '+' | '#'));
    identity(stable_hash_of(parts.filter(|part| !part.is_empty())))
}

/// A seller's id, without its case and punctuation.
pub(crate) fn id(folded: &str) -> String {
    identity(Name::EMPTY.and("id").and(folded).number())
}

/// The same, if the text looks like an id that is printed on a product, and unlike a word or a year.
pub(crate) fn sku(folded: &str) -> Option<String> {
    let is_coded = folded.contains(|it: char| it.is_ascii_digit()) || words(folded).count() > 2;
    let is_long = words(folded).map(str::len).sum::<usize>() >= SHORTEST_SKU;
    (is_coded && is_long).then(|| id(folded))
}

/// Whether a term names one listing, by its whole title or its id. Its role is always that of the head.
pub fn is_identity(term: &str) -> bool {
    term.starts_with(IDENTITY)
}

/// 48 bits in eight characters, since an index pays for each character of a term that nothing shares.
fn identity(hash: u64) -> String {
    let folded = hash ^ hash >> 48;
    let mut term = String::with_capacity(9);
    term.push(IDENTITY);
    term.extend((0..8).map(|place| char::from(b'0' + (folded >> (6 * place) & 63) as u8)));
    term
}

/// That a listing has an attribute, or has it with a value that is spelt as a term.
pub(crate) fn attribute(attribute: &Attribute, value: Option<&str>) -> String {
    let name = attribute.name().replace('_', "");
    value.map_or_else(|| format!("@{name}"), |value| format!("@{name}={value}"))
}

/// That a listing lies in a town, region or country.
pub(crate) fn place(name: Name) -> String {
    format!("{PLACED}{:x}", name.number())
}

/// Where a town lies that the gazetteer lacks.
pub(crate) fn place_at(name: Name, point: Point) -> String {
    format!("{}@{:.1},{:.1}", place(name), point.lat, point.lng)
}

/// The point in a term of [`place_at`].
pub(crate) fn point_in(term: &str) -> Option<Point> {
    let (lat, lng) = term.split_once('@')?.1.split_once(',')?;
    Some(Point { lat: lat.parse().ok()?, lng: lng.parse().ok()? })
}

pub(crate) fn currency(currency: Currency) -> String {
    [CURRENCY, currency.code()].concat()
}
