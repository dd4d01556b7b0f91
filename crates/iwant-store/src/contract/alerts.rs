//! The contract of [`AlertStore`].

use std::time::Duration;

use futures_util::future::join_all;
use iwant_core::watch::{Event, EventType};
use iwant_core::{EventId, WatchId};

use super::at;
use super::watches::{self, ROOMY, incoming, owner};
use crate::alerts::{
    ALERT_MAIL, Added, Alert, AlertChange, AlertFilter, AlertStore, Mailing, Subscriber, Watched,
};
use crate::people::{MailOutcome, MailRecord, MailStore};
use crate::watches::{Check, Number, Start};

/// All that an alert touches.
pub trait Store: AlertStore + MailStore + watches::Store {}

impl<S: AlertStore + MailStore + watches::Store> Store for S {}

/// Runs every case, each on a fresh store.
pub async fn run<S: Store>(fresh: impl AsyncFn() -> S) {
    a_watch_has_one_alert_and_a_person_a_limit(&fresh().await).await;
    of_racing_mailings_one_is_stored(&fresh().await).await;
    an_address_keeps_its_pace(&fresh().await).await;
    a_pause_keeps_the_news_and_drops_the_mail(&fresh().await).await;
    a_dead_address_is_paused(&fresh().await).await;
    only_an_expired_watch_gets_a_last_mail(&fresh().await).await;
    deleting_takes_the_want(&fresh().await).await;
}

const PACE: Duration = Duration::from_secs(1000);

fn id(number: u8) -> WatchId {
    incoming(number).watch.id
}

fn subscriber(handle: &str) -> Subscriber {
    let (handle, sealed) = (handle.into(), vec![1]);
    Subscriber { handle, recipient: [1; 32], person: [2; 32], sealed, pace: PACE }
}

/// Makes an agent's watch, and an alert on it with the handle `h`.
async fn subscribe(store: &impl Store, number: u8) {
    store.create_watch(&owner(), &incoming(number), None, ROOMY).await.unwrap();
    let added = store.add_alert(Watched::Existing(id(number)), &subscriber("h"), 9, at(2)).await;
    assert_eq!(added.unwrap(), Added::Done);
}

/// Records a check with one event. A watch's checks must be given with the second of its last.
async fn find(store: &impl Store, number: u8, after: Option<i64>, second: i64) {
    let all = store.watches(&owner(), None, Number::MAX, 9, at(second)).await.unwrap();
    let (watch, found) = all.into_iter().find(|(_, watch)| watch.id == id(number)).unwrap();
    let event_id = EventId::from_random_bytes(i128::from(second).to_be_bytes());
    let check = Check {
        watch,
        after: after.map(at),
        start: Start { since: 0, overflowed: false },
        is_live: false,
        settled: Vec::new(),
        announced: Vec::new(),
        events: vec![Event::new(EventType::Matches, event_id, &found, at(second))],
    };
    assert_eq!(store.record_checks(&[check], at(second)).await.unwrap(), 1);
}

async fn all(store: &impl Store) -> Vec<Alert> {
    store.alerts(AlertFilter::Handle("h"), at(2)).await.unwrap()
}

async fn due(store: &impl Store, second: i64) -> Vec<Alert> {
    let handles = store.due_alerts(9, at(second)).await.unwrap();
    assert!(handles.len() <= 1);
    handles.concat()
}

async fn mailing<'a>(store: &impl Store, alerts: &'a [Alert], mail_id: &str) -> Mailing<'a> {
    let mail = MailRecord {
        id: mail_id.into(),
        kind: ALERT_MAIL.into(),
        recipient: [1; 32],
        interest: None,
        is_bulk: true,
        sealed: vec![1],
        created_at: at(0),
    };
    let mut mailing = Mailing { alerts: Vec::new(), mail: Some(mail) };
    for alert in alerts {
        let events = store.latest_events(alert.watch.id, alert.through, 1).await.unwrap();
        mailing.alerts.push((alert, events[0].0));
    }
    mailing
}

