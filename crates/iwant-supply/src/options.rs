use std::collections::BTreeMap;
use std::str::FromStr;

use iwant_core::text::web_link;
use iwant_core::{Currency, Listing};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use url::Url;

use crate::{Error, Format, Result};

/// What a feed does not say about itself. Most feeds need none of it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Overrides the recognised format.
    pub format: Option<Format>,
    /// A WHATWG label such as `windows-1250`. It overrides a declared encoding, but not a
    /// byte-order mark.
    pub encoding: Option<String>,
    /// What to read for a field: a column by its name or as `#2`, a constant as `=used`, or several
    /// of these with `+` between them.
    pub map: BTreeMap<String, String>,
    /// Columns that decide nothing, whatever they look like.
    pub ignore: Vec<String>,
    /// A shop's own words for a status or a stock, each with an ordinary one such as `sold out`.
    pub read_as: BTreeMap<String, String>,
    /// Whether a price of 0 means that a thing is free, and not that its price is missing.
    pub giveaways: bool,
    /// Settles dates such as `01/02/2030`.
    pub dates: Option<DateOrder>,
    /// Completes relative links.
    pub base_url: Option<Url>,
    /// The currency of prices that name none.
    pub currency: Option<Currency>,
    /// Settles prices such as `1,800`.
    pub decimal: Option<DecimalMark>,
    /// The buyers' ISO 3166 country, for feeds with shipping costs to several.
    pub country: Option<String>,
    /// The seller of listings that name none.
    pub seller: Option<String>,
    /// Turns each link into an affiliate's.
    pub link_template: Option<LinkTemplate>,
}

/// The mark before a price's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    /// `1,234.50`
    Point,
    /// `1.234,50`
    Comma,
}

impl FromStr for DecimalMark {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "point" | "dot" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(Error::Invalid(format!("{text:?} is neither point nor comma"))),
        }
    }
}

/// The order of day and month in a date such as `01/02/2030`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// It is the first of February.
    DayFirst,
    /// It is the second of January.
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "day-first" | "dmy" => Ok(Self::DayFirst),
            "month-first" | "mdy" => Ok(Self::MonthFirst),
            _ => Err(Error::Invalid(format!("{text:?} is neither day-first nor month-first"))),
        }
    }
}

/// An affiliate link with `{url}` where the merchant's own link goes.
///
/// At the very start, `{url}` is the link as it is, so that `{url}?tag=me` adds a parameter.
/// Anywhere else it is percent-encoded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct LinkTemplate(String);

impl LinkTemplate {
    /// Sets the listing's `url`, and keeps the merchant's link as its `direct_url`.
    pub fn apply(&self, listing: &mut Listing) {
        let Some(direct) = listing.direct_url.as_ref().or(listing.url.as_ref()).cloned() else {
            return;
        };
        if let Some(link) = self.link_to(&direct) {
            (listing.url, listing.direct_url) = (Some(link), Some(direct));
        }
    }

    fn link_to(&self, direct: &str) -> Option<String> {
        let Some(parameters) = self.0.strip_prefix("{url}") else {
            let encoded: String = url::form_urlencoded::byte_serialize(direct.as_bytes()).collect();
            return web_link(&self.0.replace("{url}", &encoded));
        };
        let mut link = Url::parse(direct).ok()?;
        let added = url::form_urlencoded::parse(parameters.strip_prefix(['?', '&'])?.as_bytes());
        link.query_pairs_mut().extend_pairs(added);
        web_link(link.as_str())
    }
}

impl FromStr for LinkTemplate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let template = Self(text.trim().to_owned());
        if text.contains("{url}") && template.link_to("https://shop.example/").is_some() {
            return Ok(template);
        }
        Err(Error::Invalid(
            "a link template looks like https://go.example/?to={url} or {url}?tag=me".to_owned(),
        ))
    }
}

impl TryFrom<String> for LinkTemplate {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use iwant_core::Amount;

    use super::*;

    #[test]
    fn a_template_sets_the_link_and_keeps_the_merchants() {
        let direct = "https://shop.example/saw?v=1#top";
        for (template, link) in [
            (
                "https://go.example/?to={url}",
                "https://go.example/?to=https%3A%2F%2Fshop.example%2Fsaw%3Fv%3D1%23top",
            ),
            ("{url}?tag=me", "https://shop.example/saw?v=1&tag=me#top"),
        ] {
            let mut listing = Listing::new("1", "Saw", Amount(1), Currency::USD);
            listing.url = Some(direct.to_owned());
            // Twice, as when an export is imported again.
            for _ in 0..2 {
                template.parse::<LinkTemplate>().unwrap().apply(&mut listing);
                assert_eq!(listing.url.as_deref(), Some(link));
                assert_eq!(listing.direct_url.as_deref(), Some(direct));
            }
        }
        assert!("https://go.example/".parse::<LinkTemplate>().is_err());
        assert!("javascript:{url}".parse::<LinkTemplate>().is_err());
    }
}
