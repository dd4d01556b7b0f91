//! All that rules need to know about a listing.

use serde_json::Value;

use super::area::Point;
use super::attribute::Attribute;
use super::check::rent_for;
use super::specs::Specs;
use crate::measure::{Quantity, Span, Unit};
use crate::name::Name;
use crate::{Amount, Category, Condition, Listing, Mode, Period};

/// Values under spec keys and attributes that are kept for one listing.
const MOST_STATED: usize = 1000;

/// One thing that a listing says under a spec key or an attribute: a name, a span, or both.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stated {
    /// A word, code or vehicle.
    pub name: Option<Name>,
    /// A number or range.
    pub span: Option<Span>,
    /// The span's unit. Under a spec key there is none, and spans are in base units.
    pub unit: Option<&'static Unit>,
}

impl Stated {
    /// A name alone.
    pub fn name(name: Name) -> Self {
        Self { name: Some(name), span: None, unit: None }
    }

    /// A span alone.
    pub fn span(span: Span) -> Self {
        Quantity::from(span).into()
    }

    pub(super) fn quantity(self) -> Option<Quantity> {
        Some(Quantity { span: self.span?, unit: self.unit })
    }
}

impl From<Quantity> for Stated {
    fn from(Quantity { span, unit }: Quantity) -> Self {
        Self { name: None, span: Some(span), unit }
    }
}

/// A listing reduced to what rules are about. It is small enough for an index's column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub(super) price: Amount,
    /// The ISO 4217 number.
    pub(super) currency: u16,
    pub(super) period: Option<Period>,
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
    pub(super) kind: Option<Name>,
    /// Always [blurred](Point::blurred).
    pub(super) place: Option<Point>,
    /// Where no brand is stated: what it would be if the title's first words were the brand.
    pub(super) possible_brands: [Option<Name>; 3],
    /// Whether anything is known under a spec key.
    pub(super) has_specs: bool,
    pub(super) stated: Vec<(Name, Stated)>,
}

impl Facts {
    /// The towns, regions and countries that a listing lies in.
    pub(super) const PLACE: Name = Name::reserved(1);
    /// Stated if the listing names its town.
    pub(super) const TOWN: Name = Name::reserved(2);
    /// The places that its title names.
    pub(super) const PLACE_IN_TITLE: Name = Name::reserved(3);
    pub(super) const FIRST_SIZE: u64 = 16;
    const FIRST_SPEC: u64 = 128;

    pub(super) fn spec(position: usize) -> Name {
        Name::reserved(Self::FIRST_SPEC + position as u64)
    }

    /// What a listing's structured fields say.
    pub fn of(listing: &Listing, specs: &Specs) -> Self {
        let name = |field: &Option<String>, attribute: &str, read: fn(&str) -> Name| {
            let attribute = || listing.attributes.get(attribute).and_then(Value::as_str);
            field.as_deref().or_else(attribute).map(read).filter(|&name| name != Name::EMPTY)
        };
        let coordinates = listing.location.as_ref().and_then(|place| place.lat.zip(place.lng));
        let mut facts = Self {
            price: listing.price_cents,
            currency: listing.price_currency.numeric(),
            period: listing.price_period,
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
            place: coordinates.map(|(lat, lng)| Point { lat, lng }.blurred()),
            ..Self::default()
        };
        let mpn = listing.mpn.as_ref().map(|mpn| ("mpn".to_owned(), Value::from(mpn.as_str())));
        let others =
            listing.attributes.iter().chain(mpn.as_ref().map(|(name, value)| (name, value)));
        let read = |(name, value): (&String, _)| specs.read(name, value, listing.price_currency);
        facts.stated = listing.specs.iter().flat_map(read).take(MOST_STATED).collect();
        let from_specs = facts.stated.len();
        for (fact, stated) in others.flat_map(read).take(MOST_STATED - from_specs) {
            if !facts.stated[..from_specs].iter().any(|(known, _)| *known == fact) {
                facts.stated.push((fact, stated));
            }
        }
        facts.has_specs = !facts.stated.is_empty();
        for (key, value) in listing.specs.iter().chain(&listing.attributes) {
            facts.or_attribute(&Attribute::named(key), value);
        }
        facts
    }

