//! What buyers wanted, and what came of it, in totals.

use std::collections::BTreeSet;

use async_trait::async_trait;
use iwant_core::{Amount, Currency, Match, Timestamp, Want, WantId};
use serde::{Deserialize, Serialize};

use crate::people::Digest;
use crate::{Owner, Result, StoreError};

/// A smaller group of callers could point at a person. A caller is a key, or one end user of a key.
pub const SMALLEST_GROUP: usize = 5;

/// Whether a match meets demand. Below this score it is not the kind of thing that was asked for,
/// and reports take no notice of it.
pub fn meets_demand(found: &Match) -> bool {
    found.score >= 0.5
}

/// A kind of thing that is wanted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Thing {
    /// The same for all who want it, such as "sage".
    pub kind: String,
    /// The same in this caller's words, such as "sägen".
    pub wording: String,
}

/// What reports need to know of a Want, and a store cannot read from it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Insight {
    /// What is wanted.
    pub thing: Thing,
    /// The rule without which there would have been matches.
    pub emptied_by: Option<String>,
}

/// A Want whose buyer is still looking.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenWant {
    /// Who made it.
    pub owner: Owner,
    /// What it was read to ask for when it was made.
    pub thing: Thing,
    /// The Want.
    pub want: Want,
}

/// How often something was asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    /// All of them.
    pub total: u64,
    /// Those that had no match that [meets demand](meets_demand).
    pub unmet: u64,
}

/// One day in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Day {
    /// When it began.
    pub start: Timestamp,
    /// Its searches.
    pub searches: Totals,
    /// The Wants that were made on it, those of watches too.
    pub wants: Totals,
}

/// The Wants of a period. Each list has its largest group first, and then goes by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct DemandReport {
    /// All searches.
    pub searches: Totals,
    /// All Wants, those of groups too small to show included.
    pub wants: Totals,
    /// The Wants without a match, of every kind of thing however rare, by kind.
    #[serde(skip)]
    pub unmet: Vec<UnmetWants>,
    /// The Wants without a match, by the rule that left them none.
    pub rules: Vec<EmptyingRule>,
    /// The funnel of each agent.
    pub agents: Vec<AgentFunnel>,
    /// The funnel of each source.
    pub sources: Vec<SourceFunnel>,
}

/// The Wants for one kind of thing that had no match.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UnmetWants {
    /// The kind of thing.
    pub kind: String,
    /// How many there are.
    pub wants: u64,
    /// Up to [`SMALLEST_GROUP`] of those who made them.
    pub callers: Vec<Owner>,
    /// Each wording, in order, with how many callers used it.
    pub wordings: Vec<(String, u64)>,
    /// The most that each caller would pay, in each currency that enough of them named.
    pub budgets: Vec<Spread>,
}

/// The searches for one thing, in one wording, that had no match.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnmetSearches {
    /// Names the wording.
    pub id: Digest,
    /// The [`Thing`].
    pub sealed: Vec<u8>,
    /// How many there were.
    pub searches: u64,
    /// Marks of some who made them. One caller has another mark for each kind of thing.
    pub callers: BTreeSet<u32>,
}

impl UnmetSearches {
    /// Adds further searches, and keeps no more marks than tell whether there are enough callers.
    pub fn merge(&mut self, searches: u64, callers: impl IntoIterator<Item = u32>) {
        self.searches += searches;
        self.callers.extend(callers);
        while self.callers.len() > SMALLEST_GROUP {
            self.callers.pop_last();
        }
    }
}

/// How amounts of one currency are spread. Each figure is one of the amounts (the nearest rank).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Spread {
    /// Their currency.
    pub currency: Currency,
    /// How many there are.
    pub count: u64,
    /// A quarter of them are this or less.
    pub p25_cents: Amount,
    /// Half of them are this or less.
    pub median_cents: Amount,
    /// Three quarters of them are this or less.
    pub p75_cents: Amount,
}

impl Spread {
    /// The spread of amounts in ascending order, if there are any.
    pub fn of_sorted(currency: Currency, amounts: &[Amount]) -> Option<Self> {
        let quarter =
            |n: usize| amounts.get((amounts.len() * n).div_ceil(4).checked_sub(1)?).copied();
        let count = amounts.len() as u64;
        Some(Self {
            currency,
            count,
            p25_cents: quarter(1)?,
            median_cents: quarter(2)?,
            p75_cents: quarter(3)?,
        })
    }
}

/// A rule that left Wants without a match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EmptyingRule {
    /// Its name.
    pub rule: String,
    /// How many Wants it left so.
    pub wants: u64,
}

/// The funnel of the Wants that came under one key with one `origin.agent_id`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct AgentFunnel {
    /// The `origin.agent_id`, or else the same as `key`.
    pub agent: String,
    /// The key's name, or the id of a caller without a key.
    pub key: String,
    /// How many Wants it made.
    pub wants: u64,
    /// How far they got.
    #[serde(flatten)]
    pub funnel: Funnel,
}

/// The funnel of the matches from one source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SourceFunnel {
    /// The source's name.
    pub source: String,
    /// How far the Wants got with its listings.
    #[serde(flatten)]
    pub funnel: Funnel,
}

/// How many Wants reached each step. A Want counts once at a step, and only if that was reported.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Funnel {
    /// Had a match.
    pub matched: u64,
    /// Saw one.
    pub viewed: u64,
    /// Followed a link.
    pub clicked: u64,
    /// Began to buy.
    pub started_checkout: u64,
    /// Bought.
    pub purchased: u64,
    /// What was paid, by currency.
    pub paid: Vec<Paid>,
}

/// A sum of purchases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Paid {
    /// An outcome names none, so this is the Want's, or else the one that all its matches had.
    pub currency: Option<Currency>,
    /// The sum.
    pub value_cents: Amount,
}

/// Adds up Wants, outcomes and searches. A period begins with the day in UTC that `since` is in.
#[async_trait]
pub trait ReportStore: Send + Sync {
    /// Adds to the searches of the day that `now` is in. Each of `unmet` has an id of its own.
    async fn add_searches(
        &self,
        searches: Totals,
        unmet: &[UnmetSearches],
        now: Timestamp,
    ) -> Result<()>;

    /// The unmet searches of a period, [merged](UnmetSearches::merge) by id.
    async fn unmet_searches(&self, since: Timestamp) -> Result<Vec<UnmetSearches>>;

    /// Forgets the searches of the days before that of `before`.
    async fn purge_searches(&self, before: Timestamp) -> Result<()>;

    /// The days of a period on which anything was asked for, in order.
    async fn days(&self, since: Timestamp) -> Result<Vec<Day>>;

    /// The report on a period, less the rules and budgets of fewer than [`SMALLEST_GROUP`] callers,
    /// and the funnels of fewer Wants.
    async fn demand_report(&self, since: Timestamp) -> Result<DemandReport>;

    /// Up to `limit` Wants whose id comes after `after`, in the order of ids, less those that have
    /// expired, were fulfilled, or are of a watch that has ended.
    async fn open_wants(
        &self,
        _after: Option<WantId>,
        _limit: usize,
        _now: Timestamp,
    ) -> Result<Vec<OpenWant>> {
        Err(StoreError::Failed("this store cannot list the open Wants".into()))
    }
}
