//! Every rule of the protocol: met, broken, and left unsaid by the listing.

use iwant_core::{Demand, Match};
use iwant_match::{Judgement, Query};
use iwant_read::{Census, Reader, Setting};
use serde_json::{Value, json};

use crate::cases::{listing, now};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Met,
    Flagged,
    LeftOut,
    NearMiss,
}
use Outcome::{Flagged, LeftOut, Met, NearMiss};

fn query(reader: &Reader, mut want: Value) -> Query {
    want["title"] = "saws".into();
    let want = serde_json::from_value::<Demand>(want).unwrap().validated().unwrap();
    Query::new(reader, &want, Setting { census: &Census::default(), currency: None, now: now() })
}

fn shown(reader: &Reader, want: Value, fields: &Value) -> Match {
    let listing = listing(fields);
    let (query, reading) = (query(reader, want), reader.read_listing(&listing));
    query.show("shop", &listing, (&query.evidence(&reading), reading.facts()), String::new)
}

fn outcome(reader: &Reader, want: Value, fields: &Value) -> Outcome {
    let (query, reading) = (query(reader, want.clone()), reader.read_listing(&listing(fields)));
    match query.judge(&query.evidence(&reading), reading.facts()) {
        Judgement::Match(_) if shown(reader, want, fields).unverified.is_empty() => Met,
        Judgement::Match(_) => Flagged,
        Judgement::NearMiss(_) => NearMiss,
        Judgement::Refused(..) => LeftOut,
        Judgement::Irrelevant => panic!("a saw is a saw"),
    }
}

#[test]
fn each_rule_is_met_broken_or_unknown() {
    let reader = Reader::default();
    #[rustfmt::skip]
    let table = [
        ("price_max", json!(1000), "price_cents", json!([1000, 1001]), Met),
        ("price_min", json!(1000), "price_cents", json!([1000, 999]), Met),
        ("shipping_max_cents", json!(5), "shipping_cents", json!([5, 6]), Flagged),
        ("condition_min", json!("good"), "condition", json!(["good", "fair"]), LeftOut),
        ("condition_exact", json!("good"), "condition", json!(["good", "new"]), LeftOut),
        ("must_be_unopened", json!(true), "unopened", json!([true, false]), LeftOut),
        ("manufacturer_warranty_required", json!(true), "manufacturer_warranty", json!([true, false]), LeftOut),
        ("deadline", json!("2026-01-04T12:00:00Z"), "available_in_days", json!([3, 4]), Flagged),
        ("available_within_days", json!(3), "available_in_days", json!([3, 4]), Flagged),
        ("return_window_days_min", json!(30), "return_window_days", json!([30, 29]), Flagged),
        ("brand_allowlist", json!(["Black & Decker"]), "brand", json!(["BLACK+DÉCKER", "Elm"]), LeftOut),
        ("brand_blocklist", json!(["Ash"]), "brand", json!(["Elm", "ash"]), Flagged),
        ("manufacturer_required", json!("Ash"), "manufacturer", json!(["ASH", "Elm"]), LeftOut),
        ("country_of_origin_allowlist", json!(["sk"]), "country_of_origin", json!(["SK", "CZ"]), LeftOut),
        ("country_of_origin_allowlist", json!(["DEU", "US"]), "country_of_origin", json!(["United States", "Austria"]), LeftOut),
        ("pickup_required", json!(true), "pickup", json!([true, false]), LeftOut),
        ("shipping_required", json!(true), "ships", json!([true, false]), Flagged),
        ("local_only", json!(true), "location", json!([{"lat": 50.05, "lng": 14}, {"lat": 51, "lng": 14}]), LeftOut),
        ("specs", json!({"voltage": 18}), "specs", json!([{"voltage": "18V"}, {"voltage": 12}]), Flagged),
        ("specs", json!({"storage_gb": "{\"min\": 500}"}), "specs", json!([{"storage_gb": 512}, {"storage_gb": 256}]), Flagged),
    ];
    for (rule, value, field, values, unsaid) in table {
        let judge = |fields: Value, strict: bool, negotiable: &[&str]| {
            let rules = json!({rule: value, "x_iwant_strict": strict});
            let want = json!({
                "location": {"lat": 50, "lng": 14, "radius_km": 10},
                "constraints": {"rules": rules, "negotiable": negotiable},
            });
            outcome(&reader, want, &fields)
        };
        assert_eq!(judge(json!({field: values[0]}), true, &[]), Met, "{rule}");
        assert_eq!(judge(json!({field: values[1]}), false, &[]), LeftOut, "{rule}");
        assert_eq!(judge(json!({field: values[1]}), false, &[rule]), NearMiss, "{rule}");
        assert_eq!(judge(json!({}), false, &[rule]), unsaid, "{rule}");
        assert_eq!(
            judge(json!({}), true, &[]),
            if unsaid == Met { Met } else { LeftOut },
            "{rule}"
        );
    }
}

