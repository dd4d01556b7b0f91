//! Several things within one budget.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde_json::{Value, json};

use crate::harness::{Database, TestApp};

fn listing(id: &str, title: &str, price: u64) -> Value {
    json!({"source_id": id, "title": title, "price_cents": price})
}

async fn office() -> TestApp {
    let test = TestApp::on(Database::sqlite()).await;
    let listings = [
        listing("m1", "Curved Monitor", 25_000),
        listing("m2", "Office Monitor", 12_000),
        listing("k1", "Wireless Keyboard", 4000),
        listing("u1", "Wireless Mouse", 1500),
    ];
    test.import("shop", listings).await;
    test
}

fn ids(bundle: &Value) -> Vec<&str> {
    let matches = bundle["matches"].as_array().unwrap();
    matches.iter().map(|shown| shown["source_id"].as_str().unwrap()).collect()
}

fn thousandths(shown: &Value) -> u64 {
    (shown["score"].as_f64().unwrap() * 1000.0).round() as u64
}

/// Every match of the right kind, as an ordinary search pages through them: its score and its cost.
async fn all_offers(test: &TestApp, item: &Value) -> Vec<(u64, u64)> {
    let (mut search, mut offers) = (item.clone(), Vec::new());
    (search["limit"], search["price_currency"]) = (json!(50), json!("USD"));
    loop {
        let mut page = test.post("/v1/search", search.clone()).await.ok();
        for shown in page["matches"].as_array().unwrap() {
            let cost = shown["price_cents"].as_u64().unwrap() * item["quantity"].as_u64().unwrap();
            offers.extend((thousandths(shown) >= 500).then(|| (thousandths(shown), cost)));
        }
        search["cursor"] = page["next_cursor"].take();
        if search["cursor"].is_null() {
            return offers;
        }
    }
}

#[tokio::test]
async fn bundles_equal_an_exhaustive_search() {
    const KINDS: [&str; 3] = ["lamp", "chair", "kettle"];
    const WORDS: [&str; 8] =
        ["red", "steel", "folding", "vintage", "oak", "tall", "round", "glass"];
    let mut random = fastrand::Rng::with_seed(19);
    let test = TestApp::on(Database::sqlite()).await;
    let listings = (0..330).map(|id| {
        let words: Vec<_> = WORDS.into_iter().filter(|_| random.bool()).collect();
        // The more of the words that are asked for, the dearer, so that no page has all that counts.
        let asked_for = words.iter().filter(|word| WORDS[..3].contains(word)).count() as u64;
        let title = format!("{} {}", words.join(" "), KINDS[id % 3]);
        let mut listing =
            listing(&id.to_string(), &title, asked_for * 500 + random.u64(1..20) * 50);
        listing["pickup"] = json!(random.bool());
        listing
    });
    test.import("shop", listings.collect::<Vec<_>>()).await;

    for _ in 0..12 {
        let item = |_| {
            let words: Vec<_> = WORDS[..3].iter().copied().filter(|_| random.bool()).collect();
            json!({
                "title": format!("{} {}", words.join(" "), KINDS[random.usize(..3)]),
                "quantity": random.u64(1..=3),
                "constraints": {"rules": {"pickup_required": random.bool()}},
            })
        };
        let items: Vec<_> = (0..3).map(item).collect();
        let mut all = vec![(Reverse(0), 0)];
        for item in &items {
            let offers = all_offers(&test, item).await;
            let with = |(Reverse(sum), total): (Reverse<u64>, u64)| {
                offers.iter().map(move |(score, cost)| (Reverse(sum + score), total + cost))
            };
            all = all.into_iter().flat_map(with).collect();
        }
        let least = all.iter().map(|(_, total)| *total).min().unwrap();
        let most = all.iter().min().unwrap().1;

        for budget in [least - 1, least, random.u64(least..=most), most * 2] {
            let limit = random.usize(1..=10);
            let request = json!({"items": items, "price_cents": budget, "limit": limit});
            let reply = test.post("/v1/bundles", request.clone()).await.ok();
            let mut expected = Vec::new();
            for rank in all.iter().filter(|(_, total)| *total <= budget) {
                if expected.len() < limit || Some(rank) < expected.last() {
                    expected.insert(expected.partition_point(|other| other <= rank), *rank);
                    expected.truncate(limit);
                }
            }
            let bundles = reply["bundles"].as_array().unwrap();
            let rank = |bundle: &Value| {
                let sum = bundle["matches"].as_array().unwrap().iter().map(thousandths).sum();
                (Reverse(sum), bundle["total_cents"].as_u64().unwrap())
            };
            assert_eq!(bundles.iter().map(rank).collect::<Vec<_>>(), expected, "{request}");
            assert_eq!(bundles.iter().map(ids).collect::<HashSet<_>>().len(), bundles.len());
            let is_over = budget < least;
            assert_eq!(reply["over_budget_cents"], json!(is_over.then_some(1)), "{request}");
        }
    }
}

