//! Reading the watches that are due, by the thousand, with what waits for them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::convert::identity;
use std::sync::Arc;

use iwant_core::watch::Watch;
use iwant_core::{Amount, Currency, Timestamp, Want};
use iwant_store::Result;
use iwant_store::listings::{ListingKey, Seq};
use iwant_store::watches::{Announced, Candidate, DueWatch, Number, Shards, Start};

use super::watch_at;
use crate::db::{Database, Json, query};

/// A batch of due watches ends with the one that takes its candidates past this.
const BATCH_CANDIDATES: u64 = 4000;

/// Those whose next check is of the kind with this code, the longest due first.
pub(super) async fn watches(
    db: &Arc<Database>,
    kind: i64,
    shards: Shards,
    limit: usize,
    now: Timestamp,
) -> Result<Vec<DueWatch>> {
    let due = query(
        "SELECT {packed: due_at, number, waiting, checked_at, since, overflowed} FROM (
             SELECT due_at, number, waiting, checked_at, since, overflowed FROM iwant_watches
             WHERE next_check = $1 AND due_at <= $2 AND paused_at IS NULL AND ends_at > $2
                 AND ($3 >> CAST(shard AS INTEGER)) & 1 = 1
             ORDER BY due_at LIMIT $4) AS page",
        (kind, now, shards.0, limit),
    );
    let mut due: Vec<(i64, Number, u64, Option<i64>, Seq, u8)> = due.unpack(db, identity).await?;
    due.sort_unstable();
    let mut total = 0;
    due.retain(|&(_, _, waiting, ..)| {
        total += waiting;
        total - waiting < BATCH_CANDIDATES
    });
    let numbers: Vec<_> = due.iter().map(|&(_, number, ..)| (number,)).collect();
    let mut watches = by_number(db, &numbers, now).await?;
    let mut candidates = candidates(db, &numbers).await?;
    let whole = |(_, number, _, checked_at, since, overflowed): (_, _, _, Option<_>, _, _)| {
        Some(DueWatch {
            number,
            watch: watches.remove(&number)?,
            checked_at: checked_at.map(Timestamp::from_unix_millis),
            start: Start { since, overflowed: overflowed != 0 },
            candidates: candidates.remove(&number).unwrap_or_default(),
        })
    };
    Ok(due.into_iter().filter_map(whole).collect())
}

async fn by_number(
    db: &Arc<Database>,
    numbers: &[(Number,)],
    now: Timestamp,
) -> Result<HashMap<Number, Watch>> {
    type Times = (i64, Option<i64>, Option<i64>, Option<i64>, i64, i64);
    let rows = query(
        "SELECT {packed: number, text w.id, body, text status, notify, text pause_reason, text ends_as,
                         updated_at, checked_at, due_at, paused_at, ends_at, caught_up_at}
         FROM iwant_watches w CROSS JOIN iwant_wants n CROSS JOIN iwant_watch_shards s
         WHERE number {in_rows} AND n.id = w.want_id AND s.shard = w.shard",
        (),
    );
    let watch = move |row: (_, _, Want, _, _, _, _, _, _, _, _, _, _)| {
        let (number, id, want, status, notify, reason, ends_as, ..) = row;
        let (updated, checked, due, paused, ends, caught_up): Times =
            (row.7, row.8, row.9, row.10, row.11, row.12);
        let at = Timestamp::from_unix_millis;
        let (checked, due, paused) = (checked.map(at), due.map(at), paused.map(at));
        let (want, notify) = (Json(want), Json(notify));
        watch_at(
            (
                number,
                id,
                want,
                status,
                at(updated),
                notify,
                checked,
                due,
                paused,
                reason,
                at(ends),
                ends_as,
                at(caught_up),
            ),
            now,
        )
    };
    Ok(rows.rows(numbers.iter().copied()).unpack(db, watch).await?.into_iter().collect())
}

/// Each watch's, the best first.
async fn candidates(
    db: &Arc<Database>,
    watches: &[(Number,)],
) -> Result<HashMap<Number, Vec<Candidate>>> {
    type Row = (
        Number,
        u16,
        String,
        String,
        Seq,
        Option<Amount>,
        Option<Currency>,
        Option<Seq>,
        Option<u8>,
    );
    let rows = query(
        "SELECT {packed: watch, score, text source, text source_id, c.seq,
                         lowest, text currency, a.seq, sold_out}
         FROM iwant_candidates c LEFT JOIN iwant_announced a USING (watch, source, source_id)
         WHERE watch {in_rows}",
        (),
    );
    let candidate =
        |(watch, score, source, source_id, seq, lowest, currency, known, sold_out): Row| {
            let announced = lowest.zip(currency).zip(known.zip(sold_out));
            let announced = announced.map(|((lowest, currency), (seq, sold_out))| Announced {
                lowest,
                currency,
                seq,
                sold_out: sold_out != 0,
            });
            let listing = ListingKey { source, source_id };
            (watch, Reverse(score), Candidate { listing, seq, announced })
        };
    let mut rows = rows.rows(watches.iter().copied()).unpack(db, candidate).await?;
    rows.sort_unstable_by(|a, b| (a.1, &a.2.listing).cmp(&(b.1, &b.2.listing)));
    let mut candidates = HashMap::<_, Vec<_>>::new();
    for (watch, _, candidate) in rows {
        candidates.entry(watch).or_default().push(candidate);
    }
    Ok(candidates)
}
