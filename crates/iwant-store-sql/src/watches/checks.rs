//! The checks of watches.

use std::collections::{BTreeMap, HashMap, HashSet};

use async_trait::async_trait;
use iwant_core::watch::{Event, Watch};
use iwant_core::{Demand, Timestamp, Want, WatchId};
use iwant_store::Result;
use iwant_store::listings::{ListingKey, Seq};
use iwant_store::watches::{
    Announced, Check, CheckKind, CheckStore, DueWatch, Followed, Following, IndexedWatch, Number,
    Shards,
};
use serde::Deserialize;

use super::{
    begin, draw, due, following, insert_events, insert_notices, mark_cancelled, select_watches,
    watch_at,
};
use crate::SqlStore;
use crate::db::{Transaction, query};
use crate::reports::note_matches;

const fn code(kind: CheckKind) -> i64 {
    match kind {
        CheckKind::First => 0,
        CheckKind::Changes => 1,
        CheckKind::Live => 2,
    }
}

/// The checks whose watches are active, and were not checked by someone else meanwhile.
async fn still_due<'a>(
    tx: &mut Transaction,
    checks: &'a [Check],
    now: Timestamp,
) -> Result<Vec<&'a Check>> {
    let rows = query(
        "SELECT {packed: number, checked_at} FROM iwant_watches
         WHERE number {in_rows} AND paused_at IS NULL AND ends_at > $1",
        (now,),
    );
    let row = |(number, at): (Number, Option<_>)| (number, at.map(Timestamp::from_unix_millis));
    let rows = rows.rows(checks.iter().map(|check| (check.watch,))).unpack(tx, row).await?;
    let mut checked_at: HashMap<_, _> = rows.into_iter().collect();
    Ok(checks.iter().filter(|check| checked_at.remove(&check.watch) == Some(check.after)).collect())
}

async fn settle(tx: &mut Transaction, checks: &[&Check]) -> Result<()> {
    let settled = checks.iter().flat_map(|check| {
        check.settled.iter().map(|(key, seq)| (check.watch, &key.source, &key.source_id, seq))
    });
    // SQLite cannot delete by a batch of whole keys without scanning each watch again and again.
    let mark = query(
        "WITH settled (watch, source, source_id, seq) AS ({rows})
         UPDATE iwant_candidates AS c SET seq = -1 FROM settled s
         WHERE (c.watch, c.source, c.source_id, c.seq) = (s.watch, s.source, s.source_id, s.seq)",
        (),
    );
    mark.rows(settled).execute(&mut *tx).await?;
    let watches = checks.iter().filter(|check| !check.settled.is_empty());
    let delete = query("DELETE FROM iwant_candidates WHERE watch {in_rows} AND seq = -1", ());
    delete.rows(watches.map(|check| (check.watch,))).execute(&mut *tx).await?;

    let announced = checks.iter().flat_map(|check| {
        check.announced.iter().map(|(key, Announced { lowest, currency, seq, sold_out })| {
            (check.watch, &key.source, &key.source_id, lowest, currency, seq, sold_out)
        })
    });
    let remember = query(
        "INSERT INTO iwant_announced (watch, source, source_id, lowest, currency, seq, sold_out) {rows}
         ON CONFLICT (watch, source, source_id) DO UPDATE SET lowest = excluded.lowest,
             currency = excluded.currency, seq = excluded.seq, sold_out = excluded.sold_out",
        (),
    );
    remember.rows(announced).execute(tx).await.map(drop)
}

async fn publish(tx: &mut Transaction, checks: &[&Check]) -> Result<()> {
    let events: Vec<_> = checks
        .iter()
        .flat_map(|check| check.events.iter().map(|event| (check.watch, event)))
        .collect();
    insert_events(tx, &events).await?;
    note_matches(tx, &events).await?;
    super::alerts::note_news(tx, &events).await?;
    let shown = events.iter().flat_map(|(_, event)| {
        event.matches.iter().map(|shown| ((event.want_id, &shown.id), (shown, event.generated_at)))
    });
    let shown: BTreeMap<_, _> = shown.collect();
    let insert = query(
        "INSERT INTO iwant_shown AS old (want_id, match_id, source, source_id, copied_at) {rows}
         ON CONFLICT (want_id, match_id) DO UPDATE SET copied_at = excluded.copied_at
         WHERE old.copied_at IS NULL",
        (),
    )
    .rows(
        shown
            .iter()
            .map(|((want, id), (shown, at))| (want, id, &shown.source, &shown.source_id, at)),
    );
    insert.execute(tx).await.map(drop)
}

