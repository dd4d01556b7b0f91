//! Reading a listing: its terms, the role of each, and its facts.

mod facts;
mod title;

use std::ops::Range;

use iwant_core::rules::Facts;
use iwant_core::rules::reading::{Quantity, Span, fold, split_unit, words};
use iwant_core::{Listing, Mode};
use serde_json::Value;

pub(crate) use self::facts::TextFacts;
use crate::Reader;
use crate::text::{self, Gap, Kind, LONGEST_TERM, Token};
use crate::vocabulary::{Class, Vocabulary};

/// Bytes of a description that are read. Further on, it is mostly about the shop.
const DESCRIPTION_BYTES: usize = 1000;
/// Terms beyond which attributes add no more.
const ATTRIBUTE_TERMS: usize = 300;

/// The part that a term plays in a listing. Of two, the greater counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[doc(hidden)]
pub enum Role {
    /// In the description, or said to be absent.
    Mentioned = 1,
    /// The start of a longer model number.
    Beginning,
    /// What the thing is for.
    Served,
    /// What comes with the thing.
    Included,
    /// Among several words in a structured field.
    Fragment,
    /// In a structured field.
    Attribute,
    /// Elsewhere in the title, or the brand.
    Title,
    /// What the thing is.
    Head,
}

impl Role {
    /// Every role, from the least.
    pub const ALL: [Self; 8] = {
        use Role::*;
        [Mentioned, Beginning, Served, Included, Fragment, Attribute, Title, Head]
    };

    /// Its number, from 1.
    pub fn byte(self) -> u8 {
        self as u8
    }

    /// The role with a number.
    pub fn from_byte(byte: u8) -> Option<Self> {
        Self::ALL.get(usize::from(byte).checked_sub(1)?).copied()
    }

    /// Whether a term that the buyer ruled out rules the listing out from this role.
    pub fn excludes(self) -> bool {
        self >= Self::Included
    }
}

/// The number of words in a title. Of two that say what was asked, the shorter says less else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub struct Shape(pub u8);

impl Shape {
    /// The shape that scores highest.
    pub const BEST: Self = Self(0);
}

/// All that scoring and the rules need of a listing.
#[derive(Clone, Debug, PartialEq)]
pub struct ListingReading {
    terms: Terms,
    shape: Shape,
    facts: Facts,
}

impl ListingReading {
    /// What the listing states, in fields or in text.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }
}

/// For indexes.
#[doc(hidden)]
impl ListingReading {
    /// A reading with only the terms that matter to one query.
    pub fn of_parts<'a>(
        found: impl Iterator<Item = (&'a str, Role)>,
        shape: Shape,
        facts: Facts,
    ) -> Self {
        let mut terms = Terms { text: String::with_capacity(LONGEST_TERM), places: Vec::new() };
        found.for_each(|(term, role)| terms.push(&[term], role));
        terms.sort();
        Self { terms, shape, facts }
    }

    /// Each term once, in order.
    pub fn terms(&self) -> impl Iterator<Item = (&str, Role)> {
        self.terms.places.iter().map(|(place, role)| (&self.terms.text[place.clone()], *role))
    }

    /// The role of a term, if the listing has it.
    pub fn role(&self, term: &str) -> Option<Role> {
        let Terms { text, places } = &self.terms;
        let found = places.binary_search_by(|(place, _)| text[place.clone()].cmp(term));
        found.ok().map(|index| places[index].1)
    }

    /// What the score needs besides the terms.
    pub fn shape(&self) -> Shape {
        self.shape
    }
}

/// Terms in one buffer, which spares an allocation for each.
#[derive(Clone, Debug, PartialEq)]
struct Terms {
    text: String,
    places: Vec<(Range<usize>, Role)>,
}

impl Terms {
    fn push(&mut self, parts: &[&str], role: Role) {
        let start = self.text.len();
        self.text.extend(parts.iter().copied());
        if (1..=LONGEST_TERM).contains(&(self.text.len() - start)) {
            self.places.push((start..self.text.len(), role));
        }
    }

    fn push_token(&mut self, token: &Token<'_>, role: Role) {
        if token.class.is(Class::GRAMMAR) && token.text.len() > 1 {
            return;
        }
        self.push(&[&token.term], role);
        if let Some(measure) = token.measure() {
            self.push(&[&measure], role);
        }
        if token.kind == Kind::Code {
            token.beginnings().for_each(|start| self.push(&[start], role.min(Role::Beginning)));
            let parts =
                words(token.text).filter(|part| (2..token.term.len()).contains(&part.len()));
            parts.for_each(|part| self.push(&[part], role.min(Role::Title)));
        }
    }

