//! Agents that make their own keys.

use std::time::Duration;

use iwant_app::Grant;
use serde_json::json;

use super::{Agent, DAY, register, wish};
use crate::browser::assert_says;
use crate::console::{press, signed_in};
use crate::harness::{Database, TestApp};

on_both_databases!(the_limits_hold_across_servers);

async fn open(database: Database, limits: &str) -> TestApp {
    let settings = format!("open_registration = true\nregistration = {{ {limits} }}");
    TestApp::with(database, &settings, |builder| builder).await
}

async fn the_limits_hold_across_servers(closed: TestApp) {
    register(&closed, "scout").await.error(401, "unauthorized");
    let limits = "keys_per_address_per_day = 2, rate_limit_per_minute = 3, writes_per_day = 2";
    let (one, two) =
        (open(closed.database.clone(), limits).await, open(closed.database.clone(), limits).await);
    let ((here, _), _) = (Agent::registered(&one).await, Agent::registered(&two).await);
    let refusal = register(&one, "third").await;
    assert!(refusal.error(429, "rate_limited").contains("2 new keys a day for this address"));
    assert_eq!(refusal.headers["retry-after"], "86400");

    let there = Agent { test: &two, key: here.key.clone() };
    for agent in [&here, &there] {
        agent.post("/v1/wants", wish("kayak", 1)).await.ok();
    }
    assert!(
        here.post("/v1/wants", wish("kayak", 1)).await.error(429, "rate_limited").contains("a day")
    );
    there.post("/v1/search", wish("kayak", 1)).await.ok();
    one.clock.advance(Duration::from_secs(45));
    assert_eq!(here.post("/v1/search", wish("kayak", 1)).await.headers["retry-after"], "15");
    let over_mcp =
        here.post("/mcp", json!({"method": "search", "params": {"title": "kayak"}})).await;
    assert_eq!(over_mcp.json["error"]["data"]["error_type"], "rate_limited");

    one.clock.advance(DAY);
    here.post("/v1/wants", wish("kayak", 1)).await.ok();
    register(&one, "third").await.ok();
}

#[tokio::test]
async fn users_do_not_multiply_a_guests_watches_and_closing_the_door_lifts_no_limit() {
    let test = open(Database::sqlite(), "keys_per_day = 1").await;
    let (guest, name) = Agent::registered(&test).await;
    assert!(register(&test, "next").await.error(429, "rate_limited").contains("on this server"));

    let closed = TestApp::on(test.database.clone()).await;
    let guest = Agent { test: &closed, key: guest.key };
    let watch = async |user: u8| {
        guest.send("POST", "/v1/watches", &user.to_string(), wish("kayak", 1)).await
    };
    for user in 0..10 {
        watch(user).await.ok();
    }
    assert!(watch(10).await.error(422, "invalid_params").contains("10 watches"));
    test.app.keys().set_grant(&name, Grant::Approved, true).await.unwrap();
    watch(10).await.ok();
}

#[tokio::test]
async fn the_operator_sees_approves_and_revokes_such_a_key() {
    let test = open(Database::sqlite(), "").await;
    for name in ["", "$( )", &"a".repeat(65)] {
        register(&test, name).await.error(422, "invalid_params");
    }
    let made = register(&test, "--my <b>agent</b>; `id`").await.ok();
    let name = made["name"].as_str().unwrap();
    assert!(name.starts_with("my-b-agent-b-id-"), "{name}");
    test.app.keys().set_grant(name, Grant::SeesDemand, true).await.unwrap_err();

    let (browser, page) = (signed_in(&test).await, "/console/keys");
    assert_says(&browser.open(page).await, ">self-registered<");
    let approval = [("name", name), ("grant", "approved"), ("given", "yes")];
    assert_says(
        &press(&browser, page, "/console/keys/grant", &approval).await,
        "self-registered, approved",
    );
    let agent = Agent { test: &test, key: made["api_key"].as_str().unwrap().into() };
    agent.get("/v1/watches").await.ok();
    press(&browser, page, "/console/keys/revoke", &[("name", name)]).await;
    agent.get("/v1/watches").await.error(401, "unauthorized");
}