async fn reschedule(tx: &mut Transaction, checks: &[&Check], now: Timestamp) -> Result<()> {
    let firsts = "SELECT number FROM iwant_watches WHERE number {in_rows} AND next_check = 0";
    let firsts = query(firsts, ()).rows(checks.iter().map(|check| (check.watch,)));
    let firsts: HashSet<(Number,)> = firsts.all(&mut *tx).await?.into_iter().collect();
    let firsts: Vec<_> = checks.iter().filter(|check| firsts.contains(&(check.watch,))).collect();
    let numbers = draw(tx, firsts.len()).await?;
    let join = query(
        "WITH new (watch, joined, since, overflowed) AS ({rows})
         UPDATE iwant_watches SET joined = new.joined, since = new.since, overflowed = new.overflowed
         FROM new WHERE number = watch",
        (),
    )
    .rows(firsts.iter().zip(numbers).map(|(check, joined)| (check.watch, joined, check.start.since, check.start.overflowed)));
    join.execute(&mut *tx).await?;

    let update = query(
        "WITH made (watch, kind) AS ({rows}),
              new AS (SELECT watch, kind,
                          (SELECT COUNT(*) FROM iwant_candidates c WHERE c.watch = made.watch) AS rest
                      FROM made)
         UPDATE iwant_watches SET checked_at = $1, next_check = kind, waiting = rest,
             due_at = CASE WHEN rest > 0 OR kind = 2 THEN $1 + interval_ms END
         FROM new WHERE number = watch",
        (now,),
    )
    .rows(checks.iter().map(|check| (check.watch, code(if check.is_live { CheckKind::Live } else { CheckKind::Changes }))));
    update.execute(tx).await.map(drop)
}

#[async_trait]
impl CheckStore for SqlStore {
    async fn heartbeat(
        &self,
        worker: &str,
        until: Timestamp,
        now: Timestamp,
    ) -> Result<Vec<String>> {
        let mut tx = self.db.begin().await?;
        tx.lock("watch workers").await?;
        let heartbeat = query(
            "INSERT INTO iwant_watch_workers (id, alive_until) VALUES ($1, $2)
             ON CONFLICT (id) DO UPDATE SET alive_until = $2",
            (worker, until),
        );
        heartbeat.execute(&mut tx).await?;
        query("DELETE FROM iwant_watch_workers WHERE alive_until <= $1", (now,))
            .execute(&mut tx)
            .await?;
        let alive =
            query("SELECT id FROM iwant_watch_workers ORDER BY id", ()).all(&mut tx).await?;
        tx.commit().await.map(|()| alive.into_iter().map(|(id,)| id).collect())
    }

    async fn declare_supply(&self, feed: &str, sources: &str) -> Result<()> {
        let mut tx = begin(&self.db).await?;
        let (old_feed, old_sources): (String, String) =
            query("SELECT feed, sources FROM iwant_watch_state", ()).one(&mut tx).await?;
        if old_feed == feed && old_sources == sources {
            return Ok(());
        }
        if old_feed != feed && !old_feed.is_empty() {
            following::start_over(&mut tx).await?;
        }
        if old_sources != sources {
            following::schedule_live_checks(&mut tx).await?;
        }
        query("UPDATE iwant_watch_state SET feed = $1, sources = $2", (feed, sources))
            .execute(&mut tx)
            .await?;
        tx.commit().await
    }

    async fn following(&self, shards: Shards) -> Result<Following> {
        let least = query(
            "SELECT COALESCE(MIN(joined), 0), COALESCE(MIN(position), 0) FROM iwant_watch_shards
             WHERE ($1 >> CAST(shard AS INTEGER)) & 1 = 1",
            (shards.0,),
        );
        let (joined, position): (Number, Seq) = least.one(&self.db).await?;
        // The additions keep PostgreSQL from reading the whole table for each extreme in turn.
        let newcomers = query(
            "SELECT MAX(joined + 0), MIN(since + 0) FROM iwant_watches WHERE joined > $1",
            (joined,),
        );
        let (latest, since): (Option<Number>, Option<Seq>) = newcomers.one(&self.db).await?;
        let position = match since {
            Some(since) if joined == 0 => since,
            Some(since) => since.min(position),
            None => position,
        };
        Ok(Following { joined: latest.unwrap_or(joined), position })
    }

