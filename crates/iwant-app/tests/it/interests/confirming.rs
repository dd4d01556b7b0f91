use std::time::Duration;

use iwant_app::interests;
use serde_json::json;

use super::market::*;
use crate::browser::Browser;
use crate::console::{press, signed_in};

in_both_markets!(
    a_second_interest_in_one_offer_is_withdrawn,
    a_pseudonym_is_stable_for_one_seller_only,
    a_reported_buyer_cannot_write_to_that_seller_again
);

async fn a_second_interest_in_one_offer_is_withdrawn(market: Market) {
    let (first, second) = (market.express(1).await, market.express(1).await);
    let reviews = (
        market.review(&first, BUYER).await,
        market.review(&second, "Buyer+again@example.com").await,
    );
    let pages =
        tokio::join!(market.say_yes(&first, &reviews.0), market.say_yes(&second, &reviews.1));
    let mut seen = [
        (heading(&pages.0), market.status(&first).await),
        (heading(&pages.1), market.status(&second).await),
    ];
    seen.sort_by_key(|(heading, _)| *heading);
    let refused = ("You have already told this seller", json!("withdrawn"));
    assert_eq!(seen, [refused, ("Your interest is on its way", json!("sent_to_seller"))]);
    assert_eq!(market.kinds().await, ["interest", "receipt"]);
}

async fn a_pseudonym_is_stable_for_one_seller_only(market: Market) {
    market.app.add_seller("other", "other@example.org", true).await.unwrap();
    market
        .import(
            "shop",
            [json!({"source_id": "3", "title": "Plane", "price_cents": 1, "seller": "other"})],
        )
        .await;
    let pseudonym =
        async |offer| between(&market.sent(offer).await.1.text, "Buyer ", " ").to_owned();
    let first = pseudonym(1).await;
    assert_eq!(pseudonym(2).await, first);
    assert_ne!(pseudonym(3).await, first);
    market.clock.advance(40 * DAY);
    market.mail().await;
    assert_ne!(pseudonym(1).await, first);
}

#[tokio::test]
async fn what_the_agent_holds_confirms_nothing_and_shows_no_address() {
    let market = Market::with("").await;
    let (interest, other) = (market.express(1).await, market.express(2).await);
    let unverified = market.form(&interest.confirm, &[("email", BUYER)]).await;
    let for_another = market.review(&other, BUYER).await;
    for ticket in ["", "AAAA", ticket(&unverified), ticket(&for_another)] {
        market
            .form(&interest.confirm, &[("action", "send"), ("ticket", ticket), ("agree", "yes")])
            .await;
    }
    let token = interest.confirm.rsplit('/').next().unwrap();
    for token in [token, &interest.code] {
        assert_eq!(market.form(&format!("/interest/answer/{token}"), ACCEPT).await.status, 404);
    }
    assert_eq!(
        market.tool("intent_get_interest", json!({"interestCode": token})).await["found"],
        false
    );
    assert_eq!(market.status(&interest).await, "awaiting_buyer_confirmation");

    assert!(!market.get(&interest.confirm).await.text.contains(BUYER));
    market.confirm(&interest, BUYER).await;
    let used = market.get(&interest.confirm).await;
    assert_eq!(heading(&used), "This interest is confirmed");
    assert!(!used.text.contains(BUYER) && !used.text.contains(MESSAGE));
}

#[tokio::test]
async fn a_code_expires_and_takes_five_tries() {
    let market = Market::with("").await;
    let interest = market.express(1).await;
    for (wrong_tries, minutes, then) in [(5, 0, "Step 1"), (0, 15, "Step 1"), (4, 14, "Step 3")] {
        let page = market.form(&interest.confirm, &[("email", BUYER)]).await;
        let mail = market.take("code").await;
        assert!(!mail.text.contains("Hand saw") && !mail.text.contains(MESSAGE));
        let enter = async |code: &str| {
            market
                .form(
                    &interest.confirm,
                    &[("action", "code"), ("ticket", ticket(&page)), ("code", code)],
                )
                .await
        };
        for guess in 0..wrong_tries {
            assert!(enter(&guess.to_string()).await.text.contains("That is not the code"));
        }
        market.clock.advance(Duration::from_mins(minutes));
        let (start, end) = code_in(&mail).split_at(3);
        assert!(enter(&format!(" {start} {end}")).await.text.contains(then));
    }
}

