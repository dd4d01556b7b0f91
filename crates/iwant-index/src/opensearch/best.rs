//! The best candidates so far. One that falls short also rules out all that it dominates, so a
//! hundred thousand listings that tie are not read one by one.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use iwant_core::Sort;
use iwant_core::rules::Prefilter;
use iwant_match::catalogue::{Entry, Keys, Order, Page, Rank, Shortlist, Tally};
use iwant_match::meaning::key_of;
use iwant_match::relevance::{Answer, Relevance};
use iwant_match::{Judge, Judgement, Score};
use iwant_read::Facet;
use serde_json::{Value, json};

use super::candidates::{self, Reach, answers, filter};
use super::layout::{hash, id_start, key};

/// With the query's own clauses, it stays under a cluster's limit of 1,024.
const MOST_SHORTFALLS: usize = 64;

pub(super) struct Best {
    pub(super) judge: Arc<Judge>,
    pub(super) page: Page,
    is_sought: fn(Judgement) -> Option<Score>,
    pub(super) shortlist: Shortlist<Rank, Entry>,
    pub(super) tally: Tally,
    /// A listing that changed between two replies comes twice, and so does one with a near gist.
    considered: HashSet<(String, String)>,
    seen: Vec<Merits>,
}

/// What a listing scores with, before any rule that it is silent on.
#[derive(PartialEq)]
struct Merits {
    answers: Vec<Answer>,
    title_words: u8,
    /// With a model, only listings of one gist compare.
    gist: Option<u64>,
    score: Score,
}

impl Merits {
    fn dominates(&self, other: &Self) -> bool {
        let mut answers = self.answers.iter().zip(&other.answers);
        (self.gist, self.title_words <= other.title_words) == (other.gist, true)
            && answers.all(|(own, other)| !other.may_beat(*own))
    }

    /// The listings that are better in something, or else `ahead` in the order. No other scores
    /// more. A cluster takes several times as long over a filter that says it by negations.
    fn rivals(&self, relevance: &Relevance, ahead: Option<Value>) -> Value {
        let concepts = relevance.concepts().iter().zip(&self.answers);
        let better = concepts
            .flat_map(|(concept, &own)| answers(concept).filter(move |(it, _)| it.may_beat(own)));
        let mut any = vec![
            json!({"terms": {"terms": better.map(|(_, term)| term).collect::<Vec<_>>()}}),
            json!({"range": {"title_words": {"lt": self.title_words}}}),
        ];
        any.extend(ahead);
        any.extend(self.gist.map(|gist| not(json!({"term": {"gist": hash(gist)}}))));
        json!({"bool": {"should": any}})
    }
}

fn not(filter: Value) -> Value {
    json!({"bool": {"must_not": filter}})
}

impl Best {
    pub(super) fn new(
        judge: Arc<Judge>,
        page: Page,
        is_sought: fn(Judgement) -> Option<Score>,
    ) -> Self {
        let (shortlist, (tally, considered, seen)) =
            (Shortlist::new(page.limit), Default::default());
        Self { judge, page, is_sought, shortlist, tally, considered, seen }
    }

    pub(super) fn consider(&mut self, entry: Entry) {
        let (judge, page, query) = (&self.judge, &self.page, self.judge.query());
        if !self.considered.insert((entry.source.clone(), entry.listing.source_id.clone())) {
            return;
        }
        let reading = judge.reader().read_listing(&entry.listing);
        let (evidence, facts, relevance) =
            (query.evidence(&reading), reading.facts(), query.relevance());
        let judgement = query.judge(&evidence, facts);
        let merits = Merits {
            score: relevance.ceiling(&evidence.answers, evidence.title_words, &evidence.closeness),
            gist: relevance.has_meaning().then(|| key_of(reading.gist())),
            title_words: evidence.title_words,
            answers: evidence.answers,
        };
        if !page.wants_a_tally && !self.seen.contains(&merits) {
            self.seen.push(merits);
        }

        let keys = Keys::of(&entry.source, &entry.listing);
        let score = (self.is_sought)(judgement)
            .filter(|&score| score >= page.min_score && judge.admits(page, keys.product));
        let Some(standing) =
            score.map(|it| page.order.standing(it, query.criteria(), facts, || entry.added))
        else {
            return;
        };
        if page.wants_a_tally {
            let counted = judge.counted(keys, standing, Tally::source_key(&entry.source), facts);
            self.tally.add(counted, Facet::of(&entry.listing, &reading));
        }
        let rank = Rank {
            standing,
            source: entry.source.clone(),
            source_id: entry.listing.source_id.clone(),
        };
        if page.after.as_ref().is_none_or(|after| rank > *after) {
            self.shortlist.offer(rank, judge.group(keys.product), || entry);
        }
    }

