//! What a search tells the agent about the supply that it left out.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use iwant_core::rules::Criteria;
use iwant_core::{Demand, Match};
use iwant_read::Wording;

use super::search::SearchOptions;
use crate::Score;
use crate::catalogue::{Misses, Order};

/// The listings that one rule keeps out.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Blame {
    /// Those that would match without it.
    alone: usize,
    all: usize,
    /// Those that do not say whether they meet it.
    unstated: usize,
}

/// The rules that are to blame for an empty result, the worst first, and a note that says so.
pub(super) fn emptied(criteria: &Criteria, misses: &Misses) -> (Vec<String>, String) {
    let mut blame = BTreeMap::<&str, Blame>::new();
    for &verdict in &misses.refused {
        let is_alone = criteria.obstacles(verdict).count() == 1;
        for rule in criteria.obstacles(verdict) {
            let blame = blame.entry(rule).or_default();
            blame.all += 1;
            blame.alone += usize::from(is_alone);
            blame.unstated += usize::from(criteria.unstated(verdict).any(|other| other == rule));
        }
    }
    let mut blame: Vec<_> = blame.into_iter().collect();
    blame.sort_by_key(|&(_, blame)| Reverse(blame));
    if blame.is_empty() {
        return (Vec::new(), "No listing fits these words. Try fewer or more common ones.".into());
    }
    let count = |(rule, blame): &(&str, Blame)| match blame.unstated {
        0 => format!("{rule} leaves out {}", blame.all),
        unstated => format!("{rule} leaves out {} ({unstated} for not stating it)", blame.all),
    };
    let counts: Vec<_> = blame.iter().map(count).collect();
    let note = format!(
        "No listing meets the rules. Of the {} that fit the words best, {}.",
        misses.refused.len(),
        counts.join(", "),
    );
    (blame.iter().map(|(rule, _)| (*rule).to_owned()).collect(), note)
}

pub(super) fn currency(criteria: &Criteria, misses: &Misses) -> Option<String> {
    let currency = criteria.currency().filter(|_| misses.has_other_currencies)?;
    Some(format!("Listings in a currency other than {currency} are left out; none is converted."))
}

pub(super) fn order(order: Order, options: &SearchOptions) -> Option<String> {
    let is_from_the_title =
        order != Order::Score && options.sort.is_none() && options.for_bundles.is_none();
    is_from_the_title
        .then(|| "The title asks for the cheapest, so x_iwant_sort is price_asc.".into())
}

/// A sure match shows that the things are sold as one.
pub(super) fn several_things(wording: &Wording, matches: &[Match]) -> Option<String> {
    let is_sure = |shown: &Match| Score::at_least(shown.score) >= Score::SURE;
    (!wording.several_things.is_empty() && !matches.iter().any(is_sure)).then(|| {
        format!(
            "The title may name several things ({}), and a search finds one. For a set within one \
             budget, send each as an item of demand.search_bundle.",
            wording.several_things.join(", ")
        )
    })
}

pub(super) fn example(sent: &Demand, limited: &Demand) -> String {
    let ceiling = limited.price_cents.zip(limited.price_currency).filter(|_| sent != limited);
    let ceiling =
        ceiling.map(|(most, currency)| format!(", for at most {}", currency.format(most)));
    format!(
        "The title was read as asking for other things like a typical one{}.",
        ceiling.unwrap_or_default()
    )
}

pub(super) fn sample((counted, _): (u64, u64)) -> String {
    format!(
        "There are more matches than the {counted} listings that were counted; narrow the search."
    )
}

pub(super) fn sources(skipped: &[String], failed: &[String]) -> Vec<String> {
    let advice = "Outside sources were skipped; send x_iwant_share: true if the buyer agrees";
    let skipped = (!skipped.is_empty()).then(|| format!("{advice}: {}.", skipped.join(", ")));
    // §6.1 keeps the names of failed sources from the agent.
    let partial = "Matches may be missing, because a source did not answer in full.";
    skipped.into_iter().chain((!failed.is_empty()).then(|| partial.to_owned())).collect()
}
