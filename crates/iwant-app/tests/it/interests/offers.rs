use std::sync::Arc;

use iwant_app::Clock as _;
use serde_json::{Value, json};

use super::market::*;
use crate::harness::{Database, TestApp};

#[tokio::test]
async fn a_match_has_an_offer_url_exactly_if_that_takes_an_interest() {
    let market = Market::with("interests.own_hosts = 'shop.example'").await;
    market.app.add_seller("invited", "invited@example.org", false).await.unwrap();
    let cases = [
        ("a/é b", None, Some("s"), Some(format!("{ORIGIN}/offers/own/a%2F%C3%A9%20b"))),
        (
            "b",
            Some("https://shop.example/p?id=1"),
            Some("s"),
            Some("https://shop.example/p?id=1".into()),
        ),
        (
            "b-variant",
            Some("https://shop.example/p?id=1"),
            Some("s"),
            Some(format!("{ORIGIN}/offers/own/b-variant")),
        ),
        ("c", Some("https://elsewhere.example/1"), Some("s"), None),
        ("d", None, Some("invited"), None),
        ("e", None, None, None),
    ];
    let listing = |(id, url, seller, _): &_| json!({"source_id": id, "title": format!("Block plane {id}"), "price_cents": 1, "url": url, "seller": seller});
    market.import("own", cases.iter().map(listing)).await;

    let found = market.post("/v1/search", json!({"title": "block plane"})).await.ok();
    for (id, _, _, expected) in &cases {
        let found = found["matches"]
            .as_array()
            .unwrap()
            .iter()
            .find(|found| found["source_id"] == *id)
            .unwrap();
        assert_eq!(found["x_iwant_offer_url"], json!(expected), "{id}");
        let page = market.app.base().context.listing_page("own", id);
        let reply = market.try_express(expected.as_deref().unwrap_or(page.as_str())).await;
        match expected {
            Some(_) => assert_eq!(reply["offer"]["title"], found["title"]),
            None => assert_eq!(reply["reason"], "seller-not-reachable"),
        }
        assert_eq!(
            market.get(page.path()).await.text.contains("Tell your AI assistant"),
            expected.is_some()
        );
    }
    let as_shown = market.try_express("https://shop.example/p?id=1&utm_source=assistant#top").await;
    assert_eq!(as_shown["offer"]["url"], "https://shop.example/p?id=1");
    assert_eq!(
        market.try_express("https://shop.example/p?id=2").await["reason"],
        "offer-not-found"
    );
}

#[tokio::test]
async fn without_smtp_a_public_server_has_no_reachable_seller() {
    let test = TestApp::with(
        Database::sqlite(),
        "public_url = 'https://shop.example/demand'",
        |builder| builder,
    )
    .await;
    test.app.add_seller("s", SELLER, true).await.unwrap();
    test.import("shop", [listing(1)]).await;
    let reply = test
        .post("/v1/interests", json!({"offerUrl": "https://shop.example/demand/offers/shop/1"}))
        .await;
    assert_eq!(reply.ok()["reason"], "seller-not-reachable");
}

/// An embedder's catalogue that finds a listing when asked, and announces no change.
mod own {
    use std::sync::Mutex;

    use async_trait::async_trait;
    use iwant_core::Listing;
    use iwant_match::{Candidates, SourceQuery, SupplySource};
    use iwant_store::Result;
    use iwant_store::listings::{Change, ChangeFeed, FeedPosition, ListingLookup, SourcedListing};

    pub(super) struct Shelf(pub(super) Mutex<Option<Listing>>);

    #[async_trait]
    impl ListingLookup for Shelf {
        async fn listing(&self, _: &str, id: &str) -> Result<Option<Listing>> {
            Ok(self.0.lock().unwrap().clone().filter(|listing| listing.source_id == id))
        }

        async fn listing_by_url(&self, _: &str) -> Result<Option<SourcedListing>> {
            Ok(None)
        }
    }

    #[async_trait]
    impl ChangeFeed for Shelf {
        async fn position(&self) -> Result<FeedPosition> {
            Ok(FeedPosition { store_id: "shelf".into(), head: 0, purged_through: 0 })
        }

        async fn changes(&self, _: u64, _: usize) -> Result<Vec<Change>> {
            Ok(Vec::new())
        }
    }

    #[async_trait]
    impl SupplySource for Shelf {
        fn name(&self) -> &str {
            "shop"
        }

        async fn search(&self, _: &SourceQuery) -> iwant_core::Result<Candidates> {
            Ok(Candidates::default())
        }
    }
}

#[tokio::test]
async fn the_flow_works_on_an_embedders_own_catalogue() {
    let mut saw: Value = listing(1);
    saw["price_currency"] = "USD".into();
    let (shelf, inbox) = (
        Arc::new(own::Shelf(Some(serde_json::from_value(saw).unwrap()).into())),
        Arc::<Inbox>::default(),
    );
    let test = TestApp::with(Database::sqlite(), "", |builder| {
        builder.catalogue(shelf.clone()).mailer(inbox.clone())
    })
    .await;
    test.app.add_seller("s", SELLER, true).await.unwrap();
    let market = Market { test, inbox };

    let (accepted, asked) = market.sent(1).await;
    market.form(&link(&asked, "answer"), ACCEPT).await;
    assert_eq!(market.status(&accepted).await, "contact_shared");
    let (open, _) = market.sent(1).await;
    shelf.0.lock().unwrap().take();
    market.clock.advance(DAY);
    assert_eq!(market.take("ended").await.date, market.clock.now());
    assert_eq!(market.status(&open).await, "offer_gone");
}

#[tokio::test]
async fn an_interest_outlives_a_listing_that_its_feed_brings_back() {
    const WHOLE: &str = "id,title,price,seller\n1,Hand saw,9,s\n2,Hand saw,9,s\n3,Hand saw,9,s\n";
    const SHORT: &str = "id,title,price,seller\n1,Hand saw,9,s\n2,Hand saw,9,s\n";
    let market = Market::with("").await;
    let (interest, _) = market.sent(3).await;
    let shop = crate::supply::Shop::feeding(&market, WHOLE).await;
    for (feed, status) in [
        (SHORT, "sent_to_seller"),
        (WHOLE, "sent_to_seller"),
        (SHORT, "sent_to_seller"),
        (SHORT, "sent_to_seller"),
        (SHORT, "offer_gone"),
    ] {
        shop.serve(Some(feed));
        market.app.run_once().await.unwrap();
        assert_eq!(market.status(&interest).await, status);
        market.clock.advance(DAY / 24);
    }
}
