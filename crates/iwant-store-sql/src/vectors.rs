use std::collections::{HashMap, HashSet};

use async_trait::async_trait;
use iwant_store::Result;
use iwant_store::vectors::{Embedded, Purpose, StoredVector, VectorStore};

use crate::SqlStore;
use crate::db::{PURGE_ROWS, Transaction, digest, query};

/// The columns `model` and `purpose`.
fn shelf(model: &str, purpose: Purpose) -> (i64, bool) {
    (digest(model.as_bytes()), purpose == Purpose::Want)
}

fn key_rows(keys: &[u64]) -> impl Iterator<Item = (i64,)> {
    keys.iter().map(|key| (key.cast_signed(),))
}

/// The last position and the model in force, which stay as they are until the commit.
async fn lock(tx: &mut Transaction) -> Result<(u64, Option<String>)> {
    query("SELECT head, model_in_force FROM iwant_meaning {postgres: FOR UPDATE}", ()).one(tx).await
}

#[async_trait]
impl VectorStore for SqlStore {
    async fn model_in_force(&self) -> Result<Option<String>> {
        let row = query("SELECT model_in_force FROM iwant_meaning", ());
        row.one(&self.db).await.map(|(model,)| model)
    }

    async fn set_model_in_force(&self, model: Option<&str>) -> Result<()> {
        let update = query("UPDATE iwant_meaning SET model_in_force = $1", (model,));
        update.execute(&self.db).await.map(drop)
    }

    async fn missing_vectors(
        &self,
        model: &str,
        purpose: Purpose,
        keys: &[u64],
    ) -> Result<Vec<u64>> {
        // The sums keep PostgreSQL from walking all of a model that its statistics take for small.
        let present = query(
            "SELECT text_hash FROM iwant_vectors
             WHERE text_hash {in_rows} AND model + 0 = $1 AND purpose + 0 = $2",
            shelf(model, purpose),
        );
        let present: Vec<(i64,)> = present.rows(key_rows(keys)).all(&self.db).await?;
        let mut seen: HashSet<u64> = present.iter().map(|(key,)| key.cast_unsigned()).collect();
        Ok(keys.iter().copied().filter(|&key| seen.insert(key)).collect())
    }

    async fn put_vectors(
        &self,
        model: &str,
        purpose: Purpose,
        vectors: &[(u64, Vec<u8>)],
    ) -> Result<u64> {
        let mut tx = self.db.begin().await?;
        let (head, _) = lock(&mut tx).await?;
        let insert = query(
            "WITH new (seq, text_hash, vector) AS ({rows})
             INSERT INTO iwant_vectors (model, purpose, seq, text_hash, vector)
             SELECT $1, $2, seq, text_hash, vector FROM new WHERE true ON CONFLICT DO NOTHING",
            shelf(model, purpose),
        );
        let rows = (head + 1..).zip(vectors).map(|(seq, (key, it))| (seq, key.cast_signed(), it));
        let added = insert.rows(rows).execute(&mut tx).await?;
        let advance = query("UPDATE iwant_meaning SET head = head + $1", (vectors.len(),));
        advance.execute(&mut tx).await?;
        tx.commit().await.map(|()| added)
    }

    async fn vectors(
        &self,
        model: &str,
        purpose: Purpose,
        keys: &[u64],
    ) -> Result<Vec<Option<Vec<u8>>>> {
        let found = query(
            "SELECT text_hash, vector FROM iwant_vectors
             WHERE text_hash {in_rows} AND model + 0 = $1 AND purpose + 0 = $2",
            shelf(model, purpose),
        );
        let found: HashMap<i64, Vec<u8>> =
            found.rows(key_rows(keys)).all(&self.db).await?.into_iter().collect();
        Ok(keys.iter().map(|key| found.get(&key.cast_signed()).cloned()).collect())
    }

    async fn vectors_after(
        &self,
        model: &str,
        purpose: Purpose,
        after: u64,
        limit: usize,
    ) -> Result<Vec<StoredVector>> {
        let (model, purpose) = shelf(model, purpose);
        let page = query(
            "SELECT seq, text_hash, vector FROM iwant_vectors
             WHERE model = $1 AND purpose = $2 AND seq > $3 ORDER BY seq LIMIT $4",
            (model, purpose, after, limit),
        );
        let stored = |(position, key, bytes): (u64, i64, Vec<u8>)| StoredVector {
            position,
            key: key.cast_unsigned(),
            bytes,
        };
        Ok(page.all(&self.db).await?.into_iter().map(stored).collect())
    }

    async fn embedded(&self, model: &str) -> Result<Option<Embedded>> {
        let row = query("SELECT store_id, through FROM iwant_embedded WHERE model = $1", (model,));
        Ok(row.optional(&self.db).await?.map(|(store_id, through)| Embedded { store_id, through }))
    }

    async fn advance_embedded(&self, model: &str, embedded: &Embedded) -> Result<bool> {
        let mut tx = self.db.begin().await?;
        if lock(&mut tx).await?.1.as_deref() != Some(model) {
            return Ok(false);
        }
        let upsert = query(
            "INSERT INTO iwant_embedded AS old (model, store_id, through) VALUES ($1, $2, $3)
             ON CONFLICT (model) DO UPDATE SET store_id = $2, through = $3
             WHERE old.store_id <> $2 OR old.through < $3",
            (model, &embedded.store_id, embedded.through),
        );
        let has_advanced = upsert.execute(&mut tx).await? == 1;
        tx.commit().await.map(|()| has_advanced)
    }

    async fn purge_vectors(&self) -> Result<u64> {
        let mut tx = self.db.begin().await?;
        let (_, Some(model)) = lock(&mut tx).await? else { return Ok(0) };
        query("DELETE FROM iwant_embedded WHERE model <> $1", (&model,)).execute(&mut tx).await?;
        // Two ranges of the key, so that it costs nothing when no other model is left.
        let purge = query(
            "DELETE FROM iwant_vectors WHERE (model, purpose, seq) IN (
                 SELECT model, purpose, seq FROM iwant_vectors WHERE model < $1 OR model > $1 LIMIT $2)",
            (digest(model.as_bytes()), PURGE_ROWS),
        );
        let purged = purge.execute(&mut tx).await?;
        tx.commit().await.map(|()| purged)
    }
}
