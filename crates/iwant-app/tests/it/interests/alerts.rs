//! Alerts by e-mail, which share the market's codes, pages and inbox.

use std::time::Duration;

use iwant_app::{Mail, MailError, interests};
use serde_json::{Value, json};

use super::market::*;
use crate::browser::Browser;
use crate::harness::{Database, Reply, TestApp};

in_both_markets!(
    a_confirmed_watch_mails_what_comes_later_until_one_click_stops_it,
    all_alerts_of_an_address_share_one_mail_and_its_pace,
    a_person_without_an_agent_follows_an_offer,
    erasing_takes_the_alerts_with_their_wants
);

const HOUR: Duration = Duration::from_hours(1);

struct Watch {
    path: String,
    confirm: String,
}

fn drill(id: &str, dollars: u32) -> Value {
    json!({"source_id": id, "title": format!("Cordless drill {id}"), "price_cents": dollars * 100})
}

fn path_in(mail: &Mail, kind: &str) -> String {
    let start = format!("/alerts/{kind}/");
    format!("{start}{}", between(&mail.text, &start, "\n"))
}

impl Market {
    async fn watch(&self, mut arguments: Value) -> Watch {
        arguments["notify"] = json!({"transport": "email"});
        let created = self.post("/v1/watches", arguments).await.ok();
        assert!(created["webhook_secret"].is_null());
        self.app.run_once().await.unwrap();
        Watch {
            path: format!("/v1/watches/{}", created["watch"]["id"].as_str().unwrap()),
            confirm: created["x_iwant_confirm_url"].as_str().unwrap().replace(ORIGIN, ""),
        }
    }

    async fn prove(&self, path: &str, email: &str) -> Browser<'_> {
        let browser = Browser::of(self);
        browser.open(path).await;
        browser.double_click(path, &[("email", email)]).await;
        let mail = self.take("code").await;
        browser.double_click(path, &[("action", "code"), ("code", code_in(&mail))]).await;
        browser
    }

    async fn turn_on(&self, path: &str, email: &str) -> Reply {
        self.prove(path, email).await.double_click(path, &[("action", "start")]).await
    }

    async fn alert_for_drills(&self) -> Watch {
        let watch = self.watch(json!({"title": "cordless drill", "price_cents": 15000})).await;
        self.turn_on(&watch.confirm, BUYER).await;
        watch
    }

    async fn email_status(&self, watch: &Watch) -> Value {
        let reply = self.get(&watch.path).await;
        assert!(!reply.text.contains('@'));
        reply.ok()["watch"]["x_iwant_email_status"].take()
    }

    async fn mail_after(&self, time: Duration) -> Vec<Mail> {
        self.clock.advance(time);
        self.mail().await
    }

    async fn one_mail_after(&self, time: Duration) -> Mail {
        let mut mail = self.mail_after(time).await;
        assert_eq!(mail.len(), 1);
        mail.remove(0)
    }

    /// The path of "Tell me if it gets cheaper".
    async fn follow_path(&self, id: &str) -> String {
        let page = self.get(&format!("/offers/shop/{id}")).await;
        between(&page.text, r#"<form action=""#, "\"").replace("&#x2f;", "/")
    }
}

