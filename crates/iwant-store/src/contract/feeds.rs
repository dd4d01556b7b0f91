//! The contract of [`FeedStore`].

use std::time::Duration;

use futures_util::future::join_all;
use iwant_core::{Amount, Sale};
use serde_json::{Value, json};

use super::{at, listing};
use crate::feeds::{FeedLease, FeedStore, ImportRecord, NextRefresh, Schedule};

/// Runs every case, each on a fresh store.
pub async fn run<S: FeedStore>(fresh: impl AsyncFn() -> S) {
    one_holder_refreshes_a_feed_at_a_time(&fresh().await).await;
    a_source_is_known_until_it_is_forgotten(&fresh().await).await;
    a_sale_starts_and_ends_as_an_ordinary_change(&fresh().await).await;
    a_listing_expires_as_an_ordinary_change(&fresh().await).await;
    a_listing_that_a_feed_dropped_may_return_for_two_intervals(&fresh().await).await;
}

fn hourly() -> Schedule {
    let every = Duration::from_secs(3600);
    Schedule {
        sealed_url: vec![0, 255],
        host: "shop.example".into(),
        every,
        options: json!({"currency": "EUR"}),
    }
}

fn lease(holder: &str, until: i64) -> FeedLease<'_> {
    FeedLease { holder, until: at(until) }
}

async fn one_holder_refreshes_a_feed_at_a_time(store: &impl FeedStore) {
    store.schedule_feed("shop", &hourly(), at(10)).await.unwrap();
    assert_eq!(store.claim_feed(None, lease("early", 60), at(9)).await.unwrap(), None);
    let claims = join_all((0..4).map(|_| store.claim_feed(None, lease("first", 60), at(10)))).await;
    let claimed: Vec<_> = claims.into_iter().filter_map(Result::unwrap).collect();
    assert_eq!((claimed.len(), &claimed[0].schedule), (1, &hourly()));

    assert!(store.extend_feed_lease("shop", lease("first", 90)).await.unwrap());
    assert_eq!(store.claim_feed(Some("shop"), lease("second", 200), at(89)).await.unwrap(), None);
    assert!(store.claim_feed(None, lease("second", 200), at(90)).await.unwrap().is_some());
    assert!(!store.extend_feed_lease("shop", lease("first", 300)).await.unwrap());

    let next = NextRefresh { due_at: at(500), failures: 2, validators: json!({"etag": "1"}) };
    store.release_feed("shop", "second", &next).await.unwrap();
    store
        .release_feed("shop", "first", &NextRefresh { failures: 9, ..next.clone() })
        .await
        .unwrap();
    assert_eq!(
        store.claim_feed(Some("shop"), lease("third", 200), at(91)).await.unwrap().unwrap().next,
        next
    );
    assert!(store.unschedule_feed("shop", at(92)).await.unwrap());
    assert!(!store.extend_feed_lease("shop", lease("third", 300)).await.unwrap());
}

async fn a_source_is_known_until_it_is_forgotten(store: &impl FeedStore) {
    store.upsert_listings("file", &[listing("a", 1)], at(1)).await.unwrap();
    store.schedule_feed("Shop", &hourly(), at(1)).await.unwrap();
    store.claim_feed(None, lease("holder", 9), at(1)).await.unwrap();
    store
        .release_feed(
            "Shop",
            "holder",
            &NextRefresh { due_at: at(9), failures: 0, validators: json!(1) },
        )
        .await
        .unwrap();
    let record =
        ImportRecord { at: at(2), is_success: false, report: json!({"errors": ["cut\0off"]}) };
    store.record_import("Shop", &record).await.unwrap();
    for seconds in [3, 2] {
        store.confirm_source("file", at(seconds)).await.unwrap();
    }
    store.forget_source("file").await.unwrap();

    let [shop, file] = store.source_statuses().await.unwrap().try_into().unwrap();
    assert_eq!((shop.listings, shop.confirmed_at, shop.last_import), (0, None, Some(record)));
    assert_eq!(shop.feed.unwrap().next.validators, Value::Null);
    assert_eq!(
        (file.listings, file.confirmed_at, file.last_import, file.feed),
        (1, Some(at(3)), None, None)
    );

    store.delete_listings("file", &["a".into()], at(4)).await.unwrap();
    store.forget_source("file").await.unwrap();
    assert!(!store.unschedule_feed("Shop", at(4)).await.unwrap());
    assert_eq!(store.source_statuses().await.unwrap(), []);
    store.upsert_listings("Shop", &[listing("a", 1)], at(5)).await.unwrap();
    assert_eq!(store.source_statuses().await.unwrap()[0].last_import, None);
}

async fn a_sale_starts_and_ends_as_an_ordinary_change(store: &impl FeedStore) {
    let (mut reduced, mut sale) = (listing("a", 9), Sale::new(Amount(5), Amount(9)));
    (sale.from, sale.until) = (Some(at(10)), Some(at(20)));
    reduced.sale = Some(sale);
    for source in ["shop", "other"] {
        store.upsert_listings(source, &[reduced.clone(), listing("b", 1)], at(1)).await.unwrap();
    }
    for (seconds, handled, price, head) in
        [(9, 0, 9, 4), (10, 2, 5, 6), (19, 0, 5, 6), (25, 2, 9, 8), (99, 0, 9, 8)]
    {
        assert_eq!(store.advance_listings(at(seconds)).await.unwrap(), handled);
        assert_eq!(store.listing("shop", "a").await.unwrap().unwrap().price_cents, Amount(price));
        assert_eq!(store.position().await.unwrap().head, head);
    }

    // A sale that came and went unnoticed changes nothing.
    store.upsert_listings("late", &[reduced], at(1)).await.unwrap();
    assert_eq!(store.advance_listings(at(30)).await.unwrap(), 1);
    assert_eq!(store.advance_listings(at(30)).await.unwrap(), 0);
    assert_eq!(store.position().await.unwrap().head, 9);
}

async fn a_listing_expires_as_an_ordinary_change(store: &impl FeedStore) {
    let mut expiring = listing("a", 9);
    expiring.expires_at = Some(at(10));
    store.upsert_listings("shop", &[expiring], at(1)).await.unwrap();
    for (seconds, in_stock, head) in [(9, None, 1), (10, Some(false), 2), (99, Some(false), 2)] {
        store.advance_listings(at(seconds)).await.unwrap();
        assert_eq!(store.listing("shop", "a").await.unwrap().unwrap().in_stock, in_stock);
        assert_eq!(store.position().await.unwrap().head, head);
    }
}

async fn a_listing_that_a_feed_dropped_may_return_for_two_intervals(store: &impl FeedStore) {
    store.upsert_listings("shop", &[listing("a", 1)], at(0)).await.unwrap();
    store.delete_listings("shop", &["a".into()], at(0)).await.unwrap();
    assert!(
        !store.may_return("shop", "a").await.unwrap() && !store.has_feed("shop").await.unwrap()
    );
    store.schedule_feed("shop", &hourly(), at(0)).await.unwrap();
    assert!(!store.may_return("shop", "b").await.unwrap() && store.has_feed("shop").await.unwrap());
    for (read_at, may_return) in [(0, true), (3600, true), (7200, false)] {
        store.confirm_source("shop", at(read_at)).await.unwrap();
        assert_eq!(store.may_return("shop", "a").await.unwrap(), may_return);
    }
}
