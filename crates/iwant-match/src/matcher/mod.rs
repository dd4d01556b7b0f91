//! The front door: a demand goes in, and one page of matches from all sources comes out.

mod fan_out;
mod notes;
mod page;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use arc_swap::ArcSwap;
use iwant_core::{
    Currency, Demand, Error, Listing, Match, MatchResponse, Result, Timestamp, limits,
};
use iwant_store::listings::Seq;
use ring::hmac;

use crate::catalogue::{Catalogue, Entry, Hit, Misses, Page};
use crate::cursor::Cursor;
use crate::judge::{Freshness, Judge, PageUrl};
use crate::watch_index::{WatchCompiler, WatchIndex};
use crate::{Rarity, RarityCache, Reader, Score, SupplySource};

/// Searches a catalogue and any number of other sources as one. Cloning it is cheap.
#[derive(Clone)]
pub struct Matcher {
    reader: Arc<Reader>,
    rarity: Arc<RarityCache>,
    cursor_key: hmac::Key,
    default_currency: Currency,
    page_url: Arc<PageUrl>,
    catalogue: Option<Arc<dyn Catalogue>>,
    sources: Vec<Arc<dyn SupplySource>>,
    /// The one of `sources` that stands for the catalogue.
    own_catalogue: Option<String>,
    has_consent: bool,
    freshness: Arc<ArcSwap<HashMap<String, Freshness>>>,
}

/// Which supply a search covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// The catalogue and the other sources.
    All,
    /// The catalogue alone.
    Catalogue,
    /// The other sources alone.
    Live,
}

/// How to search, apart from what for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchOptions {
    /// The present instant.
    pub now: Timestamp,
    /// Matches in the page, from 1 to 50.
    pub limit: usize,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    /// Leaves out matches that score less.
    pub min_score: f64,
    /// Which supply to search.
    pub scope: Scope,
    /// The servers that the search has come through.
    pub via: Vec<String>,
    /// No buyer is waiting: this is a watch's check.
    pub is_background: bool,
}

impl SearchOptions {
    /// A first page of the default size, from all supply.
    pub fn new(now: Timestamp) -> Self {
        Self {
            now,
            limit: limits::DEFAULT_PAGE_SIZE,
            cursor: None,
            min_score: 0.0,
            scope: Scope::All,
            via: Vec::new(),
            is_background: false,
        }
    }
}

/// A page of matches, and what the server itself needs to know about the search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Found {
    /// The reply to the agent.
    pub response: MatchResponse,
    /// The listing behind each of its matches.
    pub listings: Vec<Listing>,
    /// The last change that the catalogue's index had, if it answered.
    pub position: Option<Seq>,
    /// Where nothing matches, the rule that is most to blame.
    pub emptied_by: Option<String>,
    /// The sources that did not answer in full.
    pub failed: Vec<String>,
}

impl Matcher {
    /// A matcher without supply.
    ///
    /// Servers with the same `cursor_key` accept each other's cursors. `page_url` gives the link
    /// for a listing that has none, from its source and id.
    pub fn new(
        reader: Arc<Reader>,
        rarity: Arc<RarityCache>,
        cursor_key: &[u8],
        default_currency: Currency,
        page_url: impl Fn(&str, &str) -> String + Send + Sync + 'static,
    ) -> Self {
        Self {
            reader,
            rarity,
            cursor_key: hmac::Key::new(hmac::HMAC_SHA256, cursor_key),
            default_currency,
            page_url: Arc::new(page_url),
            catalogue: None,
            sources: Vec::new(),
            own_catalogue: None,
            has_consent: false,
            freshness: Arc::default(),
        }
    }

    /// Searches this index of the catalogue.
    #[must_use]
    pub fn with_catalogue(mut self, catalogue: Arc<dyn Catalogue>) -> Self {
        self.catalogue = Some(catalogue);
        self
    }

    /// Searches this source too.
    #[must_use]
    pub fn with_source(mut self, source: Arc<dyn SupplySource>) -> Self {
        self.sources.push(source);
        self
    }

    /// Counts the source of this name as the catalogue, whose changes watches follow.
    #[must_use]
    #[doc(hidden)]
    pub fn with_own_catalogue(mut self, source: impl Into<String>) -> Self {
        self.own_catalogue = Some(source.into());
        self
    }

    /// Attests that buyers have agreed to outside sources. A Want can still refuse.
    #[must_use]
    pub fn with_consent(mut self, has_consent: bool) -> Self {
        self.has_consent = has_consent;
        self
    }

    /// What reads Wants and listings.
    pub fn reader(&self) -> &Arc<Reader> {
        &self.reader
    }

    /// The rarity that scores rest on.
    pub fn rarity(&self) -> &Arc<RarityCache> {
        &self.rarity
    }

    /// The sources beside the catalogue.
    pub fn sources(&self) -> &[Arc<dyn SupplySource>] {
        &self.sources
    }

    /// The sources of [`Scope::Live`].
    #[doc(hidden)]
    pub fn live_sources(&self) -> impl Iterator<Item = &Arc<dyn SupplySource>> {
        self.sources_in(Scope::Live)
    }

    fn sources_in(&self, scope: Scope) -> impl Iterator<Item = &Arc<dyn SupplySource>> {
        self.sources.iter().filter(move |source| {
            let is_own = self.own_catalogue.as_deref() == Some(source.name());
            scope != if is_own { Scope::Live } else { Scope::Catalogue }
        })
    }

