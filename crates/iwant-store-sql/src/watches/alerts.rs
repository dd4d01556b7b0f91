//! Alerts. A write locks the watches first, and then takes its turn among those that queue mail.

use std::collections::HashMap;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::watch::{Event, Watch};
use iwant_core::{Timestamp, WantId, WatchId};
use iwant_store::Result;
use iwant_store::alerts::{
    ALERT_MAIL, Added, Alert, AlertChange, AlertFilter, AlertStore, Mailing, Subscriber, Watched,
};
use iwant_store::people::Digest;
use iwant_store::watches::Number;

use super::owners::insert_watches;
use super::{select_watches, watch_at};
use crate::SqlStore;
use crate::db::{Json, PURGE_ROWS, Transaction, query};
use crate::people::{enqueue, take_turn};

/// A statement that reads [`AlertRow`]s, given its condition on the alert `a` and the watch `w`.
macro_rules! select_alerts {
    ($($condition:expr),+) => {
        concat!(
            "SELECT a.watch, handle, recipient, person, sealed, pace_ms, is_paused, through
             FROM iwant_alerts a CROSS JOIN iwant_watches w WHERE w.number = a.watch AND ",
            $($condition,)+
            " ORDER BY a.watch DESC"
        )
    };
}

/// Whether the alert `a` of the watch `w` has news that may be mailed at some time.
macro_rules! has_mail_to_come {
    () => {
        "(has_news = 1 AND is_paused = 0 AND w.paused_at IS NULL AND w.ends_as = 'expired')"
    };
}

/// Whether that time is `$1`. `$2` is the kind of its mail.
macro_rules! is_due {
    () => {
        concat!(
            has_mail_to_come!(),
            " AND mailed_at + pace_ms <= $1 AND NOT EXISTS (SELECT 1 FROM iwant_mail m
                  WHERE m.recipient = a.recipient AND kind = $2 AND failure IS NULL)"
        )
    };
}

type AlertRow = (Number, String, Digest, Digest, Vec<u8>, u64, bool, Number);

fn millis(pace: Duration) -> u64 {
    pace.as_millis().try_into().unwrap_or(u64::MAX)
}

/// Marks the alerts of the watches to which this transaction has added events.
pub(super) async fn note_news(tx: &mut Transaction, events: &[(Number, &Event)]) -> Result<()> {
    let mark = query("UPDATE iwant_alerts SET has_news = 1 WHERE watch {in_rows}", ());
    mark.rows(events.iter().map(|(watch, _)| (watch,))).execute(tx).await.map(drop)
}

async fn delete_wants(tx: &mut Transaction, watches: &[(Number,)]) -> Result<()> {
    let wants = query("SELECT want_id FROM iwant_watches WHERE number {in_rows}", ());
    let wants: Vec<(WantId,)> = wants.rows(watches.iter().copied()).all(&mut *tx).await?;
    for delete in [
        "DELETE FROM iwant_wants WHERE id {in_rows}",
        "DELETE FROM iwant_outcomes WHERE want_id {in_rows}",
    ] {
        query(delete, ()).rows(wants.iter().copied()).execute(&mut *tx).await?;
    }
    Ok(())
}

/// The number of the watch for a new alert, if it can take one.
async fn watch_for(
    tx: &mut Transaction,
    watched: Watched<'_>,
    now: Timestamp,
) -> Result<Option<Number>> {
    let id = match watched {
        Watched::Existing(id) => id,
        Watched::New(owner, new) => {
            let exists = query("SELECT 1 FROM iwant_watches WHERE id = $1", (new.watch.id,));
            if exists.optional::<(i64,)>(&mut *tx).await?.is_none() {
                insert_watches(tx, owner, std::slice::from_ref(new), (u32::MAX, u32::MAX)).await?;
            }
            new.watch.id
        }
    };
    let free = query(
        "SELECT number FROM iwant_watches WHERE id = $1 AND ends_at > $2
             AND NOT EXISTS (SELECT 1 FROM iwant_alerts WHERE watch = number)",
        (id, now),
    );
    Ok(free.optional(tx).await?.map(|(number,)| number))
}

async fn set_pace(tx: &mut Transaction, handle: &str, pace: Duration) -> Result<()> {
    let set = "UPDATE iwant_alerts SET pace_ms = $2 WHERE handle = $1";
    query(set, (handle, millis(pace))).execute(tx).await.map(drop)
}

