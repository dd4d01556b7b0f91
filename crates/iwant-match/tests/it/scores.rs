//! What holds for the score of any text.

use std::sync::LazyLock;

use iwant_core::Demand;
use iwant_match::{Judgement, Query, Score};
use iwant_read::{Census, ListingReading, Reader, Setting};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::cases::{listing, now};

static READER: LazyLock<Reader> = LazyLock::new(Reader::default);

/// Pieces that the reader gives a meaning, run together in every way.
fn text() -> impl Strategy<Value = String> {
    let pieces = "drill|case|for|with|not|in|under|or newer|between|and|honda|$|€|k|x|w/|2019|1/2|0|\
        150 000|99999999999999999999|dcd791|km|°c|\"|'|-|/|.|,|+|½|ß|İ|電|ก|é|\u{301}| | | | | ";
    let pieces: Vec<_> = pieces.split('|').collect();
    prop::collection::vec(select(pieces), 0..16).prop_map(|pieces| pieces.concat())
}

fn words() -> impl Strategy<Value = Vec<&'static str>> {
    let words = vec!["acme", "oak", "garden", "white", "folding", "36 in", "dcd791"];
    prop::sample::subsequence(words, 1..8).prop_shuffle()
}

fn query(want: &Demand, catalogue: &ListingReading) -> Query {
    Query::new(
        &READER,
        want,
        Setting { census: &Census::of([catalogue]), currency: None, now: now() },
    )
}

fn score(wanted: &str, title: &str) -> Score {
    let reading = READER.read_listing(&listing(&json!({"title": title})));
    let query = query(&Demand::new(wanted), &reading);
    match query.judge(&query.evidence(&reading), reading.facts()) {
        Judgement::Match(score) => score,
        _ => Score::default(),
    }
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_read_and_scores_within_its_bound(wanted in text(), title in text(), more in text()) {
        let listing = listing(&json!({"title": title, "description": more, "attributes": {&more: title}}));
        let reading = READER.read_listing(&listing);
        let mut want = Demand::new(&wanted);
        want.description = Some(more);
        let query = query(&want, &reading);
        let evidence = query.evidence(&reading);
        let credit: f32 = evidence.answers.iter().map(|answer| answer.credit).sum();
        let shown = query.show("shop", &listing, (&evidence, reading.facts()), String::new);
        prop_assert!(shown.score <= query.relevance().bound(credit, 0.0).value());
    }

    #[test]
    fn a_title_finds_its_own_listing(title in text()) {
        // A budget holds even against a listing that has it in its title.
        let title = title.replace(['$', '€'], "").replace("under", "") + " lamp";
        prop_assert_eq!(score(&title, &title), Score::MAX);
    }

    #[test]
    fn the_thing_with_every_word_is_sure_and_without_one_is_not(details in words(), count in 1..4_usize) {
        let wanted: Vec<_> = details.iter().rev().take(count).copied().collect();
        let (wanted, title) = (wanted.join(" ") + " lamp", |details: &[&str]| details.join(" ") + " steel lamp");
        prop_assert!(score(&wanted, &title(&details)) >= Score::SURE);
        prop_assert!(score(&wanted, &title(&details[..details.len() - 1])) < Score::SURE);
    }
}
