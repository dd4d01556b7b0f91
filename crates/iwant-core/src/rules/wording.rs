//! Putting findings into words. None of a seller's text goes into them.

use super::check::Check;
use super::facts::Facts;
use crate::{Amount, BrokenRule, Condition, Currency};

fn count(number: u64, unit: &str) -> String {
    format!("{number} {unit}{}", if number == 1 { "" } else { "s" })
}

impl Check {
    /// Why a rule that is met speaks for the listing, unless that goes without saying.
    pub(super) fn reason(&self, facts: &Facts, currency: Currency) -> Option<String> {
        let money = |amount| currency.format(Amount(amount));
        Some(match self {
            Self::PriceMax(most) if facts.price.0 == *most => "exactly on budget".into(),
            Self::PriceMax(most) => format!("{} under budget", money(most - facts.price.0)),
            Self::RentMax(most, period) => {
                format!("{} a {period} under budget", money(most - facts.price_for(*period)))
            }
            Self::ShippingMax(_) if facts.shipping == Some(0) => "free shipping".into(),
            Self::ShippingMax(_) => format!("shipping {}", money(facts.shipping?)),
            Self::TotalMax(_) => format!("{} with shipping and tax", money(facts.known_total())),
            Self::ConditionMin(_) | Self::ConditionExact(_) => {
                format!("condition {}", facts.condition?)
            }
            Self::Unopened => "unopened".into(),
            Self::Warranty => "has the maker's warranty".into(),
            Self::Deadline(_) | Self::WithinDays(_) => {
                format!("available in {}", count(facts.available_in_days?, "day"))
            }
            Self::ReturnWindow(_) => {
                format!("returns for {}", count(facts.return_window_days?, "day"))
            }
            Self::BrandAllowed(_) => "a brand that was asked for".into(),
            Self::Manufacturer(_) => "from the maker that was asked for".into(),
            Self::Country(_) => "made in a country that was asked for".into(),
            Self::Pickup => "can be collected".into(),
            Self::Shipping => "can be shipped".into(),
            Self::Place { reach, .. } => match (reach.radius_km, reach.area.label.as_str()) {
                (Some(radius), "") => format!("within {radius} km"),
                (Some(radius), place) => format!("within {radius} km of {place}"),
                (None, place) => format!("in {place}"),
            },
            Self::Property(property) => property.reason(facts),
            _ => return None,
        })
    }

    /// By how much a listing breaks the rule.
    pub(super) fn shortfall(&self, facts: &Facts, currency: Currency) -> BrokenRule {
        let money = |gap: u64, side: &str| {
            (Some(gap as f64), format!("{} {side}", currency.format(Amount(gap))))
        };
        let counted =
            |gap: u64, unit, side: &str| (Some(gap as f64), format!("{} {side}", count(gap, unit)));
        let plainly = |detail: &str| (None, detail.to_owned());
        let (distance, detail) = match self {
            Self::Currency(wanted) => (None, format!("not priced in {wanted}")),
            Self::InStock => plainly("out of stock"),
            Self::Category(wanted) => (None, format!("not in the category {wanted}")),
            Self::Mode { used: true } => plainly("new, not second-hand"),
            Self::Mode { used: false } => plainly("second-hand, not new"),
            Self::PriceMax(most) => money(facts.price.0.abs_diff(*most), "over budget"),
            Self::RentMax(most, period) => {
                money(facts.price_for(*period).abs_diff(*most), "over budget")
            }
            Self::PriceMin(least) => {
                money(facts.price.0.abs_diff(*least), "under the lowest price")
            }
            Self::ShippingMax(most) => {
                money(facts.shipping.unwrap_or(0).abs_diff(*most), "over the limit on shipping")
            }
            Self::TotalMax(most) => {
                money(facts.known_total().abs_diff(*most), "over the limit on the total")
            }
            Self::ConditionMin(wanted) | Self::ConditionExact(wanted) => {
                let own = facts.condition.unwrap_or(Condition::Used);
                let grades = (own as u8).abs_diff(*wanted as u8);
                (Some(grades.into()), format!("condition {own}, not {wanted}"))
            }
            Self::Unopened => plainly("has been opened"),
            Self::Warranty => plainly("lacks the maker's warranty"),
            Self::Deadline(most) | Self::WithinDays(most) => {
                counted(most.abs_diff(facts.available_in_days.unwrap_or(0) as i64), "day", "late")
            }
            Self::ReturnWindow(least) => {
                let gap = least.abs_diff(facts.return_window_days.unwrap_or(0));
                counted(gap, "day", "short of the return window")
            }
            Self::BrandAllowed(_) => plainly("not a brand that was asked for"),
            Self::BrandBlocked(_) => plainly("a brand that was ruled out"),
            Self::Manufacturer(_) => plainly("from another maker"),
            Self::Country(_) => plainly("made in another country"),
            Self::Kind(_) => plainly("filed under another kind"),
            Self::Pickup => plainly("cannot be collected"),
            Self::Shipping => plainly("cannot be shipped"),
            Self::Place { reach, .. } => match reach.km_to(facts).zip(reach.radius_km) {
                Some((away, radius)) => {
                    let beyond = (away - radius).ceil().max(1.0);
                    (Some(beyond), format!("about {beyond} km beyond the radius"))
                }
                None => (None, format!("not in {}", reach.area.label)),
            },
            Self::Property(property) => property.shortfall(facts),
        };
        BrokenRule::new(self.name(), distance, detail)
    }
}
