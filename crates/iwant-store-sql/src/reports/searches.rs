use std::collections::{BTreeSet, HashMap};

use iwant_store::Result;
use iwant_store::people::Digest;
use iwant_store::reports::UnmetSearches;

use crate::db::{Json, Target, Transaction, query};

type Marks = Json<BTreeSet<u32>>;

pub(super) async fn add(tx: &mut Transaction, day: i64, unmet: &[UnmetSearches]) -> Result<()> {
    let mut merged: HashMap<_, _> = unmet.iter().map(|new| (new.id, new.clone())).collect();
    let known = query(
        "SELECT id, searches, callers FROM iwant_unmet_searches WHERE day = $1 AND id {in_rows}",
        (day,),
    );
    let merge = |(id, searches, Json(callers)): (Digest, u64, Marks)| {
        merged.entry(id).and_modify(|new| new.merge(searches, callers));
    };
    known.rows(unmet.iter().map(|new| (new.id,))).each(&mut *tx, merge).await?;
    let upsert = query(
        "INSERT INTO iwant_unmet_searches (day, id, sealed, searches, callers) {rows}
         ON CONFLICT (day, id) DO UPDATE SET searches = excluded.searches, callers = excluded.callers",
        (),
    );
    let rows =
        merged.into_values().map(|it| (day, it.id, it.sealed, it.searches, Json(it.callers)));
    upsert.rows(rows).execute(tx).await.map(drop)
}

pub(super) async fn since<'a>(
    target: impl Into<Target<'a>>,
    first_day: i64,
) -> Result<Vec<UnmetSearches>> {
    let rows = query(
        "SELECT id, sealed, searches, callers FROM iwant_unmet_searches WHERE day >= $1",
        (first_day,),
    );
    let mut merged = HashMap::new();
    let merge = |(id, sealed, searches, Json(callers)): (Digest, Vec<u8>, u64, Marks)| {
        let none = UnmetSearches { id, sealed, searches: 0, callers: BTreeSet::new() };
        merged.entry(id).or_insert(none).merge(searches, callers);
    };
    rows.each(target, merge).await?;
    Ok(merged.into_values().collect())
}
