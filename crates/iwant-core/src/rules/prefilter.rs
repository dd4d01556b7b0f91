//! Rules as filters on numeric columns, for an index that runs elsewhere and cannot call
//! [`Criteria::judge`](super::Criteria::judge). A prefilter may let too much through, never too little.

use super::check::{Check, rent_for};
use super::facts::{Facts, Stated};
use crate::Period;
use crate::measure::Span;
use crate::name::Name;

/// Covers the rounding that rules forgive.
const SLACK: f64 = 0.02;

/// A condition on a listing's [columns](Facts::columns), which are few and may have many values,
/// and on its [marks](Facts::marks), which stand for any number of attributes.
#[derive(Clone, Debug, PartialEq)]
pub enum Prefilter {
    /// Each holds. With none, everything passes.
    All(Vec<Prefilter>),
    /// At least one holds.
    Any(Vec<Prefilter>),
    /// It does not hold.
    Not(Box<Prefilter>),
    /// The column has a value between these two, inclusive.
    Within(&'static str, f64, f64),
    /// The column has one of these values.
    OneOf(&'static str, Vec<f64>),
    /// The listing has one of these marks.
    Marked(Vec<String>),
    /// It has a mark that sorts between these two, inclusive.
    MarkedWithin(String, String),
}

impl Prefilter {
    pub(super) const OPEN: Self = Self::All(Vec::new());

    fn at_least(column: &'static str, least: f64) -> Self {
        Self::Within(column, least.max(f64::MIN), f64::MAX)
    }

    fn at_most(column: &'static str, most: f64) -> Self {
        Self::Within(column, f64::MIN, most.min(f64::MAX))
    }

    fn named(column: &'static str, names: &[Name]) -> Self {
        Self::OneOf(column, names.iter().copied().map(number).collect())
    }

    fn is(column: &'static str, value: impl Into<f64>) -> Self {
        Self::OneOf(column, vec![value.into()])
    }

    fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// Also lets through what has nothing in a column, if `is_kept`.
    fn or_silent(self, column: &'static str, is_kept: bool) -> Self {
        let silent = Self::at_least(column, f64::MIN).negated();
        if is_kept { Self::Any(vec![self, silent]) } else { self }
    }

    /// What states one of these names under a fact passes.
    pub(super) fn naming(fact: Name, names: &[Name]) -> Self {
        Self::Marked(names.iter().map(|name| mark(fact, '=', name.number())).collect())
    }

    /// What states this name, or a span that touches this one, passes.
    pub(super) fn stating(fact: Name, wanted: Stated) -> Self {
        let touching = spans(wanted).map(|span| {
            let Span { low, high } = span.widened(SLACK);
            let within =
                |end, low, high| Self::MarkedWithin(mark(fact, end, low), mark(fact, end, high));
            Self::All(vec![within('>', sortable(low), u64::MAX), within('<', 0, sortable(high))])
        });
        Self::Any(touching.chain([Self::naming(fact, wanted.name.as_slice())]).collect())
    }

    /// What states nothing under a fact passes, or what states no number.
    pub(super) fn silent_on(fact: Name, as_a_number: bool) -> Self {
        Self::Marked(vec![mark(fact, '?', as_a_number.into())]).negated()
    }
}

/// As many bits of a name as a float holds exactly.
fn number(name: Name) -> f64 {
    (name.number() >> 11) as f64
}

fn mark(fact: Name, sign: char, value: u64) -> String {
    format!("{:x}{sign}{value:016x}", fact.number())
}

/// Bits that sort as the number does.
fn sortable(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }
}

/// A span as it was written, and in its base unit.
fn spans(stated: Stated) -> impl Iterator<Item = Span> {
    let converted = stated.quantity().filter(|it| it.unit.is_some()).map(|it| it.in_base_unit());
    stated.span.into_iter().chain(converted)
}

impl Facts {
    /// The numbers that a [`Prefilter`] looks at.
    pub fn columns(&self) -> Vec<(&'static str, f64)> {
        let flag = |flag: Option<bool>| flag.map(f64::from);
        let whole = |number: Option<u64>| number.map(|number| number as f64);
        let general = [
            ("price", whole(Some(self.price.0))),
            ("total", whole(Some(self.known_total()))),
            ("currency", Some(self.currency.into())),
            ("used", flag(Some(self.is_used))),
            ("condition", whole(self.condition.map(|condition| condition as u64))),
            ("category", whole(self.category.map(|category| category as u64))),
            ("in_stock", flag(self.in_stock)),
            ("ships", flag(self.ships)),
            ("pickup", flag(self.pickup)),
            ("unopened", flag(self.unopened)),
            ("warranty", flag(self.warranty)),
            ("shipping", whole(self.shipping)),
            ("days", whole(self.available_in_days)),
            ("returns", whole(self.return_window_days)),
            ("manufacturer", self.manufacturer.map(number)),
            ("country", self.country.map(number)),
            ("kind", self.kind.map(number)),
            ("lat", self.place.map(|place| place.lat)),
            ("lng", self.place.map(|place| place.lng)),
        ];
        let brands = self.possible_brands.into_iter().chain([self.brand]);
        let general = general.into_iter().chain(brands.map(|name| ("brand", name.map(number))));
        general.filter_map(|(column, value)| Some((column, value?))).collect()
    }

