//! Sending the outbox (§16.3, §16.4).
//!
//! Events are claimed and recorded in batches. One that does not get its turn within a second is
//! given back.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use iwant_core::watch::{Attempt, Event, EventType};
use iwant_core::{Error, Result, Timestamp};
use iwant_store::watches::{Delivery, DeliveryResult, Lease, Queue, Verdict};
use iwant_webhook::{Request, retry_delay};
use tokio::sync::{Mutex, Semaphore};
use tokio::task::{self, JoinSet};
use tokio::time::{Instant, timeout, timeout_at};

use super::lanes::Lanes;
use super::{SECRET_PURPOSE, Watches};
use crate::jobs::{Job, Progress};

/// How long a claimed event may wait for its turn. It bounds how stale its secret can be.
const PATIENCE: Duration = Duration::from_secs(1);
/// Covers that wait, the attempt's five seconds, and a slow store before and after.
const LEASE: Duration = Duration::from_secs(15);
/// How long results are gathered for one transaction, at most.
const GATHERING: Duration = Duration::from_millis(100);
const ATTEMPTS_KEPT: usize = 20;

/// The job that sends webhooks.
pub(super) struct Courier {
    watches: Arc<Watches>,
    state: Mutex<State>,
}

struct State {
    lanes: Lanes,
    /// Each gives its result, and how long its send took if it got its turn.
    sending: JoinSet<(DeliveryResult, Option<Duration>)>,
    queues: HashMap<task::Id, Queue>,
    /// They stay here until the store has taken them.
    results: Vec<DeliveryResult>,
}

impl State {
    /// Takes the results that are ready, after waiting for all but `leave` sends until `deadline`.
    async fn gather(&mut self, leave: usize, deadline: Instant) {
        loop {
            let mut next = self.sending.try_join_next_with_id();
            if next.is_none() && self.sending.len() > leave {
                let joined = timeout_at(deadline, self.sending.join_next_with_id());
                next = joined.await.unwrap_or_default();
            }
            let (task, took) = match next {
                Some(Ok((task, (result, took)))) => {
                    self.results.push(result);
                    (task, took)
                }
                Some(Err(panic)) => {
                    tracing::error!(%panic, "a delivery failed, and is due when its lease ends");
                    (panic.id(), None)
                }
                None => return,
            };
            if let Some(queue) = self.queues.remove(&task) {
                self.lanes.leave(&queue, took);
            }
        }
    }
}

impl Courier {
    pub(super) fn new(watches: Arc<Watches>) -> Self {
        let lanes = Lanes::new(watches.policy.sends_per_host);
        let state =
            State { lanes, sending: JoinSet::new(), queues: HashMap::new(), results: Vec::new() };
        Self { watches, state: state.into() }
    }

    async fn claim(&self, state: &mut State) -> Result<()> {
        let Watches { store, context, .. } = &*self.watches;
        let plan = state.lanes.plan(store.due_queues(context.now()).await?);
        if plan.is_empty() {
            return Ok(());
        }
        let now = context.now();
        let lease = Lease { token: i64::from_le_bytes(context.random.bytes()), until: now + LEASE };
        for delivery in store.claim_deliveries(&plan, lease, now).await? {
            let (queue, turns) = (delivery.queue.clone(), state.lanes.enter(&delivery.queue));
            let task = state.sending.spawn(self.watches.clone().deliver(delivery, lease, turns));
            state.queues.insert(task.id(), queue);
        }
        Ok(())
    }

    async fn record(&self, state: &mut State) -> Result<()> {
        if !state.results.is_empty() {
            self.watches
                .store
                .record_deliveries(&state.results, self.watches.context.now())
                .await?;
            state.results.clear();
        }
        Ok(())
    }
}

