//! What a bound is about: the price, the year, or the noun beside it.

use std::ops::Range;

use iwant_core::measure::{Dimension, Quantity, Span, Unit};
use iwant_core::name::words;
use iwant_core::rules::vehicles::is_only_a_make;
use iwant_core::rules::{Attribute, Force, Sense, Spec, SpecKind, Subject};

use super::bounds::{Bound, Side};
use super::figure::Measure;
use super::title::Title;
use super::wording::Stated;
use crate::term;
use crate::token::{Gap, Kind};
use crate::vocabulary::Class;

/// "Under 50" is a budget even without a currency, but "under 12" is more often an age.
const LEAST_BARE_BUDGET: f64 = 20.0;
/// A price up to so many times the figure is still "around" it.
const NEAR: f64 = 1.25;

/// The noun that a quantity is of, and where it stands.
struct Label {
    at: usize,
    /// It is one for certain, and not just the next word.
    is_sure: bool,
}

impl Title<'_> {
    /// Makes a limit of a bound. Returns the tokens that have then no more to say.
    pub(super) fn apply(&mut self, bound: &Bound) -> Option<Range<usize>> {
        match bound.figure.measure {
            Measure::Money => self.apply_to_price(bound),
            _ if matches!(bound.side, Side::Unsaid | Side::Near) => None,
            _ if bound.side == Side::Unclear => self.give_up(bound),
            Measure::Year if self.is_a_year(bound) => self.apply_to_year(bound),
            Measure::Year | Measure::Bare => self.apply_to_number(bound),
            Measure::Unit(unit) => self.apply_to_quantity(bound, unit),
        }
    }

    fn give_up(&mut self, bound: &Bound) -> Option<Range<usize>> {
        let said = self.said(bound.tokens.clone());
        self.note(format!(
            "\"{said}\" in the title is unclear and sets no limit; send price_cents or a rule for one."
        ));
        Some(bound.tokens.clone())
    }

    fn apply_to_price(&mut self, bound: &Bound) -> Option<Range<usize>> {
        let mut tokens = bound.tokens.clone();
        let before = self.back_from(tokens.start).find(|&at| !self.tokens[at].is(Class::CARRIER));
        let names_another_sum = |at: usize| {
            self.tokens[at].is(Class::OTHER_SUM) || self.tokens[at].term.ends_with("shipping")
        };
        let next = self.next(tokens.end - 1);
        if before.is_some_and(names_another_sum) || next.is_some_and(|it| it.is(Class::OTHER_SUM)) {
            return (bound.side != Side::Unsaid).then(|| self.give_up(bound))?;
        }
        let is_per = next.is_some_and(|it| matches!(it.text, "per" | "a" | "an"));
        let unit = tokens.end + usize::from(is_per);
        let unit = self
            .next(unit - 1)
            .filter(|it| {
                is_per || it.gap == Gap::Join || it.text.ends_with("ly") || it.text == "pcm"
            })
            .map(|it| (unit, it));
        let period = unit.and_then(|(_, unit)| self.vocabulary().period(unit.text));
        match unit {
            Some((at, _)) if period.is_some() => tokens.end = at + 1,
            Some((_, unit)) if unit.gap == Gap::Join || next.is_some_and(|it| it.text == "per") => {
                return self.give_up(bound);
            }
            _ => {}
        }

        let begins_a_name =
            self.next(tokens.end - 1).is_some_and(|it| it.is_noun() && !it.is_talk());
        // A shop's bands leave no gap, as in "$300-$399.99". A buyer's range ends on a round sum.
        let is_a_band = bound.side == Side::Within && bound.figure.span.high.fract() > 0.985;
        let is_a_name = self.is_known_pair(tokens.start) || begins_a_name || is_a_band;
        let (span, force) = match bound.side {
            Side::Unclear => return self.give_up(bound),
            Side::Near => {
                (Span::new(f64::NEG_INFINITY, bound.figure.span.high * NEAR), Force::Doubt)
            }
            Side::Unsaid | Side::Within if is_a_name && bound.comparison.is_empty() => {
                (bound.span(0.0), Force::Doubt)
            }
            _ => (bound.span(0.0), Force::Rule),
        };
        self.state(Stated::Price { said: self.said(tokens.clone()), span, period, force });
        if force == Force::Doubt && bound.side != Side::Near {
            // It may be a part of the name, as in "$50 gift card".
            self.tokens[tokens.start].class |= Class::VAGUE;
            return None;
        }
        Some(tokens)
    }

    /// "Before 2000" is about a year, and "under 2000" about a price.
    fn is_a_year(&self, bound: &Bound) -> bool {
        let is_round = bound.figure.span.high % 50.0 == 0.0;
        let is_about_a_vehicle = self.tokens.iter().any(|token| is_only_a_make(token.text));
        !bound.comparison.is(Class::OF_MONEY)
            && (bound.comparison.is(Class::OF_TIME)
                || !is_round
                || (is_about_a_vehicle && bound.side != Side::AtMost))
    }

    fn apply_to_year(&mut self, bound: &Bound) -> Option<Range<usize>> {
        // "Pads for 2016-2021 Civic" and "sub 2020" say nothing of the thing's own year.
        if self.is_in_a_purpose(bound.tokens.start) || bound.comparison.is(Class::LOOSE) {
            return None;
        }
        self.limit(
            self.said(bound.tokens.clone()),
            range("year", bound.span(1.0), None),
            Force::Rule,
        );
        Some(bound.tokens.clone())
    }

    /// A number without a unit counts the noun after it, or else is a budget.
    fn apply_to_number(&mut self, bound: &Bound) -> Option<Range<usize>> {
        let (mut tokens, end) = (bound.tokens.clone(), bound.figure.tokens.end);
        let is_plus = self.tokens.get(end).is_some_and(|token| token.text == "+");
        let label = end + usize::from(is_plus);
        if let Some(attribute) = self.counted_attribute(label).filter(|_| self.is_firm(bound)) {
            tokens.end = tokens.end.max(label + 1);
            let subject = range(attribute.name(), bound.span(1.0), None);
            self.limit(self.said(tokens.clone()), subject, Force::Rule);
            return Some(tokens);
        }
        let counts = self.next(end - 1).is_some_and(|next| {
            tokens.end == end
                && (next.gap <= Gap::Times
                    || (next.kind == Kind::Word
                        && !next.is_talk()
                        && !next.is(Class::NOT | Class::BELOW)))
        });
        let before = self.back_from(tokens.start).find(|&at| !self.tokens[at].is(Class::CARRIER));
        let is_an_age = before
            .is_some_and(|at| self.tokens[at].is(Class::AUDIENCE) || self.tokens[at].term == "age");
        let is_in_thousands = self.tokens[end - 1].text.ends_with('k');
        let is_money = bound.comparison.is(Class::OF_MONEY)
            || (bound.side != Side::AtLeast
                && (!counts || is_in_thousands)
                && !(is_an_age && bound.figure.span.high < 100.0)
                && bound.figure.span.high >= LEAST_BARE_BUDGET
                && !bound.comparison.is(Class::OF_TIME));
        if !is_money {
            return None;
        }
        if self.is_firm(bound) {
            return self.apply_to_price(bound);
        }
        // "Air Max 270" is a name. If no listing has it, it may have been a budget.
        if !self.is_known_pair(bound.figure.tokens.start) {
            let said = self.said(tokens);
            self.state(Stated::Price {
                said,
                span: bound.span(0.0),
                period: None,
                force: Force::Doubt,
            });
        }
        None
    }

    fn apply_to_quantity(&mut self, bound: &Bound, unit: &'static Unit) -> Option<Range<usize>> {
        let mut tokens = bound.tokens.clone();
        let before = self.back_from(tokens.start).find(|&at| !self.tokens[at].is(Class::CARRIER));
        let is_a_load = before.is_some_and(|at| self.tokens[at].is(Class::CAPACITY));
        let is_a_mileage =
            unit.dimension == Dimension::Distance && self.tokens[tokens.start].text != "within";
        let is_firm = self.is_firm(bound) || (is_a_mileage && bound.figure.span.high >= 1000.0);
        if !is_firm || self.is_in_a_purpose(tokens.start) && !is_a_mileage {
            return None;
        }
        if is_a_load {
            // What a shelf holds is not what it weighs, and no listing says it in one way.
            return self.give_up(bound);
        }
        let quantity = Quantity { span: bound.figure.span, unit: Some(unit) };
        let label = self.label_after(bound).or(before.map(|at| Label { at, is_sure: false }));
        let label = label.and_then(|label| Some((self.key_of(&label, quantity)?, label.at)));
        let (key, or_title) = match label {
            Some((key, at)) => {
                // In "at least 32 GB of RAM" the label is the thing too.
                if self.names_a_thing(0..tokens.start.min(at)) {
                    tokens = tokens.start.min(at)..tokens.end.max(at + 1);
                }
                let is_the_size = key == name_of(unit.dimension);
                (key, is_the_size)
            }
            None => match self.spec_for(quantity, &tokens) {
                Some(spec) => (
                    spec.key.key.clone(),
                    spec.key.cues.is_empty() && spec.key.not_near.iter().all(|it| it != "ram"),
                ),
                None if matches!(unit.dimension, Dimension::Distance | Dimension::Torque) => {
                    return None;
                }
                None => (name_of(unit.dimension), true),
            },
        };
        let step =
            f64::from(u8::from(matches!(unit.dimension, Dimension::Rooms | Dimension::Persons)));
        let mut subject = range(&key, bound.span(step), Some(unit));
        if let Subject::Spec { or_title: dimension, .. } = &mut subject {
            *dimension = or_title.then_some(unit.dimension);
        }
        self.limit(
            self.said(bound.tokens.start.min(tokens.start)..tokens.end),
            subject,
            Force::Rule,
        );
        Some(tokens)
    }

    /// Whether a comparison is one for certain. "Max" may end a name, and "up to" tell a capacity.
    fn is_firm(&self, bound: &Bound) -> bool {
        let start = bound.tokens.start;
        let is_set_off = || {
            let before = self.previous(start);
            start > 0 && before.is_none_or(|it| it.is(Class::CARRIER | Class::LINK))
        };
        !bound.comparison.is(Class::LOOSE) || bound.comparison.is(Class::OF_MONEY) || is_set_off()
    }

    fn label_after(&self, bound: &Bound) -> Option<Label> {
        let end = bound.figure.tokens.end;
        let is_of = self.next(end - 1)?.is(Class::OF);
        let at = end + usize::from(is_of);
        let label = self.next(at - 1).filter(|it| {
            it.kind == Kind::Word && !it.is(Class::GRAMMAR | Class::LINK | Class::NOT)
        })?;
        let is_last = self.next(at).is_none_or(|next| next.is_talk() || next.kind != Kind::Word);
        let is_named_before = self.tokens[..bound.tokens.start].iter().any(|it| it.is(Class::WITH))
            || self.tokens[..bound.tokens.start].iter().any(|it| it.term == label.term);
        let is_a_side =
            ["width", "height", "depth", "length"].contains(&Attribute::named(label.text).name());
        let is_sure = is_of
            || is_a_side
            || label.is(Class::SUBSTANCE)
            || (is_last && is_named_before && label.is_noun());
        Some(Label { at, is_sure: is_sure && self.names_a_thing(0..bound.tokens.start) })
    }

    /// The spec key or attribute that a noun beside a quantity names.
    fn key_of(&self, label: &Label, quantity: Quantity) -> Option<String> {
        let token = &self.tokens[label.at];
        if let Some(spec) = self.spec_labelled(token.text, quantity) {
            return Some(spec.key.key.clone());
        }
        let attribute = Attribute::named(token.text);
        let is_a_side =
            ["width", "height", "depth", "length"].contains(&attribute.name()) && token.is_noun();
        (label.is_sure || is_a_side).then(|| attribute.name().to_owned())
    }

    /// The spec key about a quantity that goes by this word.
    pub(super) fn spec_labelled(&self, word: &str, quantity: Quantity) -> Option<&Spec> {
        let mut about_it = self.reader.specs.facts().filter(|spec| measures(spec, quantity));
        about_it.find(|spec| {
            spec.label() == word || spec.key.attributes.iter().any(|name| name == word)
        })
    }

    /// The spec key that a quantity without a label is about.
    fn spec_for(&self, quantity: Quantity, bound: &Range<usize>) -> Option<&Spec> {
        let among = |list: &[String], word: &str| list.iter().any(|entry| entry == word);
        let around = self.back_from(bound.start).take(2).chain(self.on_from(bound.end).take(1));
        let around: Vec<_> = around.chain([bound.start]).map(|at| self.tokens[at].text).collect();
        // "Within 20 miles" is about the way to the seller.
        let is_about_the_thing = |spec: &&Spec| {
            !around.contains(&"within")
                && !around.iter().any(|word| among(&spec.key.not_near, word))
        };
        let is_cued = |spec: &&Spec| words(self.text).any(|word| among(&spec.key.cues, word));
        let measuring = || self.reader.specs.facts().filter(|spec| measures(spec, quantity));
        let specs: Vec<_> = measuring().filter(is_about_the_thing).collect();
        // A graphics card has no storage, which leaves its memory.
        let rules_out_for = |own: &Spec, word: &str| {
            measuring().any(|other| among(&other.key.not_near, word)) && !among(&own.key.cues, word)
        };
        let mut before = self.back_from(bound.start).take(3).map(|at| self.tokens[at].text);
        if let Some(memory) = measuring().find(|spec| spec.label() == "memory")
            && before.any(|word| rules_out_for(memory, word))
        {
            return Some(memory);
        }
        let cued = specs.iter().copied().find(|spec| is_cued(spec) && spec.label() != "memory");
        cued.or(specs.iter().copied().find(|spec| spec.key.cues.is_empty()))
    }

    /// The attribute of the catalogue that a word after a number counts, as "bathrooms" does.
    pub(super) fn counted_attribute(&self, at: usize) -> Option<Attribute> {
        let word = self.next(at.checked_sub(1)?).filter(|word| word.kind == Kind::Word)?;
        let names = [word.text.to_owned(), format!("{}_count", word.term)];
        let is_counted = |attribute: &Attribute| {
            (1..=9)
                .any(|count| self.census.has(&term::attribute(attribute, Some(&count.to_string()))))
        };
        names.iter().map(|name| Attribute::named(name)).find(is_counted)
    }
}

fn measures(spec: &Spec, quantity: Quantity) -> bool {
    spec.key.kind == SpecKind::Number
        && spec.key.sense != Sense::Covers
        && spec.measure(quantity).is_some()
}

fn name_of(dimension: Dimension) -> String {
    format!("{dimension:?}").to_lowercase()
}

pub(super) fn range(key: &str, span: Span, unit: Option<&Unit>) -> Subject {
    let ends = [span.low, span.high].map(|end| Some(end).filter(|end| end.is_finite()));
    Subject::range(key, ends, unit.map(|unit| unit.symbol))
}
