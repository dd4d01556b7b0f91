//! A demand compiled into checks, and the verdict of all of them on one listing.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::check::{Check, Circle, Finding, distance_km};
use super::facts::Facts;
use super::fold::Name;
use super::sieve::Sieve;
use super::spec_rule::SpecRule;
use super::specs::Specs;
use crate::{
    Amount, AutoAccept, BrokenRule, Currency, Demand, Listing, ModePreference, Rules, Timestamp,
    text,
};

/// The radius that §4.2 recommends where a Want gives coordinates alone.
const DEFAULT_RADIUS_KM: f64 = 50.0;
const DAY_MILLIS: i64 = 86_400_000;
/// Names that one note lists.
const NAMES_IN_A_NOTE: usize = 8;

/// A set of checks, by their position in the criteria.
type Checks = u128;

/// The rules of one demand at one moment.
#[derive(Clone, Debug)]
pub struct Criteria {
    checks: Vec<Check>,
    negotiable: Checks,
    is_strict: bool,
    currency: Option<Currency>,
    buyer_at: Option<(f64, f64)>,
    auto_accept: Option<Box<AutoAccept>>,
    notes: Vec<String>,
}

/// How one listing stands to all of the rules. The [`Criteria`] that gave it can put it in words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    broken: Checks,
    dropped: Checks,
    flagged: Checks,
    negotiable: Checks,
}

impl Verdict {
    /// The listing breaks no rule, and states all that it must.
    pub fn is_match(self) -> bool {
        self.broken | self.dropped == 0
    }

    /// The listing would match but for rules that the buyer called negotiable.
    pub fn is_near_miss(self) -> bool {
        self.broken != 0 && (self.broken & !self.negotiable) | self.dropped == 0
    }

    /// How many rules the listing does not say it meets, though it is kept.
    #[doc(hidden)]
    pub fn unverified_count(self) -> u32 {
        self.flagged.count_ones()
    }
}

impl Criteria {
    /// Compiles a [validated](Demand::validated) demand.
    pub fn new(demand: &Demand, specs: &Specs, default_currency: Currency, now: Timestamp) -> Self {
        let rules = &demand.constraints.rules;
        let place = demand.location.as_ref();
        let mut criteria = Self {
            checks: Vec::new(),
            negotiable: 0,
            is_strict: rules.strict == Some(true),
            currency: demand.currency(default_currency),
            buyer_at: place.and_then(|place| place.lat.zip(place.lng)),
            auto_accept: demand.constraints.auto_accept.clone().map(Box::new),
            notes: Vec::new(),
        };
        let mode = demand.mode.filter(|&mode| mode != ModePreference::Any);
        let general = [
            criteria.currency.map(Check::Currency),
            Some(Check::InStock),
            demand.category.map(Check::Category),
            mode.map(|mode| Check::Mode { used: mode == ModePreference::Used }),
            demand.price_ceiling().map(|most| Check::PriceMax(most.0)),
        ];
        criteria.checks.extend(general.into_iter().flatten().chain(checks_of(rules, now)));
        criteria.add_place(demand);
        criteria.add_specs(rules, specs, criteria.currency.unwrap_or(default_currency), now);
        criteria.mark_negotiable(&demand.constraints.negotiable);

        criteria
            .note_names("Rules of your own are kept but do not filter", rules.extensions.keys());
        let unknown = demand.constraints.auto_accept.iter().flat_map(|accept| &accept.unknown);
        criteria.note_names(
            "Nothing is auto-accepted, because these conditions cannot be judged",
            unknown.filter(|(_, value)| !value.is_null()).map(|(name, _)| name),
        );
        if rules.deadline.is_some_and(|deadline| deadline < now) {
            criteria.notes.push("The deadline has passed.".into());
        }
        criteria
    }

    fn add_place(&mut self, demand: &Demand) {
        let Some(place) = &demand.location else { return };
        let Some(centre) = self.buyer_at else {
            if place.text.is_some() || place.radius_km.is_some() {
                let note = "location filters nothing without location.lat and location.lng.";
                self.notes.push(note.into());
            }
            return;
        };
        let circle = Circle { centre, radius_km: place.radius_km.unwrap_or(DEFAULT_RADIUS_KM) };
        let rules = &demand.constraints.rules;
        if rules.local_only == Some(true) {
            self.checks.push(Check::LocalOnly(circle));
        } else if place.radius_km.is_some() || demand.mode != Some(ModePreference::New) {
            let unless_shipped = rules.pickup_required != Some(true);
            self.checks.push(Check::Radius { circle, unless_shipped });
        }
    }

