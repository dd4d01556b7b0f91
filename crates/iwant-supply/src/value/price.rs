//! Prices, read digit by digit and never guessed.

use std::borrow::Cow;

use iwant_core::text::excerpt;
use iwant_core::{Amount, Currency};
use unicode_normalization::UnicodeNormalization as _;

use crate::skip::Skip;
use crate::{DecimalMark, SkipReason};

/// Signs, each with the currencies that use it. One that several use needs a stated currency.
const SIGNS: &[(&str, &str)] = &[
    ("€", "EUR"),
    ("euro", "EUR"),
    ("euros", "EUR"),
    ("£", "GBP"),
    ("$", "USD CAD AUD NZD MXN ARS CLP COP SGD HKD TWD UYU BRL"),
    ("us$", "USD"),
    ("us $", "USD"),
    ("c$", "CAD"),
    ("ca$", "CAD"),
    ("a$", "AUD"),
    ("au$", "AUD"),
    ("nz$", "NZD"),
    ("r$", "BRL"),
    ("¥", "JPY CNY"),
    ("円", "JPY"),
    ("kr", "SEK NOK DKK ISK"),
    ("kč", "CZK"),
    ("zł", "PLN"),
    ("ft", "HUF"),
    ("lei", "RON MDL"),
    ("fr", "CHF XOF XAF XPF"),
    ("₽", "RUB"),
    // The code until 1998, which Yandex's feeds still write.
    ("rur", "RUB"),
    ("руб", "RUB BYN"),
    ("₴", "UAH"),
    ("грн", "UAH"),
    ("₹", "INR"),
    ("rs", "INR PKR LKR NPR"),
    ("₩", "KRW"),
    ("฿", "THB"),
    ("₫", "VND"),
    ("₱", "PHP"),
    ("₦", "NGN"),
    ("₺", "TRY"),
    ("tl", "TRY"),
    ("₪", "ILS"),
];

/// A value as it stands in a feed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Written<'a> {
    pub text: &'a str,
    /// It was a number in JSON or a workbook, so a point in it is a decimal point.
    pub is_number: bool,
}

impl<'a> From<&'a str> for Written<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, is_number: false }
    }
}

/// What settles the reading of a record's prices.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Convention {
    /// The currency that the record names apart from its price.
    pub stated: Option<Currency>,
    /// The currency to fall back on.
    pub default: Option<Currency>,
    pub decimal: Option<DecimalMark>,
}

impl Convention {
    /// Reads a price in major units, such as `1 299,50 Kč` or `USD 15`.
    pub(crate) fn read(self, price: Written) -> Result<(Amount, Currency), Skip> {
        let text: Cow<str> =
            if price.text.is_ascii() { price.text.into() } else { price.text.nfkc().collect() };
        let quoted = || format!("{:?}", excerpt(price.text, 40));
        let invalid = || {
            let message = format!("{} is not a price such as 12.50 or 12.50 EUR", quoted());
            Skip::new(SkipReason::InvalidValue, message)
        };
        let (before, number, after) = split(&text).ok_or_else(invalid)?;
        let mut currency = self.stated;
        // In `$5 CAD` the code settles the sign, so it goes first.
        let signs = if before.len() > after.len() { [before, after] } else { [after, before] };
        for sign in signs.into_iter().filter(|sign| !sign.is_empty()) {
            let candidates = currencies_of(sign);
            currency = match (candidates.as_slice(), currency) {
                ([], _) => return Err(invalid()),
                (_, Some(named)) if candidates.contains(&named) => Some(named),
                (_, Some(named)) => {
                    let message = format!("{} contradicts the currency {named}", quoted());
                    return Err(Skip::new(SkipReason::InvalidValue, message));
                }
                ([only], None) => Some(*only),
                ([likeliest, ..], None) => {
                    let given = self.default.filter(|given| candidates.contains(given));
                    Some(given.ok_or_else(|| {
                        let message = format!(
                            "several currencies use the sign in {}; name the right one with \
                             --currency, such as --currency {likeliest}",
                            quoted()
                        );
                        Skip::new(SkipReason::NoCurrency, message)
                    })?)
                }
            };
        }
        let currency = currency.or(self.default).ok_or_else(no_currency)?;
        let decimal = if price.is_number { Some(DecimalMark::Point) } else { self.decimal };
        match minor_units(number, currency.decimals(), decimal) {
            Ok(amount) => Ok((amount, currency)),
            Err(Flaw::Invalid) => Err(invalid()),
            Err(Flaw::Ambiguous) => Err(Skip::new(
                SkipReason::AmbiguousPrice,
                format_args!(
                    "the mark in {} may stand for decimals or for thousands; say which mark \
                     starts the decimals with --decimal point or --decimal comma",
                    quoted()
                ),
            )),
        }
    }
}

