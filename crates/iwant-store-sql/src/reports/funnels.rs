use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use iwant_core::{Amount, Currency, OutcomeEvent};
use iwant_store::Result;
use iwant_store::reports::{AgentFunnel, Funnel, Paid, SMALLEST_GROUP, SourceFunnel, Totals};

use crate::db::{Json, Snapshot, query};

/// The caller, and the `origin.agent_id` that it gave. One key cannot claim another's sales.
type Agent = (String, Option<String>);

#[derive(Default)]
pub(super) struct Funnels {
    pub(super) wants: Totals,
    key_names: HashMap<String, String>,
    /// With how many Wants each made.
    agents: BTreeMap<Agent, (u64, Funnel)>,
    sources: BTreeMap<String, Funnel>,
}

pub(super) async fn read(snapshot: &mut Snapshot, first_day: i64) -> Result<Funnels> {
    let keys = query("SELECT agent, name FROM iwant_keys", ()).all(&mut *snapshot).await?;
    let mut funnels = Funnels { key_names: keys.into_iter().collect(), ..Funnels::default() };
    funnels.add_wants(snapshot, first_day).await?;
    funnels.add_outcomes(snapshot, first_day).await?;
    Ok(funnels)
}

impl Funnels {
    async fn add_wants(&mut self, snapshot: &mut Snapshot, first_day: i64) -> Result<()> {
        type Row = (String, Option<String>, Option<Json<Vec<String>>>, u64);
        let groups = query(
            "SELECT agent, origin_agent, sources, COUNT(*) FROM iwant_demand
             WHERE day >= $1 GROUP BY agent, origin_agent, sources",
            (first_day,),
        );
        let add = |(agent, origin, sources, count): Row| {
            let (wants, funnel) = self.agents.entry((agent, origin)).or_default();
            *wants += count;
            self.wants.total += count;
            let Some(Json(sources)) = sources else { return self.wants.unmet += count };
            funnel.matched += count;
            for source in sources {
                self.sources.entry(source).or_default().matched += count;
            }
        };
        groups.each(snapshot, add).await
    }

    /// The sums are made here, because a database's own would fail on overflow.
    async fn add_outcomes(&mut self, snapshot: &mut Snapshot, first_day: i64) -> Result<()> {
        type Row = (
            String,
            String,
            Option<String>,
            Option<String>,
            OutcomeEvent,
            Option<Currency>,
            Option<Amount>,
        );
        let outcomes = query(
            "SELECT o.want_id, d.agent, d.origin_agent, o.source, o.event, d.currency, o.value_cents
             FROM iwant_outcomes o JOIN iwant_demand d ON d.want_id = o.want_id
             WHERE d.day >= $1 ORDER BY o.want_id",
            (first_day,),
        );
        // The steps that the Want in hand has reached: with a source, and with `None` for any.
        let (mut in_hand, mut reached) = (String::new(), HashSet::new());
        let add = |(want, agent, origin, source, event, currency, value): Row| {
            if want != in_hand {
                in_hand = want;
                reached.clear();
            }
            let paid = Paid { currency, value_cents: value.unwrap_or_default() };
            let (_, funnel) = self.agents.entry((agent, origin)).or_default();
            advance(funnel, event, reached.insert((None, event)), paid);
            if let Some(source) = source {
                let is_first = reached.insert((Some(source.clone()), event));
                advance(self.sources.entry(source).or_default(), event, is_first, paid);
            }
        };
        outcomes.each(snapshot, add).await
    }

    pub(super) fn by_agent(&self) -> Vec<AgentFunnel> {
        let shown = self.agents.iter().filter(|(_, (wants, _))| *wants >= SMALLEST_GROUP as u64);
        let mut shown: Vec<_> = shown
            .map(|((caller, origin), (wants, funnel))| {
                let key = self.key_names.get(caller).unwrap_or(caller).clone();
                let agent = origin.as_ref().unwrap_or(&key).clone();
                AgentFunnel { agent, key, wants: *wants, funnel: funnel.clone() }
            })
            .collect();
        shown.sort_by(|a, b| (b.wants, &a.agent, &a.key).cmp(&(a.wants, &b.agent, &b.key)));
        shown
    }

    pub(super) fn by_source(&self) -> Vec<SourceFunnel> {
        let shown =
            self.sources.iter().filter(|(_, funnel)| funnel.matched >= SMALLEST_GROUP as u64);
        let mut shown: Vec<_> = shown
            .map(|(source, funnel)| SourceFunnel { source: source.clone(), funnel: funnel.clone() })
            .collect();
        shown.sort_by_key(|source| Reverse(source.funnel.matched));
        shown
    }
}

fn advance(funnel: &mut Funnel, event: OutcomeEvent, is_first: bool, paid: Paid) {
    let step = match event {
        OutcomeEvent::Viewed => &mut funnel.viewed,
        OutcomeEvent::Clicked => &mut funnel.clicked,
        OutcomeEvent::StartedCheckout => &mut funnel.started_checkout,
        OutcomeEvent::Purchased => &mut funnel.purchased,
        _ => return,
    };
    *step += u64::from(is_first);
    if event == OutcomeEvent::Purchased {
        let code = |paid: &Paid| paid.currency.map(Currency::code);
        match funnel.paid.binary_search_by_key(&code(&paid), code) {
            Ok(position) => {
                let Amount(sum) = &mut funnel.paid[position].value_cents;
                *sum = sum.saturating_add(paid.value_cents.0);
            }
            Err(position) => funnel.paid.insert(position, paid),
        }
    }
}
