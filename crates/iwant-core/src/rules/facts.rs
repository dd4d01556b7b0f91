//! All that rules need to know about a listing.

use serde_json::Value;

use super::fold::Name;
use super::quantity::Span;
use super::specs::Specs;
use crate::{Amount, Category, Condition, Listing, Mode};

/// Facts under spec keys that are kept for one listing.
const SPEC_FACTS: usize = 1000;

/// One thing that a listing says under a spec key: a name, a span, or a name with a span.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stated {
    /// A word, code or vehicle.
    pub name: Option<Name>,
    /// A number or range in base units.
    pub span: Option<Span>,
}

impl Stated {
    /// A name alone.
    pub fn name(name: Name) -> Self {
        Self { name: Some(name), span: None }
    }

    /// A span alone.
    pub fn span(span: Span) -> Self {
        Self { name: None, span: Some(span) }
    }
}

/// A listing reduced to what rules are about. It is small enough for an index's column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub(super) price: Amount,
    /// The ISO 4217 number.
    pub(super) currency: u16,
    pub(super) is_used: bool,
    pub(super) condition: Option<Condition>,
    pub(super) category: Option<Category>,
    pub(super) in_stock: Option<bool>,
    pub(super) ships: Option<bool>,
    pub(super) pickup: Option<bool>,
    pub(super) unopened: Option<bool>,
    pub(super) warranty: Option<bool>,
    pub(super) shipping: Option<u64>,
    pub(super) tax: Option<u64>,
    pub(super) available_in_days: Option<u64>,
    pub(super) return_window_days: Option<u64>,
    pub(super) brand: Option<Name>,
    pub(super) manufacturer: Option<Name>,
    pub(super) country: Option<Name>,
    /// Latitude and longitude.
    pub(super) place: Option<(f64, f64)>,
    /// Where no brand is stated: what it would be if the title's first words were the brand.
    pub(super) possible_brands: [Option<Name>; 3],
    pub(super) specs: Vec<(u16, Stated)>,
}

impl Facts {
    /// What a listing's structured fields say.
    pub fn of(listing: &Listing, specs: &Specs) -> Self {
        let name = |field: &Option<String>, attribute: &str, read: fn(&str) -> Name| {
            let attribute = || listing.attributes.get(attribute).and_then(Value::as_str);
            field.as_deref().or_else(attribute).map(read).filter(|&name| name != Name::EMPTY)
        };
        let mut facts = Self {
            price: listing.price_cents,
            currency: listing.price_currency.numeric(),
            is_used: listing.effective_mode() == Mode::Used,
            condition: listing.condition,
            category: listing.category,
            in_stock: listing.in_stock,
            ships: listing.ships,
            pickup: listing.pickup,
            unopened: listing.unopened,
            warranty: listing.manufacturer_warranty,
            shipping: listing.shipping_cents.map(|amount| amount.0),
            tax: listing.tax_cents.map(|amount| amount.0),
            available_in_days: listing.available_in_days.map(u64::from),
            return_window_days: listing.return_window_days.map(u64::from),
            brand: name(&listing.brand, "brand", Name::of),
            manufacturer: name(&listing.manufacturer, "manufacturer", Name::of),
            country: name(&listing.country_of_origin, "country_of_origin", Name::of_country),
            place: listing.location.as_ref().and_then(|place| place.lat.zip(place.lng)),
            ..Self::default()
        };
        let mpn = listing.mpn.as_ref().map(|mpn| ("mpn".to_owned(), Value::from(mpn.as_str())));
        let others =
            listing.attributes.iter().chain(mpn.as_ref().map(|(name, value)| (name, value)));
        let read = |(name, value): (&String, _)| specs.read(name, value, listing.price_currency);
        facts.specs = listing.specs.iter().flat_map(read).take(SPEC_FACTS).collect();
        let from_specs = facts.specs.len();
        for (fact, stated) in others.flat_map(read).take(SPEC_FACTS - from_specs) {
            if !facts.specs[..from_specs].iter().any(|(known, _)| *known == fact) {
                facts.specs.push((fact, stated));
            }
        }
        facts
    }

    /// Whether anything is known under a spec key.
    #[doc(hidden)]
    pub fn has_specs(&self) -> bool {
        !self.specs.is_empty()
    }

    pub(super) fn stated(&self, fact: u16) -> impl Iterator<Item = Stated> + Clone {
        self.specs.iter().filter(move |(known, _)| *known == fact).map(|&(_, stated)| stated)
    }

    pub(super) fn known_total(&self) -> u64 {
        self.price
            .0
            .saturating_add(self.shipping.unwrap_or(0))
            .saturating_add(self.tax.unwrap_or(0))
    }
}

/// For the reader of text, and for indexes.
#[doc(hidden)]
impl Facts {
    /// Adds what `read` finds, unless the fact is known already.
    pub fn or_state<I: IntoIterator<Item = Stated>>(
        &mut self,
        fact: u16,
        read: impl FnOnce() -> I,
    ) {
        if self.stated(fact).next().is_none() {
            let room = SPEC_FACTS - self.specs.len();
            self.specs.extend(read().into_iter().take(room).map(|stated| (fact, stated)));
        }
    }

