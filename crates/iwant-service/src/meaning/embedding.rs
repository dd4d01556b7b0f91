//! Computing the vectors of listings, behind the catalogue's changes.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures_util::future::try_join;
use futures_util::{StreamExt as _, TryStreamExt as _, stream};
use iwant_core::Result;
use iwant_match::{Matcher, Meaning, parallel};
use iwant_store::listings::{ChangeFeed, Seq};
use iwant_store::vectors::{Purpose, VectorStore};
use tokio::sync::Mutex;

use crate::jobs::{Job, Progress};

const CHANGES_PER_PAGE: usize = 1024;
/// A stop waits for a step, which takes a second or two if it finds so many new gists.
const GISTS_PER_STEP: usize = 1024;
const PAGES_PER_STEP: usize = 64;
/// Texts that one core embeds and stores at a time.
const BATCH: usize = 32;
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

    /// Some of the gists that have no vector, and the last change that was read for them. Their
    /// order differs in each process, so that workers mostly embed different batches.
    async fn new_gists(
        &self,
        meaning: &Arc<Meaning>,
        done: Seq,
        head: Seq,
    ) -> Result<(HashSet<String>, Seq)> {
        let (mut gists, mut through) = (HashSet::new(), done);
        let mut page = self.changes.changes(done, CHANGES_PER_PAGE).await?;
        for _ in 0..PAGES_PER_STEP {
            through = page.last().map_or(head, |change| change.seq);
            let next = async { Ok(self.changes.changes(through, CHANGES_PER_PAGE).await?) };
            let (reader, meaning) = (Arc::clone(self.matcher.reader()), Arc::clone(meaning));
            let read = parallel::compute(move || {
                // An embedder's listings come as they are, and a search would clean them too.
                let listings = page.into_iter().filter_map(|change| change.listing?.cleaned().ok());
                let gists = listings.map(|listing| reader.read_gist(&listing));
                gists.filter(|gist| !meaning.knows(gist)).collect::<Vec<_>>()
            });
            let new;
            (new, page) = try_join(read, next).await?;
            gists.extend(new);
            if through >= head || gists.len() >= GISTS_PER_STEP {
                break;
            }
        }
        Ok((gists, through))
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
        let (gists, through) = self.new_gists(&meaning, done, feed.head).await?;
        embed(&meaning, gists.into_iter().collect()).await?;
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
