//! Watches. This file has what their traits share.

mod alerts;
mod checks;
mod deliveries;
mod due;
mod following;
mod oversight;
mod owners;

use std::collections::HashMap;
use std::time::Duration;

use iwant_core::watch::{DeliveryStatus, Event, EventType, Notify, Watch, WatchStatus};
use iwant_core::{Timestamp, Want, WantId, WantStatus, WatchId};
use iwant_store::Result;
use iwant_store::watches::Number;

use crate::db::{Database, Json, Transaction, query};
use crate::want_rows::with_status;

/// A statement that reads [`WatchRow`]s, given its condition on the watch `w`.
macro_rules! select_watches {
    ($rest:literal) => {
        concat!(
            "SELECT w.number, w.id, n.body, n.status, n.updated_at, w.notify, w.checked_at,
                    w.due_at, w.paused_at, w.pause_reason, w.ends_at, w.ends_as,
                    (SELECT caught_up_at FROM iwant_watch_shards s WHERE s.shard = w.shard)
             FROM iwant_watches w CROSS JOIN iwant_wants n WHERE n.id = w.want_id AND ",
            $rest
        )
    };
}
use select_watches;

type WatchRow = (
    Number,
    WatchId,
    Json<Want>,
    WantStatus,
    Timestamp,
    Json<Notify>,
    Option<Timestamp>,
    Option<Timestamp>,
    Option<Timestamp>,
    Option<String>,
    Timestamp,
    WatchStatus,
    Timestamp,
);

/// The watch as it stands at `now`.
fn watch_at(row: WatchRow, now: Timestamp) -> (Number, Watch) {
    let (
        number,
        id,
        want,
        want_status,
        updated_at,
        Json(notify),
        checked_at,
        due_at,
        paused_at,
        pause_reason,
        ends_at,
        ends_as,
        caught_up_at,
    ) = row;
    let mut watch = Watch::new(id, with_status(want, want_status, updated_at).at(now), notify);
    if ends_at <= now {
        watch.status = ends_as;
    } else if paused_at.is_some() {
        (watch.status, watch.pause_reason) = (WatchStatus::Paused, pause_reason);
    }
    watch.active = watch.status == WatchStatus::Active;

    // Until this instant, each check on the schedule had nothing to look at.
    let interval = watch.notify.interval();
    let limits = [paused_at, due_at.map(|due| due - interval), Some(ends_at)];
    let quiet_until = limits.into_iter().flatten().fold(caught_up_at, Ord::min);
    watch.last_checked_at = checked_at.map(|recorded| {
        let checks = quiet_until.since(recorded).as_secs().checked_div(interval.as_secs());
        recorded + Duration::from_secs(checks.unwrap_or(0) * interval.as_secs())
    });
    (number, watch)
}

/// Starts a transaction that writes to watches or their events, or deletes Wants that have them.
pub(crate) async fn begin(db: &Database) -> Result<Transaction> {
    let mut tx = db.begin().await?;
    query("SELECT head FROM iwant_watch_state {postgres: FOR UPDATE}", ())
        .one::<(Number,)>(&mut tx)
        .await?;
    Ok(tx)
}

/// Draws that many numbers.
async fn draw(tx: &mut Transaction, count: usize) -> Result<std::ops::Range<Number>> {
    if count == 0 {
        return Ok(0..0);
    }
    let advance = query("UPDATE iwant_watch_state SET head = head + $1 RETURNING head", (count,));
    let (head,): (Number,) = advance.one(tx).await?;
    Ok(head + 1 - count as u64..head + 1)
}

