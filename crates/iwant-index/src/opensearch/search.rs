//! Reading candidates from the cluster until none that is left can reach the page.

use std::sync::Arc;

use iwant_core::Result;
use iwant_core::rules::{Prefilter, Verdict};
use iwant_match::catalogue::{Counted, Entry, Hit, Keys, Kin, Misses, Order, Page, Ranked, Tally};
use iwant_match::{Judge, Judgement, Score};
use iwant_read::Facet;
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde_json::{Value, json};

use super::OpenSearchIndex;
use super::best::Best;
use super::candidates::{self, Reach};
use super::client::send;
use super::layout::hash;
use crate::blocking;

/// Candidates that one search reads. If more could reach the page, the reply says `degraded`. It is
/// also the most that a cluster returns at once.
const MOST_CANDIDATES: usize = 10_000;
/// The most candidates in one reply. The first is just larger than the page, and each doubles.
const LARGEST_REPLY: usize = 1000;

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

fn entries(candidates: &[Candidate]) -> serde_json::Result<Vec<Entry>> {
    candidates.iter().map(|candidate| serde_json::from_str(&candidate.stored.entry)).collect()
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

    /// The best of the listings that are sought, and whether all that could be were read. It goes
    /// by the words first, and by the gists only if those leave room on the page.
    async fn best(&self, best: Best, prefilter: &Prefilter) -> Result<(Best, bool)> {
        let (best, is_complete) = self.read_on(best, prefilter, None).await?;
        let (judge, needs) =
            (Arc::clone(&best.judge), best.judge.query().relevance().needs(best.bar()));
        let Some(similarity) = needs.similarity.filter(|_| is_complete) else {
            return Ok((best, is_complete));
        };
        let gists = blocking(move || Ok(judge.query().relevance().neighbours(similarity))).await?;
        self.read_on(best, prefilter, Some(&gists)).await
    }

    async fn read_on(
        &self,
        mut best: Best,
        prefilter: &Prefilter,
        gists: Option<&[u64]>,
    ) -> Result<(Best, bool)> {
        let (mut read, mut after) = (0, None);
        let mut size = if best.page.wants_a_tally { LARGEST_REPLY } else { best.page.limit * 2 };
        loop {
            let mut request = best.request(prefilter, gists);
            if let Some(after) = after {
                request["search_after"] = after;
            }
            let mut candidates = self.fetch(request, size).await?;
            let is_complete = candidates.len() < size;
            after = candidates.last_mut().map(|last| last.sort.take());
            best = blocking(move || {
                entries(&candidates)?.into_iter().for_each(|entry| best.consider(entry));
                Ok(best)
            })
            .await?;
            read += size;
            if is_complete || read >= MOST_CANDIDATES {
                return Ok((best, is_complete));
            }
            size = (size * 2).min(LARGEST_REPLY).min(MOST_CANDIDATES - read);
        }
    }

    pub(super) async fn rank_page(&self, judge: Arc<Judge>, page: Page) -> Result<Ranked> {
        let (contents, criteria) = (self.contents.load_full(), judge.query().criteria());
        let matches =
            |judgement| if let Judgement::Match(it) = judgement { Some(it) } else { None };
        let (best, is_complete) = self
            .best(
                Best::new(Arc::clone(&judge), page.clone(), matches),
                &criteria.prefilter_of_matches(),
            )
            .await?;
        let (found, mut tally) = (best.shortlist.into_entries(), best.tally);
        tally.sample_of = (!is_complete).then_some(contents.listings);
        let mut ranked = Ranked {
            has_more: found.len() == page.limit,
            tally,
            sources: contents.sources.clone(),
            position: contents.stamp.position,
            is_incomplete: !is_complete,
            ..Ranked::default()
        };

        let (mut near, mut refused) = (Vec::new(), Vec::new());
        if page.wants_misses && criteria.has_negotiable_rules() {
            let misses =
                |judgement| if let Judgement::NearMiss(it) = judgement { Some(it) } else { None };
            let page =
                Page { order: Order::ScoreAndPrice, ..Page::first(Misses::NEAR, page.min_score) };
            let best = self
                .best(
                    Best::new(Arc::clone(&judge), page, misses),
                    &criteria.prefilter_of_near_misses(),
                )
                .await?;
            near = best.0.shortlist.into_entries();
        }
        if page.wants_misses && found.is_empty() {
            let request = candidates::request(
                judge.query(),
                &Prefilter::All(Vec::new()),
                &page,
                Reach::Words(page.min_score),
                Vec::new(),
            );
            refused = self.fetch(request, Misses::REFUSED).await?;
        }
        let is_other = |code: &String| criteria.currency().is_some_and(|own| own.code() != code);
        ranked.misses.has_other_currencies = contents.currencies.iter().any(is_other);
        blocking(move || {
            let may_have_twins = contents.sources.len() > 1;
            let hits = found.into_iter().filter_map(|(.., entry)| judge.hit(entry, page.order));
            ranked.hits = hits.map(|hit| Hit { may_have_twins, ..hit }).collect();
            ranked.misses.near =
                near.iter().filter_map(|(.., entry)| judge.near_miss(entry)).collect();
            ranked
                .misses
                .refused
                .extend(entries(&refused)?.iter().filter_map(|entry| refusal(&judge, entry)));
            Ok(ranked)
        })
        .await
    }

    pub(super) async fn find_kin(&self, kin: Kin, keys: Vec<u64>) -> Result<Vec<Entry>> {
        let field = if kin == Kin::Variants { "product" } else { "offer" };
        let one = |key| json!({"query": {"term": {field: hash(key)}}, "_source": ["entry"], "sort": "key"});
        let all = json!({"query": {"terms": {field: keys.iter().copied().map(hash).collect::<Vec<_>>()}}, "_source": ["entry"], "sort": "key"});
        let mut candidates = self.fetch(all, LARGEST_REPLY).await?;
        // One large product must not crowd out the others.
        if candidates.len() == LARGEST_REPLY {
            candidates.clear();
            for key in keys {
                candidates.extend(self.fetch(one(key), Kin::MOST).await?);
            }
        }
        blocking(move || Ok(entries(&candidates)?)).await
    }

    /// A large catalogue is described by a random sample.
    pub(super) async fn sample_stock(&self) -> Result<Tally> {
        let sold_out = json!({"term": {"facts.in_stock": 0}});
        let in_stock =
            json!({"bool": {"filter": {"exists": {"field": "key"}}, "must_not": sold_out}});
        let shuffled = json!({"function_score": {"query": in_stock, "random_score": {"seed": 1, "field": "added"}, "boost_mode": "replace"}});
        let candidates =
            self.fetch(json!({"query": shuffled, "_source": ["entry"]}), MOST_CANDIDATES).await?;
        let (reader, listings) = (Arc::clone(&self.reader), self.contents.load().listings);
        blocking(move || {
            let (mut tally, standing) = (Tally::default(), Order::Score.at_best(Score::MAX));
            tally.sample_of = (candidates.len() == MOST_CANDIDATES).then_some(listings);
            for Entry { source, listing, .. } in entries(&candidates)? {
                let price = (listing.price_cents, listing.price_currency.numeric());
                let counted = Counted {
                    keys: Keys::of(&source, &listing),
                    standing,
                    source: Tally::source_key(&source),
                    price,
                };
                tally.add(counted, Facet::of(&listing, &reader.read_listing(&listing)));
            }
            Ok(tally)
        })
        .await
    }
}

/// The verdict on a listing that fits the words, but is no match.
fn refusal(judge: &Judge, entry: &Entry) -> Option<Verdict> {
    let (query, reading) = (judge.query(), judge.reader().read_listing(&entry.listing));
    let judgement = query.judge(&query.evidence(&reading), reading.facts());
    matches!(judgement, Judgement::Refused(..) | Judgement::NearMiss(_))
        .then(|| query.criteria().judge(reading.facts()))
}
