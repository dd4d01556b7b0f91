//! What helps a buyer find their way in a catalogue: orders, counts, variants and suggestions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::kinds::words;
use crate::{Amount, Demand, JsonObject, Stock};

words! {
    /// An order of matches other than by score.
    #[non_exhaustive]
    Sort {
        /// The cheapest first.
        PriceAsc = "price_asc",
        /// The dearest first.
        PriceDesc = "price_desc",
        /// The nearest to the Want's location first.
        Distance = "distance",
        /// The latest to be listed first.
        Newest = "newest",
    }
}

/// Another variant of a match's product.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Variant {
    /// Its id, in the match's source.
    pub source_id: String,
    /// The attributes in which the product's variants differ.
    pub options: JsonObject,
    /// Its price in minor units.
    pub price_cents: Amount,
    /// Whether it is in stock.
    pub in_stock: Stock,
}

impl Variant {
    /// The variants that one match lists. A product may have more.
    pub const MOST: usize = 50;

    /// The other variants of a listing's product, by id.
    pub fn others<'a>(
        own: &crate::Listing,
        product: impl IntoIterator<Item = &'a crate::Listing>,
    ) -> Vec<Self> {
        let mut others: Vec<_> =
            product.into_iter().filter(|it| it.source_id != own.source_id).collect();
        others.sort_by_key(|other| &other.source_id);
        others.truncate(Self::MOST);
        let differs = |name: &String| {
            others.iter().any(|it| it.attributes.get(name) != own.attributes.get(name))
        };
        let variant = |other: &&crate::Listing| Self {
            source_id: other.source_id.clone(),
            options: other
                .attributes
                .iter()
                .filter(|(name, _)| differs(name))
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect(),
            price_cents: other.price_cents,
            in_stock: other.in_stock.into(),
        };
        others.iter().map(variant).collect()
    }
}

/// How many products have one value of an attribute.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FacetCount {
    /// The value.
    pub value: String,
    /// The products among the matches that have it.
    pub count: u64,
}

/// A search near one that found nothing, which finds something.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Suggestion {
    /// What it gives up.
    pub change: String,
    /// Its arguments.
    #[schemars(with = "JsonObject")]
    pub search: Demand,
}
