//! The contract of the traits of [`watches`](crate::watches), and of [`CopyStore`].

use futures_util::future::join_all;
use iwant_core::watch::{DeliveryStatus, Event, EventType, Notify, Watch, WatchStatus};
use iwant_core::{
    Amount, Currency, Demand, EventId, Match, MatchResponse, Outcome, OutcomeEvent, Want, WantId,
    WatchId,
};

use super::{at, listing};
use crate::Owner;
use crate::copies::CopyStore;
use crate::keys::{Key, KeyStore, Role};
use crate::listings::ListingKey;
use crate::reports::{Insight, Thing};
use crate::wants::{StoredWant, WantStore};
use crate::watches::{
    Announced, Check, CheckKind, CheckStore, Creation, DeliveryResult, DeliveryStore, DueWatch,
    Followed, Following, Hit, IncomingWatch, Lease, Number, Shards, SoldOut, Start, Verdict,
    WatchLimits, WatchStore,
};

/// All that a watch touches.
pub trait Store:
    WatchStore + CheckStore + DeliveryStore + CopyStore + WantStore + KeyStore
{
}

impl<S: WatchStore + CheckStore + DeliveryStore + CopyStore + WantStore + KeyStore> Store for S {}

/// Runs every case, each on a fresh store.
pub async fn run<S: Store>(fresh: impl AsyncFn() -> S) {
    tokens_and_the_limit_hold_in_a_race(&fresh().await).await;
    the_users_of_an_agent_share_its_total(&fresh().await).await;
    only_the_owner_reaches_a_watch(&fresh().await).await;
    checks_keep_to_the_schedule(&fresh().await).await;
    following_goes_back_for_a_newcomer(&fresh().await).await;
    a_revised_watch_starts_over_and_remembers(&fresh().await).await;
    a_lost_lease_records_nothing(&fresh().await).await;
    resuming_sends_what_was_missed(&fresh().await).await;
    every_ending_is_told_once(&fresh().await).await;
    scrubbing_leaves_only_ids(&fresh().await).await;
}

pub(super) const ROOMY: WatchLimits = WatchLimits { own: 100, total: 100 };
const HOST: &str = "hooks.example:443";
const START: Start = Start { since: 5, overflowed: false };
const SEEN: Announced =
    Announced { lowest: Amount(900), currency: Currency::USD, seq: 5, sold_out: false };

pub(super) fn owner() -> Owner {
    Owner { agent: "a".into(), user: Some("ann".into()) }
}

fn key(source_id: &str) -> ListingKey {
    ListingKey::new("shop", source_id)
}

/// Created at second 1, checked hourly, and expiring at second 100,000.
pub(super) fn incoming(number: u8) -> IncomingWatch {
    let id = WantId::from_random_bytes([number; 16]);
    let want = Want::new(id, Demand::new("hand saw"), Currency::USD, at(1), at(100_000)).unwrap();
    let notify = Notify::webhook("https://hooks.example/");
    let watch = Watch::new(WatchId::from_random_bytes([number; 16]), want, notify);
    IncomingWatch {
        thing: Thing::default(),
        watch,
        host: Some(HOST.into()),
        secret: vec![number],
        head: 0,
    }
}

fn shown(source_id: &str) -> Match {
    Match::new("shop", &listing(source_id, 900), 0.9, || "https://own.example/".into())
}

fn event(kind: EventType, watch: &Watch, second: i64) -> Event {
    Event::new(
        kind,
        EventId::from_random_bytes(i128::from(second).to_be_bytes()),
        watch,
        at(second),
    )
}

/// A check that settles all candidates and announces listing 1.
fn check(due: &DueWatch, second: i64) -> Check {
    Check {
        watch: due.number,
        after: due.checked_at,
        start: START,
        is_live: false,
        settled: due
            .candidates
            .iter()
            .map(|waiting| (waiting.listing.clone(), waiting.seq))
            .collect(),
        announced: vec![(key("1"), SEEN)],
        events: vec![event(EventType::Matches, &due.watch, second).with_matches(vec![shown("1")])],
    }
}

