use async_trait::async_trait;
use iwant_core::Timestamp;
use iwant_store::Result;
use iwant_store::interests::{Digest, FailedMail, LeasedMail, MailOutcome, MailRecord, MailStore};

use crate::SqlStore;
use crate::db::{Transaction, query};

type Row = (String, String, Digest, Option<String>, Vec<u8>, Timestamp, u32);

fn leased((id, kind, recipient, interest, sealed, created_at, attempt): Row) -> LeasedMail {
    LeasedMail { mail: MailRecord { id, kind, recipient, interest, sealed, created_at }, attempt }
}

/// Puts a mail at the end of the line. The transaction must be [in turn](SqlStore::begin_in_turn).
pub(super) async fn enqueue(tx: &mut Transaction, mail: &MailRecord) -> Result<()> {
    let insert = query(
        "INSERT INTO iwant_mail
             (id, place, kind, recipient, interest, sealed, created_at, due_at, attempts)
         VALUES ($1, (SELECT COALESCE(MAX(place), 0) + 1 FROM iwant_mail), $2, $3, $4, $5, $6, $6, 0)",
        (&mail.id, &mail.kind, mail.recipient, &mail.interest, &mail.sealed, mail.created_at),
    );
    insert.execute(tx).await.map(drop)
}

#[async_trait]
impl MailStore for SqlStore {
    async fn lease_mail(
        &self,
        now: Timestamp,
        until: Timestamp,
        limit: usize,
    ) -> Result<Vec<LeasedMail>> {
        // Reading first keeps an idle worker off the write lock. Mail about an interest goes
        // first, so that a batch of invitations keeps nobody waiting for a code.
        let first_in_line = query(
            "SELECT id FROM iwant_mail AS mail
             WHERE failure IS NULL AND due_at <= $1 AND NOT EXISTS (
                 SELECT 1 FROM iwant_mail AS earlier
                 WHERE earlier.recipient = mail.recipient AND earlier.place < mail.place
                     AND earlier.failure IS NULL)
             ORDER BY interest IS NULL, place LIMIT $2",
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
             RETURNING id, kind, recipient, interest, sealed, created_at, attempts",
            (now, until),
        );
        let rows = lease.rows(due).all(&mut tx).await?;
        tx.commit().await?;
        Ok(rows.into_iter().map(leased).collect())
    }

    async fn settle_mail(&self, lease: &LeasedMail, outcome: &MailOutcome) -> Result<bool> {
        let (id, attempt) = (&lease.mail.id, lease.attempt);
        let settle = match outcome {
            MailOutcome::Sent => {
                query("DELETE FROM iwant_mail WHERE id = $1 AND attempts = $2", (id, attempt))
            }
            MailOutcome::RetryAt(due_at) => query(
                "UPDATE iwant_mail SET due_at = $3 WHERE id = $1 AND attempts = $2",
                (id, attempt, due_at),
            ),
            MailOutcome::Failed(reason) => query(
                "UPDATE iwant_mail SET failure = $3 WHERE id = $1 AND attempts = $2",
                (id, attempt, reason),
            ),
        };
        Ok(settle.execute(&self.db).await? == 1)
    }

    async fn queued_mail(&self) -> Result<u64> {
        let count = query("SELECT COUNT(*) FROM iwant_mail WHERE failure IS NULL", ());
        count.one(&self.db).await.map(|(count,)| count)
    }

    async fn failed_mail(&self, limit: usize) -> Result<Vec<FailedMail>> {
        let rows = query(
            "SELECT kind, interest, (SELECT MIN(id) FROM iwant_sellers WHERE address = recipient),
                 created_at, attempts, failure
             FROM iwant_mail WHERE failure IS NOT NULL ORDER BY place DESC LIMIT $1",
            (limit,),
        );
        let failed = |(kind, interest, seller, created_at, attempts, reason)| FailedMail {
            kind,
            interest,
            seller,
            created_at,
            attempts,
            reason,
        };
        Ok(rows.all(&self.db).await?.into_iter().map(failed).collect())
    }

    async fn retry_failed_mail(&self, now: Timestamp) -> Result<u64> {
        let sql = "UPDATE iwant_mail SET failure = NULL, due_at = $1 WHERE failure IS NOT NULL";
        query(sql, (now,)).execute(&self.db).await
    }

    async fn mail_to(&self, recipient: &Digest) -> Result<Vec<MailRecord>> {
        let rows = query(
            "SELECT id, kind, recipient, interest, sealed, created_at, attempts
             FROM iwant_mail WHERE recipient = $1 ORDER BY place",
            (recipient,),
        );
        Ok(rows.all(&self.db).await?.into_iter().map(|row| leased(row).mail).collect())
    }

    async fn delete_mail_to(&self, recipient: &Digest) -> Result<u64> {
        let delete = query("DELETE FROM iwant_mail WHERE recipient = $1", (recipient,));
        let deleted = delete.execute(&self.db).await?;
        self.db.forget_deleted().await;
        Ok(deleted)
    }
}
