//! Random listings and Wants from few words and prices, so that they often match and often tie.

use fastrand::Rng;
use iwant_core::{Demand, Listing};
use iwant_meaning::{Model, ModelError, Vector};
use serde_json::{Value, json};

use crate::harness::demand;

const BRANDS: [&str; 3] = ["Ash", "Birch", "Cedar"];
const DETAILS: [&str; 8] =
    ["cordless", "red", "steel", "18V", "compact", "garden", "XR-200", "12 in"];
const THINGS: [&str; 6] = ["drill", "saw", "sofa", "couch", "drill bits", "lamp"];
const TAILS: [&str; 6] = ["", "", "", " with case", " for drill", " battery"];
const CONDITIONS: [&str; 4] = ["new", "like-new", "good", "used"];

/// A model for which texts are near if their words begin alike, as "sofa" and "saw" do.
pub(crate) struct WordModel;

impl Model for WordModel {
    fn name(&self) -> &str {
        "initials"
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vector>, ModelError> {
        let embed = |text: &&str| {
            let mut counts = [0.0; 64];
            text.split(' ')
                .filter_map(|word| word.bytes().next())
                .for_each(|it| counts[usize::from(it) % 64] += 1.0);
            Ok(Vector::new(&counts)?)
        };
        texts.iter().map(embed).collect()
    }
}

pub(crate) fn pick<T: Copy>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())]
}

fn phrase(random: &mut Rng) -> String {
    let mut words: Vec<_> = (0..random.usize(..3)).map(|_| pick(random, &DETAILS)).collect();
    words.push(pick(random, &THINGS));
    words.join(" ") + pick(random, &TAILS)
}

/// Keeps each field with a chance of one in `odds`.
fn some_of(random: &mut Rng, odds: u32, mut fields: Value) -> Value {
    fields.as_object_mut().unwrap().retain(|_, _| random.u32(..odds) == 0);
    fields
}

pub(crate) fn listing(random: &mut Rng, id: usize) -> Listing {
    let optional = json!({
        "brand": pick(random, &BRANDS), "condition": pick(random, &CONDITIONS),
        "shipping_cents": random.u64(..3) * 500, "in_stock": random.u8(..5) > 0,
        "ships": random.bool(), "description": phrase(random),
        "url": format!("https://shop.example/{}", random.u8(..4)),
        "available_in_days": random.u8(..9), "specs": {"voltage": pick(random, &[12, 18])},
        "location": {"lat": random.f64(), "lng": random.f64()},
        "attributes": {"finish": pick(random, &["matt", "gloss", "satin"])},
    });
    let mut listing = some_of(random, 2, optional);
    listing["source_id"] = id.into();
    if listing["url"].is_null() && random.bool() {
        listing["group_id"] = random.u8(..8).to_string().into();
    }
    listing["title"] = phrase(random).into();
    listing["price_cents"] = (random.u64(..10) * 1000).into();
    listing["price_currency"] = if random.u8(..10) == 0 { "EUR" } else { "USD" }.into();
    serde_json::from_value(listing).unwrap()
}

pub(crate) fn want(random: &mut Rng) -> Demand {
    let rules = json!({
        "price_max": random.u64(3..10) * 1000, "price_min": random.u64(..4) * 1000,
        "shipping_max_cents": 500, "condition_min": pick(random, &CONDITIONS),
        "brand_allowlist": [pick(random, &BRANDS)], "brand_blocklist": [pick(random, &BRANDS)],
        "shipping_required": true, "deadline": "2027-01-20", "specs": pick(random, &[&json!({"voltage": 18}), &json!({"voltage": 18, "Finish": ["Matt", "satin"]})]),
        "x_iwant_strict": true,
    });
    let others = json!({"mode": "used", "location": {"lat": 0.5, "lng": 0.5, "radius_km": 40}, "x_iwant_group": false});
    let mut want = some_of(random, 6, others);
    want["title"] = match random.u8(..8) {
        0 => phrase(random) + ", not red",
        1 => phrase(random).replace("cordless", "cordles"),
        2 => format!("{} {}", pick(random, &BRANDS), phrase(random)),
        3 => format!("{} or {}", phrase(random), pick(random, &THINGS)),
        _ => phrase(random),
    }
    .into();
    let negotiable = if random.bool() { vec!["price_max", "condition_min"] } else { Vec::new() };
    want["constraints"] = json!({"rules": some_of(random, 5, rules), "negotiable": negotiable});
    demand(want)
}