    /// Takes the first words of a folded title as what the brand may be, unless one is stated.
    pub fn or_brand_from(&mut self, title: &str) {
        if self.brand.is_none() {
            let mut names = Name::EMPTY.beginnings(title);
            self.possible_brands = std::array::from_fn(|_| names.next());
        }
    }

    /// All but the price as numbers. The first holds the small fields and says which others follow.
    pub fn pack(&self) -> Vec<u64> {
        let code = |position: Option<usize>| position.map_or(0, |position| position as u64 + 1);
        let flags = [self.in_stock, self.ships, self.pickup, self.unopened, self.warranty];
        let small = flags.map(|flag| code(flag.map(usize::from))).into_iter().chain([
            code(self.condition.map(|condition| condition as usize)),
            code(self.category.map(|category| category as usize)),
            self.is_used.into(),
        ]);
        let names =
            [self.brand, self.manufacturer, self.country].into_iter().chain(self.possible_brands);
        let optional = [self.shipping, self.tax, self.available_in_days, self.return_window_days]
            .into_iter()
            .chain(names.map(|name| name.map(Name::number)))
            .chain([
                self.place.map(|place| place.0.to_bits()),
                self.place.map(|place| place.1.to_bits()),
            ]);

        let mut packed = vec![u64::from(self.currency)];
        for (index, value) in small.enumerate() {
            packed[0] |= value << (SMALL_AT + 3 * index);
        }
        for (index, value) in optional.enumerate() {
            packed[0] |= u64::from(value.is_some()) << (OPTIONAL_AT + index);
            packed.extend(value);
        }
        for (fact, Stated { name, span }) in &self.specs {
            packed.push(
                u64::from(*fact) << 2 | u64::from(name.is_some()) << 1 | u64::from(span.is_some()),
            );
            packed.extend(name.map(Name::number));
            packed.extend(span.iter().flat_map(|span| [span.low.to_bits(), span.high.to_bits()]));
        }
        packed
    }

    /// Becomes the facts that were packed, reusing this value's memory.
    pub fn unpack(&mut self, price: Amount, mut packed: impl Iterator<Item = u64>) {
        let head = packed.next().unwrap_or(0);
        let small = |index: usize| ((head >> (SMALL_AT + 3 * index)) as usize & 7).checked_sub(1);
        (self.price, self.currency) = (price, (head % (1 << SMALL_AT)) as u16);
        [self.in_stock, self.ships, self.pickup, self.unopened, self.warranty] =
            std::array::from_fn(|index| small(index).map(|flag| flag == 1));
        self.condition = small(5).and_then(|position| Condition::ALL.get(position).copied());
        self.category = small(6).and_then(|position| Category::ALL.get(position).copied());
        self.is_used = small(7).is_some();

        let mut present = head >> OPTIONAL_AT << 1;
        let mut optional = || {
            present >>= 1;
            (present & 1 == 1).then(|| packed.next()).flatten()
        };
        [self.shipping, self.tax, self.available_in_days, self.return_window_days] =
            std::array::from_fn(|_| optional());
        [self.brand, self.manufacturer, self.country] =
            std::array::from_fn(|_| optional().map(Name));
        self.possible_brands = std::array::from_fn(|_| optional().map(Name));
        self.place = optional().map(f64::from_bits).zip(optional().map(f64::from_bits));

        self.specs.clear();
        while let Some(head) = packed.next() {
            let mut next_if = |bit: u64| (head & bit != 0).then(|| packed.next()).flatten();
            let name = next_if(2).map(Name);
            let ends = next_if(1).map(f64::from_bits).zip(next_if(1).map(f64::from_bits));
            let span = ends.map(|(low, high)| Span { low, high });
            self.specs.push(((head >> 2) as u16, Stated { name, span }));
        }
    }
}

/// In the first packed number: ten bits of currency, eight fields of three bits, then presence.
const SMALL_AT: usize = 10;
const OPTIONAL_AT: usize = SMALL_AT + 8 * 3;

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn packing_loses_nothing() {
        let full = json!({
            "condition": "fair", "category": "other", "in_stock": true, "ships": false, "pickup": true,
            "unopened": false, "manufacturer_warranty": true, "shipping_cents": 0, "tax_cents": 7,
            "available_in_days": 3, "return_window_days": 30, "manufacturer": "Ash",
            "country_of_origin": "SK", "location": {"lat": -1.5, "lng": 2.5}, "mpn": "A-1",
            "specs": {"voltage": "12-24 V", "year_make_model": "2018 Honda Civic"},
        });
        let mut unpacked = Facts::default();
        for mut listing in [full, json!({"brand": "Elm"})] {
            let required = json!({"source_id": "1", "title": "Saw", "price_cents": 9, "price_currency": "PLN"});
            listing.as_object_mut().unwrap().extend(required.as_object().unwrap().clone());
            let mut facts = Facts::of(&serde_json::from_value(listing).unwrap(), &Specs::default());
            facts.or_brand_from("oak saw");
            unpacked.unpack(Amount(9), facts.pack().into_iter());
            assert_eq!(unpacked, facts);
        }
    }
}
