use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

macro_rules! formats {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)+) => {
        /// A kind of feed. It decides what the fields mean; whether they come as XML, JSON,
        /// delimited text or a workbook is always told from the content.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(into = "&str", try_from = "String")]
        #[non_exhaustive]
        pub enum Format {
            $($(#[$doc])* $variant,)+
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// Its name in options and reports.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}

formats! {
    /// Our own listings, as JSON Lines or a JSON array.
    Listings = "listings",
    /// Google Merchant Center: RSS, Atom, TSV or CSV.
    Google = "google",
    /// Meta's catalogue.
    Meta = "meta",
    /// Shopify's `products.json`, a product's `.js`, or the CSV export.
    Shopify = "shopify",
    /// WooCommerce's CSV export, or its Store API.
    WooCommerce = "woocommerce",
    /// Wix's CSV export.
    Wix = "wix",
    /// Squarespace's CSV export.
    Squarespace = "squarespace",
    /// BigCommerce's CSV export.
    BigCommerce = "bigcommerce",
    /// Magento 2's CSV export.
    Magento = "magento",
    /// PrestaShop's CSV of products.
    PrestaShop = "prestashop",
    /// Etsy's download of listings.
    Etsy = "etsy",
    /// eBay's report of active listings.
    Ebay = "ebay",
    /// schema.org products in JSON-LD, alone or within a page.
    JsonLd = "jsonld",
    /// Heureka's XML.
    Heureka = "heureka",
    /// Ceneo's XML.
    Ceneo = "ceneo",
    /// Skroutz's XML.
    Skroutz = "skroutz",
    /// idealo's CSV.
    Idealo = "idealo",
    /// Yandex's YML, which Prom.ua takes too.
    Yml = "yml",
    /// The Agentic Commerce Protocol's products, with nested variants.
    Acp = "acp",
    /// OpenAI's flat product feed.
    OpenAi = "openai",
    /// Awin's affiliate feed.
    Awin = "awin",
    /// CJ's older affiliate feed.
    Cj = "cj",
    /// Impact's affiliate feed.
    Impact = "impact",
    /// Any table or list of records with ordinary column names.
    Plain = "plain",
}

impl FromStr for Format {
    type Err = Error;

    /// A file type after the name, as in `google-rss`, is allowed and changes nothing.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().to_ascii_lowercase();
        let name = match text.split('-').next().unwrap_or_default() {
            "json" if text == "json-ld" => "jsonld",
            "prom" | "yandex" => "yml",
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
