//! Sending the outbox (§16.3, §16.4).
//!
//! Each host has a lane with its own cap, so a slow receiver holds up only itself. Events are
//! claimed and recorded in batches: a lane holds more events than it sends at once for as long as
//! its host answers quickly, and gives back any that it cannot start within a second.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use iwant_core::watch::{Attempt, Event, EventType};
use iwant_core::{Error, Result, Timestamp};
use iwant_store::watches::{Delivery, DeliveryResult, Lease, Verdict};
use iwant_webhook::{Request, retry_delay};
use tokio::sync::{Mutex, Semaphore};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout, timeout_at};

use super::{SECRET_PURPOSE, Watches};
use crate::jobs::{Job, Progress};

/// How long a claimed event may wait for its turn. It bounds how stale its secret can be.
const PATIENCE: Duration = Duration::from_secs(1);
/// Covers that wait, the attempt's five seconds, and a slow store before and after.
const LEASE: Duration = Duration::from_secs(15);
/// How long results are gathered for one transaction, at most.
const GATHERING: Duration = Duration::from_millis(100);
/// An answer within this time lets its lane hold one more event.
const QUICK: Duration = Duration::from_millis(200);
const LARGEST_WINDOW: usize = 1024;
/// Sends to all hosts together, well within the usual limit of 1,024 open files.
const MOST_SENDS: usize = 512;
/// With half of those in use or this many events held, a lane gets only `CROWDED_WINDOW`, so that
/// there is room left for hosts that are yet to come.
const CROWDED_EVENTS: usize = 2048;
const CROWDED_WINDOW: usize = 2;
const ATTEMPTS_KEPT: usize = 20;

/// The job that sends webhooks.
pub(super) struct Courier {
    watches: Arc<Watches>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    lanes: HashMap<String, Lane>,
    sending: JoinSet<Sent>,
    /// They stay here until the store has taken them.
    results: Vec<DeliveryResult>,
}

struct Lane {
    /// A permit for each send at a time. Every event in the lane holds a clone.
    turns: Arc<Semaphore>,
    /// How many events it may hold.
    window: usize,
}

impl Lane {
    fn held(&self) -> usize {
        Arc::strong_count(&self.turns) - 1
    }
}

struct Sent {
    host: String,
    was_quick: bool,
    result: DeliveryResult,
}

impl State {
    /// How many events to claim for each of the hosts.
    fn plan(&mut self, hosts: Vec<String>, cap: usize) -> Vec<(String, usize)> {
        let mut events = self.sending.len();
        let mut sends: usize = self.lanes.values().map(|lane| lane.held().min(cap)).sum();
        let mut plan = Vec::new();
        for host in hosts {
            if sends >= MOST_SENDS {
                break;
            }
            let new = || Lane { turns: Arc::new(Semaphore::new(cap)), window: cap };
            let lane = self.lanes.entry(host.clone()).or_insert_with(new);
            let is_crowded = sends >= MOST_SENDS / 2 || events >= CROWDED_EVENTS;
            let (held, window) =
                (lane.held(), if is_crowded { CROWDED_WINDOW } else { lane.window });
            if held < window {
                events += window - held;
                sends += window.min(cap) - held.min(cap);
                plan.push((host, window - held));
            }
        }
        plan
    }

    /// Takes the results that are ready, after waiting for all but `leave` sends until `deadline`.
    async fn gather(&mut self, leave: usize, deadline: Instant, cap: usize) {
        loop {
            let mut next = self.sending.try_join_next();
            if next.is_none() && self.sending.len() > leave {
                next = timeout_at(deadline, self.sending.join_next()).await.unwrap_or_default();
            }
            match next {
                Some(Ok(Sent { host, was_quick, result })) => {
                    if let Some(lane) = self.lanes.get_mut(&host) {
                        lane.window =
                            if was_quick { (lane.window + 1).min(LARGEST_WINDOW) } else { 0 }
                                .max(cap);
                    }
                    self.results.push(result);
                }
                Some(Err(panic)) => {
                    tracing::error!(%panic, "a delivery failed, and is due when its lease ends")
                }
                None => return,
            }
        }
    }
}

impl Courier {
    pub(super) fn new(watches: Arc<Watches>) -> Self {
        Self { watches, state: Mutex::default() }
    }

    async fn claim(&self, state: &mut State) -> Result<()> {
        let Watches { store, context, policy, .. } = &*self.watches;
        let hosts = store.due_hosts(context.now()).await?;
        state.lanes.retain(|host, lane| lane.held() > 0 || hosts.contains(host));
        let plan = state.plan(hosts, policy.sends_per_host);
        if plan.is_empty() {
            return Ok(());
        }
        let now = context.now();
        let lease = Lease { token: i64::from_le_bytes(context.random.bytes()), until: now + LEASE };
        for delivery in store.claim_deliveries(&plan, lease, now).await? {
            if let Some(lane) = state.lanes.get(&delivery.host) {
                state.sending.spawn(self.watches.clone().deliver(
                    delivery,
                    lease,
                    lane.turns.clone(),
                ));
            }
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
        state
            .gather(busy / 2, Instant::now() + GATHERING, self.watches.policy.sends_per_host)
            .await;
        self.record(state).await?;
        Ok(Progress::of(busy as u64))
    }

    async fn finish(&self) -> Result<()> {
        let state = &mut *self.state.lock().await;
        state.gather(0, Instant::now() + LEASE, self.watches.policy.sends_per_host).await;
        self.record(state).await
    }
}

impl Watches {
    async fn deliver(
        self: Arc<Self>,
        mut delivery: Delivery,
        lease: Lease,
        turns: Arc<Semaphore>,
    ) -> Sent {
        let turn = timeout(PATIENCE, turns.acquire()).await;
        let (at, began) = (self.context.now(), Instant::now());
        // A claim that took the store long may have used up the lease.
        let is_covered = at + iwant_webhook::TIMEOUT < lease.until;
        let (verdict, was_quick) = if turn.is_ok() && is_covered {
            let answer = self.send(&delivery, at).await;
            let attempt = Attempt::new(at, began.elapsed(), answer);
            let verdict = self.judge(&delivery, &attempt);
            delivery.attempts.push(attempt);
            (verdict, began.elapsed() < QUICK)
        } else {
            (Verdict::Untried, false)
        };
        let Delivery { event, host, mut attempts, .. } = delivery;
        attempts.drain(..attempts.len().saturating_sub(ATTEMPTS_KEPT));
        Sent {
            host,
            was_quick,
            result: DeliveryResult { event, token: lease.token, attempts, verdict },
        }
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
