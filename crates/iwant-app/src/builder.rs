use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use iwant_mail::Mailer;
use iwant_match::{Matcher, SupplySource};
use iwant_meaning::Model;
use iwant_service::discovery::{Discovery, Readiness};
use iwant_service::retention::{self, Periods};
use iwant_service::{Api, Authenticator, Clock, Random, SystemClock, SystemRandom};
use iwant_store::listings::ChangeFeed;
use iwant_webhook::Transport;

use crate::model::{self, Origin};
use crate::parts::Parts;
use crate::settings::Retention;
use crate::{
    App, Base, OwnCatalogue, Result, Settings, Store, demo, interests, live, matching, ops, supply,
    watches,
};

/// Puts an [`App`] together. Whatever is not given is the default that the settings describe.
#[must_use]
pub struct Builder {
    settings: Settings,
    store: Option<Arc<dyn Store>>,
    catalogue: Option<Arc<dyn OwnCatalogue>>,
    sources: Vec<Arc<dyn SupplySource>>,
    authenticators: Vec<Arc<dyn Authenticator>>,
    webhooks: Option<Arc<dyn Transport>>,
    mailer: Option<Arc<dyn Mailer>>,
    model: Origin,
    clock: Arc<dyn Clock>,
    random: Arc<dyn Random>,
}

impl Builder {
    pub(crate) fn new(settings: Settings) -> Self {
        Self {
            settings,
            store: None,
            catalogue: None,
            sources: Vec::new(),
            authenticators: Vec::new(),
            webhooks: None,
            mailer: None,
            model: Origin::default(),
            clock: Arc::new(SystemClock),
            random: Arc::new(SystemRandom),
        }
    }

    /// Uses this store, such as a `SqlStore` over your own pool, in place of `database_url`.
    pub fn store(mut self, store: impl Store) -> Self {
        self.store = Some(Arc::new(store));
        self
    }

    /// Uses your own catalogue and search in place of our catalogue and index.
    pub fn catalogue(mut self, catalogue: Arc<impl OwnCatalogue>) -> Self {
        self.catalogue = Some(catalogue);
        self
    }

    /// Also asks this source at each search.
    pub fn source(mut self, source: impl SupplySource + 'static) -> Self {
        self.sources.push(Arc::new(source));
        self
    }

    /// Also accepts the bearer tokens that this knows. A middleware of yours can instead put an
    /// [`Identity`](crate::Identity) among a request's extensions.
    pub fn authenticator(mut self, authenticator: impl Authenticator + 'static) -> Self {
        self.authenticators.push(Arc::new(authenticator));
        self
    }

    /// Sends webhooks through this, such as your own egress proxy. Keeping them off private
    /// networks is then its job.
    pub fn webhook_transport(mut self, transport: Arc<dyn Transport>) -> Self {
        self.webhooks = Some(transport);
        self
    }

    /// Sends mail through this, in place of `smtp_url`.
    pub fn mailer(mut self, mailer: Arc<dyn Mailer>) -> Self {
        self.mailer = Some(mailer);
        self
    }

    /// Judges kinds of things with a model of your own, unless `meaning` is off.
    pub fn model(mut self, model: impl Model + 'static) -> Self {
        self.model = Origin::Own(Arc::new(model));
        self
    }

    /// Downloads the model that the settings name, if it is not in the Hugging Face cache.
    /// `on_progress` is told how many bytes are there, and of how many. Without this call nothing
    /// is downloaded.
    pub fn download_model(
        mut self,
        on_progress: impl FnMut(u64, u64) + Send + Sync + 'static,
    ) -> Self {
        self.model = Origin::Download(Box::new(on_progress));
        self
    }

    /// Takes the time from this clock.
    pub fn clock(mut self, clock: Arc<dyn Clock>) -> Self {
        self.clock = clock;
        self
    }

    /// Takes ids, secrets and jitter from this generator.
    pub fn random(mut self, random: Arc<dyn Random>) -> Self {
        self.random = random;
        self
    }

    /// Opens the store and wires every feature. Nothing runs until [`App::run`] is called.
    ///
    /// # Errors
    ///
    /// If a setting is wrong, the database is unreachable, or the secret key is not its own.
    pub async fn build(self) -> Result<App> {
        let base = Base::open_with(self.settings, self.store, self.clock, self.random).await?;
        if base.settings.is_demo {
            demo::load(&base).await?;
        }
        let mut parts = Parts::new(&base);
        (parts.authenticators, parts.sources) = (self.authenticators, self.sources);
        if let Some(own) = &self.catalogue {
            (parts.listings, parts.changes) = (own.clone(), own.clone());
            parts.sources.push(own.clone());
        }

        supply::install(&base, &mut parts);
        live::install(&base, &mut parts).await?;
        let pages = interests::install(&base, &mut parts, self.mailer).await?;
        let own_catalogue = self.catalogue.as_ref().map(|own| own.name());
        let preference = model::preference(&base, self.model).await?;
        let matching = matching::install(&base, &mut parts, own_catalogue, preference).await?;
        watches::install(&base, &mut parts, &matching.search, self.webhooks)?;
        install_retention(&base, &mut parts);
        let doctor = ops::install(&base, &mut parts, &matching)?;

        let api = seal_api(&base, &mut parts, matching.search.matcher().clone());
        Ok(App::new(base, api, matching, parts, doctor, &pages))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Builder").field("settings", &self.settings).finish_non_exhaustive()
    }
}

fn install_retention(base: &Base, parts: &mut Parts) {
    let Retention { wants, outcomes, tokens, tombstones, .. } = base.settings.retention;
    let periods = Periods { wants, outcomes, tokens, tombstones };
    parts.jobs.push(retention::job(base.context.clock.clone(), base.store.clone(), periods));
}

/// Adds the operations that describe all the others.
fn seal_api(base: &Base, parts: &mut Parts, matcher: Matcher) -> Api {
    let (mut operations, mut announced) =
        (std::mem::take(&mut parts.operations), parts.announced.clone());
    let rate = base.settings.rate_limit_per_minute;
    announced.limits.insert("rate_limit_requests_per_minute".into(), rate.into());
    parts.readiness.insert(0, Arc::new(StoreAnswers(base.store.clone())));
    operations.extend(Discovery::operations(
        &operations,
        announced,
        parts.readiness.clone(),
        matcher,
    ));
    parts.authenticators.insert(0, Arc::new(base.keys()));
    Api::new(operations, parts.authenticators.clone())
}

struct StoreAnswers(Arc<dyn ChangeFeed>);

#[async_trait]
impl Readiness for StoreAnswers {
    async fn check(&self) -> iwant_core::Result<()> {
        Ok(self.0.position().await.map(drop)?)
    }
}
