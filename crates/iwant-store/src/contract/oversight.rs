//! The contract of [`OversightStore`].

use iwant_core::watch::WatchStatus::{Active, Cancelled, Expired};

use super::at;
use super::watches::{ROOMY, Store, incoming, owner, started};
use crate::Owner;
use crate::oversight::{Backlog, OversightStore};
use crate::watches::Number;

/// Runs every case, each on a fresh store.
pub async fn run<S: OversightStore + Store>(fresh: impl AsyncFn() -> S) {
    the_backlog_is_what_is_due(&fresh().await).await;
    the_watches_of_all_owners_are_paged_by_status(&fresh().await).await;
}

async fn the_backlog_is_what_is_due(store: &(impl OversightStore + Store)) {
    assert_eq!(store.backlog(at(20)).await.unwrap(), Backlog::default());
    started(store, 1).await;
    store.create_watch(&owner(), &incoming(2), None, ROOMY).await.unwrap();
    store.heartbeat("worker", at(30), at(20)).await.unwrap();

    let due = Backlog { check: Some(at(1)), delivery: Some(at(10)), mail: None, workers: 1 };
    assert_eq!(store.backlog(at(20)).await.unwrap(), due);
    assert_eq!(store.backlog(at(30)).await.unwrap(), Backlog { workers: 0, ..due });
    assert_eq!(store.failing_receivers(at(30), 9).await.unwrap(), [], "waiting is not failing");
    assert_eq!(store.failing_watches(&[incoming(1).watch.id], at(30)).await.unwrap(), []);
}

async fn the_watches_of_all_owners_are_paged_by_status(store: &(impl OversightStore + Store)) {
    let owners = [owner(), Owner::agent("b"), owner()];
    for (number, owner) in (1..).zip(&owners) {
        store.create_watch(owner, &incoming(number), None, ROOMY).await.unwrap();
    }
    let id = |number| incoming(number).watch.id;
    store.cancel_watch(&owners[1], id(2), at(2)).await.unwrap();
    assert_eq!(store.watch_owner(id(2)).await.unwrap().as_ref(), Some(&owners[1]));
    assert_eq!(store.watch_owner(id(4)).await.unwrap(), None);

    for (second, status) in [(3, Active), (100_000, Expired)] {
        let counts = store.watch_counts(at(second)).await.unwrap();
        assert_eq!(counts.len(), 2);
        assert!(counts.contains(&(status, 2)) && counts.contains(&(Cancelled, 1)), "{counts:?}");
    }

    let newest = store.all_watches(None, Number::MAX, 1, at(3)).await.unwrap();
    let [(before, _, third)] = &newest[..] else { panic!("the limit is 1: {newest:?}") };
    assert_eq!(third.id, id(3));
    for (status, expected) in [(None, &[2, 1][..]), (Some(Active), &[1])] {
        let page = store.all_watches(status, *before, 10, at(3)).await.unwrap();
        let listed: Vec<_> = page.iter().map(|(_, owner, watch)| (owner, watch.id)).collect();
        let expected: Vec<_> =
            expected.iter().map(|&it| (&owners[usize::from(it) - 1], id(it))).collect();
        assert_eq!(listed, expected);
    }
}
