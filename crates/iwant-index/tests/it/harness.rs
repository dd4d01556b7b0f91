//! A store with an index on it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use iwant_core::{Amount, Currency, Demand, Listing, Match, Sort, Timestamp};
use iwant_index::{EmbeddedIndex, Index};
use iwant_match::{CensusCache, Found, InForce, Matcher, Meaning, SearchOptions};
use iwant_read::Reader;
use iwant_store::listings::ListingStore;
use iwant_store::vectors::Purpose;
use iwant_store_sql::SqlStore;

use crate::samples::WordModel;

pub(crate) fn now() -> Timestamp {
    Timestamp::from_unix_millis(1_800_000_000_000)
}

pub(crate) fn listing(id: impl ToString, title: &str, price: u64) -> Listing {
    Listing::new(id.to_string(), title, Amount(price), Currency::USD)
}

pub(crate) fn demand(json: serde_json::Value) -> Demand {
    serde_json::from_value::<Demand>(json).unwrap().validated().unwrap()
}

/// A store, and a plain model of what is in it.
pub(crate) struct Shop {
    pub(crate) store: Arc<SqlStore>,
    pub(crate) model: BTreeMap<(String, String), Listing>,
}

impl Shop {
    pub(crate) async fn new() -> Self {
        Self { store: Arc::new(SqlStore::in_memory().await.unwrap()), model: BTreeMap::new() }
    }

    pub(crate) async fn put(&mut self, source: &str, listings: impl IntoIterator<Item = Listing>) {
        let listings: Vec<_> = listings.into_iter().collect();
        self.store.upsert_listings(source, &listings, now()).await.unwrap();
        let keyed = |listing: Listing| ((source.to_owned(), listing.source_id.clone()), listing);
        self.model.extend(listings.into_iter().map(keyed));
    }

    pub(crate) async fn delete(&mut self, source: &str, ids: &[String]) {
        self.store.delete_listings(source, ids, now()).await.unwrap();
        self.model.retain(|(own, id), _| own != source || !ids.contains(id));
    }
}

/// What one server has.
pub(crate) struct Server {
    pub(crate) index: Arc<dyn Index>,
    pub(crate) matcher: Matcher,
}

impl Server {
    pub(crate) async fn new<I: Index + 'static>(
        shop: &Shop,
        open: impl AsyncFnOnce(Arc<SqlStore>, Arc<CensusCache>, Arc<Reader>) -> I,
    ) -> Self {
        let census = Arc::new(CensusCache::new(shop.store.clone()));
        let reader = Arc::new(Reader::default());
        let index = Arc::new(open(shop.store.clone(), census.clone(), reader.clone()).await);
        let page = |source: &str, id: &str| format!("https://own.example/{source}/{id}");
        let matcher = Matcher::new(reader, census, b"key", None, page);
        Self { matcher: matcher.with_catalogue(index.clone()), index }
    }

    pub(crate) async fn embedded(shop: &Shop, folder: &Path) -> Self {
        Self::new(shop, async |store, census, reader| {
            EmbeddedIndex::open(folder, store, census, reader).await.unwrap()
        })
        .await
    }

    pub(crate) async fn page(
        &self,
        demand: &Demand,
        limit: usize,
        cursor: Option<String>,
    ) -> Found {
        let mut options = SearchOptions::new(now());
        (options.limit, options.cursor) = (limit, cursor);
        self.matcher.search(demand, options).await.unwrap()
    }

    /// Puts a model in force that knows the shop's listings, and these others.
    pub(crate) async fn embed(&self, shop: &Shop, others: &[Listing]) {
        let meaning = Meaning::new(Arc::new(WordModel), shop.store.clone());
        let gists = shop
            .model
            .values()
            .chain(others)
            .map(|it| self.matcher.reader().read_listing(it).gist().into());
        meaning.embed_missing(Purpose::Listing, gists.collect()).await.unwrap();
        meaning.follow().await.unwrap();
        self.matcher.set_in_force(InForce::Model(meaning.into()));
    }

    /// All pages, joined.
    pub(crate) async fn walk(&self, demand: &Demand, limit: usize) -> Vec<Match> {
        self.walk_in(None, demand, limit).await
    }

    pub(crate) async fn walk_in(
        &self,
        sort: Option<Sort>,
        demand: &Demand,
        limit: usize,
    ) -> Vec<Match> {
        let (mut matches, mut options) = (Vec::new(), SearchOptions::new(now()));
        (options.limit, options.sort) = (limit, sort);
        loop {
            let page = self.matcher.search(demand, options.clone()).await.unwrap().response;
            assert!(!page.degraded);
            assert!(page.next_cursor.is_none() || page.match_count == limit, "a short page");
            assert!(matches.is_empty() || page.match_count > 0, "an empty last page");
            matches.extend(page.matches);
            options.cursor = page.next_cursor;
            if options.cursor.is_none() {
                return matches;
            }
        }
    }

    pub(crate) async fn ids(&self, title: &str) -> Vec<String> {
        let matches = self.walk(&Demand::new(title), 50).await;
        matches.into_iter().map(|shown| shown.source_id).collect()
    }
}
