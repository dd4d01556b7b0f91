//! A demand compiled into checks, and the verdict of all of them on one listing.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::area::{Area, Point, Reach};
use super::check::{Check, Finding, rent_for};
use super::facts::Facts;
use super::implied::{Force, Implied, Limit, Subject};
use super::prefilter::Prefilter;
use super::property::Property;
use super::specs::{DAY_MILLIS, Specs};
use super::verdict::{Checks, Verdict};
use crate::name::Name;
use crate::{
    Amount, AutoAccept, BrokenRule, Currency, Demand, Listing, ModePreference, Period, Rules,
    Timestamp, text,
};

/// The radius that §4.2 recommends where a Want gives coordinates alone.
const DEFAULT_RADIUS_KM: f64 = 50.0;
/// Names that one note lists.
const NAMES_IN_A_NOTE: usize = 8;

/// Spec rules of one Want. With all other rules, a [`Verdict`] has a bit for each.
const MOST_SPEC_RULES: usize = 80;

/// The rules of one demand at one moment.
#[derive(Clone, Debug)]
pub struct Criteria {
    checks: Vec<Check>,
    negotiable: Checks,
    /// Those that only rank.
    doubts: Checks,
    /// Those on properties that were read from the title.
    from_the_title: Checks,
    is_strict: bool,
    currency: Option<Currency>,
    buyer_at: Vec<Point>,
    auto_accept: Option<Box<AutoAccept>>,
    notes: Vec<String>,
}

impl Criteria {
    /// Compiles a [validated](Demand::validated) demand.
    pub fn new(demand: &Demand, specs: &Specs, default_currency: Currency, now: Timestamp) -> Self {
        let unknown = demand.constraints.rules.specs.keys().filter(|key| specs.get(key).is_none());
        let implied = Implied { unknown_specs: unknown.cloned().collect(), ..Implied::default() };
        Self::with(demand, implied, specs, default_currency, now)
    }

