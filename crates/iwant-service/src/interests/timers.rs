//! What happens with time: deadlines pass, offers go, and ended interests are deleted.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::Result;
use iwant_offer::RETENTION;
use iwant_store::interests::{InterestRecord, Phase};

use super::Interests;
use crate::jobs::{Job, Progress};

/// How often an interest that waits for its seller is checked against the catalogue. An
/// embedder's catalogue need not announce its changes, so we ask.
pub(super) const CHECK_INTERVAL: Duration = Duration::from_secs(60);
const BATCH: usize = 200;

impl Interests {
    /// The jobs that keep deadlines and delete.
    pub fn timers(self: &Arc<Self>) -> [Arc<dyn Job>; 2] {
        [Arc::new(Deadlines(self.clone())), Arc::new(Purge(self.clone()))]
    }

    /// Records what has happened to an interest. If another change wins, it is looked at again.
    pub(super) async fn catch_up(&self, record: &InterestRecord) -> Result<()> {
        let interest = self.open(record)?;
        if let Some(event) = self.unrecorded_event(&interest).await? {
            self.apply(interest, event, &[]).await?;
        }
        Ok(())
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
            due.iter().partition(|record| record.phase == Phase::Ended);
        let ended: Vec<_> = ended.iter().map(|record| record.id.as_str()).collect();
        // One that fails must not keep the others from their turn.
        let mut outcome = interests.delete(&ended).await.map(drop);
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
        "interest retention"
    }

    fn rest(&self) -> Duration {
        Duration::from_secs(600)
    }

    async fn step(&self) -> Result<Progress> {
        let now = self.0.context.now();
        self.0.copies.forget_before(now - RETENTION).await?;
        Ok(Progress::of(self.0.store.purge_lapsed(now, now - RETENTION).await?))
    }
}
