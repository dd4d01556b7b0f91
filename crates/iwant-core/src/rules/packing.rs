//! Facts as a row of numbers, for an index's column.

use super::area::Point;
use super::facts::{Facts, Stated};
use crate::measure::{Span, Unit};
use crate::name::Name;
use crate::{Amount, Category, Condition, Period};

/// In the first number: ten bits of currency, nine fields of three bits, then presence.
const SMALL_AT: usize = 10;
const OPTIONAL_AT: usize = SMALL_AT + 9 * 3;
/// In the number before a stated value: what follows, and above that the unit.
const HAS_FACT: u64 = 1;
const HAS_NAME: u64 = 2;
const HAS_LOW: u64 = 4;
const HAS_HIGH: u64 = 8;
const UNIT_AT: usize = 4;

impl Facts {
    /// All but the price as numbers. The first holds the small fields and says which others follow.
    pub fn pack(&self) -> Vec<u64> {
        let code = |position: Option<usize>| position.map_or(0, |position| position as u64 + 1);
        let flags = [self.in_stock, self.ships, self.pickup, self.unopened, self.warranty];
        let small = flags.map(|flag| code(flag.map(usize::from))).into_iter().chain([
            code(self.condition.map(|condition| condition as usize)),
            code(self.category.map(|category| category as usize)),
            u64::from(self.is_used) | u64::from(self.has_specs) << 1,
            code(self.period.map(|period| period as usize)),
        ]);
        let names = [self.brand, self.manufacturer, self.country, self.kind]
            .into_iter()
            .chain(self.possible_brands);
        let optional = [self.shipping, self.tax, self.available_in_days, self.return_window_days]
            .into_iter()
            .chain(names.map(|name| name.map(Name::number)))
            .chain([self.place.map(|it| it.lat.to_bits()), self.place.map(|it| it.lng.to_bits())]);

        let mut packed = Vec::with_capacity(4 + 3 * self.stated.len());
        packed.push(u64::from(self.currency));
        for (index, value) in small.enumerate() {
            packed[0] |= value << (SMALL_AT + 3 * index);
        }
        for (index, value) in optional.enumerate() {
            packed[0] |= u64::from(value.is_some()) << (OPTIONAL_AT + index);
            packed.extend(value);
        }
        let mut previous = None;
        for &(fact, Stated { name, span, unit }) in &self.stated {
            let parts = [
                (HAS_FACT, (previous.replace(fact) != Some(fact)).then_some(fact.number())),
                (HAS_NAME, name.map(Name::number)),
                (HAS_LOW, span.map(|span| span.low.to_bits())),
                (HAS_HIGH, span.filter(|it| it.high != it.low).map(|it| it.high.to_bits())),
            ];
            let present = parts.iter().filter(|(_, part)| part.is_some()).map(|(bit, _)| bit);
            packed.push(present.sum::<u64>() | unit.map_or(0, Unit::number) << UNIT_AT);
            packed.extend(parts.into_iter().filter_map(|(_, part)| part));
        }
        packed
    }

    /// Becomes the facts that were packed, reusing this value's memory. What is stated under spec
    /// keys and attributes is most of them, and is read only `in_full`.
    pub fn unpack(&mut self, price: Amount, mut packed: impl Iterator<Item = u64>, in_full: bool) {
        let head = packed.next().unwrap_or(0);
        let field = |index: usize| (head >> (SMALL_AT + 3 * index)) as usize & 7;
        let small = |index: usize| field(index).checked_sub(1);
        (self.price, self.currency) = (price, (head % (1 << SMALL_AT)) as u16);
        [self.in_stock, self.ships, self.pickup, self.unopened, self.warranty] =
            std::array::from_fn(|index| small(index).map(|flag| flag == 1));
        self.condition = small(5).and_then(|position| Condition::ALL.get(position).copied());
        self.category = small(6).and_then(|position| Category::ALL.get(position).copied());
        (self.is_used, self.has_specs) = (field(7) & 1 != 0, field(7) & 2 != 0);
        self.period = small(8).and_then(|position| Period::ALL.get(position).copied());

        let mut present = head >> OPTIONAL_AT << 1;
        let mut optional = || {
            present >>= 1;
            (present & 1 == 1).then(|| packed.next()).flatten()
        };
        [self.shipping, self.tax, self.available_in_days, self.return_window_days] =
            std::array::from_fn(|_| optional());
        [self.brand, self.manufacturer, self.country, self.kind] =
            std::array::from_fn(|_| optional().map(Name));
        self.possible_brands = std::array::from_fn(|_| optional().map(Name));
        let coordinates = optional().map(f64::from_bits).zip(optional().map(f64::from_bits));
        self.place = coordinates.map(|(lat, lng)| Point { lat, lng });

        self.stated.clear();
        let mut fact = Name::EMPTY;
        while in_full && let Some(head) = packed.next() {
            let mut next_if = |bit: u64| (head & bit != 0).then(|| packed.next()).flatten();
            fact = next_if(HAS_FACT).map_or(fact, Name);
            let name = next_if(HAS_NAME).map(Name);
            let (low, high) = (next_if(HAS_LOW).map(f64::from_bits), next_if(HAS_HIGH));
            let span = low.map(|low| Span { low, high: high.map_or(low, f64::from_bits) });
            self.stated.push((fact, Stated { name, span, unit: Unit::numbered(head >> UNIT_AT) }));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::rules::Specs;

    #[test]
    fn packing_loses_nothing() {
        let full = json!({
            "condition": "fair", "category": "other", "in_stock": true, "ships": false, "pickup": true,
            "unopened": false, "manufacturer_warranty": true, "shipping_cents": 0, "tax_cents": 7,
            "available_in_days": 3, "return_window_days": 30, "manufacturer": "Ash",
            "country_of_origin": "SK", "location": {"lat": -1.5, "lng": 2.5}, "mpn": "A-1", "price_period": "week",
            "specs": {"voltage": "12-24 V", "year_make_model": "2018 Honda Civic"},
            "attributes": {"color": "Red / Oak", "depth_cm": 4},
        });
        let mut unpacked = Facts::default();
        for mut listing in [full, json!({"brand": "Elm"})] {
            let required = json!({"source_id": "1", "title": "Saw", "price_cents": 9, "price_currency": "PLN"});
            listing.as_object_mut().unwrap().extend(required.as_object().unwrap().clone());
            let mut facts = Facts::of(&serde_json::from_value(listing).unwrap(), &Specs::default());
            facts.or_brand_from("oak saw");
            unpacked.unpack(Amount(9), facts.pack().into_iter(), true);
            assert_eq!(unpacked, facts);
        }
    }
}