    /// Whether anything is known under a spec key.
    pub fn has_specs(&self) -> bool {
        self.has_specs
    }

    /// Whether the listing is known to be out of stock.
    pub fn is_sold_out(&self) -> bool {
        self.in_stock == Some(false)
    }

    /// The price in force.
    pub fn price(&self) -> Amount {
        self.price
    }

    /// The ISO 4217 number of the price's currency.
    pub fn currency_number(&self) -> u16 {
        self.currency
    }

    /// Where the listing is, to about a kilometre.
    pub fn place(&self) -> Option<Point> {
        self.place
    }

    /// What is stated under a [spec](super::Spec::fact) or an [attribute](Attribute::fact).
    pub fn stated(&self, fact: Name) -> impl Iterator<Item = Stated> + Clone {
        self.stated.iter().filter(move |(known, _)| *known == fact).map(|&(_, stated)| stated)
    }

    /// The price for so long, if it is a rent, and else as it is.
    pub(super) fn price_for(&self, period: Period) -> u64 {
        rent_for(self.price.0, self.period.unwrap_or(period), period)
    }

    pub(super) fn known_total(&self) -> u64 {
        let extras = self.shipping.into_iter().chain(self.tax);
        extras.fold(self.price.0, u64::saturating_add)
    }
}

/// For a reader of text, which adds what the fields leave open.
impl Facts {
    /// Adds what `read` finds under a spec key, unless that is known already.
    pub fn or_spec<I: IntoIterator<Item = Stated>>(
        &mut self,
        fact: Name,
        read: impl FnOnce() -> I,
    ) {
        let before = self.stated.len();
        self.or_state(fact, read);
        self.has_specs |= self.stated.len() > before;
    }

    /// Adds an attribute's value, unless it has one already.
    pub fn or_attribute(&mut self, attribute: &Attribute, value: &Value) {
        self.or_state(attribute.fact(), || {
            let mut stated = Vec::new();
            attribute.state(value, &mut stated);
            stated
        });
    }

    /// Adds what `read` finds, unless the fact is known already.
    pub fn or_state<I: IntoIterator<Item = Stated>>(
        &mut self,
        fact: Name,
        read: impl FnOnce() -> I,
    ) {
        if self.stated(fact).next().is_none() {
            let room = MOST_STATED.saturating_sub(self.stated.len());
            self.stated.extend(read().into_iter().take(room).map(|stated| (fact, stated)));
        }
    }

    /// Takes the first words of a folded title as what the brand may be, unless one is stated.
    pub fn or_brand_from(&mut self, title: &str) {
        if self.brand.is_none() {
            let mut names = Name::EMPTY.beginnings(title);
            self.possible_brands = std::array::from_fn(|_| names.next());
        }
    }

    /// Says what kind of thing the listing is filed under.
    pub fn set_kind(&mut self, kind: &str) {
        self.kind = Some(Name::of(kind));
    }

    /// Says that a thing such as a flat cannot be shipped, unless the listing says that it can.
    pub fn or_immovable(&mut self) {
        self.ships.get_or_insert(false);
    }

    /// Places a listing under the names that an [`Area`](super::Area) may have, and at the middle
    /// of its town unless it has coordinates.
    pub fn place_in(&mut self, names: &[Name], names_its_town: bool, centre: Option<Point>) {
        self.place = self.place.or(centre.map(Point::blurred));
        self.stated.extend(names.iter().map(|&name| (Self::PLACE, Stated::name(name))));
        self.stated.extend(names_its_town.then_some((Self::TOWN, Stated::name(Name::EMPTY))));
    }

    /// Notes a place that the title names. A Want that names it too never rules the listing out.
    pub fn note_place_in_title(&mut self, name: Name) {
        self.stated.push((Self::PLACE_IN_TITLE, Stated::name(name)));
    }
}