/// Creates a watch and records its first check at second 10.
pub(super) async fn started(store: &impl Store, number: u8) -> DueWatch {
    store.create_watch(&owner(), &incoming(number), None, ROOMY).await.unwrap();
    let first = due(store, CheckKind::First, 10).await.remove(0);
    assert_eq!(store.record_checks(&[check(&first, 10)], at(10)).await.unwrap(), 1);
    first
}

async fn due(store: &impl Store, kind: CheckKind, second: i64) -> Vec<DueWatch> {
    store.due_watches(kind, Shards::ALL, 10, at(second)).await.unwrap()
}

/// Catches up with a feed in which listing 1 changed at `seq` and matched `watches`.
async fn follow(store: &impl Store, watches: &[Number], seq: u64, second: i64) {
    let followed = Followed {
        shards: Shards::ALL,
        reached: Following { position: seq, ..store.following(Shards::ALL).await.unwrap() },
        caught_up_at: Some(at(second)),
        hits: watches
            .iter()
            .map(|&watch| Hit { watch, listing: key("1"), seq, score: 0.9 })
            .collect(),
        sold_out: vec![SoldOut { listing: key("1"), seq }],
    };
    store.record_followed(&followed, at(second)).await.unwrap();
}

/// Claims what is due for twenty seconds, under the token `second`.
async fn claim(store: &impl Store, second: i64) -> Vec<Number> {
    let queues = store.due_queues(at(second)).await.unwrap();
    let queues: Vec<_> = queues.into_iter().map(|queue| (queue, 10)).collect();
    let lease = Lease { token: second, until: at(second + 20) };
    let claimed = store.claim_deliveries(&queues, lease, at(second)).await.unwrap();
    claimed.iter().map(|delivery| delivery.event).collect()
}

async fn record(store: &impl Store, event: Number, token: i64, verdict: Verdict) {
    let result = DeliveryResult { event, token, attempts: Vec::new(), verdict };
    store.record_deliveries(&[result], at(token)).await.unwrap();
}

/// The delivery of each event in the agent's feed, or `None` for a notice.
async fn feed(store: &impl Store) -> Vec<Option<DeliveryStatus>> {
    let events = store.event_feed(&Owner::agent("a"), None, 0, 100).await.unwrap();
    events.iter().map(|(_, record)| record.delivery).collect()
}

async fn a_revised_watch_starts_over_and_remembers(store: &impl Store) {
    let first = started(store, 1).await;
    let joined = store.following(Shards::ALL).await.unwrap().joined;
    let mut want = first.watch.want.clone();
    let mut revise = async |owner: Owner, budget, second| {
        want = want.clone().with_budget(Amount(budget), at(second));
        store.revise_watch(&owner, &want, 7).await.unwrap()
    };
    assert!(!revise(Owner::agent("a"), 100, 20).await);
    assert!(revise(owner(), 200, 20).await);
    let outdated = due(store, CheckKind::First, 20).await.remove(0);
    assert!(revise(owner(), 300, 20).await);
    assert_eq!(store.record_checks(&[check(&outdated, 20)], at(20)).await.unwrap(), 0);

    let again = due(store, CheckKind::First, 20).await.remove(0);
    assert_eq!((again.watch.want.demand().price_cents, again.start.since), (Some(Amount(300)), 7));
    assert_eq!(store.announced(again.number, &[key("1")]).await.unwrap(), [Some(SEEN)]);
    assert_eq!(store.record_checks(&[check(&again, 21)], at(21)).await.unwrap(), 1);
    let rejoined = store.joined_watches(Shards::ALL, joined, 9, at(21)).await.unwrap();
    let budgets: Vec<_> = rejoined.iter().map(|watch| watch.demand.price_cents).collect();
    assert_eq!(budgets, [Some(Amount(300))]);
    assert!(!revise(owner(), 400, 100_000).await);
}