#[tokio::test]
async fn a_browser_finds_its_place_again() {
    let market = Market::with("").await;
    let (interest, browser) = (market.express(1).await, Browser::of(&market));
    browser.submit(&interest.confirm, &[("email", BUYER)]).await;
    assert_eq!(heading(&browser.open(&interest.confirm).await), "Check your email");
    market.clock.advance(Duration::from_mins(5));
    browser.submit(&interest.confirm, &[("email", BUYER)]).await;
    assert_eq!(market.kinds().await, ["code"]);
}

#[tokio::test]
async fn the_link_in_a_code_mail_works_only_once_its_address_is_proved() {
    let market = Market::with("").await;
    let interest = market.express(1).await;
    market.form(&interest.confirm, &[("email", "byuer@example.com")]).await;
    let strangers = link(&market.take("code").await, "withdraw");
    let page = market.form(&interest.confirm, &[("email", BUYER)]).await;
    let own = market.take("code").await;
    market.form(&strangers, &[]).await;
    let code = [("action", "code"), ("ticket", ticket(&page)), ("code", code_in(&own))];
    market.say_yes(&interest, &market.form(&interest.confirm, &code).await).await;

    assert!(!market.form(&strangers, &[]).await.text.contains("Hand saw"));
    assert_eq!(market.status(&interest).await, "sent_to_seller");
    market.form(&link(&own, "withdraw"), &[]).await;
    assert_eq!(market.status(&interest).await, "withdrawn");
}

#[tokio::test]
async fn a_link_that_has_had_its_codes_says_so() {
    let market = Market::with("").await;
    let interest = market.express(1).await;
    for _ in 0..5 {
        assert_eq!(market.form(&interest.confirm, &[("email", BUYER)]).await.status, 200);
    }
    assert_says(
        &market.form(&interest.confirm, &[("email", BUYER)]).await,
        "Ask your assistant for a new link",
    );
}

#[tokio::test]
async fn a_stranger_can_neither_flood_an_inbox_nor_lock_its_owner_out() {
    let market = Market::with("behind_proxy = true").await;
    let ask = async |from: &str, email: &str| {
        let confirm = market.express(1).await.confirm;
        market.form_with(&confirm, &[("email", email)], &[("X-Forwarded-For", from)]).await.status
            == 200
    };
    let (stranger, dotted) = ("203.0.113.1", "abcdefghijklmnopq");
    for number in 1..=16 {
        assert_eq!(ask(stranger, &format!("victim+{number}@example.com")).await, number <= 15);
        let spelling = format!("{}.{}@gmail.com", &dotted[..number], &dotted[number..]);
        assert_eq!(ask(stranger, &spelling).await, number <= 15);
    }
    assert!(ask(stranger, "victim@example.com").await);
    for network in 2..=17 {
        let has_code = ask(&format!("203.0.113.{network}"), &format!("{dotted}@gmail.com")).await;
        assert_eq!(has_code, network <= 16, "the reserve has an end too");
    }
}

