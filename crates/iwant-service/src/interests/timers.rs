//! What happens with time: deadlines pass, offers go, and ended interests are deleted.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::Result;

use super::Interests;
use super::interest::CHECK_INTERVAL;
use crate::jobs::{Job, Progress};

const BATCH: usize = 200;

impl Interests {
    /// The jobs that keep deadlines and delete.
    pub fn timers(self: &Arc<Self>) -> [Arc<dyn Job>; 2] {
        [Arc::new(Deadlines(self.clone())), Arc::new(Purge(self.clone()))]
    }
}

struct Deadlines(Arc<Interests>);

#[async_trait]
impl Job for Deadlines {
    fn name(&self) -> &'static str {
        "interests"
    }

    async fn step(&self) -> Result<Progress> {
        let (interests, now) = (&self.0, self.0.context.now());
        let due = interests.store.take_due_interests(now, now + CHECK_INTERVAL, BATCH).await?;
        let (ended, open): (Vec<_>, Vec<_>) =
            due.iter().partition(|record| record.status.is_final());
        let ended: Vec<_> = ended.iter().map(|record| record.id.as_str()).collect();
        // One that fails must not keep the others from their turn.
        let mut outcome = interests.delete(&ended).await;
        for record in open {
            outcome = outcome.and(interests.catch_up(record).await);
        }
        outcome.map(|()| Progress::of(due.len() as u64))
    }
}

struct Purge(Arc<Interests>);

#[async_trait]
impl Job for Purge {
    fn name(&self) -> &'static str {
        "forward retention"
    }

    fn rest(&self) -> Duration {
        Duration::from_secs(600)
    }

    async fn step(&self) -> Result<Progress> {
        Ok(Progress::of(self.0.store.purge_forwards(self.0.context.now()).await?))
    }
}
