//! Interests, and a forwarder's codes.

mod sellers;

use async_trait::async_trait;
use iwant_core::Timestamp;
use iwant_core::interest::Status;
use iwant_store::Result;
use iwant_store::interests::{InterestRecord, InterestStore, Saved};
use iwant_store::people::{Digest, MailRecord, Quota};

use crate::SqlStore;
use crate::db::{PURGE_ROWS, query};
use crate::people::commit_within;

/// A statement with an interest's columns in its middle.
macro_rules! with_columns {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            " id, version, status, offer, seller, buyer, check_at, reported_at, sealed ",
            $after
        )
    };
}

type Row =
    (String, u64, Status, Digest, String, Option<Digest>, Timestamp, Option<Timestamp>, Vec<u8>);

fn record(row: Row) -> InterestRecord {
    let (id, version, status, offer, seller, buyer, check_at, reported_at, sealed) = row;
    InterestRecord { id, version, status, offer, seller, buyer, check_at, reported_at, sealed }
}

fn row(interest: &InterestRecord) -> Row {
    let InterestRecord { id, version, status, offer, seller, buyer, check_at, reported_at, sealed } =
        interest.clone();
    (id, version, status, offer, seller, buyer, check_at, reported_at, sealed)
}

#[async_trait]
impl InterestStore for SqlStore {
    async fn create_interest(&self, interest: &InterestRecord) -> Result<()> {
        let sql = with_columns!(
            "INSERT INTO iwant_interests (",
            ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)"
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
        let sql = "SELECT status FROM iwant_interests WHERE id = $1 AND version + 1 = $2";
        let before = query(sql, (&interest.id, interest.version)).optional(&mut tx).await?;
        let Some::<(Status,)>((before,)) = before else { return Ok(Saved::Stale) };
        if interest.status == Status::SentToSeller {
            let other = query(
                "SELECT id FROM iwant_interests
                 WHERE buyer = $1 AND offer = $2 AND status = $3 AND id <> $4",
                (interest.buyer, interest.offer, interest.status, &interest.id),
            );
            if other.optional::<(String,)>(&mut tx).await?.is_some() {
                return Ok(Saved::Duplicate);
            }
        }
        if interest.status.is_final() && !before.is_final() {
            let waiting = "DELETE FROM iwant_mail WHERE interest = $1 AND failure IS NULL";
            query(waiting, (&interest.id,)).execute(&mut tx).await?;
            let given_up = "UPDATE iwant_mail SET sealed = $2 WHERE interest = $1";
            query(given_up, (&interest.id, Vec::<u8>::new())).execute(&mut tx).await?;
            crate::hooks::queue_ended(&mut tx, &interest.id, now).await?;
        }
        let sql = "UPDATE iwant_interests SET version = $2, status = $3, offer = $4, seller = $5,
                       buyer = $6, check_at = $7, reported_at = $8, sealed = $9
                   WHERE id = $1";
        query(sql, row(interest)).execute(&mut tx).await?;
        Ok(commit_within(tx, quotas, mail, now).await?.map_or(Saved::Done, Saved::OverQuota))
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

    async fn interest_counts(&self) -> Result<Vec<(Status, u64)>> {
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

    async fn create_forward(&self, id: &str, sealed: &[u8], expires_at: Timestamp) -> Result<()> {
        let sql = "INSERT INTO iwant_forwards (id, sealed, expires_at) VALUES ($1, $2, $3)";
        query(sql, (id, sealed, expires_at)).execute(&self.db).await.map(drop)
    }

    async fn forward(&self, id: &str, now: Timestamp) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT sealed FROM iwant_forwards WHERE id = $1 AND expires_at > $2";
        Ok(query(sql, (id, now)).optional(&self.db).await?.map(|(sealed,)| sealed))
    }

    async fn purge_forwards(&self, now: Timestamp) -> Result<u64> {
        let sql = "DELETE FROM iwant_forwards WHERE id IN
                   (SELECT id FROM iwant_forwards WHERE expires_at <= $1 LIMIT $2)";
        self.forget(sql, (now, PURGE_ROWS)).await
    }
}
