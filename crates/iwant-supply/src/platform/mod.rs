//! Each platform's export, as a table of its columns and their senses.
//!
//! To add one, write its [`Platform`], list it in [`Platform::ALL`], and give it a [`Format`].

mod bigcommerce;
mod channels;
mod marketplaces;
mod ordinary;
mod shopify;
mod shops;
mod woocommerce;

pub(crate) use self::ordinary::{FURTHER, PROPERTIES, USUAL};
use crate::Format;
use crate::record::{Field, Meaning, Record};
use crate::value::{fold, standing};

/// Folded names with spaces between them, where a `*` at an end stands for any letters. Of several
/// that a record has, the earlier one counts.
pub(crate) type Names = &'static [(Field, &'static str)];

/// The kind of file that holds the records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Medium {
    Table,
    Json,
    Xml,
}

#[derive(Debug)]
pub(crate) struct Platform {
    pub format: Format,
    /// The files that it is recognised in.
    media: &'static [Medium],
    /// It is recognised by any of these lists of names, in each of which all must be there. A `|`
    /// parts spellings. XML's outermost element counts as a name with `root` before it.
    signs: &'static [&'static str],
    /// Its own names, which go before the ordinary ones.
    pub names: Names,
    /// A name that holds this, as it is written, decides nothing.
    pub aside: Option<&'static str>,
    /// Its own keywords, with the ordinary word for each. Either may be empty.
    words: &'static [(Field, &'static str, &'static str)],
    /// Whether it is a standard so large that a name which we do not know decides nothing.
    pub is_closed: bool,
    /// The elements that are its records, in XML.
    pub elements: &'static [&'static str],
    /// Whether variants and products name each other, instead of standing together.
    pub has_references: bool,
    /// Whether a product's first row speaks for later ones that have a title of their own.
    pub shares_first_row: bool,
    /// The ways to make an id, best first. Each joins the values of its fields.
    pub ids: &'static [&'static [Field]],
    pub variant_ids: &'static [&'static [Field]],
    /// Makes a link for a record without one. Each `{}` is the value of the next field.
    link: Option<(&'static str, &'static [Field])>,
    /// The parameter by which a link selects a variant, and the field that it takes.
    pub selector: Option<(&'static str, Field)>,
    pub unstated_condition: Option<&'static str>,
    /// Brings a row into the ordinary form, before its role is known.
    pub prepare: fn(&mut Record),
    /// The same, once a variant has inherited from its product.
    pub adjust: fn(&mut Record),
}

/// Any feed with ordinary names, and what every platform starts from.
const PLAIN: Platform = Platform {
    format: Format::Plain,
    media: &[Medium::Table, Medium::Json, Medium::Xml],
    signs: &[],
    names: &[],
    aside: None,
    words: &[],
    is_closed: false,
    elements: &[
        "item", "entry", "shopitem", "product", "offer", "listing", "article", "record", "row",
    ],
    has_references: false,
    shares_first_row: false,
    ids: &[&[Field::Id]],
    variant_ids: &[&[Field::Id], &[Field::Id, Field::OptionValue]],
    link: None,
    selector: None,
    unstated_condition: None,
    prepare: |_| {},
    adjust: |_| {},
};

impl Platform {
    /// In the order in which they are tried.
    pub(crate) const ALL: &[&Self] = &[
        &channels::JSON_LD,
        &shops::WIX,
        &shopify::CSV,
        &shopify::THEME_JSON,
        &shopify::JSON,
        &woocommerce::CSV,
        &woocommerce::STORE_API,
        &shops::SQUARESPACE,
        &bigcommerce::CSV,
        &shops::MAGENTO,
        &shops::PRESTASHOP,
        &marketplaces::ETSY,
        &marketplaces::EBAY,
        &channels::AWIN,
        &channels::CJ,
        &channels::IMPACT,
        &channels::OPENAI,
        &channels::META,
        &channels::GOOGLE,
        &channels::HEUREKA,
        &channels::CENEO,
        &channels::SKROUTZ,
        &channels::YML,
        &channels::IDEALO,
        &channels::ACP,
    ];

    /// The platform of a feed with these folded names, within the `given` format if there is one.
    pub(crate) fn of(medium: Medium, names: &[String], given: Option<Format>) -> &'static Self {
        let has = |spellings: &str| {
            spellings.split('|').any(|it| names.iter().any(|name| fits(name, it)))
        };
        let mut allowed =
            Self::ALL.iter().copied().filter(|it| given.is_none_or(|given| given == it.format));
        let mut in_medium = allowed.clone().filter(|it| it.media.contains(&medium));
        let signed =
            in_medium.clone().find(|it| it.signs.iter().any(|signs| signs.split(' ').all(has)));
        signed
            .or_else(|| given.and_then(|_| in_medium.next_back().or(allowed.next_back())))
            .unwrap_or(&PLAIN)
    }

    /// What a folded name means here. Its rank is its place in the table, times `step`.
    pub(crate) fn meaning_of(&self, name: &str, step: u16) -> Option<Meaning> {
        let names = self
            .names
            .iter()
            .flat_map(|(field, names)| names.split(' ').map(|name| (name, *field)));
        let mut ranked = names.zip(1..);
        ranked
            .find(|((known, _), _)| fits(name, known))
            .map(|((_, field), place)| Meaning::Field(field, place * step))
    }

    pub(crate) fn word(&self, field: Field, text: &str) -> Option<&'static str> {
        let is_same = |own| match (standing::quantity(own), standing::quantity(text)) {
            (None, None) => fold(own) == fold(text),
            (own, given) => own == given,
        };
        let is_wanted = |(of, own, _): &&(Field, &'static str, _)| *of == field && is_same(*own);
        self.words.iter().find(is_wanted).map(|(.., ordinary)| *ordinary)
    }

    pub(crate) fn link_to(&self, record: &Record) -> Option<String> {
        let (template, fields) = self.link?;
        let fill = |link: String, field: &Field| Some(link.replacen("{}", record.get(*field)?, 1));
        fields.iter().try_fold(template.to_owned(), fill)
    }
}

fn fits(name: &str, known: &str) -> bool {
    match (known.strip_prefix('*'), known.strip_suffix('*')) {
        (Some(rest), Some(_)) => name.contains(rest.trim_end_matches('*')),
        (Some(end), None) => name.ends_with(end),
        (None, Some(start)) => name.starts_with(start),
        (None, None) => name == known,
    }
}

/// Makes major units of prices that are written as whole numbers with so many decimals.
fn scale_prices(record: &mut Record, decimals: &str) {
    for entry in record.entries_mut().filter(|entry| entry.field.is_money() && entry.rank > 0) {
        if entry.text.bytes().all(|byte| byte.is_ascii_digit()) {
            entry.text = format!("{}e-{decimals}", entry.text);
        }
    }
}
