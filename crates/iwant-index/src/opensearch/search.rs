//! Reading candidates from the cluster until none that is left can reach the page.
//!
//! The cluster applies a sieve of the rules, and sorts by the sum of credits, which bounds the
//! score. We judge what it sends. A candidate that falls short also rules out all that it
//! dominates, so a hundred thousand listings that tie are not read one by one.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use iwant_core::Result;
use iwant_core::rules::{Sieve, Verdict};
use iwant_match::indexing::{
    Entry, Hit, Judge, Misses, Page, Ranked, TwinKey, least_credit, price_gap,
};
use iwant_match::{Judgement, ListingReading, Query, Role, Score, Shape};
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde_json::{Value, json};

use super::OpenSearchIndex;
use super::client::send;
use super::layout::{key, term};
use crate::blocking;

/// Candidates that one search reads. If more could reach the page, the reply says `degraded`.
const MOST_CANDIDATES: usize = 10_000;
/// The most candidates in one reply. The first is just larger than the page, and each doubles.
const LARGEST_REPLY: usize = 1000;
/// With the query's own clauses, it stays under a cluster's limit of 1,024.
const MOST_SHORTFALLS: usize = 64;

#[derive(Deserialize)]
struct Reply {
    hits: Candidates,
}

#[derive(Deserialize)]
struct Candidates {
    hits: Vec<Candidate>,
}

#[derive(Deserialize)]
struct Candidate {
    #[serde(rename = "_source")]
    stored: Stored,
    #[serde(default)]
    sort: Value,
}

#[derive(Deserialize)]
struct Stored {
    entry: String,
}

impl Candidate {
    fn entry(&self) -> serde_json::Result<Entry> {
        serde_json::from_str(&self.stored.entry)
    }
}

/// What a listing scores with, before any rule that it is silent on.
#[derive(PartialEq)]
struct Merits {
    credits: Vec<f32>,
    shape: Shape,
}

impl Merits {
    fn of(reading: &ListingReading, query: &Query) -> Self {
        let credits = query.concepts().iter().map(|concept| {
            let answers = concept.alternatives().iter();
            answers.filter_map(|it| Some(it.credit(reading.role(it.term())?))).fold(0.0, f32::max)
        });
        Self { credits: credits.collect(), shape: reading.shape() }
    }

    fn score(&self, query: &Query) -> Score {
        query.score(&self.credits, self.shape, 0)
    }

    fn dominates(&self, other: &Self) -> bool {
        self.shape <= other.shape && self.credits.iter().zip(&other.credits).all(|(a, b)| a >= b)
    }

    /// The listings that are better in nothing, and so score no more.
    fn dominated(&self, query: &Query, only_after: Option<Value>) -> Value {
        let mut better = Vec::new();
        for (concept, &own) in self.credits.iter().enumerate() {
            better
                .extend(answers(query, concept).filter(|(credit, _)| *credit > own).map(|it| it.1));
        }
        let mut filter = vec![json!({"range": {"shape": {"gte": self.shape.0}}})];
        filter.extend(only_after);
        json!({"bool": {"filter": filter, "must_not": {"terms": {"terms": better}}}})
    }
}

/// The listings that come after one with this [`price_gap`] and key, if they score the same.
fn loses_tie(query: &Query, gap: u64, key: &str) -> Value {
    let (least, most) = query.criteria().prices().into_inner();
    let within = |gap: u64| {
        let (least, most) = (least.0.saturating_sub(gap), most.0.saturating_add(gap));
        filter(&Sieve::Within("price".into(), least as f64, most as f64))
    };
    let mut wins =
        vec![json!({"bool": {"filter": [within(gap), {"range": {"key": {"lte": key}}}]}})];
    wins.extend(gap.checked_sub(1).map(within));
    json!({"bool": {"must_not": wins}})
}

/// Each term that answers a concept, with its credit.
fn answers(query: &Query, concept: usize) -> impl Iterator<Item = (f32, String)> {
    let alternatives = query.concepts()[concept].alternatives().iter();
    alternatives.flat_map(|it| Role::ALL.map(|role| (it.credit(role), term(it.term(), role))))
}

fn filter(sieve: &Sieve) -> Value {
    let each = |sieves: &[Sieve]| sieves.iter().map(filter).collect::<Vec<_>>();
    match sieve {
        Sieve::All(sieves) => json!({"bool": {"filter": each(sieves)}}),
        Sieve::Any(sieves) => json!({"bool": {"should": each(sieves), "minimum_should_match": 1}}),
        Sieve::Not(sieve) => json!({"bool": {"must_not": filter(sieve)}}),
        Sieve::Within(column, low, high) => {
            json!({"range": {format!("facts.{column}"): {"gte": low, "lte": high}}})
        }
        Sieve::OneOf(column, values) => json!({"terms": {format!("facts.{column}"): values}}),
    }
}

