//! Wants and searches that found nothing, together by the kind of thing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use iwant_core::Result;
use iwant_match::Meaning;
use iwant_store::Owner;
use iwant_store::reports::{SMALLEST_GROUP, Spread, Thing, UnmetSearches, UnmetWants};
use serde::Serialize;

use crate::people::Secrets;

pub(super) const SEALED_AS: &str = "thing searched for";
/// Each kind that the model has not seen yet delays the report by some milliseconds.
const MOST_ROLLED_UP: usize = 500;

/// A kind of thing that buyers did not find.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct UnmetDemand {
    /// The kind of thing, as most of them worded it.
    pub kind: String,
    /// How many Wants for it had no match.
    pub wants: u64,
    /// How many searches for it had none.
    pub searches: u64,
    /// What the makers of the Wants would pay, in each currency that enough of them named.
    pub budgets: Vec<Spread>,
}

#[derive(Default)]
pub(super) struct Group {
    demand: UnmetDemand,
    /// So many different callers there are at least.
    callers: usize,
    /// Marks of some of them, which compare only within one kind.
    marks: BTreeSet<u32>,
    /// Some of those who made Wants.
    owners: HashSet<Owner>,
    wordings: BTreeMap<String, u64>,
}

impl Group {
    fn size(&self) -> u64 {
        self.demand.wants + self.demand.searches
    }

    fn wording(&self) -> String {
        let wordings = self.wordings.iter();
        let usual = wordings.min_by_key(|(wording, callers)| (Reverse(**callers), wording.len()));
        usual.map(|(wording, _)| wording.clone()).unwrap_or_default()
    }

    fn absorb(&mut self, other: Self) {
        self.demand.wants += other.demand.wants;
        self.demand.searches += other.demand.searches;
        self.owners.extend(other.owners);
        // One caller may have searched for both, so marks do not add up.
        self.callers = self.callers.max(other.callers).max(self.owners.len());
        for (wording, callers) in other.wordings {
            *self.wordings.entry(wording).or_default() += callers;
        }
        // Quartiles do not add up either. The spread that rests on the most callers stands.
        let budgets = &mut self.demand.budgets;
        budgets.extend(other.demand.budgets);
        budgets.sort_by_key(|spread| Reverse(spread.count));
        let mut currencies = HashSet::new();
        budgets.retain(|spread| currencies.insert(spread.currency));
    }
}

/// Tells the callers for one kind apart, and links no two kinds to one caller.
pub(crate) fn mark(secrets: &Secrets, kind: &str, Owner { agent, user }: &Owner) -> u32 {
    let [a, b, c, d, ..] = secrets.digest(
        "caller of a kind",
        &format!("{kind}\0{agent}\0{}", user.as_deref().unwrap_or_default()),
    );
    u32::from_le_bytes([a, b, c, d])
}

/// A group for each kind, the largest first.
pub(super) fn by_kind(
    secrets: &Secrets,
    wants: Vec<UnmetWants>,
    searches: Vec<UnmetSearches>,
) -> Result<Vec<Group>> {
    let mut groups = HashMap::<String, Group>::new();
    for UnmetWants { kind, wants, callers, wordings, budgets } in wants {
        let marks = callers.iter().map(|caller| mark(secrets, &kind, caller)).collect();
        let demand = UnmetDemand { wants, budgets, ..UnmetDemand::default() };
        let (owners, wordings) = (callers.into_iter().collect(), wordings.into_iter().collect());
        groups.insert(kind, Group { demand, callers: 0, marks, owners, wordings });
    }
    for UnmetSearches { sealed, searches, callers, .. } in searches {
        let Thing { kind, wording } = secrets.unseal(SEALED_AS, &sealed)?;
        let group = groups.entry(kind).or_default();
        group.demand.searches += searches;
        // Marks stop at the smallest group. Beyond it, searches stand for callers.
        let is_whole = callers.len() < SMALLEST_GROUP;
        *group.wordings.entry(wording).or_default() +=
            if is_whole { callers.len() as u64 } else { searches };
        group.marks.extend(callers);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.iter_mut().for_each(|group| group.callers = group.marks.len());
    groups.sort_by_cached_key(|group| (Reverse(group.size()), group.wording()));
    Ok(groups)
}

/// Joins each of the largest groups to the largest that means the same. This blocks.
pub(super) fn rolled_up(mut groups: Vec<Group>, meaning: &Meaning) -> Result<Vec<Group>> {
    let kinds: Vec<_> = groups.iter().take(MOST_ROLLED_UP).map(Group::wording).collect();
    for (own, first) in meaning.first_alike(&kinds)?.into_iter().enumerate() {
        if first != own {
            let group = std::mem::take(&mut groups[own]);
            groups[first].absorb(group);
        }
    }
    Ok(groups)
}

/// The groups that point at nobody, the most wanted first.
pub(super) fn shown(groups: Vec<Group>) -> Vec<UnmetDemand> {
    let large = groups.into_iter().filter(|group| group.callers >= SMALLEST_GROUP);
    let shown = large.map(|group| UnmetDemand { kind: group.wording(), ..group.demand });
    let mut shown: Vec<_> = shown.filter(|unmet| !unmet.kind.is_empty()).collect();
    shown.sort_by(|a, b| (b.wants + b.searches, &a.kind).cmp(&(a.wants + a.searches, &b.kind)));
    shown
}
