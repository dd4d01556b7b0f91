use async_trait::async_trait;
use iwant_core::{MatchResponse, Outcome, OutcomeEvent, Timestamp, Want, WantId, WantStatus};
use iwant_store::reports::{Insight, meets_demand};
use iwant_store::wants::{StoredWant, WantCutoffs, WantStore, Written};
use iwant_store::{Owner, Result};

use crate::db::{Json, PURGE_ROWS, query};
use crate::reports::note_want;
use crate::want_rows::{claim_token, end_user, insert_want, with_status};
use crate::{SqlStore, hooks, watches};

const CREATE_WANT: &str = "create_want";

type WantRow = (Json<Want>, WantStatus, Timestamp, Option<Json<MatchResponse>>);

fn stored((body, status, updated_at, matches): WantRow) -> StoredWant {
    let matches = matches.map(|Json(matches)| matches);
    StoredWant { want: with_status(body, status, updated_at), matches }
}

#[async_trait]
impl WantStore for SqlStore {
    async fn create_want(
        &self,
        owner: &Owner,
        StoredWant { want, matches }: &StoredWant,
        insight: &Insight,
        token: Option<&str>,
    ) -> Result<Written<StoredWant>> {
        // A second round is needed only if the token's first Want is deleted in between.
        loop {
            if let Some(token) = token
                && let Some(first) = self.want_by_token(owner, token).await?
            {
                return Ok(Written::Replayed(first));
            }
            let mut tx = self.db.begin().await?;
            insert_want(&mut tx, owner, want, matches.as_ref()).await?;
            let found = matches.as_ref().map_or(&[][..], |page| &page.matches);
            note_want(&mut tx, owner, want, insight, found).await?;
            if !found.iter().any(meets_demand) {
                hooks::queue_unmet(&mut tx, want).await?;
            }
            if let Some(token) = token
                && !claim_token(&mut tx, owner, CREATE_WANT, token, want).await?
            {
                continue;
            }
            return tx.commit().await.map(|()| Written::Created);
        }
    }

    async fn want_by_token(&self, owner: &Owner, token: &str) -> Result<Option<StoredWant>> {
        let row = query(
            "SELECT body, status, updated_at, matches FROM iwant_wants WHERE id =
                 (SELECT want_id FROM iwant_tokens
                  WHERE agent = $1 AND end_user = $2 AND operation = $3 AND token = $4)",
            (&owner.agent, end_user(owner), CREATE_WANT, token),
        );
        Ok(row.optional(&self.db).await?.map(stored))
    }

    async fn want(&self, owner: &Owner, id: WantId) -> Result<Option<StoredWant>> {
        let row = query(
            "SELECT body, status, updated_at, matches FROM iwant_wants
             WHERE id = $1 AND agent = $2 AND end_user = $3",
            (id, &owner.agent, end_user(owner)),
        );
        Ok(row.optional(&self.db).await?.map(stored))
    }

    async fn wants(
        &self,
        owner: &Owner,
        behind: Option<(Timestamp, WantId)>,
        limit: usize,
    ) -> Result<Vec<Want>> {
        let (created_at, id) =
            behind.unwrap_or((Timestamp::MAX, WantId::from_random_bytes([0; 16])));
        let rows = query(
            "SELECT body, status, updated_at FROM iwant_wants
             WHERE agent = $1 AND end_user = $2 AND (created_at, id) < ($3, $4)
             ORDER BY created_at DESC, id DESC LIMIT $5",
            (&owner.agent, end_user(owner), created_at, id, limit),
        );
        let want = |(body, status, updated_at)| with_status(body, status, updated_at);
        Ok(rows.all(&self.db).await?.into_iter().map(want).collect())
    }