async fn a_confirmed_watch_mails_what_comes_later_until_one_click_stops_it(market: Market) {
    market.import("shop", [drill("A", 120), drill("B", 200)]).await;
    let watch = market.watch(json!({"title": "cordless drill", "price_cents": 15000})).await;
    assert_says(&market.get(&watch.confirm).await, "$150.00");
    assert_says(&market.form(&watch.confirm, &[("action", "start")]).await, "Ask for a new one");
    assert_eq!(market.email_status(&watch).await, "awaiting_confirmation");

    let page = market.turn_on(&watch.confirm, BUYER).await;
    assert_eq!(heading(&page), "Your alert is on");
    assert_says(&page, "Cordless drill A");
    let for_the_agent = market.form(&watch.confirm, &[("email", "other@example.com")]).await.text;
    assert!(!for_the_agent.contains("example.com") && !for_the_agent.contains("manage"));
    assert_eq!(market.email_status(&watch).await, "confirmed");
    assert!(market.mail_after(HOUR).await.is_empty());

    market.import("shop", [drill("A", 99)]).await;
    let mail = market.one_mail_after(HOUR).await;
    assert_eq!((&*mail.to, &*mail.subject), (BUYER, "$99.00: Cordless drill A"));
    for words in ["Price dropped from $120.00", "$51.00 under budget", "/offers/shop/A"] {
        assert!(mail.text.contains(words), "{}", mail.text);
    }

    let stop = mail.unsubscribe_url.as_ref().unwrap().replace(ORIGIN, "");
    assert_eq!(heading(&market.get(&stop).await), "Stop your alerts?");
    assert_eq!(market.email_status(&watch).await, "confirmed");
    let form = [("Content-Type", "application/x-www-form-urlencoded"), ("Authorization", "")];
    assert_eq!(market.send("POST", &stop, &form, "List-Unsubscribe=One-Click").await.status, 200);
    market.post(&format!("{}/resume", watch.path), json!({})).await.ok();
    market.import("shop", [drill("B", 80)]).await;
    assert!(market.mail_after(2 * DAY).await.is_empty());
    assert_eq!(market.email_status(&watch).await, "stopped");

    market.form(&path_in(&mail, "manage"), &[("action", "resume")]).await;
    assert_eq!(market.one_mail_after(Duration::ZERO).await.subject, "$80.00: Cordless drill B");
}

