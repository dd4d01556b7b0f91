//! One entry of a Want's `specs`, and how a listing's facts compare with it.

use serde_json::Value;

use super::check::Finding;
use super::facts::{Facts, Stated};
use super::prefilter::Prefilter;
use super::specs::{Sense, Spec, SpecKind, day_number};
use super::vehicles::Vehicle;
use crate::measure::{Quantity, Span, Unit, rounded};
use crate::name::Name;
use crate::{Currency, Timestamp, text};

/// Catalogues round when they convert: 1/4 in is sold as 6.3 mm.
pub(super) const ROUNDING: f64 = 0.01;
/// What converting units twice can lose.
const ARITHMETIC: f64 = 1e-9;

#[derive(Clone, Debug)]
pub(super) struct SpecRule {
    pub(super) name: String,
    label: String,
    fact: Name,
    pub(super) must_be_stated: bool,
    wanted: Wanted,
}

#[derive(Clone, Debug)]
enum Wanted {
    Number(Measure),
    /// One of these names, and the buyer's words for them.
    Names(Vec<Name>, String),
    Vehicle(Vehicle, String),
}

#[derive(Clone, Debug)]
struct Measure {
    /// In base units.
    span: Span,
    /// The listing's range must include the span, not lie within it.
    covers: bool,
    unit: Option<&'static Unit>,
    /// For an age: the day from which dates are counted back.
    today: Option<f64>,
}

impl SpecRule {
    /// `None` if the value cannot be read as what the key is about.
    pub(super) fn new(
        spec: &Spec,
        value: &Value,
        currency: Currency,
        now: Timestamp,
    ) -> Option<Self> {
        let wanted = match spec.key.kind {
            SpecKind::Fitment => Wanted::Vehicle(Vehicle::from_value(value)?, in_words(value, " ")),
            SpecKind::Number | SpecKind::Year | SpecKind::Age => {
                let unit = spec.bare_unit(currency);
                let mut span = spec.span(value, unit)?;
                match spec.key.sense {
                    Sense::AtMost if span.low == span.high => span.low = f64::NEG_INFINITY,
                    Sense::AtLeast if span.low == span.high => span.high = f64::INFINITY,
                    _ => {}
                }
                let today = (spec.key.kind == SpecKind::Age).then(|| day_number(now));
                Wanted::Number(Measure {
                    span,
                    covers: spec.key.sense == Sense::Covers,
                    unit,
                    today,
                })
            }
            _ => {
                let names = Some(spec.names(value, false)).filter(|names| !names.is_empty())?;
                let is_flag = spec.key.kind == SpecKind::Flag;
                Wanted::Names(names, if is_flag { String::new() } else { in_words(value, " or ") })
            }
        };
        Some(Self {
            name: format!("specs.{}", spec.key.key),
            label: spec.label().replace('_', " "),
            fact: spec.fact,
            must_be_stated: spec.key.must_be_stated,
            wanted,
        })
    }

    /// `None` if the listing does not say.
    pub(super) fn find(&self, facts: &Facts) -> Option<Finding> {
        let stated = facts.stated(self.fact);
        let holds = match &self.wanted {
            Wanted::Vehicle(vehicle, _) => vehicle.is_among(stated),
            Wanted::Names(names, _) => {
                let is_wanted =
                    |stated: Stated| stated.name.is_some_and(|name| names.contains(&name));
                stated.map(is_wanted).max()
            }
            Wanted::Number(measure) => return measure.best(stated).map(|(finding, _)| finding),
        };
        holds.map(|holds| if holds { Finding::Met } else { Finding::Broken })
    }

    /// Ages and vehicles are left to [`Self::find`].
    pub(super) fn prefilter(&self, keeps_silent: bool) -> Prefilter {
        let prefilter = match &self.wanted {
            Wanted::Names(names, _) => Prefilter::naming(self.fact, names),
            Wanted::Number(Measure { span, covers, today: None, .. }) => {
                let high = if *covers { f64::INFINITY } else { span.high };
                Prefilter::stating(self.fact, Stated::span(Span { high, ..*span }))
            }
            _ => return Prefilter::OPEN,
        };
        if keeps_silent {
            Prefilter::Any(vec![prefilter, Prefilter::silent_on(self.fact, false)])
        } else {
            prefilter
        }
    }

