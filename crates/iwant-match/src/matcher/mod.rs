//! The front door: a demand goes in, and one page of matches from all sources comes out.

mod contenders;
mod cursor;
mod draft;
mod fan_out;
mod likeness;
mod notes;
mod page;
pub(crate) mod search;
mod suggestions;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use arc_swap::ArcSwap;
use iwant_core::{Currency, Demand, Listing, Match, Result, Timestamp};
use iwant_read::{Census, Reader, Setting};
use iwant_store::listings::{FeedPosition, Seq, SourcedListing};
use iwant_store::vectors::Embedded;
use ring::hmac;

use self::search::Scope;
use crate::Catalogue;
use crate::catalogue::{Keys, Summary};
use crate::judge::{Freshness, Judge, PageUrl};
use crate::relevance::Relevance;
use crate::watch_index::WatchIndex;
use crate::{CensusCache, Edition, Meaning, Query, SupplySource, parallel, query};

/// Searches a catalogue and any number of other sources as one. Cloning it is cheap.
#[derive(Clone)]
pub struct Matcher {
    reader: Arc<Reader>,
    census: Arc<CensusCache>,
    meaning: Arc<ArcSwap<InForce>>,
    cursor_key: hmac::Key,
    default_currency: Option<Currency>,
    page_url: Arc<PageUrl>,
    catalogue: Option<Arc<dyn Catalogue>>,
    sources: Vec<Arc<dyn SupplySource>>,
    /// The one of `sources` that stands for the catalogue.
    own_catalogue: Option<String>,
    has_consent: bool,
    freshness: Arc<ArcSwap<HashMap<String, Freshness>>>,
}

/// What says which kind of thing a listing is.
#[derive(Clone, Debug, Default)]
pub enum InForce {
    /// Its words.
    #[default]
    Words,
    /// Its words and a model.
    Model(Arc<Meaning>),
    /// A model of this name, which this process lacks. It scores by words, and says `degraded`.
    Lacking(String),
}

impl Matcher {
    /// A matcher without supply.
    ///
    /// Servers with the same `cursor_key` accept each other's cursors. `page_url` gives the link
    /// for a listing that has none, from its source and id. Without a `default_currency`, a bare
    /// amount is in that of most listings.
    pub fn new(
        reader: Arc<Reader>,
        census: Arc<CensusCache>,
        cursor_key: &[u8],
        default_currency: Option<Currency>,
        page_url: impl Fn(&str, &str) -> String + Send + Sync + 'static,
    ) -> Self {
        Self {
            reader,
            census,
            meaning: Arc::default(),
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

    /// Puts a model in force or out of it, here and in every clone.
    pub fn set_in_force(&self, in_force: InForce) {
        self.meaning.store(Arc::new(in_force));
    }

    /// What says which kind of thing a listing is.
    pub fn in_force(&self) -> InForce {
        InForce::clone(&self.meaning.load())
    }

    /// The model in force, if this process has it.
    pub fn meaning(&self) -> Option<Arc<Meaning>> {
        if let InForce::Model(meaning) = self.in_force() { Some(meaning) } else { None }
    }

    /// Whether a model is in force that this process does not have.
    pub fn lacks_the_model(&self) -> bool {
        matches!(**self.meaning.load(), InForce::Lacking(_))
    }

    /// The record that all listings up to a change have their vectors. Another reading gives
    /// other gists, so it starts over.
    pub fn embedded(&self, feed: &FeedPosition, through: Seq) -> Embedded {
        Embedded { store_id: format!("{} {:x}", feed.store_id, self.reader.version()), through }
    }

    /// The change up to which no listing's score waits for a vector.
    pub fn embedded_through(&self, feed: &FeedPosition) -> Seq {
        self.meaning().map_or(Seq::MAX, |it| it.known_through(&self.embedded(feed, 0).store_id))
    }

    /// Reads a [validated](Demand::validated) demand as a search would, to judge by words alone.
    pub fn read(&self, demand: &Demand, now: Timestamp) -> Query {
        Query::new(&self.reader, demand, self.setting(&self.census.current().census, now))
    }

    /// The currency that a demand's amounts are in, whether or not it names one.
    pub fn currency(&self, demand: &Demand) -> Currency {
        let census = &self.census.current().census;
        let wording = self.reader.read_title(&demand.title, "", census);
        wording.currency(demand, self.setting(census, Timestamp::MIN))
    }

    /// The currency of an amount that comes with no hint of one.
    pub fn usual_currency(&self) -> Currency {
        self.currency(&Demand::new(""))
    }

    /// The kind of thing that a title asks for, in its own words.
    pub fn kind_of_thing(&self, title: &str) -> String {
        self.reader.read_title(title, "", &self.census.current().census).kind
    }

    fn setting<'a>(&self, census: &'a Census, now: Timestamp) -> Setting<'a> {
        Setting { census, currency: self.default_currency, now }
    }

    /// The census that readings and scores rest on.
    pub fn census(&self) -> &Arc<CensusCache> {
        &self.census
    }

