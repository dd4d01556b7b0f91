//! What every index must do.

use std::time::Duration;

use iwant_core::{Currency, Demand, ErrorKind};
use iwant_match::{Freshness, SearchOptions};
use iwant_store::listings::ListingStore;
use serde_json::json;

use crate::harness::{Server, Shop, demand, listing, now};
pub(crate) use crate::naive::gives_what_scoring_every_listing_gives;

/// Makes a test of each case below, on the index that `$open` puts on a shop.
macro_rules! contract {
    ($(#[$attribute:meta])* $open:ident) => {
        $crate::contract::contract!(@each [$(#[$attribute])*] $open;
            gives_what_scoring_every_listing_gives
            finds_the_one_among_many_alike_that_meets_the_rules
            pages_have_no_gap_or_repeat_while_the_catalogue_grows
            of_equal_near_misses_the_nearest_in_price_leads
            says_which_rule_emptied_a_result
            bundles_get_every_match_that_few_others_beat
            tells_when_listings_were_confirmed
            starts_over_when_it_has_missed_deletions
        );
    };
    (@each $attributes:tt $open:expr; $($case:ident)*) => {
        $($crate::contract::contract!(@one $attributes $open; $case);)*
    };
    (@one [$(#[$attribute:meta])*] $open:expr; $case:ident) => {
        #[tokio::test]
        $(#[$attribute])*
        async fn $case() {
            let shop = $crate::harness::Shop::new().await;
            let (server, _kept) = $open(&shop).await;
            $crate::contract::$case(shop, server).await;
        }
    };
}
pub(crate) use contract;

pub(crate) async fn finds_the_one_among_many_alike_that_meets_the_rules(
    mut shop: Shop,
    server: Server,
) {
    let mut drills: Vec<_> = (10_000..19_000).map(|id| listing(id, "Cordless drill", id)).collect();
    drills[8500].pickup = Some(true);
    drills[4100].title = "Red cordless drill".into();
    shop.put("shop", drills).await;
    server.index.catch_up().await.unwrap();

    let rules = json!({"rules": {"pickup_required": true}});
    let found =
        server.walk(&demand(json!({"title": "cordless drill", "constraints": rules})), 5).await;
    assert_eq!(found.iter().map(|shown| &shown.source_id).collect::<Vec<_>>(), ["18500"]);
    let best = server.page(&Demand::new("red cordless drill"), 2, None).await.response.matches;
    assert_eq!(best[0].source_id, "14100");
}

pub(crate) async fn bundles_get_every_match_that_few_others_beat(mut shop: Shop, server: Server) {
    let titles =
        ["Old tall desk lamp", "Lamp", "Red lamp", "Big old red steel lamp", "Red steel lamp"];
    // The closer a title, the dearer, so that each is first found on another page.
    let lamps = (0..300).map(|id| listing(id, titles[id / 60], 1000 + id as u64));
    shop.put("shop", lamps).await;
    server.index.catch_up().await.unwrap();

    let demand = demand(json!({"title": "red steel lamp", "price_currency": "USD"}));
    let mut all = server.walk(&demand, 50).await;
    all.retain(|shown| shown.score >= 0.5);
    let rivals = |own: &iwant_core::Match| {
        all.iter().filter(|it| it.price_cents < own.price_cents && it.score >= own.score).count()
    };
    let mut expected: Vec<_> =
        all.iter().filter(|shown| rivals(shown) < 2).map(|shown| &shown.source_id).collect();
    let mut options = SearchOptions::new(now());
    options.for_bundles = Some(2);
    let found = server.matcher.search(&demand, options).await.unwrap().response;
    let mut ids: Vec<_> = found.matches.iter().map(|shown| &shown.source_id).collect();
    ids.sort();
    expected.sort();
    assert!(expected.len() >= 6 && !found.degraded, "{expected:?}");
    assert_eq!(ids, expected);
}

pub(crate) async fn pages_have_no_gap_or_repeat_while_the_catalogue_grows(
    mut shop: Shop,
    server: Server,
) {
    let title = |id: u64| ["Steel lamp", "Lamp", "Steel desk lamp"][id as usize % 3];
    shop.put("shop", (0..600).map(|id| listing(id, title(id), 1000 - id))).await;
    server.index.catch_up().await.unwrap();
    let want = Demand::new("steel lamp");
    let before = server.walk(&want, 50).await;
    assert_eq!(before.len(), 600);

    let first = server.page(&want, 50, None).await.response;
    let version = server.matcher.census().current().version;
    shop.put("other", (0..600).map(|id| listing(id, "Steel saw", 1))).await;
    server.index.catch_up().await.unwrap();
    assert!(server.matcher.census().current().version > version);

    let (mut walked, mut cursor) = (first.matches, first.next_cursor);
    while cursor.is_some() {
        let page = server.page(&want, 50, cursor).await.response;
        walked.extend(page.matches.into_iter().filter(|shown| shown.source == "shop"));
        cursor = page.next_cursor;
    }
    assert_eq!(walked, before);
}

pub(crate) async fn of_equal_near_misses_the_nearest_in_price_leads(
    mut shop: Shop,
    server: Server,
) {
    shop.put("shop", (10..40).map(|id| listing(id, "Kettle", 90_000))).await;
    shop.put("shop", [listing(99, "Kettle", 1001)]).await;
    server.index.catch_up().await.unwrap();

    let constraints = json!({"negotiable": ["price_max"]});
    let want = demand(json!({"title": "kettle", "price_cents": 1000, "constraints": constraints}));
    let misses = server.page(&want, 5, None).await.response.near_misses;
    let ids: Vec<_> = misses.iter().map(|miss| &miss.listing.source_id).collect();
    assert_eq!(ids, ["99", "10", "11", "12", "13"]);
}

pub(crate) async fn says_which_rule_emptied_a_result(mut shop: Shop, server: Server) {
    let mut foreign = listing(9, "Drill", 1);
    foreign.price_currency = Currency::EUR;
    shop.put("shop", [listing(1, "Drill", 500), listing(2, "Drill", 600), foreign]).await;
    server.index.catch_up().await.unwrap();

    let found = server.page(&demand(json!({"title": "drills", "price_cents": 499})), 5, None).await;
    assert_eq!((found.emptied_by.as_deref(), found.position), (Some("price_max"), Some(3)));
    assert_eq!(found.response.sources_consulted, ["shop"]);
    assert_eq!(
        found.response.notes,
        [
            "Amounts were taken to be in USD; send price_currency for another.",
            "Listings in a currency other than USD are left out; none is converted.",
            "No listing meets the rules. Of the 3 that fit the words best, \
             price_max leaves out 2, price_currency leaves out 1.",
        ]
    );
    assert_eq!(server.page(&Demand::new("piano"), 5, None).await.emptied_by, None);
}

pub(crate) async fn tells_when_listings_were_confirmed(mut shop: Shop, server: Server) {
    shop.put("shop", [listing(1, "Drill", 500)]).await;
    server.index.catch_up().await.unwrap();
    let freshness = async || {
        let about = server.walk(&Demand::new("drill"), 1).await.remove(0).supply_metadata;
        (about.retrieved_at, about.freshness_ttl_s)
    };
    assert_eq!(freshness().await, (Some(now()), None));

    let hour = Duration::from_secs(3600);
    let confirmed = Freshness { confirmed_at: now() + hour, fresh_for: Some(hour) };
    server.matcher.set_freshness([("shop".to_owned(), confirmed)].into());
    assert_eq!(freshness().await, (Some(now() + hour), Some(3600)));
}

pub(crate) async fn starts_over_when_it_has_missed_deletions(mut shop: Shop, server: Server) {
    shop.put("shop", [listing(1, "Drill", 1), listing(2, "Drill", 1)]).await;
    let early = server.matcher.search(&Demand::new("drill"), SearchOptions::new(now())).await;
    assert_eq!(early.unwrap_err().kind(), ErrorKind::UpstreamUnavailable);
    server.index.catch_up().await.unwrap();

    shop.delete("shop", &["1".into()]).await;
    assert_eq!(shop.store.purge_tombstones(now() + Duration::from_secs(1)).await.unwrap(), 1);
    server.index.catch_up().await.unwrap();
    assert_eq!((server.ids("drill").await, server.index.position()), (vec!["2".into()], 3));
}
