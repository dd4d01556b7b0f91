//! Dividing the watches among the workers that are alive.
//!
//! A share is only a way to save work. While workers disagree about theirs, some watches are
//! matched twice or a little later, and the store lets each check count once.

use std::sync::Arc;
use std::time::Duration;

use iwant_core::{Result, Timestamp};
use iwant_store::watches::Shards;
use tokio::sync::Mutex;

use super::Watches;

/// How often a worker shows that it is alive.
pub(super) const HEARTBEAT: Duration = Duration::from_secs(3);
/// The others take over from a worker that has been silent for this long.
const SILENCE: Duration = Duration::from_secs(12);

pub(super) struct Share {
    watches: Arc<Watches>,
    worker: String,
    /// The shards, and when they were worked out.
    latest: Mutex<Option<(Shards, Timestamp)>>,
}

impl Share {
    pub(super) fn new(watches: Arc<Watches>) -> Self {
        Self { worker: watches.context.random.token(16), watches, latest: Mutex::default() }
    }

    /// This worker's shards. Asking is what keeps it alive to the others.
    pub(super) async fn shards(&self) -> Result<Shards> {
        let mut latest = self.latest.lock().await;
        let now = self.watches.context.now();
        if let Some((shards, _)) = latest.filter(|&(_, at)| (at..at + HEARTBEAT).contains(&now)) {
            return Ok(shards);
        }
        let alive = self.watches.store.heartbeat(&self.worker, now + SILENCE, now).await?;
        Ok(latest.insert((divide(&alive, &self.worker), now)).0)
    }

    /// Hands the shards to the others at once.
    pub(super) async fn leave(&self) -> Result<()> {
        if self.latest.lock().await.take().is_some() {
            let now = self.watches.context.now();
            self.watches.store.heartbeat(&self.worker, now, now).await?;
        }
        Ok(())
    }
}

fn divide(alive: &[String], worker: &str) -> Shards {
    let dealt = (0..Shards::COUNT).zip(alive.iter().cycle());
    Shards(dealt.filter(|(_, owner)| *owner == worker).map(|(shard, _)| 1 << shard).sum())
}

pub(super) fn halves(Shards(all): Shards) -> [Shards; 2] {
    let members = (0..Shards::COUNT).map(|shard| 1 << shard).filter(|bit| all & bit != 0);
    let every_other = members.step_by(2).sum();
    [Shards(every_other), Shards(all ^ every_other)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shard_has_one_worker_and_shares_are_even() {
        for count in [1, 2, 3, 7, 40] {
            let alive: Vec<_> = (0..count).map(|number: u32| number.to_string()).collect();
            let shares: Vec<_> = alive.iter().map(|worker| divide(&alive, worker).0).collect();
            assert_eq!(shares.iter().sum::<u32>(), Shards::ALL.0);
            assert!(
                shares.iter().all(|share| share.count_ones().abs_diff(Shards::COUNT / count) <= 1)
            );
        }
    }

    #[test]
    fn halves_have_each_shard_once() {
        assert_eq!(halves(Shards::ALL), [Shards(0x5555_5555), Shards(0xAAAA_AAAA)]);
        assert_eq!(halves(Shards(0b10_1010)), [Shards(0b10_0010), Shards(0b1000)]);
        assert_eq!(halves(Shards(0b100)), [Shards(0b100), Shards(0)]);
    }
}
