//! Watches on supply that is not in our catalogue.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use iwant_core::{Listing, Timestamp};
use iwant_match::{Candidates, SourceQuery, SupplySource};
use iwant_store::listings::{Change, ChangeFeed, FeedPosition, ListingLookup, Seq, SourcedListing};
use serde_json::{Value, json};

use super::{Watched, drill, with};
use crate::harness::{Database, TestApp};

/// A catalogue that is a log of its changes. Clones share it.
#[derive(Clone, Default)]
struct Shelf {
    log: Arc<Mutex<Vec<Listing>>>,
    searches: Arc<AtomicUsize>,
    is_outside: bool,
}

impl Shelf {
    fn put(&self, listing: Value) {
        self.log.lock().unwrap().push(serde_json::from_value(listing).unwrap());
    }

    fn present(&self) -> Vec<Listing> {
        let log = self.log.lock().unwrap();
        let latest: std::collections::BTreeMap<_, _> =
            log.iter().map(|it| (&it.source_id, it)).collect();
        latest.into_values().cloned().collect()
    }
}

#[async_trait]
impl SupplySource for Shelf {
    fn name(&self) -> &str {
        "shelf"
    }

    fn is_outside(&self) -> bool {
        self.is_outside
    }

    async fn search(&self, _: &SourceQuery) -> iwant_core::Result<Candidates> {
        self.searches.fetch_add(1, SeqCst);
        Ok(self.present().into())
    }
}

#[async_trait]
impl ListingLookup for Shelf {
    async fn listing(&self, _: &str, source_id: &str) -> iwant_store::Result<Option<Listing>> {
        Ok(self.present().into_iter().find(|listing| listing.source_id == source_id))
    }

    async fn listing_by_url(&self, _: &str) -> iwant_store::Result<Option<SourcedListing>> {
        Ok(None)
    }
}

#[async_trait]
impl ChangeFeed for Shelf {
    async fn position(&self) -> iwant_store::Result<FeedPosition> {
        Ok(FeedPosition {
            store_id: "shelf".into(),
            head: self.log.lock().unwrap().len() as Seq,
            purged_through: 0,
        })
    }

    async fn changes(&self, after: Seq, limit: usize) -> iwant_store::Result<Vec<Change>> {
        let change = |(seq, listing): (Seq, &Listing)| {
            let (source, source_id) = ("shelf".into(), listing.source_id.clone());
            Change {
                seq,
                source,
                source_id,
                listing: Some(listing.clone()),
                changed_at: Timestamp::MIN,
            }
        };
        Ok((1..)
            .zip(self.log.lock().unwrap().iter())
            .skip(after as usize)
            .take(limit)
            .map(change)
            .collect())
    }
}

#[tokio::test]
async fn an_embedders_catalogue_is_searched_once_and_then_followed() {
    let shelf = Shelf::default();
    shelf.put(drill(1, 9000));
    let site =
        TestApp::with(Database::sqlite(), "", |it| it.catalogue(Arc::new(shelf.clone()))).await;
    let mut watch = Watched::drills(&site, json!({})).await;
    assert_eq!(watch.next_check(&site).await, ["1"]);

    shelf.put(drill(1, 9500));
    shelf.put(drill(2, 9000));
    shelf.put(with(drill(2, 8000), json!({"title": "Cordless\u{202E} drill"})));
    super::pass(&site, 5 * super::MINUTE).await;
    let matches = watch.matches(&site).await;
    assert_eq!((matches.len(), &matches[0]["title"]), (1, &json!("Cordless drill")));

    shelf.put(with(drill(1, 9500), json!({"in_stock": false})));
    shelf.put(drill(1, 9500));
    assert_eq!(watch.next_check(&site).await, ["1"]);
    assert_eq!(shelf.searches.load(SeqCst), 1);
}

#[tokio::test]
async fn a_live_source_is_asked_at_each_check_with_consent_only() {
    let shelf = Shelf { is_outside: true, ..Shelf::default() };
    shelf.put(drill("a", 9000));
    let site = TestApp::with(Database::sqlite(), "", |it| it.source(shelf.clone())).await;
    let mut private = Watched::drills(&site, json!({})).await;
    let mut shared = Watched::drills(&site, json!({"x_iwant_share": true})).await;
    assert_eq!(shared.next_check(&site).await, ["a"]);

    shelf.put(drill("a", 8000));
    shelf.put(drill("b", 9000));
    site.import("shop", [drill("c", 9000)]).await;
    assert_eq!(shelf.searches.load(SeqCst), 2);
    assert_eq!(shared.next_check(&site).await, ["a", "b", "c"]);
    assert_eq!(private.next_check(&site).await, ["c"]);
    assert_eq!((shared.matches(&site).await.len(), shelf.searches.load(SeqCst)), (0, 4));
}
