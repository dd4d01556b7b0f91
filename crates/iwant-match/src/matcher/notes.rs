//! What a search tells the agent about the supply that it left out.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use iwant_core::rules::Criteria;

use crate::catalogue::Misses;

/// The listings that one rule keeps out.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Blame {
    /// Those that would match without it.
    alone: usize,
    all: usize,
    /// Those that do not say whether they meet it.
    unstated: usize,
}

/// The rule that is most to blame for an empty result, if any is, and a note that says so.
pub(super) fn emptied(criteria: &Criteria, misses: &Misses) -> (Option<String>, String) {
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
    let Some(&(worst, _)) = blame.first() else {
        return (None, "No listing fits these words. Try fewer or more common ones.".into());
    };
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
    (Some(worst.to_owned()), note)
}

pub(super) fn currency(criteria: &Criteria, misses: &Misses) -> Option<String> {
    let currency = criteria.currency().filter(|_| misses.has_other_currencies)?;
    Some(format!("Listings in a currency other than {currency} are left out; none is converted."))
}

pub(super) fn sources(skipped: &[String], failed: &[String]) -> Vec<String> {
    let advice = "Outside sources were skipped; send x_iwant_share: true if the buyer agrees";
    let skipped = (!skipped.is_empty()).then(|| format!("{advice}: {}.", skipped.join(", ")));
    // §6.1 keeps the names of failed sources from the agent.
    let partial = "Matches may be missing, because a source did not answer in full.";
    skipped.into_iter().chain((!failed.is_empty()).then(|| partial.to_owned())).collect()
}
