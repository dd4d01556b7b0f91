use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use iwant_mail::Mailer;
use iwant_match::{Matcher, SupplySource};
use iwant_meaning::Model;
use iwant_service::discovery::{Discovery, Readiness};
use iwant_service::hooks::Handler;
use iwant_service::retention::{Periods, Purge};
use iwant_service::{Api, Authenticator, Clock, Random, SystemClock, SystemRandom};
use iwant_store::memory::MemoryValues;
use iwant_store::meta::MetaStore;
use iwant_webhook::Transport;

use crate::capabilities::Stores;
use crate::model::{self, Origin};
use crate::parts::Parts;
use crate::settings::Retention;
use crate::{
    App, Base, Capabilities, Error, Event, HookError, OwnCatalogue, Result, SecretKey, Settings,
    Store, Tool, alerts, demo, hooks, interests, live, matching, ops, supply, tools, watches,
};

/// Puts an [`App`] together. Whatever is not given is the default that the settings describe.
#[must_use]
pub struct Builder {
    settings: Settings,
    stores: Option<Stores>,
    catalogue: Option<Arc<dyn OwnCatalogue>>,
    sources: Vec<Arc<dyn SupplySource>>,
    authenticators: Vec<Arc<dyn Authenticator>>,
    tools: Vec<Tool>,
    hidden_tools: Vec<String>,
    hooks: Vec<(String, Arc<Handler>)>,
    webhooks: Option<Arc<dyn Transport>>,
    mailer: Option<Arc<dyn Mailer>>,
    model: Origin,
    clock: Arc<dyn Clock>,
    random: Arc<dyn Random>,
}

impl App {
    /// Starts putting an application together.
    pub fn builder(settings: Settings) -> Builder {
        Builder::new(settings)
    }
}

impl Builder {
    fn new(settings: Settings) -> Self {
        Self {
            settings,
            stores: None,
            catalogue: None,
            sources: Vec::new(),
            authenticators: Vec::new(),
            tools: Vec::new(),
            hidden_tools: Vec::new(),
            hooks: Vec::new(),
            webhooks: None,
            mailer: None,
            model: Origin::default(),
            clock: Arc::new(SystemClock),
            random: Arc::new(SystemRandom),
        }
    }

    /// Uses this store, such as a `SqlStore` over your own pool, in place of `database_url`.
    pub fn store(mut self, store: impl Store) -> Self {
        self.stores = Some(Stores::all(Arc::new(store)));
        self
    }

    /// Uses a store that has only some capabilities, and leaves out the features of the others.
    pub fn partial_store<S>(mut self, capabilities: Capabilities<S>) -> Self {
        self.stores = Some(capabilities.stores);
        self
    }

