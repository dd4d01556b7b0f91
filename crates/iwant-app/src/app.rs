use std::fmt;
use std::sync::Arc;

use axum::Router;
use iwant_client::Client;
use iwant_core::Listing;
use iwant_http::pages::Pages;
use iwant_http::{Observer, Policy};
use iwant_service::catalogue::Description;
use iwant_service::jobs::{Job as _, Worker};
use iwant_service::monitor::{Finding, State};
use iwant_service::people::Secrets;
use iwant_service::reports::{Report, Reports};
use iwant_service::search::Search;
use iwant_service::{Api, Call, Doctor, Identity, Keys};

use crate::error::Doing as _;
use crate::matching::Matching;
use crate::parts::Parts;
use crate::settings::LogFormat;
use crate::{Base, Error, Result, Settings, Store};

/// So many take a few seconds, for which a command can wait.
const FEW_VECTORS: u64 = 3000;

/// The whole server, ready to be mounted and run. Clones share everything.
#[derive(Clone)]
pub struct App {
    base: Base,
    api: Arc<Api>,
    matching: Matching,
    router: Router,
    doctor: Arc<Doctor>,
    upkeep: Worker,
    everything: Worker,
    notices: Arc<[String]>,
}

impl App {
    pub(crate) fn new(
        base: Base,
        api: Arc<Api>,
        matching: Matching,
        parts: Parts,
        doctor: Doctor,
        pages: Option<&Pages>,
    ) -> Self {
        let logs_requests = base.settings.log_format == LogFormat::Json;
        let observer = Observer { metrics: parts.metrics, logs_requests };
        let router = iwant_http::router(api.clone(), parts.pages, policy(&base.settings), observer);
        Self {
            router: pages.into_iter().fold(router, |router, pages| pages.for_browsers(router)),
            doctor: doctor.into(),
            everything: Worker::new([parts.upkeep.clone(), parts.jobs].concat()),
            upkeep: Worker::new(parts.upkeep),
            notices: parts.notices.into(),
            base,
            api,
            matching,
        }
    }

    /// MCP, REST and the pages. Serve it with `ConnectInfo<SocketAddr>`, or all callers without a
    /// key share one rate limit.
    pub fn router(&self) -> Router {
        self.router.clone()
    }

    /// Calls the operations in this process, with no socket, key or rate limit. The caller is an
    /// agent's name, such as `"storefront"`, under which its Wants and watches are kept, or any
    /// other [`Identity`].
    pub fn client(&self, caller: impl Into<Identity>) -> Client {
        crate::in_process::client(self.api.clone(), Call::new(caller.into()))
    }

    /// `/metrics`, `/livez` and `/readyz`. They ask for no key, so keep them from outsiders.
    pub fn probes(&self) -> Router {
        iwant_http::probes(self.api.clone(), self.doctor.monitor.clone())
    }

    /// Checks the store, the index, the background work, each source and the OAuth issuer, as
    /// `iwant doctor` does.
    pub async fn examine(&self) -> Vec<Finding> {
        self.doctor.examine().await
    }

    /// The API keys.
    pub fn keys(&self) -> Keys {
        self.base.keys()
    }

    /// Adds listings to the catalogue, or replaces those of the same id, all or none.
    ///
    /// # Errors
    ///
    /// If the source's name or a listing is unusable, the source has a feed, or the store fails.
    pub async fn upsert_listings(
        &self,
        source: &str,
        listings: impl IntoIterator<Item = Listing>,
    ) -> Result<()> {
        iwant_supply::check_source_name(source).map_err(Error::new)?;
        self.base.writers().check_push(source).await?;
        let now = self.base.context.now();
        let clean = |mut listing: Listing| {
            listing.advance_to(now);
            let id = listing.source_id.clone();
            listing.cleaned().doing(format_args!("take the listing {id:?}"))
        };
        let listings = listings.into_iter().map(clean).collect::<Result<Vec<_>>>()?;
        self.store().upsert_listings(source, &listings, now).await?;
        Ok(())
    }

