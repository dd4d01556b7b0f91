//! The contract of [`VectorStore`].

use std::collections::HashSet;

use futures_util::future::{join, join_all};

use crate::vectors::Purpose::{Listing, Want};
use crate::vectors::{Embedded, VectorStore};

/// Runs every case, each on a fresh store.
pub async fn run<S: VectorStore>(fresh: impl AsyncFn() -> S) {
    the_first_vector_under_a_key_stays(&fresh().await).await;
    models_and_purposes_are_apart(&fresh().await).await;
    a_follower_misses_nothing_of_racing_writers(&fresh().await).await;
    only_the_model_in_force_advances(&fresh().await).await;
    what_other_models_left_is_purged(&fresh().await).await;
}

fn vectors(keys: impl IntoIterator<Item = u64>) -> Vec<(u64, Vec<u8>)> {
    keys.into_iter().map(|key| (key, key.to_le_bytes().into())).collect()
}

fn embedded(store_id: &str, through: u64) -> Embedded {
    Embedded { store_id: store_id.into(), through }
}

async fn the_first_vector_under_a_key_stays(store: &impl VectorStore) {
    let (high, highest) = (1 << 63, u64::MAX);
    let first = [(highest, vec![0, 255]), (0, vec![1]), (highest, vec![2])];
    assert_eq!(store.put_vectors("m", Listing, &first).await.unwrap(), 2);
    assert_eq!(store.put_vectors("m", Listing, &[(0, vec![3]), (7, vec![4])]).await.unwrap(), 1);
    assert_eq!(store.put_vectors("m", Listing, &[]).await.unwrap(), 0);

    let keys = [high, highest, 0, 5, high, 0];
    assert_eq!(store.missing_vectors("m", Listing, &keys).await.unwrap(), [high, 5]);
    let found = [None, Some(vec![0, 255]), Some(vec![1]), None, None, Some(vec![1])];
    assert_eq!(store.vectors("m", Listing, &keys).await.unwrap(), found);
    let all = store.vectors_after("m", Listing, 0, 10).await.unwrap();
    let all: Vec<_> = all.into_iter().map(|vector| (vector.key, vector.bytes)).collect();
    assert_eq!(all, [(highest, vec![0, 255]), (0, vec![1]), (7, vec![4])]);
}

async fn models_and_purposes_are_apart(store: &impl VectorStore) {
    for (number, (model, purpose)) in (0..).zip([("a", Want), ("a", Listing), ("b", Listing)]) {
        assert_eq!(store.missing_vectors(model, purpose, &[1]).await.unwrap(), [1]);
        assert_eq!(store.vectors_after(model, purpose, 0, 10).await.unwrap(), []);
        assert_eq!(store.put_vectors(model, purpose, &[(1, vec![number])]).await.unwrap(), 1);
        assert_eq!(store.vectors(model, purpose, &[1]).await.unwrap(), [Some(vec![number])]);
    }
}

async fn a_follower_misses_nothing_of_racing_writers(store: &impl VectorStore) {
    // Batches of unlike size, which overlap, so that a later one would tend to commit first.
    let write = async |writer: u64| {
        let batch = vectors(writer * 100..writer * 100 + 1500 / (writer + 1));
        store.put_vectors("m", Listing, &batch).await.unwrap()
    };
    let (mut seen, mut after) = (HashSet::new(), 0);
    let mut follow = async || {
        for vector in store.vectors_after("m", Listing, after, 100).await.unwrap() {
            assert!(vector.position > after && seen.insert(vector.key));
            after = vector.position;
        }
    };
    let following = async {
        for _ in 0..30 {
            follow().await;
        }
    };
    let (written, ()) = join(join_all((0..8).map(write)), following).await;
    for _ in 0..15 {
        follow().await;
    }
    assert_eq!(written.iter().sum::<u64>(), 1500);
    assert_eq!(seen, (0..1500).collect());
}

async fn only_the_model_in_force_advances(store: &impl VectorStore) {
    let advance = async |to| store.advance_embedded("m", &to).await.unwrap();
    assert_eq!(store.model_in_force().await.unwrap(), None);
    assert!(!advance(embedded("feed", 5)).await);
    assert_eq!(store.embedded("m").await.unwrap(), None);

    store.set_model_in_force(Some("m")).await.unwrap();
    assert_eq!(store.model_in_force().await.unwrap().as_deref(), Some("m"));
    assert!(advance(embedded("feed", 5)).await);
    assert!(!advance(embedded("feed", 4)).await);
    assert_eq!(store.embedded("m").await.unwrap(), Some(embedded("feed", 5)));
    assert!(advance(embedded("feed", 6)).await);
    assert!(advance(embedded("restored", 1)).await);

    store.set_model_in_force(Some("other")).await.unwrap();
    assert!(!advance(embedded("restored", 2)).await);
    assert_eq!(store.embedded("m").await.unwrap(), Some(embedded("restored", 1)));
    assert_eq!(store.embedded("other").await.unwrap(), None);
}

async fn what_other_models_left_is_purged(store: &impl VectorStore) {
    for model in ["kept", "a", "b", "c", "z"] {
        store.set_model_in_force(Some(model)).await.unwrap();
        store.put_vectors(model, Want, &vectors(0..1)).await.unwrap();
        store.put_vectors(model, Listing, &vectors(0..300)).await.unwrap();
        store.advance_embedded(model, &embedded("feed", 1)).await.unwrap();
    }
    let last = store.vectors_after("z", Listing, 0, 300).await.unwrap().pop().unwrap();
    store.set_model_in_force(None).await.unwrap();
    assert_eq!(store.purge_vectors().await.unwrap(), 0);
    assert!(store.embedded("z").await.unwrap().is_some());

    store.set_model_in_force(Some("kept")).await.unwrap();
    let mut purged = store.purge_vectors().await.unwrap();
    assert_eq!(store.embedded("z").await.unwrap(), None, "it could claim vectors that are gone");
    while let more @ 1.. = store.purge_vectors().await.unwrap() {
        purged += more;
    }
    assert_eq!(purged, 4 * 301);
    assert_eq!(store.missing_vectors("z", Want, &[0]).await.unwrap(), [0]);
    assert_eq!(store.vectors_after("kept", Listing, 0, 1000).await.unwrap().len(), 300);
    assert!(store.embedded("kept").await.unwrap().is_some());

    store.put_vectors("z", Listing, &vectors(300..301)).await.unwrap();
    assert_eq!(store.vectors_after("z", Listing, last.position, 10).await.unwrap().len(), 1);
}