    /// A lower score is of no use any more.
    pub(super) fn bar(&self) -> Score {
        let last = self.shortlist.last().filter(|_| !self.page.wants_a_tally);
        last.map_or(self.page.min_score, |last| last.standing.bar().max(self.page.min_score))
    }

    pub(super) fn request(&self, prefilter: &Prefilter, gists: Option<&[u64]>) -> Value {
        let (query, bar) = (self.judge.query(), self.bar());
        let ahead = self
            .shortlist
            .last()
            .filter(|_| !self.page.wants_a_tally)
            .and_then(|last| self.ahead_of(last));
        let ties = |score: Score| ahead.is_some() && self.page.order.at_best(score).bar() == bar;
        let mut short: Vec<_> =
            self.seen.iter().filter(|it| it.score < bar || ties(it.score)).collect();
        short.sort_by_key(|merits| Reverse(merits.score));
        let mut kept = Vec::<&Merits>::new();
        for merits in short {
            let is_covered =
                kept.iter().any(|it| ties(it.score) == ties(merits.score) && it.dominates(merits));
            if !is_covered && kept.len() < MOST_SHORTFALLS {
                kept.push(merits);
            }
        }
        let rivals = kept
            .iter()
            .map(|it| it.rivals(query.relevance(), ahead.clone().filter(|_| ties(it.score))));
        candidates::request(
            query,
            prefilter,
            &self.page,
            gists.map_or(Reach::Words(bar), Reach::Gists),
            rivals.collect(),
        )
    }

    /// The listings whose keys sort before this one's, and perhaps a few more. A range of keys
    /// costs a cluster more than all the rest of a search, so it is for ids that begin alike.
    fn up_to_the_key_of(&self, Rank { source, source_id, .. }: &Rank) -> Value {
        let start = id_start(source_id);
        let begins_alike = |(_, id): &&(String, String)| id_start(id) == start;
        if self.considered.iter().filter(begins_alike).count() > self.page.limit {
            return json!({"range": {"key": {"lte": key(source, source_id)}}});
        }
        let in_its_source =
            [json!({"term": {"source": source}}), json!({"range": {"id_start": {"lte": start}}})];
        json!({"bool": {"should": [{"range": {"source": {"lt": source}}}, {"bool": {"filter": in_its_source}}]}})
    }

    /// The listings that may come before the last one if they are in its band, where a column tells.
    fn ahead_of(&self, last: &Rank) -> Option<Value> {
        let priced =
            |least: u64, most: u64| filter(&Prefilter::Within("price", least as f64, most as f64));
        let by_key = self.up_to_the_key_of(last);
        let entry = self.shortlist.last_thing()?;
        let but_in_its_currency = |range| {
            let currency = filter(&Prefilter::OneOf(
                "currency",
                vec![entry.listing.price_currency.numeric().into()],
            ));
            not(json!({"bool": {"filter": [currency, {"range": {"facts.price": range}}]}}))
        };
        Some(match self.page.order {
            Order::Score => by_key,
            Order::ScoreAndPrice => {
                let (least, most) = self.judge.query().criteria().prices().into_inner();
                let within =
                    |gap: u64| priced(least.0.saturating_sub(gap), most.0.saturating_add(gap));
                let mut ahead =
                    vec![json!({"bool": {"filter": [within(last.standing.key()), by_key]}})];
                ahead.extend(last.standing.key().checked_sub(1).map(within));
                json!({"bool": {"should": ahead}})
            }
            Order::Sorted(Sort::PriceAsc) => {
                but_in_its_currency(json!({"gt": entry.listing.price_cents}))
            }
            Order::Sorted(Sort::PriceDesc) => {
                but_in_its_currency(json!({"lt": entry.listing.price_cents}))
            }
            Order::Sorted(Sort::Newest) => json!({"range": {"added": {"gte": entry.added}}}),
            Order::Sorted(_) => return None,
        })
    }
}
