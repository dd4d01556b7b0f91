//! Interests, with their limits and a forwarder's codes.

mod mail;
mod sellers;

use async_trait::async_trait;
use iwant_core::Timestamp;
use iwant_store::Result;
use iwant_store::interests::{
    Digest, InterestRecord, InterestStore, MailRecord, Phase, Quota, Saved,
};

use crate::SqlStore;
use crate::db::{Json, PURGE_ROWS, Transaction, query};

/// A statement with an interest's columns in its middle.
macro_rules! with_columns {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            " id, version, phase, status, offer, seller, buyer, check_at, reported_at, sealed ",
            $after
        )
    };
}

type Row = (
    String,
    u64,
    Json<Phase>,
    String,
    Digest,
    String,
    Option<Digest>,
    Timestamp,
    Option<Timestamp>,
    Vec<u8>,
);

fn record(row: Row) -> InterestRecord {
    let (id, version, Json(phase), status, offer, seller, buyer, check_at, reported_at, sealed) =
        row;
    InterestRecord {
        id,
        version,
        phase,
        status,
        offer,
        seller,
        buyer,
        check_at,
        reported_at,
        sealed,
    }
}

fn row(interest: &InterestRecord) -> Row {
    let InterestRecord {
        id,
        version,
        phase,
        status,
        offer,
        seller,
        buyer,
        check_at,
        reported_at,
        sealed,
    } = interest.clone();
    (id, version, Json(phase), status, offer, seller, buyer, check_at, reported_at, sealed)
}

impl SqlStore {
    /// These writes come at the pace of people, so one lock serves them all. It makes limits
    /// exact, and gives mail its place in the order of commits.
    async fn begin_in_turn(&self) -> Result<Transaction> {
        let mut tx = self.db.begin().await?;
        tx.lock("interests").await?;
        Ok(tx)
    }
}

/// Counts the quotas, queues the mail and commits, or rolls everything back.
async fn commit_within(
    mut tx: Transaction,
    quotas: &[Quota],
    mail: &[MailRecord],
    now: Timestamp,
) -> Result<Saved> {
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
            return Ok(Saved::OverQuota(position));
        }
    }
    for mail in mail {
        mail::enqueue(&mut tx, mail).await?;
    }
    tx.commit().await.map(|()| Saved::Done)
}

#[async_trait]
impl InterestStore for SqlStore {
    async fn create_interest(&self, interest: &InterestRecord) -> Result<()> {
        let sql = with_columns!(
            "INSERT INTO iwant_interests (",
            ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"
        );
        query(sql, row(interest)).execute(&self.db).await.map(drop)
    }

    async fn interest(&self, id: &str) -> Result<Option<InterestRecord>> {
        let sql = with_columns!("SELECT", "FROM iwant_interests WHERE id = $1");
        Ok(query(sql, (id,)).optional(&self.db).await?.map(record))
    }

    async fn update_interest(
        &self,
        interest: &InterestRecord,
        quotas: &[Quota],
        mail: &[MailRecord],
        now: Timestamp,
    ) -> Result<Saved> {
        let mut tx = self.begin_in_turn().await?;
        let sql = "SELECT phase FROM iwant_interests WHERE id = $1 AND version + 1 = $2";
        let before = query(sql, (&interest.id, interest.version)).optional(&mut tx).await?;
        let Some((Json::<Phase>(before),)) = before else { return Ok(Saved::Stale) };
        match interest.phase {
            Phase::Sent => {
                let other = query(
                    "SELECT id FROM iwant_interests
                     WHERE buyer = $1 AND offer = $2 AND phase = $3 AND id <> $4",
                    (interest.buyer, interest.offer, Json(Phase::Sent), &interest.id),
                );
                if other.optional::<(String,)>(&mut tx).await?.is_some() {
                    return Ok(Saved::Duplicate);
                }
            }
            Phase::Ended if before != Phase::Ended => {
                let sql = "DELETE FROM iwant_mail WHERE interest = $1";
                query(sql, (&interest.id,)).execute(&mut tx).await?;
            }
            Phase::Unconfirmed | Phase::Ended => {}
        }
        let sql = "UPDATE iwant_interests SET version = $2, phase = $3, status = $4, offer = $5,
                       seller = $6, buyer = $7, check_at = $8, reported_at = $9, sealed = $10
                   WHERE id = $1";
        query(sql, row(interest)).execute(&mut tx).await?;
        commit_within(tx, quotas, mail, now).await
    }