pub(crate) fn no_currency() -> Skip {
    let message = "the price names no currency; give it with --currency, such as --currency EUR";
    Skip::new(SkipReason::NoCurrency, message)
}

/// Reads an amount that is in minor units already.
pub(crate) fn whole_minor_units(text: &str) -> Result<Amount, Skip> {
    text.strip_suffix(".0").unwrap_or(text).parse().map(Amount).map_err(|_| {
        let message = format!(
            "{:?} is not a whole number of cents; if the column holds prices such as 12.50, \
             name it with --map price=COLUMN",
            excerpt(text, 40)
        );
        Skip::new(SkipReason::InvalidValue, message)
    })
}

/// The currencies that a code or sign may stand for.
pub(crate) fn currencies_of(sign: &str) -> Vec<Currency> {
    let sign = sign.trim().trim_end_matches('.');
    if let Ok(currency) = sign.parse() {
        return vec![currency];
    }
    let sign = sign.nfkc().flat_map(char::to_lowercase).collect::<String>();
    let codes = SIGNS.iter().find(|(known, _)| *known == sign).map_or(&*sign, |(_, codes)| codes);
    codes.split(' ').map(str::parse).collect::<Result<_, _>>().unwrap_or_default()
}

/// What stands before the number, the number, and what stands after it.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (mut start, end) = (text.find(is_digit)?, text.rfind(is_digit)? + 1);
    // The point of `.99` belongs to the number, and that of `Rs.99` to the sign.
    if let Some(before) = text[..start].strip_suffix(['.', ','])
        && !before.ends_with(char::is_alphabetic)
    {
        start -= 1;
    }
    // `12,-` and `12:-` are whole prices in much of Europe.
    let after = &text[end..];
    let after = after
        .strip_prefix([',', '.', ':'])
        .map_or(after, |rest| rest.trim_start_matches(['-', '–']));
    Some((text[..start].trim(), &text[start..end], after.trim()))
}

#[derive(Debug, PartialEq)]
enum Flaw {
    Invalid,
    Ambiguous,
}

fn minor_units(number: &str, decimals: u32, mark: Option<DecimalMark>) -> Result<Amount, Flaw> {
    let (whole, fraction, exponent) = match number.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => {
            let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
            (whole, fraction, exponent.parse::<i8>().map_err(|_| Flaw::Invalid)?)
        }
        None => {
            let (whole, fraction) = split_fraction(number, decimals, mark)?;
            (whole, fraction, 0)
        }
    };
    if !is_well_grouped(whole) || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Flaw::Invalid);
    }
    let whole = whole.bytes().filter(u8::is_ascii_digit);
    let kept = whole.clone().count() as i64 + i64::from(decimals) + i64::from(exponent);
    let mut digits = whole.chain(fraction.bytes()).map(|digit| u64::from(digit - b'0'));
    let mut amount = 0;
    for _ in 0..kept {
        amount = amount * 10 + digits.next().unwrap_or(0);
        if amount > Amount::MAX.0 {
            return Err(Flaw::Invalid);
        }
    }
    Ok(Amount(amount + u64::from(kept >= 0 && digits.next() >= Some(5))))
}

