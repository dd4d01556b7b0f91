//! One rule, and what a listing's facts say about it.

use super::area::Reach;
use super::facts::Facts;
use super::property::Property;
use crate::name::Name;
use crate::{Category, Condition, Currency, Period};

/// How a listing stands to one rule, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Finding {
    Met,
    /// The listing does not say, and the Want's words are left to judge it.
    Open,
    /// The listing does not say, and stays with a flag.
    Flagged,
    /// The listing seems to break it, and stays.
    Doubted,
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
    /// A ceiling for so long. A price for another time is converted.
    RentMax(u64, Period),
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
    Kind(Vec<Name>),
    Pickup,
    Shipping,
    Place {
        name: &'static str,
        reach: Box<Reach>,
    },
    Property(Box<Property>),
}

impl Check {
    /// The rule's name on the wire.
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Currency(_) => "price_currency",
            Self::InStock => "in_stock",
            Self::Category(_) => "category",
            Self::Mode { .. } => "mode",
            Self::PriceMax(_) | Self::RentMax(..) => "price_max",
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
            Self::Kind(_) => "specs.kind",
            Self::Pickup => "pickup_required",
            Self::Shipping => "shipping_required",
            Self::Place { name, .. } => name,
            Self::Property(property) => property.name(),
        }
    }

    pub(super) fn is_about_money(&self) -> bool {
        matches!(
            self,
            Self::PriceMax(_)
                | Self::RentMax(..)
                | Self::PriceMin(_)
                | Self::ShippingMax(_)
                | Self::TotalMax(_)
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
        let (holds, unknown) = match self {
            Self::Currency(currency) => (Some(facts.currency == currency.numeric()), Met),
            Self::InStock => (facts.in_stock, Met),
            Self::Category(wanted) => (facts.category.map(|category| category == *wanted), Met),
            Self::Mode { used } => (Some(facts.is_used == *used), Met),
            Self::PriceMax(most) => (Some(facts.price.0 <= *most), Met),
            Self::RentMax(most, period) => (Some(facts.price_for(*period) <= *most), Met),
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
            Self::Kind(names) => (facts.kind.map(|own| among(names, own)), Dropped),
            Self::Pickup => (facts.pickup, Dropped),
            Self::Shipping => (facts.ships, Flagged),
            Self::Place { reach, .. } => return place(reach, facts),
            Self::Property(property) => return property.find(facts),
        };
        Finding::of(holds, unknown)
    }
}

/// What a rent for one time comes to for another.
pub(super) fn rent_for(amount: u64, own: Period, other: Period) -> u64 {
    let in_a_year = |period| match period {
        Period::Hour => 365 * 24,
        Period::Day => 365,
        Period::Week => 52,
        Period::Month => 12,
        Period::Year => 1,
    };
    amount.saturating_mul(in_a_year(own)) / in_a_year(other)
}

fn place(reach: &Reach, facts: &Facts) -> Finding {
    let ships = if reach.unless_shipped { facts.ships } else { Some(false) };
    let mut in_title = facts.stated(Facts::PLACE_IN_TITLE).filter_map(|stated| stated.name);
    match (reach.contains(facts), ships) {
        (Some(true), _) => Finding::Met,
        (_, Some(true)) | (None, None) => Finding::Open,
        (None, _) if reach.keeps_unplaced => Finding::Open,
        (Some(false), None) => Finding::Flagged,
        _ if in_title.any(|name| reach.area.names.contains(&name)) => Finding::Doubted,
        (None, _) => Finding::Dropped,
        (Some(false), _) => Finding::Broken,
    }
}