async fn tokens_and_the_limit_hold_in_a_race(store: &impl Store) {
    let limits = WatchLimits { own: 3, ..ROOMY };
    let create =
        async |n, token| store.create_watch(&owner(), &incoming(n), token, limits).await.unwrap();
    let count =
        |results: &[Creation], of: Creation| results.iter().filter(|&result| *result == of).count();
    let results = join_all((0..6).map(|n| create(n, Some("token")))).await;
    let first = store.watch_by_token(&owner(), "token", at(1)).await.unwrap().unwrap();
    assert_eq!(count(&results, Creation::Replayed(first.clone().into())), 5);
    assert_eq!(count(&join_all((6..12).map(|n| create(n, None))).await, Creation::Created), 2);
    assert!(store.cancel_watch(&owner(), first.id, at(1)).await.unwrap());
    assert_eq!(create(12, None).await, Creation::Created);
    let listed =
        async |status| store.watches(&owner(), status, Number::MAX, 10, at(1)).await.unwrap().len();
    assert_eq!((listed(None).await, listed(Some(WatchStatus::Cancelled)).await), (3, 1));
}

async fn the_users_of_an_agent_share_its_total(store: &impl Store) {
    let user = |agent: &str, n: u8| Owner { agent: agent.into(), user: Some(n.to_string()) };
    let limits = WatchLimits { own: 1, total: 3 };
    let create = async |agent, n| {
        store.create_watch(&user(agent, n), &incoming(n), None, limits).await.unwrap()
    };
    assert_eq!(create("a", 0).await, Creation::Created);
    let results = join_all((1..6).map(|n| create("a", n))).await;
    assert_eq!(results.iter().filter(|&result| *result == Creation::OverTotal).count(), 3);
    assert_eq!(create("b", 6).await, Creation::Created);
    assert!(store.cancel_watch(&user("a", 0), incoming(0).watch.id, at(1)).await.unwrap());
    assert_eq!(
        (create("a", 7).await, create("a", 8).await),
        (Creation::Created, Creation::OverTotal)
    );
}

async fn only_the_owner_reaches_a_watch(store: &impl Store) {
    let watch = started(store, 1).await.watch;
    let (id, sent) = (watch.id, event(EventType::Matches, &watch, 10));
    let bob = Owner { user: Some("bob".into()), ..owner() };
    for other in [Owner::agent("a"), Owner { agent: "b".into(), ..owner() }, bob.clone()] {
        assert_eq!(store.watch(&other, id, at(10)).await.unwrap(), None);
        assert_eq!(store.watches(&other, None, Number::MAX, 10, at(10)).await.unwrap(), []);
        assert_eq!(store.watch_events(&other, id, Number::MAX, 10).await.unwrap(), []);
        assert_eq!(store.event_feed(&other, Some(id), 0, 10).await.unwrap(), []);
        assert!(!store.cancel_watch(&other, id, at(10)).await.unwrap());
        assert!(!store.rotate_watch_secret(&other, id, b"new").await.unwrap());
        assert!(!store.redeliver(&other, id, sent.event_id, at(10)).await.unwrap());
        store.pause_watch(&other, &event(EventType::Paused, &watch, 11)).await.unwrap();
        store.add_test_event(&other, &sent).await.unwrap();
    }
    assert_eq!(store.event_feed(&bob, None, 0, 10).await.unwrap(), []);
    assert_eq!(feed(store).await, [Some(DeliveryStatus::Pending)]);
    assert!(store.delete_want(&owner(), watch.want.id).await.unwrap());
    assert_eq!(store.watch(&owner(), id, at(10)).await.unwrap(), None);
    assert_eq!((feed(store).await.len(), claim(store, 10).await.len()), (0, 0));
}

