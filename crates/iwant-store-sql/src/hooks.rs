//! The outbox of events for an embedder's hooks.

use async_trait::async_trait;
use iwant_core::watch::Event;
use iwant_core::{Timestamp, Want, WantId};
use iwant_store::Result;
use iwant_store::hooks::{HookStore, LeasedEvent, Subject};
use iwant_store::interests::InterestStore as _;
use iwant_store::watches::Number;

use crate::SqlStore;
use crate::db::{Json, Transaction, query};
use crate::want_rows::{owner, with_status};

/// The subject of an event: one of a watch's event, a Want and an interest.
type Reference = (Option<Number>, Option<WantId>, Option<String>);

pub(crate) async fn queue_matches(
    tx: &mut Transaction,
    events: Vec<(Number, &Event)>,
) -> Result<()> {
    let insert = query(
        "WITH new (id, number, created_at) AS ({rows})
         INSERT INTO iwant_hook_events (hook, id, event, due_at, attempts)
         SELECT name, id, number, created_at, 0 FROM iwant_hooks CROSS JOIN new",
        (),
    );
    let rows = events.iter().map(|(number, event)| (event.event_id, number, event.generated_at));
    insert.rows(rows).execute(tx).await.map(drop)
}

pub(crate) async fn queue_unmet(tx: &mut Transaction, want: &Want) -> Result<()> {
    let sql = "INSERT INTO iwant_hook_events (hook, id, want_id, due_at, attempts)
               SELECT name, $1, $1, $2, 0 FROM iwant_hooks";
    query(sql, (want.id, want.created_at)).execute(tx).await.map(drop)
}

pub(crate) async fn queue_ended(
    tx: &mut Transaction,
    interest: &str,
    now: Timestamp,
) -> Result<()> {
    let sql = "INSERT INTO iwant_hook_events (hook, id, interest, due_at, attempts)
               SELECT name, $1, $1, $2, 0 FROM iwant_hooks";
    query(sql, (interest, now)).execute(tx).await.map(drop)
}

impl SqlStore {
    /// There is none if it was deleted just now.
    async fn subject(&self, reference: Reference) -> Result<Option<Subject>> {
        Ok(match reference {
            (Some(event), ..) => {
                let sql = "SELECT agent, end_user, body FROM iwant_events WHERE number = $1";
                let row = query(sql, (event,)).optional(&self.db).await?;
                row.map(|(agent, user, Json(body))| Subject::WatchMatched(owner(agent, user), body))
            }
            (_, Some(want), _) => {
                let sql = "SELECT agent, end_user, body, status, updated_at FROM iwant_wants
                           WHERE id = $1";
                let row = query(sql, (want,)).optional(&self.db).await?;
                row.map(|(agent, user, body, status, updated_at)| {
                    Subject::WantUnmet(
                        owner(agent, user),
                        with_status(body, status, updated_at).into(),
                    )
                })
            }
            (.., Some(interest)) => self.interest(&interest).await?.map(Subject::InterestEnded),
            (None, None, None) => None,
        })
    }
}

#[async_trait]
impl HookStore for SqlStore {
    async fn register_hook(&self, hook: &str, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO iwant_hooks (name, registered_at) VALUES ($1, $2)
                   ON CONFLICT (name) DO UPDATE SET registered_at = excluded.registered_at";
        query(sql, (hook, now)).execute(&self.db).await.map(drop)
    }

    async fn lease_events(
        &self,
        hook: &str,
        now: Timestamp,
        until: Timestamp,
        limit: usize,
    ) -> Result<Vec<LeasedEvent>> {
        // Reading first keeps an idle process off the write lock.
        let sql = "SELECT id FROM iwant_hook_events WHERE hook = $1 AND due_at <= $2
                   ORDER BY due_at LIMIT $3";
        let due: Vec<(String,)> = query(sql, (hook, now, limit)).all(&self.db).await?;
        if due.is_empty() {
            return Ok(Vec::new());
        }
        let mut tx = self.db.begin().await?;
        let lease = query(
            "UPDATE iwant_hook_events SET due_at = $3, attempts = attempts + 1
             WHERE hook = $1 AND id IN
                 (SELECT id FROM iwant_hook_events WHERE hook = $1 AND due_at <= $2 AND id {in_rows}
                  {postgres: FOR UPDATE SKIP LOCKED})
             RETURNING id, attempts, event, want_id, interest",
            (hook, now, until),
        );
        let mut rows: Vec<(String, _, _, _, _)> = lease.rows(due.clone()).all(&mut tx).await?;
        tx.commit().await?;
        rows.sort_by_key(|(id, ..)| due.iter().position(|(due,)| due == id));
        let mut leased = Vec::new();
        for (id, attempt, event, want, interest) in rows {
            let subject = self.subject((event, want, interest)).await?;
            leased.extend(subject.map(|subject| LeasedEvent { id, attempt, subject }));
        }
        Ok(leased)
    }

    async fn finish_event(&self, hook: &str, event: &LeasedEvent) -> Result<()> {
        let sql = "DELETE FROM iwant_hook_events WHERE hook = $1 AND id = $2";
        query(sql, (hook, &event.id)).execute(&self.db).await.map(drop)
    }

    async fn delay_event(&self, hook: &str, event: &LeasedEvent, until: Timestamp) -> Result<()> {
        let sql = "UPDATE iwant_hook_events SET due_at = $4 WHERE hook = $1 AND id = $2 AND attempts = $3";
        query(sql, (hook, &event.id, event.attempt, until)).execute(&self.db).await.map(drop)
    }

    async fn purge_hooks(&self, before: Timestamp) -> Result<u64> {
        let unused = query("SELECT name FROM iwant_hooks WHERE registered_at < $1", (before,));
        if unused.optional::<(String,)>(&self.db).await?.is_none() {
            return Ok(0);
        }
        query("DELETE FROM iwant_hooks WHERE registered_at < $1", (before,)).execute(&self.db).await
    }
}
