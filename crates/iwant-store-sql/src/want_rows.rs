//! The rows of a Want, which stored Wants and watches share.

use iwant_core::{MatchResponse, Timestamp, Want, WantStatus};
use iwant_store::{Owner, Result};

use crate::db::{Json, Transaction, query};

/// The `end_user` column. It is empty rather than null, so that it can be part of a key.
pub(crate) fn end_user(owner: &Owner) -> &str {
    owner.user.as_deref().unwrap_or_default()
}

pub(crate) fn owner(agent: String, end_user: String) -> Owner {
    Owner { agent, user: Some(end_user).filter(|user| !user.is_empty()) }
}

/// A Want's status is kept beside its body, which is seldom written.
pub(crate) fn with_status(Json(mut want): Json<Want>, status: WantStatus, at: Timestamp) -> Want {
    (want.status, want.updated_at) = (status, at);
    want
}

pub(crate) async fn insert_want(
    tx: &mut Transaction,
    owner: &Owner,
    want: &Want,
    matches: Option<&MatchResponse>,
) -> Result<()> {
    let insert = query(
        "INSERT INTO iwant_wants
             (id, agent, end_user, status, created_at, updated_at, expires_at, match_count, body, matches)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        (
            want.id,
            &owner.agent,
            end_user(owner),
            want.status,
            want.created_at,
            want.updated_at,
            want.expires_at,
            matches.map(|page| page.matches.len()),
            Json(want),
            matches.map(Json),
        ),
    );
    insert.execute(&mut *tx).await?;
    let Some(page) = matches else { return Ok(()) };
    let shown = page.matches.iter().chain(page.near_misses.iter().map(|miss| &miss.listing));
    let insert = query(
        "INSERT INTO iwant_shown (want_id, match_id, source, source_id, copied_at) {rows}
         ON CONFLICT DO NOTHING",
        (),
    )
    .rows(
        shown.map(|shown| (want.id, &shown.id, &shown.source, &shown.source_id, want.created_at)),
    );
    insert.execute(tx).await.map(drop)
}

/// Ties a token to a Want that this transaction has inserted. Returns `false` if it is taken; a
/// transaction that is taking it at the same time is waited for.
pub(crate) async fn claim_token(
    tx: &mut Transaction,
    owner: &Owner,
    operation: &str,
    token: &str,
    want: &Want,
) -> Result<bool> {
    let insert = query(
        "INSERT INTO iwant_tokens (agent, end_user, operation, token, want_id, created_at)
         VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
        (&owner.agent, end_user(owner), operation, token, want.id, want.created_at),
    );
    Ok(insert.execute(tx).await? == 1)
}