async fn checks_keep_to_the_schedule(store: &impl Store) {
    let first = started(store, 1).await;
    let last_checked = async || {
        store.watch(&owner(), first.watch.id, at(9000)).await.unwrap().unwrap().last_checked_at
    };
    assert_eq!(store.record_checks(&[check(&first, 11)], at(11)).await.unwrap(), 0);
    follow(store, &[], 5, 4000).await;
    assert_eq!(last_checked().await, Some(at(3610)));
    assert_eq!(
        store.announced(first.number, &[key("2"), key("1")]).await.unwrap(),
        [None, Some(SEEN)]
    );

    follow(store, &[first.number, first.number], 6, 8000).await;
    assert_eq!(last_checked().await, Some(at(3610)));
    assert_eq!(due(store, CheckKind::Changes, 7209).await, []);
    let second = due(store, CheckKind::Changes, 7210).await.remove(0);
    assert_eq!(second.candidates[0].announced, Some(Announced { sold_out: true, ..SEEN }));

    // The listing changes again while the check is being made.
    follow(store, &[first.number], 7, 8000).await;
    assert_eq!(store.record_checks(&[check(&second, 8000)], at(8000)).await.unwrap(), 1);
    assert_eq!(due(store, CheckKind::Changes, 11_599).await, []);
    let third = due(store, CheckKind::Changes, 11_600).await.remove(0);
    store.record_checks(&[check(&third, 11_600)], at(11_600)).await.unwrap();
    assert_eq!(due(store, CheckKind::Changes, 99_000).await, []);

    store.declare_supply("feed", "partner").await.unwrap();
    assert_eq!(due(store, CheckKind::Live, 15_199).await, []);
    assert_eq!(due(store, CheckKind::Live, 15_200).await.len(), 1);
}

async fn following_goes_back_for_a_newcomer(store: &impl Store) {
    let position = async || store.following(Shards::ALL).await.unwrap().position;
    store.declare_supply("feed", "").await.unwrap();
    started(store, 1).await;
    follow(store, &[], 9, 10).await;
    assert_eq!(position().await, 9);
    started(store, 2).await;
    assert_eq!(position().await, START.since);
    store.declare_supply("another feed", "").await.unwrap();
    assert_eq!(position().await, 0);

    let joined =
        async |shards| store.joined_watches(Shards(shards), 0, 10, at(10)).await.unwrap().len();
    assert_eq!(joined(0xffff_0000).await + joined(0x0000_ffff).await, 2);
    assert_eq!(store.heartbeat("b", at(20), at(0)).await.unwrap(), ["b"]);
    assert_eq!(store.heartbeat("a", at(30), at(19)).await.unwrap(), ["a", "b"]);
    assert_eq!(store.heartbeat("a", at(30), at(20)).await.unwrap(), ["a"]);
}

async fn a_lost_lease_records_nothing(store: &impl Store) {
    let watch = started(store, 1).await.watch;
    let claimed = join_all([claim(store, 10), claim(store, 10)]).await.concat();
    assert_eq!((claimed.len(), claim(store, 29).await.len()), (1, 0));
    assert_eq!(claim(store, 30).await, claimed);
    record(store, claimed[0], 10, Verdict::Delivered).await;
    record(store, claimed[0], 30, Verdict::RetryAt(at(90))).await;
    assert_eq!((claim(store, 89).await.len(), store.purge_events(at(89)).await.unwrap()), (0, 0));
    assert_eq!(claim(store, 90).await, claimed);
    record(store, claimed[0], 90, Verdict::Delivered).await;
    assert_eq!(
        (feed(store).await, claim(store, 200).await),
        (vec![Some(DeliveryStatus::Delivered)], vec![])
    );

    let id = event(EventType::Matches, &watch, 10).event_id;
    assert!(store.redeliver(&owner(), watch.id, id, at(200)).await.unwrap());
    assert_eq!(claim(store, 200).await, claimed);
    record(store, claimed[0], 200, Verdict::Abandoned).await;
    assert_eq!(
        (store.purge_events(at(10)).await.unwrap(), store.purge_events(at(11)).await.unwrap()),
        (0, 1)
    );
}

