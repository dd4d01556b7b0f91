//! The contract of [`ReportStore::open_wants`], which a store need not have.

use iwant_core::{Outcome, OutcomeEvent};

use super::at;
use super::watches::{ROOMY, incoming, owner};
use crate::reports::{Insight, OpenWant, ReportStore, Thing};
use crate::wants::{StoredWant, WantStore};
use crate::watches::WatchStore;

/// Runs its case on a fresh store.
pub async fn run<S: ReportStore + WantStore + WatchStore>(fresh: impl AsyncFn() -> S) {
    let (store, owner) = (fresh().await, owner());
    let thing = Thing { kind: "sage".into(), wording: "sägen".into() };
    let [plain, watched, cancelled, bought] = [1, 2, 3, 4].map(incoming);
    let stored = StoredWant { want: plain.watch.want.clone(), matches: None };
    let insight = Insight { thing: thing.clone(), ..Insight::default() };
    store.create_want(&owner, &stored, &insight, None).await.unwrap();
    for watch in [&watched, &cancelled, &bought] {
        store.create_watch(&owner, watch, None, ROOMY).await.unwrap();
    }
    store.cancel_watch(&owner, cancelled.watch.id, at(2)).await.unwrap();
    let purchase = Outcome::new(bought.watch.want.id, "m_1", OutcomeEvent::Purchased);
    store.record_outcome(&owner, &purchase, at(2)).await.unwrap();

    let first = OpenWant { owner: owner.clone(), thing, want: stored.want };
    let (after, expiry) = (Some(first.want.id), first.want.expires_at);
    assert_eq!(store.open_wants(None, 1, at(3)).await.unwrap(), [first]);
    let second = OpenWant { owner, thing: watched.thing, want: watched.watch.want };
    assert_eq!(store.open_wants(after, 9, at(3)).await.unwrap(), [second]);
    assert_eq!(store.open_wants(None, 9, expiry).await.unwrap(), []);
}