    async fn joined_watches(
        &self,
        shards: Shards,
        after: Number,
        limit: usize,
        now: Timestamp,
    ) -> Result<Vec<IndexedWatch>> {
        /// The part of a watch's `notify` that matching needs.
        #[derive(Deserialize)]
        struct Threshold {
            min_score: f64,
        }
        type Row = (Number, Number, Seq, Threshold, Option<Demand>, Option<Box<Want>>);
        let rows = query(
            "SELECT {packed: number, joined, since, notify, demand, want} FROM (
                 SELECT number, joined, since, notify, demand, CASE WHEN demand IS NULL
                     THEN (SELECT body FROM iwant_wants n WHERE n.id = want_id) END AS want
                 FROM iwant_watches
                 WHERE joined > $2 AND ($1 >> CAST(shard AS INTEGER)) & 1 = 1 AND ends_at > $3
                 ORDER BY joined LIMIT $4) AS page",
            (shards.0, after, now, limit),
        );
        let watch = |(number, joined, since, Threshold { min_score }, demand, want): Row| {
            let demand = demand.or_else(|| want.map(|want| want.into_demand()));
            let demand = demand.unwrap_or_else(|| Demand::new(""));
            IndexedWatch { number, joined, since, demand, min_score }
        };
        let mut watches = rows.unpack(&self.db, watch).await?;
        watches.sort_unstable_by_key(|watch| watch.joined);
        Ok(watches)
    }

    async fn record_followed(&self, followed: &Followed, now: Timestamp) -> Result<()> {
        let mut tx = begin(&self.db).await?;
        following::record(&mut tx, followed, now).await?;
        tx.commit().await
    }

    async fn due_watches(
        &self,
        kind: CheckKind,
        shards: Shards,
        limit: usize,
        now: Timestamp,
    ) -> Result<Vec<DueWatch>> {
        due::watches(&self.db, code(kind), shards, limit, now).await
    }

    async fn announced(
        &self,
        watch: Number,
        listings: &[ListingKey],
    ) -> Result<Vec<Option<Announced>>> {
        let rows = query(
            "WITH wanted (place, source, source_id) AS ({rows})
             SELECT place, lowest, currency, seq, sold_out FROM wanted CROSS JOIN iwant_announced a
             WHERE watch = $1 AND a.source = wanted.source AND a.source_id = wanted.source_id",
            (watch,),
        )
        .rows(listings.iter().enumerate().map(|(place, key)| (place, &key.source, &key.source_id)));
        let rows: Vec<(usize, _, _, _, _)> = rows.all(&self.db).await?;
        let mut found = vec![None; listings.len()];
        for (place, lowest, currency, seq, sold_out) in rows {
            found[place] = Some(Announced { lowest, currency, seq, sold_out });
        }
        Ok(found)
    }

    async fn record_checks(&self, checks: &[Check], now: Timestamp) -> Result<u64> {
        let mut tx = begin(&self.db).await?;
        let checks = still_due(&mut tx, checks, now).await?;
        settle(&mut tx, &checks).await?;
        publish(&mut tx, &checks).await?;
        reschedule(&mut tx, &checks, now).await?;
        tx.commit().await.map(|()| checks.len() as u64)
    }

    async fn ended_watches(&self, limit: usize, now: Timestamp) -> Result<Vec<Watch>> {
        let rows = query(
            select_watches!("w.closed = 0 AND w.ends_at <= $1 ORDER BY w.ends_at LIMIT $2"),
            (now, limit),
        );
        Ok(rows.all(&self.db).await?.into_iter().map(|row| watch_at(row, now).1).collect())
    }

    async fn close_watches(&self, notices: &[Event]) -> Result<()> {
        let mut tx = begin(&self.db).await?;
        let close = query(
            "UPDATE iwant_watches SET closed = 1, due_at = NULL, joined = NULL, waiting = 0
             WHERE id {in_rows} AND closed = 0 RETURNING id, number",
            (),
        );
        let close = close.rows(notices.iter().map(|notice| (notice.standing_want_id,)));
        let closed: Vec<(WatchId, Number)> = close.all(&mut tx).await?;
        let numbers = || closed.iter().map(|(_, number)| (number,));
        for statement in [
            "DELETE FROM iwant_candidates WHERE watch {in_rows}",
            "DELETE FROM iwant_announced WHERE watch {in_rows}",
        ] {
            query(statement, ()).rows(numbers()).execute(&mut tx).await?;
        }
        let held = query(
            "DELETE FROM iwant_deliveries WHERE watch {in_rows} AND due_at IS NULL RETURNING event",
            (),
        );
        let held = held.rows(numbers()).all(&mut tx).await?;
        mark_cancelled(&mut tx, held).await?;
        insert_notices(&mut tx, &closed, &notices.iter().collect::<Vec<_>>()).await?;
        tx.commit().await
    }
}