/// A request for the candidates that pass a sieve and can score `bar`, the most promising first.
fn candidates(query: &Query, sieve: &Sieve, bar: Score, mut ruled_out: Vec<Value>) -> Value {
    let best_answer = |concept| {
        let mut by_credit = BTreeMap::<_, Vec<_>>::new();
        for (credit, term) in answers(query, concept) {
            by_credit.entry(credit.to_bits()).or_default().push(term);
        }
        let each = by_credit.into_iter().map(|(credit, terms)| {
            let filter = json!({"terms": {"terms": terms}});
            json!({"constant_score": {"filter": filter, "boost": f32::from_bits(credit)}})
        });
        json!({"dis_max": {"queries": each.collect::<Vec<_>>()}})
    };
    let roles = Role::ALL.into_iter().filter(|role| role.excludes());
    let excluded =
        roles.flat_map(|role| query.exclusions().iter().map(move |text| term(text, role)));
    ruled_out.push(json!({"terms": {"terms": excluded.collect::<Vec<_>>()}}));
    json!({
        "query": {"bool": {
            "should": (0..query.concepts().len()).map(best_answer).collect::<Vec<_>>(),
            "minimum_should_match": 1,
            "filter": filter(sieve),
            "must_not": ruled_out,
        }},
        "min_score": least_credit(query, bar),
        "sort": ["_score", "shape", "key"],
        "_source": ["entry"],
        "track_total_hits": false,
    })
}

/// The best listings so far, and what is known not to beat them.
struct Best {
    judge: Arc<Judge>,
    page: Page,
    is_sought: fn(Judgement) -> Option<Score>,
    entries: BTreeMap<(Reverse<Score>, u64, String), Entry>,
    seen: Vec<Merits>,
}

impl Best {
    fn consider(&mut self, entry: Entry) {
        let (query, reading) =
            (self.judge.query(), self.judge.reader().read_listing(&entry.listing));
        let merits = Merits::of(&reading, query);
        if !self.seen.contains(&merits) {
            self.seen.push(merits);
        }
        let Some(score) = (self.is_sought)(query.judge(&reading)) else { return };
        let gap = price_gap(&query.criteria().prices(), entry.listing.price_cents);
        let place = (Reverse(score), gap, key(&entry.source, &entry.listing.source_id));
        let after = self.page.after.as_ref();
        let is_new =
            after.is_none_or(|at| place > (Reverse(at.score), 0, key(&at.source, &at.source_id)));
        if is_new && score >= self.page.min_score {
            // A listing that changed between two replies comes twice.
            self.entries.retain(|(.., key), _| *key != place.2);
            self.entries.insert(place, entry);
        }
        if self.entries.len() > self.page.limit {
            self.entries.pop_last();
        }
    }

    fn request(&self, sieve: &Sieve) -> Value {
        let query = self.judge.query();
        let last = self.entries.keys().nth(self.page.limit - 1);
        let bar = last.map_or(self.page.min_score, |(score, ..)| score.0);
        let mut short: Vec<_> = self.seen.iter().map(|it| (it.score(query), it)).collect();
        short.retain(|&(score, _)| score < bar || score == bar && last.is_some());
        short.sort_by_key(|&(score, _)| Reverse(score));
        let mut kept = Vec::<(bool, &Merits)>::new();
        for (score, merits) in short {
            let ties = score == bar;
            let is_covered =
                kept.iter().any(|(tied, other)| *tied == ties && other.dominates(merits));
            if !is_covered && kept.len() < MOST_SHORTFALLS {
                kept.push((ties, merits));
            }
        }
        let ruled_out = kept.into_iter().map(|(ties, merits)| {
            merits.dominated(
                query,
                last.filter(|_| ties).map(|(_, gap, key)| loses_tie(query, *gap, key)),
            )
        });
        candidates(query, sieve, bar, ruled_out.collect())
    }
}

impl OpenSearchIndex {
    pub(super) fn search_request(&self, alias: &str) -> RequestBuilder {
        let request = self.client.request(Method::POST, &[alias, "_search"]);
        request.query(&[("allow_partial_search_results", "false")])
    }

