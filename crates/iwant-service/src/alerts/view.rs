//! A watch and its matches as the templates get them. The words around the values are theirs.

use iwant_core::watch::Watch;
use iwant_core::{Amount, Currency, Demand, Match, ModePreference, text};
use serde_json::{Value, json};

use super::{MATCHES, link_id};
use crate::people::Secrets;

/// The matches of one watch that a mail, or a page with a form, has room for.
pub(super) const BEST: usize = 5;
const VALUE_CHARS: usize = 300;
/// The rules whose value is an amount.
const AMOUNTS: [&str; 4] = ["price_max", "price_min", "shipping_max_cents", "total_price_max"];

/// The templates' `alert`, with the first `most` of its matches.
pub(super) fn watch(secrets: &Secrets, watch: &Watch, matches: &[Match], most: usize) -> Value {
    let demand = watch.want.demand();
    json!({
        "id": watch.id,
        "title": line(&demand.title),
        "description": demand.description.as_deref().map(line),
        "follows_one": demand.listing.is_some(),
        "limits": limits(&demand),
        "status": watch.status,
        "ends_at": watch.want.expires_at,
        "matches": matches.iter().take(most).map(offer).collect::<Vec<_>>(),
        "match_count": matches.len(),
        "matches_url": secrets.link(MATCHES, &link_id(watch.id)),
    })
}

fn offer(shown: &Match) -> Value {
    let money = |amount| shown.price_currency.map(|currency| currency.format(amount));
    json!({
        "title": line(&shown.title),
        // An embedder's source may not have checked its links.
        "url": text::web_link(&shown.url),
        "price": money(shown.price_cents),
        "period": shown.price_period,
        "shipping": shown.shipping_cents.filter(|cost| cost.0 > 0).and_then(money),
        "condition": shown.condition,
        "place": shown.location.as_deref().map(line),
        "reasons": shown.reasons.iter().map(|reason| line(reason)).collect::<Vec<_>>(),
        "unverified": shown.unverified.iter().map(|rule| line(rule)).collect::<Vec<_>>(),
    })
}

/// Each limit under the name of its rule, with its value as text.
fn limits(demand: &Demand) -> Vec<(String, String)> {
    let mut rules = demand.constraints.rules.clone();
    rules.price_max = demand.price_ceiling();
    rules.extensions.clear();
    let specs = std::mem::take(&mut rules.specs);
    let place = demand.location.as_ref().map(|place| {
        let name =
            place.text.clone().or(place.lat.zip(place.lng).map(|(a, b)| format!("{a}, {b}")));
        json!([name, place.radius_km.map(|radius| format!("{radius} km"))])
    });
    let general = json!({
        "location": place,
        "mode": demand.mode.filter(|mode| *mode != ModePreference::Any),
        "category": demand.category,
    });
    let currency = demand.price_currency.unwrap_or(Currency::USD);
    let objects = [json!(rules), general];
    let named = objects.iter().filter_map(Value::as_object).flatten().map(|(name, value)| {
        let amount = value.as_u64().filter(|_| AMOUNTS.contains(&name.as_str()));
        (name.clone(), amount.map_or_else(|| words(value), |it| currency.format(Amount(it))))
    });
    let specs = specs.iter().map(|(key, value)| match value {
        Value::Bool(false) => (format!("specs.{key}"), "✗".to_owned()),
        _ => (format!("specs.{key}"), words(value)),
    });
    let stated = named.chain(specs).filter(|(_, value)| !value.is_empty());
    stated.map(|(name, value)| (line(&name), line(&value))).collect()
}

/// Empty for a value that asks for nothing.
fn words(value: &Value) -> String {
    let parts: Vec<_> = match value {
        Value::Null | Value::Bool(false) => return String::new(),
        Value::Bool(true) => return "✓".into(),
        Value::Number(number) => return number.to_string(),
        Value::String(text) => return text.clone(),
        Value::Array(items) => items.iter().map(words).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| format!("{name} {}", words(field))).collect()
        }
    };
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

fn line(stranger: &str) -> String {
    text::excerpt(&text::clean_line(stranger, VALUE_CHARS + 1), VALUE_CHARS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_limit_that_asks_for_something_is_shown() {
        let rules = json!({
            "shipping_max_cents": 500, "pickup_required": false, "shipping_required": true,
            "brand_allowlist": ["Bosch", "Ma\nkita"], "x_own": 1, "specs": {"voltage": {"min": 18}},
        });
        let demand = json!({
            "title": "drill", "price_cents": 15000, "price_currency": "EUR", "mode": "any",
            "location": {"text": "Brno", "radius_km": 20}, "constraints": {"rules": rules},
        });
        let expected = json!([
            ["price_max", "€150.00"],
            ["shipping_max_cents", "€5.00"],
            ["brand_allowlist", "Bosch, Ma kita"],
            ["shipping_required", "✓"],
            ["location", "Brno, 20 km"],
            ["specs.voltage", "min 18"],
        ]);
        assert_eq!(json!(limits(&serde_json::from_value(demand).unwrap())), expected);
    }
}
