//! The contract of [`MetaStore`] and [`RarityStore`].

use futures_util::future::join_all;

use crate::meta::{MetaStore, RarityStore};

/// Runs every case, each on a fresh store.
pub async fn run<S: MetaStore + RarityStore>(fresh: impl AsyncFn() -> S) {
    one_of_racing_swaps_wins(&fresh().await).await;
    the_newest_three_snapshots_are_kept(&fresh().await).await;
}

/// Runs the cases of [`MetaStore`] alone.
pub async fn run_values<S: MetaStore>(fresh: impl AsyncFn() -> S) {
    one_of_racing_swaps_wins(&fresh().await).await;
}

async fn one_of_racing_swaps_wins(store: &impl MetaStore) {
    for round in 0..2 {
        let old = store.value("key").await.unwrap();
        let swap = async |n| store.swap_value("key", old.as_deref(), &[round, n]).await.unwrap();
        let won = join_all((0..6).map(swap)).await;
        let winners: Vec<u8> = (0..6).filter(|&n| won[usize::from(n)]).collect();
        assert_eq!(winners.len(), 1);
        assert_eq!(store.value("key").await.unwrap(), Some(vec![round, winners[0]]));
    }
}

async fn the_newest_three_snapshots_are_kept(store: &impl RarityStore) {
    assert_eq!(store.rarity_version().await.unwrap(), 0);
    assert!(!store.publish_rarity(2, b"early").await.unwrap());
    for version in 1..=4 {
        assert!(store.publish_rarity(version.into(), &[version]).await.unwrap());
    }
    assert!(!store.publish_rarity(1, b"late").await.unwrap());
    assert!(!store.publish_rarity(4, b"again").await.unwrap());
    assert_eq!(store.rarity_version().await.unwrap(), 4);
    assert_eq!(store.rarity(1).await.unwrap(), None);
    assert_eq!(store.rarity(2).await.unwrap(), Some(vec![2]));
}
