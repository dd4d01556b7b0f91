//! How far the workers have followed the change feed, and what they found there.

use std::collections::BTreeMap;

use iwant_core::Timestamp;
use iwant_store::Result;
use iwant_store::watches::{Followed, Hit, Number};

use crate::db::{Transaction, query};

pub(super) async fn record(
    tx: &mut Transaction,
    followed: &Followed,
    now: Timestamp,
) -> Result<()> {
    add_candidates(tx, &followed.hits, now).await?;
    let mark = query(
        "WITH gone (source, source_id, seq) AS ({rows})
         UPDATE iwant_announced AS a SET sold_out = 1 FROM gone
         WHERE a.source = gone.source AND a.source_id = gone.source_id AND a.seq < gone.seq
             AND sold_out = 0",
        (),
    )
    .rows(
        followed
            .sold_out
            .iter()
            .map(|gone| (&gone.listing.source, &gone.listing.source_id, gone.seq)),
    );
    mark.execute(&mut *tx).await?;
    let advance = query(
        "UPDATE iwant_watch_shards SET joined = $2, position = $3,
             caught_up_at = CASE WHEN $4 > caught_up_at THEN $4 ELSE caught_up_at END
         WHERE ($1 >> CAST(shard AS INTEGER)) & 1 = 1",
        (
            followed.shards.0,
            followed.reached.joined,
            followed.reached.position,
            followed.caught_up_at,
        ),
    );
    advance.execute(tx).await.map(drop)
}

async fn add_candidates(tx: &mut Transaction, hits: &[Hit], now: Timestamp) -> Result<()> {
    // Of two changes to one listing the later wins, and rows go in in the order of their key.
    let hits: BTreeMap<_, _> = hits.iter().map(|hit| ((hit.watch, &hit.listing), hit)).collect();
    let mut counts = BTreeMap::<Number, u64>::new();
    hits.keys().for_each(|(watch, _)| *counts.entry(*watch).or_default() += 1);

    let insert = query(
        "WITH new (watch, source, source_id, seq, score) AS ({rows})
         INSERT INTO iwant_candidates AS old (watch, source, source_id, seq, score)
         SELECT new.* FROM new CROSS JOIN iwant_watches w WHERE w.number = watch AND ends_at > $1
         ON CONFLICT (watch, source, source_id) DO UPDATE SET seq = excluded.seq, score = excluded.score
         WHERE excluded.seq > old.seq",
        (now,),
    )
    .rows(hits.values().map(|Hit { watch, listing, seq, score }| {
        (watch, &listing.source, &listing.source_id, seq, (score * 1000.0).round() as i64)
    }));
    insert.execute(&mut *tx).await?;
    let schedule = query(
        "WITH new (watch, hits) AS ({rows})
         UPDATE iwant_watches AS w SET waiting = waiting + hits, due_at = COALESCE(due_at,
             checked_at + interval_ms * (1 + (
                 SELECT {postgres: GREATEST(0, LEAST}{sqlite: MAX(0, MIN}
                     (caught_up_at, COALESCE(paused_at, caught_up_at)) - checked_at)
                 FROM iwant_watch_shards s WHERE s.shard = w.shard) / interval_ms))
         FROM new WHERE number = watch AND ends_at > $1",
        (now,),
    );
    schedule.rows(counts).execute(tx).await.map(drop)
}

/// Follows another feed from its start. What was announced stays so.
pub(super) async fn start_over(tx: &mut Transaction) -> Result<()> {
    for statement in [
        "UPDATE iwant_watch_shards SET position = 0",
        "UPDATE iwant_watches SET since = 0 WHERE closed = 0",
        "UPDATE iwant_candidates SET seq = 0",
        "UPDATE iwant_announced SET seq = 0",
    ] {
        query(statement, ()).execute(&mut *tx).await?;
    }
    Ok(())
}

/// Makes the next check on each watch's schedule a live one, which decides about those after it.
pub(super) async fn schedule_live_checks(tx: &mut Transaction) -> Result<()> {
    let schedule = query(
        "UPDATE iwant_watches AS w SET next_check = 2, due_at = COALESCE(due_at,
             checked_at + interval_ms * (1 + (
                 SELECT {postgres: GREATEST}{sqlite: MAX}(0, caught_up_at - checked_at)
                 FROM iwant_watch_shards s WHERE s.shard = w.shard) / interval_ms))
         WHERE next_check = 1 AND closed = 0",
        (),
    );
    schedule.execute(tx).await.map(drop)
}
