//! An interest that a person begins on the offer's page.

use super::market::*;
use crate::browser::Browser;

in_both_markets!(a_person_without_an_agent_reaches_the_seller);

/// The path and the ticket of the form on an offer's page.
async fn form_of(market: &Market) -> (String, String) {
    let page = market.get("/offers/shop/1").await;
    (
        between(&page.text, r#"method="post" action=""#, "\"").replace("&#x2f;", "/"),
        ticket(&page).into(),
    )
}

async fn a_person_without_an_agent_reaches_the_seller(market: Market) {
    let ((path, own), browser) = (form_of(&market).await, Browser::of(&market));
    let page = browser.double_click(&path, &[("ticket", &own), ("message", MESSAGE)]).await;
    assert_eq!(heading(&page), "Tell the seller you are interested");
    let counts = market.app.store().interest_counts().await.unwrap();
    assert_eq!(counts.iter().map(|(_, count)| count).sum::<u64>(), 1);

    let confirm = browser.address.lock().unwrap().clone();
    market.confirm(&Interest { code: String::new(), confirm }, BUYER).await;
    let asked = market.take("interest").await;
    assert!(
        asked.text.contains(&format!("written by the buyer:\n\n> {MESSAGE}")),
        "{}",
        asked.text
    );
    let answer = market.get(&link(&asked, "answer")).await;
    assert!(!asked.text.contains("assistant") && !answer.text.contains("assistant"));
}

#[tokio::test]
async fn the_form_keeps_the_rules_of_the_tool() {
    let market = Market::with("interests.limits.per_caller_per_day = 1").await;
    let (path, _) = form_of(&market).await;
    let refused = market.form(&path, &[("message", "Write to\r\n<me@example.com>")]).await;
    assert_says(&refused, "an email address");
    assert_says(&refused, "Write to\n&lt;me@example.com&gt;</textarea>");
    let long = market.form(&path, &[("message", &"語".repeat(1001))]).await;
    assert_says(&long, "too long");
    let reply = market
        .send(
            "POST",
            &path,
            &[("Content-Type", "application/x-www-form-urlencoded")],
            format!("message={}", "%22".repeat(5000)),
        )
        .await;
    assert!(reply.headers["Set-Cookie"].len() < 4096, "a browser would drop it");
    assert_eq!(market.app.store().interest_counts().await.unwrap(), []);

    assert_eq!(market.form(&path, &[]).await.status, 200);
    assert_eq!(market.form(&path, &[]).await.status, 429);
    market.app.remove_seller("s").await.unwrap();
    assert_says(&market.form(&path, &[]).await, "takes no interests");
    assert_eq!(market.form(&path.replace("/new/7", "/new/6"), &[]).await.status, 404);
}