/// Adds events to their watches, and puts those for a webhook into the outbox.
async fn insert_events(tx: &mut Transaction, events: &[(Number, &Event)]) -> Result<()> {
    let Some(made_at) = events.iter().map(|(_, event)| event.generated_at).max() else {
        return Ok(());
    };
    let keep_up = "UPDATE iwant_watch_state SET head = $1 WHERE head < $1";
    query(keep_up, (made_at.unix_millis() * 1000,)).execute(&mut *tx).await?;
    let numbers = draw(tx, events.len()).await?;
    let insert = query(
        "WITH new (number, id, watch, created_at, is_test, delivery, body) AS ({rows})
         INSERT INTO iwant_events
             (number, id, watch, agent, end_user, created_at, is_test, delivery, attempts, body)
         SELECT new.number, new.id, watch, agent, end_user, created_at, is_test,
                CASE WHEN host IS NOT NULL THEN delivery END, '[]', body
         FROM new CROSS JOIN iwant_watches w WHERE w.number = watch",
        (),
    )
    .rows(events.iter().zip(numbers.clone()).map(|(&(watch, event), number)| {
        let delivery = (event.kind == EventType::Matches).then_some(DeliveryStatus::Pending);
        (number, event.event_id, watch, event.generated_at, event.is_test, delivery, Json(event))
    }));
    insert.execute(&mut *tx).await?;
    let matches = (numbers.clone().zip(events).map(|(number, &(_, event))| (number, event)))
        .filter(|(_, event)| event.kind == EventType::Matches && !event.is_test);
    crate::hooks::queue_matches(tx, matches.collect()).await?;
    let queue = query(
        "INSERT INTO iwant_deliveries (event, watch, host, due_at, failures)
         SELECT e.number, watch, host, created_at, 0 FROM iwant_events e CROSS JOIN iwant_watches w
         WHERE e.number >= $1 AND e.number < $2 AND delivery IS NOT NULL AND w.number = watch",
        (numbers.start, numbers.end),
    );
    queue.execute(tx).await.map(drop)
}

/// Adds each notice to the events of its watch, if that is among `watches`.
async fn insert_notices(
    tx: &mut Transaction,
    watches: &[(WatchId, Number)],
    notices: &[&Event],
) -> Result<()> {
    let mut numbers: HashMap<_, _> = watches.iter().copied().collect();
    let events = notices
        .iter()
        .filter_map(|&notice| Some((numbers.remove(&notice.standing_want_id)?, notice)));
    insert_events(tx, &events.collect::<Vec<_>>()).await
}

/// Pauses the active watches that the notices name.
async fn pause(tx: &mut Transaction, notices: &[&Event]) -> Result<()> {
    let pause = query(
        "WITH notice (watch_id, at, reason) AS ({rows})
         UPDATE iwant_watches SET paused_at = at, pause_reason = reason FROM notice
         WHERE id = watch_id AND paused_at IS NULL AND ends_at > at RETURNING id, number",
        (),
    )
    .rows(
        notices.iter().map(|notice| (notice.standing_want_id, notice.generated_at, &notice.reason)),
    );
    let paused: Vec<(WatchId, Number)> = pause.all(&mut *tx).await?;
    let hold = query("UPDATE iwant_deliveries SET due_at = NULL WHERE watch {in_rows}", ());
    hold.rows(paused.iter().map(|(_, number)| (number,))).execute(&mut *tx).await?;
    insert_notices(tx, &paused, notices).await
}

/// Ends watches before their time, and cancels what they have not sent.
async fn end(
    tx: &mut Transaction,
    watches: &[(Number,)],
    status: WatchStatus,
    now: Timestamp,
) -> Result<()> {
    let end = query(
        "UPDATE iwant_watches SET ends_at = $1, ends_as = $2 WHERE number {in_rows} AND ends_at > $1",
        (now, status),
    );
    end.rows(watches.iter().copied()).execute(&mut *tx).await?;
    let unqueue = query("DELETE FROM iwant_deliveries WHERE watch {in_rows} RETURNING event", ());
    let unsent = unqueue.rows(watches.iter().copied()).all(&mut *tx).await?;
    mark_cancelled(tx, unsent).await
}

async fn mark_cancelled(tx: &mut Transaction, events: Vec<(Number,)>) -> Result<()> {
    let mark = query(
        "UPDATE iwant_events SET delivery = $1 WHERE number {in_rows} AND delivery = $2",
        (DeliveryStatus::Cancelled, DeliveryStatus::Pending),
    );
    mark.rows(events).execute(tx).await.map(drop)
}

pub(crate) async fn end_for_purchase(
    tx: &mut Transaction,
    want: WantId,
    now: Timestamp,
) -> Result<()> {
    let watch =
        query("SELECT number FROM iwant_watches WHERE want_id = $1", (want,)).all(&mut *tx).await?;
    end(tx, &watch, WatchStatus::Fulfilled, now).await
}

pub(crate) async fn end_for_agent(tx: &mut Transaction, agent: &str, now: Timestamp) -> Result<()> {
    let watches =
        query("SELECT number FROM iwant_watches WHERE agent = $1", (agent,)).all(&mut *tx).await?;
    end(tx, &watches, WatchStatus::Cancelled, now).await
}