    /// Removes listings from the catalogue, and returns how many there were.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn delete_listings(&self, source: &str, source_ids: &[String]) -> Result<u64> {
        Ok(self.store().delete_listings(source, source_ids, self.base.context.now()).await?)
    }

    /// The database, into which `iwant_supply::Import` reads a whole feed. With a
    /// [partial store](crate::Builder::partial_store), each of its calls fails.
    pub fn store(&self) -> &dyn Store {
        self.base.store.as_ref()
    }

    /// Does the background work until `stop` completes: the index, watches, webhooks, mail, feeds
    /// and retention. Any number of processes may do so on one database.
    pub async fn run(&self, stop: impl Future<Output = ()>) {
        self.begin().await;
        self.everything.run(stop).await;
    }

    /// Like [`run`](Self::run), but only keeps this process fit to answer requests, and leaves the
    /// rest to workers elsewhere.
    pub async fn run_without_worker(&self, stop: impl Future<Output = ()>) {
        self.begin().await;
        self.upkeep.run(stop).await;
    }

    /// Does all the background work that is due, and returns.
    ///
    /// # Errors
    ///
    /// The first failure. The other jobs still do their work.
    pub async fn run_once(&self) -> Result<()> {
        self.matching.model.prevail();
        let caught_up = self.catch_up().await;
        self.everything.run_once().await?;
        caught_up
    }

    /// Waits until every listing that is in the store now can be found by its words, and by its
    /// meaning too if that takes only some seconds.
    ///
    /// # Errors
    ///
    /// If the store or the index fails.
    pub async fn catch_up(&self) -> Result<()> {
        if let Some(index) = &self.matching.index {
            index.catch_up().await?;
        }
        let Matching { model, embedding, .. } = &self.matching;
        model.step().await?;
        if model.lag().await?.is_some_and(|lag| (1..=FEW_VECTORS).contains(&lag)) {
            Worker::new(vec![embedding.clone()]).run_once().await?;
        }
        Ok(())
    }

    /// What is sold, as `demand.describe_catalogue` says it.
    ///
    /// # Errors
    ///
    /// If the index fails.
    pub async fn describe_catalogue(&self) -> Result<Description> {
        Ok(self.matching.guide.description().await?)
    }

    /// The demand of the last so many days, as `iwant report` shows it.
    ///
    /// # Errors
    ///
    /// If `days` is out of range, or the store fails.
    pub async fn report(&self, days: u32) -> Result<Report> {
        let (secrets, matcher) =
            (Secrets::new(self.base.context.clone()), self.matching.search.matcher());
        Ok(Reports::new(secrets, self.base.store.clone(), matcher.clone()).report(days).await?)
    }

    #[doc(hidden)]
    pub fn search(&self) -> &Arc<Search> {
        &self.matching.search
    }

    #[doc(hidden)]
    pub fn base(&self) -> &Base {
        &self.base
    }

    #[doc(hidden)]
    pub fn api(&self) -> &Arc<Api> {
        &self.api
    }

    /// Serves the tools on standard input and output, to an agent that needs no key.
    #[doc(hidden)]
    pub async fn serve_stdio(&self) -> Result<()> {
        let call = Call::new(Identity::agent("local"));
        iwant_http::serve_stdio(self.api.clone(), call).await.doing("serve MCP")
    }

    async fn begin(&self) {
        self.notices.iter().for_each(|notice| tracing::info!("{notice}"));
        let model = &self.matching.model;
        model.prevail();
        // A failure is left to the job, which tries again and logs it.
        match async { model.step().await.and(model.finding().await) }.await {
            Ok(Finding { state: State::Failed, detail, .. }) => tracing::warn!("{detail}"),
            Ok(Finding { detail, .. }) => tracing::info!("the server {detail}"),
            Err(_) => {}
        }
    }
}

impl fmt::Debug for App {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("App").field("api", &self.api).finish_non_exhaustive()
    }
}

fn policy(settings: &Settings) -> Policy {
    let proxies = settings.trusted_proxies.iter().filter(|_| settings.behind_proxy);
    Policy {
        public_url: settings.public_url(),
        allowed_hosts: settings.allowed_hosts.clone(),
        allowed_origins: settings.allowed_origins.clone(),
        trusted_proxies: proxies.map(|network| network.0).collect(),
        rate_limit_per_minute: settings.rate_limit_per_minute,
        network_rate_limits: settings
            .rate_limit_networks
            .iter()
            .map(|rate| (rate.0, rate.1))
            .collect(),
        max_concurrent_requests: settings.max_concurrent_requests,
        oauth: crate::ops::oauth::resource(settings),
    }
}