fn split_fraction(
    number: &str,
    decimals: u32,
    mark: Option<DecimalMark>,
) -> Result<(&str, &str), Flaw> {
    let Some(position) = number.rfind(['.', ',']) else { return Ok((number, "")) };
    let (whole, fraction) = (&number[..position], &number[position + 1..]);
    let (last, symbol) = match number.as_bytes()[position] {
        b'.' => (DecimalMark::Point, '.'),
        _ => (DecimalMark::Comma, ','),
    };
    let may_be_thousands = fraction.len() == 3
        && (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && whole.bytes().all(|byte| byte.is_ascii_digit());
    let is_decimal = match mark {
        _ if whole.contains(symbol) => false,
        _ if !may_be_thousands => true,
        Some(mark) => mark == last,
        None if decimals == 3 && last == DecimalMark::Point => true,
        None => return Err(Flaw::Ambiguous),
    };
    Ok(if is_decimal { (whole, fraction) } else { (number, "") })
}

/// Digits alone, or in groups of three (of two, in India) with one kind of mark between them.
fn is_well_grouped(whole: &str) -> bool {
    let Some(mark) = whole.chars().find(|c| !c.is_ascii_digit()) else { return true };
    let last = whole.matches(mark).count();
    matches!(mark, '.' | ',' | ' ' | '\'' | '’')
        && whole.split(mark).enumerate().all(|(index, group)| {
            let lengths = if index == 0 {
                1..=3
            } else if index == last {
                3..=3
            } else {
                2..=3
            };
            lengths.contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, convention: Convention) -> Result<String, SkipReason> {
        let price = convention.read(text.into());
        price.map(|(amount, code)| format!("{} {code}", amount.0)).map_err(|skip| skip.reason)
    }

    const IN_EUROS: Convention =
        Convention { stated: None, default: Some(Currency::EUR), decimal: None };

    #[test]
    fn prices_are_read_as_shops_write_them() {
        for (text, price) in [
            ("15.00 USD", "1500 USD"),
            ("usd15", "1500 USD"),
            ("49,00 TND", "49000 TND"),
            ("12.500 KWD", "12500 KWD"),
            ("5\u{A0}000,50", "500050 EUR"),
            ("1.299,5 €", "129950 EUR"),
            ("£1,299.50", "129950 GBP"),
            ("1,234,567 JPY", "1234567 JPY"),
            ("1,23,456.00 INR", "12345600 INR"),
            ("CHF 1'299.90", "129990 CHF"),
            ("189.049999", "18905 EUR"),
            ("0,125", "13 EUR"),
            ("1299,- Kč", "129900 CZK"),
            (".99", "99 EUR"),
            ("1.25E+01", "1250 EUR"),
            ("１２.５", "1250 EUR"),
            ("$5 CAD", "500 CAD"),
        ] {
            assert_eq!(read(text, IN_EUROS).as_deref(), Ok(price), "for {text}");
        }
    }

    #[test]
    fn nothing_is_guessed() {
        for text in ["1,800", "1.800", "1,800 TND"] {
            assert_eq!(read(text, IN_EUROS), Err(SkipReason::AmbiguousPrice), "for {text}");
        }
        for text in [
            "-5",
            "(5)",
            "n/a",
            "from 5",
            "5-10",
            "5 10",
            "1.2.3",
            "5k",
            "5%",
            "1e99",
            "12/03/2027",
        ] {
            assert_eq!(read(text, IN_EUROS), Err(SkipReason::InvalidValue), "for {text}");
        }
        assert_eq!(read("$5", IN_EUROS), Err(SkipReason::NoCurrency));
        assert_eq!(read("5", Convention::default()), Err(SkipReason::NoCurrency));
        let stated = Convention { stated: Some(Currency::USD), ..IN_EUROS };
        assert_eq!(read("5 EUR", stated), Err(SkipReason::InvalidValue));
    }

    #[test]
    fn the_decimal_mark_settles_only_what_is_ambiguous() {
        let comma = Convention { decimal: Some(DecimalMark::Comma), ..IN_EUROS };
        let prices = ["1,800", "1.800", "1.80"].map(|text| read(text, comma).unwrap());
        assert_eq!(prices, ["180 EUR", "180000 EUR", "180 EUR"]);
    }
}
