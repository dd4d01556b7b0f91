//! Telling an embedder's own code what has happened, from an outbox.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::{BoxFuture, join_all};
use iwant_core::{Error, Result, Timestamp, Want, watch};
use iwant_store::Owner;
use iwant_store::hooks::{HookStore, LeasedEvent, Subject};
use tokio::time::timeout;

use crate::Clock;
use crate::interests::{EndedInterest, Interests};
use crate::jobs::{Job, Progress, backoff};

const AT_ONCE: usize = 16;
const ATTEMPT_TIME: Duration = Duration::from_secs(30);
/// Longer than any attempt, so that no second process starts on an event that is being handled.
const LEASE: Duration = Duration::from_secs(60);
/// Well within the shortest retention of events, after which a hook counts as unused.
const RENEWAL: Duration = Duration::from_mins(10);

/// Something that has happened on the server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A watch found new matches.
    #[non_exhaustive]
    WatchMatched {
        /// Whose watch it is.
        owner: Owner,
        /// The matches, as its webhook would be sent them.
        event: watch::Event,
    },
    /// A Want was stored, and no match was of the kind that it asked for.
    #[non_exhaustive]
    WantUnmet {
        /// Whose Want it is.
        owner: Owner,
        /// The Want.
        want: Box<Want>,
    },
    /// An interest reached a final status.
    InterestEnded(EndedInterest),
}

impl Event {
    /// The same on every attempt. Act on each id once.
    pub fn id(&self) -> String {
        match self {
            Self::WatchMatched { event, .. } => event.event_id.to_string(),
            Self::WantUnmet { want, .. } => want.id.to_string(),
            Self::InterestEnded(interest) => interest.id.clone(),
        }
    }
}

/// Why a hook could not take an event. It is logged, and the event comes again.
pub type HookError = Box<dyn std::error::Error + Send + Sync>;

/// An embedder's function that takes events.
pub type Handler = dyn Fn(Event) -> BoxFuture<'static, Result<(), HookError>> + Send + Sync;

/// The job that hands one hook its events.
pub struct Hook {
    name: String,
    handler: Arc<Handler>,
    clock: Arc<dyn Clock>,
    store: Arc<dyn HookStore>,
    interests: Arc<Interests>,
    registered_at: Mutex<Timestamp>,
}

impl Hook {
    /// Has the store keep events for this hook from now on.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn register(
        name: String,
        handler: Arc<Handler>,
        clock: Arc<dyn Clock>,
        store: Arc<dyn HookStore>,
        interests: Arc<Interests>,
    ) -> Result<Self> {
        let now = clock.now();
        store.register_hook(&name, now).await?;
        Ok(Self { name, handler, clock, store, interests, registered_at: now.into() })
    }

    async fn stay_registered(&self, now: Timestamp) -> Result<()> {
        let registered_at = || self.registered_at.lock().unwrap_or_else(PoisonError::into_inner);
        if now.since(*registered_at()) >= RENEWAL {
            self.store.register_hook(&self.name, now).await?;
            *registered_at() = now;
        }
        Ok(())
    }

    async fn deliver(&self, leased: &LeasedEvent) -> Result<()> {
        let (hook, attempt) = (self.name.as_str(), leased.attempt);
        let Err(cause) = self.attempt(leased.subject.clone()).await else {
            return Ok(self.store.finish_event(hook, leased).await?);
        };
        tracing::warn!(hook, attempt, %cause, "a hook failed, and will get the event again");
        Ok(self.store.delay_event(hook, leased, self.clock.now() + backoff(attempt)).await?)
    }

    async fn attempt(&self, subject: Subject) -> Result<(), HookError> {
        let Some(event) = self.event_of(subject)? else { return Ok(()) };
        // In a task of its own, so that a panic fails this event alone.
        let handler = self.handler.clone();
        tokio::spawn(async move { timeout(ATTEMPT_TIME, handler(event)).await }).await??
    }

    /// There is none for a test.
    fn event_of(&self, subject: Subject) -> Result<Option<Event>> {
        Ok(match subject {
            Subject::WatchMatched(owner, event) => Some(Event::WatchMatched { owner, event }),
            Subject::WantUnmet(owner, want) => Some(Event::WantUnmet { owner, want }),
            Subject::InterestEnded(it) => self.interests.ending(&it)?.map(Event::InterestEnded),
            _ => return Err(Error::internal("an event is of an unknown kind")),
        })
    }
}

#[async_trait]
impl Job for Hook {
    fn name(&self) -> &'static str {
        "hook"
    }

    fn rest(&self) -> Duration {
        Duration::from_millis(500)
    }

    async fn step(&self) -> Result<Progress> {
        let now = self.clock.now();
        self.stay_registered(now).await?;
        let leased = self.store.lease_events(&self.name, now, now + LEASE, AT_ONCE).await?;
        let delivered = join_all(leased.iter().map(|event| self.deliver(event))).await;
        delivered.into_iter().collect::<Result<()>>()?;
        Ok(Progress::of(leased.len() as u64))
    }
}

impl fmt::Debug for Hook {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Hook").field(&self.name).finish()
    }
}
