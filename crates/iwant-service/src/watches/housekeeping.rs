//! Closing the watches that have ended, and removing old events.

use std::sync::Arc;

use async_trait::async_trait;
use iwant_core::Result;
use iwant_core::watch::EventType;

use super::Watches;
use crate::jobs::{Job, Progress};

const BATCH: usize = 500;

pub(super) struct Housekeeper(pub(super) Arc<Watches>);

#[async_trait]
impl Job for Housekeeper {
    fn name(&self) -> &'static str {
        "watch retention"
    }

    async fn step(&self) -> Result<Progress> {
        let Watches { store, context, policy, .. } = &*self.0;
        let ended = store.ended_watches(BATCH, context.now()).await?;
        if !ended.is_empty() {
            let notices = ended
                .iter()
                .map(|watch| self.0.notice(EventType::Ended, watch, watch.status.as_str()));
            store.close_watches(&notices.collect::<Vec<_>>()).await?;
        }
        let purged = store.purge_events(context.now() - policy.event_retention).await?;
        Ok(Progress::of(ended.len() as u64 + purged))
    }
}
