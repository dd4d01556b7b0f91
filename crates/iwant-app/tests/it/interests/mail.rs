use std::time::Duration;

use iwant_app::{Clock as _, MailError};

use super::market::*;

in_both_markets!(
    a_seller_gets_interests_in_order_across_retries,
    mail_that_cannot_leave_is_shown_to_the_operator
);

async fn a_seller_gets_interests_in_order_across_retries(market: Market) {
    let mut reviews = Vec::new();
    for offer in 1..=3 {
        let interest = market.express(offer).await;
        reviews.push((market.review(&interest, BUYER).await, interest));
    }
    for (review, interest) in reviews.iter().rev() {
        market.say_yes(interest, review).await;
    }
    // The first mail to each party fails twice.
    market.inbox.failures.lock().unwrap().extend(vec![MailError::Passing("451".into()); 4]);
    for _ in 0..2 {
        assert!(market.mail().await.is_empty());
        market.clock.advance(Duration::from_secs(10));
    }
    let mail = market.mail().await;
    let offers =
        mail.iter().filter(|mail| mail.to == SELLER).filter_map(|mail| mail.subject.chars().last());
    assert_eq!(offers.collect::<String>(), "321");
}

async fn mail_that_cannot_leave_is_shown_to_the_operator(market: Market) {
    let (_, asked) = market.sent(1).await;
    market.form(&link(&asked, "answer"), ACCEPT).await;
    let refusal = MailError::Permanent(format!("550 <{SELLER}> is unknown"));
    market.inbox.failures.lock().unwrap().extend([refusal.clone(), refusal]);
    assert!(market.mail().await.is_empty());

    let store = market.app.store();
    let failed = store.failed_mail(9).await.unwrap();
    let seen: Vec<_> = failed.iter().map(|mail| (mail.seller.as_deref(), &*mail.reason)).collect();
    assert_eq!(seen, [(None, "550 (address) is unknown"), (Some("s"), "550 (address) is unknown")]);
    store.retry_failed_mail(market.clock.now()).await.unwrap();
    assert_eq!(market.kinds().await, ["buyer_contact", "seller_contact"]);
}

#[tokio::test]
async fn an_interest_that_is_withdrawn_before_its_mail_leaves_reaches_nobody() {
    let market = Market::with("").await;
    let interest = market.express(1).await;
    market.confirm(&interest, BUYER).await;
    market.withdraw(&interest).await;
    assert!(market.mail().await.is_empty());
}
