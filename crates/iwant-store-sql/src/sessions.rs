use async_trait::async_trait;
use iwant_core::Timestamp;
use iwant_store::Result;
use iwant_store::keys::KeyHash;
use iwant_store::people::Digest;
use iwant_store::sessions::SessionStore;

use crate::SqlStore;
use crate::db::query;

#[async_trait]
impl SessionStore for SqlStore {
    async fn open_session(
        &self,
        id: &Digest,
        key: &KeyHash,
        expires_at: Timestamp,
        now: Timestamp,
    ) -> Result<()> {
        query("DELETE FROM iwant_sessions WHERE expires_at <= $1", (now,))
            .execute(&self.db)
            .await?;
        let sql = "INSERT INTO iwant_sessions (id, key_hash, expires_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        query(sql, (id, key, expires_at)).execute(&self.db).await.map(drop)
    }

    async fn session_keys(&self, id: &Digest, now: Timestamp) -> Result<Vec<(KeyHash, Timestamp)>> {
        let sql =
            "SELECT key_hash, expires_at FROM iwant_sessions WHERE id = $1 AND expires_at > $2";
        query(sql, (id, now)).all(&self.db).await
    }

    async fn close_session(&self, id: &Digest) -> Result<()> {
        query("DELETE FROM iwant_sessions WHERE id = $1", (id,)).execute(&self.db).await.map(drop)
    }
}
