//! The embedded index: the contract, and what comes of sharing a folder.

use std::fs;
use std::io::{Seek as _, SeekFrom, Write as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use iwant_core::Demand;
use iwant_match::SearchOptions;
use iwant_store::listings::ListingStore as _;
use iwant_store_sql::SqlStore;
use tempfile::{TempDir, tempdir};

use crate::contract::contract;
use crate::harness::{Server, Shop, listing, now};

async fn open(shop: &Shop) -> (Server, TempDir) {
    let folder = tempdir().unwrap();
    (Server::embedded(shop, folder.path()).await, folder)
}

contract!(open);

#[tokio::test]
async fn one_process_writes_and_another_takes_over() {
    let mut shop = Shop::new().await;
    let (first, folder) = open(&shop).await;
    let second = Server::embedded(&shop, folder.path()).await;
    first.index.step().await.unwrap();

    shop.put("shop", [listing(1, "Drill", 1)]).await;
    assert!(!second.index.step().await.unwrap() && !second.index.is_ready());
    assert!(first.index.step().await.unwrap() && second.index.step().await.unwrap());
    assert_eq!(second.ids("drill").await, ["1"]);

    drop(first);
    shop.put("shop", [listing(1, "Saw", 1), listing(2, "Drill", 1)]).await;
    second.index.catch_up().await.unwrap();
    assert_eq!(second.ids("drill").await, ["2"]);
}

#[tokio::test]
async fn a_process_gets_ready_though_the_writer_stays_a_step_behind() {
    let mut shop = Shop::new().await;
    let (first, folder) = open(&shop).await;
    let second = Server::embedded(&shop, folder.path()).await;
    for (id, is_ready) in [(1, false), (2, true)] {
        first.index.step().await.unwrap();
        shop.put("shop", [listing(id, "Drill", 1)]).await;
        second.index.step().await.unwrap();
        assert_eq!(second.index.is_ready(), is_ready);
    }
}

#[tokio::test]
async fn the_index_of_another_store_is_replaced() {
    let (mut old, mut new) = (Shop::new().await, Shop::new().await);
    old.put("shop", [listing("old", "Drill", 1)]).await;
    new.put("shop", [listing("new", "Drill", 1)]).await;
    let folder = tempdir().unwrap();
    for (shop, id) in [(&old, "old"), (&new, "new")] {
        let server = Server::embedded(shop, folder.path()).await;
        server.index.catch_up().await.unwrap();
        assert_eq!(server.ids("drill").await, [id]);
    }
}

fn files(path: &Path, extension: &str) -> Vec<PathBuf> {
    if path.is_dir() {
        let inside = fs::read_dir(path).unwrap();
        return inside.flat_map(|file| files(&file.unwrap().path(), extension)).collect();
    }
    path.extension().filter(|own| *own == extension).map(|_| path.to_owned()).into_iter().collect()
}

/// Zeroes the middle half of a file, in place.
fn scratch(path: &Path) -> fs::File {
    let mut file = fs::File::options().write(true).open(path).unwrap();
    let length = file.metadata().unwrap().len();
    file.seek(SeekFrom::Start(length / 4)).unwrap();
    file.write_all(&vec![0; length as usize / 2]).unwrap();
    file
}

async fn shop_of_drills() -> Shop {
    let mut shop = Shop::new().await;
    shop.put("shop", (0..50).map(|id| listing(id, &format!("Drill {id}"), id + 1))).await;
    shop
}

#[tokio::test]
async fn a_damaged_index_is_built_again() {
    let (shop, folder) = (shop_of_drills().await, tempdir().unwrap());
    let harms: [fn(&Path); 3] = [
        |path| drop(scratch(path)),
        |path| fs::write(path, "damaged").unwrap(),
        |path| fs::remove_file(path).unwrap(),
    ];
    for harm in harms {
        for extension in ["json", "term", "idx", "fast", "store"] {
            Server::embedded(&shop, folder.path()).await.index.catch_up().await.unwrap();
            let harmed = files(folder.path(), extension);
            assert!(!harmed.is_empty());
            harmed.iter().for_each(|path| harm(path));

            let server = Server::embedded(&shop, folder.path()).await;
            server.index.catch_up().await.unwrap();
            assert_eq!(server.ids("drill").await.len(), 50, "after harm to a .{extension}");
        }
    }
}

#[tokio::test]
async fn damage_is_mended_while_the_processes_run() {
    let shop = shop_of_drills().await;
    let (writer, folder) = open(&shop).await;
    let other = Server::embedded(&shop, folder.path()).await;
    let settle = async || {
        for server in [&other, &writer, &other] {
            server.index.step().await.unwrap();
        }
        assert_eq!(other.ids("drill").await.len(), 50);
    };
    writer.index.step().await.unwrap();
    settle().await;

    let postings = scratch(&files(folder.path(), "idx")[0]);
    postings.set_modified(std::time::UNIX_EPOCH).unwrap();
    settle().await;

    // As a disk does it, without a trace. Only the process that does not write comes across it.
    let listings = &files(folder.path(), "store")[0];
    let changed_at = listings.metadata().unwrap().modified().unwrap();
    scratch(listings).set_modified(changed_at).unwrap();
    let mut everything = SearchOptions::new(now());
    everything.limit = 50;
    assert!(other.matcher.search(&Demand::new("drill"), everything).await.is_err());
    settle().await;
}

#[tokio::test]
async fn a_store_that_was_set_back_is_indexed_again() {
    let folder = tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let run = async |hours: u64, batches: &[&[&str]]| {
        let store = Arc::new(SqlStore::open_sqlite(path("store.db")).await.unwrap());
        for ids in batches {
            let drills: Vec<_> = ids.iter().map(|id| listing(id, "Drill", 1)).collect();
            let at = now() + Duration::from_secs(hours * 3600);
            store.upsert_listings("shop", &drills, at).await.unwrap();
        }
        let shop = Shop { store, model: Default::default() };
        let server = Server::embedded(&shop, &path("index")).await;
        server.index.catch_up().await.unwrap();
        let found = server.ids("drill").await;
        shop.store.close().await;
        found
    };
    run(0, &[&["a"]]).await;
    fs::copy(path("store.db"), path("earlier.db")).unwrap();
    assert_eq!(run(1, &[&["ghost"]]).await, ["a", "ghost"]);
    fs::copy(path("earlier.db"), path("store.db")).unwrap();
    assert_eq!(run(2, &[&["b"], &["c"]]).await, ["a", "b", "c"]);
}

#[tokio::test]
async fn purging_old_times_leaves_a_current_index_alone() {
    let mut shop = shop_of_drills().await;
    shop.put("shop", [listing("second", "Saw", 1)]).await;
    let (server, folder) = open(&shop).await;
    server.index.catch_up().await.unwrap();
    let built = files(folder.path(), "store");

    let later = now() + Duration::from_secs(60);
    shop.store.upsert_listings("shop", &[listing("third", "Saw", 1)], later).await.unwrap();
    shop.store.purge_tombstones(later).await.unwrap();
    server.index.catch_up().await.unwrap();
    assert!(built.iter().all(|file| file.exists()));
}
