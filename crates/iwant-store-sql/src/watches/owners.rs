//! What owners do with their watches.

use async_trait::async_trait;
use iwant_core::watch::{Attempt, DeliveryStatus, Event, EventRecord, Watch, WatchStatus};
use iwant_core::{Demand, EventId, Timestamp, Want, WatchId};
use iwant_store::listings::Seq;
use iwant_store::reports::Insight;
use iwant_store::watches::{Creation, IncomingWatch, Number, Shards, WatchLimits, WatchStore};
use iwant_store::{Owner, Result};

use super::deliveries::queue_name;
use super::{begin, draw, end, insert_events, pause, select_watches, watch_at};
use crate::SqlStore;
use crate::db::{Json, Target, Transaction, digest, query};
use crate::reports::note_want;
use crate::want_rows::{claim_token, end_user, insert_want};

const CREATE_WATCH: &str = "create_watch";

macro_rules! select_events {
    ($rest:literal) => {
        concat!(
            "SELECT e.number, body, attempts, delivery, end_user,
                    (SELECT due_at FROM iwant_deliveries WHERE event = e.number AND lease IS NULL)
             FROM iwant_events e WHERE ",
            $rest
        )
    };
}

type EventRow =
    (Number, Json<Event>, Json<Vec<Attempt>>, Option<DeliveryStatus>, String, Option<Timestamp>);

fn record(
    (number, Json(body), Json(attempts), delivery, user, due_at): EventRow,
) -> (Number, EventRecord) {
    let mut record = EventRecord::new(body);
    (record.attempts, record.delivery, record.next_attempt_at) = (attempts, delivery, due_at);
    record.user = Some(user).filter(|user| !user.is_empty());
    (number, record)
}

async fn owned<'a>(
    target: impl Into<Target<'a>>,
    owner: &Owner,
    id: WatchId,
) -> Result<Option<Number>> {
    let row = query(
        "SELECT number FROM iwant_watches WHERE id = $1 AND agent = $2 AND end_user = $3",
        (id, &owner.agent, end_user(owner)),
    );
    Ok(row.optional(target).await?.map(|(number,)| number))
}

async fn by_token<'a>(
    target: impl Into<Target<'a>>,
    owner: &Owner,
    token: &str,
    now: Timestamp,
) -> Result<Option<Watch>> {
    let row = query(
        select_watches!(
            "w.want_id = (SELECT want_id FROM iwant_tokens
                          WHERE agent = $1 AND end_user = $2 AND operation = $3 AND token = $4)"
        ),
        (&owner.agent, end_user(owner), CREATE_WATCH, token),
    );
    Ok(row.optional(target).await?.map(|row| watch_at(row, now).1))
}

/// At least the number of the owner's watches that have not ended, and exactly that from `limit`
/// on. They are counted only near the limit, so that creating many does not take quadratic time.
async fn running(tx: &mut Transaction, owner: &Owner, limit: u32, now: Timestamp) -> Result<u32> {
    let newest = query(
        "SELECT running FROM iwant_watches WHERE agent = $1 AND end_user = $2
         ORDER BY number DESC LIMIT 1",
        (&owner.agent, end_user(owner)),
    );
    let (at_most,) = newest.optional(&mut *tx).await?.unwrap_or((0,));
    if at_most < limit {
        return Ok(at_most);
    }
    let count = query(
        "SELECT COUNT(*) FROM iwant_watches WHERE agent = $1 AND end_user = $2 AND ends_at > $3",
        (&owner.agent, end_user(owner), now),
    );
    count.one(tx).await.map(|(count,)| count)
}

/// The same for an agent together with its users.
async fn running_in_all(
    tx: &mut Transaction,
    agent: &str,
    limit: u32,
    now: Timestamp,
) -> Result<u32> {
    let newest =
        "SELECT agent_running FROM iwant_watches WHERE agent = $1 ORDER BY number DESC LIMIT 1";
    let (at_most,) = query(newest, (agent,)).optional(&mut *tx).await?.unwrap_or((0,));
    if at_most < limit {
        return Ok(at_most);
    }
    let count = "SELECT COUNT(*) FROM iwant_watches WHERE agent = $1 AND ends_at > $2";
    query(count, (agent, now)).one(tx).await.map(|(count,)| count)
}