    /// Like [`Self::new`], with what a reader made of the demand's words.
    pub fn with(
        demand: &Demand,
        implied: Implied,
        specs: &Specs,
        default_currency: Currency,
        now: Timestamp,
    ) -> Self {
        let rules = &demand.constraints.rules;
        let is_a_budget =
            |it: &Limit| it.force != Force::Doubt && !matches!(it.subject, Subject::Spec { .. });
        let in_title = implied.limits.iter().any(is_a_budget).then_some(default_currency);
        let mut criteria = Self {
            checks: Vec::new(),
            negotiable: 0,
            doubts: 0,
            from_the_title: 0,
            is_strict: rules.strict == Some(true),
            currency: demand.currency(default_currency).or(in_title),
            buyer_at: Vec::new(),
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
        criteria.add_place(demand, implied.area, implied.radius_km);
        let currency = criteria.currency.unwrap_or(default_currency);
        let property = |key: &str, value: &Value| Property::new(key, value, specs, currency, now);
        criteria.add_specs(rules, &implied.unknown_specs, property);
        implied.limits.into_iter().for_each(|limit| criteria.add_limit(limit, property));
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

    fn add_place(&mut self, demand: &Demand, named: Option<Area>, radius_km: Option<f64>) {
        let (place, rules) =
            (demand.location.clone().unwrap_or_default(), &demand.constraints.rules);
        let point = place.lat.zip(place.lng).map(|(lat, lng)| Point { lat, lng });
        let around = point.map(|point| Area { centres: vec![point], ..Area::default() });
        let is_local = rules.local_only == Some(true);
        // A place that could not be looked up is one in which nothing lies.
        let Some(area) = around.or(named).or(is_local.then(Area::default)) else { return };
        self.buyer_at.clone_from(&area.centres);
        let has_radius = place.radius_km.is_some();
        let name = match point {
            _ if is_local => "local_only",
            None => "location",
            Some(_) if has_radius || demand.mode != Some(ModePreference::New) => {
                "location.radius_km"
            }
            Some(_) => return,
        };
        let reach = Reach {
            area,
            radius_km: place.radius_km.or(radius_km).or(point.map(|_| DEFAULT_RADIUS_KM)),
            unless_shipped: !is_local && rules.pickup_required != Some(true),
            keeps_unplaced: !is_local && point.is_some(),
        };
        self.checks.push(Check::Place { name, reach: Box::new(reach) });
    }

    fn add_specs(
        &mut self,
        rules: &Rules,
        unknown: &[String],
        read: impl Fn(&str, &Value) -> Option<Property>,
    ) {
        let mut asked: Vec<_> =
            rules.specs.iter().filter(|(_, it)| asks_for_something(it)).collect();
        asked.sort_by_key(|(key, _)| unknown.contains(key));
        let surplus = asked.split_off(asked.len().min(MOST_SPEC_RULES));
        let mut unreadable = Vec::new();
        for &(key, value) in &asked {
            let nested = json_in_text(value);
            let value = nested.as_ref().unwrap_or(value);
            if let Some(check) = own_facet(key, value) {
                self.checks.push(check);
                continue;
            }
            let Some(mut property) = read(key, value) else {
                unreadable.push(key);
                continue;
            };
            if unknown.contains(key) {
                property.if_silent = Finding::Open;
            }
            self.checks.push(Check::Property(Box::new(property)));
        }
        let unknown = asked.iter().map(|(key, _)| *key).filter(|key| unknown.contains(key));
        self.note_names(
            "These specs do not filter, because no listing has them; describe_catalogue names \
             those that do",
            unknown,
        );
        self.note_names(
            "These specs do not filter, because their values could not be read",
            unreadable,
        );
        self.note_names(
            &format!("These specs do not filter, because at most {MOST_SPEC_RULES} can"),
            surplus.into_iter().map(|(key, _)| key),
        );
    }

    fn add_limit(&mut self, limit: Limit, read: impl Fn(&str, &Value) -> Option<Property>) {
        let check = match limit.subject {
            Subject::PriceMax(most, None) => Check::PriceMax(most.0),
            Subject::PriceMax(most, Some(period)) => Check::RentMax(most.0, period),
            Subject::PriceMin(least) => Check::PriceMin(least.0),
            Subject::Spec { key, value, or_title } => {
                let Some(property) = read(&key, &value) else { return };
                let mut property = property.or_in_title(or_title, &value);
                if limit.force != Force::Rule {
                    property.if_silent = Finding::Open;
                }
                Check::Property(Box::new(property))
            }
        };
        if self.checks.len() < Checks::BITS as usize {
            self.from_the_title |=
                Checks::from(matches!(check, Check::Property(_))) << self.checks.len();
            self.doubts |= Checks::from(limit.force == Force::Doubt) << self.checks.len();
            self.checks.push(check);
        }
    }

    fn mark_negotiable(&mut self, names: &[String]) {
        let mut idle = Vec::new();
        for name in names {
            let is_named = |check: &Check| match (check, check.name().split_once('.')) {
                (Check::Currency(_) | Check::InStock, _) => false,
                (Check::PriceMax(_) | Check::RentMax(..), _) if name == "price_cents" => true,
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
        let mut verdict = Verdict::default();
        let is_foreign = self.currency.is_some_and(|currency| currency.numeric() != facts.currency);
        for (index, check) in self.checks.iter().enumerate() {
            let (finding, bit) = (check.find(facts), 1 << index);
            let set = match finding {
                Finding::Met => continue,
                _ if is_foreign && check.is_about_money() => continue,
                Finding::Broken if self.doubts & bit != 0 => &mut verdict.doubted,
                _ if self.doubts & bit != 0 => &mut verdict.open,
                Finding::Open => &mut verdict.open,
                Finding::Flagged if !self.is_strict => &mut verdict.flagged,
                Finding::Doubted if !self.is_strict => &mut verdict.doubted,
                Finding::Flagged | Finding::Doubted | Finding::Dropped => &mut verdict.dropped,
                Finding::Broken => &mut verdict.broken,
            };
            *set |= bit;
            verdict.is_unsure |= verdict.flagged & bit != 0 && matches!(check, Check::Property(_));
        }
        verdict.is_unsure |= verdict.doubted != 0;
        verdict.breaks_a_firm_rule = verdict.broken & !self.negotiable != 0;
        verdict
    }

    /// A verdict in which the properties that were read from the title are only doubts.
    pub fn without_the_title(&self, mut verdict: Verdict) -> Verdict {
        verdict.doubted |= (verdict.broken | verdict.dropped) & self.from_the_title;
        (verdict.broken, verdict.dropped) =
            (verdict.broken & !self.from_the_title, verdict.dropped & !self.from_the_title);
        verdict.breaks_a_firm_rule = verdict.broken & !self.negotiable != 0;
        verdict
    }

    /// Whether judging takes what is stated under spec keys, attributes and places.
    pub fn needs_all_facts(&self) -> bool {
        self.checks.iter().any(|check| matches!(check, Check::Place { .. } | Check::Property(_)))
    }

    /// Whether the price and the first word of [packed](Facts::pack) facts are enough to judge and
    /// order by, as they are for most Wants.
    pub fn needs_few_facts(&self) -> bool {
        use Check::{Currency, InStock, Mode, PriceMax, PriceMin};
        let is_plain = |it: &Check| {
            matches!(it, Currency(_) | InStock | Mode { .. } | PriceMax(_) | PriceMin(_))
        };
        self.checks.iter().all(is_plain) && self.buyer_at.is_empty() && self.auto_accept.is_none()
    }

    /// Every match passes it.
    pub fn prefilter_of_matches(&self) -> Prefilter {
        Prefilter::All(
            self.among(!self.doubts).map(|check| check.prefilter(!self.is_strict)).collect(),
        )
    }

    /// Every near miss passes it.
    pub fn prefilter_of_near_misses(&self) -> Prefilter {
        let firm = self.among(!(self.negotiable | self.doubts));
        let bent =
            Prefilter::Any(self.among(self.negotiable).map(Check::prefilter_of_broken).collect());
        Prefilter::All(firm.map(|check| check.prefilter(!self.is_strict)).chain([bent]).collect())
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
    pub fn has_negotiable_rules(&self) -> bool {
        self.negotiable != 0
    }

    /// The prices outside which nothing is a match.
    pub fn prices(&self) -> RangeInclusive<Amount> {
        let (least, most) =
            self.among(!self.doubts).fold((0, u64::MAX), |(least, most), check| match check {
                Check::PriceMin(bound) => (least.max(*bound), most),
                Check::PriceMax(bound) | Check::TotalMax(bound) => (least, most.min(*bound)),
                Check::RentMax(bound, period) => {
                    (least, most.min(rent_for(*bound, *period, Period::Year)))
                }
                _ => (least, most),
            });
        Amount(least)..=Amount(most)
    }

    /// The rules that a kept listing does not say it meets.
    pub fn unverified(&self, verdict: Verdict) -> impl Iterator<Item = &str> {
        self.among(verdict.flagged | verdict.doubted).map(Check::name)
    }

    /// The rules for which a listing is left out because it does not say.
    pub fn unstated(&self, verdict: Verdict) -> impl Iterator<Item = &str> {
        self.among(verdict.dropped).map(Check::name)
    }

    /// Every rule that keeps a listing from matching.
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
        let Verdict { broken, dropped, flagged, doubted, open, .. } = verdict;
        let met = self.among(!(broken | dropped | flagged | doubted | open | self.doubts));
        met.filter(move |check| !(is_foreign && check.is_about_money()))
            .filter_map(|check| check.reason(facts, self.money()))
    }

    /// Whether distances can be measured.
    pub fn has_a_centre(&self) -> bool {
        !self.buyer_at.is_empty()
    }

    /// How far a listing is from the buyer, if both have coordinates.
    pub fn distance_km(&self, facts: &Facts) -> Option<f64> {
        let place = facts.place?;
        self.buyer_at.iter().map(|centre| centre.km_to(place)).reduce(f64::min)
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

/// A search counts brands and kinds like attributes, so a rule on them may come back as a spec.
fn own_facet(key: &str, value: &Value) -> Option<Check> {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let mut names: Vec<_> = values.iter().filter_map(Value::as_str).map(Name::of).collect();
    names.sort_unstable();
    match key.to_lowercase().as_str() {
        "brand" => Some(Check::BrandAllowed(names)),
        "kind" => Some(Check::Kind(names)),
        _ => None,
    }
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
