use std::fs;
use std::path::{Path, PathBuf};

use iwant_app::interests;
use serde_json::json;

use super::market::*;
use crate::browser::Browser;
use crate::harness::{Database, TestApp};

in_both_markets!(
    an_interest_is_deleted_28_days_after_it_ends,
    a_person_can_see_and_erase_what_is_kept,
    a_buyers_own_button_erases_all_but_the_sellers_report
);

async fn an_interest_is_deleted_28_days_after_it_ends(market: Market) {
    let (interest, asked) = market.sent(1).await;
    market.form(&link(&asked, "report"), &[("reason", "spam")]).await;
    market.clock.advance(27 * DAY);
    market.mail().await;
    assert_eq!(market.status(&interest).await, "seller_declined");

    market.clock.advance(DAY);
    assert_eq!(
        market.tool("intent_get_interest", json!({"interestCode": interest.code})).await["found"],
        false
    );
    assert_eq!(market.get(&link(&asked, "answer")).await.status, 404);
    market.mail().await;
    assert_eq!(market.app.store().interest_counts().await.unwrap(), []);
}

async fn a_person_can_see_and_erase_what_is_kept(market: Market) {
    let operator = interests::privacy(market.app.base());
    let export = async |address: &str| operator.export(&address.parse().unwrap()).await.unwrap();
    let (accepted, asked) = market.sent(1).await;
    market.form(&link(&asked, "answer"), ACCEPT).await;
    let (buyer, seller) = (export("Buyer+tag@example.com").await, export(SELLER).await);
    assert_eq!(
        [&buyer["interests_sent"][0]["message"], &seller["interests_received"][0]["message"]],
        [MESSAGE; 2]
    );
    assert!(!buyer.to_string().contains(SELLER) && !seller.to_string().contains(BUYER));

    assert_eq!(operator.erase(&BUYER.parse().unwrap()).await.unwrap()[0], ("Interests", 1));
    assert!(market.status(&accepted).await.is_null());
    assert_eq!(market.kinds().await, ["buyer_contact"], "the seller is owed it");
    assert_eq!(export(BUYER).await["interests_sent"], json!([]));
    let (open, _) = market.sent(2).await;
    assert_eq!(operator.erase(&SELLER.parse().unwrap()).await.unwrap()[1], ("Sellers", 1));
    assert_eq!(
        (market.status(&open).await, export(SELLER).await["sellers"].take()),
        (json!("seller_declined"), json!([]))
    );
}

async fn a_buyers_own_button_erases_all_but_the_sellers_report(market: Market) {
    let (unconfirmed, reported) = (market.express(2).await, market.express(1).await);
    let review = market.review(&unconfirmed, BUYER).await;
    market.confirm(&reported, BUYER).await;
    market.form(&link(&market.take("interest").await, "report"), &[("reason", "fraud")]).await;
    let (page, browser) = (link(&market.take("ended").await, "withdraw"), Browser::of(&market));
    assert_says(&browser.submit(&page, &[("action", "erase")]).await, "Tick the box");
    browser.double_click(&page, &[("action", "erase"), ("agree", "yes")]).await;
    assert_eq!(heading(&browser.reload().await), "Your data is deleted");

    assert_eq!(market.say_yes(&unconfirmed, &review).await.status, 404);
    assert!(
        market.status(&unconfirmed).await.is_null() && market.status(&reported).await.is_null()
    );
    let kept = interests::privacy(market.app.base()).export(&BUYER.parse().unwrap()).await.unwrap();
    assert_eq!(kept["interests_sent"], json!([]));
    let operator = interests::open(market.app.base());
    let [report] = operator.reports(9).await.unwrap().try_into().unwrap();
    assert_eq!(report.message.as_deref(), Some(MESSAGE));
    operator.set_blocked(&report.id, true).await.unwrap();
    assert_eq!(
        market.form(&market.express(3).await.confirm, &[("email", BUYER)]).await.status,
        429
    );
}

#[tokio::test]
async fn anyone_who_proves_an_address_sees_and_erases_its_data() {
    let market = Market::with("").await;
    let (interest, page, browser) =
        (market.express(1).await, "/privacy/data", Browser::of(&market));
    market.form(&interest.confirm, &[("email", BUYER)]).await;
    market.mail().await;
    browser.open(page).await;
    browser.double_click(page, &[("email", BUYER)]).await;
    let erase = [("action", "erase"), ("agree", "yes")];
    assert_eq!(browser.submit(page, &erase).await.status, 422);
    assert!(browser.open("/privacy/data?download").await.json.is_null());

    browser
        .submit(page, &[("action", "code"), ("code", code_in(&market.take("code").await))])
        .await;
    let sent = browser.open("/privacy/data?download").await.ok()["interests_sent"][0].take();
    assert!(sent["title"] == "Hand saw 1" && sent["message"].is_null(), "it may have been a typo");
    assert_eq!(heading(&browser.double_click(page, &erase).await), "Your data is deleted");
    assert!(market.status(&interest).await.is_null());
}

fn files_holding(folder: &Path, needle: &[u8]) -> Vec<PathBuf> {
    let look = |path: PathBuf| {
        if path.is_dir() {
            return files_holding(&path, needle);
        }
        let holds = fs::read(&path).unwrap().windows(needle.len()).any(|bytes| bytes == needle);
        if holds { vec![path] } else { Vec::new() }
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| look(entry.unwrap().path())).collect()
}

#[tokio::test]
async fn no_byte_of_an_interest_is_left_in_the_data_folder() {
    let test = TestApp::on(Database::sqlite()).await;
    test.app.add_seller("s", SELLER, true).await.unwrap();
    test.import("shop", [listing(1)]).await;
    let market = Market { test, inbox: Default::default() };
    let folder = market.database.folder.path();
    let mail_with = async |words: &str| {
        market.app.run_once().await.unwrap();
        fs::read_to_string(&files_holding(folder, words.as_bytes())[0]).unwrap()
    };

    let interest = market.express(1).await;
    let page = market.form(&interest.confirm, &[("email", BUYER)]).await;
    let mail = mail_with("Type this code").await;
    let fields = [
        ("action", "code"),
        ("ticket", ticket(&page)),
        ("code", between(&mail, "\r\n    ", "\r\n")),
    ];
    market.say_yes(&interest, &market.form(&interest.confirm, &fields).await).await;
    let mail = mail_with("Accept or decline:").await;
    market
        .form(&between(&mail, "Accept or decline:\r\n", "\r\n").replace(ORIGIN, ""), ACCEPT)
        .await;
    mail_with("The seller accepted").await;

    let record = market.app.store().interests_of_seller("s").await.unwrap().remove(0);
    let secrets = [BUYER, SELLER, MESSAGE, between(&mail, "Buyer ", " ")].map(str::as_bytes);
    for secret in secrets {
        assert!(
            files_holding(folder, secret).iter().all(|path| path.extension().unwrap() == "eml")
        );
    }
    let traces = [record.id.as_bytes(), &record.sealed[..32], &record.buyer.unwrap()];
    assert!(traces.iter().all(|trace| !files_holding(folder, trace).is_empty()));

    market.clock.advance(28 * DAY);
    market.app.run_once().await.unwrap();
    for trace in secrets.iter().chain(&traces) {
        assert_eq!(files_holding(folder, trace), [] as [PathBuf; 0]);
    }
}
