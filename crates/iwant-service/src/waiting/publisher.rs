//! Makes a bulletin when one is asked for and the last is old, and shares it with all servers.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{Error, ErrorKind, Result, Timestamp};
use iwant_match::{Matcher, parallel};
use iwant_store::keys::{Key, KeyStore, SELF_REGISTERED};
use iwant_store::meta::MetaStore;
use iwant_store::reports::{OpenWant, ReportStore};
use tokio::sync::Mutex;

use super::bulletin::{Bulletin, Headcount};
use super::buyer::Buyer;
use crate::jobs::{Job, Progress};
use crate::people::Secrets;
use crate::reports::mark;

const STORED_AS: &str = "demand bulletin";
const WANTS_PER_PAGE: usize = 1000;
/// How long a call waits for a count, which goes on without it.
const PATIENCE: Duration = Duration::from_secs(10);

/// All that publishing demand needs of a database.
pub trait DemandStore: KeyStore + MetaStore + ReportStore {}

impl<S: KeyStore + MetaStore + ReportStore + ?Sized> DemandStore for S {}

/// The source of the bulletin. As a job, it erases one that nobody has asked for in a long time.
pub struct Publisher<S: ?Sized> {
    secrets: Secrets,
    matcher: Matcher,
    store: Arc<S>,
    /// The least time between two bulletins.
    pub(super) interval: Duration,
    retention: Duration,
    latest: Mutex<Option<Arc<Bulletin>>>,
}

impl<S: DemandStore + ?Sized + 'static> Publisher<S> {
    /// Publishes at most once in `interval`, and keeps the last bulletin for `retention` more.
    pub fn new(
        secrets: Secrets,
        matcher: Matcher,
        store: Arc<S>,
        interval: Duration,
        retention: Duration,
    ) -> Self {
        Self { secrets, matcher, store, interval, retention, latest: Mutex::default() }
    }

    pub(super) async fn bulletin(self: &Arc<Self>) -> Result<Arc<Bulletin>> {
        let this = self.clone();
        let fetching = tokio::spawn(async move {
            let mut latest = this.latest.lock().await;
            match latest.as_ref().filter(|known| this.is_current(known)) {
                Some(known) => Ok(known.clone()),
                None => Ok(latest.insert(this.load_or_publish().await?.into()).clone()),
            }
        });
        let Ok(fetched) = tokio::time::timeout(PATIENCE, fetching).await else {
            let message = "Demand is being counted. Try again shortly.";
            return Err(
                Error::new(ErrorKind::UpstreamUnavailable, message).with_retry_after(PATIENCE)
            );
        };
        fetched.map_err(Error::internal)?
    }

    fn is_current(&self, bulletin: &Bulletin) -> bool {
        self.secrets.now() < bulletin.made_at + self.interval
    }

    /// Of servers that count at once, one publishes. Two bulletins of one day could be compared.
    async fn load_or_publish(&self) -> Result<Bulletin> {
        loop {
            let stored = self.store.value(STORED_AS).await?;
            let mut last = self.open(stored.as_deref())?;
            if let Some(current) = last.take_if(|last| self.is_current(last)) {
                return Ok(current);
            }
            let now = self.secrets.now();
            let (present, secrets) = (self.count(now).await?, self.secrets.clone());
            let (next, sealed) = parallel::compute(move || {
                let next = Bulletin::after(last.as_ref(), present, now);
                secrets.seal(STORED_AS, &next).map(|sealed| (next, sealed))
            })
            .await??;
            if self.store.swap_value(STORED_AS, stored.as_deref(), &sealed).await? {
                return Ok(next);
            }
        }
    }

    fn open(&self, stored: Option<&[u8]>) -> Result<Option<Bulletin>> {
        let sealed = stored.filter(|sealed| !sealed.is_empty());
        sealed.map(|sealed| self.secrets.unseal(STORED_AS, sealed)).transpose()
    }

    async fn count(&self, now: Timestamp) -> Result<Headcount> {
        let trust = Trust::of(self.store.keys().await?);
        let (mut present, mut after) = (Headcount::default(), None);
        loop {
            let mut page = self.store.open_wants(after, WANTS_PER_PAGE, now).await?;
            let Some(last) = page.last() else { return Ok(present) };
            after = Some(last.want.id);
            page.retain(|open| trust.covers(&open.owner.agent));
            let (matcher, secrets) = (self.matcher.clone(), self.secrets.clone());
            present = parallel::compute(move || {
                for open in page {
                    let Some(buyer) = Buyer::of(&open, &matcher, now) else { continue };
                    let OpenWant { owner, thing, .. } = open;
                    let caller = mark(&secrets, &thing.kind, &owner);
                    present.add(thing.kind, caller, buyer);
                }
                present
            })
            .await?;
        }
    }
}

/// Whose Wants count. With four keys of their own, a seller could make a group of any one buyer.
struct Trust {
    approved: HashSet<String>,
    revoked: HashSet<String>,
}

impl Trust {
    fn of(keys: Vec<Key>) -> Self {
        let agents = |is_one: fn(&Key) -> bool| {
            keys.iter().filter(|key| is_one(key)).map(|key| key.agent.clone()).collect()
        };
        Self {
            approved: agents(|key| key.is_approved),
            revoked: agents(|key| key.revoked_at.is_some()),
        }
    }

    /// It goes by the id, so a key that is made during the count does not slip in.
    fn covers(&self, agent: &str) -> bool {
        !self.revoked.contains(agent)
            && (!agent.starts_with(SELF_REGISTERED) || self.approved.contains(agent))
    }
}

#[async_trait]
impl<S: DemandStore + ?Sized + 'static> Job for Publisher<S> {
    fn name(&self) -> &'static str {
        "demand for sellers"
    }

    fn rest(&self) -> Duration {
        Duration::from_hours(1)
    }

    async fn step(&self) -> Result<Progress> {
        let stored = self.store.value(STORED_AS).await?;
        let cutoff = self.secrets.now() - self.interval - self.retention;
        if self.open(stored.as_deref())?.is_some_and(|last| last.made_at < cutoff) {
            self.store.swap_value(STORED_AS, stored.as_deref(), &[]).await?;
        }
        Ok(Progress::Idle)
    }
}

impl<S: ?Sized> fmt::Debug for Publisher<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Publisher")
            .field("interval", &self.interval)
            .finish_non_exhaustive()
    }
}
