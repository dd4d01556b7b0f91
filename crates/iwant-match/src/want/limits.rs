//! Limits that a title states in words, such as "under $150" or "2019 or newer".

use std::borrow::Cow;
use std::ops::Range;

use iwant_core::rules::reading::{Quantity, Spec, fold, is_make, words, year};
use iwant_core::rules::{Sense, SpecKind};
use iwant_core::{Amount, Currency, Demand};
use serde_json::{Value, json};

use crate::Reader;
use crate::vocabulary::Bound;

/// Words before a number that can show it to be about something else.
const CONTEXT_WORDS: usize = 2;
/// "Under 500" is a budget even without a currency, but "under 5" is more often an age.
const LEAST_BARE_BUDGET: f64 = 100.0;

pub(super) struct Limits<'a> {
    /// The demand with the rules that its title states.
    pub(super) demand: Cow<'a, Demand>,
    /// The folded title without them.
    pub(super) title: String,
    pub(super) notes: Vec<String>,
}

/// A number in a title, with its currency or unit.
struct Figure<'a> {
    place: Range<usize>,
    value: f64,
    measure: Measure<'a>,
}

#[derive(Clone, Copy)]
enum Measure<'a> {
    /// In one of these currencies.
    Money(&'a [Currency]),
    Quantity(Quantity),
}

pub(super) fn read<'a>(reader: &Reader, demand: &'a Demand, default: Currency) -> Limits<'a> {
    let mut limits =
        Limits { demand: Cow::Borrowed(demand), title: fold(&demand.title), notes: Vec::new() };
    let mut from = 0;
    while let Some(figure) = figure(reader, &limits.title, from) {
        from = figure.place.end;
        if let Some(place) = limits.apply(reader, figure, default) {
            from = place.start;
            limits.title.replace_range(place, " ");
        }
    }
    limits.add_vehicle();
    limits
}

