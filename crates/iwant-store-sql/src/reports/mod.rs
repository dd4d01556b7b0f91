//! Reports read one narrow row for each Want, which is written with the Want and goes with it.

mod funnels;
mod open_wants;
mod searches;
mod unmet;

use std::collections::{BTreeMap, BTreeSet};
use std::convert::identity;

use async_trait::async_trait;
use iwant_core::watch::Event;
use iwant_core::{Match, Timestamp, Want, WantId};
use iwant_store::reports::{
    Day, DemandReport, Insight, OpenWant, ReportStore, Thing, Totals, UnmetSearches, meets_demand,
};
use iwant_store::watches::Number;
use iwant_store::{Owner, Result};

use crate::SqlStore;
use crate::db::{Json, Transaction, query};

const DAY_MILLIS: i64 = 24 * 60 * 60 * 1000;

fn day_of(instant: Timestamp) -> i64 {
    instant.unix_millis().div_euclid(DAY_MILLIS)
}

/// Notes a Want that this transaction has inserted.
pub(crate) async fn note_want(
    tx: &mut Transaction,
    owner: &Owner,
    want: &Want,
    insight: &Insight,
    matches: &[Match],
) -> Result<()> {
    let (demand, Thing { kind, wording }) = (want.demand(), &insight.thing);
    let shared_currency = matches.first().and_then(|first| first.price_currency);
    let shared_currency = shared_currency
        .filter(|_| matches.iter().all(|each| each.price_currency == shared_currency));
    let sources: BTreeSet<_> =
        matches.iter().filter(|each| meets_demand(each)).map(|each| &each.source).collect();
    let insert = query(
        "INSERT INTO iwant_demand
             (want_id, day, agent, origin_agent, kind, currency, budget, emptied_by, sources,
              end_user, wording)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
        (
            want.id,
            day_of(want.created_at),
            &owner.agent,
            want.origin_agent(),
            kind,
            demand.price_currency.or(shared_currency),
            demand.price_ceiling().or(demand.constraints.rules.total_price_max),
            &insight.emptied_by,
            (!sources.is_empty()).then_some(Json(&sources)),
            owner.user.as_deref().unwrap_or_default(),
            (wording != kind).then_some(wording),
        ),
    );
    insert.execute(tx).await.map(drop)
}

/// Notes the sources from which the Wants of watches have had matches.
pub(crate) async fn note_matches(tx: &mut Transaction, events: &[(Number, &Event)]) -> Result<()> {
    let mut found = BTreeMap::<WantId, BTreeSet<String>>::new();
    for (_, event) in events {
        let sources = event
            .matches
            .iter()
            .filter(|each| meets_demand(each))
            .map(|shown| shown.source.clone());
        found.entry(event.want_id).or_default().extend(sources);
    }
    let known = query(
        "SELECT {packed: text want_id, sources} FROM iwant_demand WHERE want_id {in_rows}",
        (),
    );
    let known: Vec<(WantId, Option<BTreeSet<String>>)> =
        known.rows(found.keys().map(|want| (want,))).unpack(&mut *tx, identity).await?;
    let grown = known.into_iter().filter_map(|(want, known)| {
        let (known, found) = (known.unwrap_or_default(), found.get(&want)?);
        (!found.is_subset(&known)).then(|| (want, Json(&known | found)))
    });
    let update = query(
        "WITH grown (want, names) AS ({rows})
         UPDATE iwant_demand SET sources = names FROM grown WHERE want_id = want",
        (),
    );
    update.rows(grown).execute(tx).await.map(drop)
}

#[async_trait]
impl ReportStore for SqlStore {
    async fn add_searches(
        &self,
        searches: Totals,
        unmet: &[UnmetSearches],
        now: Timestamp,
    ) -> Result<()> {
        let mut tx = self.db.begin().await?;
        // The day's row stays locked, so servers merge their searches in turn.
        let add = query(
            "INSERT INTO iwant_searches AS old (day, total, unmet) VALUES ($1, $2, $3)
             ON CONFLICT (day) DO UPDATE SET total = old.total + $2, unmet = old.unmet + $3",
            (day_of(now), searches.total, searches.unmet),
        );
        add.execute(&mut tx).await?;
        searches::add(&mut tx, day_of(now), unmet).await?;
        tx.commit().await
    }

    async fn unmet_searches(&self, since: Timestamp) -> Result<Vec<UnmetSearches>> {
        searches::since(&self.db, day_of(since)).await
    }

    async fn purge_searches(&self, before: Timestamp) -> Result<()> {
        let mut tx = self.db.begin().await?;
        for sql in [
            "DELETE FROM iwant_searches WHERE day < $1",
            "DELETE FROM iwant_unmet_searches WHERE day < $1",
        ] {
            query(sql, (day_of(before),)).execute(&mut tx).await?;
        }
        tx.commit().await
    }

    async fn days(&self, since: Timestamp) -> Result<Vec<Day>> {
        let both = query(
            "SELECT day, 1, total, unmet FROM iwant_searches WHERE day >= $1
             UNION ALL
             SELECT day, 0, COUNT(*), COUNT(*) - COUNT(sources) FROM iwant_demand
             WHERE day >= $1 GROUP BY day",
            (day_of(since),),
        );
        let mut days = BTreeMap::new();
        let add = |(number, is_searches, total, unmet): (i64, bool, u64, u64)| {
            let (start, none) =
                (Timestamp::from_unix_millis(number * DAY_MILLIS), Totals::default());
            let day = days.entry(number).or_insert(Day { start, searches: none, wants: none });
            *(if is_searches { &mut day.searches } else { &mut day.wants }) =
                Totals { total, unmet };
        };
        both.each(&self.db, add).await?;
        Ok(days.into_values().collect())
    }

    async fn open_wants(
        &self,
        after: Option<WantId>,
        limit: usize,
        now: Timestamp,
    ) -> Result<Vec<OpenWant>> {
        open_wants::page(&self.db, after, limit, now).await
    }

    async fn demand_report(&self, since: Timestamp) -> Result<DemandReport> {
        let (snapshot, first_day) = (&mut self.db.snapshot().await?, day_of(since));
        let searches = query(
            "SELECT CAST(COALESCE(SUM(total), 0) AS BIGINT), CAST(COALESCE(SUM(unmet), 0) AS BIGINT)
             FROM iwant_searches WHERE day >= $1",
            (first_day,),
        );
        let (total, unmet) = searches.one(&mut *snapshot).await?;
        let funnels = funnels::read(snapshot, first_day).await?;
        Ok(DemandReport {
            searches: Totals { total, unmet },
            wants: funnels.wants,
            unmet: unmet::by_kind(snapshot, first_day).await?,
            rules: unmet::by_rule(snapshot, first_day).await?,
            agents: funnels.by_agent(),
            sources: funnels.by_source(),
        })
    }
}
