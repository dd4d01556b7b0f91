//! The outbox of mail, quotas and blocks.

use async_trait::async_trait;
use iwant_core::Timestamp;
use iwant_core::interest::Status;
use iwant_store::Result;
use iwant_store::interests::SellerStatus;
use iwant_store::people::{
    Block, Digest, LeasedMail, LimitStore, MailFilter, MailOutcome, MailRecord, MailStore, Quota,
    UnsentMail,
};

use crate::SqlStore;
use crate::db::value::ToRow;
use crate::db::{Json, PURGE_ROWS, Transaction, query};

/// The unsent mail that meets a condition, of which `$1` is the limit.
macro_rules! unsent {
    ($condition:literal) => {
        concat!(
            "SELECT kind, interest, (SELECT MIN(id) FROM iwant_sellers WHERE address = recipient),
                 created_at, attempts, delay, failure, CAST(LENGTH(sealed) AS BIGINT)
             FROM iwant_mail WHERE ",
            $condition,
            " ORDER BY place DESC LIMIT $1"
        )
    };
}

impl SqlStore {
    /// These writes come at the pace of people, so one lock serves them all. It makes limits
    /// exact, and gives mail its place in the order of commits.
    pub(crate) async fn begin_in_turn(&self) -> Result<Transaction> {
        let mut tx = self.db.begin().await?;
        take_turn(&mut tx).await.map(|()| tx)
    }

    /// Deletes what is personal, and returns how many rows that was.
    pub(crate) async fn forget(&self, delete: &'static str, parameters: impl ToRow) -> Result<u64> {
        let delete = query(delete, parameters);
        let mut tx = self.begin_in_turn().await?;
        let deleted = delete.execute(&mut tx).await?;
        tx.commit().await?;
        if deleted > 0 {
            self.db.forget_deleted().await;
        }
        Ok(deleted)
    }
}

/// Puts a transaction that has begun [in turn](SqlStore::begin_in_turn).
pub(crate) async fn take_turn(tx: &mut Transaction) -> Result<()> {
    tx.lock("interests").await
}

/// Counts the quotas, queues the mail and commits, or rolls everything back and returns the
/// position of the quota that is used up.
pub(crate) async fn commit_within(
    mut tx: Transaction,
    quotas: &[Quota],
    mail: &[MailRecord],
    now: Timestamp,
) -> Result<Option<usize>> {
    for (position, quota) in quotas.iter().enumerate() {
        let count = query(
            "INSERT INTO iwant_quotas AS q (subject, used, expires_at) VALUES ($1, 1, $3)
             ON CONFLICT (subject) DO UPDATE SET
                 used = CASE WHEN q.expires_at > $2 THEN q.used + 1 ELSE 1 END,
                 expires_at = CASE WHEN q.expires_at > $2 THEN q.expires_at ELSE $3 END
             RETURNING used",
            (quota.subject, now, now + quota.period),
        );
        let (used,): (u64,) = count.one(&mut tx).await?;
        if used > quota.limit.into() {
            return Ok(Some(position));
        }
    }
    for mail in mail {
        enqueue(&mut tx, mail).await?;
    }
    tx.commit().await.map(|()| None)
}

/// Puts a mail at the end of the line. The transaction must be [in turn](SqlStore::begin_in_turn).
pub(crate) async fn enqueue(tx: &mut Transaction, mail: &MailRecord) -> Result<()> {
    let MailRecord { id, kind, recipient, interest, is_bulk, sealed, created_at } = mail;
    let insert = query(
        "INSERT INTO iwant_mail
             (id, place, kind, recipient, interest, is_bulk, sealed, created_at, due_at, attempts)
         VALUES ($1, (SELECT COALESCE(MAX(place), 0) + 1 FROM iwant_mail), $2, $3, $4, $5, $6, $7, $7, 0)",
        (id, kind, recipient, interest, is_bulk, sealed, created_at),
    );
    insert.execute(tx).await.map(drop)
}

