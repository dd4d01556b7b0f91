//! The console's forms, and what its pages admit to. How they look is tested in a real browser.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use async_trait::async_trait;
use iwant_app::Role;
use iwant_match::{Candidates, SourceQuery, SupplySource};
use iwant_webhook::{Failure, Request, Transport};
use serde_json::json;
use url::Url;

use crate::browser::{Browser, assert_says, between};
use crate::harness::{Database, Reply, TestApp};

on_both_databases!(signing_out_ends_the_session_on_every_server, a_double_click_makes_one_secret);

pub(crate) async fn signed_in(test: &TestApp) -> Browser<'_> {
    let (key, browser) =
        (test.app.keys().create("admin", Role::Operator).await.unwrap(), Browser::of(test));
    browser.submit("/console/sign-in", &[("key", &key)]).await;
    browser
}

/// Double-clicks a button of a page that has just been loaded.
pub(crate) async fn press(
    browser: &Browser<'_>,
    page: &str,
    action: &str,
    fields: &[(&str, &str)],
) -> Reply {
    let page = browser.open(page).await.text;
    let hidden = ["form_token", "press"]
        .map(|name| (name, between(&page, &format!(r#"name="{name}" value=""#), "\"")));
    browser.double_click(action, &[&hidden, fields].concat()).await
}

fn secret(page: &Reply) -> String {
    between(&page.text, r#"<pre id="secret">"#, "<").to_owned()
}

async fn works(test: &TestApp, secret: &str) -> bool {
    test.send("GET", "/v1/watches", &[("Authorization", &format!("Bearer {secret}"))], "")
        .await
        .status
        != 401
}

async fn signing_out_ends_the_session_on_every_server(test: TestApp) {
    let (browser, other_server) =
        (signed_in(&test).await, TestApp::on(test.database.clone()).await);
    let stolen = browser.copy_to(&other_server);
    assert_says(&stolen.open("/console/keys").await, "Create key");
    assert_says(&press(&browser, "/console/keys", "/console/sign-out", &[]).await, "Operator key");
    assert_says(&stolen.open("/console/keys").await, "Operator key");
}

async fn a_double_click_makes_one_secret(test: TestApp) {
    let (browser, page) = (signed_in(&test).await, "/console/keys");
    let made = secret(&press(&browser, page, page, &[("name", "shop"), ("role", "agent")]).await);
    assert!(works(&test, &made).await);
    assert!(!browser.open(page).await.text.contains(&made));

    let rotated = secret(&press(&browser, page, "/console/keys/rotate", &[("name", "shop")]).await);
    assert_eq!(secret(&browser.reload().await), rotated);
    assert_eq!((works(&test, &made).await, works(&test, &rotated).await), (false, true));
    let revoked = press(&browser, page, "/console/keys/revoke", &[("name", "shop")]).await;
    assert!(!revoked.text.contains(r#"role="alert""#) && !works(&test, &rotated).await);

    assert_says(&revoked, "you are signed in with it");
    assert_says(&revoked, "the console will be off");
    let own = secret(&press(&browser, page, "/console/keys/rotate", &[("name", "admin")]).await);
    assert!(works(&test, &own).await);
}

#[tokio::test]
async fn a_refused_form_keeps_what_was_typed() {
    let test = TestApp::on(Database::sqlite()).await;
    let browser = signed_in(&test).await;
    let fields = [("name", "yard"), ("role", "supplier")];
    press(&browser, "/console/keys", "/console/keys", &fields).await;
    let page = browser.reload().await;
    for words in ["needs one", r#"value="yard""#, "<option selected>supplier"] {
        assert_says(&page, words);
    }
}

#[tokio::test]
async fn signing_in_returns_to_the_page_that_was_asked_for() {
    let test = TestApp::on(Database::sqlite()).await;
    let (key, browser) =
        (test.app.keys().create("admin", Role::Operator).await.unwrap(), Browser::of(&test));
    browser.open("/console/demand?days=7").await;
    assert_says(
        &browser.double_click("/console/sign-in", &[("key", "wrong")]).await,
        "not an operator",
    );
    browser.double_click("/console/sign-in", &[("key", &key)]).await;
    assert_eq!(*browser.address.lock().unwrap(), "/console/demand?days=7");
}

#[tokio::test]
async fn a_browser_is_never_shown_json() {
    let test = TestApp::on(Database::sqlite()).await;
    assert_says(&Browser::of(&test).open("/console").await, "<p>The console is off");
    let browser = signed_in(&test).await;
    for (path, status) in [
        ("/", 200),
        ("/interest/conf", 404),
        ("/interest/confirm/", 404),
        ("/interest/confirm/12ab).", 404),
        ("/offers/shop", 404),
        ("/console/nothing", 404),
        ("/console/keys/rotate", 404),
        ("/console/watches/12", 404),
        ("/console/demand?days=abc", 422),
        ("/console?days=0", 422),
    ] {
        let page = browser.open(path).await;
        assert_eq!(page.status, status, "{path}");
        assert!(page.text.starts_with("<!doctype html>"), "{path}: {}", page.text);
    }
    browser.open("/v1/nothing").await.error(404, "method_not_found");
    test.get("/nothing").await.error(404, "method_not_found");
    assert_eq!(test.get("/").await.ok()["name"], "iwant");
}

/// A receiver and a source that fail, and count how often they are asked.
#[derive(Default)]
struct Down(AtomicU32);

#[async_trait]
impl Transport for Down {
    fn admit(&self, _: &Url) -> Result<(), Failure> {
        Ok(())
    }

    async fn send(&self, _: Request) -> Result<u16, Failure> {
        self.0.fetch_add(1, SeqCst);
        Ok(500)
    }
}

#[async_trait]
impl SupplySource for Down {
    fn name(&self) -> &str {
        "yard"
    }

    async fn search(&self, _: &SourceQuery) -> iwant_core::Result<Candidates> {
        Err(iwant_core::Error::unavailable("down"))
    }
}

async fn a_failing_receiver_is_shown(database: Database) {
    let receiver = Arc::<Down>::default();
    let test =
        TestApp::with(database, "", |builder| builder.webhook_transport(receiver.clone())).await;
    test.import("shop", [json!({"source_id": "1", "title": "Hand saw", "price_cents": 900})]).await;
    let watch = async || {
        let watch = json!({"title": "hand saw", "webhook_url": "https://127.0.0.1:9/hook"});
        let id =
            test.post("/v1/watches", watch).await.ok()["watch"]["id"].as_str().unwrap().to_owned();
        test.app.run_once().await.unwrap();
        let page = format!("/console/watches/{id}");
        (id, page)
    };
    let (browser, (cancelled, first), (_, second)) =
        (signed_in(&test).await, watch().await, watch().await);
    for page in ["/console", "/console/watches"] {
        assert_says(&browser.open(page).await, "127.0.0.1:9 fail, for 2 watches");
    }
    assert_says(&browser.reload().await, "undelivered since");

    let event =
        between(&browser.open(&first).await.text, r#"name="event" value=""#, "\"").to_owned();
    let redeliver = async || {
        let page =
            press(&browser, "/console/keys", &format!("{first}/redeliver"), &[("event", &event)])
                .await;
        test.app.run_once().await.unwrap();
        (page, receiver.0.load(SeqCst))
    };
    assert_eq!(redeliver().await.1, 3);
    test.send("DELETE", &format!("/v1/watches/{cancelled}"), &[], "").await.ok();
    let (page, sent) = redeliver().await;
    assert!(sent == 3 && page.text.contains("Nothing is sent") && !page.text.contains("Redeliver"));

    assert_says(&browser.open(&second).await, "Redeliver");
    let keys = test.app.keys().list().await.unwrap();
    test.app
        .keys()
        .revoke(&keys.iter().find(|key| key.role == Role::Agent).unwrap().name)
        .await
        .unwrap();
    assert!(!browser.reload().await.text.contains("Redeliver"));
}

#[tokio::test]
async fn a_failing_receiver_is_shown_on_sqlite() {
    a_failing_receiver_is_shown(Database::sqlite()).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL at IWANT_TEST_POSTGRES_URL"]
async fn a_failing_receiver_is_shown_on_postgres() {
    a_failing_receiver_is_shown(Database::postgres().await).await;
}

#[tokio::test]
async fn a_failing_source_and_an_unknown_proxy_are_shown() {
    let test =
        TestApp::with(Database::sqlite(), "", |builder| builder.source(Down::default())).await;
    let mut browser = signed_in(&test).await;
    let overview = browser.open("/console").await.text;
    assert!(!overview.contains("yard") && !overview.contains("--behind-proxy"));
    test.post("/v1/search", json!({"title": "hand saw"})).await;
    for page in ["/console", "/console/watches"] {
        assert_says(&browser.open(page).await, "Source yard:</b> does not answer");
    }
    browser.headers.push(("X-Forwarded-For", "203.0.113.5"));
    assert_says(&browser.open("/console").await, "--behind-proxy");
}

#[tokio::test]
async fn a_rent_is_shown_with_its_period() {
    let test = TestApp::on(Database::sqlite()).await;
    let flat =
        json!({"source_id": "1", "title": "Flat", "price_cents": 95_000, "price_period": "month"});
    test.import("homes", [flat]).await;
    let browser = signed_in(&test).await;
    assert_says(&browser.open("/console/playground?title=flat").await, "per month");
    assert_says(&browser.open("/offers/homes/1").await, "$950.00 per month");
}

#[tokio::test]
async fn the_playground_shows_near_misses_wherever_the_budget_is_given() {
    let test = TestApp::on(Database::sqlite()).await;
    test.import("shop", [json!({"source_id": "1", "title": "Hand saw", "price_cents": 1400})])
        .await;
    let browser = signed_in(&test).await;
    for (title, budget, rules) in [
        ("hand saw", "10", ""),
        ("hand saw under $10", "", ""),
        ("hand saw", "", r#"{"price_max": 1000}"#),
        ("hand saw", "", r#"{"total_price_max": 1000}"#),
    ] {
        let fields =
            [("title", title), ("budget", budget), ("rules", rules), ("negotiable", "true")];
        let query =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let page = browser.open(&format!("/console/playground?{query}")).await;
        assert_says(&page, r#"id="near-misses""#);
        assert!(!page.text.contains("does not have"), "{}", page.text);
    }
}
