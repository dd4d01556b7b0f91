//! The open connections. When there is no room for another, the one that has waited longest for a
//! request makes way, so idle clients cannot keep out others.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

/// For a handshake, for a request's head, and for a client to take any of a reply.
pub(crate) const PATIENCE: Duration = Duration::from_secs(15);
/// A load balancer answers 502 if we close first. Most keep a connection for 60 s, and Google's
/// for 600.
const IDLE: Duration = Duration::from_secs(620);
/// A connection that is younger than this may have a request on its way.
const GRACE: Duration = Duration::from_millis(100);

pub(crate) struct Connections {
    most: u32,
    places: Arc<Semaphore>,
    open: Mutex<HashMap<u64, Arc<Activity>>>,
    closing: CancellationToken,
}

/// What a connection is doing.
pub(crate) struct Activity {
    phase: Mutex<Phase>,
    dismissal: CancellationToken,
}

#[derive(Clone, Copy)]
enum Phase {
    Idle(Instant),
    ReadingHead(Instant),
    Answering,
}

/// The right to keep a connection open.
pub(crate) struct Place {
    pub(crate) activity: Arc<Activity>,
    number: u64,
    connections: Arc<Connections>,
    _permit: OwnedSemaphorePermit,
}

impl Connections {
    /// Cancelling `closing` dismisses them all.
    pub(crate) fn new(most: u32, closing: CancellationToken) -> Arc<Self> {
        let places = Arc::new(Semaphore::new(most as usize));
        Arc::new(Self { most, places, open: Mutex::default(), closing })
    }

    /// Waits for a place. No two connections may have the same number.
    pub(crate) async fn admit(self: &Arc<Self>, number: u64) -> Place {
        let permit = loop {
            if self.places.available_permits() == 0 {
                self.dismiss_longest_waiting();
            }
            if let Ok(Ok(permit)) = timeout(GRACE, Arc::clone(&self.places).acquire_owned()).await {
                break permit;
            }
        };
        let (phase, dismissal) = (Phase::Idle(Instant::now()).into(), self.closing.child_token());
        let activity = Arc::new(Activity { phase, dismissal });
        lock(&self.open).insert(number, Arc::clone(&activity));
        Place { activity, number, connections: Arc::clone(self), _permit: permit }
    }

    pub(crate) async fn all_closed(&self) {
        self.places.acquire_many(self.most).await.ok();
    }

    fn dismiss_longest_waiting(&self) {
        let open = lock(&self.open);
        let waiting = open.values().filter_map(|activity| match *lock(&activity.phase) {
            Phase::Idle(since) | Phase::ReadingHead(since) => Some((since, activity)),
            Phase::Answering => None,
        });
        let waiting = waiting.filter(|(_, activity)| !activity.dismissal.is_cancelled());
        if let Some((since, activity)) = waiting.min_by_key(|(since, _)| *since)
            && since.elapsed() >= GRACE
        {
            activity.dismissal.cancel();
        }
    }
}

impl Activity {
    pub(crate) fn bytes_arrived(&self) {
        let mut phase = lock(&self.phase);
        if let Phase::Idle(_) = *phase {
            *phase = Phase::ReadingHead(Instant::now());
        }
    }

    pub(crate) fn is_reading_head(&self) -> bool {
        matches!(*lock(&self.phase), Phase::ReadingHead(_))
    }

    pub(crate) async fn answering<T>(self: Arc<Self>, answer: impl Future<Output = T>) -> T {
        *lock(&self.phase) = Phase::Answering;
        let answer = answer.await;
        *lock(&self.phase) = Phase::Idle(Instant::now());
        answer
    }

    /// Completes when the connection should take no further request.
    pub(crate) async fn dismissed(&self) {
        self.dismissal.run_until_cancelled(self.overstayed()).await;
    }

    async fn overstayed(&self) {
        loop {
            let now = Instant::now();
            let deadline = match *lock(&self.phase) {
                Phase::Idle(since) => since + IDLE,
                Phase::ReadingHead(since) => since + PATIENCE,
                Phase::Answering => now + PATIENCE,
            };
            if deadline <= now {
                return;
            }
            sleep_until(deadline.min(now + PATIENCE)).await;
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        lock(&self.connections.open).remove(&self.number);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
