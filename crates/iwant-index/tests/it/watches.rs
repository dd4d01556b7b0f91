//! The index of watches against searching for each of them.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use iwant_match::Watched;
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
    assert!(!server.matcher.is_current(&outdated));
    compare(&shop, &server, &mut random).await;

    let by_words = server.matcher.watch_index::<u32>();
    server.embed(&shop, &[]).await;
    assert!(!server.matcher.is_current(&by_words));
    compare(&shop, &server, &mut random).await;
    assert_eq!(server.matcher.watch_index::<u32>().matches(&listing(1, "Piano", 1), now()), None);
}

async fn compare(shop: &Shop, server: &Server, random: &mut Rng) {
    let (mut searched, mut all) = (BTreeSet::new(), Vec::new());
    for key in 0..80 {
        let (mut demand, min_score) =
            (samples::want(random), samples::pick(random, &[0.0, 0.5, 0.8, 0.9]));
        demand.group = Some(false);
        let found = server.walk(&demand, 50).await.into_iter().filter(|it| it.score >= min_score);
        searched.extend(found.map(|shown| (key, shown.source_id, shown.score.to_bits())));
        all.push(Watched { key, demand, min_score });
    }
    let later = all.split_off(40);
    let watches = server.matcher.watch_index().with(all).await.unwrap().with(later).await.unwrap();
    assert!(server.matcher.is_current(&watches));

    let mut watched = BTreeSet::new();
    for ((_, id), listing) in &shop.model {
        for (&key, score) in watches.matches(listing, now()).unwrap() {
            assert!(watched.insert((key, id.clone(), score.to_bits())), "a repeat");
        }
    }
    assert!(searched.len() > 300, "only {}", searched.len());
    assert_eq!(watched.symmetric_difference(&searched).next(), None);
}

#[tokio::test]
async fn a_deadline_draws_nearer() {
    let folder = tempfile::tempdir().unwrap();
    let server = Server::embedded(&Shop::new().await, folder.path()).await;
    let day = Duration::from_secs(86_400);
    let want =
        demand(json!({"title": "drills", "constraints": {"rules": {"deadline": now() + day * 5}}}));
    let watches = server
        .matcher
        .watch_index()
        .with(vec![Watched { key: (), demand: want, min_score: 0.5 }])
        .await
        .unwrap();

    let mut drill = listing(1, "Drill", 1);
    drill.available_in_days = Some(3);
    assert_eq!(
        [2, 3].map(|days| watches.matches(&drill, now() + day * days).unwrap().len()),
        [1, 0]
    );
}
