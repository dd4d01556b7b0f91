//! Negation and comparison compose, however they are put together.

use iwant_core::{Amount, Currency, Listing};
use iwant_read::Census;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::{READER, filters};

/// Comparisons, and whether each sets a ceiling.
const COMPARISONS: [(&str, bool); 8] = [
    ("under", true),
    ("below", true),
    ("less than", true),
    ("cheaper than", true),
    ("over", false),
    ("above", false),
    ("more than", false),
    ("more expensive than", false),
];
/// What may stand before one, and whether it turns it around.
const LEADS: [(&str, bool); 10] = [
    ("", false),
    (",", false),
    (" that costs", false),
    (", I want to spend", false),
    (" not", true),
    (", nothing", true),
    (", never", true),
    (" that doesn't cost", true),
    (", I can't pay", true),
    (", must not be", true),
];
const THINGS: [&str; 5] =
    ["cordless drill", "RTX 4070", "2x4 lumber", "Air Max 270", "non slip mat"];

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_budget_is_never_inverted(
        thing in select(&THINGS[..]),
        (lead, is_negated) in select(&LEADS[..]),
        (comparison, is_a_ceiling) in select(&COMPARISONS[..]),
        amount in 1..999_u32,
        money in select(&["$#", "# dollars", "€#", "# EUR", "$#.00"][..]),
        tail in select(&["", " please", " for my dad", " 240Hz"][..]),
    ) {
        let title = format!("{thing}{lead} {comparison} {}{tail}", money.replace('#', &amount.to_string()));
        let end = if is_a_ceiling == is_negated { "least" } else { "most" };
        prop_assert_eq!(filters(&title), [format!("rule: price at {end} {amount}")], "{}", title);
    }

    #[test]
    fn any_text_is_read_alike_in_any_letter_case(title in "[a-z0-9 $,.+/-]{0,40}") {
        prop_assert_eq!(filters(&title), filters(&title.to_uppercase()));
    }
}

#[test]
fn a_bound_belongs_to_the_noun_beside_it() {
    for (title, rule) in [
        ("laptop with at least 16gb of ram", "rule: memory_gb at least 16"),
        ("tent weighing under 2 kg", "rule: weight"),
        ("Civic nothing older than 2019", "rule: year at least 2019"),
        ("Corolla under 60,000 miles", "rule: mileage"),
    ] {
        assert!(
            matches!(&filters(title)[..], [only] if only.starts_with(rule)),
            "{title}: {:?}",
            filters(title)
        );
    }
    assert!(!filters("bars with at least 14 grams of protein").concat().contains("weight"));
}

#[test]
fn a_guess_never_filters() {
    for title in [
        "Nike Air Max 270",
        "Stanley No. 4 Plane",
        "boots with no slip soles",
        "a frame that won't fade",
        "shampoo, not tested on animals",
        "office chair, not too big",
        "shoes with non slip soles",
        "over the range microwave",
        "Under Armour 2 pack",
    ] {
        assert_eq!(filters(title), [""; 0], "{title}");
    }
}

#[test]
fn only_a_whole_value_of_an_attribute_filters() {
    let mut shoe = Listing::new("1", "Shoe", Amount(1), Currency::USD);
    shoe.attributes.extend([("Size".into(), "7".into()), ("Colour".into(), "Blue".into())]);
    let census = Census::of([&READER.read_listing(&shoe)]);
    let filters = |title: &str| READER.read_title(title, "", &census).to_string().contains("rule:");
    for title in ["shoes in size 7", "size 7 red shoes", "shoes in a blue colour"] {
        assert!(filters(title), "{title}");
    }
    let sizes = ["size 7 and a half", "size 7 x 9", "size 7 to 8", "size 7 pack", "size 7 large"];
    let spellings = ["7... size", "size 7 - 8", "size 7 - pack", "large size 7"];
    for value in sizes.into_iter().chain(spellings).chain(["navy blue colour"]) {
        assert!(!filters(&format!("shoes in {value}")), "{value}");
    }
}
