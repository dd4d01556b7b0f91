use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A kind of feed. It decides what the fields mean; whether they come as XML, JSON, delimited
/// text or a workbook is always told from the content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
#[non_exhaustive]
pub enum Format {
    /// Our own listings, as JSON Lines or a JSON array.
    Listings,
    /// Google Merchant Center: RSS, Atom, TSV or CSV.
    Google,
    /// Meta's catalogue.
    Meta,
    /// Shopify's `products.json` or CSV export.
    Shopify,
    /// WooCommerce's CSV export.
    WooCommerce,
    /// schema.org products in JSON-LD, alone or within a page.
    JsonLd,
    /// Heureka's XML.
    Heureka,
    /// The Agentic Commerce Protocol's products, with nested variants.
    Acp,
    /// OpenAI's flat product feed.
    OpenAi,
    /// Awin's affiliate feed.
    Awin,
    /// CJ's older affiliate feed.
    Cj,
    /// Impact's affiliate feed.
    Impact,
    /// Any table or list of records with ordinary column names.
    Plain,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Listings,
        Self::Google,
        Self::Meta,
        Self::Shopify,
        Self::WooCommerce,
        Self::JsonLd,
        Self::Heureka,
        Self::Acp,
        Self::OpenAi,
        Self::Awin,
        Self::Cj,
        Self::Impact,
        Self::Plain,
    ];

    /// Its name in options and reports.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Listings => "listings",
            Self::Google => "google",
            Self::Meta => "meta",
            Self::Shopify => "shopify",
            Self::WooCommerce => "woocommerce",
            Self::JsonLd => "jsonld",
            Self::Heureka => "heureka",
            Self::Acp => "acp",
            Self::OpenAi => "openai",
            Self::Awin => "awin",
            Self::Cj => "cj",
            Self::Impact => "impact",
            Self::Plain => "plain",
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    /// A file type after the name, as in `google-rss`, is allowed and changes nothing.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().to_ascii_lowercase();
        let name = match text.split('-').next().unwrap_or_default() {
            "json" if text == "json-ld" => "jsonld",
            "jsonl" | "ndjson" => "listings",
            "csv" | "tsv" | "xlsx" | "xml" | "json" => "plain",
            name => name,
        };
        Self::ALL.iter().copied().find(|format| format.as_str() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|format| format.as_str()).collect();
            Error::Invalid(format!("{text:?} is not one of {}", names.join(", ")))
        })
    }
}

impl TryFrom<String> for Format {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Format> for &str {
    fn from(format: Format) -> Self {
        format.as_str()
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}
