use iwant_core::{Timestamp, Want, WantId, WantStatus};
use iwant_store::reports::{OpenWant, Thing};
use iwant_store::{Owner, Result};

use crate::db::{Json, Target, query};

type Row = (String, String, String, Option<String>, Json<Want>);

pub(super) async fn page<'a>(
    target: impl Into<Target<'a>>,
    after: Option<WantId>,
    limit: usize,
    now: Timestamp,
) -> Result<Vec<OpenWant>> {
    let rows = query(
        "SELECT w.agent, w.end_user, d.kind, d.wording, w.body
         FROM iwant_wants w JOIN iwant_demand d ON d.want_id = w.id
         WHERE w.id > $1 AND w.status = $2 AND w.expires_at > $3
           AND NOT EXISTS (SELECT 1 FROM iwant_watches WHERE want_id = w.id AND ends_at <= $3)
         ORDER BY w.id LIMIT $4",
        (after.map(|id| id.to_string()).unwrap_or_default(), WantStatus::Open, now, limit),
    );
    let open = |(agent, user, kind, wording, Json(want)): Row| OpenWant {
        owner: Owner { agent, user: Some(user).filter(|user| !user.is_empty()) },
        thing: Thing { wording: wording.unwrap_or_else(|| kind.clone()), kind },
        want,
    };
    Ok(rows.all(target).await?.into_iter().map(open).collect())
}
