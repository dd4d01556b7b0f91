//! What is kept of one Want while demand is counted.

use iwant_core::name::stable_hash;
use iwant_core::{Amount, Currency, Demand, ModePreference, Timestamp};
use iwant_match::Matcher;
use iwant_store::reports::{OpenWant, Thing};

use super::steps::Step;

/// One caller's wish for one kind of thing. The exact budget is gone already.
#[derive(Clone, Debug)]
pub(super) struct Buyer {
    pub(super) step: Step,
    pub(super) currency: Currency,
    /// Their word for the kind.
    pub(super) wording: String,
    /// A [`Demand`] without amounts, as JSON, if they ask for more than the kind.
    pub(super) details: Option<String>,
}

impl Buyer {
    /// `None` for a Want that no new listing could meet.
    pub(super) fn of(open: &OpenWant, matcher: &Matcher, now: Timestamp) -> Option<Self> {
        let demand = open.want.demand();
        if demand.listing.is_some() || open.thing.kind.is_empty() {
            return None;
        }
        let query = matcher.read(&demand, now);
        let ceiling = Some(*query.criteria().prices().end()).filter(|&most| most <= Amount::MAX);
        let budget = ceiling.into_iter().chain(demand.constraints.rules.total_price_max).min();
        let title = query.relevance().wording().title_without("price_max");
        Some(Self {
            step: budget.map_or(Step::AnyPrice, Step::below),
            currency: query.criteria().currency().unwrap_or_else(|| matcher.currency(&demand)),
            wording: open.thing.wording.clone(),
            details: details(demand, title.to_lowercase(), &open.thing),
        })
    }

    /// Changes with all that could change a figure.
    pub(super) fn fingerprint(&self) -> u32 {
        let (step, details) = (format!("{:?}", self.step), self.details.as_deref());
        stable_hash(&[&step, self.currency.code(), details.unwrap_or_default()]) as u32
    }
}

fn details(demand: Demand, title: String, thing: &Thing) -> Option<String> {
    // Drafts at different places could find the point, which may be a household's.
    let names_a_point = demand.location.as_ref().is_some_and(|place| place.lat.is_some());
    if names_a_point || title.is_empty() {
        return None;
    }
    let mut details = Demand::new(title);
    (details.category, details.location) = (demand.category, demand.location);
    details.mode = demand.mode.filter(|mode| *mode != ModePreference::Any);
    let mut rules = demand.constraints.rules;
    (rules.price_max, rules.price_min, rules.total_price_max, rules.shipping_max_cents) =
        (None, None, None, None);
    details.constraints.rules = rules;
    let is_plain = [&thing.kind, &thing.wording].into_iter().any(|it| details == Demand::new(it));
    serde_json::to_string(&details).ok().filter(|_| !is_plain)
}
