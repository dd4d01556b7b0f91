//! All that sellers can ever learn of buyers. It is pure, and the one place where privacy is decided.

use std::collections::BTreeMap;

use iwant_core::{Currency, Demand, Timestamp};
use iwant_store::reports::SMALLEST_GROUP;
use serde::{Deserialize, Serialize};

use super::buyer::Buyer;
use super::steps::Step;

/// Tells the callers for one kind apart.
type Mark = u32;
type Buyers = BTreeMap<Mark, Buyer>;

/// Those who are waiting now, by kind. A caller counts once for a kind, with their highest budget.
#[derive(Default)]
pub(super) struct Headcount(BTreeMap<String, Buyers>);

impl Headcount {
    pub(super) fn add(&mut self, kind: String, caller: Mark, buyer: Buyer) {
        let (buyers, rank) =
            (self.0.entry(kind).or_default(), |it: &Buyer| (it.step, it.fingerprint()));
        if buyers.get(&caller).is_none_or(|known| rank(known) < rank(&buyer)) {
            buyers.insert(caller, buyer);
        }
    }
}

/// Demand as it was last published.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Bulletin {
    pub(super) made_at: Timestamp,
    kinds: BTreeMap<String, Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Entry {
    crowds: Vec<Crowd>,
    /// The fingerprint of each buyer when the crowds were counted. It never leaves the server.
    counted: BTreeMap<Mark, u32>,
}

/// Buyers who want the same, in one currency. None is in two crowds of a kind, so subtracting one
/// crowd from another tells nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Crowd {
    pub(super) kind: String,
    /// What each of them asked for, word for word and rule for rule. Buyers with rarer wishes are in
    /// the crowd that has none.
    pub(super) details: Option<Demand>,
    pub(super) currency: Currency,
    /// For each whole group of them, from the highest budgets down, the step that all of it would pay.
    pub(super) groups: Vec<Step>,
}

impl Bulletin {
    /// The bulletin after `last`. A kind keeps its figures until a whole group of its buyers have
    /// come, gone or changed their mind, so that one bulletin never differs from the next by one person.
    pub(super) fn after(
        last: Option<&Self>,
        Headcount(mut present): Headcount,
        now: Timestamp,
    ) -> Self {
        let mut kinds = BTreeMap::new();
        for (kind, entry) in last.iter().flat_map(|last| &last.kinds) {
            if entry.changes(present.entry(kind.clone()).or_default()) < SMALLEST_GROUP {
                present.remove(kind);
                kinds.insert(kind.clone(), entry.clone());
            }
        }
        for (kind, buyers) in present {
            let crowds = crowds(&kind, &buyers);
            if !crowds.is_empty() {
                let counted = buyers.iter().map(|(&mark, it)| (mark, it.fingerprint())).collect();
                kinds.insert(kind, Entry { crowds, counted });
            }
        }
        Self { made_at: now, kinds }
    }

    pub(super) fn crowds(&self) -> impl Iterator<Item = &Crowd> {
        self.kinds.values().flat_map(|entry| &entry.crowds)
    }
}

impl Entry {
    /// How many callers are not as they were counted.
    fn changes(&self, buyers: &Buyers) -> usize {
        let gone = self.counted.keys().filter(|mark| !buyers.contains_key(mark));
        let new =
            buyers.iter().filter(|(mark, it)| self.counted.get(mark) != Some(&it.fingerprint()));
        gone.count() + new.count()
    }
}

