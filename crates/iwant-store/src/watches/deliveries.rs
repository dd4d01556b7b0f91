use async_trait::async_trait;
use iwant_core::Timestamp;
use iwant_core::watch::{Attempt, Event};

use super::Number;
use crate::Result;

/// A worker's hold on the events that it is sending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lease {
    /// A random number that tells this hold from any other.
    pub token: i64,
    /// When the events become due again, unless a result is recorded.
    pub until: Timestamp,
}

/// The events of one agent for one host. They wait for no other queue's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Queue {
    /// The [host](super::IncomingWatch::host) of their watches.
    pub host: String,
    /// The agent that owns those.
    pub agent: String,
}

/// An event that a worker is to send.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delivery {
    /// The event.
    pub event: Number,
    /// Where it waited.
    pub queue: Queue,
    /// The receiver.
    pub url: String,
    /// The watch's present secret, sealed.
    pub secret: Vec<u8>,
    /// The JSON to send.
    pub body: String,
    /// Failed attempts since it was last made due by its watch or its owner.
    pub failures: u32,
    /// The attempts on record.
    pub attempts: Vec<Attempt>,
    /// Whether it is a test event.
    pub is_test: bool,
}

/// What is to become of a claimed event.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The receiver took it.
    Delivered,
    /// It failed, and is due again then.
    RetryAt(Timestamp),
    /// It failed for the last time. Its watch is paused with this notice, and it is kept for
    /// when the watch is resumed.
    Pause(Box<Event>),
    /// It failed, and is not tried again.
    Abandoned,
    /// It was not tried, and is due again at once.
    Untried,
}

/// What came of a [`Delivery`].
#[derive(Clone, Debug, PartialEq)]
pub struct DeliveryResult {
    /// The event.
    pub event: Number,
    /// The token of the lease under which it was claimed.
    pub token: i64,
    /// The attempts to keep on record.
    pub attempts: Vec<Attempt>,
    /// What is to become of it.
    pub verdict: Verdict,
}

/// The outbox of webhooks.
#[async_trait]
pub trait DeliveryStore: Send + Sync {
    /// The queues that have an event due, longest due first. The cost does not grow with the
    /// backlog of any.
    async fn due_queues(&self, now: Timestamp) -> Result<Vec<Queue>>;

    /// Leases up to the given number of each queue's due events, longest due first.
    async fn claim_deliveries(
        &self,
        queues: &[(Queue, usize)],
        lease: Lease,
        now: Timestamp,
    ) -> Result<Vec<Delivery>>;

    /// Records results, but none whose event has been claimed again or cancelled since.
    async fn record_deliveries(&self, results: &[DeliveryResult], now: Timestamp) -> Result<()>;

    /// Removes a bounded batch of events older than `before`, but none that a watch may still
    /// send. Returns how many went.
    async fn purge_events(&self, before: Timestamp) -> Result<u64>;
}