impl SqlStore {
    async fn begin_for_alerts(&self) -> Result<Transaction> {
        let mut tx = super::begin(&self.db).await?;
        take_turn(&mut tx).await.map(|()| tx)
    }

    async fn with_watches(&self, rows: Vec<AlertRow>, now: Timestamp) -> Result<Vec<Alert>> {
        let watches = query(select_watches!("w.number {in_rows}"), ());
        let watches = watches.rows(rows.iter().map(|row| (row.0,))).all(&self.db).await?;
        let mut watches: HashMap<_, _> =
            watches.into_iter().map(|row| watch_at(row, now)).collect();
        let alert = |(watch, handle, recipient, person, sealed, pace, is_paused, through)| {
            let pace = Duration::from_millis(pace);
            let subscriber = Subscriber { handle, recipient, person, sealed, pace };
            Some(Alert { watch: watches.remove(&watch)?, subscriber, is_paused, through })
        };
        Ok(rows.into_iter().filter_map(alert).collect())
    }
}

#[async_trait]
impl AlertStore for SqlStore {
    async fn any_watch(&self, id: WatchId, now: Timestamp) -> Result<Option<Watch>> {
        let row = query(select_watches!("w.id = $1"), (id,)).optional(&self.db).await?;
        Ok(row.map(|row| watch_at(row, now).1))
    }

