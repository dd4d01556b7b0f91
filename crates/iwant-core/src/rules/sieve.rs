//! Rules as filters on numeric columns, for an index that runs elsewhere and cannot call
//! [`Criteria::judge`](super::Criteria::judge). A sieve may let too much through, never too little.

use super::check::{Check, Circle, EARTH_RADIUS_KM};
use super::facts::Facts;
use super::fold::Name;
use super::quantity::Span;

/// A condition on the [columns](Facts::columns) of a listing. A column may have many values.
#[derive(Clone, Debug, PartialEq)]
pub enum Sieve {
    /// Each holds. With none, everything passes.
    All(Vec<Sieve>),
    /// At least one holds.
    Any(Vec<Sieve>),
    /// It does not hold.
    Not(Box<Sieve>),
    /// The column has a value between these two, inclusive.
    Within(String, f64, f64),
    /// The column has one of these values.
    OneOf(String, Vec<f64>),
}

impl Sieve {
    pub(super) const OPEN: Self = Self::All(Vec::new());

    pub(super) fn at_least(column: impl Into<String>, least: f64) -> Self {
        Self::Within(column.into(), least.max(f64::MIN), f64::MAX)
    }

    pub(super) fn at_most(column: impl Into<String>, most: f64) -> Self {
        Self::Within(column.into(), f64::MIN, most.min(f64::MAX))
    }

    pub(super) fn named(column: impl Into<String>, names: &[Name]) -> Self {
        Self::OneOf(column.into(), names.iter().copied().map(number).collect())
    }

    fn is(column: &str, value: impl Into<f64>) -> Self {
        Self::OneOf(column.into(), vec![value.into()])
    }

    pub(super) fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// Also lets through what has nothing in a column, if `is_kept`.
    pub(super) fn or_silent(self, column: impl Into<String>, is_kept: bool) -> Self {
        let silent = Self::at_least(column, f64::MIN).negated();
        if is_kept { Self::Any(vec![self, silent]) } else { self }
    }
}

/// As many bits of a name as a float holds exactly.
fn number(name: Name) -> f64 {
    (name.number() >> 11) as f64
}

pub(super) fn spec_column(fact: u16, part: &str) -> String {
    format!("spec_{fact}_{part}")
}

impl Facts {
    /// The values that a [`Sieve`] looks at.
    #[doc(hidden)]
    pub fn columns(&self) -> Vec<(String, f64)> {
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
            ("lat", self.place.map(|place| place.0)),
            ("lng", self.place.map(|place| place.1)),
        ];
        let brands = self.possible_brands.into_iter().chain([self.brand]);
        let general = general.into_iter().chain(brands.map(|name| ("brand", name.map(number))));
        let mut columns: Vec<_> =
            general.filter_map(|(column, value)| Some((column.to_owned(), value?))).collect();
        for (fact, stated) in &self.specs {
            columns.extend(stated.name.map(|name| (spec_column(*fact, "name"), number(name))));
            if let Some(Span { low, high }) = stated.span {
                columns.push((spec_column(*fact, "low"), low.clamp(f64::MIN, f64::MAX)));
                columns.push((spec_column(*fact, "high"), high.clamp(f64::MIN, f64::MAX)));
            }
        }
        columns
    }
}

impl Check {
    /// What meets the rule passes, and what is kept with a flag, if `keeps_flagged`.
    pub(super) fn sieve(&self, keeps_flagged: bool) -> Sieve {
        let most = |column, most: f64| Sieve::at_most(column, most);
        let flagged = |sieve: Sieve, column| sieve.or_silent(column, keeps_flagged);
        match self {
            Self::Currency(currency) => Sieve::is("currency", currency.numeric()),
            Self::InStock => Sieve::is("in_stock", false).negated(),
            Self::Category(wanted) => {
                Sieve::is("category", *wanted as u8).or_silent("category", true)
            }
            Self::Mode { used } => Sieve::is("used", *used),
            Self::PriceMax(bound) => most("price", *bound as f64),
            Self::PriceMin(bound) => Sieve::at_least("price", *bound as f64),
            Self::ShippingMax(bound) => flagged(most("shipping", *bound as f64), "shipping"),
            Self::TotalMax(bound) => most("total", *bound as f64),
            Self::ConditionMin(worst) => Sieve::at_least("condition", (*worst as u8).into()),
            Self::ConditionExact(wanted) => Sieve::is("condition", *wanted as u8),
            Self::Unopened => flagged(Sieve::is("unopened", true), "unopened"),
            Self::Warranty => Sieve::is("warranty", true),
            Self::Deadline(days) | Self::WithinDays(days) => {
                flagged(most("days", *days as f64), "days")
            }
            Self::ReturnWindow(days) => {
                flagged(Sieve::at_least("returns", *days as f64), "returns")
            }
            Self::BrandAllowed(names) => Sieve::named("brand", names),
            Self::BrandBlocked(names) => Sieve::named("brand", names).negated(),
            Self::Manufacturer(name) => Sieve::named("manufacturer", &[*name]),
            Self::Country(names) => Sieve::named("country", names),
            Self::Pickup => Sieve::is("pickup", true),
            Self::Shipping => flagged(Sieve::is("ships", true), "ships"),
            Self::Radius { circle, .. } => Sieve::Any(vec![
                circle.sieve().or_silent("lat", true),
                flagged(Sieve::is("ships", true), "ships"),
            ]),
            Self::LocalOnly(circle) => circle.sieve(),
            Self::Spec(rule) => rule.sieve(keeps_flagged),
        }
    }

    /// What breaks the rule passes.
    pub(super) fn sieve_of_broken(&self) -> Sieve {
        match self {
            // Their own sieves let some listings through that break them.
            Self::Radius { .. } | Self::LocalOnly(_) | Self::Spec(_) => Sieve::OPEN,
            _ => self.sieve(true).negated(),
        }
    }
}

impl Circle {
    /// The box around it, which is a whole belt near a pole or the date line.
    fn sieve(self) -> Sieve {
        const MARGIN: f64 = 1.001;
        let ((lat, lng), angle) = (self.centre, self.radius_km / EARTH_RADIUS_KM * MARGIN);
        let (up, across) = (angle.to_degrees(), (angle.sin() / lat.to_radians().cos()).asin());
        let mut sides =
            vec![Sieve::Within("lat".into(), (lat - up).max(-90.0), (lat + up).min(90.0))];
        let across = across.to_degrees();
        if lat.abs() + up < 90.0 && lng.abs() + across < 180.0 {
            sides.push(Sieve::Within("lng".into(), lng - across, lng + across));
        }
        Sieve::All(sides)
    }
}
