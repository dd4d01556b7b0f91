//! What an import writes, and above all what it does not remove.

use std::ops::Range;

use iwant_store::feeds::FeedStore as _;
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

async fn held(store: &SqlStore) -> u64 {
    store.sources().await.unwrap()[0].listings
}

#[tokio::test]
async fn a_broken_feed_removes_nothing_unless_forced() {
    let (store, packed) =
        (shop_of_ten().await, gzip((rows(0..8) + &"\n".repeat(100_000)).as_bytes()));
    for (feed, reason) in [
        (rows(0..0).into_bytes(), "no listings"),
        (rows(0..4).into(), "the feed has only 4"),
        (format!("{}8,Saw,1", rows(0..8)).into(), "not read to its end"),
        (packed[..packed.len() - 4].into(), "not read to its end"),
    ] {
        for _ in 0..2 {
            let report = run(&store, replacing(), feed.clone()).await;
            assert!(report.errors.last().unwrap().contains(reason), "{report}");
            assert_eq!((report.changed, held(&store).await), (0, 10));
        }
    }
    assert_eq!(run(&store, replacing().force(true), rows(0..4)).await.removed, 6);
}

#[tokio::test]
async fn what_looks_like_a_cut_changes_nothing_until_a_later_read_agrees() {
    let priced = |ids: Range<u32>| {
        ids.fold("id,title,price\n".to_owned(), |feed, id| feed + &format!("{id},Saw,1000.50\n"))
    };
    let whole = priced(0..100);
    let store = SqlStore::in_memory().await.unwrap();
    let import = |replace| Import::new("shop").options(in_euros()).replace(replace);
    run(&store, import(true), whole.clone()).await;
    for (feed, replace, sign) in [
        (priced(0..90).replace("3,Saw", "3,Axe"), true, "the last ones"),
        (priced(0..51), true, "the last ones"),
        (priced(100..160), true, "most of its ids are new"),
        (whole[..whole.len() - 6].to_owned(), true, "middle of a line"),
        (whole[..whole.len() - 5].to_owned(), false, "middle of a line"),
    ] {
        let report = run(&store, import(replace), feed).await;
        assert!(report.errors[0].contains(sign), "{report}");
        assert_eq!(store.position().await.unwrap().head, 100, "{report}");
        // A failed download between two reads does not make it forget the last whole one.
        import(true).record_failure(&store, "no answer", now()).await.unwrap();
    }
    assert!(!run(&store, import(true), priced(0..70)).await.is_success());
    assert_eq!(run(&store, import(true), priced(0..70)).await.removed, 30);
    assert!(run(&store, import(true), priced(0..70).trim_end()).await.is_success());
}

#[tokio::test]
async fn an_ordinary_day_needs_no_flag() {
    for seed in 0..20 {
        let (store, mut random) =
            (SqlStore::in_memory().await.unwrap(), fastrand::Rng::with_seed(seed));
        run(&store, replacing(), rows(0..200)).await;
        let all = rows(0..220);
        let kept = all.lines().enumerate().filter(|(place, _)| *place == 0 || random.u8(..5) > 0);
        let report =
            run(&store, replacing(), kept.map(|(_, line)| format!("{line}\n")).collect::<String>())
                .await;
        assert!(report.is_success() && report.removed > 20, "{report}");
    }
}

#[tokio::test]
async fn a_doubt_in_the_last_row_stops_the_import_before_it_writes() {
    let store = SqlStore::in_memory().await.unwrap();
    let feed =
        rows(0..5000).replace("brand", "status").replace("Acme", "active") + "x,Saw,1 EUR,Z9\n";
    let error = Import::new("shop").run(&store, Feed::from_bytes(feed), now()).await.unwrap_err();
    assert_eq!(store.position().await.unwrap().head, 0);
    let kept = store.source_statuses().await.unwrap().remove(0).last_import.unwrap();
    assert_eq!((kept.is_success, &kept.report["errors"][0]), (false, &error.to_string().into()));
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
    for feed in all() {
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
