use iwant_app::{Role, SellerStatus};
use serde_json::{Value, json};

use super::market::*;

in_both_markets!(
    a_seller_is_reachable_only_once_they_agree,
    opting_out_is_immediate_and_only_the_seller_undoes_it
);

async fn a_seller_is_reachable_only_once_they_agree(market: Market) {
    let (before, asked) = market.sent(1).await;
    assert_eq!(
        market.app.add_seller("s", "new@example.org", false).await.unwrap(),
        SellerStatus::Invited
    );
    let invitation = link(&market.take("invitation").await, "seller");
    market.get(&invitation).await;
    assert_eq!(market.form(&invitation, &[("action", "agree")]).await.status, 422);
    assert_eq!(market.try_express(&offer_url(2)).await["reason"], "seller-not-reachable");

    market.form(&invitation, &[("action", "agree"), ("agree", "yes")]).await;
    assert_eq!(market.sent(2).await.1.to, "new@example.org");
    // The old address can answer nothing for the new one.
    market.form(&link(&asked, "answer"), ACCEPT).await;
    assert_eq!(market.status(&before).await, "seller_declined");
    let told = [market.take("ended").await.text, market.get(&before.confirm).await.text];
    assert!(
        told.iter()
            .all(|told| told.contains("changed their address") && !told.contains("declined"))
    );
    assert_eq!(market.get(&link(&asked, "seller")).await.status, 404);
}

async fn opting_out_is_immediate_and_only_the_seller_undoes_it(market: Market) {
    market.app.add_seller("second id", SELLER, true).await.unwrap();
    market
        .import(
            "shop",
            [json!({"source_id": "3", "title": "Plane", "price_cents": 1, "seller": "second id"})],
        )
        .await;
    let ((open, asked), _) = (market.sent(1).await, market.sent(3).await);
    let page = link(&asked, "seller");
    assert_eq!(asked.unsubscribe_url, Some(format!("{ORIGIN}{page}")));
    let one_click = [("Content-Type", "application/x-www-form-urlencoded")];
    assert_eq!(
        market.send("POST", &page, &one_click, "List-Unsubscribe=One-Click").await.status,
        200
    );
    assert_eq!(market.kinds().await, ["ended", "ended"]);
    assert_eq!(market.try_express(&offer_url(3)).await["reason"], "seller-not-reachable");

    assert!(market.app.remove_seller("s").await.unwrap());
    assert_eq!(market.app.add_seller("s", SELLER, true).await.unwrap(), SellerStatus::OptedOut);
    assert_eq!(market.try_express(&offer_url(2)).await["reason"], "seller-not-reachable");
    market.form(&page, &[("action", "agree"), ("agree", "yes")]).await;
    market.sent(2).await;
    assert_eq!(market.status(&open).await, "seller_declined");
}

#[tokio::test]
async fn an_operator_manages_sellers_in_batches() {
    let market = Market::with("").await;
    let key =
        format!("Bearer {}", market.app.keys().create("operator", Role::Operator).await.unwrap());
    let send = async |method, path, body: Value| {
        market.send(method, path, &[("Authorization", &key)], body.to_string()).await
    };
    let batch = |second| json!({"sellers": [{"id": "a", "email": "a@example.org", "verified": true}, {"id": "b", "email": second}]});
    market.post("/v1/sellers", batch("b@example.org")).await.error(403, "unauthorized");
    assert!(
        send("POST", "/v1/sellers", batch("b"))
            .await
            .error(422, "invalid_params")
            .starts_with("sellers[1].email")
    );

    let added = send("POST", "/v1/sellers", batch("b@example.org")).await.ok();
    assert_eq!(
        added["sellers"],
        json!([{"id": "a", "status": "reachable"}, {"id": "b", "status": "invited"}])
    );
    assert_eq!(market.kinds().await, ["invitation"]);
    let (open, _) = market.sent(1).await;
    assert_eq!(
        send("POST", "/v1/sellers/remove", json!({"ids": ["s", "a", "z"]})).await.ok()["removed"],
        2
    );
    assert_eq!(market.status(&open).await, "seller_declined");
    let listed = send("GET", "/v1/sellers", Value::Null).await.ok();
    assert_eq!(
        listed["sellers"]
            .as_array()
            .unwrap()
            .iter()
            .map(|seller| &seller["email"])
            .collect::<Vec<_>>(),
        ["b@example.org"]
    );
}
