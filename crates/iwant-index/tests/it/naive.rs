//! An index against scoring every listing: orders, pages, products, totals and facets.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use async_trait::async_trait;
use fastrand::Rng;
use iwant_core::{Currency, Demand, Listing, Match, Result, Sort};
use iwant_match::catalogue::{Entry, Order};
use iwant_match::{Candidates, Judgement, Score, SearchOptions, SourceQuery, SupplySource};
use iwant_store::listings::{ChangeFeed, Seq};
use serde_json::json;

use crate::harness::{Server, Shop, now};
use crate::samples;

struct Shelf(Vec<Listing>);

#[async_trait]
impl SupplySource for Shelf {
    fn name(&self) -> &str {
        "b-live"
    }

    async fn search(&self, _: &SourceQuery) -> Result<Candidates> {
        Ok(self.0.clone().into())
    }
}

type Row = (u16, String, String);

fn row(shown: &Match) -> Row {
    ((shown.score * 1000.0).round() as u16, shown.source.clone(), shown.source_id.clone())
}

/// Checks rules as a buyer would, without the code that enforces them.
fn assert_breaks_no_rule(want: &Demand, listing: &Listing) {
    let rules = &want.constraints.rules;
    let brand = listing.brand.as_ref();
    let holds = [
        listing.in_stock != Some(false),
        !rules.names_an_amount() || listing.price_currency == Currency::USD,
        rules.price_max.is_none_or(|most| listing.price_cents <= most),
        rules.price_min.is_none_or(|least| listing.price_cents >= least),
        rules.shipping_max_cents.is_none_or(|most| listing.shipping_cents <= Some(most)),
        listing.condition >= rules.condition_min,
        rules.brand_allowlist.iter().all(|allowed| brand == Some(allowed)),
        rules.brand_blocklist.iter().all(|blocked| brand != Some(blocked)),
        rules.shipping_required.is_none() || listing.ships != Some(false),
        rules.deadline.is_none() || listing.available_in_days <= Some(5),
        rules.specs.is_empty() || listing.specs.get("voltage") != Some(&json!(12)),
    ];
    assert!(!holds.contains(&false), "{holds:?} for {listing:?} under {want:?}");
}

/// A listing that is relevant to a Want.
#[derive(Clone, Copy)]
struct Scored<'a> {
    score: Score,
    source: &'a str,
    listing: &'a Listing,
    added: Seq,
    distance: Option<f64>,
}

impl Scored<'_> {
    fn product(&self, want: &Demand) -> (&str, bool, &str) {
        let group = self.listing.group_id.as_ref().filter(|_| want.is_grouped());
        (self.source, group.is_some(), group.unwrap_or(&self.listing.source_id))
    }

    fn sort_key(&self, sort: Option<Sort>) -> (u8, bool, i64) {
        let band = u8::from(self.score < Score::SURE) + u8::from(self.score < Score::KIND);
        let (is_in_dollars, price) =
            (self.listing.price_currency == Currency::USD, self.listing.price_cents.0 as i64);
        match sort {
            None => (0, false, 0),
            Some(Sort::PriceAsc) => (band, is_in_dollars, price),
            Some(Sort::PriceDesc) => (band, is_in_dollars, -price),
            Some(Sort::Newest) => (band, false, -(self.added as i64)),
            Some(_) => (band, false, self.distance.map_or(i64::MAX, |km| km.ceil() as i64)),
        }
    }
}

/// Keeps each offer in the source of its first listing.
fn drop_twins(sorted: &mut Vec<Scored<'_>>) {
    let mut first = HashMap::new();
    sorted.retain(|it| {
        it.listing.url.is_none()
            || *first.entry((&it.listing.title, &it.listing.url)).or_insert(it.source) == it.source
    });
}

