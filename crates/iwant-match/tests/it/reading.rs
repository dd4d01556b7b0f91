//! What holds for any text, and the reader's settings.

use iwant_core::{Currency, Demand};
use iwant_match::{Judgement, Reader, Score};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use std::sync::LazyLock;

use crate::cases::{listing, now, rarity};

static READER: LazyLock<Reader> = LazyLock::new(Reader::default);

/// Pieces that the reader gives a meaning, run together in every way.
fn text() -> impl Strategy<Value = String> {
    let pieces = "drill|case|for|with|not|in|under|or newer|between|and|honda|$|€|k|x|w/|2019|1/2|0|\
        150 000|99999999999999999999|dcd791|km|°c|\"|'|-|/|.|,|+|½|ß|İ|電|ก|é|\u{301}| | | | | ";
    let pieces: Vec<_> = pieces.split('|').collect();
    prop::collection::vec(select(pieces), 0..16).prop_map(|pieces| pieces.concat())
}

fn words() -> impl Strategy<Value = Vec<&'static str>> {
    let words = vec!["acme", "oak", "garden", "table", "lamp", "white", "folding", "36", "dcd791"];
    prop::sample::subsequence(words, 1..9).prop_shuffle()
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_read_and_scores_within_its_bound(wanted in text(), title in text(), more in text()) {
        let listing = listing(&json!({"title": title, "description": more, "attributes": {&more: title}}));
        let reading = READER.read_listing(&listing);
        let mut want = Demand::new(&wanted);
        want.description = Some(more);
        let query = READER.read_want(&want, Currency::USD, now(), &rarity(std::slice::from_ref(&reading)));
        READER.kind_of_thing(&wanted);

        let credits = query.concepts().iter().map(|concept| {
            let alternatives = concept.alternatives().iter();
            let credits = alternatives.filter_map(|one| Some(one.credit(reading.role(one.term())?)));
            credits.fold(0.0, f32::max)
        });
        let credit: f32 = credits.sum();
        prop_assert!((0.0..=1.001).contains(&credit));
        prop_assert!(query.show("shop", &listing, &reading, String::new).score <= query.bound(credit).value());
    }

    #[test]
    fn a_listing_with_every_word_scores_at_least_four_fifths(title in words(), count in 1..5_usize) {
        let reading = READER.read_listing(&listing(&json!({"title": title.join(" ")})));
        let wanted: Vec<_> = title.iter().rev().take(count).copied().collect();
        let rarity = rarity(std::slice::from_ref(&reading));
        let query = READER.read_want(&Demand::new(wanted.join(" ")), Currency::USD, now(), &rarity);
        let judgement = query.judge(&reading);
        prop_assert!(matches!(judgement, Judgement::Match(score) if score >= Score::at_least(0.8)));
    }
}

#[test]
fn the_kind_of_thing_leaves_out_all_else() {
    for (title, kind) in [
        ("Used Makita 18V cordless drills under $100", "drill"),
        ("1/4 in torque wrenches", "torque wrench"),
        ("I need a case for iPhone 15", "case"),
        ("Honda Civic 2018 or newer", "civic"),
    ] {
        assert_eq!(READER.kind_of_thing(title), kind);
    }
}

fn reader(settings: Value) -> iwant_core::Result<Reader> {
    Reader::new(&serde_json::from_value(settings).unwrap())
}

#[test]
fn the_version_changes_only_with_how_listings_are_read() {
    let differs = |settings| reader(settings).unwrap().version() != READER.version();
    assert!(differs(json!({"language": "sv"})));
    assert!(differs(json!({"spec_keys": [{"key": "teeth"}]})));
    assert!(!differs(json!({"synonyms": [["hoover", "vacuum"]]})));
}

#[test]
fn wrong_settings_are_named() {
    for (settings, part) in [
        (json!({"language": "english"}), "use a code such as en"),
        (json!({"synonyms": [["tv", "big flat screen"]]}), "must be one or two words"),
        (json!({"spec_keys": [{"key": "voltage"}]}), "declared already"),
        (json!({"spec_keys": [{"key": "depth", "unit": "fathoms"}]}), "not a known unit"),
        (json!({"spec_keys": [{"key": "depth", "verticals": ["boats"]}]}), "no vertical is named"),
    ] {
        let error = reader(settings).unwrap_err();
        assert!(error.message().contains(part), "{error}");
    }
}