/// What of a Want has a bearing on its matches.
fn watched(want: &Want) -> Json<Demand> {
    let mut demand = want.demand();
    (demand.origin, demand.extensions) = Default::default();
    Json(demand)
}

pub(super) async fn insert_watches(
    tx: &mut Transaction,
    owner: &Owner,
    watches: &[IncomingWatch],
    (running, running_in_all): (u32, u32),
) -> Result<()> {
    for new in watches {
        insert_want(tx, owner, &new.watch.want, None).await?;
        let insight = Insight { thing: new.thing.clone(), emptied_by: None };
        note_want(tx, owner, &new.watch.want, &insight, &[]).await?;
    }
    let numbers = draw(tx, watches.len()).await?;
    let insert = query(
        "WITH new (number, id, want_id, shard, notify, host, secret, interval_ms, due_at, since, ends_at, demand)
             AS ({rows})
         INSERT INTO iwant_watches
             (number, id, want_id, shard, notify, host, secret, interval_ms, due_at, since, ends_at,
              demand, agent, end_user, ends_as, running, agent_running, next_check, waiting, overflowed, closed)
         SELECT new.*, $1, $2, $3, $4, $5, 0, 0, 0, 0 FROM new",
        (&owner.agent, end_user(owner), WatchStatus::Expired, running, running_in_all),
    )
    .rows(watches.iter().zip(numbers).map(|(IncomingWatch { watch, host, secret, head, .. }, number)| {
        let Watch { id, want, notify, created_at, .. } = watch;
        let shard = digest(&number.to_be_bytes()).rem_euclid(Shards::COUNT.into());
        let interval_ms = u64::from(notify.check_interval_seconds) * 1000;
        let queue = host.as_ref().map(|host| queue_name(host, &owner.agent));
        (number, id, want.id, shard, Json(notify), queue, secret, interval_ms, created_at, head, want.expires_at, watched(want))
    }));
    insert.execute(tx).await.map(drop)
}

impl SqlStore {
    /// Stores watches in one transaction and under no limit, to set up a benchmark.
    #[doc(hidden)]
    pub async fn load_watches(&self, owner: &Owner, watches: &[IncomingWatch]) -> Result<()> {
        let mut tx = begin(&self.db).await?;
        insert_watches(&mut tx, owner, watches, (u32::MAX, u32::MAX)).await?;
        tx.commit().await
    }
}

#[async_trait]
impl WatchStore for SqlStore {
    async fn create_watch(
        &self,
        owner: &Owner,
        new: &IncomingWatch,
        token: Option<&str>,
        limits: WatchLimits,
    ) -> Result<Creation> {
        let now = new.watch.created_at;
        let mut tx = begin(&self.db).await?;
        if let Some(token) = token
            && let Some(first) = by_token(&mut tx, owner, token, now).await?
        {
            return Ok(Creation::Replayed(first.into()));
        }
        let running = running(&mut tx, owner, limits.own, now).await?;
        if running >= limits.own {
            return Ok(Creation::OverLimit);
        }
        let in_all = running_in_all(&mut tx, &owner.agent, limits.total, now).await?;
        if in_all >= limits.total {
            return Ok(Creation::OverTotal);
        }
        insert_watches(&mut tx, owner, std::slice::from_ref(new), (running + 1, in_all + 1))
            .await?;
        if let Some(token) = token {
            claim_token(&mut tx, owner, CREATE_WATCH, token, &new.watch.want).await?;
        }
        tx.commit().await.map(|()| Creation::Created)
    }

    async fn watch_by_token(
        &self,
        owner: &Owner,
        token: &str,
        now: Timestamp,
    ) -> Result<Option<Watch>> {
        by_token(&self.db, owner, token, now).await
    }

