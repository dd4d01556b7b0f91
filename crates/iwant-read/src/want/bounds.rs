//! The grammar of limits. A bound is a figure with a comparison before or after it, and each
//! negation that reaches the comparison turns it round:
//!
//! ```text
//! bound = negation* carrier* comparison carrier* figure [carrier* excess]
//!       | figure [label] carrier* comparison
//!       | range
//! ```
//!
//! Where it is unclear whether a negation reaches, there is no bound, so none is ever the opposite
//! of what was said.

use std::ops::Range;

use iwant_core::measure::Span;

use super::figure::{Figure, Measure};
use super::title::Title;
use crate::token::Gap;
use crate::vocabulary::Class;

/// Words that can stand between a comparison and its figure.
const MOST_CARRIERS: usize = 3;

/// What a title says of one figure.
#[derive(Clone, Debug)]
pub(super) struct Bound {
    pub(super) figure: Figure,
    /// All of its words.
    pub(super) tokens: Range<usize>,
    pub(super) side: Side,
    /// The classes of its comparison.
    pub(super) comparison: Class,
    /// The figure itself is outside it.
    pub(super) is_strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    AtMost,
    AtLeast,
    Within,
    Near,
    /// The figure stands alone.
    Unsaid,
    /// It is compared, but we cannot tell which way.
    Unclear,
}

/// What the words before a comparison do to it.
enum Negation {
    /// They leave it as it is, or turn it round, from this token on.
    From {
        start: usize,
        turns: bool,
    },
    /// A negated wish turns it round from afar: "I don't want a drill over $150".
    Afar(usize),
    Unclear,
}

impl Bound {
    /// The values that it allows, where strictness moves an end by `step`.
    pub(super) fn span(&self, step: f64) -> Span {
        let (Span { low, high }, step) =
            (self.figure.span, if self.is_strict { step } else { 0.0 });
        match self.side {
            Side::AtLeast => Span::new(low + step, f64::INFINITY),
            Side::Within => self.figure.span,
            _ => Span::new(f64::NEG_INFINITY, high - step),
        }
    }

    fn turn(&mut self) {
        self.is_strict = !self.is_strict;
        self.side = match self.side {
            Side::AtMost => Side::AtLeast,
            Side::AtLeast => Side::AtMost,
            _ => Side::Unclear,
        };
    }
}

