//! What a title asks for.

use crate::{filters, read};

#[test]
fn the_kind_of_thing_leaves_out_all_else() {
    for (title, kind) in [
        ("Used Makita 18V cordless drills under $100", "drill"),
        ("I need a case for iPhone 15", "case"),
        ("Cape Dress size XXL", "dress"),
        ("used touring canoes under $500", "canoe"),
    ] {
        assert_eq!(read(title).kind, kind);
    }
}

#[test]
fn either_of_two_things_will_do() {
    let keywords = |title| read(title).choices.iter().map(|it| it.keywords()).collect::<Vec<_>>();
    assert_eq!(keywords("Toyota Camry or Honda Accord"), ["toyota camry", "honda accord"]);
    assert_eq!(keywords("red or blue scarf"), ["red scarf", "blue scarf"]);
    assert_eq!(keywords("Civic 2018 or newer"), ["civic"]);
}

#[test]
fn what_is_ruled_out_is_not_asked_for() {
    for title in ["dress, anything but black", "dress, not black", "any dress except black"] {
        assert_eq!(filters(title), ["rules out: black"], "{title}");
        assert_eq!(read(title).choices[0].keywords(), "dress");
    }
}

#[test]
fn a_rule_can_be_taken_out_of_the_title() {
    assert_eq!(read("Cordless drill under $150").title_without("price_max"), "cordless drill");
}

#[test]
fn a_list_of_things_is_noticed() {
    for (title, things) in [
        ("monitor, keyboard and mouse under $300", "monitor keyboard mouse"),
        ("I need a tent and two sleeping bags for my trip", "tent bags"),
        ("desk, chair, lamp", "desk chair lamp"),
        ("drill with battery and charger", ""),
        ("black and white rug", ""),
        ("dual band and quad core streaming media box", ""),
        ("drill, keyless chuck", ""),
        ("and", ""),
    ] {
        assert_eq!(read(title).several_things.join(" "), things, "{title}");
    }
}