async fn a_reported_buyer_cannot_write_to_that_seller_again(market: Market) {
    market.app.add_seller("second id", SELLER, true).await.unwrap();
    market.app.add_seller("other", "other@example.org", true).await.unwrap();
    let sold_by = |id: &str, seller| json!({"source_id": id, "title": "Plane", "price_cents": 1, "seller": seller});
    market.import("shop", [sold_by("4", "second id"), sold_by("5", "other")]).await;
    market.form(&link(&market.sent(1).await.1, "report"), &[("reason", "abusive")]).await;
    for offer in [2, 4] {
        let page = market.confirm(&market.express(offer).await, "buyer+again@example.com").await;
        assert_says(&page, "does not take interests from this address");
    }
    market.sent(5).await;

    let (console, page) = (signed_in(&market).await, "/console/sellers");
    let operator = interests::open(market.app.base());
    let report = operator.reports(1).await.unwrap().remove(0).id;
    assert_says(
        &press(&console, page, "/console/sellers/block", &[("report", &report)]).await,
        "all sellers",
    );
    for block in operator.blocks(9).await.unwrap() {
        assert_says(&console.open(page).await, &block.id);
        press(&console, "/console/keys", "/console/sellers/unblock", &[("report", &block.id)])
            .await;
    }
    market.sent(2).await;
}

#[tokio::test]
async fn code_mails_are_limited_for_an_address_and_overall() {
    let market =
        Market::with("interests.limits = {codes_per_address_per_day = 2, codes_per_hour = 3}")
            .await;
    let ask = async |email| {
        market.form(&market.express(1).await.confirm, &[("email", email)]).await.status
    };
    for (email, status) in [
        ("a@example.com", 200),
        ("A+1@example.com", 200),
        ("a+2@EXAMPLE.com", 429),
        ("a", 422),
        ("b@example.com", 200),
        ("c@example.com", 429),
    ] {
        assert_eq!(ask(email).await, status, "{email}");
    }
    assert_eq!(market.mail().await.len(), 3);
    market.clock.advance(Duration::from_hours(1));
    assert_eq!([ask("a@example.com").await, ask("c@example.com").await], [429, 200]);
}

#[tokio::test]
async fn daily_limits_refuse_and_never_delay() {
    let limits = "{per_buyer_per_day = 1, per_seller_per_day = 2, per_caller_per_day = 4}";
    let market = Market::with(&format!("interests.limits = {limits}")).await;
    market.sent(1).await;
    for (email, told) in [
        (BUYER, "one person can send"),
        ("b@example.com", "on its way"),
        ("c@example.com", "This seller has reached"),
    ] {
        assert!(
            market.confirm(&market.express(2).await, email).await.text.contains(told),
            "{email}"
        );
    }
    assert_eq!(market.try_express(&offer_url(3)).await["reason"], "limit-reached");
    assert_eq!(market.kinds().await, ["interest", "receipt"]);
    market.clock.advance(DAY);
    assert!(market.mail().await.is_empty());
    market.sent(3).await;
}

#[tokio::test]
async fn the_operator_sees_a_report_and_can_block_and_pause() {
    let market = Market::with("").await;
    let operator = interests::open(market.app.base());
    let (interest, asked) = market.sent(1).await;
    assert_eq!(market.form(&link(&asked, "report"), &[]).await.status, 422);
    market.form(&link(&asked, "report"), &[("reason", "spam"), ("note", "The tenth today")]).await;
    assert_eq!(market.status(&interest).await, "seller_declined");
    let [report] = operator.reports(9).await.unwrap().try_into().unwrap();
    assert_eq!((report.message.as_deref(), &*report.note), (Some(MESSAGE), "The tenth today"));

    let next = market.express(2).await;
    let review = market.review(&next, BUYER).await;
    operator.set_blocked(&report.id, true).await.unwrap();
    assert!(market.say_yes(&next, &review).await.text.contains("can no longer send"));
    assert_eq!(market.form(&next.confirm, &[("email", "buyer+2@example.com")]).await.status, 429);
    operator.set_blocked(BUYER, false).await.unwrap();
    operator.set_blocked(&operator.blocks(9).await.unwrap()[0].id, false).await.unwrap();

    operator.set_paused(true).await.unwrap();
    assert_eq!(market.try_express(&offer_url(3)).await["reason"], "limit-reached");
    assert!(market.say_yes(&next, &review).await.text.contains("not taking new"));
    operator.set_paused(false).await.unwrap();
    assert_eq!(market.say_yes(&next, &review).await.status, 200);
}
