use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{Error, Result};
use iwant_match::Matcher;
use iwant_store::Owner;
use iwant_store::reports::{ReportStore, Thing, Totals, UnmetSearches};

use super::thing::thing_wanted;
use super::unmet::{SEALED_AS, mark};
use crate::jobs::{Job, Progress};
use crate::people::Secrets;

/// Unmet titles that wait for one step. Any more count only towards the totals.
const MOST_TITLES: usize = 1000;

type Titles = HashMap<(String, Owner), u64>;

/// Counts searches in memory, so that a search writes nothing. As a job, it stores the counts.
pub struct SearchTally {
    secrets: Secrets,
    matcher: Matcher,
    store: Arc<dyn ReportStore>,
    retention: Duration,
    met: AtomicU64,
    unmet: AtomicU64,
    titles: Mutex<Titles>,
}

impl SearchTally {
    /// A tally whose daily totals are kept for `retention`.
    pub fn new(
        secrets: Secrets,
        matcher: Matcher,
        store: Arc<dyn ReportStore>,
        retention: Duration,
    ) -> Self {
        Self {
            secrets,
            matcher,
            store,
            retention,
            met: 0.into(),
            unmet: 0.into(),
            titles: Mutex::default(),
        }
    }

    /// Counts a search that found what it asked for.
    pub fn count_met(&self) {
        self.met.fetch_add(1, Relaxed);
    }

    /// Counts one that did not.
    pub fn count_unmet(&self, title: String, caller: Owner) {
        self.unmet.fetch_add(1, Relaxed);
        self.keep([((title, caller), 1)]);
    }

    fn keep(&self, counts: impl IntoIterator<Item = ((String, Owner), u64)>) {
        let mut titles = self.titles();
        for (search, count) in counts {
            if titles.len() < MOST_TITLES || titles.contains_key(&search) {
                *titles.entry(search).or_default() += count;
            }
        }
    }

    fn titles(&self) -> MutexGuard<'_, Titles> {
        self.titles.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn store(&self, totals: Totals, titles: &Titles) -> Result<()> {
        let mut things = HashMap::<Thing, Vec<(u64, u32)>>::new();
        for ((title, caller), count) in titles {
            let thing = thing_wanted(&self.matcher, title);
            let mark = mark(&self.secrets, &thing.kind, caller);
            things.entry(thing).or_default().push((*count, mark));
            // Reading takes the processor, which requests need too.
            tokio::task::yield_now().await;
        }
        let sealed = things.into_iter().map(|(thing, counts)| {
            let (id, sealed) = (
                self.secrets.digest(SEALED_AS, &format!("{}\0{}", thing.kind, thing.wording)),
                self.secrets.seal(SEALED_AS, &thing)?,
            );
            let mut unmet = UnmetSearches { id, sealed, searches: 0, callers: BTreeSet::new() };
            counts.into_iter().for_each(|(count, mark)| unmet.merge(count, [mark]));
            Ok::<_, Error>(unmet)
        });
        Ok(self
            .store
            .add_searches(totals, &sealed.collect::<Result<Vec<_>>>()?, self.secrets.now())
            .await?)
    }
}

#[async_trait]
impl Job for SearchTally {
    fn name(&self) -> &'static str {
        "search totals"
    }

    fn rest(&self) -> Duration {
        Duration::from_secs(2)
    }

    /// Always idle, because under load there would always be more to write.
    async fn step(&self) -> Result<Progress> {
        let titles = std::mem::take(&mut *self.titles());
        let (met, unmet) = (self.met.swap(0, Relaxed), self.unmet.swap(0, Relaxed));
        if met + unmet > 0 || !titles.is_empty() {
            if let Err(error) = self.store(Totals { total: met + unmet, unmet }, &titles).await {
                self.met.fetch_add(met, Relaxed);
                self.unmet.fetch_add(unmet, Relaxed);
                self.keep(titles);
                return Err(error);
            }
            self.store.purge_searches(self.secrets.now() - self.retention).await?;
        }
        Ok(Progress::Idle)
    }

    async fn finish(&self) -> Result<()> {
        self.step().await.map(drop)
    }
}

impl fmt::Debug for SearchTally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SearchTally").finish_non_exhaustive()
    }
}
