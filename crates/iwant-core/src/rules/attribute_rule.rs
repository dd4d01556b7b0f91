//! A rule on an attribute that no spec key declares.

use serde_json::Value;

use super::attribute::Attribute;
use super::check::Finding;
use super::facts::{Facts, Stated};
use super::prefilter::Prefilter;
use super::spec_rule::ROUNDING;
use super::spec_rule::in_words;
use crate::measure::{Quantity, Span, Unit};
use crate::name::Name;

#[derive(Clone, Debug)]
pub(super) struct AttributeRule {
    pub(super) name: String,
    label: String,
    pub(super) fact: Name,
    /// Any of these will do.
    wanted: Vec<Stated>,
    /// The same in the buyer's words.
    said: String,
}

impl AttributeRule {
    /// `None` if the value is neither a value, a list of values nor a range.
    pub(super) fn new(key: &str, attribute: &Attribute, value: &Value) -> Option<Self> {
        let range = range(attribute, value);
        let wanted = match (range, value) {
            (Some(range), _) => vec![range.into()],
            (None, Value::Array(list)) => {
                list.iter().map(|value| attribute.meaning(value)).collect::<Option<_>>()?
            }
            (None, value) => vec![attribute.meaning(value)?],
        };
        Some(Self {
            name: format!("specs.{key}"),
            label: key.replace('_', " "),
            fact: attribute.fact(),
            wanted,
            said: range.map_or_else(|| in_words(value, " or "), |range| range.to_string()),
        })
    }

    /// `None` if the listing does not say.
    pub(super) fn find(&self, facts: &Facts) -> Option<Finding> {
        let pairs = facts.stated(self.fact).flat_map(|stated| {
            self.wanted.iter().filter_map(move |&wanted| compare(wanted, stated))
        });
        pairs.min()
    }

    pub(super) fn prefilter(&self, keeps_silent: bool) -> Prefilter {
        let mut any: Vec<_> =
            self.wanted.iter().map(|it| Prefilter::stating(self.fact, *it)).collect();
        if keeps_silent {
            let is_range = |it: &Stated| it.span.is_some_and(|span| span.low < span.high);
            any.push(Prefilter::silent_on(self.fact, self.wanted.iter().all(is_range)));
        }
        Prefilter::Any(any)
    }

    pub(super) fn reason(&self) -> String {
        format!("{} {}, as asked", self.label, self.said)
    }

    pub(super) fn shortfall(&self) -> String {
        format!("{} is not {}", self.label, self.said)
    }
}

/// Reads `{"min": 2}`, `[25, 100]` or `"25-100"`.
fn range(attribute: &Attribute, value: &Value) -> Option<Quantity> {
    let quantity = |value: &Value| attribute.meaning(value)?.quantity();
    let (low, high, unit) = match value {
        Value::Object(ends) => {
            let end = |name| ends.get(name).filter(|end| !end.is_null()).map(quantity);
            let unit = ends.get("unit").and_then(Value::as_str).and_then(Unit::named);
            let read = |end: Option<Option<_>>| end.map_or(Some(None), |end| end.map(Some));
            (read(end("min").or(end("value")))?, read(end("max").or(end("value")))?, unit)
        }
        Value::Array(ends) if ends.len() == 2 && ends.iter().all(Value::is_number) => {
            (quantity(&ends[0]), quantity(&ends[1]), None)
        }
        _ => return quantity(value).filter(|it| it.span.low < it.span.high),
    };
    let unit = unit.or(low.or(high)?.unit);
    let span = Span::new(
        low.map_or(f64::NEG_INFINITY, |low| low.span.low),
        high.map_or(f64::INFINITY, |high| high.span.high),
    );
    Some(Quantity { span, unit })
}

/// `None` if the two cannot be compared, as a range and a word.
fn compare(wanted: Stated, stated: Stated) -> Option<Finding> {
    let is_range = wanted.span.is_some_and(|span| span.low < span.high);
    let Some((wanted, stated)) = wanted.quantity().zip(stated.quantity()) else {
        let is_same = wanted.name.is_some() && wanted.name == stated.name;
        return (!is_range).then_some(if is_same { Finding::Met } else { Finding::Broken });
    };
    let (wanted, stated) = match wanted.unit.zip(stated.unit) {
        Some((one, other)) if one.dimension != other.dimension => return Some(Finding::Broken),
        Some((one, other)) if one != other => {
            (wanted.in_base_unit().widened(ROUNDING), stated.in_base_unit())
        }
        _ => (wanted.span, stated.span),
    };
    Some(match wanted.gap(stated) == 0.0 {
        true if !is_range || wanted.contains(stated) => Finding::Met,
        true => Finding::Flagged,
        false => Finding::Broken,
    })
}
