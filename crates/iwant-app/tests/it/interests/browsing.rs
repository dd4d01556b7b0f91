//! Reloading, and tapping twice.

use super::market::*;
use crate::browser::Browser;

in_both_markets!(a_double_click_and_a_reload_are_harmless_at_every_step);

async fn a_double_click_and_a_reload_are_harmless_at_every_step(market: Market) {
    let (interest, browser) = (market.express(1).await, Browser::of(&market));
    let step = async |path: &str, fields: &[(&str, &str)], expected: &str| {
        let page = browser.double_click(path, fields).await;
        assert_eq!([heading(&page), heading(&browser.reload().await)], [expected; 2]);
        page
    };
    let confirm = &interest.confirm;
    browser.open(confirm).await;
    let refused =
        step(confirm, &[("email", "buyer@example")], "Tell the seller you are interested").await;
    assert_says(&refused, r#"value="buyer@example""#);
    assert!(!browser.open(confirm).await.text.contains(r#"role="alert""#));

    let page = step(confirm, &[("email", BUYER)], "Check your email").await;
    let [first] = market.mail().await.try_into().ok().unwrap();
    let mut page =
        step(confirm, &[("action", "resend"), ("ticket", ticket(&page))], "Check your email").await;
    assert_eq!(market.kinds().await, ["code"]);
    for wrong in ["1", "2", "3", "4"] {
        page = step(
            confirm,
            &[("action", "code"), ("ticket", ticket(&page)), ("code", wrong)],
            "Check your email",
        )
        .await;
        assert_says(&page, &format!(r#"value="{wrong}""#));
    }
    let code = [("action", "code"), ("ticket", ticket(&page)), ("code", code_in(&first))];
    let review = step(confirm, &code, "Check and send").await;
    let send = [("action", "send"), ("ticket", ticket(&review)), ("agree", "yes")];
    step(confirm, &send, "Your interest is on its way").await;
    let (asked, _) = (market.take("interest").await, market.take("receipt").await);
    assert!(market.mail().await.is_empty());

    step(&link(&asked, "answer"), ACCEPT, "You accepted").await;
    assert_eq!(market.kinds().await, ["buyer_contact", "seller_contact"]);
    step(&link(&asked, "report"), &[("note", "Rude")], "Thank you for your report").await;
    step(&link(&asked, "seller"), &[("action", "stop")], "You will get no more interests").await;
}

#[tokio::test]
async fn an_ending_that_was_shown_stays() {
    let market = Market::with("").await;
    let interest = market.express(1).await;
    let mut sold = listing(1);
    sold["in_stock"] = false.into();
    for listing in [sold, listing(1)] {
        market.import("shop", [listing]).await;
        assert_eq!(
            heading(&market.get(&interest.confirm).await),
            "The offer is no longer available"
        );
    }
}

#[tokio::test]
async fn a_seller_tells_interests_apart_and_sees_what_is_open() {
    let market = Market::with("interests.time_zone = 'America/New_York'").await;
    let (_, first) = market.sent(1).await;
    market.confirm(&market.express(1).await, "other@example.com").await;
    let second = market.take("interest").await;
    assert_ne!(first.subject, second.subject);
    assert!(first.text.contains("within 7 days, by 2030-01-07 19:00 EST"), "{}", first.text);

    let listed = async |mail| {
        let token = link(mail, "answer").rsplit('/').next().unwrap().to_owned();
        market.get(&link(&first, "seller")).await.text.contains(&token)
    };
    assert_eq!([listed(&first).await, listed(&second).await], [true, true]);
    market.form(&link(&first, "answer"), &[("action", "decline")]).await;
    assert_eq!([listed(&first).await, listed(&second).await], [false, true]);
}
