use std::cmp::Reverse;

use iwant_core::{Amount, Currency};
use iwant_store::Result;
use iwant_store::reports::{EmptyingRule, Spread, UnmetDemand};

use crate::db::{Snapshot, query};

/// Rows come sorted, so only one kind's budgets are held at a time.
pub(super) async fn by_kind(
    snapshot: &mut Snapshot,
    first_day: i64,
    smallest_group: u64,
) -> Result<Vec<UnmetDemand>> {
    let budgets = query(
        "SELECT kind, currency, budget, COUNT(*) FROM iwant_demand
         WHERE day >= $1 AND sources IS NULL
         GROUP BY kind, currency, budget ORDER BY kind, currency, budget",
        (first_day,),
    );
    let (mut shown, mut group) = (Vec::new(), Group::default());
    let add = |(kind, currency, budget, wants): (String, Option<Currency>, Option<Amount>, u64)| {
        if kind != group.kind {
            let next = Group { kind, ..Group::default() };
            shown.extend(std::mem::replace(&mut group, next).summary(smallest_group));
        }
        group.wants += wants;
        group.budgets.extend((0..wants).filter_map(|_| currency.zip(budget)));
    };
    budgets.each(snapshot, add).await?;
    shown.extend(group.summary(smallest_group));
    shown.sort_by_key(|unmet| Reverse(unmet.wants));
    Ok(shown)
}

#[derive(Default)]
struct Group {
    kind: String,
    wants: u64,
    budgets: Vec<(Currency, Amount)>,
}

impl Group {
    fn summary(self, smallest_group: u64) -> Option<UnmetDemand> {
        let spread = |budgets: &[(Currency, Amount)]| {
            let amounts: Vec<_> = budgets.iter().map(|(_, amount)| *amount).collect();
            Spread::of_sorted(budgets[0].0, &amounts)
                .filter(|spread| spread.count >= smallest_group)
        };
        let mut budgets: Vec<_> =
            self.budgets.chunk_by(|a, b| a.0 == b.0).filter_map(spread).collect();
        budgets.sort_by_key(|spread| Reverse(spread.count));
        let Self { kind, wants, .. } = self;
        (wants >= smallest_group.max(1)).then_some(UnmetDemand { kind, wants, budgets })
    }
}

pub(super) async fn by_rule(
    snapshot: &mut Snapshot,
    first_day: i64,
    smallest_group: u64,
) -> Result<Vec<EmptyingRule>> {
    let rules = query(
        "SELECT emptied_by, COUNT(*) FROM iwant_demand
         WHERE day >= $1 AND sources IS NULL AND emptied_by IS NOT NULL
         GROUP BY emptied_by HAVING COUNT(*) >= $2 ORDER BY 2 DESC, 1",
        (first_day, smallest_group),
    );
    let rules = rules.all(snapshot).await?.into_iter();
    Ok(rules.map(|(rule, wants)| EmptyingRule { rule, wants }).collect())
}