#[tokio::test]
async fn a_cheap_set_is_found_behind_any_number_of_better_matches() {
    let test = office().await;
    let dear = (0..700).map(|id| listing(&format!("d{id}"), "Curved Monitor", 30_000 + id));
    test.import("dear", dear).await;
    let items = json!([{"title": "curved monitor"}, {"title": "mouse", "quantity": 2}]);
    let find = async |budget: u64| {
        test.post("/v1/bundles", json!({"items": items, "price_cents": budget})).await.ok()
    };
    let reply = find(15_000).await;
    assert_eq!(reply["bundles"].as_array().unwrap().len(), 1);
    assert_eq!(ids(&reply["bundles"][0]), ["m2", "u1"]);
    assert_eq!(reply["bundles"][0]["total_cents"], 15_000);
    assert_eq!(ids(&find(90_000).await["bundles"][0]), ["m1", "u1"]);

    let reply = find(14_000).await;
    assert_eq!((&reply["bundles"], &reply["over_budget_cents"]), (&json!([]), &json!(1000)));
    assert_eq!(ids(&reply["cheapest"]), ["m2", "u1"]);
    let note = "The cheapest set costs $150.00, which is $10.00 over the budget.";
    assert_eq!(reply["x_iwant_notes"][0], note);
}

#[tokio::test]
async fn variants_and_twins_do_not_fill_the_places() {
    let test = TestApp::on(Database::sqlite()).await;
    let shirts = (0..60).map(|size| {
        let mut shirt = listing(&format!("s{size}"), "Linen Shirt", 2000 + size);
        (shirt["group_id"], shirt["attributes"]) = (json!("s"), json!({"size": size}));
        shirt
    });
    let mut other = listing("other", "Linen Shirt", 5000);
    other["url"] = json!("https://shop.example/other");
    test.import("shop", shirts.chain([other.clone()])).await;
    test.import("mirror", [other]).await;
    let request = json!({"items": [{"title": "linen shirt"}], "price_cents": 9000});
    let reply = test.post("/v1/bundles", request).await.ok();
    let bundles = reply["bundles"].as_array().unwrap();
    assert_eq!(bundles.iter().flat_map(ids).collect::<Vec<_>>(), ["s0", "other"]);
    assert!(bundles[0]["matches"][0]["x_iwant_variants"].is_array());
}

#[tokio::test]
async fn an_item_may_ask_for_the_cheapest() {
    let test = office().await;
    test.import("more", [listing("m3", "Old Scratched Heavy Beige Office Monitor", 3000)]).await;
    let first = async |title: &str| {
        let request = json!({"items": [title], "price_cents": 90_000});
        ids(&test.post("/v1/bundles", request).await.ok()["bundles"][0]).concat()
    };
    assert_eq!(first("office monitor").await, "m2");
    assert_eq!(first("cheapest office monitor").await, "m3");
}

#[tokio::test]
async fn it_says_what_cannot_be_had_and_what_was_not_applied() {
    let items = json!([
        {"title": "monitor", "colour": "red"},
        {"title": "keyboard", "constraints": {"rules": {"price_max": "1000"}}},
    ]);
    let request = json!({"items": items, "price_cents": 30_000, "location": "Brno"});
    let reply = office().await.post("/v1/bundles", request).await.ok();
    assert_eq!((&reply["bundles"], &reply["unavailable_items"]), (&json!([]), &json!([1])));
    let notes = reply["x_iwant_notes"].to_string();
    for part in [
        "items[1] cannot be had",
        "price_max leaves out 1",
        "Not applied: location",
        "items[0]: Not applied, because unknown here: colour",
        "taken to be in USD",
    ] {
        assert!(notes.contains(part), "{part} is not in {notes}");
    }
}

#[tokio::test]
async fn a_mistake_is_named_with_its_item() {
    let test = office().await;
    for (items, start) in [
        (json!([]), "items: has 0 entries"),
        (json!(vec!["lamp"; 11]), "items: has 11 entries"),
        (json!(["lamp", {}]), "items[1]: title: is required"),
        (json!([{"title": "lamp", "quantity": 0}]), "items[0]: quantity: must lie"),
        (json!([{"title": "lamp", "price_currency": "EUR"}]), "items[0]: price_currency: must be"),
        (json!([{"title": "lamp", "x_iwant_sort": "newest"}]), "items[0]: x_iwant_sort:"),
        (json!([{"title": "a", "constraints": {"rules": {"max": 1}}}]), "items[0]: constraints."),
    ] {
        let request = json!({"items": items, "price_cents": 100, "price_currency": "USD"});
        let reply = test.post("/v1/bundles", request).await;
        assert!(reply.error(422, "invalid_params").starts_with(start), "{}", reply.text);
    }
}

#[tokio::test]
async fn a_search_for_several_things_points_to_the_tool() {
    let test = office().await;
    let points = async |title: &str| {
        let reply = test.post("/v1/search", json!({"title": title, "price_cents": 30_000})).await;
        reply.ok()["x_iwant_notes"].to_string().contains("demand.search_bundle")
    };
    assert!(points("monitor, keyboard and mouse").await && points("keyboard and mouse").await);
    test.import("more", [listing("set", "Keyboard and Mouse", 3000)]).await;
    assert!(!points("keyboard and mouse").await && !points("monitor").await);
}

#[tokio::test]
async fn an_assistant_gets_a_short_reply() {
    let test = TestApp::on(Database::sqlite()).await;
    let kinds = ["lamp", "chair", "kettle", "desk", "rug", "mirror"];
    let wordy = (0..18).map(|id| {
        let mut listing = listing(&id.to_string(), kinds[id % 6], 1000);
        listing["description"] = json!("Well made. ".repeat(40));
        listing
    });
    test.import("shop", wordy).await;
    let call = json!({"method": "search_bundle", "params": {"items": kinds, "price_cents": 6000}});
    let reply = &test.post("/mcp/chat", call).await.ok()["result"]["structuredContent"];
    assert_eq!(ids(&reply["bundles"][0]).len(), kinds.len());
    assert!(reply.to_string().len() <= 6000, "{reply}");
}