    async fn watch(&self, owner: &Owner, id: WatchId, now: Timestamp) -> Result<Option<Watch>> {
        let row = query(
            select_watches!("w.id = $1 AND w.agent = $2 AND w.end_user = $3"),
            (id, &owner.agent, end_user(owner)),
        );
        Ok(row.optional(&self.db).await?.map(|row| watch_at(row, now).1))
    }

    async fn watches(
        &self,
        owner: &Owner,
        status: Option<WatchStatus>,
        before: Number,
        limit: usize,
        now: Timestamp,
    ) -> Result<Vec<(Number, Watch)>> {
        let rows = query(
            select_watches!(
                "w.agent = $1 AND w.end_user = $2 AND w.number < $3 AND COALESCE(
                     $4 = CASE WHEN w.ends_at <= $5 THEN w.ends_as
                               WHEN w.paused_at IS NULL THEN 'active' ELSE 'paused' END,
                     w.ends_as <> 'cancelled')
                 ORDER BY w.number DESC LIMIT $6"
            ),
            (&owner.agent, end_user(owner), before, status, now, limit),
        );
        Ok(rows.all(&self.db).await?.into_iter().map(|row| watch_at(row, now)).collect())
    }

    async fn cancel_watch(&self, owner: &Owner, id: WatchId, now: Timestamp) -> Result<bool> {
        let mut tx = begin(&self.db).await?;
        let Some(watch) = owned(&mut tx, owner, id).await? else { return Ok(false) };
        end(&mut tx, &[(watch,)], WatchStatus::Cancelled, now).await?;
        tx.commit().await.map(|()| true)
    }

    async fn revise_watch(&self, owner: &Owner, want: &Want, head: Seq) -> Result<bool> {
        let mut tx = begin(&self.db).await?;
        // A check counts only if `checked_at` is what it was when the check began.
        let restart = query(
            "UPDATE iwant_watches
             SET next_check = 0, due_at = $4, checked_at = COALESCE(checked_at + 1, $4), since = $5,
                 demand = $6
             WHERE want_id = $1 AND agent = $2 AND end_user = $3 AND ends_at > $4",
            (want.id, &owner.agent, end_user(owner), want.updated_at, head, watched(want)),
        );
        if restart.execute(&mut tx).await? == 0 {
            return Ok(false);
        }
        let replace = "UPDATE iwant_wants SET body = $2, updated_at = $3 WHERE id = $1";
        query(replace, (want.id, Json(want), want.updated_at)).execute(&mut tx).await?;
        let (demand, note) = (
            want.demand(),
            "UPDATE iwant_demand SET budget = $2, currency = $3 WHERE want_id = $1",
        );
        let budget = (want.id, demand.price_ceiling(), demand.price_currency);
        query(note, budget).execute(&mut tx).await?;
        tx.commit().await.map(|()| true)
    }

    async fn rotate_watch_secret(&self, owner: &Owner, id: WatchId, secret: &[u8]) -> Result<bool> {
        let rotate = query(
            "UPDATE iwant_watches SET secret = $4 WHERE id = $1 AND agent = $2 AND end_user = $3",
            (id, &owner.agent, end_user(owner), secret),
        );
        Ok(rotate.execute(&self.db).await? == 1)
    }

    async fn pause_watch(&self, owner: &Owner, notice: &Event) -> Result<()> {
        let mut tx = begin(&self.db).await?;
        if owned(&mut tx, owner, notice.standing_want_id).await?.is_some() {
            pause(&mut tx, &[notice]).await?;
        }
        tx.commit().await
    }

    async fn resume_watches(
        &self,
        owner: &Owner,
        id: Option<WatchId>,
        now: Timestamp,
    ) -> Result<u64> {
        let mut tx = begin(&self.db).await?;
        let resume = match id {
            Some(id) => query(
                "UPDATE iwant_watches SET paused_at = NULL, pause_reason = NULL
                 WHERE id = $4 AND agent = $1 AND end_user = $2
                     AND paused_at IS NOT NULL AND ends_at > $3 RETURNING number",
                (&owner.agent, end_user(owner), now, id),
            ),
            None => query(
                "UPDATE iwant_watches SET paused_at = NULL, pause_reason = NULL
                 WHERE agent = $1 AND $2 IN ('', end_user)
                     AND paused_at IS NOT NULL AND ends_at > $3 RETURNING number",
                (&owner.agent, end_user(owner), now),
            ),
        };
        let resumed: Vec<(Number,)> = resume.all(&mut tx).await?;
        let requeue = query(
            "UPDATE iwant_deliveries SET due_at = $1, failures = 0
             WHERE watch {in_rows} AND due_at IS NULL RETURNING event",
            (now,),
        );
        let missed = requeue.rows(resumed.iter().copied()).all(&mut tx).await?;
        mark_pending(&mut tx, missed).await?;
        tx.commit().await.map(|()| resumed.len() as u64)
    }

    async fn add_test_event(&self, owner: &Owner, event: &Event) -> Result<()> {
        let mut tx = begin(&self.db).await?;
        if let Some(watch) = owned(&mut tx, owner, event.standing_want_id).await? {
            insert_events(&mut tx, &[(watch, event)]).await?;
        }
        tx.commit().await
    }

    async fn watch_events(
        &self,
        owner: &Owner,
        id: WatchId,
        before: Number,
        limit: usize,
    ) -> Result<Vec<(Number, EventRecord)>> {
        let watch = owned(&self.db, owner, id).await?;
        let rows = query(
            select_events!("watch = $1 AND number < $2 ORDER BY number DESC LIMIT $3"),
            (watch, before, limit),
        );
        Ok(rows.all(&self.db).await?.into_iter().map(record).collect())
    }

    async fn event_feed(
        &self,
        owner: &Owner,
        id: Option<WatchId>,
        after: Number,
        limit: usize,
    ) -> Result<Vec<(Number, EventRecord)>> {
        let rows = match (id, &owner.user) {
            (Some(id), _) => query(
                select_events!("watch = $3 AND number > $1 ORDER BY number LIMIT $2"),
                (after, limit, owned(&self.db, owner, id).await?),
            ),
            (None, Some(user)) => query(
                select_events!(
                    "agent = $3 AND end_user = $4 AND end_user <> '' AND number > $1
                     ORDER BY number LIMIT $2"
                ),
                (after, limit, &owner.agent, user),
            ),
            (None, None) => query(
                select_events!("agent = $3 AND number > $1 ORDER BY number LIMIT $2"),
                (after, limit, &owner.agent),
            ),
        };
        Ok(rows.all(&self.db).await?.into_iter().map(record).collect())
    }

    async fn redeliver(
        &self,
        owner: &Owner,
        watch: WatchId,
        event: EventId,
        now: Timestamp,
    ) -> Result<bool> {
        let mut tx = begin(&self.db).await?;
        let watch = owned(&mut tx, owner, watch).await?;
        let requeue = query(
            "INSERT INTO iwant_deliveries (event, watch, host, due_at, failures)
             SELECT e.number, watch, host, $3, 0 FROM iwant_events e CROSS JOIN iwant_watches w
             WHERE watch = $1 AND e.id = $2 AND delivery IS NOT NULL AND w.number = watch
             ON CONFLICT (event) DO UPDATE SET due_at = $3, failures = 0, lease = NULL
             RETURNING event",
            (watch, event, now),
        );
        let events = requeue.all(&mut tx).await?;
        let exists = !events.is_empty();
        mark_pending(&mut tx, events).await?;
        tx.commit().await.map(|()| exists)
    }
}

async fn mark_pending(tx: &mut Transaction, events: Vec<(Number,)>) -> Result<()> {
    let mark = query(
        "UPDATE iwant_events SET delivery = $1 WHERE number {in_rows}",
        (DeliveryStatus::Pending,),
    );
    mark.rows(events).execute(tx).await.map(drop)
}