    /// Adds tokens, and each two neighbours as one term in the role of the stronger.
    fn push_phrase(&mut self, tokens: &[Token<'_>], role: impl Fn(usize) -> Role) {
        for (index, token) in tokens.iter().enumerate() {
            self.push_token(token, role(index));
            if index > 0 && token.gap != Gap::Break {
                self.push(&text::pair(&tokens[index - 1], token), role(index).max(role(index - 1)));
            }
        }
    }

    fn push_field(&mut self, field: &str, role: Role, vocabulary: &Vocabulary) {
        self.push_phrase(&text::tokens(&fold(field), vocabulary), |_| role);
    }

    fn push_attribute(&mut self, name: &str, value: &Value, vocabulary: &Vocabulary) {
        match value {
            _ if self.places.len() > ATTRIBUTE_TERMS => {}
            Value::String(text) if !text.contains("://") => {
                let (name, text) = (fold(name), fold(text));
                let tokens = text::tokens(&text, vocabulary);
                // A car in "Electric Storm Blue" is less surely electric than one whose fuel is.
                let role = if tokens.len() > 1 { Role::Fragment } else { Role::Attribute };
                self.push_phrase(&tokens, |_| role);
                // Buyers say "manual transmission".
                if let Some((last, name)) = tokens.last().zip(words(&name).next()) {
                    self.push(&[&last.term, &vocabulary.stem(name)], Role::Attribute);
                }
            }
            Value::Bool(true) => self.push_field(name, Role::Attribute, vocabulary),
            Value::Number(number) => {
                let name = words(&fold(name)).collect::<Vec<_>>().join("_");
                let span = Span::point(number.as_f64().unwrap_or_default());
                match text::measure(Quantity { span, unit: split_unit(&name).1 }) {
                    Some(measure) => self.push(&[&measure], Role::Attribute),
                    // A core_count of 8 is an "8 core".
                    None => {
                        let counted = words(&name).next().unwrap_or_default();
                        self.push_field(
                            &format!("{} {counted}", span.low),
                            Role::Attribute,
                            vocabulary,
                        );
                    }
                }
            }
            Value::Array(list) => {
                list.iter().for_each(|item| self.push_attribute(name, item, vocabulary));
            }
            _ => {}
        }
    }

    fn sort(&mut self) {
        let term = |place: &Range<usize>| &self.text.as_bytes()[place.clone()];
        self.places.sort_unstable_by(|a, b| term(&a.0).cmp(term(&b.0)).then(b.1.cmp(&a.1)));
        self.places.dedup_by(|a, b| term(&a.0) == term(&b.0));
    }
}

pub(crate) fn read(reader: &Reader, listing: &Listing) -> ListingReading {
    let vocabulary = &reader.vocabulary;
    let mut terms = Terms { text: String::with_capacity(256), places: Vec::with_capacity(48) };

    let folded_title = fold(&listing.title);
    let title = text::tokens(&folded_title, vocabulary);
    let roles = title::roles(&title, vocabulary);
    terms.push_phrase(&title, |index| roles[index]);

    if let Some(path) = &listing.product_type {
        let (wider, own) = path.rsplit_once('>').unwrap_or(("", path));
        terms.push_field(wider, Role::Mentioned, vocabulary);
        let own = fold(own);
        let own = text::tokens(&own, vocabulary);
        // Shops file a thing's accessories with the thing.
        let is_accessory = title::is_accessory(&title, &roles);
        let own_roles = title::roles(&own, vocabulary);
        terms.push_phrase(&own, |index| match own_roles[index] {
            _ if is_accessory => Role::Served,
            Role::Title => Role::Attribute,
            role => role,
        });
    }
    for maker in [&listing.brand, &listing.manufacturer].into_iter().flatten() {
        terms.push_field(maker, Role::Title, vocabulary);
    }
    for code in [&listing.gtin, &listing.mpn].into_iter().flatten() {
        terms.push(&[&text::code(&fold(code))], Role::Head);
        terms.push_field(code, Role::Attribute, vocabulary);
    }
    if let Some(place) = listing.location.as_ref().and_then(|place| place.text.as_ref()) {
        terms.push_field(place, Role::Attribute, vocabulary);
    }
    if listing.effective_mode() == Mode::Used {
        terms.push(&[&vocabulary.stem("used")], Role::Attribute);
    }
    for (name, value) in listing.specs.iter().chain(&listing.attributes) {
        terms.push_attribute(name, value, vocabulary);
    }

    let description = listing.description.as_deref().unwrap_or_default();
    let folded_description =
        fold(&description[..description.floor_char_boundary(DESCRIPTION_BYTES)]);
    let description = text::tokens(&folded_description, vocabulary);
    description.iter().for_each(|token| terms.push_token(token, Role::Mentioned));
    terms.sort();

    let mut facts = Facts::of(listing, &reader.specs);
    facts.or_brand_from(&folded_title);
    reader.text_facts.add(&mut facts, &folded_title, &title, &roles);
    reader.text_facts.add(&mut facts, &folded_description, &description, &[]);
    ListingReading { terms, shape: Shape(title.len().try_into().unwrap_or(u8::MAX)), facts }
}
