//! The index of watches against searching for each of them.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use crate::harness::{Server, Shop, demand, listing, now};
use crate::samples;

#[tokio::test]
async fn a_watch_matches_what_its_search_finds() {
    let (mut random, mut shop) = (Rng::with_seed(3), Shop::new().await);
    shop.put("shop", (0..200).map(|id| samples::listing(&mut random, id))).await;
    let folder = tempfile::tempdir().unwrap();
    let server = Server::embedded(&shop, folder.path()).await;
    let outdated = server.matcher.watch_index::<u32>();
    server.index.catch_up().await.unwrap();
    let mut watches = server.matcher.watch_index();
    assert!(server.matcher.is_current(&watches) && !server.matcher.is_current(&outdated));

    let mut searched = BTreeSet::new();
    for _ in 0..150 {
        let (key, want) = (random.u32(..80), samples::want(&mut random));
        searched.retain(|(own, _, _)| *own != key);
        if random.u8(..5) == 0 {
            watches.remove(&key);
            continue;
        }
        let min_score = [0.0, 0.5, 0.8, 0.9][random.usize(..4)];
        watches.insert(key, watches.compiler().compile(&want, min_score, now()));
        let found = server.walk(&want, 50).await.into_iter().filter(|it| it.score >= min_score);
        searched.extend(found.map(|shown| (key, shown.source_id, shown.score.to_bits())));
    }

    let mut watched = BTreeSet::new();
    for ((_, id), listing) in &shop.model {
        for (&key, score) in watches.matches(listing, now()) {
            assert!(watched.insert((key, id.clone(), score.to_bits())), "a repeat");
        }
    }
    assert!(searched.len() > 300, "only {}", searched.len());
    assert_eq!(watched, searched);
}

#[tokio::test]
async fn a_deadline_draws_nearer() {
    let folder = tempfile::tempdir().unwrap();
    let server = Server::embedded(&Shop::new().await, folder.path()).await;
    let (day, mut watches) = (Duration::from_secs(86_400), server.matcher.watch_index());
    let want =
        demand(json!({"title": "drill", "constraints": {"rules": {"deadline": now() + day * 5}}}));
    watches.insert((), watches.compiler().compile(&want, 0.5, now()));

    let mut drill = listing(1, "Drill", 1);
    drill.available_in_days = Some(3);
    assert_eq!([2, 3].map(|days| watches.matches(&drill, now() + day * days).len()), [1, 0]);
}
