//! Choosing one offer for each item, so that the scores add up highest within a budget.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use iwant_match::catalogue::Shortlist;

/// One way to get an item.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offer {
    /// For the whole quantity.
    pub(super) cost: u64,
    pub(super) merit: u16,
}

/// One offer for each item.
#[derive(Clone, Debug, Default)]
pub(super) struct Choice {
    pub(super) cost: u64,
    merit: u32,
    /// For each item, the position of its offer.
    pub(super) picks: Vec<usize>,
}

impl Choice {
    fn with(&self, pick: usize, offer: Offer) -> Self {
        Self {
            cost: self.cost + offer.cost,
            merit: self.merit + u32::from(offer.merit),
            picks: self.picks.iter().copied().chain([pick]).collect(),
        }
    }
}

/// The first `count` choices within the budget, by merit and then by cost.
///
/// It goes item by item, and drops a part of a choice once `count` others have as much merit for no
/// more money, since each of those would stay ahead however it went on. So the work grows with the
/// number of different sums of scores, and not with that of combinations.
pub(super) fn best(items: &[Vec<Offer>], budget: u64, count: usize) -> Vec<Choice> {
    let mut choices = vec![Choice::default()];
    for offers in items {
        let mut by_merit = BTreeMap::new();
        for choice in &choices {
            let offers = offers.iter().copied().enumerate();
            for (pick, offer) in offers.filter(|(_, offer)| offer.cost <= budget - choice.cost) {
                by_merit
                    .entry(Reverse(choice.merit + u32::from(offer.merit)))
                    .or_insert_with(|| Shortlist::new(count))
                    .offer(choice.cost + offer.cost, None, || choice.with(pick, offer));
            }
        }
        let mut lowest_costs = Shortlist::new(count);
        choices.clear();
        for (cost, _, choice) in by_merit.into_values().flat_map(Shortlist::into_entries) {
            if lowest_costs.last().is_none_or(|&last| cost < last) {
                lowest_costs.offer(cost, None, || ());
                choices.push(choice);
            }
        }
    }
    choices.truncate(count);
    choices
}

/// The choice that costs least, unless an item has no offer.
pub(super) fn cheapest(items: &[Vec<Offer>]) -> Option<Choice> {
    items.iter().try_fold(Choice::default(), |choice, offers| {
        let offers = offers.iter().copied().enumerate();
        let (pick, offer) = offers.min_by_key(|(_, offer)| (offer.cost, Reverse(offer.merit)))?;
        Some(choice.with(pick, offer))
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn every_choice(items: &[Vec<Offer>]) -> Vec<Choice> {
        items.iter().fold(vec![Choice::default()], |choices, offers| {
            let picks = offers.iter().enumerate();
            picks
                .flat_map(|(at, &offer)| choices.iter().map(move |it| it.with(at, offer)))
                .collect()
        })
    }

    fn rank(choice: &Choice) -> (Reverse<u32>, u64) {
        (Reverse(choice.merit), choice.cost)
    }

    /// Narrow ranges, so that ties are common.
    fn offer() -> impl Strategy<Value = Offer> {
        (0..12_u64, 500..508_u16).prop_map(|(cost, merit)| Offer { cost, merit })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn choosing_equals_an_exhaustive_search(
            items in vec(vec(offer(), 0..7), 1..6),
            budget in 0..40_u64,
            count in 1..=10_usize,
        ) {
            let mut all = every_choice(&items);
            let lowest_cost = all.iter().map(|choice| choice.cost).min();
            prop_assert_eq!(cheapest(&items).map(|choice| choice.cost), lowest_cost);

            all.retain(|choice| choice.cost <= budget);
            all.sort_by_key(rank);
            let chosen = best(&items, budget, count);
            prop_assert!(chosen.iter().map(rank).eq(all.iter().take(count).map(rank)));
            let picks: HashSet<_> = chosen.iter().map(|choice| &choice.picks).collect();
            prop_assert_eq!(picks.len(), chosen.len());
        }
    }
}
