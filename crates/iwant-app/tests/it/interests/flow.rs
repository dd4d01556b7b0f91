use std::time::Duration;

use iwant_app::Clock as _;
use serde_json::json;

use super::market::*;

in_both_markets!(
    contacts_move_only_after_both_yeses,
    withdrawal_racing_acceptance_has_one_winner,
    every_other_ending_shares_nothing,
    deadlines_hold,
);

async fn contacts_move_only_after_both_yeses(market: Market) {
    let interest = market.express(1).await;
    assert_eq!(market.status(&interest).await, "awaiting_buyer_confirmation");
    let review = market.review(&interest, BUYER).await;
    assert!(review.text.contains("cannot be taken back"));
    market.form(&interest.confirm, &[("action", "send"), ("ticket", ticket(&review))]).await;
    assert_eq!(
        (market.status(&interest).await, market.kinds().await),
        (json!("awaiting_buyer_confirmation"), vec![])
    );

    market.say_yes(&interest, &review).await;
    let read = market.tool("intent_get_interest", json!({"interestCode": interest.code})).await;
    assert_eq!(
        (&read["status"], &read["respondBy"]),
        (&json!("sent_to_seller"), &json!("2030-01-08T00:00:00Z"))
    );
    let (asked, receipt) = (market.take("interest").await, market.take("receipt").await);
    let answer = link(&asked, "answer");
    let page = market.get(&answer).await;
    assert_eq!(between(&page.text, "<dl", "</dl>"), between(&review.text, "<dl", "</dl>"));
    for shown in [&asked.text, &asked.html, &page.text] {
        assert!(
            shown.contains(MESSAGE) && shown.contains("written by the AI assistant"),
            "{shown}"
        );
        assert!(!shown.contains(BUYER) && !shown.contains("1,234"), "{shown}");
    }
    assert_eq!((&*asked.to, &asked.reply_to), (SELLER, &None));
    assert!(!receipt.text.contains(SELLER) && !review.text.contains(SELLER));

    assert_eq!(market.form(&answer, &[("action", "accept")]).await.status, 422);
    assert_eq!(
        (market.status(&interest).await, market.kinds().await),
        (json!("sent_to_seller"), vec![])
    );
    assert_eq!(heading(&market.form(&answer, ACCEPT).await), "You accepted");
    for (kind, to, contact) in [("buyer_contact", SELLER, BUYER), ("seller_contact", BUYER, SELLER)]
    {
        let mail = market.take(kind).await;
        assert_eq!((&*mail.to, mail.reply_to.as_deref()), (to, Some(contact)));
        assert!(mail.text.contains(contact) && mail.html.contains(contact));
        assert!(!mail.text.contains("/interest/"), "a reply would quote this link");
    }

    market.form(&answer, ACCEPT).await;
    market.form(&answer, &[("action", "decline")]).await;
    assert_eq!(heading(&market.form(&link(&receipt, "withdraw"), &[]).await), "You both said yes");
    assert_eq!(
        (market.withdraw(&interest).await, market.kinds().await),
        (json!("contact_shared"), vec![])
    );
}

async fn withdrawal_racing_acceptance_has_one_winner(market: Market) {
    for round in 0..8 {
        let (interest, asked) = market.sent(1).await;
        let answer = link(&asked, "answer");
        let (accept, withdraw) = (market.form(&answer, ACCEPT), market.withdraw(&interest));
        // Each side starts first in turn.
        let (page, told) = if round % 2 == 0 {
            tokio::join!(biased; accept, withdraw)
        } else {
            let (told, page) = tokio::join!(biased; withdraw, accept);
            (page, told)
        };
        assert_eq!(market.status(&interest).await, told);
        let seen = (heading(&page), market.kinds().await.join(" "));
        match told.as_str().unwrap() {
            "withdrawn" => assert_eq!(seen, ("The buyer withdrew their interest", String::new())),
            "contact_shared" => {
                assert_eq!(seen, ("You accepted", "buyer_contact seller_contact".into()))
            }
            other => panic!("{other}"),
        }
    }
}

