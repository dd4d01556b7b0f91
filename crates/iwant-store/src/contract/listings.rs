//! The contract of [`ListingStore`].

use std::cell::Cell;
use std::collections::BTreeSet;

use futures_util::future::{join, join_all};

use super::{at, listing};
use crate::listings::{ListingStore, Seq, SourceSummary, Upserted};

/// Runs every case, each on a fresh store.
pub async fn run<S: ListingStore>(fresh: impl AsyncFn() -> S) {
    let (one, other) = (fresh().await, fresh().await);
    assert_ne!(one.position().await.unwrap().store_id, other.position().await.unwrap().store_id);
    only_a_real_change_enters_the_feed(&one).await;
    a_tombstone_stays_until_it_is_purged(&other).await;
    pages_follow_the_byte_order_of_ids(&fresh().await).await;
    a_url_finds_the_first_listing_that_has_it(&fresh().await).await;
    a_follower_skips_no_concurrent_writer(&fresh().await).await;
}

/// Each change as its position, id and price.
async fn feed(store: &impl ListingStore) -> Vec<(Seq, String, Option<u64>)> {
    let changes = store.changes(0, usize::MAX).await.unwrap().into_iter();
    changes.map(|c| (c.seq, c.source_id, c.listing.map(|listing| listing.price_cents.0))).collect()
}

async fn only_a_real_change_enters_the_feed(store: &impl ListingStore) {
    let first = [listing("a", 9), listing("a", 1), listing("b", 2)];
    let counts = store.upsert_listings("shop", &first, at(1)).await.unwrap();
    assert_eq!(counts, Upserted { added: 2, changed: 0, unchanged: 0 });
    let second = [listing("a", 5), listing("b", 2), listing("c", 3)];
    let (foreseen, places) = store.compare_listings("shop", &second).await.unwrap();
    let counts = store.upsert_listings("shop", &second, at(2)).await.unwrap();
    assert_eq!((foreseen, places.len() as u64), (counts, counts.added + counts.changed));
    assert_eq!(counts, Upserted { added: 1, changed: 1, unchanged: 1 });
    assert_eq!(store.upsert_listings("shop", &second, at(3)).await.unwrap().unchanged, 3);

    let expected = [(2, "b".into(), Some(2)), (3, "a".into(), Some(5)), (4, "c".into(), Some(3))];
    assert_eq!(feed(store).await, expected);
    assert_eq!(store.position().await.unwrap().head, 4);
    let shop = SourceSummary { name: "shop".into(), listings: 3, retrieved_at: at(3) };
    assert_eq!(store.sources().await.unwrap(), [shop]);
}

async fn a_tombstone_stays_until_it_is_purged(store: &impl ListingStore) {
    store.upsert_listings("shop", &[listing("a", 1), listing("b", 2)], at(1)).await.unwrap();
    let ids = ["a", "b", "a", "absent"].map(String::from);
    assert_eq!(store.delete_listings("other", &ids, at(2)).await.unwrap(), 0);
    assert_eq!(store.delete_listings("shop", &ids, at(2)).await.unwrap(), 2);
    assert_eq!(store.delete_listings("shop", &ids, at(3)).await.unwrap(), 0);
    assert_eq!(store.listing("shop", "a").await.unwrap(), None);
    assert_eq!(store.upsert_listings("shop", &[listing("b", 2)], at(4)).await.unwrap().added, 1);
    assert_eq!(feed(store).await, [(3, "a".into(), None), (5, "b".into(), Some(2))]);
    assert_eq!(store.sources().await.unwrap()[0].listings, 1);

    assert_eq!(store.purge_tombstones(at(2)).await.unwrap(), 0);
    assert_eq!(store.purge_tombstones(at(9)).await.unwrap(), 1);
    assert_eq!(store.position().await.unwrap().purged_through, 3);
    assert_eq!(feed(store).await, [(5, "b".into(), Some(2))]);
}

async fn pages_follow_the_byte_order_of_ids(store: &impl ListingStore) {
    let odd = ["B", "a", "_", "é", "Z", "a b", "a\0", "'; --", "$1", "{rows}"].map(String::from);
    let ids: Vec<String> = odd.into_iter().chain((0..700).map(|n| n.to_string())).collect();
    let mut listings: Vec<_> = ids.iter().map(|id| listing(id, 1)).collect();
    store.upsert_listings("shop", &listings, at(1)).await.unwrap();
    store.upsert_listings("other", &[listing("x", 1)], at(1)).await.unwrap();

    let mut read = store.listings("shop", None, 300).await.unwrap();
    for _ in 0..3 {
        let last = read.last().unwrap().source_id.clone();
        read.extend(store.listings("shop", Some(&last), 300).await.unwrap());
    }
    listings.sort_by(|left, right| left.source_id.cmp(&right.source_id));
    assert_eq!(read, listings);
    assert_eq!(store.listing("shop\0", "a").await.unwrap(), None);
    assert_eq!(store.delete_listings("shop", &ids, at(2)).await.unwrap(), 710);
}

async fn a_url_finds_the_first_listing_that_has_it(store: &impl ListingStore) {
    let (url, mut linked) = ("https://shop.example/saw", listing("1", 1));
    linked.url = Some(url.into());
    for source in ["b", "C", "a"] {
        store.upsert_listings(source, &[linked.clone()], at(1)).await.unwrap();
    }
    assert_eq!(store.listing_by_url(url).await.unwrap().unwrap().source, "C");
    store.delete_listings("C", &["1".into()], at(2)).await.unwrap();
    store.upsert_listings("a", &[listing("1", 1)], at(2)).await.unwrap();
    assert_eq!(store.listing_by_url(url).await.unwrap().unwrap().source, "b");
    assert_eq!(store.listing_by_url("https://shop.example/Saw").await.unwrap(), None);
}

/// Large batches start before small ones and commit after them, if the store lets them.
async fn a_follower_skips_no_concurrent_writer(store: &impl ListingStore) {
    const SIZES: [usize; 4] = [300, 1, 100, 2];
    const ROUNDS: usize = 5;

    let writing = Cell::new(SIZES.len());
    let write = async |size| {
        for round in 0..ROUNDS {
            let own = (0..size).map(|n| listing(&format!("{size} {round} {n}"), 1));
            let batch: Vec<_> = own.chain([listing("contested", 1)]).collect();
            store.upsert_listings("shop", &batch, at(1)).await.unwrap();
        }
        writing.set(writing.get() - 1);
    };
    let follow = async {
        let (mut seen, mut position) = (BTreeSet::new(), 0);
        loop {
            let is_last = writing.get() == 0;
            for change in store.changes(position, usize::MAX).await.unwrap() {
                position = change.seq;
                assert!(seen.insert(change.source_id));
            }
            if is_last {
                return seen.len();
            }
        }
    };
    let (_, seen) = join(join_all(SIZES.map(write)), follow).await;
    assert_eq!(seen, SIZES.iter().sum::<usize>() * ROUNDS + 1);
    assert_eq!(store.sources().await.unwrap()[0].listings, seen as u64);
}
