//! The terms of a listing's structured fields.

use iwant_core::Listing;
use iwant_core::measure::{Quantity, Span};
use iwant_core::name::{fold, words};
use iwant_core::rules::Attribute;
use serde_json::Value;

use super::terms::Terms;
use super::{Role, title};
use crate::term;
use crate::token::{self, Token};
use crate::vocabulary::{Class, Vocabulary};

/// Terms beyond which attributes add only their names.
const ATTRIBUTE_TERMS: usize = 400;

pub(super) struct Fields<'a> {
    pub(super) terms: &'a mut Terms,
    pub(super) vocabulary: &'a Vocabulary,
    pub(super) title_head: Option<&'a Token<'a>>,
}

impl Fields<'_> {
    /// Adds them all. Returns whether the shop files the listing under things that are not shipped.
    pub(super) fn add(&mut self, listing: &Listing) -> bool {
        let is_immovable = listing.product_type.as_ref().is_some_and(|path| self.add_type(path));
        for maker in [&listing.brand, &listing.manufacturer].into_iter().flatten() {
            self.add_text(maker, Role::Title);
        }
        for code in [&listing.gtin, &listing.mpn].into_iter().flatten() {
            self.terms.push(&[&term::code(&fold(code))], Role::Head);
            self.add_text(code, Role::Attribute);
        }
        self.add_sku(&listing.source_id);
        if let Some(place) = listing.location.as_ref().and_then(|place| place.text.as_ref()) {
            self.add_text(place, Role::Attribute);
        }
        for (key, value) in listing.specs.iter().chain(&listing.attributes) {
            let attribute = Attribute::named(key);
            self.terms.push(&[&term::attribute(&attribute, None)], Role::Mentioned);
            self.add_attribute(&attribute, value);
        }
        is_immovable
    }

    fn add_text(&mut self, text: &str, role: Role) {
        self.terms.push_phrase(&token::tokens(&fold(text), self.vocabulary), |_| role);
    }

    fn add_sku(&mut self, id: &str) {
        self.terms.push(&[&term::id(&fold(id))], Role::Head);
    }

    fn add_type(&mut self, path: &str) -> bool {
        let (wider, own) = path.rsplit_once('>').unwrap_or(("", path));
        self.add_text(wider, Role::Mentioned);
        let own = fold(own);
        let own = token::tokens(&own, self.vocabulary);
        let roles = title::roles(&own, self.vocabulary);
        // Shops file a thing's accessories with the thing, and vests under "coats & jackets".
        let is_accessory = self.title_head.is_some_and(|head| head.is(Class::ACCESSORY));
        let is_mixed = roles.iter().filter(|role| **role == Role::Head).count() > 1;
        self.terms.push_phrase(&own, |index| match roles[index] {
            Role::Head | Role::Title if is_accessory && own[index].is_noun() => Role::Served,
            Role::Head if is_mixed => Role::Attribute,
            Role::Title => Role::Attribute,
            role => role,
        });
        !is_accessory && title::first_head(&own, &roles).is_some_and(|it| it.is(Class::IMMOVABLE))
    }

    fn add_attribute(&mut self, attribute: &Attribute, value: &Value) {
        let name = attribute.name();
        match value {
            _ if self.terms.len() > ATTRIBUTE_TERMS => {}
            Value::String(text) if text.contains("://") => {}
            Value::String(text) if name == "tag" => self.add_text(text, Role::Mentioned),
            Value::String(text) if name == "sku" => self.add_sku(text),
            Value::String(text)
                if matches!(name, "type" | "kind" | "body" | "body_style" | "body_type") =>
            {
                self.add_type(text);
            }
            Value::String(text) if name == "model" => self.add_text(text, Role::Head),
            Value::String(text) => {
                for part in attribute.parts(text) {
                    self.add_value(attribute, &fold(part));
                }
            }
            Value::Bool(true) => self.add_text(name, Role::Attribute),
            Value::Bool(false) => {
                self.terms.push(&[&term::absent(&self.vocabulary.stem(name))], Role::Attribute);
            }
            Value::Number(number) => {
                self.add_number(attribute, number.as_f64().unwrap_or_default())
            }
            Value::Array(list) => list.iter().for_each(|item| self.add_attribute(attribute, item)),
            _ => {}
        }
    }

    fn add_value(&mut self, attribute: &Attribute, folded: &str) {
        let folded = Attribute::size(folded).filter(|_| attribute.is_size()).unwrap_or(folded);
        let tokens = token::tokens(folded, self.vocabulary);
        let Some(last) = tokens.last() else { return };
        if let Some(Quantity { span, unit: None }) = last.quantity().filter(|_| tokens.len() == 1) {
            return self.add_number(attribute, span.high);
        }
        // A car in "Electric Storm Blue" is less surely electric than one whose fuel is.
        let role = if tokens.len() > 1 { Role::Fragment } else { Role::Attribute };
        self.terms.push_phrase(&tokens, |_| role);
        if tokens.len() == 1 || attribute.name() == "color" {
            self.terms.push(&[&term::attribute(attribute, Some(&last.term))], Role::Mentioned);
        }
        // Buyers say "manual transmission".
        let name = words(attribute.name()).next().unwrap_or_default();
        self.terms.push(&[&last.term, &self.vocabulary.stem(name)], Role::Attribute);
    }

    fn add_number(&mut self, attribute: &Attribute, number: f64) {
        let written = term::number("", number);
        // Counts are named in titles. Mileages and the like would only swell the census.
        if number < 100.0 {
            self.terms.push(&[&term::attribute(attribute, Some(&written))], Role::Mentioned);
        }
        match term::measure(Quantity { span: Span::point(number), unit: attribute.unit() }) {
            Some(measure) => self.terms.push(&[&measure], Role::Attribute),
            // A core_count of 8 is an "8 core".
            None => {
                let counted = words(attribute.name()).next().unwrap_or_default();
                self.add_text(&format!("{written} {counted}"), Role::Attribute);
            }
        }
    }
}
