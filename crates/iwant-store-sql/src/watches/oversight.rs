use std::collections::HashMap;

use async_trait::async_trait;
use iwant_core::watch::{Watch, WatchStatus};
use iwant_core::{Timestamp, WatchId};
use iwant_store::oversight::{Backlog, FailingReceiver, OversightStore};
use iwant_store::watches::Number;
use iwant_store::{Owner, Result};

use super::{select_watches, watch_at};
use crate::SqlStore;
use crate::db::query;
use crate::want_rows::owner;

/// A watch's status at `$1`.
macro_rules! status {
    () => {
        "CASE WHEN ends_at <= $1 THEN ends_as WHEN paused_at IS NULL THEN 'active' ELSE 'paused' END"
    };
}

#[async_trait]
impl OversightStore for SqlStore {
    async fn backlog(&self, now: Timestamp) -> Result<Backlog> {
        // Naming the kinds of check lets their index skip what is not due.
        let oldest = query(
            "SELECT (SELECT MIN(due_at) FROM iwant_watches
                     WHERE next_check IN (0, 1, 2) AND due_at <= $1 AND paused_at IS NULL AND ends_at > $1),
                    (SELECT MIN(due_at) FROM iwant_deliveries WHERE due_at <= $1),
                    (SELECT MIN(due_at) FROM iwant_mail m WHERE failure IS NULL AND due_at <= $1
                     AND NOT EXISTS (SELECT 1 FROM iwant_mail
                                     WHERE recipient = m.recipient AND place < m.place AND failure IS NULL)),
                    (SELECT COUNT(*) FROM iwant_watch_workers WHERE alive_until > $1)",
            (now,),
        );
        let (check, delivery, mail, workers) = oldest.one(&self.db).await?;
        Ok(Backlog { check, delivery, mail, workers })
    }

    async fn watch_counts(&self, now: Timestamp) -> Result<Vec<(WatchStatus, u64)>> {
        let counts =
            concat!("SELECT ", status!(), ", COUNT(*) FROM iwant_watches GROUP BY 1 ORDER BY 1");
        query(counts, (now,)).all(&self.db).await
    }

    async fn all_watches(
        &self,
        status: Option<WatchStatus>,
        before: Number,
        limit: usize,
        now: Timestamp,
    ) -> Result<Vec<(Number, Owner, Watch)>> {
        let page = concat!(
            "SELECT number, agent, end_user FROM iwant_watches WHERE number < $2 AND COALESCE(",
            status!(),
            " = $3, TRUE) ORDER BY number DESC LIMIT $4"
        );
        let page: Vec<(Number, String, String)> =
            query(page, (now, before, status, limit)).all(&self.db).await?;
        let watches = query(select_watches!("w.number {in_rows}"), ())
            .rows(page.iter().map(|(number, ..)| (number,)));
        let watches = watches.all(&self.db).await?.into_iter().map(|row| watch_at(row, now));
        let mut watches: HashMap<_, _> = watches.collect();
        let whole =
            |(number, agent, user)| Some((number, owner(agent, user), watches.remove(&number)?));
        Ok(page.into_iter().filter_map(whole).collect())
    }

    async fn failing_receivers(
        &self,
        now: Timestamp,
        limit: usize,
    ) -> Result<Vec<FailingReceiver>> {
        // The column names a queue, which is a host and an agent.
        let receivers = query(
            "SELECT REPLACE(d.host, ' ' || w.agent, ''), COUNT(DISTINCT w.id), MIN(w.id),
                 MIN(e.created_at)
             FROM iwant_deliveries d CROSS JOIN iwant_events e CROSS JOIN iwant_watches w
             WHERE d.failures > 0 AND e.number = d.event AND w.number = d.watch AND w.ends_at > $1
             GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $2",
            (now, limit),
        );
        let receiver =
            |(host, watches, watch, since)| FailingReceiver { host, watches, watch, since };
        Ok(receivers.all(&self.db).await?.into_iter().map(receiver).collect())
    }

    async fn failing_watches(
        &self,
        among: &[WatchId],
        now: Timestamp,
    ) -> Result<Vec<(WatchId, Timestamp)>> {
        let failing = query(
            "SELECT w.id, MIN(e.created_at)
             FROM iwant_watches w CROSS JOIN iwant_deliveries d CROSS JOIN iwant_events e
             WHERE w.ends_at > $1 AND w.id {in_rows} AND d.watch = w.number AND d.failures > 0
                 AND e.number = d.event
             GROUP BY w.id",
            (now,),
        );
        failing.rows(among.iter().map(|id| (id,))).all(&self.db).await
    }

    async fn watch_owner(&self, id: WatchId) -> Result<Option<Owner>> {
        let row = query("SELECT agent, end_user FROM iwant_watches WHERE id = $1", (id,));
        Ok(row.optional(&self.db).await?.map(|(agent, user)| owner(agent, user)))
    }
}
