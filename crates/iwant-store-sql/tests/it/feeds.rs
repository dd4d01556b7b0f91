//! The contract for feeds, on both databases.

use iwant_core::{Amount, Currency, Listing, Timestamp};
use iwant_store::listings::{ListingLookup as _, ListingStore as _};
use iwant_store_sql::SqlStore;
use sqlx::sqlite::SqlitePoolOptions;

on_both_databases!(contract, iwant_store::contract::feeds::run);

/// SQLite finds a URL run by run, and a catalogue's positions leave wide gaps between runs.
#[tokio::test]
async fn a_url_is_found_in_any_run_of_positions() {
    let pool =
        SqlitePoolOptions::new().max_connections(1).connect("sqlite::memory:").await.unwrap();
    let store = SqlStore::from_sqlite_pool(pool.clone()).await.unwrap();
    let heads: [i64; _] = [0, 65_534, 65_535, 1 << 40];
    let url = |head| format!("https://shop.example/{head}");
    for head in heads {
        sqlx::query("UPDATE iwant_feed SET head = $1").bind(head).execute(&pool).await.unwrap();
        let mut listing = Listing::new(head.to_string(), "Saw", Amount(1), Currency::USD);
        listing.url = Some(url(head));
        store.upsert_listings("shop", &[listing], Timestamp::MIN).await.unwrap();
    }
    for head in heads {
        let found = store.listing_by_url(&url(head)).await.unwrap().unwrap();
        assert_eq!(found.listing.source_id, head.to_string());
    }
}
