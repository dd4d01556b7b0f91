//! "A or B": spelling out each thing that would do, with the words that they share.

use std::ops::Range;

use iwant_core::measure::Quantity;
use iwant_core::rules::vehicles::is_only_a_make;

use super::title::Title;
use crate::listing::title::is_common;
use crate::token::{self, Gap, Kind, Token};
use crate::vocabulary::Class;

/// Beyond these, further choices are dropped.
const MOST_CHOICES: usize = 6;

/// The tokens of each choice.
pub(super) fn of<'a>(title: &Title<'a>) -> Vec<Vec<Token<'a>>> {
    let (mut open, mut done) = (vec![title.tokens.clone()], Vec::new());
    while let Some(tokens) = open.pop().filter(|_| done.len() < MOST_CHOICES) {
        match (Fork { title, tokens: &tokens }).split() {
            Some(choices) => open.extend(choices.into_iter().rev()),
            None => done.push(tokens),
        }
    }
    done
}

struct Fork<'t, 'a> {
    title: &'t Title<'a>,
    tokens: &'t [Token<'a>],
}

impl<'a> Fork<'_, 'a> {
    /// Splits at the first "or" that stands between words that count.
    fn split(&self) -> Option<Vec<Vec<Token<'a>>>> {
        let mut ors = (1..self.tokens.len()).filter(|&at| self.tokens[at].is(Class::OR));
        let (left, right) = ors.find_map(|or| {
            let article = self.tokens.get(or + 1)?.is(Class::ARTICLE);
            let sides = (self.run_before(or), self.run_from(or + 1 + usize::from(article)));
            (!sides.0.is_empty() && !sides.1.is_empty()).then_some(sides)
        })?;
        let mut options = Vec::from(self.parallel_parts(left, right));
        // "Camry, Accord or Civic".
        while let first = options[0].clone()
            && self.tokens[first.start].gap == Gap::Comma
            && let before = self.run_before(first.start)
            && !before.is_empty()
        {
            let before = if first.len() == 1 { before.end - 1..before.end } else { before };
            if self.is_a_thing(before.end - 1) != self.is_a_thing(first.end - 1) {
                break;
            }
            options.insert(0, before);
        }

        let (start, last) = (options[0].start, options[options.len() - 1].clone());
        let spell_out = |option: &Range<usize>| {
            let mut tokens =
                [&self.tokens[..start], &self.tokens[option.clone()], &self.tokens[last.end..]]
                    .concat();
            tokens[start].gap = self.tokens[start].gap;
            lend_unit(&mut tokens[start + option.len() - 1], &self.tokens[last.end - 1]);
            tokens
        };
        Some(options.iter().map(spell_out).collect())
    }

    /// The parts of the words on each side of an "or" that take each other's place.
    fn parallel_parts(&self, left: Range<usize>, right: Range<usize>) -> [Range<usize>; 2] {
        let (last, first) = (left.end - 1, right.start);
        let single = [last..left.end, first..first + 1];
        let are_numbers = [last, first]
            .map(|at| self.tokens[at].kind != Kind::Word || self.tokens[at].is(Class::NUMERAL));
        let own_words = left.start
            + self.tokens[left.clone()].iter().take_while(|it| self.is_shared(it)).count();
        let whole = [own_words.min(last)..left.end, right.clone()];
        match (left.len(), right.len()) {
            _ if are_numbers == [true; 2] => single,
            // "DeWalt or Makita drill", but "kayak or inflatable canoe".
            (_, 2..)
                if !self.is_a_thing(last)
                    && !self.is_a_thing(first)
                    && self.are_alike(last, first) =>
            {
                single
            }
            (1, 2..) if self.is_a_thing(last) => whole,
            (1, _) => single,
            // "Toyota Camry or Corolla", but "Honda Civic or Corolla".
            (_, 1)
                if self.is_a_name(first)
                    && !self.follows(last - 1, first)
                    && self.title.census.has(&self.tokens[first].term) =>
            {
                whole
            }
            (_, 1) => single,
            _ => whole,
        }
    }

    fn counts(&self, at: usize) -> bool {
        !self.tokens[at].is(Class::GRAMMAR | Class::LINK | Class::OPINION | Class::DESIRE)
    }

    fn run_before(&self, end: usize) -> Range<usize> {
        let is_joined =
            |&at: &usize| self.counts(at) && (at + 1 == end || self.tokens[at + 1].gap.is_close());
        end - (0..end).rev().take_while(is_joined).count()..end
    }

    fn run_from(&self, start: usize) -> Range<usize> {
        let is_joined =
            |&at: &usize| self.counts(at) && (at == start || self.tokens[at].gap.is_close());
        start..start + (start..self.tokens.len()).take_while(is_joined).count()
    }

    /// "Used" is for both in "used Toyota Camry or Honda Accord".
    fn is_shared(&self, token: &Token<'_>) -> bool {
        token.is(Class::VAGUE | Class::AUDIENCE) || token.term == "used"
    }

    /// Whether a word names a thing, and does not describe one or give its brand.
    fn is_a_thing(&self, at: usize) -> bool {
        let (token, count) = (&self.tokens[at], self.title.census.counts(&self.tokens[at].term));
        match token.kind {
            _ if is_only_a_make(token.text) => false,
            Kind::Code => true,
            _ if !token.is_noun() => false,
            _ if at > 0 && is_only_a_make(self.tokens[at - 1].text) => true,
            _ if count.all > 0 => count.as_head * 4 > count.all,
            _ => is_common(token, self.title.vocabulary()),
        }
    }

    fn is_a_name(&self, at: usize) -> bool {
        let is_a_model = at > 1 && is_only_a_make(self.tokens[at - 3.min(at)].text);
        self.tokens[at].is_noun()
            && (is_a_model || !is_common(&self.tokens[at], self.title.vocabulary()))
    }

    fn are_alike(&self, one: usize, other: usize) -> bool {
        self.tokens[one].is(Class::TRAIT) == self.tokens[other].is(Class::TRAIT)
            || !self.is_a_name(one)
    }

    fn follows(&self, first: usize, second: usize) -> bool {
        self.title.census.has(&token::pair(&self.tokens[first], &self.tokens[second]).concat())
    }
}

/// In "1 or 2 bedrooms" the unit is for both.
fn lend_unit(number: &mut Token<'_>, other: &Token<'_>) {
    let value = number.term.parse().ok().filter(|_| number.measure().is_none());
    if let Some((value, other)) = value.zip(other.quantity()) {
        number.kind =
            Kind::Number(Quantity { span: iwant_core::measure::Span::point(value), ..other });
    }
}
