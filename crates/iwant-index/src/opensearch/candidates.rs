//! Requests for the listings that may match. The cluster applies a prefilter of the rules, and sorts by
//! the sum of credits, which bounds the score.

use std::collections::BTreeMap;

use iwant_core::rules::Prefilter;
use iwant_match::catalogue::Page;
use iwant_match::relevance::{Answer, Concept, Relevance};
use iwant_match::{Query, Score};
use iwant_read::{Exclusion, Role, is_identity};
use serde_json::{Value, json};

use super::layout::{hash, term};

/// A `terms` query takes at most 65,536 values, unless the index says otherwise.
const MOST_GISTS: usize = 60_000;

/// Which listings a request is for.
#[derive(Clone, Copy)]
pub(super) enum Reach<'a> {
    /// Those with enough credit for a score.
    Words(Score),
    /// Those with one of these gists, whatever their words.
    Gists(&'a [u64]),
}

/// Each term that answers a concept, with its answer.
pub(super) fn answers(concept: &Concept) -> impl Iterator<Item = (Answer, String)> {
    concept.forms().iter().flat_map(move |form| {
        let roles = if is_identity(&form.term) { &[Role::Head][..] } else { &Role::ALL };
        roles.iter().map(move |&role| (concept.answer(form, role), term(&form.term, role)))
    })
}

pub(super) fn filter(prefilter: &Prefilter) -> Value {
    let each = |prefilters: &[Prefilter]| prefilters.iter().map(filter).collect::<Vec<_>>();
    match prefilter {
        Prefilter::All(prefilters) => json!({"bool": {"filter": each(prefilters)}}),
        Prefilter::Any(prefilters) if prefilters.is_empty() => json!({"match_none": {}}),
        Prefilter::Any(prefilters) => {
            json!({"bool": {"should": each(prefilters), "minimum_should_match": 1}})
        }
        Prefilter::Not(prefilter) => json!({"bool": {"must_not": filter(prefilter)}}),
        Prefilter::Within(column, low, high) => {
            json!({"range": {format!("facts.{column}"): {"gte": low, "lte": high}}})
        }
        Prefilter::OneOf(column, values) => json!({"terms": {format!("facts.{column}"): values}}),
        Prefilter::Marked(marks) => json!({"terms": {"marks": marks}}),
        Prefilter::MarkedWithin(low, high) => {
            json!({"range": {"marks": {"gte": low, "lte": high}}})
        }
    }
}

/// A request for the candidates that pass a prefilter and further filters, the most promising first.
pub(super) fn request(
    query: &Query,
    prefilter: &Prefilter,
    page: &Page,
    reach: Reach<'_>,
    mut filters: Vec<Value>,
) -> Value {
    let relevance = query.relevance();
    let mut rules = filter(prefilter);
    // What was read from a listing's own title does not rule it out.
    let is_itself = || having(&relevance.wording().identities, |role| role == Role::Head);
    if query.criteria().needs_all_facts() {
        rules = json!({"bool": {"should": [rules, is_itself()], "minimum_should_match": 1}});
    }
    let excluded = |Exclusion { terms, unless, .. }: &Exclusion| {
        let excuses = [having(unless, Role::excludes), is_itself()];
        json!({"bool": {"filter": having(terms, Role::excludes), "must_not": excuses}})
    };
    let ruled_out: Vec<_> = relevance.wording().exclusions.iter().map(excluded).collect();
    filters.push(rules);
    if !page.products.is_empty() {
        filters.push(json!({"terms": {"product": page.products.iter().copied().map(hash).collect::<Vec<_>>()}}));
    }
    let (words, least_credit) = match reach {
        Reach::Words(bar) => (1, relevance.needs(bar).credit),
        Reach::Gists(gists) => {
            filters.push(json!({"terms": {"gist": gists.iter().copied().take(MOST_GISTS).map(hash).collect::<Vec<_>>()}}));
            (0, 0.0)
        }
    };
    filters.extend(indispensable(relevance, least_credit));
    json!({
        "query": {"bool": {
            "should": credits(relevance),
            "minimum_should_match": words,
            "filter": filters,
            "must_not": ruled_out,
        }},
        "min_score": least_credit,
        "sort": ["_score", "title_words", "key"],
        "_source": ["entry"],
        "track_total_hits": false,
    })
}

/// A filter for each concept that a listing with so much credit cannot lack. The cluster would
/// score all listings that have any term before it applied `min_score`.
fn indispensable(relevance: &Relevance, least_credit: f32) -> Vec<Value> {
    let Some((identity, concepts)) = relevance.concepts().split_last() else { return Vec::new() };
    let most =
        |it: &Concept| it.forms().iter().map(|form| it.best_credit(form)).fold(0.0, f32::max);
    let spare = concepts.iter().map(most).sum::<f32>() - least_credit;
    let enough = |concept| {
        let own = answers(concept).filter(|(answer, _)| answer.credit >= most(concept) - spare);
        let terms = own.chain(answers(identity));
        json!({"terms": {"terms": terms.map(|(_, term)| term).collect::<Vec<_>>()}})
    };
    concepts.iter().filter(|concept| most(concept) > spare).map(enough).collect()
}

fn having(terms: &[String], is_role: impl Fn(Role) -> bool) -> Value {
    let roles = Role::ALL.into_iter().filter(|&role| is_role(role));
    let terms: Vec<_> =
        roles.flat_map(|role| terms.iter().map(move |text| term(text, role))).collect();
    json!({"terms": {"terms": terms}})
}

/// For each concept, a clause that scores a listing's highest credit for it.
fn credits(relevance: &Relevance) -> Vec<Value> {
    let best_answer = |concept| {
        let mut by_credit = BTreeMap::<_, Vec<_>>::new();
        answers(concept).for_each(|(answer, term)| {
            by_credit.entry(answer.credit.to_bits()).or_default().push(term)
        });
        let each = by_credit.into_iter().map(|(credit, terms)| {
            json!({"constant_score": {"filter": {"terms": {"terms": terms}}, "boost": f32::from_bits(credit)}})
        });
        json!({"dis_max": {"queries": each.collect::<Vec<_>>()}})
    };
    relevance
        .concepts()
        .iter()
        .filter(|concept| !concept.forms().is_empty())
        .map(best_answer)
        .collect()
}