/// Pauses the alerts of a dead address, stops offering the sellers there, and has their open
/// interests looked at.
async fn retire_address(tx: &mut Transaction, mail: &MailRecord) -> Result<()> {
    let pause = "UPDATE iwant_alerts SET is_paused = 1 WHERE recipient = $1";
    query(pause, (mail.recipient,)).execute(&mut *tx).await?;
    let (dead, opted_out) = (Json(SellerStatus::Undeliverable), Json(SellerStatus::OptedOut));
    let retire = query(
        "UPDATE iwant_sellers SET status = $2, updated_at = $4
         WHERE address = $1 AND status NOT IN ($2, $3) RETURNING id",
        (mail.recipient, dead, opted_out, mail.created_at),
    );
    let sellers: Vec<(String,)> = retire.all(&mut *tx).await?;
    let sql = "UPDATE iwant_interests SET check_at = 0 WHERE status = $1 AND seller {in_rows}";
    query(sql, (Status::SentToSeller,)).rows(sellers).execute(tx).await.map(drop)
}

#[async_trait]
impl MailStore for SqlStore {
    async fn lease_mail(
        &self,
        now: Timestamp,
        until: Timestamp,
        limit: usize,
    ) -> Result<Vec<LeasedMail>> {
        // Reading first keeps an idle worker off the write lock.
        let first_in_line = query(
            "SELECT id FROM iwant_mail AS mail
             WHERE failure IS NULL AND due_at <= $1 AND NOT EXISTS (
                 SELECT 1 FROM iwant_mail AS earlier
                 WHERE earlier.recipient = mail.recipient AND earlier.place < mail.place
                     AND earlier.failure IS NULL)
             ORDER BY is_bulk, place LIMIT $2",
            (now, limit),
        );
        let due: Vec<(String,)> = first_in_line.all(&self.db).await?;
        if due.is_empty() {
            return Ok(Vec::new());
        }
        let mut tx = self.begin_in_turn().await?;
        let lease = query(
            "UPDATE iwant_mail SET due_at = $2, attempts = attempts + 1
             WHERE failure IS NULL AND due_at <= $1 AND id {in_rows}
             RETURNING id, kind, recipient, interest, is_bulk, sealed, created_at, attempts",
            (now, until),
        );
        let rows = lease.rows(due).all(&mut tx).await?;
        tx.commit().await?;
        let leased = |(id, kind, recipient, interest, is_bulk, sealed, created_at, attempt)| {
            let mail = MailRecord { id, kind, recipient, interest, is_bulk, sealed, created_at };
            LeasedMail { mail, attempt }
        };
        Ok(rows.into_iter().map(leased).collect())
    }

    async fn settle_mail(&self, lease: &LeasedMail, outcome: &MailOutcome) -> Result<bool> {
        let (id, attempt) = (&lease.mail.id, lease.attempt);
        let settle = match outcome {
            MailOutcome::Sent => {
                query("DELETE FROM iwant_mail WHERE id = $1 AND attempts = $2", (id, attempt))
            }
            MailOutcome::Delayed { reason, until } => query(
                "UPDATE iwant_mail SET delay = $3, due_at = $4 WHERE id = $1 AND attempts = $2",
                (id, attempt, reason, until),
            ),
            MailOutcome::GivenUp { reason, .. } => query(
                "UPDATE iwant_mail SET failure = $3, delay = NULL WHERE id = $1 AND attempts = $2",
                (id, attempt, reason),
            ),
        };
        let mut tx = self.begin_in_turn().await?;
        if settle.execute(&mut tx).await? == 0 {
            return Ok(false);
        }
        if let MailOutcome::GivenUp { is_address_dead, notice, .. } = outcome {
            let sql = "UPDATE iwant_interests SET check_at = 0 WHERE id = $1 AND status = $2";
            query(sql, (&lease.mail.interest, Status::SentToSeller)).execute(&mut tx).await?;
            if *is_address_dead {
                retire_address(&mut tx, &lease.mail).await?;
            }
            if let Some(notice) = notice {
                enqueue(&mut tx, notice).await?;
            }
        }
        tx.commit().await.map(|()| true)
    }