    async fn delete_want(&self, owner: &Owner, id: WantId) -> Result<bool> {
        let owned = (id, &owner.agent, end_user(owner));
        let mut tx = watches::begin(&self.db).await?;
        let want = "DELETE FROM iwant_wants WHERE id = $1 AND agent = $2 AND end_user = $3";
        let existed = query(want, owned).execute(&mut tx).await? == 1;
        let outcomes =
            "DELETE FROM iwant_outcomes WHERE want_id = $1 AND agent = $2 AND end_user = $3";
        query(outcomes, owned).execute(&mut tx).await?;
        tx.commit().await?;
        if existed {
            self.db.forget_deleted().await;
        }
        Ok(existed)
    }

    async fn delete_owner(&self, owner: &Owner) -> Result<u64> {
        let owner = (&owner.agent, end_user(owner));
        let mut tx = watches::begin(&self.db).await?;
        let wants = "DELETE FROM iwant_wants WHERE agent = $1 AND end_user = $2";
        let deleted = query(wants, owner).execute(&mut tx).await?;
        let outcomes = "DELETE FROM iwant_outcomes WHERE agent = $1 AND end_user = $2";
        query(outcomes, owner).execute(&mut tx).await?;
        tx.commit().await?;
        self.db.forget_deleted().await;
        Ok(deleted)
    }

    async fn record_outcome(
        &self,
        owner: &Owner,
        outcome: &Outcome,
        now: Timestamp,
    ) -> Result<bool> {
        let is_purchase = outcome.event == OutcomeEvent::Purchased;
        let mut tx =
            if is_purchase { watches::begin(&self.db).await } else { self.db.begin().await }?;
        let owned = query(
            "SELECT 1 FROM iwant_wants WHERE id = $1 AND agent = $2 AND end_user = $3
             {postgres: FOR NO KEY UPDATE}",
            (outcome.want_id, &owner.agent, end_user(owner)),
        );
        if owned.optional::<(i64,)>(&mut tx).await?.is_none() {
            return Ok(false);
        }
        let shown = query(
            "SELECT source, source_id FROM iwant_shown WHERE want_id = $1 AND match_id = $2",
            (outcome.want_id, &outcome.match_id),
        );
        let (source, source_id) = shown.optional::<(String, String)>(&mut tx).await?.unzip();
        let insert = query(
            "INSERT INTO iwant_outcomes
                 (want_id, match_id, event, agent, end_user, origin_agent, source, source_id,
                  value_cents, metadata, occurred_at, recorded_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT DO NOTHING",
            (
                outcome.want_id,
                &outcome.match_id,
                outcome.event.as_str(),
                &owner.agent,
                end_user(owner),
                &outcome.agent_id,
                source,
                source_id,
                outcome.value_cents,
                outcome.metadata.as_ref().map(Json),
                outcome.timestamp.unwrap_or(now),
                now,
            ),
        );
        if insert.execute(&mut tx).await? == 1 && is_purchase {
            let fulfil = query(
                "UPDATE iwant_wants SET status = $2, updated_at = $3 WHERE id = $1 AND status <> $2",
                (outcome.want_id, WantStatus::Fulfilled, now),
            );
            fulfil.execute(&mut tx).await?;
            watches::end_for_purchase(&mut tx, outcome.want_id, now).await?;
        }
        tx.commit().await.map(|()| true)
    }

    async fn purge_wants(&self, cutoffs: WantCutoffs) -> Result<u64> {
        let wants = "DELETE FROM iwant_wants WHERE id IN
                         (SELECT id FROM iwant_wants WHERE expires_at < $1 LIMIT $2)";
        let outcomes = "DELETE FROM iwant_outcomes WHERE (want_id, match_id, event) IN
                            (SELECT want_id, match_id, event FROM iwant_outcomes
                             WHERE recorded_at < $1 LIMIT $2)";
        let tokens = "DELETE FROM iwant_tokens WHERE want_id IN
                          (SELECT want_id FROM iwant_tokens WHERE created_at < $1 LIMIT $2)";
        let mut purged = 0;
        for (purge, cutoff) in
            [(wants, cutoffs.wants), (outcomes, cutoffs.outcomes), (tokens, cutoffs.tokens)]
        {
            purged += query(purge, (cutoff, PURGE_ROWS)).execute(&self.db).await?;
        }
        Ok(purged)
    }
}
