//! The operator's `--map FIELD=COLUMN`.

use super::Field;
use super::column::{Meaning, ordinary};
use crate::value::fold;
use crate::{Error, ReadOptions, Result};

/// One `--map`.
#[derive(Debug)]
pub(super) struct Mapping {
    /// As it was given.
    pub flag: String,
    pub target: Meaning,
    /// Joined with spaces.
    pub parts: Vec<Part>,
}

#[derive(Debug)]
pub(super) enum Part {
    Column(Reference),
    Constant(String),
}

/// How the operator names a column.
#[derive(Debug)]
pub(super) enum Reference {
    /// By its folded name.
    Name(String),
    /// By its place, from 0.
    Place(usize),
}

impl Reference {
    /// `#2` and `B` are the second column, unless a column has that name.
    pub(super) fn new(given: &str, is_name: &dyn Fn(&str) -> bool) -> Self {
        let name = fold_name(given);
        let place = place_named(given).filter(|_| given.contains('#') || !is_name(&name));
        place.map_or(Self::Name(name), Self::Place)
    }

    pub(super) fn names(&self, folded: &str, place: Option<usize>) -> bool {
        match self {
            Self::Name(name) => name == folded,
            Self::Place(wanted) => place == Some(*wanted),
        }
    }
}

impl Mapping {
    pub(super) fn all(options: &ReadOptions, is_name: &dyn Fn(&str) -> bool) -> Result<Vec<Self>> {
        let part = |given: &str| match given.trim().strip_prefix('=') {
            Some(constant) => Part::Constant(constant.to_owned()),
            None => Part::Column(Reference::new(given, is_name)),
        };
        let mapping = |(key, given): (&String, &String)| {
            let is_whole = !given.contains('+') || is_name(&fold_name(given));
            let parts =
                if is_whole { vec![part(given)] } else { given.split('+').map(part).collect() };
            Ok(Self { flag: format!("--map {key}={given}"), target: target(key)?, parts })
        };
        options.map.iter().map(mapping).collect()
    }

    /// Whether it is one column as it stands.
    pub(super) fn is_direct(&self) -> bool {
        matches!(self.parts[..], [Part::Column(_)])
    }
}

/// The place, from 0, that `#2`, `B` or `column 2` stands for.
pub(crate) fn place_named(given: &str) -> Option<usize> {
    let name = fold(given);
    let short = name.strip_prefix("column").unwrap_or(&name);
    match short.as_bytes() {
        [letter @ b'a'..=b'z'] => Some(usize::from(letter - b'a')),
        _ => short.parse::<u8>().ok().and_then(|number| usize::from(number).checked_sub(1)),
    }
}

/// A column's folded name. Some keep Google's prefix, and `Item #` is not the item.
pub(crate) fn fold_name(name: &str) -> String {
    let name = name.trim();
    let name = name.strip_prefix("g:").unwrap_or(name);
    if name.ends_with('#') { fold(name) + "no" } else { fold(name) }
}

/// The left side is any ordinary name, `attributes.KEY` or `specs.KEY`.
fn target(key: &str) -> Result<Meaning> {
    if let Some(attribute) = key.strip_prefix("attributes.") {
        return Ok(Meaning::Attribute(attribute.to_owned()));
    }
    if let Some(spec) = key.strip_prefix("specs.") {
        return Ok(Meaning::Spec(spec.to_owned()));
    }
    let field = match (fold(key).as_str(), ordinary(&fold(key))) {
        ("discountpercent", _) => Field::DiscountPercent,
        ("discountamount" | "discount", _) => Field::Discount,
        (_, Some(Meaning::Field(field @ (Field::PriceCents | Field::Rent(_)), _))) => field,
        (_, Some(Meaning::Field(field, _))) if field.is_price() => Field::Price,
        (_, Some(Meaning::Field(field, _))) => field,
        (_, Some(attribute)) => return Ok(attribute),
        (_, None) => {
            return Err(Error::Invalid(format!(
                "--map knows no field {key:?}; use id, title, price, currency, sale_price, description, url, \
                 images, another field of a listing, attributes.NAME or specs.NAME"
            )));
        }
    };
    Ok(Meaning::Field(field, 0))
}
