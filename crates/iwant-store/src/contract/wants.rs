//! The contract of [`WantStore`].

use futures_util::future::join_all;
use iwant_core::{
    Currency, Demand, Match, MatchResponse, Outcome, OutcomeEvent, Want, WantId, WantStatus,
};

use super::{at, listing};
use crate::Owner;
use crate::reports::Insight;
use crate::wants::{StoredWant, WantCutoffs, WantStore, Written};

/// Runs every case, each on a fresh store.
pub async fn run<S: WantStore>(fresh: impl AsyncFn() -> S) {
    only_the_owner_reaches_a_want(&fresh().await).await;
    an_owner_lists_its_wants_page_by_page(&fresh().await).await;
    one_of_racing_tokens_creates(&fresh().await).await;
    the_first_purchase_fulfils(&fresh().await).await;
    each_kind_of_record_has_its_retention(&fresh().await).await;
}

/// Created at second 1, and expiring at second 100.
pub(super) fn want(number: u8) -> StoredWant {
    let id = WantId::from_random_bytes([number; 16]);
    let want = Want::new(id, Demand::new("hand\0saw"), Currency::USD, at(1), at(100)).unwrap();
    let found = Match::new("shop", &listing("1", 900), 0.9, || "https://own.example/1".into());
    StoredWant { want, matches: Some(MatchResponse::new(vec![found], at(1))) }
}

fn outcome(of: &StoredWant, event: OutcomeEvent) -> Outcome {
    Outcome::new(of.want.id, Match::id_of("shop", "1"), event)
}

async fn only_the_owner_reaches_a_want(store: &impl WantStore) {
    let user = |name: &str| Owner { agent: "a".into(), user: Some(name.into()) };
    let (owner, own) = (user("ann"), want(0));
    store.create_want(&owner, &own, &Insight::default(), Some("token")).await.unwrap();
    for (other, number) in [(Owner::agent("a"), 1), (Owner::agent("b"), 2), (user("ann\0"), 3)] {
        let created = store
            .create_want(&other, &want(number), &Insight::default(), Some("token"))
            .await
            .unwrap();
        assert_eq!(created, Written::Created);
        assert_eq!(store.want(&other, own.want.id).await.unwrap(), None);
        let purchase = outcome(&own, OutcomeEvent::Purchased);
        assert!(!store.record_outcome(&other, &purchase, at(2)).await.unwrap());
        assert!(!store.delete_want(&other, own.want.id).await.unwrap());
        assert_eq!(store.delete_owner(&other).await.unwrap(), 1);
    }
    assert_eq!(store.want(&owner, own.want.id).await.unwrap().as_ref(), Some(&own));
    assert!(store.delete_want(&owner, own.want.id).await.unwrap());
    assert_eq!(store.want(&owner, own.want.id).await.unwrap(), None);
    assert_eq!(store.want_by_token(&owner, "token").await.unwrap(), None);
}

async fn an_owner_lists_its_wants_page_by_page(store: &impl WantStore) {
    let mut all: Vec<_> = (1..=5).map(want).collect();
    all[0].want.created_at = at(2);
    for (own, agent) in all.iter().zip(["a", "a", "b", "a", "a"]) {
        store.create_want(&Owner::agent(agent), own, &Insight::default(), None).await.unwrap();
    }
    let first = store.wants(&Owner::agent("a"), None, 2).await.unwrap();
    let behind = Some((first[1].created_at, first[1].id));
    let rest = store.wants(&Owner::agent("a"), behind, 10).await.unwrap();
    assert_eq!([first, rest].concat(), [0, 4, 3, 1].map(|place| all[place].want.clone()));
}

async fn one_of_racing_tokens_creates(store: &impl WantStore) {
    let owner = Owner::agent("a");
    let create = async |n| {
        store.create_want(&owner, &want(n), &Insight::default(), Some("to\0ken")).await.unwrap()
    };
    let results = join_all((0..8).map(create)).await;
    let first = store.want_by_token(&owner, "to\0ken").await.unwrap().unwrap();
    for (number, result) in (0..).zip(results) {
        let is_first = want(number) == first;
        assert_eq!(
            result,
            if is_first { Written::Created } else { Written::Replayed(first.clone()) }
        );
    }
    assert_eq!(store.delete_owner(&owner).await.unwrap(), 1);
}

async fn the_first_purchase_fulfils(store: &impl WantStore) {
    let (owner, stored) = (Owner::agent("a"), want(0));
    store.create_want(&owner, &stored, &Insight::default(), None).await.unwrap();
    for (event, time, expected) in [
        (OutcomeEvent::Clicked, 2, (WantStatus::Open, at(1))),
        (OutcomeEvent::Purchased, 3, (WantStatus::Fulfilled, at(3))),
        (OutcomeEvent::Purchased, 4, (WantStatus::Fulfilled, at(3))),
    ] {
        assert!(store.record_outcome(&owner, &outcome(&stored, event), at(time)).await.unwrap());
        let want = store.want(&owner, stored.want.id).await.unwrap().unwrap().want;
        assert_eq!((want.status, want.updated_at), expected);
    }
}

async fn each_kind_of_record_has_its_retention(store: &impl WantStore) {
    let (owner, kept, deleted) = (Owner::agent("a"), want(0), want(1));
    for (stored, token) in [(&kept, "kept"), (&deleted, "deleted")] {
        store.create_want(&owner, stored, &Insight::default(), Some(token)).await.unwrap();
        store.record_outcome(&owner, &outcome(stored, OutcomeEvent::Viewed), at(50)).await.unwrap();
    }
    store.delete_want(&owner, deleted.want.id).await.unwrap();
    let purge = async |wants, outcomes, tokens| {
        let cutoffs = WantCutoffs { wants: at(wants), outcomes: at(outcomes), tokens: at(tokens) };
        store.purge_wants(cutoffs).await.unwrap()
    };
    assert_eq!(purge(100, 50, 1).await, 0);
    assert_eq!(purge(100, 50, 2).await, 1);
    assert_eq!(store.want_by_token(&owner, "kept").await.unwrap(), None);
    assert_eq!(purge(101, 50, 2).await, 1);
    assert_eq!(store.want(&owner, kept.want.id).await.unwrap(), None);
    assert_eq!(purge(101, 51, 2).await, 1);
}
