use std::sync::Arc;
use std::time::Duration;

use iwant_app::{Clock as _, Mail, MailError, Mailer, SellerStatus};
use iwant_store::people::MailFilter;
use serde_json::json;
use tokio::sync::{Notify, mpsc};

use super::market::*;
use crate::browser::Browser;
use crate::console::signed_in;
use crate::harness::{Database, TestApp};

in_both_markets!(
    a_seller_gets_interests_in_order_across_retries,
    mail_that_cannot_leave_is_shown_to_the_operator,
    a_dead_address_ends_its_interests_and_takes_no_more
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
    let (interest, asked) = market.sent(1).await;
    market.form(&link(&asked, "answer"), ACCEPT).await;
    let refusal = MailError::Permanent(format!("550 <{SELLER}> is unknown"));
    market.inbox.refusals.lock().unwrap().insert(SELLER, refusal);
    let told: Vec<_> = market.mail().await.into_iter().map(|mail| (mail.kind, mail.to)).collect();
    assert_eq!(
        told,
        ["seller_contact", "undelivered"].map(|kind| (kind.to_owned(), BUYER.to_owned()))
    );
    assert_says(
        &market.get(&interest.confirm).await,
        "could not deliver your address to the seller",
    );
    assert_says(&market.get(&link(&asked, "answer")).await, "could not deliver our email");
    let read = async || {
        market.tool("intent_get_interest", json!({"interestCode": interest.code})).await.to_string()
    };
    assert!(read().await.contains("could not be delivered"));

    let store = market.app.store();
    let [failed] = store.unsent_mail(MailFilter::GivenUp, 9).await.unwrap().try_into().unwrap();
    assert_eq!(
        (failed.seller.as_deref(), failed.reason.as_deref()),
        (Some("s"), Some("550 (address) is unknown"))
    );
    market.inbox.refusals.lock().unwrap().clear();
    store.retry_failed_mail(market.clock.now()).await.unwrap();
    assert_eq!(market.kinds().await, ["buyer_contact"]);
    assert!(!read().await.contains("could not be delivered"));
}

async fn a_dead_address_ends_its_interests_and_takes_no_more(market: Market) {
    let (earlier, asked) = market.sent(1).await;
    market.inbox.refusals.lock().unwrap().insert(SELLER, MailError::DeadAddress("550".into()));
    let interest = market.express(2).await;
    market.confirm(&interest, BUYER).await;
    for interest in [&earlier, &interest] {
        assert!(
            market.take("ended").await.text.contains("could not deliver our email to the seller")
        );
        assert_eq!(market.status(interest).await, "no_response");
    }
    assert_eq!(heading(&market.get(&interest.confirm).await), "We could not reach the seller");
    assert_eq!(market.try_express(&offer_url(3)).await["reason"], "seller-not-reachable");
    assert_says(&signed_in(&market).await.open("/console").await, "mail to 1 seller bounced");

    assert_eq!(
        market.app.add_seller("s", SELLER, true).await.unwrap(),
        SellerStatus::Undeliverable
    );
    market.inbox.refusals.lock().unwrap().clear();
    market.form(&link(&asked, "seller"), &[("action", "agree"), ("agree", "yes")]).await;
    market.sent(3).await;
}

#[tokio::test]
async fn one_refused_question_ends_that_interest_alone() {
    let market = Market::with("").await;
    market.inbox.refusals.lock().unwrap().insert(SELLER, MailError::Permanent("552".into()));
    let interest = market.express(1).await;
    market.confirm(&interest, BUYER).await;
    assert!(market.take("ended").await.text.contains("could not deliver"));
    assert_eq!(market.try_express(&offer_url(2)).await["status"], "awaiting_buyer_confirmation");
}

#[tokio::test]
async fn the_page_and_the_console_say_that_a_code_has_not_left() {
    let market = Market::with("").await;
    let (browser, console) = (Browser::of(&market), signed_in(&market).await);
    browser.submit(&market.express(1).await.confirm, &[("email", BUYER)]).await;
    let failures =
        [MailError::Passing("550 5.4.5 limit".into()), MailError::DeadAddress("550".into())];
    market.inbox.failures.lock().unwrap().extend(failures);
    market.mail().await;
    assert_says(&browser.reload().await, "has not left yet");
    assert_says(&console.open("/console").await, "1 mail held up: 550 5.4.5 limit");
    market.clock.advance(Duration::from_secs(10));
    market.mail().await;
    assert_says(&browser.reload().await, "was refused. Check the spelling");
}

/// Holds on to mail for the first recipient until it is told to let go.
struct Hanging(Notify, mpsc::UnboundedSender<String>);

#[async_trait::async_trait]
impl Mailer for Hanging {
    async fn send(&self, mail: &Mail) -> Result<(), MailError> {
        if mail.to.starts_with("0@") {
            self.0.notified().await;
        }
        self.1.send(mail.to.clone()).unwrap();
        Ok(())
    }
}

#[tokio::test]
async fn a_hung_attempt_holds_up_no_other_mail() {
    let (sender, mut sent) = mpsc::unbounded_channel();
    let mailer = Arc::new(Hanging(Notify::new(), sender));
    let test =
        TestApp::with(Database::sqlite(), "", |builder| builder.mailer(mailer.clone())).await;
    for number in 0..10 {
        test.app
            .add_seller(&number.to_string(), &format!("{number}@example.org"), false)
            .await
            .unwrap();
    }
    let others_leave_first = async {
        for _ in 1..10 {
            sent.recv().await.unwrap();
        }
        mailer.0.notify_one();
        assert_eq!(sent.recv().await.unwrap(), "0@example.org");
    };
    let both = async { tokio::join!(test.app.run_once(), others_leave_first).0 };
    tokio::time::timeout(Duration::from_secs(40), both).await.unwrap().unwrap();
}

#[tokio::test]
async fn an_interest_that_is_withdrawn_before_its_mail_leaves_reaches_nobody() {
    let market = Market::with("").await;
    let interest = market.express(1).await;
    market.confirm(&interest, BUYER).await;
    market.withdraw(&interest).await;
    assert!(market.mail().await.is_empty());
}
