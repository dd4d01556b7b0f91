use async_trait::async_trait;
use iwant_core::Timestamp;
use iwant_store::Result;
use iwant_store::interests::{INVITATION, SellerRecord, SellerStatus, SellerStore};
use iwant_store::people::{Digest, MailRecord};

use crate::SqlStore;
use crate::db::{Json, Transaction, query};
use crate::people::enqueue;

/// A statement with a seller's columns in its middle.
macro_rules! with_seller {
    ($before:literal, $after:literal) => {
        concat!($before, " id, handle, address, status, sealed, updated_at ", $after)
    };
}

type Row = (String, String, Digest, Json<SellerStatus>, Vec<u8>, Timestamp);

fn record((id, handle, address, Json(status), sealed, updated_at): Row) -> SellerRecord {
    SellerRecord { id, handle, address, status, sealed, updated_at }
}

async fn add(
    tx: &mut Transaction,
    seller: &SellerRecord,
    invitation: &MailRecord,
) -> Result<SellerStatus> {
    let sql = "SELECT status FROM iwant_sellers WHERE id = $1 AND address = $2";
    let known = query(sql, (&seller.id, seller.address)).optional(&mut *tx).await?;
    if let Some((Json(status),)) = known
        && (status != SellerStatus::Invited || status == seller.status)
    {
        return Ok(status);
    }
    let sql = "SELECT address FROM iwant_opt_outs WHERE seller = $1 OR address = $2";
    let refusals: Vec<(Digest,)> = query(sql, (&seller.id, seller.address)).all(&mut *tx).await?;
    let status = if refusals.is_empty() { seller.status } else { SellerStatus::OptedOut };
    let upsert = query(
        with_seller!(
            "INSERT INTO iwant_sellers (",
            ") VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE SET
                 handle = $2, address = $3, status = $4, sealed = $5, updated_at = $6"
        ),
        (
            &seller.id,
            &seller.handle,
            seller.address,
            Json(status),
            &seller.sealed,
            seller.updated_at,
        ),
    );
    upsert.execute(&mut *tx).await?;
    if known.is_none()
        && status != SellerStatus::Reachable
        && !refusals.contains(&(seller.address,))
    {
        enqueue(tx, invitation).await?;
    }
    Ok(status)
}

#[async_trait]
impl SellerStore for SqlStore {
    async fn add_sellers(
        &self,
        sellers: &[(SellerRecord, MailRecord)],
    ) -> Result<Vec<SellerStatus>> {
        let (mut tx, mut statuses) = (self.begin_in_turn().await?, Vec::new());
        for (seller, invitation) in sellers {
            statuses.push(add(&mut tx, seller, invitation).await?);
        }
        tx.commit().await.map(|()| statuses)
    }

    async fn sellers_by_id(&self, ids: &[&str]) -> Result<Vec<SellerRecord>> {
        let sellers = query(with_seller!("SELECT", "FROM iwant_sellers WHERE id {in_rows}"), ());
        let rows = sellers.rows(ids.iter().map(|id| (id,))).all(&self.db).await?;
        Ok(rows.into_iter().map(record).collect())
    }

    async fn seller_by_handle(&self, handle: &str) -> Result<Option<SellerRecord>> {
        let sql = with_seller!("SELECT", "FROM iwant_sellers WHERE handle = $1");
        Ok(query(sql, (handle,)).optional(&self.db).await?.map(record))
    }

    async fn sellers_by_address(&self, address: &Digest) -> Result<Vec<SellerRecord>> {
        let sql = with_seller!("SELECT", "FROM iwant_sellers WHERE address = $1 ORDER BY id");
        Ok(query(sql, (address,)).all(&self.db).await?.into_iter().map(record).collect())
    }

    async fn sellers(&self, after: Option<&str>, limit: usize) -> Result<Vec<SellerRecord>> {
        let sql = with_seller!("SELECT", "FROM iwant_sellers WHERE id > $1 ORDER BY id LIMIT $2");
        let rows = query(sql, (after.unwrap_or_default(), limit)).all(&self.db).await?;
        Ok(rows.into_iter().map(record).collect())
    }

    async fn seller_counts(&self) -> Result<Vec<(SellerStatus, u64)>> {
        let sql = "SELECT status, COUNT(*) FROM iwant_sellers GROUP BY status ORDER BY status";
        let rows = query(sql, ()).all(&self.db).await?;
        Ok(rows.into_iter().map(|(Json(status), count)| (status, count)).collect())
    }

    async fn set_seller_consent(&self, handle: &str, agrees: bool, now: Timestamp) -> Result<bool> {
        let mut tx = self.begin_in_turn().await?;
        let seller = query("SELECT address FROM iwant_sellers WHERE handle = $1", (handle,));
        let Some::<(Digest,)>((address,)) = seller.optional(&mut tx).await? else {
            return Ok(false);
        };
        let (status, remember) = if agrees {
            (SellerStatus::Reachable, "DELETE FROM iwant_opt_outs WHERE address = $1")
        } else {
            let sql = "INSERT INTO iwant_opt_outs (seller, address)
                       SELECT id, address FROM iwant_sellers WHERE address = $1 ON CONFLICT DO NOTHING";
            (SellerStatus::OptedOut, sql)
        };
        let sql = "UPDATE iwant_sellers SET status = $2, updated_at = $3 WHERE address = $1 AND status <> $2";
        query(sql, (address, Json(status), now)).execute(&mut tx).await?;
        query(remember, (address,)).execute(&mut tx).await?;
        tx.commit().await.map(|()| true)
    }

    async fn remove_seller(&self, id: &str) -> Result<Option<SellerRecord>> {
        let mut tx = self.begin_in_turn().await?;
        let sql = with_seller!("DELETE FROM iwant_sellers WHERE id = $1 RETURNING", "");
        let Some(seller) = query(sql, (id,)).optional(&mut tx).await?.map(record) else {
            return Ok(None);
        };
        let sql = "DELETE FROM iwant_mail WHERE recipient = $1 AND kind = $2
                   AND NOT EXISTS (SELECT 1 FROM iwant_sellers WHERE address = $1)";
        query(sql, (seller.address, INVITATION)).execute(&mut tx).await?;
        tx.commit().await?;
        self.db.forget_deleted().await;
        Ok(Some(seller))
    }
}
