//! The outbox of webhooks.

use std::collections::HashSet;

use async_trait::async_trait;
use iwant_core::Timestamp;
use iwant_core::watch::{DeliveryStatus, Notify};
use iwant_store::Result;
use iwant_store::watches::{
    Delivery, DeliveryResult, DeliveryStore, Lease, Number, Queue, Verdict,
};

use super::{begin, pause};
use crate::SqlStore;
use crate::db::{Json, PURGE_ROWS, Transaction, query};

/// A queue as the column `host` has it. No host has a space.
pub(super) fn queue_name(host: &str, agent: &str) -> String {
    format!("{host} {agent}")
}

fn queue_named((name,): (String,)) -> Queue {
    let (host, agent) = name.split_once(' ').unwrap_or((&name, ""));
    Queue { host: host.into(), agent: agent.into() }
}

/// The results whose lease is still the event's own.
async fn still_held<'a>(
    tx: &mut Transaction,
    results: &'a [DeliveryResult],
) -> Result<Vec<&'a DeliveryResult>> {
    let leases = query(
        "SELECT event, lease FROM iwant_deliveries WHERE event {in_rows} AND lease IS NOT NULL",
        (),
    );
    let leases: Vec<(Number, i64)> =
        leases.rows(results.iter().map(|result| (result.event,))).all(tx).await?;
    let leases: HashSet<_> = leases.into_iter().collect();
    Ok(results.iter().filter(|result| leases.contains(&(result.event, result.token))).collect())
}

#[async_trait]
impl DeliveryStore for SqlStore {
    async fn due_queues(&self, now: Timestamp) -> Result<Vec<Queue>> {
        // Steps from one queue to the next in the index, past the backlog of each.
        let queues = query(
            "WITH RECURSIVE hosts (name) AS (
                 SELECT MIN(host) FROM iwant_deliveries WHERE due_at IS NOT NULL
                 UNION ALL
                 SELECT (SELECT MIN(host) FROM iwant_deliveries WHERE due_at IS NOT NULL AND host > name)
                 FROM hosts WHERE name IS NOT NULL)
             SELECT name FROM (
                 SELECT name, (SELECT MIN(due_at) FROM iwant_deliveries
                               WHERE host = name AND due_at IS NOT NULL) AS due
                 FROM hosts) AS earliest
             WHERE due <= $1 ORDER BY due",
            (now,),
        );
        Ok(queues.all(&self.db).await?.into_iter().map(queue_named).collect())
    }

    async fn claim_deliveries(
        &self,
        queues: &[(Queue, usize)],
        lease: Lease,
        now: Timestamp,
    ) -> Result<Vec<Delivery>> {
        let mut tx = begin(&self.db).await?;
        let mut deliveries = Vec::new();
        for (queue, limit) in queues {
            let due = query(
                "SELECT event, notify, secret, body, failures, attempts, is_test
                 FROM (SELECT event, watch, due_at, failures FROM iwant_deliveries
                       WHERE host = $1 AND due_at <= $2 ORDER BY due_at, event LIMIT $3) AS d
                     CROSS JOIN iwant_events e CROSS JOIN iwant_watches w
                 WHERE e.number = event AND w.number = d.watch ORDER BY d.due_at, event",
                (queue_name(&queue.host, &queue.agent), now, limit),
            );
            for (
                event,
                Json(Notify { url, .. }),
                secret,
                body,
                failures,
                Json(attempts),
                is_test,
            ) in due.all(&mut tx).await?
            {
                let (queue, url) = (queue.clone(), url.unwrap_or_default());
                deliveries.push(Delivery {
                    event,
                    queue,
                    url,
                    secret,
                    body,
                    failures,
                    attempts,
                    is_test,
                });
            }
        }
        let hold = query(
            "UPDATE iwant_deliveries SET lease = $1, due_at = $2 WHERE event {in_rows}",
            (lease.token, lease.until),
        );
        hold.rows(deliveries.iter().map(|delivery| (delivery.event,))).execute(&mut tx).await?;
        tx.commit().await.map(|()| deliveries)
    }

    async fn record_deliveries(&self, results: &[DeliveryResult], now: Timestamp) -> Result<()> {
        let mut tx = begin(&self.db).await?;
        let (mut tried, mut done, mut kept, mut notices) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for DeliveryResult { event, attempts, verdict, .. } in still_held(&mut tx, results).await? {
            let (status, next) = match verdict {
                Verdict::Delivered => (DeliveryStatus::Delivered, None),
                Verdict::Abandoned => (DeliveryStatus::Failed, None),
                Verdict::RetryAt(at) => (DeliveryStatus::Pending, Some(Some(*at))),
                Verdict::Pause(notice) => {
                    notices.push(&**notice);
                    (DeliveryStatus::Failed, Some(None))
                }
                Verdict::Untried => {
                    kept.push((event, Some(now), false));
                    continue;
                }
            };
            tried.push((event, status, Json(attempts)));
            match next {
                Some(due_at) => kept.push((event, due_at, true)),
                None => done.push((event,)),
            }
        }
        let note = query(
            "WITH tried (event, status, attempts) AS ({rows})
             UPDATE iwant_events SET delivery = status, attempts = tried.attempts FROM tried
             WHERE number = event",
            (),
        );
        note.rows(tried).execute(&mut tx).await?;
        query("DELETE FROM iwant_deliveries WHERE event {in_rows}", ())
            .rows(done)
            .execute(&mut tx)
            .await?;
        // An event whose watch was paused while it was in flight stays without a time.
        let release = query(
            "WITH kept (number, at, failed) AS ({rows})
             UPDATE iwant_deliveries SET lease = NULL, failures = failures + failed,
                 due_at = CASE WHEN due_at IS NOT NULL THEN at END
             FROM kept WHERE event = number",
            (),
        );
        release.rows(kept).execute(&mut tx).await?;
        pause(&mut tx, &notices).await?;
        tx.commit().await
    }

    async fn purge_events(&self, before: Timestamp) -> Result<u64> {
        let any = query(
            "SELECT 1 FROM iwant_events WHERE created_at < $1 ORDER BY created_at LIMIT 1",
            (before,),
        );
        if any.optional::<(i64,)>(&self.db).await?.is_none() {
            return Ok(0);
        }
        let mut tx = begin(&self.db).await?;
        let purge = query(
            "DELETE FROM iwant_events WHERE number IN
                 (SELECT number FROM iwant_events e WHERE created_at < $1 AND NOT EXISTS
                      (SELECT 1 FROM iwant_deliveries d CROSS JOIN iwant_watches w
                       WHERE event = e.number AND w.number = d.watch
                           AND (closed = 0 OR d.due_at IS NOT NULL))
                      AND NOT EXISTS (SELECT 1 FROM iwant_alerts a
                                      WHERE a.watch = e.watch AND has_news = 1 AND through < e.number)
                  LIMIT $2)",
            (before, PURGE_ROWS),
        );
        let purged = purge.execute(&mut tx).await?;
        tx.commit().await.map(|()| purged)
    }
}
