use iwant_offer::{Forbidden, screen};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

fn assert_judged<'a>(cases: impl Iterator<Item = (&'a str, Option<&'a str>)>) {
    let cases: Vec<_> = cases.collect();
    let judged =
        cases.iter().map(|&(text, label)| (text, label, screen(text).map(Forbidden::as_str)));
    let wrong: Vec<_> = judged
        .filter(|(_, label, found)| label != found)
        .map(|(text, label, found)| format!("{text}: {found:?}, not {label:?}"))
        .collect();
    assert!(!cases.is_empty());
    assert!(wrong.is_empty(), "{} of {} wrong:\n{}", wrong.len(), cases.len(), wrong.join("\n"));
}

#[test]
fn our_labelled_messages_are_judged_rightly() {
    let sections = include_str!("messages.txt").split("\n[").skip(1);
    assert_judged(sections.flat_map(|section| {
        let (kind, messages) = section.split_once(']').unwrap();
        let label = (kind != "allowed").then_some(kind);
        messages.lines().filter(|line| !line.is_empty()).map(move |message| (message, label))
    }));
}

#[test]
#[ignore = "needs IWANT_TEST_SHARED_DIR"]
fn the_reference_messages_are_judged_rightly() {
    let folder = std::env::var("IWANT_TEST_SHARED_DIR").unwrap();
    let lines = std::fs::read_to_string(format!("{folder}/cases/messages.jsonl")).unwrap();
    let cases: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
    assert_judged(
        cases.iter().map(|case| (case["message"].as_str().unwrap(), case["refuse"].as_str())),
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

    #[test]
    fn a_number_is_found_however_it_is_grouped(
        groups in ("0[1-9][0-9]{2}", "[0-9]{3}", "[0-9]{3,4}"),
        gap in "( |-|\\.|/| - |_|\\*|\u{200B}|\n|🙂)?",
    ) {
        let (area, exchange, line) = groups;
        let message = format!("Nice car. {area}{gap}{exchange}{gap}{line} any evening");
        prop_assert_eq!(screen(&message), Some(Forbidden::Phone));
    }

    #[test]
    fn a_finding_survives_any_text_before_it(
        noise in "([0-9]{1,4}|[ .,@:/()+€-]|at|dot|com|is|insta|k|o|万|点|я|\\PC){0,30}",
    ) {
        screen(&noise);
        let message = format!("{noise} write to jo@example.com");
        prop_assert_eq!(screen(&message), Some(Forbidden::Email));
    }
}
