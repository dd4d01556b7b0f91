//! Computing the vectors of listings, behind the catalogue's changes.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures_util::{StreamExt as _, TryStreamExt as _, stream};
use iwant_core::Result;
use iwant_match::{Matcher, Meaning, parallel};
use iwant_store::listings::{Change, ChangeFeed};
use iwant_store::vectors::{Purpose, VectorStore};
use tokio::sync::Mutex;

use crate::jobs::{Job, Progress};

/// A stop waits for a step, which takes a second or two if all of these are new.
const CHANGES_PER_STEP: usize = 1024;
/// Texts that one core embeds and stores at a time.
const BATCH: usize = 64;
/// How long a batch holds back for searches. It is about what the batch takes, so that the
/// catalogue still gets its vectors under a load that never ends.
const COURTESY: Duration = Duration::from_millis(150);
const BETWEEN_REPORTS: Duration = Duration::from_secs(10);

/// The job that gives every listing its vector.
pub struct Embedding {
    matcher: Matcher,
    store: Arc<dyn VectorStore>,
    changes: Arc<dyn ChangeFeed>,
    /// When the log last said that changes are waiting, unless it has said since that none is.
    reported: Mutex<Option<Instant>>,
}

impl Embedding {
    /// The job for the model that this matcher has in force.
    pub fn new(
        matcher: Matcher,
        store: Arc<dyn VectorStore>,
        changes: Arc<dyn ChangeFeed>,
    ) -> Self {
        Self { matcher, store, changes, reported: Mutex::default() }
    }

    /// The gists that have no vector. Their order differs in each process, so that workers which
    /// read the same changes mostly embed different batches.
    async fn new_gists(&self, meaning: &Meaning, mut changes: Vec<Change>) -> Result<Vec<String>> {
        let reader = self.matcher.reader().clone();
        let gist = move |change: &mut Change| {
            // An embedder's listings come as they are, and a search would clean them too.
            let listing = change.listing.take()?.cleaned().ok()?;
            Some(reader.read_listing(&listing).gist().to_owned())
        };
        let gists = parallel::compute(move || parallel::map(&mut changes, gist)).await?;
        let gists: HashSet<_> = gists.into_iter().flatten().collect();
        Ok(gists.into_iter().filter(|gist| !meaning.knows(gist)).collect())
    }

    async fn report(&self, left: u64) {
        let mut reported = self.reported.lock().await;
        if left == 0 && reported.take().is_some() {
            tracing::info!("the model has read the whole catalogue");
        } else if left > 0 && reported.is_none_or(|at| at.elapsed() > BETWEEN_REPORTS) {
            tracing::info!("the model has {left} changes to the catalogue still to read");
            *reported = Some(Instant::now());
        }
    }
}

async fn embed(meaning: &Meaning, gists: Vec<String>) -> Result<()> {
    let batches: Vec<_> = gists.chunks(BATCH).map(<[_]>::to_vec).collect();
    let embed = async |batch| {
        if meaning.is_in_demand() {
            tokio::time::sleep(COURTESY).await;
        }
        meaning.embed_missing(Purpose::Listing, batch).await.map(drop)
    };
    // One more than there are cores, for the one that is being stored.
    stream::iter(batches).map(embed).buffer_unordered(parallel::cores() + 1).try_collect().await
}

#[async_trait]
impl Job for Embedding {
    fn name(&self) -> &'static str {
        "vectors"
    }

    fn rest(&self) -> Duration {
        Duration::from_millis(500)
    }

    async fn step(&self) -> Result<Progress> {
        let Some(meaning) = self.matcher.meaning() else { return Ok(Progress::Idle) };
        meaning.follow().await?;
        let feed = self.changes.position().await?;
        let done = self.matcher.embedded_through(&feed);
        if done >= feed.head {
            return Ok(Progress::of(self.store.purge_vectors().await?));
        }
        let changes = self.changes.changes(done, CHANGES_PER_STEP).await?;
        let through = changes.last().map_or(feed.head, |change| change.seq);
        embed(&meaning, self.new_gists(&meaning, changes).await?).await?;
        let embedded = self.matcher.embedded(&feed, through);
        self.store.advance_embedded(meaning.name(), &embedded).await?;
        meaning.follow().await?;
        self.report(feed.head.saturating_sub(through)).await;
        // It has not moved if another model was put in force meanwhile.
        Ok(Progress::of(self.matcher.embedded_through(&feed).saturating_sub(done)))
    }
}

impl fmt::Debug for Embedding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Embedding").finish_non_exhaustive()
    }
}