async fn resuming_sends_what_was_missed(store: &impl Store) {
    let DueWatch { number, watch, .. } = started(store, 1).await;
    store.add_test_event(&owner(), &event(EventType::Matches, &watch, 11)).await.unwrap();
    let claimed = claim(store, 11).await;
    let mut notice = event(EventType::Paused, &watch, 12);
    notice.reason = Some("no answer".into());
    record(store, claimed[0], 11, Verdict::Pause(notice.into())).await;
    record(store, claimed[1], 11, Verdict::RetryAt(at(40))).await;
    follow(store, &[], 6, 8000).await;
    follow(store, &[number], 7, 8000).await;

    let paused = store.watch(&owner(), watch.id, at(9000)).await.unwrap().unwrap();
    assert_eq!((paused.active, paused.pause_reason.as_deref()), (false, Some("no answer")));
    assert_eq!(
        feed(store).await,
        [Some(DeliveryStatus::Failed), Some(DeliveryStatus::Pending), None]
    );
    assert_eq!(
        (claim(store, 9000).await.len(), due(store, CheckKind::Changes, 9000).await.len()),
        (0, 0)
    );
    assert_eq!(store.purge_events(at(9000)).await.unwrap(), 1);
    assert_eq!(store.resume_watches(&Owner::agent("b"), None, at(9000)).await.unwrap(), 0);
    assert_eq!(store.resume_watches(&Owner::agent("a"), None, at(9000)).await.unwrap(), 1);
    assert_eq!(
        (claim(store, 9000).await, due(store, CheckKind::Changes, 9000).await.len()),
        (claimed, 1)
    );
}

async fn every_ending_is_told_once(store: &impl Store) {
    let (cancelled, bought) = (started(store, 1).await.watch, started(store, 2).await.watch);
    let left = started(store, 3).await.watch;
    store.cancel_watch(&owner(), cancelled.id, at(20)).await.unwrap();
    let purchase = Outcome::new(bought.want.id, shown("1").id, OutcomeEvent::Purchased);
    store.record_outcome(&owner(), &purchase, at(21)).await.unwrap();
    assert_eq!(claim(store, 22).await.len(), 1);

    let ended = store.ended_watches(10, at(100_000)).await.unwrap();
    let statuses: Vec<_> = ended.iter().map(|watch| watch.status).collect();
    assert_eq!(statuses, [WatchStatus::Cancelled, WatchStatus::Fulfilled, WatchStatus::Expired]);
    let notices: Vec<_> =
        ended[..2].iter().map(|watch| event(EventType::Ended, watch, 30)).collect();
    for closed in join_all([store.close_watches(&notices), store.close_watches(&notices)]).await {
        closed.unwrap();
    }
    let (unsent, pending) = (Some(DeliveryStatus::Cancelled), Some(DeliveryStatus::Pending));
    assert_eq!(feed(store).await, [unsent, unsent, pending, None, None]);

    store
        .create_key(&Key::new("a".into(), "name".into(), Role::Agent, at(0)), &[0; 32])
        .await
        .unwrap();
    store.revoke_key("name", at(40)).await.unwrap();
    let ended = store.ended_watches(10, at(40)).await.unwrap();
    assert_eq!((ended.len(), ended[0].id, claim(store, 50).await.len()), (1, left.id, 0));
}

async fn scrubbing_leaves_only_ids(store: &impl Store) {
    let DueWatch { number, watch, .. } = started(store, 1).await;
    follow(store, &[number], 6, 20).await;
    let second = due(store, CheckKind::Changes, 4000).await.remove(0);
    store.record_checks(&[check(&second, 4000)], at(4000)).await.unwrap();
    let matches = Some(MatchResponse::new(vec![shown("1"), shown("2")], at(1)));
    let want = StoredWant { want: incoming(2).watch.want, matches };
    store.create_want(&owner(), &want, &Insight::default(), None).await.unwrap();

    assert_eq!(store.scrub_source("other", at(9000)).await.unwrap(), 0);
    assert_eq!(store.scrub_listings("shop", &["2".into()]).await.unwrap(), 1);
    let page = store.want(&owner(), want.want.id).await.unwrap().unwrap().matches.unwrap();
    assert_eq!(
        (page.matches, page.match_count, page.withdrawn),
        (vec![shown("1")], 1, vec![shown("2").into()])
    );

    assert_eq!(store.scrub_source("shop", at(4000)).await.unwrap(), 2);
    let events = store.watch_events(&owner(), watch.id, Number::MAX, 10).await.unwrap();
    let sizes: Vec<_> =
        events.iter().map(|(_, it)| (it.body.new_match_count, it.body.withdrawn.len())).collect();
    assert_eq!(sizes, [(1, 0), (0, 1)]);
    assert_eq!(store.scrub_source("shop", at(4001)).await.unwrap(), 1);
    assert_eq!(store.scrub_listings("shop", &["1".into()]).await.unwrap(), 0);
}
