//! Keeping no more of a live source's content than it allows.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{Error, Result};
use iwant_store::copies::CopyStore;

use crate::Clock;
use crate::jobs::{Job, Progress};
use crate::supply::Writers;

const REST: Duration = Duration::from_secs(60);

/// The job that leaves only the ids of each source's stored matches, by the time that they are
/// as old as the duration beside its name.
pub fn forgetting<S>(
    clock: Arc<dyn Clock>,
    store: Arc<S>,
    writers: Writers,
    limits: Vec<(String, Duration)>,
) -> Arc<dyn Job>
where
    S: CopyStore + ?Sized + 'static,
{
    Arc::new(Forgetting { clock, store, writers, limits })
}

struct Forgetting<S: ?Sized> {
    clock: Arc<dyn Clock>,
    store: Arc<S>,
    writers: Writers,
    limits: Vec<(String, Duration)>,
}

#[async_trait]
impl<S: CopyStore + ?Sized> Job for Forgetting<S> {
    fn name(&self) -> &'static str {
        "forget live content"
    }

    fn rest(&self) -> Duration {
        REST
    }

    async fn step(&self) -> Result<Progress> {
        // Whatever would grow too old while the job rests goes now.
        let next_step = self.clock.now() + REST;
        // A program with other settings may have imported under a live source's name.
        let (clashes, mut scrubbed) = (self.writers.clashes().await?, 0);
        for (source, limit) in self.limits.iter().filter(|(source, _)| !clashes.contains(source)) {
            scrubbed += self.store.scrub_source(source, next_step - *limit).await?;
        }
        clashes.first().map_or(Ok(Progress::of(scrubbed)), |source| {
            Err(Error::internal(format_args!(
                "{source} names both a live source and an imported one; rename one"
            )))
        })
    }
}
