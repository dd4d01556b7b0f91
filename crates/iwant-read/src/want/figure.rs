//! A number in a title, or a range of two, with its currency or unit.

use std::ops::Range;

use iwant_core::measure::{Span, Unit, sum};
use iwant_core::rules::vehicles::year;

use super::title::Title;
use crate::token::{Gap, Kind};
use crate::vocabulary::Class;

#[derive(Clone, Debug)]
pub(super) struct Figure {
    pub(super) tokens: Range<usize>,
    pub(super) span: Span,
    pub(super) measure: Measure,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Measure {
    Money,
    Unit(&'static Unit),
    /// It has no unit, and could be a year.
    Year,
    Bare,
}

impl Title<'_> {
    /// The figure that starts at a token.
    pub(super) fn figure(&self, at: usize) -> Option<Figure> {
        let token = self.tokens.get(at)?;
        let (span, measure) = match token.kind {
            Kind::Money(span, _) => (span, Measure::Money),
            Kind::Number(quantity) => match quantity.unit {
                Some(unit) => (quantity.span, Measure::Unit(unit)),
                None if year(token.text).is_some() => (quantity.span, Measure::Year),
                // Without a unit, "1.200" is a sum.
                None => match sum(token.text) {
                    Some((value, "")) => (Span::point(value), Measure::Bare),
                    _ => (quantity.span, Measure::Bare),
                },
            },
            Kind::Code => {
                let (value, rest) = sum(token.text)?;
                (rest == "k").then_some((Span::point(value * 1e3), Measure::Bare))?
            }
            Kind::Word if token.is(Class::NUMERAL) => {
                (Span::point(token.term.parse().ok()?), Measure::Bare)
            }
            _ => return None,
        };
        let is_thousands = |text| matches!(text, "000" | "k" | "grand" | "thousand");
        Some(match self.next(at) {
            Some(next) if measure == Measure::Bare && is_thousands(next.text) => {
                Figure { tokens: at..at + 2, span: Span::point(span.high * 1e3), measure }
            }
            _ => Figure { tokens: at..at + 1, span, measure },
        })
    }

    /// The range that a figure begins, as in "between $100 and $150" or "2018-2020".
    pub(super) fn range_from(&self, first: &Figure) -> Option<Figure> {
        let lead = self.previous(first.tokens.start).filter(|word| word.is(Class::BETWEEN));
        let link = self.tokens.get(first.tokens.end)?;
        let is_a_word = link.is(Class::TO) || (link.is(Class::AND) && lead.is_some());
        let second = self.figure(first.tokens.end + usize::from(is_a_word))?;
        let is_a_dash = matches!(link.gap, Gap::Hyphen | Gap::Dash);
        let (low, high) = (first.span.low, second.span.high);
        let measure = match (first.measure, second.measure) {
            _ if !is_a_word && !is_a_dash => return None,
            (Measure::Money, Measure::Money) => Measure::Money,
            (Measure::Money, Measure::Bare | Measure::Year) if low < high => Measure::Money,
            // In "Air Max 90 - $120" the first number is a name.
            (Measure::Bare | Measure::Year, Measure::Money) if low < high => {
                let has_its_sign_last =
                    self.tokens[second.tokens.start].text.starts_with(char::is_numeric);
                (lead.is_some() || (has_its_sign_last && low * 4.0 >= high))
                    .then_some(Measure::Money)?
            }
            (Measure::Year, Measure::Year) if low < high => Measure::Year,
            (Measure::Bare | Measure::Unit(_), Measure::Unit(unit)) if lead.is_some() => {
                [Measure::Bare, second.measure]
                    .contains(&first.measure)
                    .then_some(Measure::Unit(unit))?
            }
            (Measure::Bare, Measure::Bare) if lead.is_some() => Measure::Bare,
            _ => return None,
        };
        let tokens = first.tokens.start - usize::from(lead.is_some())..second.tokens.end;
        Some(Figure { tokens, span: Span::new(low, high), measure })
    }
}