    async fn add_alert(
        &self,
        watched: Watched<'_>,
        Subscriber { handle, recipient, person, sealed, pace }: &Subscriber,
        limit: u32,
        now: Timestamp,
    ) -> Result<Added> {
        let mut tx = self.begin_for_alerts().await?;
        let Some(watch) = watch_for(&mut tx, watched, now).await? else {
            return Ok(Added::Unavailable);
        };
        let running = query(
            "SELECT COUNT(*) FROM iwant_alerts CROSS JOIN iwant_watches
             WHERE person = $1 AND number = watch AND ends_at > $2",
            (person, now),
        );
        if running.one::<(u32,)>(&mut tx).await?.0 >= limit {
            return Ok(Added::OverLimit);
        }
        let shared = "SELECT handle, mailed_at FROM iwant_alerts WHERE recipient = $1 LIMIT 1";
        let shared = query(shared, (recipient,)).optional(&mut tx).await?;
        let (handle, mailed_at) = shared.unwrap_or_else(|| (handle.clone(), Timestamp::MIN));
        set_pace(&mut tx, &handle, *pace).await?;
        let owns_watch = matches!(watched, Watched::New(..));
        let insert = query(
            "INSERT INTO iwant_alerts (watch, handle, recipient, person, sealed, pace_ms, mailed_at,
                                       owns_watch, is_paused, has_news, through)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0, 0, (SELECT head FROM iwant_watch_state))",
            (watch, handle, recipient, person, sealed, millis(*pace), mailed_at, owns_watch),
        );
        insert.execute(&mut tx).await?;
        tx.commit().await.map(|()| Added::Done)
    }

    async fn alerts(&self, filter: AlertFilter<'_>, now: Timestamp) -> Result<Vec<Alert>> {
        let rows = match filter {
            AlertFilter::Handle(handle) => query(select_alerts!("handle = $1"), (handle,)),
            AlertFilter::Person(person) => query(select_alerts!("person = $1"), (person,)),
            AlertFilter::Watches(ids) => {
                query(select_alerts!("w.id {in_rows}"), ()).rows(ids.iter().map(|id| (id,)))
            }
        };
        self.with_watches(rows.all(&self.db).await?, now).await
    }

    async fn change_alerts(
        &self,
        handle: &str,
        only: Option<WatchId>,
        change: AlertChange,
    ) -> Result<u64> {
        let mut tx = self.begin_for_alerts().await?;
        let found = query(
            "SELECT watch, recipient FROM iwant_alerts CROSS JOIN iwant_watches
             WHERE handle = $1 AND number = watch AND ($2 IS NULL OR id = $2)",
            (handle, only),
        );
        let found: Vec<(Number, Digest)> = found.all(&mut tx).await?;
        let Some(&(_, recipient)) = found.first() else { return Ok(0) };
        let watches: Vec<_> = found.iter().map(|&(watch, _)| (watch,)).collect();
        if change == AlertChange::Delete {
            delete_wants(&mut tx, &watches).await?;
        } else {
            let set = "UPDATE iwant_alerts SET is_paused = $1 WHERE watch {in_rows}";
            query(set, (change == AlertChange::Pause,)).rows(watches).execute(&mut tx).await?;
        }
        let unqueue = query(
            "DELETE FROM iwant_mail WHERE recipient = $1 AND kind = $2
                 AND NOT EXISTS (SELECT 1 FROM iwant_alerts WHERE handle = $3 AND is_paused = 0)",
            (recipient, ALERT_MAIL, handle),
        );
        unqueue.execute(&mut tx).await?;
        tx.commit().await?;
        if change == AlertChange::Delete {
            self.db.forget_deleted().await;
        }
        Ok(found.len() as u64)
    }

    async fn set_alert_pace(&self, handle: &str, pace: Duration) -> Result<()> {
        let mut tx = self.begin_for_alerts().await?;
        set_pace(&mut tx, handle, pace).await?;
        tx.commit().await
    }

    async fn due_alerts(&self, limit: usize, now: Timestamp) -> Result<Vec<Vec<Alert>>> {
        let first = query(
            concat!(
                "SELECT handle FROM iwant_alerts a CROSS JOIN iwant_watches w
                 WHERE w.number = a.watch AND ",
                is_due!(),
                " ORDER BY mailed_at + pace_ms LIMIT $3"
            ),
            (now, ALERT_MAIL, limit),
        );
        let mut due = Vec::<Vec<Alert>>::new();
        for (handle,) in first.all::<(String,)>(&self.db).await? {
            if due.iter().flatten().all(|alert| alert.subscriber.handle != handle) {
                let rows = select_alerts!("handle = $3 AND ", is_due!());
                let rows = query(rows, (now, ALERT_MAIL, handle)).all(&self.db).await?;
                due.push(self.with_watches(rows, now).await?);
            }
        }
        due.retain(|alerts| !alerts.is_empty());
        Ok(due)
    }

    async fn latest_events(
        &self,
        watch: WatchId,
        after: Number,
        limit: usize,
    ) -> Result<Vec<(Number, Event)>> {
        let newest = query(
            "SELECT number, body FROM iwant_events
             WHERE watch = (SELECT number FROM iwant_watches WHERE id = $1) AND number > $2
             ORDER BY number DESC LIMIT $3",
            (watch, after, limit),
        );
        let newest = newest.all(&self.db).await?.into_iter();
        Ok(newest.rev().map(|(number, Json(event))| (number, event)).collect())
    }

    async fn record_mailing(&self, mailing: &Mailing<'_>, now: Timestamp) -> Result<bool> {
        let mut tx = self.begin_for_alerts().await?;
        for (alert, through) in &mailing.alerts {
            let advance = query(
                concat!(
                    "UPDATE iwant_alerts AS a SET through = $5, has_news = CASE WHEN EXISTS
                         (SELECT 1 FROM iwant_events e WHERE e.watch = a.watch AND e.number > $5)
                         THEN 1 ELSE 0 END
                     FROM iwant_watches w
                     WHERE w.id = $3 AND w.number = a.watch AND through = $4 AND ",
                    is_due!()
                ),
                (now, ALERT_MAIL, alert.watch.id, alert.through, through),
            );
            if advance.execute(&mut tx).await? == 0 {
                return Ok(false);
            }
        }
        if let Some(mail) = &mailing.mail {
            let note = "UPDATE iwant_alerts SET mailed_at = $2 WHERE recipient = $1";
            query(note, (mail.recipient, now)).execute(&mut tx).await?;
            enqueue(&mut tx, mail).await?;
        }
        tx.commit().await.map(|()| true)
    }

    async fn purge_alerts(&self, now: Timestamp) -> Result<u64> {
        let over = query(
            concat!(
                "SELECT watch, owns_watch FROM iwant_alerts a CROSS JOIN iwant_watches w
                 WHERE w.number = a.watch AND ends_at <= $1 AND NOT ",
                has_mail_to_come!(),
                " LIMIT $2"
            ),
            (now, PURGE_ROWS),
        );
        let over: Vec<(Number, bool)> = over.all(&self.db).await?;
        if over.is_empty() {
            return Ok(0);
        }
        let mut tx = self.begin_for_alerts().await?;
        let delete = query("DELETE FROM iwant_alerts WHERE watch {in_rows}", ());
        let purged = delete.rows(over.iter().map(|(watch, _)| (watch,))).execute(&mut tx).await?;
        let owned = over.iter().filter(|(_, owns_watch)| *owns_watch).map(|&(watch, _)| (watch,));
        delete_wants(&mut tx, &owned.collect::<Vec<_>>()).await?;
        tx.commit().await?;
        self.db.forget_deleted().await;
        Ok(purged)
    }
}
