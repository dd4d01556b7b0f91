//! What an import writes, and above all what it does not remove.

use std::ops::Range;

use iwant_store::listings::{ChangeFeed as _, ListingStore as _};
use iwant_store_sql::SqlStore;
use iwant_supply::{Feed, Import, Report};

use crate::feeds::*;

fn rows(ids: Range<u32>) -> String {
    ids.fold("id,title,price,brand\n".to_owned(), |feed, id| {
        feed + &format!("{id},Saw,12.50 EUR,Acme\n")
    })
}

async fn run(store: &SqlStore, import: Import, feed: impl Into<Vec<u8>>) -> Report {
    import.run(store, Feed::from_bytes(feed.into()), now()).await.unwrap()
}

async fn shop_of_ten() -> SqlStore {
    let store = SqlStore::in_memory().await.unwrap();
    run(&store, Import::new("shop"), rows(0..10)).await;
    store
}

fn replacing() -> Import {
    Import::new("shop").replace(true)
}

#[tokio::test]
async fn a_dry_run_foretells_the_import_and_writes_nothing() {
    let store = shop_of_ten().await;
    let feed = rows(2..11).replace("5,Saw", "5,Axe");
    let summary = "1 added, 1 changed, 7 unchanged, 2 removed, 0 skipped";
    assert_eq!(run(&store, replacing().dry_run(true), feed.clone()).await.summary(), summary);
    assert_eq!(store.position().await.unwrap().head, 10);
    assert_eq!(run(&store, replacing(), feed.clone()).await.summary(), summary);
    assert_eq!(run(&store, replacing(), feed).await.unchanged, 9);
    assert_eq!(store.position().await.unwrap().head, 14);
}

#[tokio::test]
async fn a_price_is_not_taken_from_a_slip() {
    let store = SqlStore::in_memory().await.unwrap();
    let feed = "id,title,price,sale_price,notes\n1,Axe,$1,299.00,,\n2,Saw,10 EUR,12 EUR,\n";
    let report = run(&store, Import::new("shop"), feed).await;
    assert!(report.to_string().contains("more cells than the header"), "{report}");
    let kept = store.listings("shop", None, 9).await.unwrap();
    assert_eq!(kept.iter().map(|listing| listing.price_cents.0).collect::<Vec<_>>(), [1000]);
}

#[tokio::test]
async fn a_misspelt_field_of_our_own_format_is_noted() {
    let line =
        r#"{"source_id":"1","title":"Saw","price_cents":1,"price_currency":"EUR","instock":false}"#;
    let report = run(&shop_of_ten().await, Import::new("own"), line).await;
    assert!(report.to_string().contains("\"instock\" was not read"), "{report}");
}

#[tokio::test]
async fn a_suspect_feed_removes_nothing_unless_forced() {
    let (store, packed) =
        (shop_of_ten().await, gzip((rows(0..8) + &"\n".repeat(100_000)).as_bytes()));
    for (feed, reason) in [
        (rows(0..0).into_bytes(), "no listings"),
        (rows(0..4).into(), "the feed has only 4"),
        (format!("{}8,Saw,1", rows(0..8)).into(), "not read to its end"),
        (format!("{}7,Saw,12.50 EUR,Ac", rows(0..7)).into(), "not read to its end"),
        (packed[..packed.len() - 4].into(), "not read to its end"),
    ] {
        let report = run(&store, replacing(), feed).await;
        assert!(report.errors.last().unwrap().contains(reason), "{report}");
        assert_eq!((report.changed, store.sources().await.unwrap()[0].listings), (0, 10));
    }
    assert_eq!(run(&store, replacing().force(true), rows(0..4)).await.removed, 6);
}

#[tokio::test]
async fn a_listing_whose_row_is_bad_stays() {
    let feed = rows(0..8) + "8,Saw,ask,Acme\n9,Saw,,Acme\n";
    let store = shop_of_ten().await;
    assert_eq!(run(&store, replacing(), feed).await.removed, 1);
    assert_eq!(store.listings("shop", Some("7"), 9).await.unwrap()[0].source_id, "8");
}

#[tokio::test]
async fn an_export_imports_as_it_was() {
    for feed in ALL {
        let (store, mut exported) = (SqlStore::in_memory().await.unwrap(), Vec::new());
        let first = run(&store, Import::new("shop").options(in_euros()), feed).await;
        iwant_supply::export(&store, "shop", &mut exported).await.unwrap();
        assert_eq!(
            run(&store, Import::new("shop"), exported).await.unchanged,
            first.added,
            "{feed}"
        );
    }
}
