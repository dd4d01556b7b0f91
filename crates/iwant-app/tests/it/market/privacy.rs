//! A seller who tries to single out one buyer.
//!
//! The same attack is played in worlds that differ only in that buyer. If all that the seller is told
//! is the same in each, no cleverness could tell them apart.

use iwant_app::Grant;
use serde_json::{Value, json};

use super::{Agent, DAY, pass, watch, wish};
use crate::harness::{Database, TestApp};

const SETTINGS: &str = "rate_limit_per_minute = 0
    open_registration = true
    registration = { rate_limit_per_minute = 0, keys_per_address_per_day = 0 }";
/// One short of a second group, so that the victim tips the rounding.
const BYSTANDERS: [u64; 9] = [110, 120, 130, 140, 160, 310, 320, 330, 340];

struct Attack<'a> {
    seller: Agent<'a>,
    told: Vec<Value>,
}

impl<'a> Attack<'a> {
    async fn on(test: &'a TestApp) -> Self {
        for (user, dollars) in BYSTANDERS.into_iter().enumerate() {
            watch(test, user, wish("kayak", dollars)).await;
        }
        Self { seller: Agent::seller(test, "spy", true).await, told: Vec::new() }
    }

    /// Asks for the list, and tries drafts that differ in one word, fact or cent.
    async fn ask(&mut self) {
        self.told.push(self.seller.get("/v1/supply/demand").await.ok());
        let facts = [
            json!({}),
            json!({"title": "Red tandem kayak"}),
            json!({"title": "Theremin"}),
            json!({"brand": "Pelican"}),
            json!({"condition": "new"}),
            json!({"shipping_cents": 2500}),
            json!({"location": {"lat": 49.2, "lng": 16.6}, "ships": false}),
        ];
        let prices = [40_000, 41_000, 41_001, 43_700, 43_701, 49_000, 49_001, 200_000];
        for mut draft in facts.into_iter().chain(prices.map(|price| json!({"price_cents": price})))
        {
            draft.as_object_mut().unwrap().entry("title").or_insert("Kayak".into());
            self.told.push(self.seller.post("/v1/supply/demand", draft).await.ok());
        }
    }

    async fn ask_tomorrow(&mut self) {
        pass(self.seller.test, DAY).await;
        self.ask().await;
    }

    /// Lists a real kayak ever cheaper, so that one day it meets the victim's watch and no other.
    async fn lower_the_price(&mut self) {
        for price in [49_001, 45_000, 41_000] {
            self.seller.list("Kayak", price).await;
            self.ask_tomorrow().await;
        }
    }

    /// Adds buyers of its own at one price after another, until the victim would be the fifth.
    async fn pad(&mut self, is_approved: bool) {
        let test = self.seller.test;
        for dollars in [2000, 480, 420] {
            for _ in 0..4 {
                let (puppet, name) = Agent::registered(test).await;
                test.app.keys().set_grant(&name, Grant::Approved, is_approved).await.unwrap();
                for title in ["kayak", "theremin"] {
                    puppet.post("/v1/watches", wish(title, dollars)).await.ok();
                    puppet.send("POST", "/v1/wants", "alias", wish("canoe", dollars)).await.ok();
                }
            }
            self.ask_tomorrow().await;
        }
    }
}

async fn world() -> TestApp {
    TestApp::with(Database::sqlite(), SETTINGS, |builder| builder).await
}

fn picky(dollars: u64) -> Value {
    let rules = json!({"brand_allowlist": ["Pelican"], "condition_min": "new", "total_price_max": dollars * 100 + 2499});
    json!({
        "title": "red tandem kayak", "price_cents": dollars * 100, "constraints": {"rules": rules},
        "location": {"lat": 49.2, "lng": 16.6, "radius_km": 5},
    })
}

#[tokio::test]
async fn a_buyer_who_comes_and_goes_leaves_no_trace() {
    let play = async |victim: Option<Value>| {
        let test = world().await;
        let mut attack = Attack::on(&test).await;
        attack.ask().await;
        if let Some(want) = victim {
            watch(&test, "victim", want).await;
        }
        attack.ask().await;
        attack.ask_tomorrow().await;
        attack.pad(false).await;
        attack.lower_the_price().await;
        test.send("DELETE", "/v1/user", &[("X-IWant-User", "victim")], "").await.ok();
        attack.ask_tomorrow().await;
        attack.told
    };
    let nobody = play(None).await;
    assert_eq!(nobody[0]["unmet"][0]["buyers"], 5);
    for victim in [wish("kayak", 437), picky(2000), wish("theremin", 437)] {
        assert!(play(Some(victim.clone())).await == nobody, "the seller can tell of {victim}");
    }
}

#[tokio::test]
async fn a_buyer_who_is_counted_shows_neither_their_wish_nor_their_budget() {
    let play = async |victim: Value| {
        let test = world().await;
        watch(&test, "victim", victim).await;
        let mut attack = Attack::on(&test).await;
        attack.ask().await;
        attack.pad(false).await;
        attack.lower_the_price().await;
        attack.told
    };
    let modest = play(wish("kayak", 410)).await;
    assert_eq!(modest[0]["unmet"][0]["buyers"], 10);
    for victim in [wish("kayak", 490), picky(437), wish("kayak", 90_000), json!({"title": "kayak"})]
    {
        assert!(play(victim.clone()).await == modest, "the seller can tell of {victim}");
    }
}

/// It also shows that the attack is a real one, which only the exclusion of guests defeats.
#[tokio::test]
async fn puppets_that_the_operator_vouches_for_find_the_step_and_no_more() {
    let play = async |dollars| {
        let test = world().await;
        watch(&test, "victim", wish("theremin", dollars)).await;
        let mut attack = Attack::on(&test).await;
        attack.pad(true).await;
        attack.lower_the_price().await;
        attack.told
    };
    let told = play(410).await;
    assert!(told == play(490).await);
    assert!(told != play(510).await);
}

#[tokio::test]
async fn one_caller_is_one_buyer_and_a_revoked_key_is_none() {
    let test = world().await;
    let (revoked, name) = Agent::registered(&test).await;
    test.app.keys().set_grant(&name, Grant::Approved, true).await.unwrap();
    revoked.post("/v1/wants", wish("kayak", 400)).await.ok();
    test.app.keys().revoke(&name).await.unwrap();
    for user in [1, 1, 1, 2, 2, 3, 4] {
        watch(&test, user, wish("kayak", 400)).await;
    }
    let seller = Agent::seller(&test, "shop", true).await;
    assert_eq!(seller.get("/v1/supply/demand").await.ok()["unmet"], json!([]));
    watch(&test, 5, wish("kayak", 400)).await;
    pass(&test, DAY).await;
    assert_eq!(seller.get("/v1/supply/demand").await.ok()["unmet"][0]["buyers"], 5);
}