impl Limits<'_> {
    /// Makes a rule of a figure and the words beside it, and returns where they stand.
    fn apply(
        &mut self,
        reader: &Reader,
        figure: Figure<'_>,
        default: Currency,
    ) -> Option<Range<usize>> {
        let Figure { mut place, value, mut measure } = figure;
        let vocabulary = &reader.vocabulary;
        let before = ending(&self.title[..place.start], &vocabulary.bounds_before);
        let after = beginning(&self.title[place.end..], &vocabulary.bounds_after);
        let (least, most) = if let Some(upper) = self.upper_end(reader, &place, measure) {
            place.end = upper.place.end;
            let lead = ending(&self.title[..place.start], &[("between", ()), ("from", ())]);
            place.start = lead.map_or(place.start, |(start, ())| start);
            measure =
                if matches!(upper.measure, Measure::Money(_)) { upper.measure } else { measure };
            (Some(value.min(upper.value)), Some(value.max(upper.value)))
        } else {
            // "20V MAX" is a name.
            let is_name = |&(length, _): &(usize, &Bound)| {
                let phrase = self.title[place.end..][..length].trim();
                matches!(measure, Measure::Quantity(_)) && phrase == "max"
            };
            let after = after.filter(|after| !is_name(after));
            let bound = *before.map(|(_, bound)| bound).or(after.map(|(_, bound)| bound))?;
            place = before.map_or(place.start, |(start, _)| start)
                ..place.end + after.map_or(0, |(length, _)| length);
            ((bound == Bound::AtLeast).then_some(value), (bound == Bound::AtMost).then_some(value))
        };
        let said = self.title[place.clone()].trim().to_owned();
        let is_last =
            words(self.title[place.end..].split(',').next().unwrap_or_default()).next().is_none();
        match measure {
            Measure::Money(_) if least.or(most).is_none() => {
                self.notes.push(format!(
                    "\"{said}\" in the title sets no limit; send price_cents for one."
                ));
            }
            Measure::Money(currencies) => self.add_prices(&said, currencies, default, least, most),
            Measure::Quantity(Quantity { unit: None, .. })
                if is_last
                    && least.is_none()
                    && most >= Some(LEAST_BARE_BUDGET)
                    && !names_a_year(&said) =>
            {
                self.add_prices(&said, &[], default, None, most);
            }
            Measure::Quantity(quantity) => {
                let spec = self
                    .spec_for(reader, quantity, &place, &said)
                    .filter(|_| least.or(most).is_some())?;
                // A year is whole, so "after 2018" begins with 2019.
                let is_strict = spec.key.kind == SpecKind::Year
                    && ["after", "before", "newer", "older"]
                        .iter()
                        .any(|word| said.starts_with(word));
                let step = f64::from(u8::from(is_strict));
                let range = json!({
                    "min": least.map(|least| least + step),
                    "max": most.map(|most| most - step),
                    "unit": quantity.unit.map(|unit| unit.symbol),
                });
                self.add_spec(reader, spec, range, &said);
            }
        }
        Some(place)
    }

    /// The second figure of "$100-150" or "between 2018 and 2020".
    fn upper_end<'r>(
        &self,
        reader: &'r Reader,
        first: &Range<usize>,
        measure: Measure<'_>,
    ) -> Option<Figure<'r>> {
        let second = figure(reader, &self.title, first.end)?;
        let (before, link) =
            (&self.title[..first.start], self.title[first.end..second.place.start].trim());
        let is_range =
            matches!(link, "-" | "to") || (link == "and" && before.ends_with("between "));
        let is_money =
            [measure, second.measure].iter().any(|measure| matches!(measure, Measure::Money(_)));
        let is_year = |place: &Range<usize>| year(&self.title[place.clone()]).is_some();
        let are_years =
            is_year(first) && is_year(&second.place) && !words(before).any(|word| word == "for");
        (is_range && (is_money || are_years)).then_some(second)
    }

    fn add_prices(
        &mut self,
        said: &str,
        meant: &[Currency],
        default: Currency,
        least: Option<f64>,
        most: Option<f64>,
    ) {
        let in_force = self.demand.currency(default);
        let usual = in_force.unwrap_or(default);
        let currency = *meant.first().filter(|_| !meant.contains(&usual)).unwrap_or(&usual);
        let amount = |value: f64| {
            Amount((value * 10_f64.powi(currency.decimals() as i32)).round() as u64)
                .min(Amount::MAX)
        };
        for (rule, value) in [("price_min", least), ("price_max", most)] {
            let Some(amount) = value.map(amount) else { continue };
            let is_ceiling = rule == "price_max";
            let sent = if is_ceiling {
                self.demand.price_ceiling()
            } else {
                self.demand.constraints.rules.price_min
            };
            if sent.is_some() || in_force.is_some_and(|in_force| in_force != currency) {
                if sent != Some(amount) {
                    self.notes.push(format!(
                        "\"{said}\" in the title gives way to the price or currency that was sent."
                    ));
                }
                continue;
            }
            let demand = self.demand.to_mut();
            demand.price_currency = Some(currency);
            let rules = &mut demand.constraints.rules;
            *(if is_ceiling { &mut rules.price_max } else { &mut rules.price_min }) = Some(amount);
            self.notes.push(format!(
                "\"{said}\" in the title was read as {rule} {}.",
                currency.format(amount)
            ));
        }
    }

    /// The spec key that a quantity is about.
    fn spec_for<'r>(
        &self,
        reader: &'r Reader,
        quantity: Quantity,
        place: &Range<usize>,
        said: &str,
    ) -> Option<&'r Spec> {
        let before: Vec<_> = words(&self.title[..place.start]).collect();
        let context = before.iter().rev().take(CONTEXT_WORDS).copied().chain(words(said).take(1));
        let among = |list: &[String], word: &str| list.iter().any(|entry| entry == word);
        // "Within 20 miles" is about the way to the seller.
        let is_about_the_thing = |spec: &Spec| {
            !said.starts_with("within")
                && !context.clone().any(|word| among(&spec.key.not_near, word))
        };
        let is_cued = |spec: &Spec| {
            spec.key.cues.is_empty() || words(&self.title).any(|word| among(&spec.key.cues, word))
        };

        reader.specs.facts().filter(|spec| is_about_the_thing(spec) && is_cued(spec)).find(|spec| {
            match spec.key.kind {
                SpecKind::Year => quantity.unit.is_none() && names_a_year(said),
                SpecKind::Number if spec.key.sense == Sense::Covers => false,
                SpecKind::Number => quantity.unit.is_some() && spec.measure(quantity).is_some(),
                _ => false,
            }
        })
    }

    fn add_spec(&mut self, reader: &Reader, spec: &Spec, value: Value, said: &str) {
        let key = &spec.key.key;
        let is_same_fact = |(sent, value): (&String, &Value)| {
            !value.is_null() && reader.specs.get(sent).is_some_and(|sent| sent.fact == spec.fact)
        };
        if self.demand.constraints.rules.specs.iter().any(is_same_fact) {
            self.notes.push(format!(
                "\"{said}\" in the title gives way to the rule on {}.",
                spec.label()
            ));
        } else {
            self.demand.to_mut().constraints.rules.specs.insert(key.clone(), value);
            self.notes.push(format!("\"{said}\" in the title was read as a rule on specs.{key}."));
        }
    }

    /// Reads "for my 2018 Honda Civic" as the vehicle that the thing must fit.
    fn add_vehicle(&mut self) {
        const KEY: &str = "year_make_model";
        let Some((_, purpose)) = self.title.split_once(" for ") else { return };
        let purpose: Vec<_> = purpose.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        let is_vehicle = |vehicle: &&[&str]| year(vehicle[0]).is_some() && is_make(vehicle[1]);
        let Some(vehicle) = purpose.windows(3).find(is_vehicle).map(|vehicle| vehicle.join(" "))
        else {
            return;
        };
        if self.demand.constraints.rules.specs.get(KEY).is_none_or(Value::is_null) {
            self.notes
                .push(format!("\"{vehicle}\" in the title was read as a rule on specs.{KEY}."));
            self.demand.to_mut().constraints.rules.specs.insert(KEY.into(), vehicle.into());
        }
    }
}