async fn queue_mail(store: &impl Store, second: i64) {
    let alerts = due(store, second).await;
    let mailing = mailing(store, &alerts, &second.to_string()).await;
    assert!(store.record_mailing(&mailing, at(second)).await.unwrap());
}

async fn settle_mail(store: &impl Store, outcome: &MailOutcome) {
    let leased = store.lease_mail(at(0), at(9), 9).await.unwrap();
    assert!(store.settle_mail(&leased[0], outcome).await.unwrap());
}

async fn a_watch_has_one_alert_and_a_person_a_limit(store: &impl Store) {
    subscribe(store, 1).await;
    let (owner, other) = (owner(), Subscriber { pace: 2 * PACE, ..subscriber("other") });
    let add = async |watched| store.add_alert(watched, &other, 3, at(2)).await.unwrap();
    assert_eq!(add(Watched::Existing(id(1))).await, Added::Unavailable);
    assert_eq!(add(Watched::Existing(id(9))).await, Added::Unavailable);

    let new = [2, 2, 3, 4, 5].map(incoming);
    let added = join_all(new.iter().map(|new| add(Watched::New(&owner, new)))).await;
    assert_eq!(added.iter().filter(|added| **added == Added::Done).count(), 2);
    assert_eq!(store.watches(&owner, None, Number::MAX, 9, at(2)).await.unwrap().len(), 3);
    let paces: Vec<_> = all(store).await.iter().map(|alert| alert.subscriber.pace).collect();
    assert_eq!(paces, [2 * PACE; 3]);
    assert_eq!(store.alerts(AlertFilter::Person(&[2; 32]), at(2)).await.unwrap(), all(store).await);
    let first = store.alerts(AlertFilter::Watches(&[id(1), id(9)]), at(2)).await.unwrap();
    assert_eq!(first, all(store).await[2..]);
    assert_eq!(store.any_watch(id(1), at(2)).await.unwrap().as_ref(), Some(&first[0].watch));
}

async fn of_racing_mailings_one_is_stored(store: &impl Store) {
    store.create_watch(&owner(), &incoming(1), None, ROOMY).await.unwrap();
    find(store, 1, None, 5).await;
    store.add_alert(Watched::Existing(id(1)), &subscriber("h"), 9, at(6)).await.unwrap();
    assert_eq!(due(store, 10).await, [], "that event came before the alert");

    find(store, 1, Some(5), 10).await;
    let alerts = due(store, 10).await;
    let racing = [mailing(store, &alerts, "a").await, mailing(store, &alerts, "b").await];
    find(store, 1, Some(10), 11).await;
    let stored = join_all(racing.iter().map(|it| store.record_mailing(it, at(11)))).await;
    assert_eq!(stored.into_iter().filter(|stored| *stored.as_ref().unwrap()).count(), 1);
    assert_eq!(store.queued_mail().await.unwrap(), 1);

    assert_eq!(due(store, 2000).await, [], "its last mail has not left");
    settle_mail(store, &MailOutcome::Sent).await;
    let late = store.latest_events(id(1), due(store, 2000).await[0].through, 9).await.unwrap();
    assert_eq!(late.iter().map(|(_, it)| it.generated_at).collect::<Vec<_>>(), [at(11)]);
}

async fn an_address_keeps_its_pace(store: &impl Store) {
    subscribe(store, 1).await;
    find(store, 1, None, 10).await;
    let alerts = due(store, 10).await;
    let nothing_to_say = Mailing { mail: None, ..mailing(store, &alerts, "").await };
    assert!(store.record_mailing(&nothing_to_say, at(10)).await.unwrap());
    assert_eq!(due(store, 10).await, []);

    find(store, 1, Some(10), 20).await;
    queue_mail(store, 20).await;
    settle_mail(store, &MailOutcome::Sent).await;
    subscribe(store, 2).await;
    find(store, 1, Some(20), 30).await;
    find(store, 2, None, 31).await;
    assert_eq!((due(store, 1019).await.len(), due(store, 1020).await.len()), (0, 2));
    store.set_alert_pace("h", PACE / 10).await.unwrap();
    assert_eq!((due(store, 119).await.len(), due(store, 120).await.len()), (0, 2));
}

