//! The values by which a catalogue can be described and narrowed.

use iwant_core::Listing;
use iwant_core::name::fold;
use iwant_core::rules::Attribute;
use serde_json::Value;

use super::ListingReading;

/// The most values that one listing is counted under.
const MOST_FACETS: usize = 64;

/// One value of a listing's kind, brand, place or any attribute.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Facet {
    /// The attribute's key in lower case, or one of the constants here.
    pub name: String,
    /// As the seller wrote it, but for a size, which has its usual spelling.
    pub value: String,
}

impl Facet {
    /// The shop's own name for the kind of thing, or else the title's.
    pub const KIND: &str = "kind";
    /// The brand.
    pub const BRAND: &str = "brand";
    /// The place's name.
    pub const PLACE: &str = "place";
    /// The field of trade, which describes a catalogue and narrows no search.
    pub const VERTICAL: &str = "vertical";

    /// Those of a listing, each once.
    pub fn of(listing: &Listing, reading: &ListingReading) -> Vec<Self> {
        let place = listing.location.as_ref().and_then(|place| place.text.clone());
        let own = [
            (Self::KIND, Some(reading.kind.clone())),
            (Self::BRAND, listing.brand.clone()),
            (Self::PLACE, place),
            (Self::VERTICAL, listing.vertical.clone()),
        ];
        let own = own.into_iter().filter_map(|(name, value)| {
            Some(Self { name: name.into(), value: value.filter(|value| !value.is_empty())? })
        });
        let mut facets: Vec<_> = own.collect();
        for (key, value) in listing.specs.iter().chain(&listing.attributes) {
            let (attribute, name) = (Attribute::named(key), key.to_lowercase());
            let taken = ["tag", "sku", Self::KIND, Self::BRAND, Self::PLACE, Self::VERTICAL];
            if !taken.contains(&attribute.name()) {
                let values = values(&attribute, value).into_iter();
                facets.extend(values.map(|value| Self { name: name.clone(), value }));
            }
        }
        facets.truncate(MOST_FACETS);
        facets.sort_unstable();
        facets.dedup();
        facets
    }
}

fn values(attribute: &Attribute, value: &Value) -> Vec<String> {
    let spelt = |part: &str| match Attribute::size(&fold(part)).filter(|_| attribute.is_size()) {
        Some(size @ ("small" | "medium" | "large")) => size[..1].to_uppercase(),
        Some("onesize") => "One Size".into(),
        Some(size) => size.to_uppercase(),
        None => part.into(),
    };
    match value {
        Value::String(text) if !text.contains("://") => attribute.parts(text).map(spelt).collect(),
        Value::Bool(flag) => vec![flag.to_string()],
        Value::Number(number) => Vec::from_iter(number.as_f64().map(|number| number.to_string())),
        Value::Array(list) => list.iter().flat_map(|item| values(attribute, item)).collect(),
        _ => Vec::new(),
    }
}