#[test]
fn rules_that_depend_on_several_fields() {
    let reader = Reader::default();
    let rules = |rules: Value| json!({"constraints": {"rules": rules}});
    let total = rules(json!({"total_price_max": 1100}));
    let torque = rules(json!({"specs": {"torque_range_ftlb": [25, 100]}}));
    let radius = json!({"location": {"lat": 50, "lng": 14, "radius_km": 10}});
    let far = |ships: Option<bool>| json!({"location": {"lat": 51, "lng": 14}, "ships": ships});
    let mut collected = rules(json!({"pickup_required": true}));
    collected["location"] = radius["location"].clone();
    let collectable =
        |lat: i32| json!({"location": {"lat": lat, "lng": 14}, "ships": true, "pickup": true});
    for (want, fields, expected) in [
        (&collected, collectable(50), Met),
        (&collected, collectable(51), LeftOut),
        (&total, json!({"shipping_cents": 60, "tax_cents": 40}), Met),
        (&total, json!({"shipping_cents": 60}), Flagged),
        (&total, json!({"shipping_cents": 101}), LeftOut),
        (&torque, json!({"specs": {"torque_range_ftlb": [10, 150]}}), Met),
        (&torque, json!({"specs": {"torque_range_ftlb": [50, 250]}}), Flagged),
        (&torque, json!({"specs": {"torque_range_ftlb": [120, 600]}}), LeftOut),
        (&radius, far(Some(true)), Met),
        (&radius, far(None), Flagged),
        (&radius, far(Some(false)), LeftOut),
        (&rules(json!({"must_be_unopened": true})), json!({"condition": "new"}), Flagged),
        (
            &rules(json!({"pickup_required": false, "brand_allowlist": [], "x_own": 1})),
            json!({}),
            Met,
        ),
        (&rules(json!({"brand_blocklist": ["Ash"]})), json!({"title": "Ash Saw"}), LeftOut),
        (&rules(json!({"specs": {"teeth": 40}})), json!({"specs": {"teeth": 24}}), LeftOut),
        (&rules(json!({"specs": {"teeth": 40}})), json!({}), Met),
        (&json!({"price_cents": 5000}), json!({"price_currency": "EUR"}), LeftOut),
        (&json!({"mode": "used"}), json!({"condition": "new"}), LeftOut),
        (&json!({"category": "goods"}), json!({}), Met),
        (&json!({"category": "goods"}), json!({"category": "services"}), LeftOut),
        (&json!({}), json!({"in_stock": false}), LeftOut),
    ] {
        assert_eq!(outcome(&reader, want.clone(), &fields), expected, "{want} on {fields}");
    }
}

#[test]
fn silence_on_a_rule_is_named_and_scores_lower() {
    let reader = Reader::default();
    let want = || json!({"constraints": {"rules": {"shipping_max_cents": 0}}});
    let (free, silent) =
        (shown(&reader, want(), &json!({"shipping_cents": 0})), shown(&reader, want(), &json!({})));
    assert_eq!(free.reasons, ["matches saws", "free shipping"]);
    assert_eq!(silent.unverified, ["shipping_max_cents"]);
    assert!(silent.score < free.score);
}

#[test]
fn auto_accept_needs_every_condition_stated_and_met() {
    let reader = Reader::default();
    let accepts = |fields| {
        let accept = json!({"price_lte": 1000, "seller_trust_gte": 0.8});
        shown(&reader, json!({"constraints": {"auto_accept": accept}}), &fields).auto_accept
    };
    assert!(accepts(json!({"seller_trust": 0.8})));
    assert!(!accepts(json!({"seller_trust": 0.8, "price_cents": 1001})));
    assert!(!accepts(json!({})));
}

#[test]
fn a_distance_is_rounded_up() {
    let place = json!({"location": {"text": "Kladno", "lat": 50.1, "lng": 14}});
    let found = shown(&Reader::default(), json!({"location": {"lat": 50, "lng": 14}}), &place);
    assert_eq!(found.location.unwrap(), "Kladno, about 12 km away");
}
