use async_trait::async_trait;
use iwant_core::Timestamp;
use iwant_store::Result;
use iwant_store::keys::{Grant, Key, KeyHash, KeyStore, Role};

use crate::SqlStore;
use crate::db::{Json, Query, Target, Transaction, failed, query};
use crate::{key_lease, watches};

macro_rules! select_keys {
    ($rest:literal) => {
        concat!(
            "SELECT agent, name, role, rate_limit_per_minute, max_watches, max_total_watches,
                    sees_demand, is_approved, created_at, revoked_at FROM iwant_keys ",
            $rest
        )
    };
}

type Limit = Option<u32>;
type KeyRow =
    (String, String, Json<Role>, Limit, Limit, Limit, bool, bool, Timestamp, Option<Timestamp>);

fn key(row: KeyRow) -> Key {
    let (agent, name, Json(role), rate, watches, total, sees, approved, created_at, revoked_at) =
        row;
    let mut key = Key::new(agent, name, role, created_at);
    (key.rate_limit_per_minute, key.max_watches, key.max_total_watches) = (rate, watches, total);
    (key.sees_demand, key.is_approved, key.revoked_at) = (sees, approved, revoked_at);
    key
}

/// The keys of a store that were rotated or revoked, which a restore must not undo.
pub(crate) struct Withdrawals(Vec<(String, KeyHash, u64, Option<Timestamp>)>);

impl Withdrawals {
    pub(crate) async fn read<'a>(target: impl Into<Target<'a>>) -> Result<Self> {
        let withdrawn = "SELECT agent, hash, rotations, revoked_at FROM iwant_keys
                         WHERE rotations > 0 OR revoked_at IS NOT NULL";
        query(withdrawn, ()).all(target).await.map(Self)
    }

    /// Makes those that are later than what this store has.
    pub(crate) async fn repeat(self, tx: &mut Transaction) -> Result<()> {
        for (agent, hash, rotations, revoked_at) in self.0 {
            let rotate = query(
                "UPDATE iwant_keys SET hash = $2, rotations = $3 WHERE agent = $1 AND rotations < $3",
                (&agent, hash, rotations),
            );
            rotate.execute(&mut *tx).await?;
            if let Some(revoked_at) = revoked_at {
                revoke(tx, &agent, revoked_at).await?;
            }
        }
        Ok(())
    }
}

async fn revoke(tx: &mut Transaction, agent: &str, now: Timestamp) -> Result<()> {
    let revoke = "UPDATE iwant_keys SET revoked_at = $2 WHERE agent = $1 AND revoked_at IS NULL";
    query(revoke, (agent, now)).execute(&mut *tx).await?;
    watches::end_for_agent(tx, agent, now).await
}

impl SqlStore {
    /// Returns whether there was such a key.
    async fn change_key(&self, update: Query) -> Result<bool> {
        let changed = update.execute(&self.db).await?;
        key_lease::outlast().await;
        Ok(changed == 1)
    }
}

#[async_trait]
impl KeyStore for SqlStore {
    async fn create_key(&self, key: &Key, hash: &KeyHash) -> Result<bool> {
        let insert = query(
            "INSERT INTO iwant_keys
                 (agent, name, role, rate_limit_per_minute, max_watches, max_total_watches,
                  created_at, revoked_at, hash, sees_demand, is_approved)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
             ON CONFLICT (name) WHERE revoked_at IS NULL DO NOTHING",
            (
                &key.agent,
                &key.name,
                Json(&key.role),
                key.rate_limit_per_minute,
                key.max_watches,
                key.max_total_watches,
                key.created_at,
                key.revoked_at,
                hash,
                key.sees_demand,
                key.is_approved,
            ),
        );
        Ok(insert.execute(&self.db).await? == 1)
    }

    async fn key_by_hash(&self, hash: &KeyHash) -> Result<Option<Key>> {
        let read = async {
            let row = query(select_keys!("WHERE hash = $1 AND revoked_at IS NULL"), (hash,));
            Ok(row.optional(&self.db).await?.map(key))
        };
        self.key_lease.get_or_read(hash, read).await
    }

    async fn keys(&self) -> Result<Vec<Key>> {
        let rows = query(select_keys!("ORDER BY created_at, name, agent"), ());
        Ok(rows.all(&self.db).await?.into_iter().map(key).collect())
    }

    async fn rotate_key(&self, name: &str, hash: &KeyHash) -> Result<bool> {
        let sql = "UPDATE iwant_keys SET hash = $2, rotations = rotations + 1
                   WHERE name = $1 AND revoked_at IS NULL";
        self.change_key(query(sql, (name, hash))).await
    }

    async fn revoke_key(&self, name: &str, now: Timestamp) -> Result<bool> {
        let mut tx = watches::begin(&self.db).await?;
        let key =
            query("SELECT agent FROM iwant_keys WHERE name = $1 AND revoked_at IS NULL", (name,));
        let Some((agent,)) = key.optional::<(String,)>(&mut tx).await? else { return Ok(false) };
        revoke(&mut tx, &agent, now).await?;
        tx.commit().await?;
        key_lease::outlast().await;
        Ok(true)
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
        self.change_key(update).await
    }

    async fn set_key_total_watches(&self, name: &str, limit: Option<u32>) -> Result<bool> {
        let sql =
            "UPDATE iwant_keys SET max_total_watches = $2 WHERE name = $1 AND revoked_at IS NULL";
        self.change_key(query(sql, (name, limit))).await
    }

    async fn set_key_grant(&self, name: &str, grant: Grant, is_given: bool) -> Result<bool> {
        let sql = match grant {
            Grant::SeesDemand => {
                "UPDATE iwant_keys SET sees_demand = $2 WHERE name = $1 AND revoked_at IS NULL"
            }
            Grant::Approved => {
                "UPDATE iwant_keys SET is_approved = $2 WHERE name = $1 AND revoked_at IS NULL"
            }
            other => return Err(failed(format!("no column holds the grant {other:?}"))),
        };
        self.change_key(query(sql, (name, is_given))).await
    }
}
