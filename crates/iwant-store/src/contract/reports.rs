//! The contract of [`ReportStore`]: a scripted history whose answer is known.

use std::cell::Cell;

use iwant_core::OutcomeEvent::{self, Abandoned, Clicked, Purchased, Viewed};
use iwant_core::{Amount, Currency, Demand, Match, MatchResponse, Origin, Outcome, Want, WantId};

use super::{at, listing};
use crate::Owner;
use crate::reports::{
    Day, Funnel, Insight, Paid, ReportStore, Spread, Thing, Totals, UnmetSearches,
};
use crate::wants::{StoredWant, WantStore};

const DAY: i64 = 24 * 60 * 60;

/// Runs every case, each on a fresh store.
pub async fn run<S: ReportStore + WantStore>(fresh: impl AsyncFn() -> S) {
    unmet_demand_is_grouped(&History::on(fresh().await)).await;
    a_want_counts_once_at_each_step(&History::on(fresh().await)).await;
    one_caller_counts_once(&History::on(fresh().await)).await;
    unmet_searches_add_up(&fresh().await).await;
    a_period_is_whole_days(&History::on(fresh().await)).await;
}

struct History<S> {
    store: S,
    /// Whether each Want is by another end user.
    has_users: Cell<bool>,
    wants: Cell<u8>,
    second: Cell<i64>,
}

impl<S: WantStore> History<S> {
    fn on(store: S) -> Self {
        Self { store, has_users: false.into(), wants: 0.into(), second: 0.into() }
    }

    fn last_owner(&self) -> Owner {
        Owner {
            agent: "a".into(),
            user: self.has_users.get().then(|| self.wants.get().to_string()),
        }
    }

    /// A Want whose title is its kind, with two matches from each of `sources`.
    async fn want(&self, demand: Demand, sources: &[&str], emptied_by: Option<&str>) -> WantId {
        let id = WantId::from_random_bytes([self.wants.replace(self.wants.get() + 1); 16]);
        let insight = Insight {
            thing: Thing { kind: demand.title.to_lowercase(), wording: demand.title.clone() },
            emptied_by: emptied_by.map(Into::into),
        };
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
            .create_want(&self.last_owner(), &StoredWant { want, matches }, &insight, None)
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
        assert!(self.store.record_outcome(&self.last_owner(), &outcome, at(0)).await.unwrap());
    }
}

async fn unmet_demand_is_grouped(history: &History<impl ReportStore + WantStore>) {
    history.has_users.set(true);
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

    let report = history.store.demand_report(at(0)).await.unwrap();
    assert_eq!(report.wants, Totals { total: 20, unmet: 19 });
    let (p25_cents, median_cents, p75_cents) = (Amount(200), Amount(300), Amount(700));
    let dollars = Spread { currency: Currency::USD, count: 6, p25_cents, median_cents, p75_cents };
    let unmet: Vec<_> = report
        .unmet
        .iter()
        .map(|it| (&*it.kind, it.wants, it.callers.len(), &it.budgets[..]))
        .collect();
    assert_eq!(
        unmet,
        [("banjo", 5, 5, &[][..]), ("kayak", 10, 5, &[dollars]), ("piano", 4, 4, &[])]
    );
    let rules: Vec<_> = report.rules.iter().map(|each| (each.rule.as_str(), each.wants)).collect();
    assert_eq!(rules, [("price_max", 6)]);
    assert_eq!(report.sources, []);

    history.store.delete_want(&history.last_owner(), fifth_banjo).await.unwrap();
    assert_eq!(history.store.demand_report(at(0)).await.unwrap().unmet[0].wants, 4);
}

async fn one_caller_counts_once(history: &History<impl ReportStore + WantStore>) {
    let canoe = |title: &str, budget| Demand::new(title).with_budget(Amount(budget), Currency::USD);
    for budget in 1..=9 {
        history.want(canoe("CANOE", budget), &[], Some("price_max")).await;
    }
    let report = history.store.demand_report(at(0)).await.unwrap();
    assert_eq!(
        (&report.unmet[0].callers[..], &report.rules[..]),
        (&[Owner::agent("a")][..], &[][..])
    );
    assert_eq!(report.unmet[0].budgets, []);

    history.has_users.set(true);
    for budget in [100, 200, 300, 400] {
        history.want(canoe("canoe", budget), &[], None).await;
    }
    let [canoes] = history.store.demand_report(at(0)).await.unwrap().unmet.try_into().unwrap();
    assert_eq!(canoes.wordings, [("CANOE".into(), 1), ("canoe".into(), 4)]);
    assert_eq!((canoes.budgets[0].count, canoes.budgets[0].median_cents), (5, Amount(200)));
}

async fn unmet_searches_add_up(store: &impl ReportStore) {
    let by = |callers: &[u32], searches| UnmetSearches {
        id: [1; 32],
        sealed: vec![2],
        searches,
        callers: callers.iter().copied().collect(),
    };
    for (day, callers) in [(0, &[1, 2][..]), (1, &[2, 3, 4]), (1, &[4, 5, 6])] {
        store.add_searches(Totals::default(), &[by(callers, 10)], at(day * DAY)).await.unwrap();
    }
    assert_eq!(store.unmet_searches(at(0)).await.unwrap(), [by(&[1, 2, 3, 4, 5], 30)]);
    store.purge_searches(at(DAY)).await.unwrap();
    assert_eq!(store.unmet_searches(at(0)).await.unwrap(), [by(&[2, 3, 4, 5, 6], 20)]);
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

    let report = history.store.demand_report(at(0)).await.unwrap();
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
        store.add_searches(totals(10, 3), &[], at(second)).await.unwrap();
    }
    let day = |number, n| Day {
        start: at(number * DAY),
        searches: totals(10 * n, 3 * n),
        wants: totals(n, n),
    };
    assert_eq!(store.days(at(DAY + 5)).await.unwrap(), [day(1, 2), day(3, 1)]);
    let report = store.demand_report(at(DAY + 5)).await.unwrap();
    assert_eq!((report.searches, report.wants), (totals(30, 9), totals(3, 3)));
    assert_eq!(report.unmet[0].wants, 3);

    store.purge_searches(at(3 * DAY + 5)).await.unwrap();
    assert_eq!(store.demand_report(at(0)).await.unwrap().searches, totals(10, 3));
}