/// "Before 2000" does, and "under 2000" is a price.
fn names_a_year(said: &str) -> bool {
    words(said).any(|word| year(word).is_some())
        && !words(said).any(|word| matches!(word, "under" | "below" | "budget" | "less"))
}

/// The first figure that starts at `from` or later.
fn figure<'r>(reader: &'r Reader, title: &str, from: usize) -> Option<Figure<'r>> {
    let currencies = &reader.vocabulary.currencies;
    let mut starts =
        title[from..].match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| from + at);
    starts.find_map(|start| {
        let sign = ending(&title[from..start], currencies);
        if sign.is_none() && title[..start].ends_with(|c: char| c.is_ascii_alphanumeric()) {
            return None;
        }
        let (value, length) = sum(&title[start..])?;
        let end = start + length;
        let (place, currencies) = match (sign, beginning(&title[end..], currencies)) {
            (Some((at, _)), Some((length, named))) => (from + at..end + length, named),
            (Some((at, sign)), None) => (from + at..end, sign),
            (None, Some((length, named))) => (start..end + length, named),
            (None, None) => {
                let (quantity, rest) = Quantity::scan(&title[start..])?;
                let (end, value) = match quantity.unit {
                    Some(_) => (title.len() - rest.len(), quantity.span.high),
                    None => (end, value),
                };
                return Some(Figure {
                    place: start..end,
                    value,
                    measure: Measure::Quantity(quantity),
                });
            }
        };
        Some(Figure { place, value, measure: Measure::Money(currencies) })
    })
}

/// The value and length of a sum such as `1,200.50`, `1.200,50`, `150 000` or `25k`.
fn sum(text: &str) -> Option<(f64, usize)> {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(text);
    let mut number = text[..end].to_owned();
    let is_grouped = end <= 3;
    while let Some(rest) = text[end..].strip_prefix([',', '.', ' ']) {
        let group = &rest[..digits(rest)];
        let is_spaced = text[end..].starts_with(' ');
        match group.len() {
            3 if is_grouped && !number.contains('.') && (!is_spaced || group.ends_with('0')) => {}
            1 | 2 if !is_spaced && !number.contains('.') => number.push('.'),
            _ => break,
        }
        number.push_str(group);
        end += 1 + group.len();
    }
    let thousands = beginning(&text[end..], &[("k", ()), ("grand", ())]);
    let (scale, length) = thousands.map_or((1.0, 0), |(length, ())| (1000.0, length));
    Some((number.parse::<f64>().ok()? * scale, end + length))
}

/// The phrase with which a text ends, spaces aside, and where it starts.
fn ending<'p, T>(text: &str, phrases: &'p [(&str, T)]) -> Option<(usize, &'p T)> {
    phrases.iter().find_map(|(phrase, meaning)| {
        let before = text.trim_end().strip_suffix(phrase)?;
        (!runs_into(before, phrase)).then_some((before.len(), meaning))
    })
}

/// The phrase with which a text begins, spaces aside, and where it ends.
fn beginning<'p, T>(text: &str, phrases: &'p [(&str, T)]) -> Option<(usize, &'p T)> {
    phrases.iter().find_map(|(phrase, meaning)| {
        let after = text.trim_start().strip_prefix(phrase)?;
        // The "$" of "rtx 4070 $500" belongs to the next number.
        let leads = phrase.len() < 4 && after.starts_with(|c: char| c.is_ascii_digit());
        (!leads && !runs_into(phrase, after)).then_some((text.len() - after.len(), meaning))
    })
}

fn runs_into(left: &str, right: &str) -> bool {
    left.ends_with(|c: char| c.is_ascii_alphabetic())
        && right.starts_with(|c: char| c.is_ascii_alphabetic())
}
