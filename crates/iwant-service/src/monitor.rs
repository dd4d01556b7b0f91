//! Whether the server keeps up with its work.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use iwant_core::{Result, Timestamp};
use iwant_store::listings::{ChangeFeed, Seq};
use iwant_store::oversight::{Backlog, OversightStore};

use crate::Clock;
pub use crate::finding::{Finding, State};
use crate::meaning::ModelInForce;
use crate::metrics::Metrics;

/// An idle worker starts due work within seconds, so this much later something is wrong.
const OVERDUE: Duration = Duration::from_secs(60);
/// Less than Prometheus waits for a scrape, so that a store that hangs is reported as down.
const PATIENCE: Duration = Duration::from_secs(3);

/// Looks at the store and the index when it is asked to.
pub struct Monitor {
    /// The counters of this process.
    pub metrics: Arc<Metrics>,
    /// The time.
    pub clock: Arc<dyn Clock>,
    /// The work that is waiting, if the store can tell.
    pub store: Option<Arc<dyn OversightStore>>,
    /// The changes that the index follows.
    pub changes: Arc<dyn ChangeFeed>,
    /// How far it has followed them, if there is an index.
    pub index_position: Box<dyn Fn() -> Option<Seq> + Send + Sync>,
    /// The model and its vectors.
    pub model: Arc<ModelInForce>,
}

impl Monitor {
    /// The metrics as OpenMetrics text. A store that is down is a figure, and no failure.
    ///
    /// # Errors
    ///
    /// `internal` if they cannot be written.
    pub async fn metrics(&self) -> Result<String> {
        if self.store.is_none() {
            return self.metrics.render(&[]);
        }
        let store_up = |value| ("store_up", "Whether the database answers", value);
        let look = async { tokio::try_join!(self.look(), self.model.lag()) };
        let Ok(Ok(((backlog, index_lag), vector_lag))) = tokio::time::timeout(PATIENCE, look).await
        else {
            return self.metrics.render(&[store_up(0.0)]);
        };
        let seconds = |due| self.waited(due).as_secs_f64();
        self.metrics.render(&[
            store_up(1.0),
            ("workers", "Workers that are alive on this store", backlog.workers as f64),
            (
                "index_lag_changes",
                "Changes that the index has yet to take in",
                index_lag.unwrap_or(0) as f64,
            ),
            (
                "vector_lag_changes",
                "Changes that the sentence model has yet to read",
                vector_lag.unwrap_or(0) as f64,
            ),
            (
                "oldest_due_check_seconds",
                "How long a watch's check has been due",
                seconds(backlog.check),
            ),
            (
                "oldest_due_delivery_seconds",
                "How long a webhook has been due",
                seconds(backlog.delivery),
            ),
            ("oldest_due_mail_seconds", "How long a mail has been due", seconds(backlog.mail)),
        ])
    }

    /// The same, in words.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn findings(&self) -> Result<Vec<Finding>> {
        let (Backlog { check, delivery, mail, workers }, index_lag) = self.look().await?;
        let index = index_lag.map(|lag| match lag {
            0 => Finding::new("index", State::Ok, "has every change to the catalogue"),
            _ => Finding::new(
                "index",
                State::Warning,
                format_args!("is {lag} changes behind; a running server catches up by itself"),
            ),
        });
        let workers = match workers {
            0 => Finding::new(
                "workers",
                State::Warning,
                "none is running; start iwant-server without --no-worker, or iwant-worker",
            ),
            _ => Finding::new("workers", State::Ok, format_args!("{workers} running")),
        };
        let queue = |(subject, due)| match Duration::from_secs(self.waited(due).as_secs()) {
            waited if waited < OVERDUE => Finding::new(subject, State::Ok, "nothing is overdue"),
            waited => {
                let waited = humantime::format_duration(waited);
                Finding::new(
                    subject,
                    State::Failed,
                    format_args!(
                        "the oldest has been due for {waited}; start a worker, or one more"
                    ),
                )
            }
        };
        let queues =
            [("watch checks", check), ("webhooks", delivery), ("mail queue", mail)].map(queue);
        Ok(index.into_iter().chain([self.model.finding().await?, workers]).chain(queues).collect())
    }

    async fn look(&self) -> Result<(Backlog, Option<u64>)> {
        let Some(store) = &self.store else { return Ok(Default::default()) };
        let head = self.changes.position().await?.head;
        let index_lag = (self.index_position)().map(|position| head.saturating_sub(position));
        Ok((store.backlog(self.clock.now()).await?, index_lag))
    }

    fn waited(&self, due: Option<Timestamp>) -> Duration {
        due.map_or(Duration::ZERO, |due| self.clock.now().since(due))
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Monitor").finish_non_exhaustive()
    }
}
