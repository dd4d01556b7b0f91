//! From a record to a listing.

use std::str::FromStr;

use iwant_core::text::excerpt;
use iwant_core::{Amount, Condition, Currency, JsonObject, Listing, Place, Sale, Stock};

use super::{Field, Record};
use crate::read::{Notes, Skip};
use crate::value::price::{self, Convention, Written};
use crate::value::{date, fold, html, words};
use crate::{Format, ReadOptions, SkipReason};

impl Record {
    pub(crate) fn to_listing(
        &self,
        format: Format,
        options: &ReadOptions,
        notes: &mut Notes,
    ) -> Result<Listing, Skip> {
        let listing = Reading { record: self, format, options, notes }.listing();
        listing.map_err(|skip| skip.with_id(self.get(Field::Id)))
    }
}

struct Reading<'a> {
    record: &'a Record,
    format: Format,
    options: &'a ReadOptions,
    notes: &'a mut Notes,
}

impl Reading<'_> {
    fn listing(&mut self) -> Result<Listing, Skip> {
        let record = self.record;
        if let Some(status) = record.all(Field::Status).find(|status| words::is_withheld(status)) {
            let message = format!("the shop does not publish it (its status is {status:?})");
            return Err(Skip::new(SkipReason::NotForSale, message));
        }
        let id = record.get(Field::Id).ok_or_else(|| Skip::missing(SkipReason::NoId, "id"))?;
        if words::is_rounded_by_spreadsheet(id) {
            let message =
                "a spreadsheet has rounded the id; format its column as text and export it again";
            return Err(Skip::new(SkipReason::InvalidValue, message));
        }
        let title =
            self.text(Field::Title).ok_or_else(|| Skip::missing(SkipReason::NoTitle, "title"))?;
        let (price, currency, sale) = self.prices()?;

        let mut listing = Listing::new(id, title, price, currency);
        listing.sale = sale;
        listing.shipping_cents = self.shipping(currency)?;
        listing.tax_cents =
            record.get(Field::TaxCents).map(price::whole_minor_units).transpose()?;
        self.describe(&mut listing);
        self.add_terms(&mut listing);
        Ok(listing)
    }

    fn describe(&mut self, listing: &mut Listing) {
        let record = self.record;
        let link = |field| record.get(field).map(|link| html::decode_entities(link).into_owned());
        (listing.url, listing.direct_url) = (link(Field::Url), link(Field::DirectUrl));
        for image in record.all(Field::Image).flat_map(links_in).take(100) {
            let image = html::decode_entities(image).into_owned();
            if !listing.images.contains(&image) {
                listing.images.push(image);
            }
        }
        listing.description = self.text(Field::Description);
        listing.brand = self.text(Field::Brand);
        listing.manufacturer = self.text(Field::Manufacturer);
        listing.mpn = self.text(Field::Mpn);
        listing.vertical = self.text(Field::Vertical);
        listing.gtin = record.all(Field::Gtin).find_map(words::gtin);
        if let (None, Some(barcode)) = (&listing.gtin, record.get(Field::Gtin)) {
            self.leave_out("barcode", barcode);
        }
        // A bare number is an entry in Google's taxonomy, which tells a buyer nothing.
        for kind in record.all(Field::ProductType).filter(|kind| kind.parse::<u64>().is_err()) {
            match kind.parse() {
                Ok(category) if self.format == Format::Plain => listing.category = Some(category),
                _ if listing.product_type.is_none() => {
                    listing.product_type = Some(html::to_text(kind));
                }
                _ => {}
            }
        }
        let facts =
            record.all(Field::Facts).flat_map(|facts| facts.split(',')).filter_map(named_fact);
        let attributes =
            record.attributes.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        listing.attributes = attributes
            .chain(facts)
            .map(|(key, value)| (html::to_text(key), html::to_text(value).into()))
            .collect::<JsonObject>();

        // Google asks for the condition only of what is not new.
        let word =
            record.get(Field::Condition).or((self.format == Format::Google).then_some("new"));
        listing.condition = record.all(Field::Condition).filter_map(words::condition).min();
        listing.condition = listing.condition.or(word.and_then(words::condition));
        if let Some(word) = word.filter(|word| fold(word) != "unknown") {
            if listing.condition.is_none() {
                self.leave_out("condition", word);
            }
            if listing.condition != Some(Condition::New) && word.parse::<Condition>().is_err() {
                listing.attributes.insert("condition".to_owned(), word.into());
            }
        }
    }

    fn add_terms(&mut self, listing: &mut Listing) {
        listing.mode = self.parsed(Field::Mode, "mode");
        listing.ships = self.read(Field::Ships, "ships", words::flag);
        listing.pickup = self.read(Field::Pickup, "pickup", words::flag);
        listing.unopened = self.read(Field::Unopened, "unopened", words::flag);
        listing.manufacturer_warranty = self.read(Field::Warranty, "warranty", words::flag);
        listing.available_in_days = self.parsed(Field::AvailableInDays, "days to delivery");
        listing.return_window_days = self.parsed(Field::ReturnDays, "days for returns");
        listing.country_of_origin = self.text(Field::Origin);
        listing.seller = self.record.get(Field::Seller).map(str::to_owned);
        listing.seller_trust = self.decimal(Field::SellerTrust, "seller's trust");
        let mut place = Place::default();
        place.text = self.text(Field::Place);
        (place.lat, place.lng) = (
            self.decimal(Field::Latitude, "latitude"),
            self.decimal(Field::Longitude, "longitude"),
        );
        listing.location = Some(place).filter(|place| *place != Place::default());
        let ships_at_once = self.format == Format::Heureka && listing.available_in_days == Some(0);
        listing.in_stock = match self.stock() {
            Some(Stock::In) => Some(true),
            Some(Stock::Out) => Some(false),
            Some(Stock::Unknown) | None => ships_at_once.then_some(true),
        };
    }

    fn stock(&mut self) -> Option<Stock> {
        let record = self.record;
        let is_out = |word| words::stock(word) == Some(Stock::Out);
        if record.all(Field::Stock).chain(record.all(Field::Status)).any(is_out) {
            return Some(Stock::Out);
        }
        let stated = record.all(Field::Stock).find_map(words::stock);
        stated
            .or_else(|| self.read(Field::Stock, "availability", words::stock))
            .or_else(|| self.read(Field::Quantity, "quantity", words::stock))
    }

    /// The regular price, its currency, and the sale that may take its place.
    fn prices(&self) -> Result<(Amount, Currency, Option<Sale>), Skip> {
        let record = self.record;
        let convention = self.convention()?;
        let regular = match (record.written(Field::Price), record.get(Field::PriceCents)) {
            (_, Some(cents)) => {
                let currency =
                    convention.stated.or(convention.default).ok_or_else(price::no_currency)?;
                Some((price::whole_minor_units(cents)?, currency))
            }
            (price, None) => price.map(|price| convention.read(price)).transpose()?,
        };
        let convention = Convention {
            stated: regular.map(|(_, currency)| currency).or(convention.stated),
            ..convention
        };
        let reduced =
            record.written(Field::SalePrice).map(|price| convention.read(price)).transpose()?;
        let is_dated = [Field::SaleDates, Field::SaleFrom, Field::SaleUntil]
            .iter()
            .any(|&it| record.get(it).is_some());
        // Many feeds write a sale price of zero for no sale.
        match (regular, reduced.filter(|(price, _)| price.0 > 0)) {
            (Some((regular, currency)), Some((reduced, _))) if reduced < regular => {
                Ok((regular, currency, Some(self.dated(Sale::new(reduced, regular))?)))
            }
            (Some((price, currency)), _) => Ok((price, currency, None)),
            // With dates, it would leave the price outside them unknown.
            (None, Some((price, currency))) if !is_dated => Ok((price, currency, None)),
            (None, _) => Err(Skip::missing(SkipReason::NoPrice, "price")),
        }
    }

    fn convention(&self) -> Result<Convention, Skip> {
        let (default, decimal) = (self.options.currency, self.options.decimal);
        let Some(word) = self.record.get(Field::Currency) else {
            return Ok(Convention { stated: None, default, decimal });
        };
        let candidates = price::currencies_of(word);
        let stated = match candidates.as_slice() {
            [only] => Some(*only),
            _ => default.filter(|given| candidates.contains(given)),
        };
        let word = excerpt(word, 20);
        match stated {
            Some(_) => Ok(Convention { stated, default, decimal }),
            None if candidates.is_empty() => Err(Skip::new(
                SkipReason::InvalidValue,
                format_args!("{word:?} is not a currency code such as USD or EUR"),
            )),
            None => Err(Skip::new(
                SkipReason::NoCurrency,
                format_args!(
                    "several currencies use the sign {word:?}; name the right one with --currency"
                ),
            )),
        }
    }

    fn dated(&self, mut sale: Sale) -> Result<Sale, Skip> {
        let part = |field| self.record.get(field).unwrap_or_default();
        let (from, until) = match self.record.get(Field::SaleDates) {
            Some(range) => date::ends_of(range)?,
            None => (part(Field::SaleFrom), part(Field::SaleUntil)),
        };
        sale.from = (!from.is_empty()).then(|| date::start(from)).transpose()?;
        sale.until = (!until.is_empty()).then(|| date::end(until)).transpose()?;
        Ok(sale)
    }

    /// The cheapest rate to the buyers' country. No rate means unknown, never free.
    fn shipping(&mut self, currency: Currency) -> Result<Option<Amount>, Skip> {
        let record = self.record;
        if let Some(cents) = record.get(Field::ShippingCents) {
            return price::whole_minor_units(cents).map(Some);
        }
        let mut countries =
            record.rates.iter().map(|rate| rate.country.as_str()).filter(|it| !it.is_empty());
        let country = match (self.options.country.as_deref(), countries.next()) {
            (Some(given), _) => given,
            (None, Some(first)) if countries.any(|other| !other.eq_ignore_ascii_case(first)) => {
                self.notes.add("countries", || {
                    "shipping costs to several countries were left out; name your buyers' with --country".to_owned()
                });
                return Ok(None);
            }
            (None, only) => only.unwrap_or_default(),
        };
        let convention =
            Convention { stated: Some(currency), default: None, decimal: self.options.decimal };
        let mut costs = Vec::new();
        for rate in record
            .rates
            .iter()
            .filter(|it| it.country.is_empty() || it.country.eq_ignore_ascii_case(country))
        {
            match convention.read(Written { text: &rate.price, is_number: false }) {
                Ok((cost, _)) => costs.push(cost),
                Err(skip) if skip.reason == SkipReason::AmbiguousPrice => return Err(skip),
                Err(_) if matches!(fold(&rate.price).as_str(), "free" | "freeshipping") => {
                    costs.push(Amount(0));
                }
                Err(_) => self.leave_out("shipping cost", &rate.price),
            }
        }
        Ok(costs.into_iter().min())
    }

    fn text(&self, field: Field) -> Option<String> {
        self.record.all(field).map(html::to_text).find(|text| !text.trim().is_empty())
    }

    fn parsed<T: FromStr>(&mut self, field: Field, label: &'static str) -> Option<T> {
        self.read(field, label, |text| text.strip_suffix(".0").unwrap_or(text).parse().ok())
    }

    fn decimal(&mut self, field: Field, label: &'static str) -> Option<f64> {
        self.read(field, label, |text| {
            text.replace(',', ".").parse().ok().filter(|it: &f64| it.is_finite())
        })
    }

    /// An optional value that cannot be read costs the listing only that value.
    fn read<T>(
        &mut self,
        field: Field,
        label: &'static str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let text = self.record.get(field)?;
        let value = read(text);
        if value.is_none() {
            self.leave_out(label, text);
        }
        value
    }

    fn leave_out(&mut self, label: &'static str, text: &str) {
        let id = self.record.get(Field::Id).unwrap_or_default();
        self.notes.add(label, || {
            let (text, id) = (excerpt(text, 40), excerpt(id, 60));
            format!("{label}: values such as {text:?} (id {id}) are not understood, and count as unknown")
        });
    }
}

/// The links in a list. A comma or space can be part of a link, so it parts two only before the
/// start of another.
fn links_in(list: &str) -> Vec<&str> {
    let is_separator = |c: char| matches!(c, ',' | ';' | '|') || c.is_whitespace();
    let (mut links, mut start) = (Vec::new(), 0);
    for (place, separator) in list.match_indices(is_separator) {
        let rest = &list[place + separator.len()..];
        let follows_comma = separator == " " && list[..place].ends_with(',');
        if follows_comma
            || separator == "|"
            || ["http://", "https://", "/"].iter().any(|it| rest.starts_with(it))
        {
            links.push(&list[start..place]);
            start = place;
        }
    }
    links.push(&list[start..]);
    links
        .into_iter()
        .map(|link| link.trim_matches(is_separator))
        .filter(|link| !link.is_empty())
        .collect()
}

/// Google's `section:name:value`.
fn named_fact(fact: &str) -> Option<(&str, &str)> {
    let mut parts = fact.rsplit(':').map(str::trim);
    parts.next().zip(parts.next()).map(|(value, name)| (name, value))
}
