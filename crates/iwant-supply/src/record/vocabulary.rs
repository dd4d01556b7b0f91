//! Recognises a format by its names, and tells what each name means in it.

use std::collections::HashMap;

use super::fields::{ATTRIBUTES, Field, ORDINARY, names_in};
use crate::value::fold;
use crate::{Error, Format, ReadOptions, Result};

/// Ranks leave room between them for the number in a name such as `image2`.
pub(super) const RANK_STEP: u16 = 32;

/// What a name means.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Meaning {
    /// A field. Of several values for it, that with the lowest rank counts.
    Field(Field, u16),
    /// A key in `attributes`.
    Attribute(String),
}

/// The names of one format, with the operator's `--map` over them.
#[derive(Debug)]
pub(crate) struct Vocabulary {
    pub format: Format,
    meanings: HashMap<String, Vec<Meaning>>,
}

impl Vocabulary {
    pub(crate) fn new(format: Format, options: &ReadOptions) -> Result<Self> {
        let mut meanings = HashMap::new();
        for (key, column) in &options.map {
            meanings
                .entry(fold_name(column))
                .or_insert_with(Vec::new)
                .push(meaning_of_mapped(key)?);
        }
        let is_price = |field| matches!(field, Field::Price | Field::PriceCents);
        let mapped: Vec<_> = meanings.values().flatten().filter_map(Meaning::field).collect();
        let is_mapped =
            |field| mapped.iter().any(|&it| it == field || is_price(it) && is_price(field));

        let fields =
            names_in(format).iter().chain(ORDINARY).filter(|(field, _)| !is_mapped(*field));
        let names = fields.flat_map(|(field, names)| names.split(' ').map(|name| (name, *field)));
        for ((name, field), rank) in names.zip((1..).map(|place: u16| place * RANK_STEP)) {
            meanings.entry(name.to_owned()).or_insert_with(|| vec![Meaning::Field(field, rank)]);
        }
        for (key, names) in ATTRIBUTES {
            for name in names.split(' ') {
                meanings
                    .entry(name.to_owned())
                    .or_insert_with(|| vec![Meaning::Attribute((*key).to_owned())]);
            }
        }
        Ok(Self { format, meanings })
    }

    /// What a folded name means: nothing, one thing, or by `--map` several.
    pub(crate) fn meanings(&self, name: &str) -> impl Iterator<Item = Meaning> {
        let exact = self.meanings.get(name);
        let numbered = if exact.is_none() { self.numbered(name) } else { None };
        exact.into_iter().flatten().cloned().chain(numbered)
    }

    pub(crate) fn field(&self, name: &str) -> Option<Field> {
        self.meanings(name).find_map(|meaning| meaning.field())
    }

    /// One of a series, such as `image2` or `option1name`.
    fn numbered(&self, name: &str) -> Option<Meaning> {
        let number: u16 =
            name.matches(|c: char| c.is_ascii_digit()).collect::<String>().parse().ok()?;
        match *self.meanings.get(&name.replace(|c: char| c.is_ascii_digit(), ""))?.first()? {
            Meaning::Field(Field::Image, rank) => {
                Some(Meaning::Field(Field::Image, rank + number.min(RANK_STEP - 2)))
            }
            Meaning::Field(field @ (Field::OptionName | Field::OptionValue), _) => {
                Some(Meaning::Field(field, number))
            }
            _ => None,
        }
    }
}

impl Meaning {
    pub(crate) fn field(&self) -> Option<Field> {
        match self {
            Self::Field(field, _) => Some(*field),
            Self::Attribute(_) => None,
        }
    }
}

/// A column's folded name. Some keep Google's prefix, and `Item #` is not the item.
pub(crate) fn fold_name(name: &str) -> String {
    let name = name.trim();
    let name = name.strip_prefix("g:").unwrap_or(name);
    if name.ends_with('#') { fold(name) + "no" } else { fold(name) }
}

/// The left side of `--map field=column` is any ordinary name, or `attributes.KEY`.
fn meaning_of_mapped(key: &str) -> Result<Meaning> {
    if let Some(attribute) = key.strip_prefix("attributes.") {
        return Ok(Meaning::Attribute(attribute.to_owned()));
    }
    let folded = fold(key);
    let has_key = |names: &str| names.split(' ').any(|name| name == folded);
    let field = ORDINARY
        .iter()
        .find(|(_, names)| has_key(names))
        .map(|(field, _)| Meaning::Field(*field, 0));
    let attribute = ATTRIBUTES.iter().find(|(_, names)| has_key(names));
    field.or(attribute.map(|(key, _)| Meaning::Attribute((*key).to_owned()))).ok_or_else(|| {
        Error::Invalid(format!(
            "--map knows no field {key:?}; use id, title, price, currency, sale_price, description, url, \
             images, another field of a listing, or attributes.NAME"
        ))
    })
}

/// The format that a flat record or a header with these folded names is in.
pub(crate) fn recognise(names: &[String]) -> Format {
    let has =
        |choices: &str| choices.split(' ').any(|choice| names.iter().any(|name| name == choice));
    let has_own = |format, wanted| {
        names_in(format).iter().any(|(field, names)| *field == wanted && has(names))
    };
    let is_woocommerce =
        [Field::Kind, Field::Price].into_iter().all(|field| has_own(Format::WooCommerce, field))
            && (has_own(Format::WooCommerce, Field::Status)
                || has_own(Format::WooCommerce, Field::Parent));
    match () {
        () if has("handle urlhandle") && has("variantprice option1value bodyhtml variants") => {
            Format::Shopify
        }
        () if is_woocommerce => Format::WooCommerce,
        () if has("awproductid awdeeplink searchprice") => Format::Awin,
        () if has("buyurl") => Format::Cj,
        () if has("uniquemerchantsku") => Format::Impact,
        () if has("pricevat") && has("itemid") => Format::Heureka,
        () if has("iseligiblesearch enablesearch") => Format::OpenAi,
        () if has("fbproductcategory quantitytosellonfacebook") => Format::Meta,
        () if ["id", "title", "link", "imagelink"].into_iter().all(has) => Format::Google,
        () => Format::Plain,
    }
}
