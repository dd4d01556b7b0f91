//! The contract of [`ReportStore`]: a scripted history whose answer is known.

use std::cell::Cell;

use iwant_core::OutcomeEvent::{self, Abandoned, Clicked, Purchased, Viewed};
use iwant_core::{Amount, Currency, Demand, Match, MatchResponse, Origin, Outcome, Want, WantId};

use super::{at, listing};
use crate::Owner;
use crate::reports::{Day, Funnel, Insight, Paid, ReportStore, Spread, Totals, UnmetDemand};
use crate::wants::{StoredWant, WantStore};

const DAY: i64 = 24 * 60 * 60;

/// Runs every case, each on a fresh store.
pub async fn run<S: ReportStore + WantStore>(fresh: impl AsyncFn() -> S) {
    unmet_demand_is_grouped(&History::on(fresh().await)).await;
    a_want_counts_once_at_each_step(&History::on(fresh().await)).await;
    a_period_is_whole_days(&History::on(fresh().await)).await;
}

struct History<S> {
    store: S,
    owner: Owner,
    wants: Cell<u8>,
    second: Cell<i64>,
}

impl<S: WantStore> History<S> {
    fn on(store: S) -> Self {
        Self { store, owner: Owner::agent("a"), wants: 0.into(), second: 0.into() }
    }

    /// A Want whose title is its kind, with two matches from each of `sources`.
    async fn want(&self, demand: Demand, sources: &[&str], emptied_by: Option<&str>) -> WantId {
        let id = WantId::from_random_bytes([self.wants.replace(self.wants.get() + 1); 16]);
        let insight =
            Insight { kind: demand.title.clone(), emptied_by: emptied_by.map(Into::into) };
        let want =
            Want::new(id, demand, Currency::USD, at(self.second.get()), at(9 * DAY)).unwrap();
        let two = |source: &&str| {
            ["1", "2"].map(|id| {
                Match::new(
                    source,
                    &listing(id, 900),
                    if *source == "far off" { 0.49 } else { 0.5 },
                    String::new,
                )
            })
        };
        let matches = Some(MatchResponse::new(sources.iter().flat_map(two).collect(), at(0)));
        self.store
            .create_want(&self.owner, &StoredWant { want, matches }, &insight, None)
            .await
            .unwrap();
        id
    }

    async fn outcome(
        &self,
        want: WantId,
        (source, id): (&str, &str),
        event: OutcomeEvent,
        paid: u64,
    ) {
        let mut outcome = Outcome::new(want, Match::id_of(source, id), event);
        outcome.value_cents = Some(Amount(paid));
        assert!(self.store.record_outcome(&self.owner, &outcome, at(0)).await.unwrap());
    }
}

async fn unmet_demand_is_grouped(history: &History<impl ReportStore + WantStore>) {
    let kayak = |budget, currency| Demand::new("kayak").with_budget(Amount(budget), currency);
    for budget in [900, 100, 300, 300, 200, 700] {
        history.want(kayak(budget, Currency::USD), &[], Some("price_max")).await;
    }
    history.want(kayak(5000, Currency::USD), &["shop"], None).await;
    for _ in 0..4 {
        history.want(kayak(50, Currency::EUR), &[], Some("deadline")).await;
        history.want(Demand::new("piano"), &[], None).await;
        history.want(Demand::new("banjo"), &[], None).await;
    }
    let fifth_banjo = history.want(Demand::new("banjo"), &["far off"], None).await;

    let report = history.store.demand_report(at(0), 5).await.unwrap();
    assert_eq!(report.wants, Totals { total: 20, unmet: 19 });
    let (p25_cents, median_cents, p75_cents) = (Amount(200), Amount(300), Amount(700));
    let dollars = Spread { currency: Currency::USD, count: 6, p25_cents, median_cents, p75_cents };
    let kayaks = UnmetDemand { kind: "kayak".into(), wants: 10, budgets: vec![dollars] };
    let banjos = UnmetDemand { kind: "banjo".into(), wants: 5, budgets: Vec::new() };
    assert_eq!(report.unmet, [kayaks.clone(), banjos]);
    let rules: Vec<_> = report.rules.iter().map(|each| (each.rule.as_str(), each.wants)).collect();
    assert_eq!(rules, [("price_max", 6)]);
    assert_eq!(report.sources, []);

    history.store.delete_want(&history.owner, fifth_banjo).await.unwrap();
    assert_eq!(history.store.demand_report(at(0), 5).await.unwrap().unmet, [kayaks]);
}

async fn a_want_counts_once_at_each_step(history: &History<impl ReportStore + WantStore>) {
    let from = |agent: &str| {
        let (mut demand, mut origin) = (Demand::new("hand saw"), Origin::default());
        origin.agent_id = Some(agent.into());
        demand.origin = Some(origin);
        demand
    };
    let mut wants = Vec::new();
    for sources in [&["shop", "yard"][..], &["shop"], &["shop"], &["shop"], &["shop"], &[]] {
        wants.push(history.want(from("scout"), sources, None).await);
    }
    let rare = history.want(from("rare"), &["shop"], None).await;
    for (want, listing, event, paid) in [
        (wants[0], ("shop", "1"), Viewed, 0),
        (wants[0], ("shop", "2"), Viewed, 0),
        (wants[0], ("yard", "1"), Viewed, 0),
        (wants[0], ("yard", "1"), Purchased, 40),
        (wants[1], ("shop", "1"), Viewed, 0),
        (wants[1], ("shop", "1"), Purchased, 500),
        (wants[1], ("shop", "2"), Purchased, 300),
        (wants[2], ("shop", "1"), Abandoned, 7),
        (wants[2], ("never shown", "1"), Clicked, 7),
        (rare, ("shop", "1"), Clicked, 0),
    ] {
        history.outcome(want, listing, event, paid).await;
    }

    let report = history.store.demand_report(at(0), 5).await.unwrap();
    let funnel = |matched, purchased, paid| {
        let paid = vec![Paid { currency: Some(Currency::USD), value_cents: Amount(paid) }];
        Funnel { matched, viewed: 2, clicked: 1, started_checkout: 0, purchased, paid }
    };
    let ([agent], [source]) = (&report.agents[..], &report.sources[..]) else {
        panic!("{report:?}")
    };
    assert_eq!((agent.agent.as_str(), agent.key.as_str(), agent.wants), ("scout", "a", 6));
    assert_eq!(agent.funnel, funnel(5, 2, 840));
    assert_eq!((source.source.as_str(), &source.funnel), ("shop", &funnel(6, 1, 800)));
}

async fn a_period_is_whole_days(history: &History<impl ReportStore + WantStore>) {
    let (store, totals) = (&history.store, |total, unmet| Totals { total, unmet });
    for second in [DAY - 1, DAY, 2 * DAY - 1, 3 * DAY] {
        history.second.set(second);
        history.want(Demand::new("kayak"), &[], None).await;
        store.add_searches(totals(10, 3), at(second)).await.unwrap();
    }
    let day = |number, n| Day {
        start: at(number * DAY),
        searches: totals(10 * n, 3 * n),
        wants: totals(n, n),
    };
    assert_eq!(store.days(at(DAY + 5)).await.unwrap(), [day(1, 2), day(3, 1)]);
    let report = store.demand_report(at(DAY + 5), 1).await.unwrap();
    assert_eq!((report.searches, report.wants), (totals(30, 9), totals(3, 3)));
    assert_eq!(report.unmet[0].wants, 3);

    store.purge_searches(at(3 * DAY + 5)).await.unwrap();
    assert_eq!(store.demand_report(at(0), 1).await.unwrap().searches, totals(10, 3));
}
