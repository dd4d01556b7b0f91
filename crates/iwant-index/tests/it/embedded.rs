//! The embedded index: the contract, and what comes of sharing a folder.

use std::fs;
use std::path::Path;

use tempfile::{TempDir, tempdir};

use crate::contract::contract;
use crate::harness::{Server, Shop, listing};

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

fn damage(path: &Path, extension: &str) -> usize {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .map(|file| damage(&file.unwrap().path(), extension))
            .sum();
    }
    let is_hit = path.extension().is_some_and(|own| own == extension);
    is_hit.then(|| fs::write(path, "damaged").unwrap()).into_iter().count()
}

#[tokio::test]
async fn a_damaged_index_is_built_again() {
    let mut shop = Shop::new().await;
    shop.put("shop", [listing(1, "Drill", 1)]).await;
    let folder = tempdir().unwrap();
    for extension in ["json", "term", "store"] {
        let server = Server::embedded(&shop, folder.path()).await;
        server.index.catch_up().await.unwrap();
        assert_eq!(server.ids("drill").await, ["1"]);
        drop(server);
        assert!(damage(folder.path(), extension) > 0);
    }
}