    /// Whether the catalogue has an index, and is not a source like the others.
    pub fn has_an_index(&self) -> bool {
        self.catalogue.is_some()
    }

    /// The sources beside the catalogue.
    pub fn sources(&self) -> &[Arc<dyn SupplySource>] {
        &self.sources
    }

    /// The sources of [`Scope::Live`].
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
    pub fn set_freshness(&self, by_source: HashMap<String, Freshness>) {
        self.freshness.store(Arc::new(by_source));
    }

    /// Counts what the catalogue has in stock, if there is an index of it.
    ///
    /// # Errors
    ///
    /// `upstream_unavailable` if the index fails.
    pub async fn survey(&self) -> Result<Option<(Summary, Currency)>> {
        let Some(catalogue) = &self.catalogue else { return Ok(None) };
        let (tally, currency) = (catalogue.survey().await?, self.usual_currency());
        let summary = parallel::compute(move || tally.summary(currency, usize::MAX)).await?;
        Ok(Some((summary, currency)))
    }

    /// Lists the other variants of each product, for matches that did not come from a search.
    ///
    /// # Errors
    ///
    /// `upstream_unavailable` if the index fails.
    pub async fn add_variants(&self, matches: Vec<(&mut Match, &Listing)>) -> Result<()> {
        let Some(catalogue) = &self.catalogue else { return Ok(()) };
        page::add_variants(catalogue.as_ref(), matches).await
    }

    /// The judges of some standing Wants, which score as their searches would.
    ///
    /// # Errors
    ///
    /// If the vectors of their words can be neither read nor computed.
    pub async fn judges(&self, mut demands: Vec<Demand>, now: Timestamp) -> Result<Vec<Judge>> {
        let (matcher, edition, meaning) = (self.clone(), self.census.current(), self.meaning());
        let (mut read, edition) = parallel::compute(move || {
            let setting = matcher.setting(&edition.census, now);
            let read = parallel::map(&mut demands, |it| {
                Relevance::new(query::wording(&matcher.reader, it, setting), setting.census)
            });
            (read.into_iter().zip(demands).collect::<Vec<_>>(), edition)
        })
        .await?;
        if let Some(meaning) = &meaning {
            let texts = read.iter().flat_map(|(relevance, _)| Meaning::texts(relevance.wording()));
            let vectors = meaning.stored_vectors(texts.map(String::from).collect()).await?;
            read.iter_mut().for_each(|(it, _)| {
                it.bearing = Some(meaning.bearing_from(it.wording(), &vectors))
            });
        }
        let setting = self.setting(&edition.census, now);
        Ok(read
            .into_iter()
            .map(|(relevance, demand)| {
                self.judge_with(relevance, &demand, setting, meaning.clone())
            })
            .collect())
    }

    /// An empty index of watches, which scores as searches do now.
    pub fn watch_index<K: Send + Sync + 'static>(&self) -> WatchIndex<K> {
        WatchIndex::new(
            Arc::clone(&self.reader),
            self.census.current(),
            self.meaning(),
            self.default_currency,
        )
    }

    /// Whether an index of watches still scores as searches do. If not, build a new one.
    pub fn is_current<K: Send>(&self, watches: &WatchIndex<K>) -> bool {
        watches.edition.version == self.census.current().version
            && watches.meaning.as_ref().map(Arc::as_ptr) == self.meaning().as_ref().map(Arc::as_ptr)
    }

    /// The judge of a search, which may start from a listing.
    async fn judge(
        &self,
        demand: &Demand,
        like: Option<&SourcedListing>,
        now: Timestamp,
        edition: &Edition,
    ) -> Result<Judge> {
        let (setting, meaning) = (self.setting(&edition.census, now), self.meaning());
        let wording = match like {
            Some(like) => self.reader.read_likeness(&demand.title, &like.listing, setting.census),
            None => query::wording(&self.reader, demand, setting),
        };
        let mut relevance = Relevance::new(wording, setting.census);
        if let Some(meaning) = meaning.clone() {
            relevance = parallel::compute(move || {
                relevance.bearing = Some(meaning.bearing(relevance.wording())?);
                Ok::<_, iwant_core::Error>(relevance)
            })
            .await??;
        }
        let without_product = like.map(|like| Keys::of(&like.source, &like.listing).product);
        Ok(Judge { without_product, ..self.judge_with(relevance, demand, setting, meaning) })
    }

    fn judge_with(
        &self,
        relevance: Relevance,
        demand: &Demand,
        setting: Setting<'_>,
        meaning: Option<Arc<Meaning>>,
    ) -> Judge {
        Judge {
            query: Query::with(Arc::new(relevance), &self.reader, demand, setting),
            reader: Arc::clone(&self.reader),
            meaning,
            page_url: Arc::clone(&self.page_url),
            freshness: self.freshness.load_full(),
            is_grouped: demand.is_grouped(),
            only: demand.listing.clone(),
            without_product: None,
        }
    }
}

impl fmt::Debug for Matcher {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sources: Vec<_> = self.sources.iter().map(|source| source.name()).collect();
        formatter.debug_struct("Matcher").field("sources", &sources).finish_non_exhaustive()
    }
}
