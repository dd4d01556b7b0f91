//! Shipping rates in the text form of Google and Meta: `FR:::5.00 EUR`.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{fold, pattern};

/// A comma parts two rates only before a country, for `5,00 EUR` has one too.
static COMMA_BEFORE_RATE: LazyLock<Regex> = LazyLock::new(|| pattern(r",\s*((?:[A-Za-z]{2})?:)"));

/// The cost of shipping to one country, or with an empty country to any.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rate {
    pub country: String,
    /// It holds only for a region or some postcodes.
    pub is_regional: bool,
    pub price: String,
}

/// The parts of a rate that narrow it to less than a country.
pub(crate) const REGIONS: &str =
    "region postalcode locationid locationgroupname addressregion postalcoderange postalcodeprefix";

/// Reads a cell of rates. Its column's `name` may give the order, as `shipping(country:price)` does.
pub(crate) fn rates(text: &str, name: &str) -> Vec<Rate> {
    if !text.contains(':') {
        return vec![Rate { country: String::new(), is_regional: false, price: text.to_owned() }];
    }
    let order = name.split_once('(').map_or("", |(_, order)| order);
    let place_of = |part| order.split(':').position(|name| fold(name) == part);
    let (country, price) = (place_of("country"), place_of("price"));
    let text = COMMA_BEFORE_RATE.replace_all(text, ";$1");
    let rate = |rate: &str| {
        let parts: Vec<_> = rate.split(':').map(str::trim).collect();
        // Handling and transit times may follow the price, and they name no currency.
        let has_currency =
            |part: &&str| part.contains(char::is_alphabetic) && part.starts_with(char::is_numeric);
        let usual = parts.iter().rposition(has_currency).filter(|&place| place >= 3);
        let price_place = price.or(usual).unwrap_or(parts.len() - 1);
        // Without an order, it is country:region:service:price.
        let is_region = |place| match order.split(':').nth(place).filter(|_| price.is_some()) {
            Some(name) => REGIONS.split(' ').any(|region| region == fold(name)),
            None => (1..price_place.saturating_sub(1)).contains(&place),
        };
        let price = parts.get(price_place)?;
        Some(Rate {
            is_regional: parts
                .iter()
                .enumerate()
                .any(|(place, it)| !it.is_empty() && is_region(place)),
            country: (*parts.get(country.unwrap_or(0))?).to_owned(),
            price: (*price).to_owned(),
        })
    };
    text.split(';').filter_map(rate).filter(|rate| !rate.price.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_are_told_apart() {
        let read = |text, name| {
            let rates = rates(text, name).into_iter();
            rates
                .map(|rate| {
                    let part = if rate.is_regional { "part of " } else { "" };
                    format!("{part}{}={}", rate.country, rate.price)
                })
                .collect::<Vec<_>>()
        };
        assert_eq!(
            read("FR:::5,00 EUR,DE::2 days:7 EUR;:::9", "shipping"),
            ["FR=5,00 EUR", "DE=7 EUR", "=9"]
        );
        assert_eq!(read("US:CA:Ground:4 USD:1:3", "shipping"), ["part of US=4 USD"]);
        assert_eq!(
            read("US:94043:0 USD", "shipping(country:postal_code:price)"),
            ["part of US=0 USD"]
        );
        assert_eq!(read("4 USD:US", "shipping(price:country)"), ["US=4 USD"]);
    }
}
