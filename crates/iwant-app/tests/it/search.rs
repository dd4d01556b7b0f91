use serde_json::{Value, json};

use crate::harness::{Database, TestApp};

fn ids(response: &Value) -> Vec<&str> {
    response["matches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|shown| shown["source_id"].as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn pages_join_into_one_list() {
    let test = TestApp::on(Database::sqlite()).await;
    let all: Vec<_> = (10..33).map(|id| id.to_string()).collect();
    test.import(
        "shop",
        all.iter().map(|id| json!({"source_id": id, "title": "Hand Saw", "price_cents": 1})),
    )
    .await;
    let (mut walked, mut arguments) = (Vec::new(), json!({"title": "saw", "limit": 5}));
    loop {
        let page = test.post("/v1/search", arguments.clone()).await.ok();
        walked.extend(ids(&page).into_iter().map(str::to_owned));
        if page["next_cursor"].is_null() {
            break;
        }
        arguments["cursor"] = page["next_cursor"].clone();
    }
    assert_eq!(walked, all);
    arguments["title"] = json!("hand saw");
    assert!(
        test.post("/v1/search", arguments).await.error(422, "invalid_params").starts_with("cursor")
    );
}

#[tokio::test]
async fn a_misplaced_limit_does_not_pass_for_an_enforced_one() {
    let test = TestApp::on(Database::sqlite()).await;
    let response = test
        .post(
            "/v1/search",
            json!({"title": "saw", "price_max": 1, "client_token": "t", "location": {"radius": 1}}),
        )
        .await
        .ok();
    let note = json!(
        "Not applied, because unknown here: price_max, location.radius. Rules belong in constraints.rules."
    );
    assert!(response["x_iwant_notes"].as_array().unwrap().contains(&note), "{response}");
}

#[tokio::test]
async fn a_whole_listing_shows_no_seller_and_no_coordinates() {
    let test = TestApp::on(Database::sqlite()).await;
    let (description, place) =
        ("word ".repeat(200) + "end", json!({"text": "Brno", "lat": 49.2, "lng": 16.6}));
    let listing = json!({"source_id": "a/1", "title": "Saw", "price_cents": 1, "description": description, "seller": "s", "location": place});
    test.import("shop", [listing]).await;
    let shown = json!({
        "source": "shop", "source_id": "a/1", "title": "Saw", "price_cents": 1, "price_currency": "USD",
        "url": "http://127.0.0.1:8080/offers/shop/a%2F1", "description": description, "location": {"text": "Brno"},
    });
    assert_eq!(test.get("/v1/listings/shop/a%2F1").await.ok(), shown);
    test.get("/v1/listings/shop/b").await.error(404, "x_not_found");
}

#[tokio::test]
async fn the_vocabulary_is_what_is_in_force() {
    let test = TestApp::on(Database::sqlite()).await;
    let saw = json!({"source_id": "1", "title": "Saw", "price_cents": 1, "vertical": "tools"});
    test.import("shop", [saw]).await;
    let verticals = test.get("/v1/verticals").await.ok();
    let tools = verticals["verticals"]
        .as_array()
        .unwrap()
        .iter()
        .find(|vertical| vertical["id"] == "tools")
        .unwrap();
    assert!(tools["supported_spec_keys"].as_array().unwrap().contains(&json!("voltage")));
    assert_eq!(tools["active_supply_sources"], json!(["shop"]));
    for rule in test.get("/v1/constraints").await.ok()["constraints"].as_array().unwrap() {
        assert!(rule["type"] != "" && rule["description"] != "", "{rule}");
    }
}
