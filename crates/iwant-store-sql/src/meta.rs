use async_trait::async_trait;
use iwant_store::Result;
use iwant_store::meta::{MetaStore, RarityStore};

use crate::SqlStore;
use crate::db::query;

const SNAPSHOTS_KEPT: u64 = 3;

#[async_trait]
impl MetaStore for SqlStore {
    async fn value(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let row = query("SELECT value FROM iwant_values WHERE name = $1", (name,));
        Ok(row.optional(&self.db).await?.map(|(value,)| value))
    }

    async fn swap_value(&self, name: &str, expected: Option<&[u8]>, new: &[u8]) -> Result<bool> {
        let swap = match expected {
            None => query(
                "INSERT INTO iwant_values (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                (name, new),
            ),
            Some(expected) => query(
                "UPDATE iwant_values SET value = $2 WHERE name = $1 AND value = $3",
                (name, new, expected),
            ),
        };
        Ok(swap.execute(&self.db).await? == 1)
    }
}

#[async_trait]
impl RarityStore for SqlStore {
    async fn rarity_version(&self) -> Result<u64> {
        let newest = query("SELECT COALESCE(MAX(version), 0) FROM iwant_rarity", ());
        newest.one(&self.db).await.map(|(version,)| version)
    }

    async fn rarity(&self, version: u64) -> Result<Option<Vec<u8>>> {
        let row = query("SELECT snapshot FROM iwant_rarity WHERE version = $1", (version,));
        Ok(row.optional(&self.db).await?.map(|(snapshot,)| snapshot))
    }

    async fn publish_rarity(&self, version: u64, snapshot: &[u8]) -> Result<bool> {
        let mut tx = self.db.begin().await?;
        let insert = query(
            "INSERT INTO iwant_rarity (version, snapshot) SELECT $1, $2
             WHERE $1 = (SELECT COALESCE(MAX(version), 0) + 1 FROM iwant_rarity)
             ON CONFLICT DO NOTHING",
            (version, snapshot),
        );
        if insert.execute(&mut tx).await? == 0 {
            return Ok(false);
        }
        let outdated = version.saturating_sub(SNAPSHOTS_KEPT);
        query("DELETE FROM iwant_rarity WHERE version <= $1", (outdated,)).execute(&mut tx).await?;
        tx.commit().await.map(|()| true)
    }
}