    fn add_specs(&mut self, rules: &Rules, specs: &Specs, currency: Currency, now: Timestamp) {
        let (mut unknown, mut unreadable) = (Vec::new(), Vec::new());
        for (key, value) in rules.specs.iter().filter(|(_, value)| asks_for_something(value)) {
            let nested = json_in_text(value);
            let value = nested.as_ref().unwrap_or(value);
            match specs.get(key).map(|spec| SpecRule::new(spec, value, currency, now)) {
                Some(Some(rule)) => self.checks.push(Check::Spec(Box::new(rule))),
                Some(None) => unreadable.push(key),
                None => unknown.push(key),
            }
        }
        self.note_names("These specs do not filter; list_constraints names those that do", unknown);
        self.note_names(
            "These specs do not filter, because their values could not be read",
            unreadable,
        );
    }

    fn mark_negotiable(&mut self, names: &[String]) {
        let mut idle = Vec::new();
        for name in names {
            let is_named = |check: &Check| match (check, check.name().split_once('.')) {
                (Check::Currency(_) | Check::InStock, _) => false,
                (Check::PriceMax(_), _) if name == "price_cents" => true,
                (_, Some((group, key))) if name == group || name == key => true,
                _ => check.name() == name,
            };
            let named = self.checks.iter().enumerate().filter(|(_, check)| is_named(check));
            match named.fold(0, |set: Checks, (index, _)| set | 1 << index) {
                0 => idle.push(name),
                set => self.negotiable |= set,
            }
        }
        self.note_names("negotiable names rules that this Want does not have", idle);
    }

    fn note_names<'a>(&mut self, note: &str, names: impl IntoIterator<Item = &'a String>) {
        let names = names.into_iter().take(NAMES_IN_A_NOTE).map(|name| text::excerpt(name, 40));
        let names: Vec<_> = names.collect();
        if !names.is_empty() {
            self.notes.push(format!("{note}: {}.", names.join(", ")));
        }
    }

    /// Judges a listing by its facts.
    pub fn judge(&self, facts: &Facts) -> Verdict {
        let mut verdict = Verdict { negotiable: self.negotiable, ..Verdict::default() };
        let is_foreign = self.currency.is_some_and(|currency| currency.numeric() != facts.currency);
        for (index, check) in self.checks.iter().enumerate() {
            let set = match check.find(facts) {
                Finding::Met => continue,
                _ if is_foreign && check.is_about_money() => continue,
                Finding::Flagged if !self.is_strict => &mut verdict.flagged,
                Finding::Flagged | Finding::Dropped => &mut verdict.dropped,
                Finding::Broken => &mut verdict.broken,
            };
            *set |= 1 << index;
        }
        verdict
    }

    /// Every match passes it.
    #[doc(hidden)]
    pub fn sieve_of_matches(&self) -> Sieve {
        Sieve::All(self.checks.iter().map(|check| check.sieve(!self.is_strict)).collect())
    }

    /// Every near miss passes it.
    #[doc(hidden)]
    pub fn sieve_of_near_misses(&self) -> Sieve {
        let firm = self.among(!self.negotiable).map(|check| check.sieve(!self.is_strict));
        let bent = Sieve::Any(self.among(self.negotiable).map(Check::sieve_of_broken).collect());
        Sieve::All(firm.chain([bent]).collect())
    }

    /// What was not applied as it was sent.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The currency that listings must be in.
    pub fn currency(&self) -> Option<Currency> {
        self.currency
    }

    /// Whether any listing can be a near miss.
    #[doc(hidden)]
    pub fn has_negotiable_rules(&self) -> bool {
        self.negotiable != 0
    }

    /// The prices outside which nothing is a match.
    #[doc(hidden)]
    pub fn prices(&self) -> RangeInclusive<Amount> {
        let (least, most) =
            self.checks.iter().fold((0, u64::MAX), |(least, most), check| match check {
                Check::PriceMin(bound) => (*bound, most),
                Check::PriceMax(bound) | Check::TotalMax(bound) => (least, most.min(*bound)),
                _ => (least, most),
            });
        Amount(least)..=Amount(most)
    }

    /// The rules that a kept listing does not say it meets.
    pub fn unverified(&self, verdict: Verdict) -> impl Iterator<Item = &str> {
        self.among(verdict.flagged).map(Check::name)
    }

    /// The rules for which a listing is left out because it does not say.
    #[doc(hidden)]
    pub fn unstated(&self, verdict: Verdict) -> impl Iterator<Item = &str> {
        self.among(verdict.dropped).map(Check::name)
    }

    /// Every rule that keeps a listing from matching.
    #[doc(hidden)]
    pub fn obstacles(&self, verdict: Verdict) -> impl Iterator<Item = &str> {
        self.among(verdict.broken | verdict.dropped).map(Check::name)
    }

    /// The rules that a listing breaks, and by how much.
    pub fn broken(&self, verdict: Verdict, facts: &Facts) -> Vec<BrokenRule> {
        self.among(verdict.broken).map(|check| check.shortfall(facts, self.money())).collect()
    }

    /// The rules that a listing meets, in words.
    pub fn reasons(&self, verdict: Verdict, facts: &Facts) -> impl Iterator<Item = String> {
        let is_foreign = self.money().numeric() != facts.currency;
        let met = self.among(!(verdict.broken | verdict.dropped | verdict.flagged));
        met.filter(move |check| !(is_foreign && check.is_about_money()))
            .filter_map(|check| check.reason(facts, self.money()))
    }

    /// How far a listing is from the buyer, if both have coordinates.
    pub fn distance_km(&self, facts: &Facts) -> Option<f64> {
        Some(distance_km(self.buyer_at?, facts.place?))
    }

    /// Whether a match meets all of `auto_accept`. What is unknown never does.
    pub fn auto_accepts(&self, verdict: Verdict, listing: &Listing) -> bool {
        let Some(accept) = &self.auto_accept else { return false };
        let conditions = [
            accept.price_lte.map(|most| listing.price_cents <= most),
            accept.condition_min.map(|worst| listing.condition >= Some(worst)),
            accept.seller_trust_gte.map(|least| listing.seller_trust >= Some(least)),
        ];
        verdict.is_match()
            && accept.unknown.values().all(Value::is_null)
            && conditions.into_iter().flatten().min() == Some(true)
    }

    fn among(&self, set: Checks) -> impl Iterator<Item = &Check> {
        let checks = self.checks.iter().enumerate();
        checks.filter(move |(index, _)| set >> index & 1 == 1).map(|(_, check)| check)
    }

    /// Only rules about money are put in terms of it, and with those there is a currency.
    fn money(&self) -> Currency {
        self.currency.unwrap_or(Currency::USD)
    }
}