/// Each product's first listing.
fn rows(sorted: &[Scored<'_>], want: &Demand) -> Vec<Row> {
    let mut products = HashSet::new();
    let firsts = sorted.iter().filter(|it| products.insert(it.product(want)));
    firsts
        .map(|it| (it.score.thousandths(), it.source.to_owned(), it.listing.source_id.clone()))
        .collect()
}

/// Asks for one Want, and returns how many matches, twins, variants and near misses it had.
async fn compare(shop: &Shop, live: &[Listing], server: &Server, random: &mut Rng) -> [usize; 4] {
    let want = samples::want(random);
    let distance = want.location.as_ref().map(|_| Sort::Distance);
    let sort = samples::pick(
        random,
        &[
            None,
            None,
            Some(Sort::PriceAsc),
            Some(Sort::PriceDesc),
            Some(Sort::Newest),
            distance,
            distance,
        ],
    );
    let judge = server.matcher.judges(vec![want.clone()], now()).await.unwrap().remove(0);
    let (query, changes) =
        (judge.query(), shop.store.changes_since_added(0, 10_000).await.unwrap());
    let stored =
        changes.iter().filter_map(|(it, added)| Some((&*it.source, it.listing.as_ref()?, *added)));
    let (mut matches, mut misses) = (Vec::new(), Vec::new());
    for (source, listing, added) in stored.chain(live.iter().map(|listing| ("b-live", listing, 0)))
    {
        let reading = judge.reader().read_listing(listing);
        let scored = |score| Scored {
            score,
            source,
            listing,
            added,
            distance: query.criteria().distance_km(reading.facts()),
        };
        match query.judge(&query.evidence(&reading), reading.facts()) {
            Judgement::Match(score) => matches.push(scored(score)),
            Judgement::NearMiss(score) => misses.push(scored(score)),
            _ => {}
        }
    }
    matches.iter().for_each(|it| assert_breaks_no_rule(&want, it.listing));
    matches
        .sort_by_key(|it| (it.sort_key(sort), Reverse(it.score), it.source, &it.listing.source_id));
    let prices = query.criteria().prices();
    misses.sort_by_key(|it| {
        let (price, nearest) =
            (it.listing.price_cents, it.listing.price_cents.clamp(*prices.start(), *prices.end()));
        (Reverse(it.score), price.0.abs_diff(nearest.0), it.source, &it.listing.source_id)
    });
    let with_twins = matches.len();
    drop_twins(&mut matches);
    drop_twins(&mut misses);

    let (expected, walked) =
        (rows(&matches, &want), server.walk_in(sort, &want, random.usize(3..=50)).await);
    assert_eq!(walked.iter().map(row).collect::<Vec<_>>(), expected, "for {sort:?} {want:?}");
    for shown in walked.iter().filter(|shown| shown.source != "b-live").take(10) {
        let listing = shop.model[&(shown.source.clone(), shown.source_id.clone())].clone();
        let siblings = shop.model.iter().filter(|((source, id), it)| {
            want.is_grouped()
                && *source == shown.source
                && *id != shown.source_id
                && it.group_id.is_some()
                && it.group_id == listing.group_id
        });
        assert!(shown.variants.iter().map(|it| &it.source_id).eq(siblings.map(|((_, id), _)| id)));
        let entry = Entry { source: shown.source.clone(), added: 0, changed_at: now(), listing };
        let mut afresh = judge.hit(entry, Order::Score).unwrap().shown;
        afresh.variants.clone_from(&shown.variants);
        assert_eq!(&afresh, shown);
    }

    let mut options = SearchOptions::new(now());
    (options.limit, options.facets, options.sort) = (1, true, sort);
    let reply = server.matcher.search(&want, options).await.unwrap().response;
    let near: Vec<_> = reply.near_misses.iter().map(|miss| row(&miss.listing)).collect();
    assert!(near.iter().eq(rows(&misses, &want).iter().take(5)), "{near:?} for {want:?}");
    assert_eq!(reply.total, Some(expected.len() as u64), "for {want:?}");
    let mut finishes = BTreeMap::<_, HashSet<_>>::new();
    for (it, finish) in
        matches.iter().filter_map(|it| Some((it, it.listing.attributes.get("finish")?.as_str()?)))
    {
        finishes.entry(finish).or_default().insert(it.product(&want));
    }
    let counted = reply.facets.as_ref().unwrap().get("finish").into_iter().flatten();
    let counted: BTreeMap<_, _> =
        counted.map(|it| (it.value.as_str(), it.count as usize)).collect();
    assert_eq!(
        counted,
        finishes.iter().map(|(finish, products)| (*finish, products.len())).collect()
    );
    [expected.len(), with_twins - matches.len(), matches.len() - expected.len(), near.len()]
}

pub(crate) async fn gives_what_scoring_every_listing_gives(mut shop: Shop, mut server: Server) {
    let mut random = Rng::with_seed(2);
    let live: Vec<_> = (0..30).map(|id| samples::listing(&mut random, id)).collect();
    server.matcher = server.matcher.with_source(Arc::new(Shelf(live.clone())));
    let mut seen = [0; 4];
    for round in 0..5 {
        for source in ["a", "ab", "c"] {
            let ids: Vec<_> = (0..50).map(|_| random.usize(..150)).collect();
            shop.put(source, ids.into_iter().map(|id| samples::listing(&mut random, id))).await;
            let gone: Vec<_> = (0..10).map(|_| random.usize(..150).to_string()).collect();
            shop.delete(source, &gone).await;
        }
        server.index.catch_up().await.unwrap();
        if round >= 3 {
            server.embed(&shop, &live).await;
        }
        for _ in 0..16 {
            let counts = compare(&shop, &live, &server, &mut random).await;
            seen.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
    }
    assert!(seen[0] > 1000 && seen.iter().all(|&count| count > 10), "too few: {seen:?}");
}
