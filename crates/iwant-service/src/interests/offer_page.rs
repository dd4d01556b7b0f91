//! The page that we serve for a listing. It has the name of its place, never the coordinates.

use iwant_core::{Result, text};
use serde_json::{Value, json};

use super::Interests;
use super::letters::START;
use crate::alerts::CHEAPER;
use crate::people::{Notice, Page};

/// Endings of a key that name its unit, each with the unit as it is written.
const UNITS: &[(&str, &str)] = &[
    ("km", "km"),
    ("miles", "miles"),
    ("mi", "miles"),
    ("m2", "m²"),
    ("sqm", "m²"),
    ("sqft", "sq ft"),
    ("mm", "mm"),
    ("cm", "cm"),
    ("m", "m"),
    ("in", "in"),
    ("ft", "ft"),
    ("grams", "g"),
    ("g", "g"),
    ("kg", "kg"),
    ("lb", "lb"),
    ("lbs", "lb"),
    ("oz", "oz"),
    ("ml", "ml"),
    ("l", "l"),
    ("cc", "cc"),
    ("watts", "W"),
    ("w", "W"),
    ("kw", "kW"),
    ("kwh", "kWh"),
    ("wh", "Wh"),
    ("hp", "hp"),
    ("v", "V"),
    ("ah", "Ah"),
    ("mah", "mAh"),
    ("ftlb", "ft-lb"),
    ("nm", "Nm"),
    ("mb", "MB"),
    ("gb", "GB"),
    ("tb", "TB"),
    ("hz", "Hz"),
    ("mhz", "MHz"),
    ("ghz", "GHz"),
    ("ns", "ns"),
    ("ms", "ms"),
    ("db", "dB"),
    ("rpm", "rpm"),
    ("f", "°F"),
    ("days", "days"),
    ("months", "months"),
    ("persons", "persons"),
];
const ACRONYMS: &[&str] = &[
    "cpu", "ean", "gpu", "gtin", "id", "isbn", "mpn", "oem", "psu", "ram", "sku", "upc", "usb",
    "vin",
];
/// Words that make a key a limit for a Want. On a listing they say nothing.
const OF_RULES: &[&str] = &["required", "within"];
const KEYS_OF_LIMITS: &[&str] = &["area_", "mileage_", "rooms_", "weight_", "year_"];

impl Interests {
    /// The page of a listing.
    ///
    /// # Errors
    ///
    /// If the store or the catalogue fails.
    pub async fn offer_page(&self, source: &str, source_id: &str) -> Result<Page> {
        let Some(listing) = self.listings.listing(source, source_id).await? else {
            return Ok(Page::Notice(Notice::UnknownOffer));
        };
        let facts = listing.specs.iter().chain(&listing.attributes);
        // A form may be sent only to the host that its page came from.
        let path = |link| self.secrets.listing_link(link, source, source_id).path().to_owned();
        let offer = json!({
            "interest_path": path(START),
            "alert_path": path(CHEAPER),
            "offer_url": self.offer_urls(&[(source, &listing)]).await?.pop().flatten(),
            "title": listing.title,
            "description": listing.description,
            "price": listing.price_currency.format(listing.price_cents),
            "period": listing.price_period,
            "shipping": listing.shipping_cents.map(|amount| listing.price_currency.format(amount)),
            "brand": listing.brand,
            "condition": listing.condition,
            "place": listing.location.as_ref().map(|place| &place.text),
            "facts": facts.filter_map(|(key, value)| fact(key, value)).collect::<Vec<_>>(),
            "is_available": listing.in_stock != Some(false),
            // An embedder's catalogue may not have checked its links.
            "images": listing.images.iter().filter_map(|link| text::web_link(link)).collect::<Vec<_>>(),
            "url": listing.url.as_deref().and_then(text::web_link),
        });
        Ok(Page::Form("offer", json!({"offer": offer})))
    }
}

/// A key and its value as a person writes them: `mileage_km: 145000` is "Mileage", "145,000 km".
fn fact(key: &str, value: &Value) -> Option<(String, String)> {
    let mut words: Vec<_> = key.split(['_', ' ']).filter(|word| !word.is_empty()).collect();
    let is_amount = |value: &Value| {
        value.is_number() || value.as_str().is_some_and(|text| text.parse::<f64>().is_ok())
    };
    let range =
        value.as_array().filter(|ends| ends.len() == 2 && ends.iter().all(Value::is_number));
    let unit = UNITS.iter().find(|(ending, _)| words.len() > 1 && words.last() == Some(ending));
    let unit = unit.filter(|_| is_amount(value) || range.is_some()).map(|(_, unit)| *unit);
    words.truncate(words.len() - usize::from(unit.is_some()));
    let is_limit = KEYS_OF_LIMITS.iter().any(|start| key.starts_with(start));
    words.retain(|word| !(OF_RULES.contains(word) || is_limit && matches!(*word, "min" | "max")));

    let spelled =
        |word: &str| if ACRONYMS.contains(&word) { word.to_uppercase() } else { word.to_owned() };
    let label = match key {
        "year_make_model" => "Fits".to_owned(),
        _ => words.into_iter().map(spelled).collect::<Vec<_>>().join(" "),
    };
    let mut letters = label.chars();
    let label = letters.next()?.to_uppercase().chain(letters).collect();
    let value = match (unit, range) {
        (Some(unit), Some(ends)) => format!("{}–{} {unit}", grouped(&ends[0]), grouped(&ends[1])),
        (Some(unit), None) => format!("{} {unit}", grouped(value)),
        (None, _) => in_words(value)?,
    };
    Some((label, value))
}

fn grouped(amount: &Value) -> String {
    match amount.as_u64() {
        Some(whole @ 1000..) => format!("{},{:03}", grouped(&(whole / 1000).into()), whole % 1000),
        _ => in_words(amount).unwrap_or_default(),
    }
}

fn in_words(value: &Value) -> Option<String> {
    let joined = |parts: Vec<&Value>, gap| {
        Some(parts.into_iter().filter_map(in_words).collect::<Vec<_>>().join(gap))
    };
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string().trim_end_matches(".0").to_owned()),
        Value::Bool(is_so) => Some(if *is_so { "✓" } else { "✗" }.into()),
        Value::Array(items) => joined(items.iter().collect(), ", "),
        Value::Object(fields) => joined(fields.values().collect(), " "),
        Value::Null => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_reads_as_a_label_and_a_unit() {
        for (key, value, expected) in [
            ("mileage_max_km", json!(145_000), "Mileage: 145,000 km"),
            ("torque_range_ftlb", json!([20, 150]), "Torque range: 20–150 ft-lb"),
            ("psu_w", json!("90"), "PSU: 90 W"),
            ("max_load_kg", json!(7.5), "Max load: 7.5 kg"),
            ("oem_required", json!(true), "OEM: ✓"),
            ("made_in", json!("Peru"), "Made in: Peru"),
            ("bathrooms", json!(1.0), "Bathrooms: 1"),
            ("year", json!(2018), "Year: 2018"),
            ("year_make_model", json!([{"year": 2015, "make": "Ford"}]), "Fits: 2015 Ford"),
        ] {
            let (label, value) = fact(key, &value).unwrap();
            assert_eq!(format!("{label}: {value}"), expected);
        }
    }
}