    async fn fetch(&self, mut request: Value, size: usize) -> Result<Vec<Candidate>> {
        request["size"] = size.into();
        send(self.search_request(&self.alias).json(&request)).await.map(|Reply { hits }| hits.hits)
    }

    /// The best of the listings that are sought, and whether all that could be were read.
    async fn best(
        &self,
        judge: &Arc<Judge>,
        page: Page,
        sieve: &Sieve,
        is_sought: fn(Judgement) -> Option<Score>,
    ) -> Result<(Vec<Entry>, bool)> {
        let (mut size, mut read, mut after) = (page.limit * 2, 0, None);
        let (judge, entries, seen) = (Arc::clone(judge), BTreeMap::new(), Vec::new());
        let mut best = Best { judge, page, is_sought, entries, seen };
        loop {
            let mut request = best.request(sieve);
            if let Some(after) = after {
                request["search_after"] = after;
            }
            let mut candidates = self.fetch(request, size).await?;
            let is_complete = candidates.len() < size;
            after = candidates.last_mut().map(|last| last.sort.take());
            best = blocking(move || {
                for candidate in candidates {
                    best.consider(candidate.entry()?);
                }
                Ok(best)
            })
            .await?;
            read += size;
            if is_complete || read >= MOST_CANDIDATES {
                return Ok((best.entries.into_values().collect(), is_complete));
            }
            size = (size * 2).min(LARGEST_REPLY).min(MOST_CANDIDATES - read);
        }
    }

    pub(super) async fn rank_page(&self, judge: Arc<Judge>, page: Page) -> Result<Ranked> {
        let (contents, criteria) = (self.contents.load_full(), judge.query().criteria());
        let mut ranked = Ranked {
            sources: contents.sources.clone(),
            position: contents.stamp.position,
            ..Ranked::default()
        };
        if judge.query().concepts().is_empty() {
            return Ok(ranked);
        }
        let matches =
            |judgement| if let Judgement::Match(it) = judgement { Some(it) } else { None };
        let (entries, is_complete) =
            self.best(&judge, page.clone(), &criteria.sieve_of_matches(), matches).await?;
        (ranked.has_more, ranked.is_incomplete) = (entries.len() == page.limit, !is_complete);

        let (mut near, mut refused) = (Vec::new(), Vec::new());
        if page.after.is_none() && criteria.has_negotiable_rules() {
            let misses =
                |judgement| if let Judgement::NearMiss(it) = judgement { Some(it) } else { None };
            let page = Page { limit: Misses::NEAR, ..page.clone() };
            (near, _) = self.best(&judge, page, &criteria.sieve_of_near_misses(), misses).await?;
        }
        if page.after.is_none() && entries.is_empty() {
            let request =
                candidates(judge.query(), &Sieve::All(Vec::new()), page.min_score, Vec::new());
            refused = self.fetch(request, Misses::REFUSED).await?;
        }
        let is_other = |code: &String| criteria.currency().is_some_and(|own| own.code() != code);
        ranked.misses.has_other_currencies = contents.currencies.iter().any(is_other);
        blocking(move || {
            let may_have_twins = contents.sources.len() > 1;
            let hits = entries.into_iter().filter_map(|entry| judge.hit(entry));
            ranked.hits = hits.map(|hit| Hit { may_have_twins, ..hit }).collect();
            ranked.misses.near = near.iter().filter_map(|entry| judge.near_miss(entry)).collect();
            for candidate in refused {
                ranked.misses.refused.extend(refusal(&judge, &candidate.entry()?));
            }
            Ok(ranked)
        })
        .await
    }

    pub(super) async fn find_twins(&self, judge: Arc<Judge>, keys: &[TwinKey]) -> Result<Vec<Hit>> {
        let keys: Vec<_> = keys.iter().map(hex::encode).collect();
        let request =
            json!({"query": {"terms": {"twin": keys}}, "_source": ["entry"], "sort": "_doc"});
        let candidates = self.fetch(request, LARGEST_REPLY).await?;
        blocking(move || {
            let entries = candidates.iter().map(Candidate::entry).collect::<Result<Vec<_>, _>>()?;
            Ok(entries.into_iter().filter_map(|entry| judge.hit(entry)).collect())
        })
        .await
    }
}

/// The verdict on a listing that fits the words, but is no match.
fn refusal(judge: &Judge, entry: &Entry) -> Option<Verdict> {
    let (query, reading) = (judge.query(), judge.reader().read_listing(&entry.listing));
    let is_refused =
        matches!(query.judge(&reading), Judgement::Refused(..) | Judgement::NearMiss(_));
    is_refused.then(|| query.criteria().judge(reading.facts()))
}
