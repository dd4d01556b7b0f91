use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use iwant_core::{Amount, Currency};
use iwant_store::reports::{EmptyingRule, SMALLEST_GROUP, Spread, UnmetWants};
use iwant_store::{Owner, Result};

use crate::db::{Snapshot, query};

/// Rows come sorted, so only one kind's are held at a time.
pub(super) async fn by_kind(snapshot: &mut Snapshot, first_day: i64) -> Result<Vec<UnmetWants>> {
    let rows = query(
        "SELECT kind, agent, end_user, wording, currency, MAX(budget), COUNT(*) FROM iwant_demand
         WHERE day >= $1 AND sources IS NULL
         GROUP BY kind, agent, end_user, wording, currency ORDER BY kind, agent, end_user, wording",
        (first_day,),
    );
    let (mut kinds, mut group) = (Vec::new(), Group::default());
    let add = |(kind, agent, user, wording, currency, budget, wants): Row| {
        if kind != group.unmet.kind {
            let next =
                Group { unmet: UnmetWants { kind, ..UnmetWants::default() }, ..Group::default() };
            kinds.extend(std::mem::replace(&mut group, next).summary());
        }
        let caller = Owner { agent, user: Some(user).filter(|user| !user.is_empty()) };
        group.add(caller, wording, currency.zip(budget), wants);
    };
    rows.each(snapshot, add).await?;
    kinds.extend(group.summary());
    Ok(kinds)
}

type Row = (String, String, String, Option<String>, Option<Currency>, Option<Amount>, u64);

/// Counts each caller once for a wording and once for a currency, however often they asked.
#[derive(Default)]
struct Group {
    unmet: UnmetWants,
    /// The caller in hand, and their number.
    caller: Option<Owner>,
    callers: usize,
    /// Each with the number of its last caller.
    wordings: BTreeMap<String, (usize, u64)>,
    budgets: HashMap<Currency, BTreeMap<usize, Amount>>,
}

impl Group {
    fn add(
        &mut self,
        caller: Owner,
        wording: Option<String>,
        budget: Option<(Currency, Amount)>,
        wants: u64,
    ) {
        self.unmet.wants += wants;
        if self.caller.as_ref() != Some(&caller) {
            self.callers += 1;
            self.unmet.callers.extend((self.callers <= SMALLEST_GROUP).then(|| caller.clone()));
            self.caller = Some(caller);
        }
        let (last, count) =
            self.wordings.entry(wording.unwrap_or_else(|| self.unmet.kind.clone())).or_default();
        *count += u64::from(std::mem::replace(last, self.callers) != self.callers);
        if let Some((currency, amount)) = budget {
            let most = self.budgets.entry(currency).or_default().entry(self.callers).or_default();
            *most = amount.max(*most);
        }
    }

    fn summary(self) -> Option<UnmetWants> {
        let spread = |(currency, budgets): (Currency, BTreeMap<usize, Amount>)| {
            let mut amounts: Vec<_> = budgets.into_values().collect();
            amounts.sort();
            Spread::of_sorted(currency, &amounts).filter(|_| amounts.len() >= SMALLEST_GROUP)
        };
        let mut budgets: Vec<_> = self.budgets.into_iter().filter_map(spread).collect();
        budgets.sort_by_key(|spread| (Reverse(spread.count), spread.currency.code()));
        let wordings =
            self.wordings.into_iter().map(|(wording, (_, callers))| (wording, callers)).collect();
        (self.callers > 0).then_some(UnmetWants { wordings, budgets, ..self.unmet })
    }
}

pub(super) async fn by_rule(snapshot: &mut Snapshot, first_day: i64) -> Result<Vec<EmptyingRule>> {
    let rules = query(
        "SELECT emptied_by, CAST(SUM(wants) AS BIGINT) FROM (
             SELECT emptied_by, COUNT(*) AS wants FROM iwant_demand
             WHERE day >= $1 AND sources IS NULL AND emptied_by IS NOT NULL
             GROUP BY emptied_by, agent, end_user) AS callers
         GROUP BY emptied_by HAVING COUNT(*) >= $2 ORDER BY 2 DESC, 1",
        (first_day, SMALLEST_GROUP),
    );
    let rules = rules.all(snapshot).await?.into_iter();
    Ok(rules.map(|(rule, wants)| EmptyingRule { rule, wants }).collect())
}