async fn every_other_ending_shares_nothing(market: Market) {
    let (declined, asked) = market.sent(1).await;
    market.form(&link(&asked, "answer"), &[("action", "decline")]).await;
    assert!(market.take("ended").await.text.contains("declined"));
    let mut ended = vec![(declined, asked, "seller_declined")];

    let withdrawn = market.express(1).await;
    market.confirm(&withdrawn, BUYER).await;
    let (asked, receipt) = (market.take("interest").await, market.take("receipt").await);
    market.form(&link(&receipt, "withdraw"), &[]).await;
    ended.push((withdrawn, asked, "withdrawn"));

    let (gone, asked) = market.sent(2).await;
    market.app.store().delete_listings("shop", &["2".into()], market.clock.now()).await.unwrap();
    market.clock.advance(Duration::from_secs(60));
    assert!(market.take("ended").await.text.contains("no longer available"));
    market.import("shop", [listing(2)]).await;
    ended.push((gone, asked, "offer_gone"));

    for (interest, asked, status) in ended {
        assert!(
            market
                .form(&link(&asked, "answer"), ACCEPT)
                .await
                .text
                .contains("No email address was shared")
        );
        assert_eq!((market.status(&interest).await, market.kinds().await), (json!(status), vec![]));
    }
}

async fn deadlines_hold(market: Market) {
    let (unanswered, asked) = market.sent(1).await;
    let unconfirmed = market.express(2).await;
    market.clock.advance(DAY - Duration::from_secs(60));
    let review = market.review(&unconfirmed, BUYER).await;
    market.clock.advance(Duration::from_secs(60));
    assert_eq!(heading(&market.say_yes(&unconfirmed, &review).await), "This link has expired");
    assert_eq!(market.status(&unconfirmed).await, "expired");

    market.clock.advance(6 * DAY);
    assert_eq!(
        heading(&market.get(&link(&asked, "answer")).await),
        "The time to answer has passed"
    );
    assert_eq!(market.kinds().await, ["ended"]);
    market.form(&link(&asked, "answer"), ACCEPT).await;
    assert_eq!(market.status(&unanswered).await, "no_response");
}

#[tokio::test]
async fn a_test_call_never_reaches_the_seller() {
    let market = Market::with("").await;
    let result = market
        .call("intent_express_interest", json!({"offerUrl": offer_url(1)}), &[("x-isto-test", "1")])
        .await;
    let interest = Interest::of(&result["structuredContent"]);
    assert!(market.confirm(&interest, BUYER).await.text.contains("This is a test"));
    assert_eq!(market.kinds().await, ["receipt"]);
    assert_eq!(market.status(&market.sent(1).await.0).await, "sent_to_seller");
    assert_eq!(market.withdraw(&interest).await, "withdrawn");
}

#[tokio::test]
async fn refused_input_is_a_tool_error_that_is_neither_echoed_nor_stored() {
    let market = Market::with("").await;
    for (arguments, named) in [
        (json!({"offerUrl": offer_url(1), "email": BUYER}), "not declared"),
        (json!({"offerUrl": offer_url(1), "price": 900}), "not declared"),
        (
            json!({"offerUrl": offer_url(99), "message": format!("Write to {BUYER}")}),
            "email address",
        ),
        (json!({"offerUrl": offer_url(1), "message": "I can pay $900"}), "money"),
        (json!({"offerUrl": "https://elsewhere.example/1"}), "host"),
    ] {
        let result = market.call("intent_express_interest", arguments, &[]).await;
        let text = result.to_string();
        assert!(result["isError"] == true && text.contains(named), "{text}");
        assert!(!text.contains(BUYER) && !text.contains("900"), "{text}");
    }
    assert_eq!(market.app.store().interest_counts().await.unwrap(), []);
}

#[tokio::test]
async fn results_meet_their_declared_schemas() {
    let market = Market::with("").await;
    let (interest, _) = market.sent(1).await;
    let by_code = |code: &str| json!({"interestCode": code});
    for (tool, arguments) in [
        ("intent_express_interest", json!({"offerUrl": offer_url(2)})),
        ("intent_express_interest", json!({"offerUrl": offer_url(99)})),
        ("intent_get_interest", by_code(&interest.code)),
        ("intent_get_interest", by_code("unknown")),
        ("intent_withdraw_interest", by_code(&interest.code)),
    ] {
        let schema = json!(market.app.api().tool(tool).unwrap().output_schema());
        let result = market.tool(tool, arguments).await;
        jsonschema::validate(&schema, &result).unwrap();
        assert_eq!((&result["specVersion"], &result["type"]), (&json!("0.4"), &json!("interest")));
    }
}
