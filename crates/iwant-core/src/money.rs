use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, wire};

/// A sum of money in its currency's minor unit: cents of USD, whole yen, thousandths of KWD.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct Amount(pub u64);

impl Amount {
    /// The largest amount that is accepted. Sums of a few stay exact in any JSON reader.
    pub const MAX: Self = Self(1_000_000_000_000_000);
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = serde_json::Number::deserialize(deserializer)?;
        // Every acceptable amount is exact as a float, so `15000.0` needs no other path.
        let problem = match number.as_f64().unwrap_or(f64::INFINITY) {
            value if value < 0.0 => "is negative; an amount is zero or more".to_owned(),
            value if value > Self::MAX.0 as f64 => format!("is over the limit of {}", Self::MAX.0),
            value if value.fract() == 0.0 => return Ok(Self(value as u64)),
            _ => "is not a whole number; amounts are in the currency's minor unit, \
                  so send 149.99 USD as 14999"
                .to_owned(),
        };
        Err(D::Error::custom(format_args!("{number} {problem}")))
    }
}

impl JsonSchema for Amount {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Amount".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "integer", "minimum": 0})
    }
}

/// An ISO 4217 currency. Amounts in different currencies are never compared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Currency(iso_currency::Currency);

impl Currency {
    /// The United States dollar.
    pub const USD: Self = Self(iso_currency::Currency::USD);
    /// The euro.
    pub const EUR: Self = Self(iso_currency::Currency::EUR);

    /// The three-letter code.
    pub fn code(self) -> &'static str {
        self.0.code()
    }

    /// The three-digit code.
    pub fn numeric(self) -> u16 {
        self.0.numeric()
    }

    /// Whether the country with this two-letter code pays in it.
    pub fn is_used_in(self, country: &str) -> bool {
        country.parse().is_ok_and(|country| self.0.used_by().contains(&country))
    }

    /// Digits of the minor unit: 2 for USD, 0 for JPY, 3 for KWD.
    pub fn decimals(self) -> u32 {
        self.0.exponent().unwrap_or(0).into()
    }

    /// The amount nearest to a number in the major unit, unless that is negative or too large.
    pub fn round(self, major: f64) -> Option<Amount> {
        let minor = (major * 10_f64.powi(self.decimals() as i32)).round();
        (0.0..=Amount::MAX.0 as f64).contains(&minor).then_some(Amount(minor as u64))
    }

    /// Writes an amount as a plain number in the major unit: `1060.01`.
    pub fn decimal(self, Amount(minor): Amount) -> String {
        let unit = 10_u64.pow(self.decimals());
        match self.decimals() as usize {
            0 => minor.to_string(),
            width => format!("{}.{:0width$}", minor / unit, minor % unit),
        }
    }

    /// Writes an amount for people: `$1,060.01`, `€5.00`, `1,200 JPY`.
    pub fn format(self, amount: Amount) -> String {
        let mut number = self.decimal(amount);
        let whole_digits = number.find('.').unwrap_or(number.len());
        for position in (1..whole_digits).rev().skip(2).step_by(3) {
            number.insert(position, ',');
        }
        match self.code() {
            "USD" => format!("${number}"),
            "EUR" => format!("€{number}"),
            "GBP" => format!("£{number}"),
            code => format!("{number} {code}"),
        }
    }
}

impl FromStr for Currency {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        iso_currency::Currency::from_code(&text.trim().to_ascii_uppercase())
            .map(Self)
            .ok_or_else(|| wire::unreadable(text, "an ISO 4217 currency code such as USD or EUR"))
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.code())
    }
}

impl fmt::Debug for Currency {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for Currency {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.code())
    }
}

impl<'de> Deserialize<'de> for Currency {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        wire::from_text(deserializer)
    }
}

impl JsonSchema for Currency {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Currency".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_currency_has_its_own_minor_unit() {
        let format = |code: &str, amount| code.parse::<Currency>().unwrap().format(Amount(amount));
        assert_eq!(format("usd", 106_001), "$1,060.01");
        assert_eq!(format("EUR", 5), "€0.05");
        assert_eq!(format("JPY", 123_456_789), "123,456,789 JPY");
        assert_eq!(format("KWD", 120_050), "120.050 KWD");
        assert_eq!(Currency::USD.round(19.99), Some(Amount(1999)));
        assert_eq!([-1.0, 1e20, f64::NAN].map(|major| Currency::USD.round(major)), [None; 3]);
    }

    #[test]
    fn amounts_are_whole_and_bounded() {
        let read = |json| serde_json::from_str::<Amount>(json).map_err(|error| error.to_string());
        assert_eq!(read("15000.0"), Ok(Amount(15_000)));
        assert!(read("149.99").unwrap_err().contains("minor unit"));
        assert!(read("-1").unwrap_err().contains("negative"));
        assert!(read("99999999999999999999999").unwrap_err().contains("limit"));
    }
}
