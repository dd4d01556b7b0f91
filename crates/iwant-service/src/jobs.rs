//! Background work, done in steps that are safe to repeat.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use iwant_core::Result;
use tokio_util::sync::CancellationToken;

/// A failing job is tried less and less often, down to this pace, so that it cannot flood the log.
const LONGEST_BACKOFF: Duration = Duration::from_secs(10);

/// How long an entry of an outbox waits after its attempt of this number has failed.
pub(crate) fn backoff(attempt: u32) -> Duration {
    let doublings = 2_u32.saturating_pow(attempt.saturating_sub(1));
    Duration::from_secs(2).saturating_mul(doublings).min(Duration::from_mins(15))
}

/// What a step of a job found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It did work, and there may be more.
    Worked,
    /// Nothing was due.
    Idle,
}

impl Progress {
    /// [`Worked`](Self::Worked) if anything was handled.
    pub fn of(handled: u64) -> Self {
        if handled > 0 { Self::Worked } else { Self::Idle }
    }
}

/// One kind of background work. Any number of processes may run the same job on one store.
#[async_trait]
pub trait Job: Send + Sync {
    /// Its name in the log.
    fn name(&self) -> &'static str;

    /// How long to rest after finding nothing due.
    fn rest(&self) -> Duration {
        Duration::from_secs(1)
    }

    /// Does a bounded amount of what is due. A graceful stop waits for the step to end.
    async fn step(&self) -> Result<Progress>;

    /// A step of a single run, which leaves none of what is due to other workers.
    async fn step_alone(&self) -> Result<Progress> {
        self.step().await
    }

    /// Waits for whatever earlier steps left running, and records it.
    async fn finish(&self) -> Result<()> {
        Ok(())
    }
}

/// Runs jobs.
#[derive(Clone, Default)]
pub struct Worker {
    jobs: Vec<Arc<dyn Job>>,
}

impl Worker {
    /// A worker for these jobs. [`run_once`](Self::run_once) takes them in this order.
    pub fn new(jobs: Vec<Arc<dyn Job>>) -> Self {
        Self { jobs }
    }

    /// Runs each job in a task of its own, so that none delays another, until `stop` completes.
    pub async fn run(&self, stop: impl Future<Output = ()>) {
        let stopping = CancellationToken::new();
        let _stop_when_dropped = stopping.drop_guard_ref();
        let spawn = |job: &Arc<dyn Job>| tokio::spawn(keep_running(job.clone(), stopping.clone()));
        let tasks: Vec<_> = self.jobs.iter().map(spawn).collect();
        stop.await;
        stopping.cancel();
        join_all(tasks).await;
    }

    /// Does all that is due, and what that makes due in turn.
    ///
    /// # Errors
    ///
    /// The first failure. The other jobs still do their work.
    pub async fn run_once(&self) -> Result<()> {
        let (mut healthy, mut failures) = (self.jobs.clone(), Vec::new());
        let mut worked = true;
        while std::mem::take(&mut worked) {
            for job in std::mem::take(&mut healthy) {
                match drain(job.as_ref()).await {
                    Ok(progress) => {
                        worked |= progress == Progress::Worked;
                        healthy.push(job);
                    }
                    Err(error) => failures.push(error),
                }
            }
        }
        failures.into_iter().next().map_or(Ok(()), Err)
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.jobs.iter().map(|job| job.name())).finish()
    }
}

async fn drain(job: &dyn Job) -> Result<Progress> {
    let mut progress = Progress::Idle;
    while job.step_alone().await? == Progress::Worked {
        progress = Progress::Worked;
    }
    job.finish().await?;
    Ok(progress)
}

async fn keep_running(job: Arc<dyn Job>, stopping: CancellationToken) {
    let mut backoff = Duration::ZERO;
    while !stopping.is_cancelled() {
        // A step has its own task so that a panic ends the step, and not the job.
        let stepping = job.clone();
        let step = tokio::spawn(async move { stepping.step().await }).await;
        let pause = match step.unwrap_or_else(|panic| Err(iwant_core::Error::internal(panic))) {
            Ok(progress) => {
                backoff = Duration::ZERO;
                if progress == Progress::Worked {
                    continue;
                }
                job.rest()
            }
            Err(error) => {
                tracing::warn!(
                    job = job.name(),
                    cause = error.detail(),
                    "a job failed, and will retry"
                );
                backoff = (backoff * 2).clamp(Duration::from_secs(1), LONGEST_BACKOFF);
                backoff
            }
        };
        stopping.run_until_cancelled(tokio::time::sleep(pause)).await;
    }
    if let Err(error) = job.finish().await {
        tracing::warn!(job = job.name(), cause = error.detail(), "a job could not finish");
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    use super::*;

    /// Fails, then panics, then works three times.
    #[derive(Default)]
    struct Flaky(AtomicU32);

    #[async_trait]
    impl Job for Flaky {
        fn name(&self) -> &'static str {
            "flaky"
        }

        fn rest(&self) -> Duration {
            Duration::from_secs(3600)
        }

        async fn step(&self) -> Result<Progress> {
            match self.0.fetch_add(1, SeqCst) {
                0 => Err(iwant_core::Error::unavailable("down")),
                1 => panic!("a bug"),
                step => Ok(Progress::of((step < 5).into())),
            }
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_job_outlives_failures_and_panics() {
        let job = Arc::new(Flaky::default());
        Worker::new(vec![job.clone()]).run(tokio::time::sleep(Duration::from_secs(60))).await;
        assert_eq!(job.0.load(SeqCst), 6);
    }

    #[tokio::test]
    async fn one_failing_job_does_not_keep_the_others_from_running_once() {
        let working = Arc::new(Flaky(AtomicU32::new(2)));
        let worker = Worker::new(vec![Arc::new(Flaky::default()), working.clone()]);
        assert_eq!(worker.run_once().await.unwrap_err().detail(), "down");
        assert!(working.0.load(SeqCst) > 5);
    }
}