fn checks_of(rules: &Rules, now: Timestamp) -> impl Iterator<Item = Check> {
    let required = |flag: Option<bool>, check| (flag == Some(true)).then_some(check);
    let names = |list: &[String], read: fn(&str) -> Name| {
        let mut names: Vec<_> = list.iter().map(|name| read(name)).collect();
        names.retain(|&name| name != Name::EMPTY);
        names.sort_unstable();
        (!names.is_empty()).then_some(names)
    };
    let days_until =
        |then: Timestamp| (then.unix_millis() - now.unix_millis()).div_euclid(DAY_MILLIS);
    [
        rules.price_min.map(|least| Check::PriceMin(least.0)),
        rules.shipping_max_cents.map(|most| Check::ShippingMax(most.0)),
        rules.total_price_max.map(|most| Check::TotalMax(most.0)),
        rules.condition_min.map(Check::ConditionMin),
        rules.condition_exact.map(Check::ConditionExact),
        required(rules.must_be_unopened, Check::Unopened),
        required(rules.manufacturer_warranty_required, Check::Warranty),
        rules.deadline.map(days_until).map(Check::Deadline),
        rules.available_within_days.map(|days| Check::WithinDays(days.into())),
        rules.return_window_days_min.map(|days| Check::ReturnWindow(days.into())),
        names(&rules.brand_allowlist, Name::of).map(Check::BrandAllowed),
        names(&rules.brand_blocklist, Name::of).map(Check::BrandBlocked),
        names(rules.manufacturer_required.as_slice(), Name::of)
            .map(|names| Check::Manufacturer(names[0])),
        names(&rules.country_of_origin_allowlist, Name::of_country).map(Check::Country),
        required(rules.pickup_required, Check::Pickup),
        required(rules.shipping_required, Check::Shipping),
    ]
    .into_iter()
    .flatten()
}

/// Models often send a range or a vehicle as JSON inside a string.
fn json_in_text(value: &Value) -> Option<Value> {
    serde_json::from_str(value.as_str().filter(|text| text.trim_start().starts_with(['[', '{']))?)
        .ok()
}

fn asks_for_something(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !matches!(text.trim(), "" | "false"),
        Value::Array(list) => !list.is_empty(),
        _ => true,
    }
}