    async fn queued_mail(&self) -> Result<u64> {
        let count = query("SELECT COUNT(*) FROM iwant_mail WHERE failure IS NULL", ());
        count.one(&self.db).await.map(|(count,)| count)
    }

    async fn unsent_mail(&self, filter: MailFilter<'_>, limit: usize) -> Result<Vec<UnsentMail>> {
        let rows = match filter {
            MailFilter::To(recipient) => query(unsent!("recipient = $2"), (limit, recipient)),
            MailFilter::About(interest) => query(unsent!("interest = $2"), (limit, interest)),
            MailFilter::Delayed => query(unsent!("delay IS NOT NULL"), (limit,)),
            MailFilter::GivenUp => query(unsent!("failure IS NOT NULL"), (limit,)),
        };
        let unsent =
            |(kind, interest, seller, created_at, attempts, delay, failure, can_be_retried)| {
                let (is_given_up, reason) = (Option::is_some(&failure), failure.or(delay));
                UnsentMail {
                    kind,
                    interest,
                    seller,
                    created_at,
                    attempts,
                    reason,
                    is_given_up,
                    can_be_retried,
                }
            };
        Ok(rows.all(&self.db).await?.into_iter().map(unsent).collect())
    }

    async fn retry_failed_mail(&self, now: Timestamp) -> Result<u64> {
        let sql = "UPDATE iwant_mail SET failure = NULL, due_at = $1
                   WHERE failure IS NOT NULL AND LENGTH(sealed) > 0";
        query(sql, (now,)).execute(&self.db).await
    }

    async fn delete_mail_to(&self, recipient: &Digest, about: Option<&str>) -> Result<u64> {
        let sql = "DELETE FROM iwant_mail WHERE recipient = $1 AND ($2 IS NULL OR interest = $2)";
        self.forget(sql, (recipient, about)).await
    }

    async fn purge_mail(&self, before: Timestamp) -> Result<u64> {
        let sql = "DELETE FROM iwant_mail WHERE id IN
                   (SELECT id FROM iwant_mail WHERE created_at < $1 LIMIT $2)";
        self.forget(sql, (before, PURGE_ROWS)).await
    }
}

#[async_trait]
impl LimitStore for SqlStore {
    async fn use_quotas(
        &self,
        quotas: &[Quota],
        mail: &[MailRecord],
        now: Timestamp,
    ) -> Result<Option<usize>> {
        commit_within(self.begin_in_turn().await?, quotas, mail, now).await
    }

    async fn purge_quotas(&self, now: Timestamp) -> Result<u64> {
        let sql = "DELETE FROM iwant_quotas WHERE subject IN
                   (SELECT subject FROM iwant_quotas WHERE expires_at <= $1 LIMIT $2)";
        self.forget(sql, (now, PURGE_ROWS)).await
    }

    async fn block(&self, Block { subject, seller, report, since }: &Block) -> Result<()> {
        let sql = "INSERT INTO iwant_blocks (subject, seller, report, since)
                   VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
        query(sql, (subject, seller, report, since)).execute(&self.db).await.map(drop)
    }

    async fn unblock(&self, subjects: &[Digest]) -> Result<()> {
        let delete = query("DELETE FROM iwant_blocks WHERE subject {in_rows}", ());
        delete.rows(subjects.iter().map(|subject| (subject,))).execute(&self.db).await.map(drop)
    }

    async fn is_blocked(&self, subjects: &[Digest]) -> Result<bool> {
        let found = query("SELECT subject FROM iwant_blocks WHERE subject {in_rows}", ());
        let found = found.rows(subjects.iter().map(|subject| (subject,)));
        Ok(found.optional::<(Digest,)>(&self.db).await?.is_some())
    }

    async fn blocks(&self, limit: usize) -> Result<Vec<Block>> {
        let sql = "SELECT subject, seller, report, since FROM iwant_blocks
                   ORDER BY COALESCE(since, 0) DESC, subject LIMIT $1";
        let block = |(subject, seller, report, since)| Block { subject, seller, report, since };
        Ok(query(sql, (limit,)).all(&self.db).await?.into_iter().map(block).collect())
    }
}