async fn all_alerts_of_an_address_share_one_mail_and_its_pace(market: Market) {
    market.alert_for_drills().await;
    market.import("shop", [drill("A", 100)]).await;
    let manage = path_in(&market.one_mail_after(HOUR).await, "manage");
    let saws = market.watch(json!({"title": "hand saw"})).await;
    market.turn_on(&saws.confirm, "Buyer@example.com").await;

    market.import("shop", (1..=7).map(|n| drill(&format!("B{n}"), 100)).chain([listing(4)])).await;
    assert!(market.mail_after(23 * HOUR).await.is_empty());
    let mail = market.one_mail_after(HOUR).await;
    assert_eq!(mail.subject, "News for 2 of your alerts: hand saw, cordless drill");
    assert_eq!(mail.text.matches("/offers/shop/").count(), 6, "{}", mail.text);
    assert_eq!(market.get(&path_in(&mail, "matches")).await.text.matches("<li>").count(), 8);

    let browser = market.prove("/alerts/mine", BUYER).await;
    let page =
        browser.double_click("/alerts/mine", &[("action", "pace"), ("pace", "hourly")]).await;
    let first = between(&page.text, r#"name="alert" value=""#, "\"");
    market.form(&manage, &[("action", "pause"), ("alert", first)]).await;
    market.import("shop", [drill("C", 100), listing(5)]).await;
    assert_eq!(market.one_mail_after(HOUR).await.subject, "$100.00: Cordless drill C");

    market.form(&manage, &[("action", "delete"), ("alert", "not an id")]).await;
    assert_says(&market.form(&manage, &[("action", "delete")]).await, "Tick the box");
    let page =
        Browser::of(&market).double_click(&manage, &[("action", "delete"), ("alert", first)]).await;
    assert!(page.text.contains("cordless drill") && !page.text.contains("hand saw"));
    market.get(&saws.path).await.error(404, "x_not_found");
    assert_eq!(heading(&market.get(&saws.confirm).await), "This alert has been deleted");
}

async fn a_person_without_an_agent_follows_an_offer(market: Market) {
    market.import("shop", [drill("A", 120), drill("B", 50)]).await;
    let path = market.follow_path("A").await;
    let browser = market.prove(&path, BUYER).await;
    assert_eq!(watch_count(&market).await, 0, "nothing is stored before the yes");
    let page = browser.double_click(&path, &[("action", "start"), ("pace", "hourly")]).await;
    assert_eq!(heading(&page), "Your alert is on");
    assert_eq!(heading(&market.prove(&path, BUYER).await.reload().await), "Your alert is on");
    assert_eq!(heading(&market.get(&path).await), "Get alerts by email");
    assert_eq!(watch_count(&market).await, 1);

    for (id, dollars) in [("B", 40), ("A", 130), ("A", 120)] {
        market.import("shop", [drill(id, dollars)]).await;
        assert!(market.mail_after(HOUR).await.is_empty());
    }
    market.import("shop", [drill("A", 110)]).await;
    assert!(market.one_mail_after(HOUR).await.text.contains("Price dropped from $120.00"));
    market.mail_after(30 * DAY).await;
    assert_eq!(watch_count(&market).await, 0, "the watch goes with its alert");
}

async fn watch_count(market: &Market) -> u64 {
    let counts = market.app.store().watch_counts(market.app.base().context.now()).await.unwrap();
    counts.iter().map(|(_, count)| count).sum()
}

async fn erasing_takes_the_alerts_with_their_wants(market: Market) {
    let (watch, operator) =
        (market.alert_for_drills().await, interests::privacy(market.app.base()));
    market.turn_on(&market.follow_path("1").await, "buyer+saws@example.com").await;
    let others = market.watch(json!({"title": "table lamp"})).await;
    market.turn_on(&others.confirm, "other@example.com").await;
    market.import("shop", [drill("A", 100)]).await;
    market.inbox.failures.lock().unwrap().push_back(MailError::Passing("down".into()));
    assert!(market.mail_after(HOUR).await.is_empty());

    let address = BUYER.parse().unwrap();
    let kept = operator.export(&address).await.unwrap();
    let titles = [0, 1].map(|index| &kept["alerts"][index]["want"]["title"]);
    assert_eq!(titles, ["Hand saw 1", "cordless drill"]);
    assert_eq!(kept["unsent_mail"][0]["kind"], "alert");
    assert!(operator.erase(&address).await.unwrap().contains(&("Alerts", 2)));
    assert!(market.mail_after(HOUR).await.is_empty());
    market.get(&watch.path).await.error(404, "x_not_found");
    assert_eq!(watch_count(&market).await, 1);
}

#[tokio::test]
async fn a_mail_says_what_is_true_when_it_is_written() {
    let market = Market::with("watches.event_retention = '1h'").await;
    market.alert_for_drills().await;
    market.import("shop", [drill("Bounced", 100), drill("Halfway", 100)]).await;
    market.one_mail_after(HOUR).await;
    let news = ["Bounced", "Halfway", "Dearer", "Unaffordable", "Sold"].map(|id| drill(id, 80));
    market.import("shop", news).await;
    assert!(market.mail_after(HOUR).await.is_empty());

    let mut sold = drill("Sold", 80);
    sold["in_stock"] = false.into();
    let later = [("Bounced", 100), ("Halfway", 90), ("Dearer", 140), ("Unaffordable", 151)];
    market
        .import("shop", later.map(|(id, dollars)| drill(id, dollars)).into_iter().chain([sold]))
        .await;
    assert!(market.mail_after(10 * HOUR).await.is_empty());
    let text = market.one_mail_after(DAY).await.text;
    assert_eq!(text.matches("/offers/shop/").count(), 2, "{text}");
    assert!(text.contains("Halfway\n$90.00\nPrice dropped from $100.00"), "{text}");
    assert!(text.contains("Dearer\n$140.00\n") && text.contains("$10.00 under budget"), "{text}");
}

#[tokio::test]
async fn a_price_that_falls_before_the_first_check_and_a_restock_are_news() {
    let market = Market::with("").await;
    let mut sold = drill("B", 50);
    sold["in_stock"] = false.into();
    market.import("shop", [drill("A", 120), sold]).await;
    assert_says(&market.get("/offers/shop/B").await, "Tell me when it is back");
    market.turn_on(&market.follow_path("B").await, "other@example.com").await;
    market.turn_on(&market.follow_path("A").await, BUYER).await;
    market.import("shop", [drill("A", 100), drill("B", 50)]).await;
    let mail = market.mail_after(HOUR).await;
    let text_to = |to: &str| &mail.iter().find(|mail| mail.to == to).unwrap().text;
    assert!(text_to(BUYER).contains("Price dropped from $120.00"));
    assert!(text_to("other@example.com").contains("Back in stock"));
}

#[tokio::test]
async fn mail_ends_with_the_watch_or_the_address() {
    let market = Market::with("").await;
    let watch = market.alert_for_drills().await;
    market.import("shop", [drill("A", 100)]).await;
    market.inbox.failures.lock().unwrap().push_back(MailError::DeadAddress("550".into()));
    market.mail_after(HOUR).await;
    assert_eq!(market.email_status(&watch).await, "stopped");

    let watch = market.alert_for_drills().await;
    market.import("shop", [drill("B", 100)]).await;
    assert!(market.mail_after(HOUR).await.is_empty());
    market.send("DELETE", &watch.path, &[], "").await.ok();
    assert!(market.mail_after(DAY).await.is_empty());
    assert_eq!(heading(&market.get(&watch.confirm).await), "This alert has ended");
    market.mail_after(30 * DAY).await;
    let kept = interests::privacy(market.app.base()).export(&BUYER.parse().unwrap()).await;
    assert_eq!(kept.unwrap()["alerts"], json!([]));
}

#[tokio::test]
async fn a_person_has_at_most_fifty_alerts() {
    let market = Market::with("interests.limits.codes_per_address_per_day = 0").await;
    for number in 1..=51 {
        let watch = market.watch(json!({"title": "table lamp"})).await;
        let page = market.turn_on(&watch.confirm, &format!("buyer+{number}@example.com")).await;
        assert_says(&page, if number <= 50 { "Your alert is on" } else { "can have 50 alerts" });
    }
}

#[tokio::test]
async fn strangers_text_stays_text() {
    let market = Market::with("").await;
    let title = "cordless drill <script>{{ 7 * 7 }}";
    let rules = json!({"specs": {"<b>": "<script>"}, "shipping_max_cents": 500});
    let watch = market.watch(json!({"title": title, "constraints": {"rules": rules}})).await;
    let mut shown = vec![market.get(&watch.confirm).await.text];
    market.turn_on(&watch.confirm, BUYER).await;
    let title = format!("{title}\r\n\r\nBcc: everyone");
    market.import("shop", [json!({"source_id": "A", "title": title, "price_cents": 1})]).await;
    let mail = market.one_mail_after(HOUR).await;
    assert!(mail.subject.ends_with("}} Bcc: everyone"), "{}", mail.subject);
    assert!(
        mail.text.contains("does not say whether it meets: highest cost of shipping"),
        "{}",
        mail.text
    );
    shown.push(market.get(&path_in(&mail, "manage")).await.text);
    shown.extend([market.get(&watch.confirm).await.text, mail.html]);
    for html in shown {
        assert!(html.contains("&lt;script&gt;{{ 7 * 7 }}") && !html.contains("<script"), "{html}");
    }
}

#[tokio::test]
async fn a_replay_has_the_same_link_and_a_link_opens_only_its_own_page() {
    let market = Market::with("").await;
    let arguments = json!({"title": "table lamp", "client_token": "once"});
    let (first, again) = (market.watch(arguments.clone()).await, market.watch(arguments).await);
    assert_eq!(first.confirm, again.confirm);
    for kind in ["manage", "stop", "cheaper", "matches"] {
        assert_eq!(market.get(&first.confirm.replace("start", kind)).await.status, 404);
    }
}

#[tokio::test]
async fn an_alert_is_refused_where_no_mail_could_follow() {
    let notify = json!({"transport": "email", "url": "https://127.0.0.1:9/"});
    let market = Market::with("outbound_allow = ['127.0.0.0/8']").await;
    let reply = market.post("/v1/watches", json!({"title": "table lamp", "notify": notify})).await;
    assert!(reply.error(422, "invalid_params").contains("must be webhook"));

    let remote = "public_url = 'https://shop.example'";
    let test = TestApp::with(Database::sqlite(), remote, |builder| builder).await;
    let arguments = json!({"title": "table lamp", "notify": {"transport": "email"}});
    let reply = test.post("/v1/watches", arguments).await;
    assert!(reply.error(422, "invalid_params").contains("sends no e-mail"));
    test.import("shop", [listing(1)]).await;
    let page = test.get("/offers/shop/1").await;
    assert!(page.text.contains("Hand saw 1") && !page.text.contains("<form"));
}