async fn a_pause_keeps_the_news_and_drops_the_mail(store: &impl Store) {
    let change = async |handle, only, change| store.change_alerts(handle, only, change).await;
    subscribe(store, 1).await;
    subscribe(store, 2).await;
    find(store, 1, None, 10).await;
    queue_mail(store, 10).await;
    assert_eq!(change("other", Some(id(2)), AlertChange::Pause).await.unwrap(), 0);
    assert_eq!(change("h", Some(id(2)), AlertChange::Pause).await.unwrap(), 1);
    assert_eq!(store.queued_mail().await.unwrap(), 1);

    find(store, 1, Some(10), 20).await;
    assert_eq!(change("h", None, AlertChange::Pause).await.unwrap(), 2);
    assert_eq!((store.queued_mail().await.unwrap(), due(store, 2000).await), (0, Vec::new()));
    change("h", None, AlertChange::Resume).await.unwrap();
    let alerts = due(store, 2000).await;
    let overtaken = mailing(store, &alerts, "late").await;
    change("h", None, AlertChange::Pause).await.unwrap();
    assert!(!store.record_mailing(&overtaken, at(2000)).await.unwrap());
}

async fn a_dead_address_is_paused(store: &impl Store) {
    subscribe(store, 1).await;
    find(store, 1, None, 10).await;
    queue_mail(store, 10).await;
    let bounce = MailOutcome::GivenUp { reason: "550".into(), is_address_dead: true, notice: None };
    settle_mail(store, &bounce).await;
    assert!(all(store).await[0].is_paused);
}

async fn only_an_expired_watch_gets_a_last_mail(store: &impl Store) {
    let mut own = incoming(1);
    own.host = None;
    store.add_alert(Watched::New(&owner(), &own), &subscriber("h"), 9, at(2)).await.unwrap();
    subscribe(store, 2).await;
    find(store, 1, None, 10).await;
    find(store, 2, None, 11).await;
    store.cancel_watch(&owner(), id(2), at(12)).await.unwrap();
    assert_eq!(due(store, 100_000).await.len(), 1);
    assert_eq!(store.purge_alerts(at(100_000)).await.unwrap(), 1);
    store.purge_events(at(100_000)).await.unwrap();

    queue_mail(store, 100_000).await;
    assert_eq!(store.purge_alerts(at(100_000)).await.unwrap(), 1);
    assert_eq!(store.queued_mail().await.unwrap(), 1);
    let is_kept = async |number| store.any_watch(id(number), at(2)).await.unwrap().is_some();
    assert_eq!([is_kept(1).await, is_kept(2).await], [false, true]);
}

async fn deleting_takes_the_want(store: &impl Store) {
    for number in 1..=3 {
        subscribe(store, number).await;
    }
    let want = |number| incoming(number).watch.want.id;
    assert!(store.delete_want(&owner(), want(1)).await.unwrap());
    assert_eq!(store.change_alerts("h", Some(id(2)), AlertChange::Delete).await.unwrap(), 1);
    assert_eq!(store.want(&owner(), want(2)).await.unwrap(), None);
    assert_eq!(all(store).await.iter().map(|it| it.watch.id).collect::<Vec<_>>(), [id(3)]);

    find(store, 3, None, 10).await;
    queue_mail(store, 10).await;
    store.change_alerts("h", None, AlertChange::Delete).await.unwrap();
    assert_eq!((store.queued_mail().await.unwrap(), all(store).await), (0, Vec::new()));
}
