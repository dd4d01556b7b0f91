//! A Want's rules: those that it sends, and those of its title, which give way to them.

use iwant_core::measure::Span;
use iwant_core::rules::{Attribute, Criteria, Force, Implied, Limit, Subject};
use iwant_core::{Amount, Currency, Demand, Period, Timestamp};

use super::place::Sought;
use super::wording::{Stated, Wording};
use crate::{Census, Reader, term};

/// What a Want's rules depend on, besides the Want.
#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    /// What the catalogue has.
    pub census: &'a Census,
    /// The operator's currency for an amount that names none.
    pub currency: Option<Currency>,
    /// The present instant.
    pub now: Timestamp,
}

impl Wording {
    /// The currency of a Want's amounts: the one that it sends, else the title's, else the
    /// operator's, else that of most listings, else the US dollar.
    pub fn currency(&self, demand: &Demand, setting: Setting<'_>) -> Currency {
        let usual = setting.currency.into_iter().chain(setting.census.currencies().iter().copied());
        // A "$" is the dollar that is in use here.
        let mut meant =
            usual.filter(|it| self.currencies.is_empty() || self.currencies.contains(it));
        demand
            .price_currency
            .or(meant.next())
            .or(self.currencies.first().copied())
            .unwrap_or(Currency::USD)
    }
}

impl Reader {
    /// The rules of a [validated](Demand::validated) Want whose title was read as `wording`, and
    /// notes on all that was inferred or not applied as sent.
    pub fn read_rules(
        &self,
        demand: &Demand,
        wording: &Wording,
        setting: Setting<'_>,
    ) -> (Criteria, Vec<String>) {
        let currency = wording.currency(demand, setting);
        let mut rules = Rules {
            reader: self,
            demand,
            currency,
            implied: Implied::default(),
            notes: Vec::new(),
        };
        for stated in &wording.limits {
            match stated {
                Stated::Price { said, span, period, force } => {
                    let is_in_force =
                        wording.currencies.is_empty() || wording.currencies.contains(&currency);
                    rules.add_price(said, (*span, *period), *force, is_in_force);
                }
                Stated::Property { said, limit } => rules.add_property(said, limit),
            }
        }
        rules.add_place(wording, setting.census);
        let is_known = |key: &&String| {
            self.specs.get(key).is_some()
                || setting.census.has(&term::attribute(&Attribute::named(key), None))
                || matches!(key.to_lowercase().as_str(), "brand" | "kind")
        };
        let Rules { mut implied, mut notes, .. } = rules;
        implied
            .unknown_specs
            .extend(demand.constraints.rules.specs.keys().filter(|key| !is_known(key)).cloned());

        let criteria = Criteria::with(demand, implied, &self.specs, currency, setting.now);
        if criteria.currency().is_some() {
            notes.extend(currency_note(currency, demand, setting.census));
        }
        notes.extend(wording.notes.iter().chain(criteria.notes()).cloned());
        (criteria, notes)
    }
}

fn currency_note(currency: Currency, demand: &Demand, census: &Census) -> Option<String> {
    let in_use = census.currencies();
    if !in_use.is_empty() && !in_use.contains(&currency) {
        let codes: Vec<_> = in_use.iter().take(5).map(|it| it.code()).collect();
        return Some(format!(
            "No listing of the catalogue is priced in {currency}, and none is converted. Send \
             price_currency {}.",
            codes.join(" or ")
        ));
    }
    let is_assumed = demand.price_currency.is_none() && demand.currency(currency).is_some();
    is_assumed.then(|| {
        format!("Amounts were taken to be in {currency}; send price_currency for another.")
    })
}

struct Rules<'a> {
    reader: &'a Reader,
    demand: &'a Demand,
    currency: Currency,
    implied: Implied,
    notes: Vec<String>,
}

impl Rules<'_> {
    fn add_price(
        &mut self,
        said: &str,
        (span, period): (Span, Option<Period>),
        force: Force,
        is_in_force: bool,
    ) {
        let sent = [self.demand.constraints.rules.price_min, self.demand.price_ceiling()];
        let ends = [("price_min", span.low), ("price_max", span.high)];
        for ((rule, end), sent) in
            ends.into_iter().zip(sent).filter(|((_, end), _)| end.is_finite())
        {
            let amount = self.currency.round(end).unwrap_or(Amount::MAX);
            if sent.is_some() || !is_in_force {
                if sent != Some(amount) && force == Force::Rule {
                    self.notes.push(format!(
                        "\"{said}\" in the title gives way to the price or currency that was sent."
                    ));
                }
                continue;
            }
            let subject = if rule == "price_max" {
                Subject::PriceMax(amount, period)
            } else {
                Subject::PriceMin(amount)
            };
            self.implied.limits.push(Limit { subject, force });
            self.notes.push(match force {
                Force::Doubt => {
                    format!("\"{said}\" in the title only ranks; send price_cents for a limit.")
                }
                _ => format!(
                    "\"{said}\" in the title was read as {rule} {}.",
                    self.currency.format(amount)
                ),
            });
        }
    }

    fn add_property(&mut self, said: &str, limit: &Limit) {
        let Subject::Spec { key, .. } = &limit.subject else { return };
        let fact = |key: &str| {
            self.reader.specs.get(key).map_or_else(|| Attribute::named(key).fact(), |it| it.fact)
        };
        let mut sent =
            self.demand.constraints.rules.specs.iter().filter(|(_, value)| !value.is_null());
        let gives_way = sent.any(|(sent, _)| fact(sent) == fact(key));
        self.implied.limits.extend((!gives_way).then(|| limit.clone()));
        self.notes.extend(match limit.force {
            Force::Doubt => None,
            _ if gives_way => {
                Some(format!("\"{said}\" in the title gives way to the rule that was sent."))
            }
            _ => Some(format!("\"{said}\" in the title was read as a rule on specs.{key}.")),
        });
    }

    fn add_place(&mut self, wording: &Wording, census: &Census) {
        let sent = self.demand.location.as_ref();
        if sent.is_some_and(|sent| sent.lat.is_some()) {
            return;
        }
        let name =
            sent.and_then(|sent| sent.text.as_deref()).filter(|name| !name.trim().is_empty());
        let named = name.map(|name| Sought::named(name, census));
        if let Some(Sought { area, .. }) = wording.place.as_ref() {
            let effect = if named.is_some() { "gives way to the" } else { "was read as" };
            self.notes.push(format!("\"{}\" in the title {effect} location.", area.label));
            self.implied.radius_km = wording.radius_km.filter(|_| named.is_none());
        }
        let Some(Sought { area, notes, .. }) = named.or(wording.place.clone()) else {
            let is_idle = sent.is_some_and(|sent| sent.radius_km.is_some());
            return self.notes.extend(
                is_idle.then(|| "location.radius_km filters nothing without a place.".into()),
            );
        };
        self.notes.extend(notes);
        self.implied.area = Some(area);
    }
}