    /// What is stated under spec keys and attributes, as words that a [`Prefilter`] looks for.
    pub fn marks(&self) -> Vec<String> {
        let mut marks = Vec::new();
        for &(fact, stated) in &self.stated {
            marks.push(mark(fact, '?', 0));
            marks.extend(stated.name.map(|name| mark(fact, '=', name.number())));
            for Span { low, high } in spans(stated) {
                let parts = [('?', 1), ('<', sortable(low)), ('>', sortable(high))];
                marks.extend(parts.map(|(sign, value)| mark(fact, sign, value)));
            }
        }
        marks.sort_unstable();
        marks.dedup();
        marks
    }
}

impl Check {
    /// What meets the rule passes, and what is kept with a flag, if `keeps_flagged`.
    pub(super) fn prefilter(&self, keeps_flagged: bool) -> Prefilter {
        let most = |column, most: f64| Prefilter::at_most(column, most);
        let flagged = |prefilter: Prefilter, column| prefilter.or_silent(column, keeps_flagged);
        match self {
            Self::Currency(currency) => Prefilter::is("currency", currency.numeric()),
            Self::InStock => Prefilter::is("in_stock", false).negated(),
            Self::Category(wanted) => {
                Prefilter::is("category", *wanted as u8).or_silent("category", true)
            }
            Self::Mode { used } => Prefilter::is("used", *used),
            Self::PriceMax(bound) => most("price", *bound as f64),
            Self::RentMax(bound, period) => {
                most("price", rent_for(*bound, *period, Period::Year) as f64)
            }
            Self::PriceMin(bound) => Prefilter::at_least("price", *bound as f64),
            Self::ShippingMax(bound) => flagged(most("shipping", *bound as f64), "shipping"),
            Self::TotalMax(bound) => most("total", *bound as f64),
            Self::ConditionMin(worst) => Prefilter::at_least("condition", (*worst as u8).into()),
            Self::ConditionExact(wanted) => Prefilter::is("condition", *wanted as u8),
            Self::Unopened => flagged(Prefilter::is("unopened", true), "unopened"),
            Self::Warranty => Prefilter::is("warranty", true),
            Self::Deadline(days) | Self::WithinDays(days) => {
                flagged(most("days", *days as f64), "days")
            }
            Self::ReturnWindow(days) => {
                flagged(Prefilter::at_least("returns", *days as f64), "returns")
            }
            Self::BrandAllowed(names) => Prefilter::named("brand", names),
            Self::BrandBlocked(names) => Prefilter::named("brand", names).negated(),
            Self::Manufacturer(name) => Prefilter::named("manufacturer", &[*name]),
            Self::Country(names) => Prefilter::named("country", names),
            Self::Kind(names) => Prefilter::named("kind", names),
            Self::Pickup => Prefilter::is("pickup", true),
            Self::Shipping => flagged(Prefilter::is("ships", true), "ships"),
            Self::Place { reach, .. } => {
                let mut any = vec![
                    reach.prefilter(),
                    Prefilter::naming(Facts::PLACE_IN_TITLE, &reach.area.names),
                ];
                any.extend(reach.unless_shipped.then(|| Prefilter::is("ships", false).negated()));
                Prefilter::Any(any).or_silent("lat", reach.keeps_unplaced)
            }
            Self::Property(property) => property.prefilter(keeps_flagged),
        }
    }

    /// What breaks the rule passes.
    pub(super) fn prefilter_of_broken(&self) -> Prefilter {
        match self {
            // Their own prefilters let some listings through that break them.
            Self::RentMax(..) | Self::Place { .. } | Self::Property(_) => Prefilter::OPEN,
            _ => self.prefilter(true).negated(),
        }
    }
}
