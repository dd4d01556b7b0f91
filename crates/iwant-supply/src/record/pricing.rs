//! What a record's buyer pays.

use iwant_core::text::excerpt;
use iwant_core::{Amount, Currency, Listing, Period, Sale};

use super::listing::Reading;
use super::{Entry, Field};
use crate::SkipReason;
use crate::skip::Skip;
use crate::value::date::{self, End};
use crate::value::price::{self, Convention, Written};
use crate::value::{bare, is_some_amount, period, standing, words};

/// Where Google's instalments are an offer beside the full price, and not what follows it.
const FULL_PRICE_CURRENCIES: [&str; 6] = ["BRL", "MXN", "ARS", "CLP", "COP", "PEN"];
const FREE: [&str; 8] = [
    "free",
    "freeshipping",
    "gratis",
    "gratuit",
    "kostenlos",
    "zdarma",
    "бесплатно",
    "zuverschenken",
];

/// A price, with what settles the reading of the record's other amounts.
#[derive(Clone, Copy)]
struct Charge {
    amount: Amount,
    currency: Currency,
    period: Option<Period>,
    convention: Convention,
}

impl Reading<'_> {
    /// The listing with its price, sale, shipping and tax.
    pub(super) fn priced(&mut self, id: &str, title: String) -> Result<Listing, Skip> {
        let record = self.record;
        if record.has(Field::PriceVaries) {
            let message = "it has only a starting price, which bids or the buyer's choices raise";
            return Err(Skip::new(SkipReason::NoPrice, message));
        }
        let entry = self.price_entry()?;
        let mut charge = self.charge(entry)?;
        charge.amount = self.with_surcharge(&charge)?;
        let further = self.further_payments(&charge)?;
        let mut sale = self.sale(&charge, entry)?;
        if let Some(sale) = &mut sale {
            sale.price_cents.0 += further;
            sale.regular_price_cents.0 += further;
        }
        let amount = Amount(charge.amount.0 + further);
        if amount.0 == 0 && !self.options.giveaways {
            let message =
                "its price is 0, which shops write for none; if it is given away, add --giveaways";
            return Err(Skip::new(SkipReason::NoPrice, message));
        }
        let mut listing = Listing::new(id, title, amount, charge.currency);
        (listing.sale, listing.price_period) = (sale, charge.period);
        listing.shipping_cents = self.shipping(charge.currency)?;
        listing.tax_cents =
            record.get(Field::TaxCents).map(price::whole_minor_units).transpose()?;
        Ok(listing)
    }

    /// The value that is the price, before any sale.
    fn price_entry(&self) -> Result<&Entry, Skip> {
        let record = self.record;
        if let Some(entry) = record.entry(Field::PriceOrCents) {
            let advice = "say which with --map price_cents={} or --map price={}";
            return Err(self.doubt(entry, "may be cents or whole units", advice));
        }
        let first_of = |fields: &[Field]| fields.iter().find_map(|field| record.entry(*field));
        let is_reduced = record.get(Field::SalePrice).is_some_and(is_some_amount);
        let once = (record.entry(Field::RegularPrice).filter(|_| is_reduced))
            .or_else(|| {
                first_of(&[Field::PriceCents, Field::CurrentPrice, Field::GrossPrice, Field::Price])
            })
            .or_else(|| first_of(&[Field::RegularPrice, Field::ListPrice]));
        let rent = record
            .entries
            .iter()
            .find(|it| matches!(it.field, Field::Rent(_)) && is_some_amount(&it.text));
        // With dates, a sale price alone would leave the price outside them unknown.
        let is_dated = first_of(&[Field::SaleDates, Field::SaleFrom, Field::SaleUntil]).is_some();
        let is_off = record.get(Field::OnSale).and_then(words::flag) == Some(false);
        let reduced = record.entry(Field::SalePrice).filter(|_| is_reduced && !is_dated && !is_off);
        match (once, rent, record.entry(Field::NetPrice)) {
            (Some(once), Some(rent), _) if is_some_amount(&once.text) => Err(self.doubt(
                rent,
                "is paid again and again, so the price beside it may be only a first payment",
                "if that price is all that the buyer pays, add --ignore {}",
            )),
            (_, Some(entry), _) | (Some(entry), ..) => Ok(entry),
            (None, None, Some(net)) if is_some_amount(&net.text) => Err(self.doubt(
                net,
                "is a price without tax",
                "export the prices with tax, or if your buyers pay none add --map price={}",
            )),
            _ => reduced.ok_or_else(|| Skip::missing(SkipReason::NoPrice, "price")),
        }
    }

    fn charge(&self, entry: &Entry) -> Result<Charge, Skip> {
        let convention = self.convention()?;
        let (text, written_period) =
            period::split(&entry.text).map_or((&*entry.text, None), |(a, b)| (a, Some(b)));
        let (amount, currency) = match entry.field {
            Field::PriceCents => {
                let currency =
                    convention.stated.or(convention.default).ok_or_else(price::no_currency)?;
                (price::whole_minor_units(text)?, currency)
            }
            _ if !is_some_amount(text) && FREE.contains(&bare(text).as_str()) => {
                convention.read("0".into())?
            }
            _ => convention.read(Written { text, ..entry.written() })?,
        };
        let stated_period = self.record.entry(Field::Period).map(|entry| {
            period::named(&entry.text)
                .ok_or_else(|| self.unknown_word(entry, "hour, day, week, month or year"))
        });
        let period = match (written_period.or(stated_period.transpose()?), entry.field) {
            (None, Field::Rent(period)) => period,
            (period, _) => period,
        };
        Ok(Charge {
            amount,
            currency,
            period,
            convention: Convention { stated: Some(currency), ..convention },
        })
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
        let word = || excerpt(word, 20);
        match stated {
            Some(_) => Ok(Convention { stated, default, decimal }),
            None if candidates.is_empty() => Err(Skip::new(
                SkipReason::InvalidValue,
                format_args!("{:?} is not a currency code such as USD or EUR", word()),
            )),
            None => Err(Skip::new(
                SkipReason::NoCurrency,
                format_args!(
                    "several currencies use the sign {:?}; name the right one with --currency",
                    word()
                ),
            )),
        }
    }

    /// Reads a further amount. One that is no amount stops the import, since the price would be wrong without it.
    fn amount(&self, charge: &Charge, entry: &Entry, text: &str) -> Result<Amount, Skip> {
        let text = period::split(text).map_or(text, |(price, _)| price);
        match charge.convention.read(Written { text, ..entry.written() }) {
            Ok((amount, _)) => Ok(amount),
            Err(skip) if skip.reason == SkipReason::AmbiguousPrice => Err(skip),
            Err(_) => Err(self.doubt(
                entry,
                &format!("is not an amount in {}", charge.currency),
                "correct it, or if the column decides nothing add --ignore {}",
            )),
        }
    }

    fn with_surcharge(&self, charge: &Charge) -> Result<Amount, Skip> {
        let surcharge = self.record.entry(Field::Surcharge);
        surcharge.map_or(Ok(charge.amount), |entry| {
            self.changed_by(charge, entry, entry.text.starts_with('-'))
        })
    }

    /// The price with an amount, or with `%` a share of it, added or taken off.
    fn changed_by(&self, charge: &Charge, entry: &Entry, is_less: bool) -> Result<Amount, Skip> {
        let text = entry.text.trim_start_matches(['+', '-', '\'']);
        let mode = self.record.get(Field::DiscountMode).filter(|_| entry.field == Field::Discount);
        let is_share = entry.field == Field::DiscountPercent
            || text.ends_with('%')
            || mode.is_some_and(|mode| bare(mode).starts_with("percent"));
        let change =
            match standing::quantity(text.trim_end_matches(['%', ' '])).filter(|_| is_share) {
                // Hundredths of a percent keep the sum exact.
                Some(percent) => {
                    let share =
                        u128::from(charge.amount.0) * (percent.min(1e6) * 100.0).round() as u128;
                    u64::try_from((share + if is_less { 4999 } else { 5000 }) / 10_000)
                        .unwrap_or(Amount::MAX.0)
                }
                None => self.amount(charge, entry, text)?.0,
            };
        let changed = if is_less {
            charge.amount.0.checked_sub(change)
        } else {
            charge.amount.0.checked_add(change)
        };
        let refuse = || Skip::new(SkipReason::InvalidValue, "its discount is more than its price");
        changed.filter(|&amount| amount <= Amount::MAX.0).map(Amount).ok_or_else(refuse)
    }

    /// The sale that takes the price's place, or that the price is.
    fn sale(&self, charge: &Charge, price: &Entry) -> Result<Option<Sale>, Skip> {
        let record = self.record;
        let given = |field| record.entry(field).filter(|entry| is_some_amount(&entry.text));
        let is_final = price.field == Field::CurrentPrice;
        let is_nothing = |entry: &&Entry| {
            words::flag(&entry.text) == Some(false)
                || bare(&entry.text) == "none"
                || entry.text.contains('0') && !is_some_amount(&entry.text)
        };
        let discount =
            given(Field::Discount).or(given(Field::DiscountPercent)).filter(|_| !is_final);
        let reduced =
            match (record.entry(Field::SalePrice).filter(|entry| !is_nothing(entry)), discount) {
                (Some(entry), _) => {
                    let amount = self.amount(charge, entry, &entry.text)?;
                    Some(self.with_surcharge(&Charge { amount, ..*charge })?)
                }
                (None, Some(entry)) => Some(self.changed_by(charge, entry, true)?),
                (None, None) => None,
            };
        let former = given(Field::CompareAt)
            .or(given(Field::RegularPrice))
            .filter(|it| it.field != price.field);
        // A discount beside one price alone may be in it already, or not.
        if let Some(entry) = given(Field::StatedDiscount)
            .filter(|_| !is_final && reduced.is_none() && former.is_none())
        {
            let advice = "if it is, add --ignore {}, and if not, --map discount_percent={} or --map discount_amount={}";
            return Err(self.doubt(entry, "may or may not be taken off the price already", advice));
        }
        if let Some(reduced) = reduced.filter(|&reduced| reduced < charge.amount && reduced.0 > 0) {
            let is_on = record.entry(Field::OnSale).map(|entry| {
                let is_cross = entry.text.eq_ignore_ascii_case("x").then_some(true);
                words::flag(&entry.text)
                    .or(is_cross)
                    .ok_or_else(|| self.unknown_word(entry, "yes or no"))
            });
            if is_on.transpose()? != Some(false) {
                return self.dated(Sale::new(reduced, charge.amount)).map(Some);
            }
        }
        // It only adorns the price, so one that cannot be read is left out.
        let former = former.and_then(|entry| Some(charge.convention.read(entry.written()).ok()?.0));
        let former =
            former.or_else(|| price::whole_minor_units(record.get(Field::CompareAtCents)?).ok());
        Ok(former
            .filter(|&former| former > charge.amount)
            .map(|former| Sale::new(charge.amount, former)))
    }

    fn dated(&self, mut sale: Sale) -> Result<Sale, Skip> {
        let whole =
            |field, end| self.record.entry(field).map(|entry| (entry, entry.text.as_str(), end));
        let ends = match self.record.entry(Field::SaleDates) {
            Some(range) => {
                let unclear =
                    || self.doubt(range, "is not two dates", "write it as 2027-05-01/2027-05-31");
                let (from, until) = date::ends_of(&range.text).ok_or_else(unclear)?;
                [Some((range, from, End::First)), Some((range, until, End::Last))]
            }
            None => [whole(Field::SaleFrom, End::First), whole(Field::SaleUntil, End::Last)],
        };
        [sale.from, sale.until] = self.dates(ends)?;
        Ok(sale)
    }

    /// What a buyer is bound to pay after the price: a subscription, and instalments of which the
    /// price is only the first payment.
    fn further_payments(&self, charge: &Charge) -> Result<u64, Skip> {
        let total = |entry: &Entry, count: Option<&str>, each: Option<&str>| {
            let count = count.and_then(|count| count.trim().parse::<u16>().ok());
            let unclear =
                || self.doubt(entry, "does not say how much is paid how often", "correct it");
            let (count, each) = count.zip(each).ok_or_else(unclear)?;
            let total = self.amount(charge, entry, each.trim())?.0.saturating_mul(count.into());
            Ok::<_, Skip>(total.min(Amount::MAX.0))
        };
        let mut further = 0;
        if let Some(entry) =
            self.record.entry(Field::Subscription).filter(|it| is_some_amount(&it.text))
        {
            let mut parts = entry.text.split(':').skip(1);
            further += total(entry, parts.next(), parts.next())?;
        }
        if let Some(entry) =
            self.record.entry(Field::Instalment).filter(|it| is_some_amount(&it.text))
            && !FULL_PRICE_CURRENCIES.contains(&charge.currency.code())
        {
            let mut parts = entry.text.split(':');
            let instalments = total(entry, parts.next(), parts.next())?;
            let first = parts.next().filter(|it| it.contains(char::is_numeric));
            let first = first.map(|it| self.amount(charge, entry, it.trim())).transpose()?;
            let price = charge.amount.0;
            further += match first {
                Some(first) if first == charge.amount => instalments,
                Some(_) => 0,
                None if price * 4 < instalments * 3 => instalments,
                // They pay off the price, with or without interest.
                None if price * 20 <= instalments * 21 => 0,
                None => {
                    let message = "its price may be all that is paid, or come before the instalments; give their downpayment";
                    return Err(Skip::new(SkipReason::InvalidValue, message));
                }
            };
        }
        Ok(further)
    }

    /// The cheapest rate to all of the buyers' country, else the dearest to a part of it. No rate
    /// means unknown, never free.
    fn shipping(&mut self, currency: Currency) -> Result<Option<Amount>, Skip> {
        let record = self.record;
        if let Some(cents) = record.get(Field::ShippingCents) {
            return price::whole_minor_units(cents).map(Some);
        }
        if record.get(Field::FreeShipping).and_then(words::flag) == Some(true) {
            return Ok(Some(Amount(0)));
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
        let (mut everywhere, mut somewhere) = (Vec::new(), Vec::new());
        for rate in record
            .rates
            .iter()
            .filter(|it| it.country.is_empty() || it.country.eq_ignore_ascii_case(country))
        {
            let costs = if rate.is_regional { &mut somewhere } else { &mut everywhere };
            match convention.read(rate.price.as_str().into()) {
                Ok((cost, _)) => costs.push(cost),
                Err(skip) if skip.reason == SkipReason::AmbiguousPrice => return Err(skip),
                Err(_) if FREE.contains(&bare(&rate.price).as_str()) => costs.push(Amount(0)),
                Err(_) => self.leave_out("shipping cost", &rate.price),
            }
        }
        Ok(everywhere.into_iter().min().or(somewhere.into_iter().max().filter(|cost| cost.0 > 0)))
    }
}
