//! A seller's tools.

use serde_json::{Value, json};

use super::{Agent, DAY, pass, watch, wish};
use crate::harness::{Database, TestApp};
use crate::ops::drill;

const DEMAND: &str = "/v1/supply/demand";

on_both_databases!(
    a_seller_lists_what_is_lacking_and_those_who_can_afford_it_hear,
    all_servers_tell_the_same_until_the_next_count,
);

async fn tools(agent: &Agent<'_>) -> Vec<String> {
    let listed = agent.post("/mcp", json!({"method": "tools/list"})).await.ok();
    let tools = listed["result"]["tools"].as_array().unwrap();
    let mut names: Vec<_> =
        tools.iter().map(|tool| tool["name"].as_str().unwrap().into()).collect();
    names.sort();
    names
}

#[tokio::test]
async fn each_key_has_its_own_tools() {
    let test = TestApp::on(Database::sqlite()).await;
    let (plain, seeing) =
        (Agent::seller(&test, "a", false).await, Agent::seller(&test, "b", true).await);
    let buyer = Agent { test: &test, key: test.key.clone() };
    let own = [
        "demand.price_check",
        "supply.list_listings",
        "supply.remove_listings",
        "supply.upsert_listings",
    ];
    assert_eq!(tools(&plain).await, own);
    let mut further = tools(&seeing).await;
    further.retain(|name| !own.contains(&name.as_str()));
    assert_eq!(further, ["supply.check_demand", "supply.list_demand"]);
    assert!(tools(&buyer).await.iter().all(|name| !name.starts_with("supply")));

    for agent in [&plain, &buyer] {
        assert!(agent.get(DEMAND).await.error(403, "unauthorized").contains("--sees-demand"));
        agent
            .post("/mcp", json!({"method": "supply.list_demand"}))
            .await
            .error(403, "unauthorized");
        agent.post(DEMAND, json!({"title": "kayak"})).await.error(403, "unauthorized");
    }
    buyer.get("/v1/supply/listings").await.error(403, "unauthorized");
    seeing.post("/v1/wants", wish("kayak", 1)).await.error(403, "unauthorized");
}

#[tokio::test]
async fn a_seller_keeps_its_listings_over_mcp() {
    let test = TestApp::on(Database::sqlite()).await;
    test.import("other", [drill(9, 500, "new")]).await;
    let seller = Agent::seller(&test, "shop", false).await;
    let call = async |name: &str, arguments: Value| {
        let request =
            json!({"method": "tools/call", "params": {"name": name, "arguments": arguments}});
        seller.post("/mcp/chat", request).await.ok()["result"]["structuredContent"].take()
    };
    // As a model may send them: the list inside a string, and a number too.
    let listing = |id| json!({"source_id": id, "title": "Cordless drill", "price_cents": "900", "price_currency": "USD"});
    let listings =
        json!([listing("a"), listing("b"), listing("c"), {"title": "no price"}]).to_string();
    let written = call("supply_upsert_listings", json!({"listings": listings})).await;
    assert_eq!((&written["added"], &written["rejected"]), (&json!(3), &json!(1)));

    let first = call("supply_list_listings", json!({"limit": 2})).await;
    let rest = seller
        .get(&format!("/v1/supply/listings?cursor={}", first["next_cursor"].as_str().unwrap()))
        .await
        .ok();
    assert_eq!(first["listings"].as_array().unwrap().len(), 2);
    let last = json!({"source_id": "c", "title": "Cordless drill", "price_cents": 900, "price_currency": "USD"});
    assert_eq!(rest, json!({"source": "shop", "listings": [last], "next_cursor": null}));
    seller.get("/v1/supply/listings?limit=0").await.error(422, "invalid_params");

    assert_eq!(call("remove_listings", json!({"source_ids": ["a", "9"]})).await["deleted"], 1);
    test.app.run_once().await.unwrap();
    assert_eq!(
        call("demand_price_check", json!({"title": "cordless drill"})).await["match_count"],
        3
    );
}

