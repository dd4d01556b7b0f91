//! The outbox of events for an embedder's own code.

use async_trait::async_trait;
use iwant_core::watch::Event;
use iwant_core::{Timestamp, Want};

use crate::interests::InterestRecord;
use crate::{Owner, Result};

/// What a hook is told of, as it is stored now.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Subject {
    /// A check of a watch recorded this event of matches.
    WatchMatched(Owner, Event),
    /// This Want was stored without a match that [meets demand](crate::reports::meets_demand).
    WantUnmet(Owner, Box<Want>),
    /// This interest reached a final status.
    InterestEnded(InterestRecord),
}

/// An event that one process holds for a time.
#[derive(Clone, Debug, PartialEq)]
pub struct LeasedEvent {
    /// The id of its subject.
    pub id: String,
    /// Which attempt this is, from 1. It tells this lease from a later one.
    pub attempt: u32,
    /// What happened.
    pub subject: Subject,
}

/// Keeps the events that hooks have yet to take.
///
/// The write that makes a [`Subject`] also queues it for each registered hook, atomically, in
/// whichever process it happens. An event is no copy: deleting its subject deletes it.
#[async_trait]
pub trait HookStore: Send + Sync {
    /// Queues events for this hook from now on, and notes that it is in use.
    async fn register_hook(&self, hook: &str, now: Timestamp) -> Result<()>;

    /// Leases up to `limit` of a hook's due events, longest due first. It writes nothing when
    /// there are none.
    async fn lease_events(
        &self,
        hook: &str,
        now: Timestamp,
        until: Timestamp,
        limit: usize,
    ) -> Result<Vec<LeasedEvent>>;

    /// Removes an event that the hook has taken.
    async fn finish_event(&self, hook: &str, event: &LeasedEvent) -> Result<()>;

    /// Makes an event due again at `until`, unless a later attempt has begun.
    async fn delay_event(&self, hook: &str, event: &LeasedEvent, until: Timestamp) -> Result<()>;

    /// Removes the hooks that were last registered before `before`, with their events. Returns how
    /// many went, and writes nothing when there are none.
    async fn purge_hooks(&self, before: Timestamp) -> Result<u64>;
}