#[async_trait]
impl Job for Courier {
    fn name(&self) -> &'static str {
        "webhooks"
    }

    fn rest(&self) -> Duration {
        Duration::from_millis(250)
    }

    async fn step(&self) -> Result<Progress> {
        let state = &mut *self.state.lock().await;
        // Results from before a failure go first, or their events could be claimed again.
        self.record(state).await?;
        self.claim(state).await?;
        let busy = state.sending.len();
        state.gather(busy / 2, Instant::now() + GATHERING).await;
        self.record(state).await?;
        Ok(Progress::of(busy as u64))
    }

    async fn finish(&self) -> Result<()> {
        let state = &mut *self.state.lock().await;
        state.gather(0, Instant::now() + LEASE).await;
        self.record(state).await
    }
}

impl Watches {
    async fn deliver(
        self: Arc<Self>,
        mut delivery: Delivery,
        lease: Lease,
        turns: Arc<Semaphore>,
    ) -> (DeliveryResult, Option<Duration>) {
        let turn = timeout(PATIENCE, turns.acquire()).await;
        let (at, began) = (self.context.now(), Instant::now());
        // A claim that took the store long may have used up the lease.
        let is_covered = at + iwant_webhook::TIMEOUT < lease.until;
        let (verdict, took) = if turn.is_ok() && is_covered {
            let answer = self.send(&delivery, at).await;
            let attempt = Attempt::new(at, began.elapsed(), answer);
            let verdict = self.judge(&delivery, &attempt);
            delivery.attempts.push(attempt);
            (verdict, Some(began.elapsed()))
        } else {
            (Verdict::Untried, None)
        };
        let Delivery { event, mut attempts, .. } = delivery;
        attempts.drain(..attempts.len().saturating_sub(ATTEMPTS_KEPT));
        (DeliveryResult { event, token: lease.token, attempts, verdict }, took)
    }

    async fn send(&self, delivery: &Delivery, now: Timestamp) -> Result<u16, String> {
        let request = self.sign(delivery, now).map_err(|error| {
            tracing::error!(cause = error.detail(), "a delivery could not be signed");
            error.to_string()
        })?;
        self.transport.send(request).await.map_err(|failure| failure.to_string())
    }

    fn sign(&self, delivery: &Delivery, now: Timestamp) -> Result<Request> {
        let secret =
            String::from_utf8(self.context.vault.unseal(SECRET_PURPOSE, &delivery.secret)?);
        let (secret, url) =
            (secret.map_err(Error::internal)?, delivery.url.parse().map_err(Error::internal)?);
        let now = SystemTime::from(now);
        Ok(Request::signed(url, EventType::Matches.as_str(), delivery.body.clone(), &secret, now))
    }

    fn judge(&self, delivery: &Delivery, attempt: &Attempt) -> Verdict {
        if attempt.succeeded() {
            return Verdict::Delivered;
        }
        if delivery.is_test {
            return Verdict::Abandoned;
        }
        let failures = delivery.failures + 1;
        match retry_delay(failures, u32::from_le_bytes(self.context.random.bytes())) {
            Some(delay) => Verdict::RetryAt(self.context.now() + delay),
            None => self
                .pause_notice(delivery, failures, attempt)
                .map_or(Verdict::Abandoned, Verdict::Pause),
        }
    }

    fn pause_notice(
        &self,
        delivery: &Delivery,
        failures: u32,
        last: &Attempt,
    ) -> Option<Box<Event>> {
        let mut notice =
            serde_json::from_str::<Event>(&delivery.body).ok()?.with_matches(Vec::new());
        let answer = last
            .status
            .map(|status| format!("the answer was HTTP {status}"))
            .or(last.error.clone())?;
        notice.reason = Some(format!(
            "{failures} attempts to deliver event {} failed; at the last, {answer}. Mend the receiver, then resume the watch.",
            notice.event_id
        ));
        (notice.kind, notice.event_id, notice.generated_at) =
            (EventType::Paused, self.event_id(), self.context.now());
        notice.withdrawn.clear();
        Some(notice.into())
    }
}