async fn a_seller_lists_what_is_lacking_and_those_who_can_afford_it_hear(test: TestApp) {
    test.import("other", [drill(1, 9000, "new")]).await;
    let budgets = [210, 320, 330, 340, 350, 390, 510, 520, 530, 640, 990];
    for (user, dollars) in budgets.into_iter().enumerate() {
        watch(&test, user, wish("kayak", dollars)).await;
        watch(&test, user, wish("cordless drill", 95)).await;
    }
    test.app.run_once().await.unwrap();
    let heard = test.get("/v1/events?limit=100").await.ok()["next_cursor"].take();
    let seller = Agent::seller(&test, "shop", true).await;

    let by_price =
        json!([{"price_cents": 30_000, "buyers": 10}, {"price_cents": 50_000, "buyers": 5}]);
    let kayaks = json!({"kind": "kayak", "buyers": 10, "currency": "USD", "by_price": by_price, "buyers_at_any_price": 0});
    assert_eq!(seller.get(DEMAND).await.ok()["unmet"], json!([kayaks]));
    let reach = seller.post(DEMAND, wish("Touring kayak, 14 ft", 450)).await.ok();
    assert_eq!((&reach["by_price"], &reach["buyers_at_price"]), (&by_price, &json!(5)));
    for draft in
        [json!({"title": "Garden hose"}), json!({"title": "Kayak", "price_currency": "EUR"})]
    {
        assert_eq!(seller.post(DEMAND, draft).await.ok()["buyers"], 0);
    }
    assert_eq!(
        seller.post(DEMAND, json!({})).await.error(422, "invalid_params"),
        "title: is required"
    );

    seller.list("Touring kayak, 14 ft", 50_000).await;
    pass(&test, DAY / 12).await;
    let alerts =
        test.get(&format!("/v1/events?limit=100&cursor={}", heard.as_str().unwrap())).await.ok();
    assert_eq!(alerts["events"].as_array().unwrap().len(), 5);
    assert_eq!(seller.get(DEMAND).await.ok()["unmet"][0]["lowest_price_cents"], 50_000);
    seller.list("Touring kayak, 14 ft", 30_000).await;
    assert_eq!(seller.get(DEMAND).await.ok()["unmet"], json!([]));
}

async fn all_servers_tell_the_same_until_the_next_count(test: TestApp) {
    let seller = Agent::seller(&test, "shop", true).await;
    let before = seller.get(DEMAND).await.ok();
    assert_eq!(before["next_update_at"], json!(test.app.base().context.now() + DAY));
    for user in 0..5 {
        watch(&test, user, json!({"title": "kayak"})).await;
    }
    let other = TestApp::on(test.database.clone()).await;
    let elsewhere = Agent { test: &other, key: seller.key.clone() };
    assert_eq!(elsewhere.get(DEMAND).await.ok(), before);

    other.clock.advance(DAY);
    let unmet = elsewhere.get(DEMAND).await.ok()["unmet"][0].take();
    assert_eq!((&unmet["buyers_at_any_price"], &unmet["by_price"]), (&json!(5), &json!([])));
    let stored = async || test.app.store().value("demand bulletin").await.unwrap().unwrap();
    assert!(!String::from_utf8_lossy(&stored().await).contains("kayak"));

    pass(&test, 91 * DAY).await;
    assert!(!stored().await.is_empty());
    pass(&test, 2 * DAY).await;
    assert!(stored().await.is_empty());
    assert_eq!(seller.get(DEMAND).await.ok()["unmet"], json!([]));
}

#[tokio::test]
async fn a_draft_is_held_to_the_rules_that_five_buyers_share() {
    let test = TestApp::on(Database::sqlite()).await;
    for user in 0..5 {
        let rules = json!({"rules": {"condition_min": "new"}});
        watch(
            &test,
            user,
            json!({"title": format!("Sea kayak under ${}", 800 + user), "constraints": rules}),
        )
        .await;
        test.send(
            "POST",
            "/v1/wants",
            &[("X-IWant-User", &format!("b{user}"))],
            wish("kayak", 200).to_string(),
        )
        .await
        .ok();
    }
    let seller = Agent::seller(&test, "shop", true).await;
    for (condition, buyers) in [("new", 10), ("fair", 5)] {
        let draft = json!({"title": "Sea kayak", "condition": condition});
        assert_eq!(seller.post(DEMAND, draft).await.ok()["buyers"], buyers);
    }

    let first = seller.get(&format!("{DEMAND}?limit=1")).await.ok();
    let next = format!("{DEMAND}?cursor={}", first["next_cursor"].as_str().unwrap());
    let picky = seller.get(&next).await.ok()["unmet"][0].take();
    let details = json!({"title": "sea kayak", "constraints": {"rules": {"condition_min": "new"}}});
    assert_eq!((&first["unmet"][0]["details"], &picky["details"]), (&Value::Null, &details));
    assert_eq!(picky["by_price"], json!([{"price_cents": 75_000, "buyers": 5}]));
    pass(&test, DAY).await;
    seller.get(&next).await.error(422, "invalid_params");
}