    /// Only searches your [sources](Self::source), and needs no database and no file. A cursor is
    /// then good only in the process that gave it out.
    pub fn without_store(mut self) -> Self {
        self.settings.secret_key.get_or_insert_with(|| SecretKey::generate(&SystemRandom));
        self.partial_store(Capabilities::of(MemoryValues::default()))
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

    /// Offers a tool of your own over MCP.
    pub fn tool(mut self, tool: Tool) -> Self {
        self.tools.push(tool);
        self
    }

    /// Takes a tool of ours, such as `demand.create_want`, out of MCP. Its REST route stays, and
    /// [`App::client`] still calls it.
    pub fn hide_tool(mut self, name: impl Into<String>) -> Self {
        self.hidden_tools.push(name.into());
        self
    }

    /// Hands each [`Event`] to `hook` at least once, while the application [runs](App::run).
    ///
    /// From the first build on, the store keeps events under `name`, whichever process causes
    /// them. One comes again, ever later, if the hook fails, panics or takes over 30 seconds.
    /// Several may be handled at once, and in any order.
    pub fn on_event<F, R>(mut self, name: impl Into<String>, hook: F) -> Self
    where
        F: Fn(Event) -> R + Send + Sync + 'static,
        R: Future<Output = Result<(), HookError>> + Send + 'static,
    {
        self.hooks.push((name.into(), Arc::new(move |event| Box::pin(hook(event)))));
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
        let base = Base::open_with(self.settings, self.stores, self.clock, self.random).await?;
        if base.settings.is_demo {
            demo::load(&base).await?;
        }
        let mut parts = Parts::new(&base);
        (parts.authenticators, parts.sources) = (self.authenticators, self.sources);
        if let Some(own) = &self.catalogue {
            (parts.listings, parts.changes) = (own.clone(), own.clone());
            parts.sources.push(own.clone());
        }

        if base.is_whole() {
            supply::install(&base, &mut parts);
        }
        live::install(&base, &mut parts).await?;
        let pages = match base.stores.interests {
            Some(_) => Some(interests::install(&base, &mut parts, self.mailer).await?),
            None => None,
        };
        let own_catalogue = self.catalogue.as_ref().map(|own| own.name());
        let preference = model::preference(&base, self.model).await?;
        let matching = matching::install(&base, &mut parts, own_catalogue, preference).await?;
        let watches = watches::install(&base, &mut parts, &matching.search, self.webhooks)?;
        if let Some((watches, pages)) = watches.zip(pages.as_ref()) {
            alerts::install(&base, &mut parts, watches, pages);
        }
        hooks::install(&base, &mut parts, self.hooks).await?;
        install_retention(&base, &mut parts);
        let doctor = ops::install(&base, &mut parts, &matching)?;

        let matcher = matching.search.matcher().clone();
        let api = finish_api(&base, &mut parts, matcher, self.tools, self.hidden_tools)?;
        Ok(App::new(base, api, matching, parts, doctor, pages.as_ref()))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Builder").field("settings", &self.settings).finish_non_exhaustive()
    }
}

fn install_retention(base: &Base, parts: &mut Parts) {
    let Retention { wants, outcomes, tokens, tombstones, .. } = base.settings.retention;
    let hooks = base.settings.watches.event_retention;
    parts.jobs.push(Arc::new(Purge {
        clock: base.context.clock.clone(),
        wants: base.stores.wants.clone(),
        listings: base.stores.whole.clone().map(|store| store as _),
        hooks: base.stores.hooks.clone(),
        periods: Periods { wants, outcomes, tokens, tombstones, hooks },
    }));
}

/// Adds the embedder's tools, and the operations that describe all the others.
fn finish_api(
    base: &Base,
    parts: &mut Parts,
    matcher: Matcher,
    own: Vec<Tool>,
    hidden: Vec<String>,
) -> Result<Arc<Api>> {
    let mut operations = std::mem::take(&mut parts.operations);
    let (mut found, mut servers) = (tools::hide(&mut operations, &hidden), Vec::new());
    for Tool { operation, server } in own {
        tools::check_schemas(&operation)?;
        operations.push(parts.overseen(operation));
        servers.push(server);
    }

    let mut announced = parts.announced.clone();
    let rate = base.settings.rate_limit_per_minute;
    announced.limits.insert("rate_limit_requests_per_minute".into(), rate.into());
    announced.hidden_tools.clone_from(&hidden);
    parts.readiness.insert(0, Arc::new(StoreAnswers(base.stores.values.clone())));
    let mut discovery =
        Discovery::operations(&operations, announced, parts.readiness.clone(), matcher);
    found.extend(tools::hide(&mut discovery, &hidden));
    operations.extend(discovery);
    if base.stores.keys.is_some() {
        parts.authenticators.insert(0, Arc::new(base.keys()));
    }

    let api = Arc::new(Api::new(operations, parts.authenticators.clone()));
    if let Some(name) = hidden.iter().find(|name| !found.contains(&name.as_str())) {
        let tools = api.tools().map(|tool| tool.name).collect::<Vec<_>>().join(", ");
        return Err(Error::new(format!("there is no tool {name:?} to hide, but {tools}")));
    }
    tools::check(&api)?;
    for server in servers {
        server.get_or_init(|| Arc::downgrade(&api));
    }
    Ok(api)
}

struct StoreAnswers(Arc<dyn MetaStore>);

#[async_trait]
impl Readiness for StoreAnswers {
    async fn check(&self) -> iwant_core::Result<()> {
        Ok(self.0.value("readiness").await.map(drop)?)
    }
}