    /// Says how fresh each source of the catalogue is, here and in every clone.
    #[doc(hidden)]
    pub fn set_freshness(&self, by_source: HashMap<String, Freshness>) {
        self.freshness.store(Arc::new(by_source));
    }

    /// One page of the matches of a [validated](Demand::validated) demand.
    ///
    /// # Errors
    ///
    /// `invalid_params` for a wrong limit or cursor, and `upstream_unavailable` if every source
    /// failed.
    pub async fn search(&self, demand: &Demand, options: SearchOptions) -> Result<Found> {
        if !(1..=limits::PAGE_SIZE).contains(&options.limit) {
            let problem = format_args!("must lie between 1 and {}", limits::PAGE_SIZE);
            return Err(Error::invalid("limit", problem));
        }
        let cursor = options.cursor.as_deref().filter(|cursor| !cursor.is_empty());
        let cursor = cursor.map(|text| Cursor::open(text, &self.cursor_key, demand)).transpose()?;
        let rarity = self.rarity_for(cursor.as_ref()).await?;
        let judge = Arc::new(self.judge(demand, options.now, &rarity));
        let page = Page {
            after: cursor.map(|cursor| cursor.after),
            // One more tells whether there is a next page.
            limit: options.limit + 1,
            min_score: Score::at_least(options.min_score).max(Score::FLOOR),
        };

        let mut answers = self.fan_out(demand, &options, &judge, &page).await?;
        let mut hits = self.assemble(&judge, &page, &mut answers).await?;
        let has_more = hits.len() > options.limit;
        hits.truncate(options.limit);
        let next = hits.last().filter(|_| has_more).map(Hit::rank);

        let is_first = page.after.is_none();
        let misses = if is_first { answers.misses } else { Misses::default() };
        let criteria = judge.query.criteria();
        let emptied = (is_first && hits.is_empty()).then(|| notes::emptied(criteria, &misses));
        let (emptied_by, why_empty) = emptied.unzip();

        let (matches, listings) = hits.into_iter().map(|hit| (hit.shown, hit.listing)).unzip();
        let mut response = MatchResponse::new(matches, options.now);
        response.next_cursor = next.map(|after| {
            Cursor { rarity_version: rarity.version(), after }.seal(&self.cursor_key, demand)
        });
        response.notes = judge.query.notes().to_vec();
        response.notes.extend(notes::currency(criteria, &misses));
        response.notes.extend(notes::sources(&answers.skipped, &answers.failed));
        response.notes.extend(why_empty);
        response.near_misses = page::best_near_misses(misses.near, &criteria.prices());
        response.sources_consulted = answers.consulted;
        response.incomplete_source_count = answers.failed.len();
        response.degraded = !answers.failed.is_empty();
        Ok(Found {
            response,
            listings,
            position: answers.position,
            emptied_by: emptied_by.flatten(),
            failed: answers.failed,
        })
    }

    /// Shows each listing of the catalogue, given with its source and the time of its last
    /// change, as a search would if it matches. This is CPU work.
    #[doc(hidden)]
    pub fn show<'a>(
        &self,
        demand: &Demand,
        now: Timestamp,
        listings: impl IntoIterator<Item = (&'a str, &'a Listing, Timestamp)>,
    ) -> Vec<Option<Match>> {
        let judge = self.judge(demand, now, &self.rarity.current());
        let show = |(source, listing, changed_at): (&str, &Listing, _)| {
            let entry = Entry { source: source.to_owned(), changed_at, listing: listing.clone() };
            judge.hit(entry).map(|hit| hit.shown)
        };
        listings.into_iter().map(show).collect()
    }

    /// An empty index of watches, which scores as searches do now.
    #[doc(hidden)]
    pub fn watch_index<K>(&self) -> WatchIndex<K> {
        WatchIndex::new(WatchCompiler {
            reader: Arc::clone(&self.reader),
            rarity: self.rarity.current(),
            default_currency: self.default_currency,
            patterns: Arc::default(),
        })
    }

    /// Whether an index of watches still scores as searches do. If not, build a new one.
    #[doc(hidden)]
    pub fn is_current<K>(&self, watches: &WatchIndex<K>) -> bool {
        watches.compiler().rarity.version() == self.rarity.current().version()
    }

    async fn rarity_for(&self, cursor: Option<&Cursor>) -> Result<Arc<Rarity>> {
        let Some(cursor) = cursor else { return Ok(self.rarity.current()) };
        self.rarity.version(cursor.rarity_version).await?.ok_or_else(|| {
            let problem = "has expired, because the catalogue has changed much; search without it";
            Error::invalid("cursor", problem)
        })
    }

    fn judge(&self, demand: &Demand, now: Timestamp, rarity: &Rarity) -> Judge {
        Judge {
            query: self.reader.read_want(demand, self.default_currency, now, rarity),
            reader: Arc::clone(&self.reader),
            page_url: Arc::clone(&self.page_url),
            freshness: self.freshness.load_full(),
        }
    }
}

impl fmt::Debug for Matcher {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sources: Vec<_> = self.sources.iter().map(|source| source.name()).collect();
        formatter.debug_struct("Matcher").field("sources", &sources).finish_non_exhaustive()
    }
}
