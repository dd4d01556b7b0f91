//! A check cycle beside OpenSearch's percolator, and deliveries beside a bare HTTP client.

pub(crate) mod cycle;
pub(crate) mod deliveries;
mod percolator;

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context as _, Result, ensure};
use futures_util::{StreamExt as _, TryStreamExt as _, stream};
use iwant_app::iwant_match::parallel;
use iwant_app::{App, Base, ManualClock, Settings};
use iwant_core::watch::{Event, EventRecord, Notify, Watch};
use iwant_core::{Demand, Timestamp, Want, WantId, WatchId};
use iwant_service::jobs::Worker;
use iwant_service::meaning::Embedding;
use iwant_service::watches::SECRET_PURPOSE;
use iwant_store::Owner;
use iwant_store::listings::ChangeFeed as _;
use iwant_store::watches::{
    Check, CheckKind, CheckStore as _, IncomingWatch, Shards, WatchStore as _,
};
use iwant_store_sql::SqlStore;
use tokio::process::Command;
use url::Url;

use crate::installation::{Installation, POLL, memory};

const AGENT: &str = "bench";
const BATCH: usize = 10_000;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// An installation's store as of a day ago, so that whatever is set up in it is due now.
struct Yesterday {
    app: App,
    store: SqlStore,
    now: Timestamp,
}

impl Yesterday {
    async fn open(installation: &Installation) -> Result<Self> {
        let mut settings = Settings::load(None)?;
        settings.data_dir = installation.folder().into();
        settings.meaning = Some(installation.meaning.clone()).filter(|name| !name.is_empty());
        let (store, now) =
            (Base::open_database(&settings).await?, Timestamp::from(SystemTime::now()) - DAY);
        let app =
            App::builder(settings).store(store.clone()).clock(Arc::new(ManualClock::new(now)));
        Ok(Self { app: app.build().await?, store, now })
    }

    /// Stores watches in bulk, each with a first check whose only result is what `found` gives.
    async fn add_watches(
        &self,
        watches: impl Iterator<Item = Result<(Demand, Notify)>>,
        mut found: impl FnMut(&Watch) -> Option<Event>,
    ) -> Result<()> {
        let (mut watches, head) = (watches.peekable(), self.store.position().await?.head);
        while watches.peek().is_some() {
            let batch = watches.by_ref().take(BATCH).map(|watch| self.incoming(watch?, head));
            self.store
                .load_watches(&Owner::agent(AGENT), &batch.collect::<Result<Vec<_>>>()?)
                .await?;
            let due =
                self.store.due_watches(CheckKind::First, Shards::ALL, BATCH, self.now).await?;
            let checks = due.iter().map(|due| Check {
                watch: due.number,
                after: None,
                start: due.start,
                is_live: false,
                settled: Vec::new(),
                announced: Vec::new(),
                events: found(&due.watch).into_iter().collect(),
            });
            self.store.record_checks(&checks.collect::<Vec<_>>(), self.now).await?;
        }
        Ok(())
    }

    fn incoming(&self, (demand, notify): (Demand, Notify), head: u64) -> Result<IncomingWatch> {
        let context = &self.app.base().context;
        let id = WantId::from_random_bytes(context.random.bytes());
        let want = Want::new(
            id,
            demand.validated()?,
            self.app.search().matcher().usual_currency(),
            self.now,
            self.now + 30 * DAY,
        )?;
        let host = notify
            .url
            .as_deref()
            .map(Url::parse)
            .transpose()?
            .map(|url| url.origin().ascii_serialization());
        let secret = context
            .vault
            .seal(SECRET_PURPOSE, iwant_webhook::new_secret(context.random.bytes()).as_bytes());
        let watch = Watch::new(WatchId::from_random_bytes(context.random.bytes()), want, notify);
        Ok(IncomingWatch { thing: Default::default(), watch, host, secret, head })
    }

    /// Computes the vectors of the listings and of these Wants, and checks no watch.
    async fn embed(&self, demands: Vec<Demand>) -> Result<()> {
        let (matcher, store) = (self.app.search().matcher(), Arc::new(self.store.clone()));
        let embedding = Embedding::new(matcher.clone(), store.clone(), store);
        Worker::new(vec![Arc::new(embedding)]).run_once().await?;
        let parts = demands.chunks(BATCH).map(|part| matcher.judges(part.to_vec(), self.now));
        Ok(stream::iter(parts).buffered(parallel::cores()).try_for_each(async |_| Ok(())).await?)
    }

    /// Lets go of the index and the database, so that the worker starts cold and alone.
    async fn close(self) {
        drop(self.app);
        self.store.close().await;
    }

    /// Adds up something of every stored event.
    async fn sum_events(&self, each: impl Fn(&EventRecord) -> usize) -> Result<usize> {
        let (mut sum, mut after) = (0, 0);
        loop {
            let page = self.store.event_feed(&Owner::agent(AGENT), None, after, BATCH).await?;
            let Some((last, _)) = page.last() else { return Ok(sum) };
            after = *last;
            sum += page.iter().map(|(_, event)| each(event)).sum::<usize>();
        }
    }
}

/// How long a worker takes to do all that is due, and the most memory that it was seen to have used.
async fn run_once(worker: &mut Command) -> Result<(Duration, Option<u64>)> {
    let began = Instant::now();
    let (mut process, mut peak) =
        (worker.arg("--once").spawn().context("cannot run the worker")?, None);
    loop {
        peak = peak.max(memory(&process, "VmHWM"));
        if let Ok(status) = tokio::time::timeout(POLL, process.wait()).await {
            ensure!(status?.success(), "the worker failed");
            return Ok((began.elapsed(), peak));
        }
    }
}
