use async_trait::async_trait;
use iwant_core::Timestamp;
use iwant_store::Result;
use iwant_store::keys::{Key, KeyHash, KeyStore, Role};

use crate::SqlStore;
use crate::db::{Json, query};

type KeyRow = (String, String, Json<Role>, Option<u32>, Option<u32>, Timestamp, Option<Timestamp>);

fn key((agent, name, Json(role), rate, watches, created_at, revoked_at): KeyRow) -> Key {
    let mut key = Key::new(agent, name, role, created_at);
    (key.rate_limit_per_minute, key.max_watches, key.revoked_at) = (rate, watches, revoked_at);
    key
}

#[async_trait]
impl KeyStore for SqlStore {
    async fn create_key(&self, key: &Key, hash: &KeyHash) -> Result<bool> {
        let insert = query(
            "INSERT INTO iwant_keys
                 (agent, name, role, rate_limit_per_minute, max_watches, created_at, revoked_at, hash)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
             ON CONFLICT (name) WHERE revoked_at IS NULL DO NOTHING",
            (
                &key.agent,
                &key.name,
                Json(&key.role),
                key.rate_limit_per_minute,
                key.max_watches,
                key.created_at,
                key.revoked_at,
                hash,
            ),
        );
        Ok(insert.execute(&self.db).await? == 1)
    }

    async fn key_by_hash(&self, hash: &KeyHash) -> Result<Option<Key>> {
        let row = query(
            "SELECT agent, name, role, rate_limit_per_minute, max_watches, created_at, revoked_at
             FROM iwant_keys WHERE hash = $1 AND revoked_at IS NULL",
            (hash,),
        );
        Ok(row.optional(&self.db).await?.map(key))
    }

    async fn keys(&self) -> Result<Vec<Key>> {
        let rows = query(
            "SELECT agent, name, role, rate_limit_per_minute, max_watches, created_at, revoked_at
             FROM iwant_keys ORDER BY created_at, name, agent",
            (),
        );
        Ok(rows.all(&self.db).await?.into_iter().map(key).collect())
    }

    async fn rotate_key(&self, name: &str, hash: &KeyHash) -> Result<bool> {
        let sql = "UPDATE iwant_keys SET hash = $2 WHERE name = $1 AND revoked_at IS NULL";
        Ok(query(sql, (name, hash)).execute(&self.db).await? == 1)
    }

    async fn revoke_key(&self, name: &str, now: Timestamp) -> Result<bool> {
        let mut tx = crate::watches::begin(&self.db).await?;
        let revoke = query(
            "UPDATE iwant_keys SET revoked_at = $2 WHERE name = $1 AND revoked_at IS NULL
             RETURNING agent",
            (name, now),
        );
        let Some((agent,)) = revoke.optional::<(String,)>(&mut tx).await? else { return Ok(false) };
        crate::watches::end_for_agent(&mut tx, &agent, now).await?;
        tx.commit().await.map(|()| true)
    }

    async fn set_key_limits(
        &self,
        name: &str,
        rate_limit_per_minute: Option<u32>,
        max_watches: Option<u32>,
    ) -> Result<bool> {
        let update = query(
            "UPDATE iwant_keys SET rate_limit_per_minute = $2, max_watches = $3
             WHERE name = $1 AND revoked_at IS NULL",
            (name, rate_limit_per_minute, max_watches),
        );
        Ok(update.execute(&self.db).await? == 1)
    }
}