    async fn take_due_interests(
        &self,
        now: Timestamp,
        again_at: Timestamp,
        limit: usize,
    ) -> Result<Vec<InterestRecord>> {
        // Reading first keeps an idle worker off the write lock.
        let sql = "SELECT id FROM iwant_interests WHERE check_at <= $1 ORDER BY check_at LIMIT $2";
        let due: Vec<(String,)> = query(sql, (now, limit)).all(&self.db).await?;
        if due.is_empty() {
            return Ok(Vec::new());
        }
        let mut tx = self.begin_in_turn().await?;
        let sql = with_columns!(
            "UPDATE iwant_interests SET check_at = $2 WHERE check_at <= $1 AND id {in_rows} RETURNING",
            ""
        );
        let taken = query(sql, (now, again_at)).rows(due).all(&mut tx).await?;
        tx.commit().await?;
        Ok(taken.into_iter().map(record).collect())
    }

    async fn interests_of_buyer(&self, buyer: &Digest) -> Result<Vec<InterestRecord>> {
        let sql = with_columns!("SELECT", "FROM iwant_interests WHERE buyer = $1 ORDER BY id");
        Ok(query(sql, (buyer,)).all(&self.db).await?.into_iter().map(record).collect())
    }

    async fn interests_of_seller(&self, seller: &str) -> Result<Vec<InterestRecord>> {
        let sql = with_columns!("SELECT", "FROM iwant_interests WHERE seller = $1 ORDER BY id");
        Ok(query(sql, (seller,)).all(&self.db).await?.into_iter().map(record).collect())
    }

    async fn reported_interests(&self, limit: usize) -> Result<Vec<InterestRecord>> {
        let sql = with_columns!(
            "SELECT",
            "FROM iwant_interests WHERE reported_at IS NOT NULL ORDER BY reported_at DESC LIMIT $1"
        );
        Ok(query(sql, (limit,)).all(&self.db).await?.into_iter().map(record).collect())
    }

    async fn interest_counts(&self) -> Result<Vec<(String, u64)>> {
        let sql = "SELECT status, COUNT(*) FROM iwant_interests GROUP BY status ORDER BY status";
        query(sql, ()).all(&self.db).await
    }

    async fn delete_interests(&self, ids: &[&str]) -> Result<u64> {
        let mut tx = self.begin_in_turn().await?;
        let delete = query("DELETE FROM iwant_interests WHERE id {in_rows}", ());
        let deleted = delete.rows(ids.iter().map(|id| (id,))).execute(&mut tx).await?;
        tx.commit().await?;
        self.db.forget_deleted().await;
        Ok(deleted)
    }

    async fn use_quotas(
        &self,
        quotas: &[Quota],
        mail: &[MailRecord],
        now: Timestamp,
    ) -> Result<Saved> {
        commit_within(self.begin_in_turn().await?, quotas, mail, now).await
    }

    async fn set_blocked(&self, subject: &Digest, is_blocked: bool) -> Result<()> {
        let sql = if is_blocked {
            "INSERT INTO iwant_blocks (subject) VALUES ($1) ON CONFLICT DO NOTHING"
        } else {
            "DELETE FROM iwant_blocks WHERE subject = $1"
        };
        query(sql, (subject,)).execute(&self.db).await.map(drop)
    }

    async fn is_blocked(&self, subject: &Digest) -> Result<bool> {
        let found = query("SELECT subject FROM iwant_blocks WHERE subject = $1", (subject,));
        Ok(found.optional::<(Digest,)>(&self.db).await?.is_some())
    }

    async fn create_forward(&self, id: &str, sealed: &[u8], expires_at: Timestamp) -> Result<()> {
        let sql = "INSERT INTO iwant_forwards (id, sealed, expires_at) VALUES ($1, $2, $3)";
        query(sql, (id, sealed, expires_at)).execute(&self.db).await.map(drop)
    }

    async fn forward(&self, id: &str, now: Timestamp) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT sealed FROM iwant_forwards WHERE id = $1 AND expires_at > $2";
        Ok(query(sql, (id, now)).optional(&self.db).await?.map(|(sealed,)| sealed))
    }

    async fn purge_lapsed(&self, now: Timestamp, mail_before: Timestamp) -> Result<u64> {
        let purges = [
            (
                "DELETE FROM iwant_quotas WHERE subject IN
                  (SELECT subject FROM iwant_quotas WHERE expires_at <= $1 LIMIT $2)",
                now,
            ),
            (
                "DELETE FROM iwant_forwards WHERE id IN
                  (SELECT id FROM iwant_forwards WHERE expires_at <= $1 LIMIT $2)",
                now,
            ),
            (
                "DELETE FROM iwant_mail WHERE id IN
                  (SELECT id FROM iwant_mail WHERE created_at < $1 LIMIT $2)",
                mail_before,
            ),
        ];
        let (mut tx, mut purged) = (self.begin_in_turn().await?, 0);
        for (sql, cutoff) in purges {
            purged += query(sql, (cutoff, PURGE_ROWS)).execute(&mut tx).await?;
        }
        tx.commit().await?;
        if purged > 0 {
            self.db.forget_deleted().await;
        }
        Ok(purged)
    }
}
