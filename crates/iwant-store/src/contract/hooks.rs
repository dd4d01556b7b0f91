//! The contract of [`HookStore`].

use futures_util::future::join_all;
use iwant_core::MatchResponse;
use iwant_core::interest::Status::{AwaitingBuyerConfirmation, SentToSeller, Withdrawn};

use super::at;
use super::interests::interest;
use super::wants::want;
use super::watches::{Store, owner, started};
use crate::hooks::{HookStore, LeasedEvent, Subject};
use crate::interests::InterestStore;
use crate::reports::Insight;
use crate::wants::{StoredWant, WantStore};

/// Runs every case, each on a fresh store.
pub async fn run<S: HookStore + Store + InterestStore>(fresh: impl AsyncFn() -> S) {
    each_subject_is_queued_once_and_goes_with_its_record(&fresh().await).await;
    one_process_holds_an_event_until_it_is_taken(&fresh().await).await;
    hooks_have_a_queue_each_while_they_are_in_use(&fresh().await).await;
}

/// Leases for ten seconds.
async fn lease(store: &impl HookStore, hook: &str, second: i64) -> Vec<LeasedEvent> {
    store.lease_events(hook, at(second), at(second + 10), 9).await.unwrap()
}

async fn unmet(store: &impl WantStore, number: u8) -> StoredWant {
    let unmet = StoredWant { matches: Some(MatchResponse::new(Vec::new(), at(1))), ..want(number) };
    store.create_want(&owner(), &unmet, &Insight::default(), None).await.unwrap();
    unmet
}

async fn each_subject_is_queued_once_and_goes_with_its_record(
    store: &(impl HookStore + Store + InterestStore),
) {
    store.register_hook("a", at(0)).await.unwrap();
    store.create_want(&owner(), &want(1), &Insight::default(), None).await.unwrap();
    let (unmet, watch) = (unmet(store, 2).await.want, started(store, 3).await.watch);
    store.create_interest(&interest("i", 0, AwaitingBuyerConfirmation)).await.unwrap();
    for (version, status) in [(1, SentToSeller), (2, Withdrawn), (3, Withdrawn)] {
        store.update_interest(&interest("i", version, status), &[], &[], at(20)).await.unwrap();
    }

    let subjects: Vec<_> = lease(store, "a", 20).await.into_iter().map(|it| it.subject).collect();
    let [first, Subject::WatchMatched(watcher, event), last] = subjects.as_slice() else {
        panic!("{subjects:?}");
    };
    assert_eq!(*first, Subject::WantUnmet(owner(), unmet.into()));
    assert_eq!((watcher, event.standing_want_id, event.matches.len()), (&owner(), watch.id, 1));
    assert_eq!(*last, Subject::InterestEnded(interest("i", 3, Withdrawn)));

    store.delete_owner(&owner()).await.unwrap();
    store.delete_interests(&["i"]).await.unwrap();
    assert_eq!(lease(store, "a", 30).await, []);
}

async fn one_process_holds_an_event_until_it_is_taken(store: &(impl HookStore + WantStore)) {
    store.register_hook("a", at(0)).await.unwrap();
    unmet(store, 1).await;
    let mut leased = join_all((0..4).map(|_| lease(store, "a", 1))).await.concat();
    assert_eq!(leased.len(), 1);
    assert_eq!(lease(store, "a", 10).await, []);

    let (lost, held) = (leased.remove(0), lease(store, "a", 11).await.remove(0));
    assert_eq!((&lost.id, lost.attempt, held.attempt), (&held.id, 1, 2));
    store.delay_event("a", &held, at(50)).await.unwrap();
    store.delay_event("a", &lost, at(12)).await.unwrap();
    assert_eq!(lease(store, "a", 49).await, []);
    store.finish_event("a", &lease(store, "a", 50).await[0]).await.unwrap();
    assert_eq!(lease(store, "a", 99).await, []);
}

async fn hooks_have_a_queue_each_while_they_are_in_use(store: &(impl HookStore + WantStore)) {
    unmet(store, 1).await;
    for (hook, second) in [("a", 0), ("b", 0), ("gone", 0), ("a", 5), ("b", 5)] {
        store.register_hook(hook, at(second)).await.unwrap();
    }
    unmet(store, 2).await;
    assert_eq!(store.purge_hooks(at(5)).await.unwrap(), 1);
    store.finish_event("a", &lease(store, "a", 5).await[0]).await.unwrap();
    unmet(store, 3).await;
    for (hook, waiting) in [("a", 1), ("b", 2), ("gone", 0)] {
        assert_eq!(lease(store, hook, 20).await.len(), waiting, "for {hook}");
    }
}
