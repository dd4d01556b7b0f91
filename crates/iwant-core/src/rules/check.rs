//! One rule, and what a listing's facts say about it.

use super::facts::Facts;
use super::fold::Name;
use super::spec_rule::SpecRule;
use crate::{Category, Condition, Currency};

pub(super) const EARTH_RADIUS_KM: f64 = 6371.0;

/// How a listing stands to one rule, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Finding {
    Met,
    /// The listing does not say, and stays with a flag.
    Flagged,
    /// The listing does not say, and is left out.
    Dropped,
    Broken,
}

impl Finding {
    pub(super) fn of(holds: Option<bool>, unknown: Self) -> Self {
        holds.map_or(unknown, |holds| if holds { Self::Met } else { Self::Broken })
    }
}

#[derive(Clone, Debug)]
pub(super) enum Check {
    Currency(Currency),
    InStock,
    Category(Category),
    Mode {
        used: bool,
    },
    PriceMax(u64),
    PriceMin(u64),
    ShippingMax(u64),
    TotalMax(u64),
    ConditionMin(Condition),
    ConditionExact(Condition),
    Unopened,
    Warranty,
    /// Whole days from now, which are negative once the deadline has passed.
    Deadline(i64),
    WithinDays(i64),
    ReturnWindow(u64),
    /// The lists of names are sorted.
    BrandAllowed(Vec<Name>),
    BrandBlocked(Vec<Name>),
    Manufacturer(Name),
    Country(Vec<Name>),
    Pickup,
    Shipping,
    /// A radius for supply that has coordinates.
    Radius {
        circle: Circle,
        unless_shipped: bool,
    },
    LocalOnly(Circle),
    Spec(Box<SpecRule>),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Circle {
    pub(super) centre: (f64, f64),
    pub(super) radius_km: f64,
}

/// The great-circle distance between two points given as latitude and longitude.
pub(super) fn distance_km(from: (f64, f64), to: (f64, f64)) -> f64 {
    let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
    let across = from.0.to_radians().cos() * to.0.to_radians().cos() * haversine(to.1 - from.1);
    2.0 * EARTH_RADIUS_KM * (haversine(to.0 - from.0) + across).sqrt().min(1.0).asin()
}

impl Check {
    /// The rule's name on the wire.
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Currency(_) => "price_currency",
            Self::InStock => "in_stock",
            Self::Category(_) => "category",
            Self::Mode { .. } => "mode",
            Self::PriceMax(_) => "price_max",
            Self::PriceMin(_) => "price_min",
            Self::ShippingMax(_) => "shipping_max_cents",
            Self::TotalMax(_) => "total_price_max",
            Self::ConditionMin(_) => "condition_min",
            Self::ConditionExact(_) => "condition_exact",
            Self::Unopened => "must_be_unopened",
            Self::Warranty => "manufacturer_warranty_required",
            Self::Deadline(_) => "deadline",
            Self::WithinDays(_) => "available_within_days",
            Self::ReturnWindow(_) => "return_window_days_min",
            Self::BrandAllowed(_) => "brand_allowlist",
            Self::BrandBlocked(_) => "brand_blocklist",
            Self::Manufacturer(_) => "manufacturer_required",
            Self::Country(_) => "country_of_origin_allowlist",
            Self::Pickup => "pickup_required",
            Self::Shipping => "shipping_required",
            Self::Radius { .. } => "location.radius_km",
            Self::LocalOnly(_) => "local_only",
            Self::Spec(rule) => &rule.name,
        }
    }

    pub(super) fn is_about_money(&self) -> bool {
        matches!(
            self,
            Self::PriceMax(_) | Self::PriceMin(_) | Self::ShippingMax(_) | Self::TotalMax(_)
        )
    }

    pub(super) fn find(&self, facts: &Facts) -> Finding {
        use Finding::{Dropped, Flagged, Met};
        let among = |names: &[Name], name: Name| names.binary_search(&name).is_ok();
        let brand_among = |names: &[Name]| match facts.brand {
            Some(brand) => Some(among(names, brand)),
            None => facts
                .possible_brands
                .iter()
                .flatten()
                .any(|&name| among(names, name))
                .then_some(true),
        };
        let inside = |circle: &Circle| {
            facts.place.map(|place| distance_km(circle.centre, place) <= circle.radius_km)
        };
        let (holds, unknown) = match self {
            Self::Currency(currency) => (Some(facts.currency == currency.numeric()), Met),
            Self::InStock => (facts.in_stock, Met),
            Self::Category(wanted) => (facts.category.map(|category| category == *wanted), Met),
            Self::Mode { used } => (Some(facts.is_used == *used), Met),
            Self::PriceMax(most) => (Some(facts.price.0 <= *most), Met),
            Self::PriceMin(least) => (Some(facts.price.0 >= *least), Met),
            Self::ShippingMax(most) => (facts.shipping.map(|cost| cost <= *most), Flagged),
            Self::TotalMax(most) if facts.known_total() > *most => (Some(false), Flagged),
            Self::TotalMax(_) => (facts.shipping.and(facts.tax).map(|_| true), Flagged),
            Self::ConditionMin(worst) => (facts.condition.map(|own| own >= *worst), Dropped),
            Self::ConditionExact(wanted) => (facts.condition.map(|own| own == *wanted), Dropped),
            Self::Unopened if facts.condition == Some(Condition::New) => (facts.unopened, Flagged),
            Self::Unopened => (facts.unopened, Dropped),
            Self::Warranty => (facts.warranty, Dropped),
            Self::Deadline(most) | Self::WithinDays(most) => {
                (facts.available_in_days.map(|days| days as i64 <= *most), Flagged)
            }
            Self::ReturnWindow(least) => {
                (facts.return_window_days.map(|days| days >= *least), Flagged)
            }
            Self::BrandAllowed(names) => (brand_among(names), Dropped),
            Self::BrandBlocked(names) => (brand_among(names).map(|is_listed| !is_listed), Flagged),
            Self::Manufacturer(wanted) => (facts.manufacturer.map(|own| own == *wanted), Dropped),
            Self::Country(names) => (facts.country.map(|own| among(names, own)), Dropped),
            Self::Pickup => (facts.pickup, Dropped),
            Self::Shipping => (facts.ships, Flagged),
            Self::Radius { circle, .. } if inside(circle) != Some(false) => return Met,
            Self::Radius { unless_shipped: true, .. } => (facts.ships, Flagged),
            Self::Radius { unless_shipped: false, .. } => return Finding::Broken,
            Self::LocalOnly(circle) => (inside(circle), Dropped),
            Self::Spec(rule) => return rule.find(facts),
        };
        Finding::of(holds, unknown)
    }
}
