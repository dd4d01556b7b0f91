//! The wiring of the index, the matcher, and the operations that search.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::ErrorKind;
use iwant_index::{EmbeddedIndex, Index};
use iwant_match::{CensusCache, Matcher};
use iwant_read::Reader;
use iwant_service::bundles::Bundles;
use iwant_service::catalogue::Guide;
use iwant_service::discovery::Readiness;
use iwant_service::jobs::{Job, Progress};
use iwant_service::meaning::{Embedding, ModelInForce, Preference};
use iwant_service::people::Secrets;
use iwant_service::reports::SearchTally;
use iwant_service::search::Search;
use iwant_service::supply::freshness_job;
use iwant_service::ucp::UcpCatalogue;
use iwant_service::wants::Wants;
use iwant_store::memory::EmptyCatalogue;
use iwant_store::meta::RarityStore;

use crate::parts::Parts;
use crate::{Base, Error, Result};

/// What searches run on.
#[derive(Clone, Debug)]
pub(crate) struct Matching {
    pub(crate) search: Arc<Search>,
    /// There is none when the embedder brings its own catalogue.
    pub(crate) index: Option<Arc<dyn Index>>,
    pub(crate) guide: Arc<Guide>,
    pub(crate) model: Arc<ModelInForce>,
    pub(crate) embedding: Arc<Embedding>,
}

pub(crate) async fn install(
    base: &Base,
    parts: &mut Parts,
    own_catalogue: Option<&str>,
    preference: Preference,
) -> Result<Matching> {
    let Base { settings, store, stores, context } = base;
    let reader =
        Arc::new(Reader::new(&settings.reading).map_err(|cause| Error::setting("reading", cause))?);
    let rarity: Arc<dyn RarityStore> = match &stores.whole {
        Some(store) => store.clone(),
        None => Arc::new(EmptyCatalogue),
    };
    let census = Arc::new(CensusCache::new(rarity));
    let (cursor_key, links) = (context.vault.keyed_hash("cursor", &[]), context.clone());
    let page = move |source: &str, source_id: &str| links.listing_page(source, source_id).into();
    let mut matcher =
        Matcher::new(reader.clone(), census.clone(), &cursor_key, settings.default_currency, page)
            .with_consent(settings.users_agreed_to_sharing);
    matcher = parts.sources.iter().cloned().fold(matcher, Matcher::with_source);

    let mut index = None::<Arc<dyn Index>>;
    if let Some(name) = own_catalogue {
        matcher = matcher.with_own_catalogue(name);
    } else if base.is_whole() {
        let opened = index.insert(open_index(base, census, reader).await?);
        let follower = Arc::new(Follower(opened.clone()));
        parts.upkeep.push(follower.clone());
        parts.readiness.push(follower);
        matcher = matcher.with_catalogue(opened.clone());
        // Once now, for a command that searches and runs no jobs.
        let freshness = freshness_job(store.clone(), matcher.clone());
        freshness.step().await?;
        parts.upkeep.push(freshness);
    }

    let vectors = stores.whole.clone().map(|store| store as _);
    let model = ModelInForce::open(preference, matcher.clone(), vectors, parts.changes.clone());
    let model = Arc::new(model.await?);
    let embedding = Arc::new(Embedding::new(matcher.clone(), store.clone(), parts.changes.clone()));
    parts.upkeep.push(model.clone());
    parts.readiness.push(model.clone());
    parts.jobs.push(embedding.clone());

    let tally = Arc::new(SearchTally::new(
        Secrets::new(context.clone()),
        matcher.clone(),
        store.clone(),
        settings.retention.search_totals,
    ));
    if base.is_whole() {
        parts.upkeep.push(tally.clone());
    }
    let search = Search::new(
        context.clone(),
        matcher.clone(),
        parts.listings.clone(),
        parts.annotators.clone(),
        tally,
        parts.metrics.clone(),
    );
    let search = Arc::new(search);
    let wants = stores.wants.clone().map(|store| {
        Arc::new(Wants::new(context.clone(), store, search.clone(), settings.lifetime()))
    });
    let own = search.operations().into_iter().chain(wants.iter().flat_map(Wants::operations));
    let counted = index.clone();
    let position = move || counted.as_ref().map(|index| index.position());
    let listings = stores.whole.clone().map(|store| store as _);
    let guide = Arc::new(Guide::new(matcher, listings, context.clock.clone(), position));
    let own = own.chain(guide.operations());
    // First in the list of tools, where a model looks first.
    parts.operations.splice(..0, own);
    parts.operations.push(Bundles::operation(search.clone()));
    parts.operations.extend(UcpCatalogue::operations(context.clone(), search.clone()));
    Ok(Matching { search, index, guide, model, embedding })
}

async fn open_index(
    base: &Base,
    census: Arc<CensusCache>,
    reader: Arc<Reader>,
) -> Result<Arc<dyn Index>> {
    let Base { settings, store, .. } = base;
    match &settings.opensearch_url {
        None => {
            let folder = settings.data_dir.join("index");
            Ok(Arc::new(EmbeddedIndex::open(folder, store.clone(), census, reader).await?))
        }
        #[cfg(feature = "opensearch")]
        Some(url) => {
            let (url, roots) = (url.expose(), &base.roots()?);
            let index = iwant_index::OpenSearchIndex::new(
                url,
                roots,
                store.clone(),
                store.clone(),
                census,
                reader,
            );
            Ok(Arc::new(index.map_err(|cause| Error::setting("opensearch_url", cause))?))
        }
        #[cfg(not(feature = "opensearch"))]
        Some(_) => {
            Err(Error::setting("opensearch_url", "needs a build with the feature opensearch"))
        }
    }
}

/// Keeps the index up with the catalogue.
struct Follower(Arc<dyn Index>);

#[async_trait]
impl Job for Follower {
    fn name(&self) -> &'static str {
        "index"
    }

    fn rest(&self) -> Duration {
        Duration::from_millis(250)
    }

    async fn step(&self) -> iwant_core::Result<Progress> {
        Ok(Progress::of(self.0.step().await?.into()))
    }
}

#[async_trait]
impl Readiness for Follower {
    async fn check(&self) -> iwant_core::Result<()> {
        let behind = "The index is still catching up with the catalogue. Try again shortly.";
        self.0
            .is_ready()
            .then_some(())
            .ok_or_else(|| iwant_core::Error::new(ErrorKind::UpstreamUnavailable, behind))
    }
}