    /// Says that the rule is met, in the buyer's words and our numbers.
    pub(super) fn reason(&self, facts: &Facts) -> String {
        let value = match &self.wanted {
            Wanted::Names(_, words) | Wanted::Vehicle(_, words) => words.clone(),
            Wanted::Number(measure) => {
                let stated = measure.best(facts.stated(self.fact));
                stated.map(|(_, span)| measure.show(span)).unwrap_or_default()
            }
        };
        format!("{}, as asked", [self.label.as_str(), &value].join(" ").trim_end())
    }

    /// How far a listing is from meeting the rule, as a number in the key's unit and in words.
    pub(super) fn shortfall(&self, facts: &Facts) -> (Option<f64>, String) {
        let label = &self.label;
        match &self.wanted {
            Wanted::Names(_, words) if words.is_empty() => (None, format!("not {label}")),
            Wanted::Names(_, words) => (None, format!("{label} is not {words}")),
            Wanted::Vehicle(_, words) => (None, format!("does not fit {words}")),
            Wanted::Number(measure) => {
                let stated = measure.best(facts.stated(self.fact));
                let stated = stated.map_or(measure.span, |(_, span)| span);
                let gap = measure.in_unit(stated).gap(measure.in_unit(measure.span));
                let (stated, wanted) = (measure.show(stated), measure.show(measure.span));
                (Some(rounded(gap)), format!("{label} {stated}, not {wanted}"))
            }
        }
    }
}

impl Measure {
    /// The stated span that does best, and how it does.
    fn best(&self, stated: impl Iterator<Item = Stated>) -> Option<(Finding, Span)> {
        let spans = stated.filter_map(|Stated { name, span, .. }| {
            match self.today.filter(|_| name.is_some()) {
                Some(today) => {
                    span.map(|days| Span::new((today - days.high).max(0.0), today - days.low))
                }
                None => span,
            }
        });
        spans.map(|span| (self.compare(span), span)).min_by_key(|(finding, _)| *finding)
    }

    fn compare(&self, stated: Span) -> Finding {
        let is_point = |span: Span| span.low == span.high;
        let covers = self.covers || is_point(self.span);
        let slack = if covers && self.unit.is_some() { ROUNDING } else { ARITHMETIC };
        let widen = |span: Span| span.widened(slack);
        let is_open = self.span.low.is_infinite() || self.span.high.is_infinite();
        let is_met = match covers {
            true if is_open => widen(stated).gap(self.span) == 0.0,
            true => widen(stated).contains(self.span),
            false => widen(self.span).contains(stated),
        };
        // Where a range is wanted, a single number is the top of a range whose bottom is unstated.
        let may_cover = self.covers && is_point(stated) && stated.high >= self.span.low;
        match widen(stated).gap(self.span) == 0.0 || may_cover {
            _ if is_met => Finding::Met,
            true => Finding::Flagged,
            false => Finding::Broken,
        }
    }

    fn in_unit(&self, span: Span) -> Span {
        self.unit.map_or(span, |unit| span.map(|base| unit.express(base)))
    }

    fn show(&self, span: Span) -> String {
        let shown = Quantity { span: self.in_unit(span), unit: self.unit };
        if self.today.is_some() { format!("{shown} days ago") } else { shown.to_string() }
    }
}

pub(super) fn in_words(value: &Value, separator: &str) -> String {
    let join = |values: &mut dyn Iterator<Item = &Value>| {
        let parts = values.filter(|value| !value.is_null()).map(|value| in_words(value, separator));
        parts.collect::<Vec<_>>().join(separator)
    };
    let words = match value {
        Value::String(text) => text.clone(),
        Value::Array(list) => join(&mut list.iter()),
        Value::Object(_) => {
            join(&mut ["year", "make", "model"].iter().filter_map(|key| value.get(key)))
        }
        other => other.to_string(),
    };
    text::excerpt(&words, 60)
}
