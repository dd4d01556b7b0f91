//! The nearest searches that would find something, for one that found nothing.

use std::sync::Arc;

use iwant_core::{Demand, Result, Sort, Suggestion, Timestamp, wire};
use iwant_read::Clause;
use serde_json::json;

use super::Matcher;
use super::fan_out::in_time;
use crate::catalogue::{Hit, Order, Page};
use crate::{Edition, Query, Score};

/// The most that one reply offers.
const MOST: usize = 3;

impl Matcher {
    /// Gives up one rule at a time, those most to blame first, and then all but the thing's name.
    /// Only the catalogue is asked, so a live source's allowance is not spent.
    pub(super) async fn suggest(
        &self,
        demand: &Demand,
        query: &Query,
        blamed: &[String],
        edition: &Edition,
        now: Timestamp,
    ) -> Result<Vec<Suggestion>> {
        let Some(catalogue) = &self.catalogue else { return Ok(Vec::new()) };
        let wording = query.relevance().wording();
        let without_rules = blamed.iter().take(MOST).filter_map(|rule| {
            let search = without(demand, wording.title_without(rule), rule)?;
            Some((Suggestion { change: format!("without {rule}"), search }, rule == "price_max"))
        });
        let plainer = wording.choices.first().into_iter().flat_map(|choice| {
            let own = choice
                .words
                .iter()
                .filter(|word| word.clause == Clause::Thing && word.listings > 0);
            let own = own.map(|word| &*word.label).collect::<Vec<_>>().join(" ");
            [own].into_iter().chain(choice.head.map(|head| choice.words[head].label.to_string()))
        });
        let plainer = plainer
            .filter(|title| !title.is_empty() && wording.choices[0].keywords() != *title)
            .map(|title| {
                let mut search = demand.clone();
                (search.title, search.description) = (wording.title_for(&title), None);
                (Suggestion { change: format!("only \"{title}\""), search }, false)
            });

        let mut suggestions = Vec::<Suggestion>::new();
        for (mut suggestion, lifts_the_budget) in without_rules.chain(plainer).collect::<Vec<_>>() {
            if suggestions.len() == MOST
                || suggestions.iter().any(|known| known.search == suggestion.search)
            {
                continue;
            }
            let judge = Arc::new(self.judge(&suggestion.search, None, now, edition).await?);
            let order = if lifts_the_budget { Order::Sorted(Sort::PriceAsc) } else { Order::Score };
            let found =
                in_time(catalogue.rank(judge, Page { order, ..Page::first(1, Score::KIND) }))
                    .await?;
            let Some(Hit { listing, .. }) = found.hits.first() else { continue };
            if lifts_the_budget {
                suggestion.search =
                    suggestion.search.with_budget(listing.price_cents, listing.price_currency);
                suggestion.change =
                    format!("a budget of {}", listing.price_currency.format(listing.price_cents));
            }
            suggestions.push(suggestion);
        }
        Ok(suggestions)
    }
}

/// A demand under another title, and without the argument that a rule goes by.
fn without(demand: &Demand, title: String, rule: &str) -> Option<Demand> {
    let mut search = json!(demand);
    search["title"] = title.into();
    let paths = match rule.split_once('.') {
        Some(("specs", key)) => vec![("/constraints/rules/specs", key)],
        Some(_) => vec![("", "location")],
        None if rule == "price_max" => vec![("", "price_cents"), ("/constraints/rules", rule)],
        None if rule == "local_only" => vec![("", "location"), ("/constraints/rules", rule)],
        None => vec![("", rule), ("/constraints/rules", rule)],
    };
    for (parent, key) in paths {
        search.pointer_mut(parent).and_then(|parent| parent.as_object_mut()?.shift_remove(key));
    }
    wire::with_paths(search).ok().filter(|search| search != demand)
}
