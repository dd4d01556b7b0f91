//! What a title names beside the thing: a place, an order, a vehicle, and values of attributes.

use iwant_core::measure::Dimension;
use iwant_core::name::words;
use iwant_core::rules::vehicles::{is_make, year};
use iwant_core::rules::{Attribute, Force, SpecKind, Subject};
use serde_json::Value;

use super::clauses::Counted;
use super::place::Sought;
use super::subject::range;
use super::title::Title;
use super::wording::{Clause, Likeness};
use crate::place::{self, Place};
use crate::term;
use crate::token::{Gap, Kind, Token};
use crate::vocabulary::Class;

impl Title<'_> {
    /// Reads "in Austin, TX", "near Boston or Salem" and "within 10 miles of Denver", if the
    /// catalogue's listings say where they are.
    pub(super) fn read_place(&mut self) {
        if !self.census.has(term::PLACED) {
            return;
        }
        for link in 0..self.tokens.len() {
            let radius = self.radius_before(link);
            let is_an_origin = self.previous(link).is_some_and(|before| before.text == "made");
            if (!self.tokens[link].is(Class::AT) && radius.is_none()) || is_an_origin {
                continue;
            }
            let (mut sought, mut end) = (None::<Sought>, link);
            while let Some((name, text)) =
                place::in_title(&self.tokens, end + 1, self.text, |place, is_one_word| {
                    self.is_surely(place, is_one_word.then(|| &self.tokens[end + 1]))
                })
            {
                let named = Sought::named(text, self.census);
                sought = Some(if let Some(known) = sought { known.or(named) } else { named });
                end = name.end;
                if !self.tokens.get(end).is_some_and(|next| next.is(Class::OR)) {
                    break;
                }
            }
            if let Some(sought) = sought {
                let tokens = link - 2 * usize::from(radius.is_some())..end;
                self.wording.place = Some(Sought { said: self.said(tokens.clone()), ..sought });
                self.wording.radius_km = radius;
                return self.take_out(tokens);
            }
        }
    }

    fn radius_before(&self, link: usize) -> Option<f64> {
        let [within, distance, of] = self.tokens.get(link.checked_sub(2)?..=link)? else {
            return None;
        };
        let distance =
            distance.quantity().filter(|it| it.dimension() == Some(Dimension::Distance))?;
        (within.is(Class::BELOW) && (of.is(Class::OF) || of.text == "from"))
            .then(|| distance.in_base_unit().high)
    }

    /// Most words are some village's name, so a plain word is a place only if listings are there.
    fn is_surely(&self, place: &Place, word: Option<&Token<'_>>) -> bool {
        let is_a_plain_word = word.is_some_and(|it| self.vocabulary().is_in_dictionary(it.text));
        place.has_listings(self.census)
            || place.is_spelt_out()
            || (place.is_well_known() && !is_a_plain_word)
    }

    pub(super) fn read_order_and_likeness(&mut self) {
        self.wording.wants_the_cheapest = self.tokens.iter().any(|token| token.is(Class::CHEAPEST));
        // "I would like" asks for the thing itself.
        let compares = |&at: &usize| {
            let before = self.previous(at);
            self.tokens[at].is(Class::LIKE)
                && !self.names_a_thing(0..at)
                && self.next(at).is_some_and(|next| next.text != "new" && !next.is(Class::TO))
                && (self.tokens[at].text.contains(' ')
                    || before.is_none_or(|it| it.text.ends_with("thing")))
        };
        if let Some(at) = (0..self.tokens.len()).find(compares) {
            let is_cheaper = self.tokens.iter().any(|token| token.is(Class::CHEAPER));
            self.wording.likeness = Some(Likeness { of: String::new(), is_cheaper });
            self.take_out(at..at + 1);
        }
    }

    /// A value stays among the words, which judge the listings that do not state its attribute.
    pub(super) fn read_named_values(&mut self) {
        let mut at = 0;
        while at < self.tokens.len() {
            if !self.is_in_a_purpose(at) {
                self.read_named_value(at);
            }
            at += 1;
        }
    }

    fn read_named_value(&mut self, at: usize) {
        // With "small or medium" no one value is asked for.
        let is_one_of_several = self.tokens[at.saturating_sub(1)..].iter().take(3).any(|token| {
            token.is(Class::OR) || (token.gap == Gap::Join && token.start >= self.tokens[at].start)
        });
        if let Some((attribute, name)) = self.attribute_beside(at) {
            let value = self.value_of(at, &attribute);
            if !is_one_of_several && self.is_the_whole_value(at, name, &attribute) {
                let said = self.said(at.min(name)..at.max(name) + 1);
                self.limit(said, spec(attribute.name(), value.as_str().into()), Force::Veto);
            }
            let token = &mut self.tokens[at];
            if token.kind == Kind::Word {
                (token.term, token.class) =
                    (value.into(), token.class & Class::COLOR | Class::TRAIT);
            }
            // The attribute's name is no thing, and a listing need not say it.
            self.tokens[name].class |= Class::VAGUE;
        } else if !is_one_of_several && let Some((subject, force)) = self.value_alone(at) {
            self.limit(self.said(at..at + 1), subject, force);
        }
    }

    /// The attribute that a token is a value of, as in "size small" and "2 bathrooms", with the
    /// position of its name.
    fn attribute_beside(&self, at: usize) -> Option<(Attribute, usize)> {
        let token = &self.tokens[at];
        let is_a_count = token.quantity().is_some() || token.is(Class::NUMERAL);
        let is_adjacent = |next: &&Token<'_>| {
            self.text.get(token.end()..next.start).is_none_or(|gap| !gap.contains('.'))
        };
        let after = self.next(at).filter(|next| is_a_count || next.is(Class::VAGUE));
        let after = after.filter(is_adjacent).map(|_| at + 1);
        let before = at.checked_sub(1).filter(|_| token.gap.is_close() || token.gap == Gap::Stop);
        before.into_iter().chain(after).find_map(|name| {
            let attribute =
                Some(&self.tokens[name]).filter(|it| it.kind == Kind::Word && it.text.len() > 1)?;
            let attribute = Attribute::named(attribute.text);
            let is_a_size = attribute.is_size()
                && name < at
                && (token.may_be_a_model() || Attribute::size(token.text).is_some());
            let value = (!is_a_size).then(|| self.value_of(at, &attribute));
            // In "queen size" and "3 color LED" the word only looks like an attribute's name.
            let is_a_value = self.census.has(&term::attribute(&attribute, value.as_deref()));
            (is_a_value && token.measure().is_none() && !token.is(Class::GRAMMAR))
                .then_some((attribute, name))
        })
    }

    /// Not so the 7 of "size 7 and a half" and "size 7 x 9", or the blue of "navy blue colour".
    fn is_the_whole_value(&self, at: usize, name: usize, attribute: &Attribute) -> bool {
        let beyond: Vec<_> = match name < at {
            true => self.on_from(at + 1).take(3).map(|at| &self.tokens[at]).collect(),
            false => self.back_from(at).take(3).map(|at| &self.tokens[at]).collect(),
        };
        let is_a_number =
            |it: &&Token<'_>| it.text.starts_with(char::is_numeric) || it.is(Class::NUMERAL);
        let is_joined = |at: usize| {
            self.tokens.get(at).is_some_and(|it| it.gap != Gap::Space && it.gap.is_close())
        };
        // Shops' own spellings run on: "size 10.5 - 11", "size 5 - pack" and "size W52 x L54".
        let runs_on = self.tokens.get(at + 1).filter(|_| name < at).is_some_and(|next| {
            let is_more = is_a_number(&next) || next.is(Class::COUNT);
            (next.gap == Gap::Dash && is_more) || next.text == "x"
        });
        // In "large size 06" the name has its value already.
        let is_taken = name < at && self.previous(name).is_some_and(is_a_size);
        match beyond[..] {
            _ if runs_on || is_taken => false,
            [] => true,
            _ if is_joined(at + usize::from(name < at)) => false,
            [next, ..] if attribute.name() == "color" => next.is_talk() && !next.is(Class::AND),
            [next, ..] if next.is(Class::COUNT | Class::SIZE) || is_a_number(&next) => false,
            [link, other, ..] if link.is(Class::TO) || link.text == "by" => !is_a_number(&other),
            _ => beyond.iter().all(|it| it.text != "half"),
        }
    }

    fn value_of(&self, at: usize, attribute: &Attribute) -> String {
        let token = &self.tokens[at];
        Attribute::size(token.text).filter(|_| attribute.is_size()).unwrap_or(&token.term).into()
    }

    /// What a word says of an attribute that the title does not name.
    fn value_alone(&self, at: usize) -> Option<(Subject, Force)> {
        let token = &self.tokens[at];
        let has = |key, value| self.census.count(&term::attribute(&Attribute::named(key), value));
        if let Some(quantity) = token.quantity() {
            if quantity.dimension() == Some(Dimension::Rooms) && has("bedrooms", None) > 0 {
                let mut subject = range("bedrooms", quantity.span, quantity.unit);
                if let Subject::Spec { or_title, .. } = &mut subject {
                    *or_title = Some(Dimension::Rooms);
                }
                return Some((
                    subject,
                    if token.text.contains("bed") || token.text.ends_with("br") {
                        Force::Veto
                    } else {
                        Force::Doubt
                    },
                ));
            }
            let labelled = self.spec_labelled(self.next(at)?.text, quantity)?;
            return Some((range(&labelled.key.key, quantity.span, quantity.unit), Force::Doubt));
        }
        let goes_on =
            |it: &Token<'_>| it.is(Class::EDITION) || is_a_size(it) || it.may_be_a_model();
        let ends_another_name = self.previous(at).is_some_and(goes_on);
        if token.is(Class::SIZE)
            && token.term.contains('x')
            && !ends_another_name
            && !self.is_known_pair(at)
            && has("size", Some(&token.term)) > 0
        {
            return Some((spec("size", token.term.as_ref().into()), Force::Veto));
        }
        let is_a_color = || has("color", Some(&token.term)) * 2 > self.census.count(&token.term);
        if token.is(Class::COLOR) && is_a_color() {
            return Some((spec("color", token.term.as_ref().into()), Force::Doubt));
        }
        let mut declared = self.reader.specs.facts().filter(|it| it.key.kind == SpecKind::Name);
        let declared = declared
            .find(|it| !it.values_among(&[token.text]).is_empty() && has(&it.key.key, None) > 0)?;
        Some((spec(&declared.key.key, token.text.into()), Force::Doubt))
    }

    /// Reads "for my 2018 Honda Civic" as the vehicle that the thing must fit.
    pub(super) fn note_vehicle(&mut self, tokens: &[Token<'_>], counted: &[Counted]) {
        let purpose = counted.iter().filter(|word| word.clause == Clause::Purpose);
        let mut vehicles = purpose.filter_map(|word| tokens.get(word.at..word.at + 3));
        let is_one = |words: &&[Token<'_>]| {
            year(words[0].text).is_some() && is_make(words[1].text) && words[0].gap != Gap::Hyphen
        };
        let Some(vehicle) = vehicles.find(is_one).filter(|_| self.tokens.len() == tokens.len())
        else {
            return;
        };
        let from_the_make =
            self.text[vehicle[1].start..].split([' ', ',']).filter(|it| words(it).next().is_some());
        let said = [vehicle[0].text]
            .into_iter()
            .chain(from_the_make.take(2))
            .collect::<Vec<_>>()
            .join(" ");
        self.limit(said.clone(), spec("year_make_model", said.into()), Force::Rule);
    }
}

/// By its text, since a value that was read has lost its class.
fn is_a_size(token: &Token<'_>) -> bool {
    Attribute::size(token.text).is_some()
}

fn spec(key: &str, value: Value) -> Subject {
    Subject::Spec { key: key.into(), value, or_title: None }
}
