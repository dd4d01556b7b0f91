//! Wants and searches that found nothing, together by the kind of thing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use iwant_core::Result;
use iwant_store::Owner;
use iwant_store::reports::{SMALLEST_GROUP, Spread, Thing, UnmetSearches, UnmetWants};
use serde::Serialize;

use crate::people::Secrets;

pub(super) const SEALED_AS: &str = "thing searched for";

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
struct Group {
    demand: UnmetDemand,
    callers: BTreeSet<u32>,
    wordings: BTreeMap<String, u64>,
}

/// Tells the callers for one kind apart, and links no two kinds to one caller.
pub(super) fn mark(secrets: &Secrets, kind: &str, Owner { agent, user }: &Owner) -> u32 {
    let [a, b, c, d, ..] = secrets.digest(
        "caller of a kind",
        &format!("{kind}\0{agent}\0{}", user.as_deref().unwrap_or_default()),
    );
    u32::from_le_bytes([a, b, c, d])
}

pub(super) fn by_kind(
    secrets: &Secrets,
    wants: Vec<UnmetWants>,
    searches: Vec<UnmetSearches>,
) -> Result<Vec<UnmetDemand>> {
    let mut groups = HashMap::<String, Group>::new();
    for UnmetWants { kind, wants, callers, wordings, budgets } in wants {
        let callers = callers.iter().map(|caller| mark(secrets, &kind, caller)).collect();
        let demand = UnmetDemand { wants, budgets, ..UnmetDemand::default() };
        groups.insert(kind, Group { demand, callers, wordings: wordings.into_iter().collect() });
    }
    for UnmetSearches { sealed, searches, callers, .. } in searches {
        let Thing { kind, wording } = secrets.unseal(SEALED_AS, &sealed)?;
        let group = groups.entry(kind).or_default();
        group.demand.searches += searches;
        // Marks stop at the smallest group. Beyond it, searches stand for callers.
        let is_whole = callers.len() < SMALLEST_GROUP;
        *group.wordings.entry(wording).or_default() +=
            if is_whole { callers.len() as u64 } else { searches };
        group.callers.extend(callers);
    }
    let shown = groups
        .into_values()
        .filter(|group| group.callers.len() >= SMALLEST_GROUP)
        .filter_map(|group| {
            let (kind, _) = group
                .wordings
                .into_iter()
                .min_by_key(|(wording, callers)| (Reverse(*callers), wording.len()))?;
            Some(UnmetDemand { kind, ..group.demand })
        });
    let mut shown: Vec<_> = shown.filter(|unmet| !unmet.kind.is_empty()).collect();
    shown.sort_by(|a, b| (b.wants + b.searches, &a.kind).cmp(&(a.wants + a.searches, &b.kind)));
    Ok(shown)
}
