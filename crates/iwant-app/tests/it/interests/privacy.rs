use std::fs;
use std::path::{Path, PathBuf};

use iwant_app::interests;
use serde_json::json;

use super::market::*;
use crate::harness::{Database, TestApp};

in_both_markets!(
    an_interest_is_deleted_28_days_after_it_ends,
    a_person_can_see_and_erase_what_is_kept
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
    let operator = interests::open(market.app.base());
    let export =
        async |address: &str| json!(operator.export(&address.parse().unwrap()).await.unwrap());
    let (accepted, asked) = market.sent(1).await;
    market.form(&link(&asked, "answer"), ACCEPT).await;
    let (buyer, seller) = (export("Buyer+tag@example.com").await, export(SELLER).await);
    assert_eq!(
        [&buyer["interests_sent"][0]["message"], &seller["interests_received"][0]["message"]],
        [MESSAGE; 2]
    );
    assert!(!buyer.to_string().contains(SELLER) && !seller.to_string().contains(BUYER));

    assert_eq!(operator.erase(&BUYER.parse().unwrap()).await.unwrap().interests, 1);
    assert!(market.status(&accepted).await.is_null() && market.mail().await.is_empty());
    assert_eq!(export(BUYER).await["interests_sent"], json!([]));
    let (open, _) = market.sent(2).await;
    assert_eq!(operator.erase(&SELLER.parse().unwrap()).await.unwrap().sellers, 1);
    assert_eq!(
        (market.status(&open).await, export(SELLER).await["sellers"].take()),
        (json!("seller_declined"), json!([]))
    );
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
