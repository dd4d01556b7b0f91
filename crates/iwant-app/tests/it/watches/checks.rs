//! What a check announces, and when.

use std::collections::BTreeSet;

use iwant_app::Clock as _;
use serde_json::json;

use super::{MINUTE, Watched, drill, items, pass, with, with_receivers};
use crate::harness::TestApp;

on_both_databases!(
    only_news_is_announced,
    a_check_sees_listings_as_they_are_by_then,
    existing_supply_is_cut_at_fifty_and_a_check_at_five_hundred,
);

const NOTHING: [&str; 0] = [];

async fn only_news_is_announced(site: TestApp) {
    site.import("shop", [drill(1, 9000), drill(2, 20_000)]).await;
    let mut watch = Watched::drills(&site, json!({})).await;
    assert_eq!(watch.matches(&site).await.len(), 1);
    for (listing, reason) in [
        (drill(1, 9000), None),
        (with(drill(1, 9500), json!({"description": "With a case."})), None),
        (drill(1, 9000), None),
        (drill(1, 8999), Some("Price dropped from $90.00")),
        (with(drill(1, 5000), json!({"in_stock": false})), None),
        (drill(1, 9900), Some("Back in stock")),
        (drill(1, 8999), None),
    ] {
        site.import("shop", [listing.clone()]).await;
        pass(&site, 5 * MINUTE).await;
        let matches = watch.matches(&site).await;
        let reasons: Vec<_> =
            matches.iter().map(|found| found["reasons"][0].as_str().unwrap()).collect();
        assert_eq!(reasons, Vec::from_iter(reason), "after {listing}");
    }

    site.import("shop", [drill(2, 10_000)]).await;
    pass(&site, 4 * MINUTE).await;
    assert_eq!(watch.matches(&site).await.len(), 0);
    pass(&site, MINUTE).await;
    assert_eq!(watch.matches(&site).await[0]["source_id"], "2");
}

async fn a_check_sees_listings_as_they_are_by_then(site: TestApp) {
    let mut watch = Watched::drills(&site, json!({})).await;
    site.import("shop", (1..=4).map(|id| drill(id, 9000))).await;
    site.import(
        "shop",
        [drill(1, 10_001), with(drill(2, 9000), json!({"in_stock": false})), drill(4, 9500)],
    )
    .await;
    site.app.store().delete_listings("shop", &["3".into()], site.clock.now()).await.unwrap();
    pass(&site, 5 * MINUTE).await;
    let matches = watch.matches(&site).await;
    assert_eq!((matches.len(), &matches[0]["price_cents"]), (1, &json!(9500)));

    // No worker sees it while it is out of stock.
    for in_stock in [false, true] {
        let listing =
            serde_json::from_value(with(drill(4, 9500), json!({"in_stock": in_stock}))).unwrap();
        site.app.store().upsert_listings("shop", &[listing], site.clock.now()).await.unwrap();
    }
    assert_eq!(watch.next_check(&site).await, ["4"]);
}

async fn existing_supply_is_cut_at_fifty_and_a_check_at_five_hundred(site: TestApp) {
    let drills = |ids: std::ops::Range<u32>| ids.map(|id| drill(format!("{id:04}"), 9000));
    site.import("shop", drills(0..520)).await;
    let mut watch = Watched::drills(&site, json!({})).await;
    assert_eq!(watch.next_check(&site).await.len(), 50);

    // The first check remembers 0100, and did not get as far as 0510.
    site.import("shop", ["0100", "0510"].map(|id| with(drill(id, 9000), json!({"ships": true}))))
        .await;
    assert_eq!(watch.next_check(&site).await, NOTHING);
    site.import("shop", ["0100", "0510"].map(|id| drill(id, 8000))).await;
    assert_eq!(watch.next_check(&site).await, ["0100", "0510"]);

    site.import("shop", drills(1000..1530)).await;
    pass(&site, 5 * MINUTE).await;
    let events = watch.events(&site).await;
    assert_eq!(
        events.iter().map(|event| items(&event["matches"]).len()).collect::<Vec<_>>(),
        [50; 10]
    );
    let sent = events
        .iter()
        .flat_map(|event| items(&event["matches"]))
        .map(|it| super::text(&it["source_id"]));
    let rest = watch.next_check(&site).await;
    assert_eq!((rest.len(), sent.chain(rest).collect::<BTreeSet<_>>().len()), (30, 530));
    assert_eq!(watch.next_check(&site).await, NOTHING);
}

#[tokio::test]
async fn a_new_budget_announces_what_it_adds_and_nothing_twice() {
    let (site, _) = with_receivers("").await;
    site.import("shop", [drill("a", 9000), drill("b", 15_000), drill("c", 25_000)]).await;
    let mut watch = Watched::drills(&site, json!({})).await;
    assert_eq!(watch.next_check(&site).await, ["a"]);
    let set = async |watch: &Watched, budget: u64| {
        site.send("PUT", &watch.path("/budget"), &[], json!({"price_cents": budget}).to_string())
            .await
    };
    assert_eq!(set(&watch, 20_000).await.ok()["watch"]["want"]["price_cents"], 20_000);
    assert_eq!(watch.next_check(&site).await, ["b"]);
    site.import("shop", [drill("d", 19_000)]).await;
    assert_eq!(watch.next_check(&site).await, ["d"]);
    set(&watch, 5000).await.ok();
    site.import("shop", [drill("e", 8000), drill("f", 4000)]).await;
    assert_eq!(watch.next_check(&site).await, ["f"]);

    let mut titled = Watched::create(&site, json!({"title": "cordless drill under $50"})).await;
    set(&titled, 8500).await.ok();
    assert_eq!(titled.next_check(&site).await, ["e", "f"]);
}