fn crowds(kind: &str, buyers: &Buyers) -> Vec<Crowd> {
    let wordings = grouped(buyers.values(), |buyer| buyer.wording.as_str());
    let shared = wordings.iter().find(|(_, users)| users.len() >= SMALLEST_GROUP);
    let kind = shared.map_or(kind, |(wording, _)| wording);

    let alike = grouped(buyers.values(), |buyer| (buyer.currency.code(), buyer.details.as_deref()));
    let is_shared = |key| alike.get(&key).is_some_and(|all| all.len() >= SMALLEST_GROUP);
    let crowds = grouped(buyers.values(), |buyer| {
        let currency = buyer.currency.code();
        (currency, buyer.details.as_deref().filter(|&it| is_shared((currency, Some(it)))))
    });
    let crowd = |((_, details), buyers): ((_, Option<&str>), Vec<&Buyer>)| {
        let mut steps: Vec<_> = buyers.iter().map(|buyer| buyer.step).collect();
        steps.sort_unstable();
        let groups: Vec<_> = steps.rchunks_exact(SMALLEST_GROUP).map(|group| group[0]).collect();
        let details = details.map(serde_json::from_str).transpose().ok()?;
        let currency = buyers.first()?.currency;
        (!groups.is_empty()).then(|| Crowd { kind: kind.into(), details, currency, groups })
    };
    crowds.into_iter().filter_map(crowd).collect()
}

fn grouped<'a, K: Ord>(
    buyers: impl Iterator<Item = &'a Buyer>,
    key: impl Fn(&'a Buyer) -> K,
) -> BTreeMap<K, Vec<&'a Buyer>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    buyers.for_each(|buyer| groups.entry(key(buyer)).or_default().push(buyer));
    groups
}

#[cfg(test)]
mod tests {
    use iwant_core::Amount;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each caller's budget, and which of a few titles they asked for.
    type Market = BTreeMap<Mark, (u64, u8)>;

    fn publish(last: Option<&Bulletin>, market: &Market) -> Bulletin {
        let mut present = Headcount::default();
        for (&caller, &(budget, title)) in market {
            let details = (title > 0).then(|| format!(r#"{{"title": "kayak {title}"}}"#));
            let (step, currency) = (Step::below(Amount(budget)), Currency::USD);
            present.add(
                "kayak".into(),
                caller,
                Buyer { step, currency, wording: "kayak".into(), details },
            );
        }
        Bulletin::after(last, present, Timestamp::MIN)
    }

    fn wish() -> impl Strategy<Value = (u64, u8)> {
        (100..2000_u64, 0..3_u8)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(19), ..ProptestConfig::default() })]

        #[test]
        fn no_figure_is_more_than_those_who_are_there(
            market in prop::collection::btree_map(0..60_u32, wish(), 0..40),
        ) {
            let bulletin = publish(None, &market);
            let counted: usize = bulletin.crowds().map(|crowd| crowd.groups.len()).sum();
            prop_assert!(counted * SMALLEST_GROUP <= market.len());
            prop_assert!(counted > 0 || market.len() < SMALLEST_GROUP);
            for Crowd { details, groups, .. } in bulletin.crowds() {
                for (step, number) in groups.iter().zip(1..) {
                    let is_behind_it = |&&(budget, title): &&(u64, u8)| {
                        Step::UpTo(Amount(budget)) >= *step
                            && details.as_ref().is_none_or(|it| it.title == format!("kayak {title}"))
                    };
                    prop_assert!(market.values().filter(is_behind_it).count() >= number * SMALLEST_GROUP);
                }
            }
        }

        #[test]
        fn four_callers_cannot_move_a_figure_however_often_they_try(
            mut market in prop::collection::btree_map(0..30_u32, wish(), 8..25),
            moves in prop::collection::vec((0..4_u32, prop::option::of(wish())), 1..30),
        ) {
            let mut bulletin = publish(None, &market);
            let first: Vec<_> = bulletin.crowds().cloned().collect();
            for (caller, wish) in moves {
                market.remove(&caller);
                market.extend(wish.map(|wish| (caller, wish)));
                bulletin = publish(Some(&bulletin), &market);
                prop_assert!(bulletin.crowds().eq(&first));
            }
            prop_assert_eq!(publish(Some(&bulletin), &Market::new()).crowds().count(), 0);
        }
    }
}
