//! Keeping no more of a live source's content than it allows.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::Result;
use iwant_store::copies::CopyStore;

use crate::Clock;
use crate::jobs::{Job, Progress};

const REST: Duration = Duration::from_secs(60);

/// The job that leaves only the ids of each source's stored matches, by the time that they are
/// as old as the duration beside its name.
pub fn forgetting<S>(
    clock: Arc<dyn Clock>,
    store: Arc<S>,
    limits: Vec<(String, Duration)>,
) -> Arc<dyn Job>
where
    S: CopyStore + ?Sized + 'static,
{
    Arc::new(Forgetting { clock, store, limits })
}

struct Forgetting<S: ?Sized> {
    clock: Arc<dyn Clock>,
    store: Arc<S>,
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
        let mut scrubbed = 0;
        for (source, limit) in &self.limits {
            scrubbed += self.store.scrub_source(source, next_step - *limit).await?;
        }
        Ok(Progress::of(scrubbed))
    }
}