impl Title<'_> {
    pub(super) fn read_bounds(&mut self) {
        let mut at = 0;
        while at < self.tokens.len() {
            let Some(figure) = self.figure(at) else {
                at += 1;
                continue;
            };
            let (bound, far_negation) = self.bound(figure);
            at = bound.figure.tokens.end;
            if let Some(taken) = self.apply(&bound) {
                at = taken.start;
                self.take_out(taken);
                if let Some(negation) = far_negation {
                    self.take_out(negation..negation + 1);
                    at -= 1;
                }
            }
        }
    }

    /// The bound on a figure, and a negation apart from it that is a part of it.
    fn bound(&self, figure: Figure) -> (Bound, Option<usize>) {
        let range = self.range_from(&figure);
        let is_a_range = range.is_some()
            || (figure.measure == Measure::Money && figure.span.low < figure.span.high);
        let figure = range.unwrap_or(figure);
        let mut bound = Bound {
            tokens: figure.tokens.clone(),
            figure,
            side: if is_a_range { Side::Within } else { Side::Unsaid },
            comparison: Class::empty(),
            is_strict: false,
        };
        let (before, after) =
            (self.comparison_before(&bound.figure), self.comparison_after(&bound.figure));
        bound.tokens =
            before.unwrap_or(bound.tokens.start)..after.map_or(bound.tokens.end, |at| at + 1);
        // In "around $100 max" and "budget of $100 or more" the last word decides.
        let Some(comparison) = after.or(before).map(|at| self.tokens[at].class) else {
            return (bound, None);
        };
        bound.comparison =
            before.map_or(comparison, |at| comparison | self.tokens[at].class & Class::OF_MONEY);
        bound.is_strict = after.is_none() && comparison.is(Class::STRICT);
        bound.side = match after {
            _ if is_a_range && comparison.is(Class::OF_MONEY | Class::NEAR) => Side::Within,
            Some(_) if comparison.is(Class::OR_LESS) => Side::AtMost,
            None if comparison.is(Class::BELOW) => Side::AtMost,
            None if comparison.is(Class::NEAR) => Side::Near,
            _ => Side::AtLeast,
        };

        let mut far_negation = None;
        match self.negation(&bound) {
            Negation::From { start, turns } => {
                bound.tokens.start = start;
                turns.then(|| bound.turn());
            }
            Negation::Afar(negation) => {
                far_negation = Some(negation);
                bound.turn();
            }
            Negation::Unclear => bound.side = Side::Unclear,
        }
        self.read_verdict(&mut bound);
        (bound, far_negation)
    }

    fn comparison_before(&self, figure: &Figure) -> Option<usize> {
        let start = figure.tokens.start;
        let compares = |&at: &usize| self.tokens[at].is(Class::BELOW | Class::ABOVE | Class::NEAR);
        // The colon of "budget: $50" ends no phrase.
        let labels = start.checked_sub(1).filter(|&at| {
            self.tokens[start].gap == Gap::Stop
                && self.tokens[at].is(Class::OF_MONEY | Class::LOOSE)
        });
        let mut before = self.back_from(start).take(MOST_CARRIERS + 1);
        let found = before.find(|at| compares(at) || !self.tokens[*at].is(Class::CARRIER));
        let found = found.or(labels).filter(compares)?;
        // "Over the 2 doors" compares nothing, where "over a $100" does.
        let is_adjacent = found + 1 == start;
        let may_reach = figure.measure == Measure::Money
            || self.tokens[found].is(Class::OF_MONEY | Class::LOOSE);
        // "Max about $100" is a limit all the same.
        let firmer =
            self.back_from(found).find(|&at| !self.tokens[at].is(Class::CARRIER)).filter(|&at| {
                self.tokens[found].is(Class::NEAR)
                    && self.tokens[at].is(Class::BELOW | Class::ABOVE)
                    && !self.tokens[at].is(Class::OF_MONEY)
            });
        (is_adjacent || may_reach).then_some(firmer.unwrap_or(found))
    }

    fn comparison_after(&self, figure: &Figure) -> Option<usize> {
        let (end, is_money) = (figure.tokens.end, figure.measure == Measure::Money);
        let compares = |at: usize| self.tokens[at].is(Class::OR_LESS | Class::OR_MORE);
        let may_precede = |&at: &usize| {
            let is_a_label = at <= end + 1 && self.tokens[at].is_noun() && !is_money;
            !compares(at) && (is_a_label || self.tokens[at].is(Class::CARRIER))
        };
        let found = self.on_from(end).take(MOST_CARRIERS + 1).find(|at| !may_precede(at))?;
        let token = &self.tokens[found];
        let is_a_name = match token.text {
            // "Note 10+" is a model, and "2+ bathrooms" a limit.
            "+" => {
                found > end
                    || (figure.measure == Measure::Bare
                        && self.counted_attribute(end + 1).is_none())
            }
            // So is "20V MAX", and the "max" of "$50 max 2 kg" has a figure of its own.
            _ => {
                (token.is(Class::LOOSE) && !is_money)
                    || (token.is(Class::BELOW | Class::ABOVE)
                        && self.next(found).and(self.figure(found + 1)).is_some())
            }
        };
        (compares(found) && !is_a_name).then_some(found)
    }

    fn negation(&self, bound: &Bound) -> Negation {
        let (mut start, mut turns, mut passed) = (bound.tokens.start, false, 0);
        let is_a_floor = bound.side == Side::AtLeast;
        for at in self.back_from(start) {
            let token = &self.tokens[at];
            if token.is(Class::NOT) && passed == 0 {
                (start, turns) = (at, !turns);
            } else if token.is(Class::NOT) {
                return match turns {
                    true => Negation::From { start, turns },
                    false => self.negation_from_afar(bound, at, passed),
                };
            } else if token.is(Class::LENIENT)
                || (token.is(Class::PERMISSIVE) && is_a_floor && !turns)
            {
                let is_negated =
                    self.back_from(at).take(2).any(|at| self.tokens[at].is(Class::NOT));
                if is_negated || (is_a_floor && !turns && passed == 0) {
                    return Negation::Unclear;
                }
            } else if token.is(Class::CONJUNCTION) || token.gap == Gap::Hole || token.text == "but"
            {
                break;
            } else if !token.is(Class::CARRIER | Class::GRAMMAR) {
                passed += 1;
            }
        }
        Negation::From { start, turns }
    }

    /// What a negation does to a bound from which `passed` telling words part it.
    fn negation_from_afar(&self, bound: &Bound, negation: usize, passed: usize) -> Negation {
        let start = bound.tokens.start;
        let mut verbs =
            (negation + 1..start).map(|at| &self.tokens[at]).take_while(|it| it.is(Class::CARRIER));
        let follows_the_thing = self.names_a_thing(0..negation);
        // "Not Ryobi" and "no parking sign" have their own objects, where "no drills" has not.
        let last = &self.tokens[start - 1];
        let has_its_own_object = match self.tokens[negation].is(Class::NO) {
            true if !follows_the_thing => passed > 1,
            _ => {
                follows_the_thing
                    && (last.text == last.term || self.tokens[negation].is(Class::WITHOUT))
            }
        };
        let is_a_ceiling = bound.side == Side::AtMost && !bound.comparison.is(Class::OF_TIME);
        if verbs.any(|verb| verb.is(Class::WILL)) && !follows_the_thing {
            Negation::Afar(negation)
        } else if has_its_own_object && (is_a_ceiling || !bound.is_strict) {
            Negation::From { start, turns: false }
        } else {
            Negation::Unclear
        }
    }

    /// Reads the end of "anything over $300 is too much".
    fn read_verdict(&self, bound: &mut Bound) {
        let mut after = self.on_from(bound.tokens.end);
        let Some(at) = after.find(|&at| !self.tokens[at].is(Class::CARRIER | Class::NOT)) else {
            return self.doubt_a_denied_floor(bound);
        };
        let is_negated = (bound.tokens.end..at).any(|at| self.tokens[at].is(Class::NOT));
        if self.tokens[at].is(Class::EXCESS) && !is_negated {
            bound.tokens.end = at + 1;
            bound.turn();
        } else if self.tokens[at].is(Class::PERMISSIVE) && bound.side == Side::AtLeast {
            bound.side = Side::Unclear;
        } else {
            self.doubt_a_denied_floor(bound);
        }
    }

    /// "Over $300 won't work" sets no floor.
    fn doubt_a_denied_floor(&self, bound: &mut Bound) {
        let mut verbs = self
            .on_from(bound.tokens.end)
            .take_while(|&at| self.tokens[at].is(Class::CARRIER | Class::NOT));
        let is_denied = verbs.any(|at| {
            self.tokens[at].is(Class::NOT)
                && (at > bound.tokens.end || !self.tokens[at].is(Class::WITHOUT | Class::NO))
        });
        if is_denied && bound.side == Side::AtLeast && bound.is_strict {
            bound.side = Side::Unclear;
        }
    }
}
