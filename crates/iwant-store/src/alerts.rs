//! Alerts: watches whose matches are mailed to a person.
//!
//! An alert is a reader of its watch's events. It remembers the last one that it has dealt with,
//! and moves on only together with the mail that tells of them. The alerts of one address share a
//! handle and a pace, and are mailed as one.

use std::time::Duration;

use async_trait::async_trait;
use iwant_core::watch::{Event, Watch};
use iwant_core::{Timestamp, WatchId};

use crate::people::{Digest, MailRecord};
use crate::watches::{IncomingWatch, Number};
use crate::{Owner, Result};

/// The kind of the mail that alerts cause.
pub const ALERT_MAIL: &str = "alert";

/// Whom an alert is for, and how often they hear.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subscriber {
    /// A random id, by which links name all the alerts of the address.
    pub handle: String,
    /// The address, as its mail is queued.
    pub recipient: Digest,
    /// The address in all its spellings.
    pub person: Digest,
    /// The address itself, and whatever else is the person's.
    pub sealed: Vec<u8>,
    /// The least time between two mails.
    pub pace: Duration,
}

/// A watch, and the person who is mailed its matches.
#[derive(Clone, Debug, PartialEq)]
pub struct Alert {
    /// The watch.
    pub watch: Watch,
    /// The person.
    pub subscriber: Subscriber,
    /// The person has stopped its mail. Its news is kept.
    pub is_paused: bool,
    /// The watch's events up to this one have been dealt with.
    pub through: Number,
}

/// The watch of a new alert.
#[derive(Clone, Copy, Debug)]
pub enum Watched<'a> {
    /// One that an agent made. It outlives its alert.
    Existing(WatchId),
    /// One that is stored with the alert, and is deleted with it.
    New(&'a Owner, &'a IncomingWatch),
}

/// What came of a request for an alert.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Added {
    /// It is stored.
    Done,
    /// The watch has an alert already, has ended, or is gone.
    Unavailable,
    /// The person has as many alerts as they may.
    OverLimit,
}

/// Some alerts.
#[derive(Clone, Copy, Debug)]
pub enum AlertFilter<'a> {
    /// Those with this [handle](Subscriber::handle).
    Handle(&'a str),
    /// Those of this [person](Subscriber::person).
    Person(&'a Digest),
    /// Those of these watches.
    Watches(&'a [WatchId]),
}

/// What a person does with their alerts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlertChange {
    /// Stops their mail.
    Pause,
    /// Lets it go on, with what was found meanwhile.
    Resume,
    /// Deletes them, each with its watch's Want and all that belongs to that.
    Delete,
}

/// The events that the due alerts of one address have dealt with, and the mail about them.
#[derive(Clone, Debug)]
pub struct Mailing<'a> {
    /// Each alert as it was read, and its new [`through`](Alert::through).
    pub alerts: Vec<(&'a Alert, Number)>,
    /// Without one, the address need not wait for its next.
    pub mail: Option<MailRecord>,
}

/// Keeps alerts. It shares its data with the stores of watches and of mail:
///
/// - An event that an alert has yet to deal with is not purged.
/// - An address that a [mail found dead](crate::people::MailOutcome::GivenUp) has its alerts paused.
/// - Deleting a Want deletes its alert.
#[async_trait]
pub trait AlertStore: Send + Sync {
    /// A watch, whoever owns it.
    async fn any_watch(&self, id: WatchId, now: Timestamp) -> Result<Option<Watch>>;

    /// Stores an alert for the events that come after it, unless the person has `limit` whose
    /// watches have not ended. If its recipient has others, it takes over their handle and the time
    /// of their last mail, and they take over its pace.
    async fn add_alert(
        &self,
        watched: Watched<'_>,
        subscriber: &Subscriber,
        limit: u32,
        now: Timestamp,
    ) -> Result<Added>;

    /// Some alerts, that of the newest watch first.
    async fn alerts(&self, filter: AlertFilter<'_>, now: Timestamp) -> Result<Vec<Alert>>;

    /// Changes one of a handle's alerts, or all. Once none is left that is not paused, their unsent
    /// mail is deleted too. Returns how many alerts it found.
    async fn change_alerts(
        &self,
        handle: &str,
        only: Option<WatchId>,
        change: AlertChange,
    ) -> Result<u64>;

    /// Sets the pace of a handle's alerts. It counts from their last mail.
    async fn set_alert_pace(&self, handle: &str, pace: Duration) -> Result<()>;

    /// The alerts that have news to mail, by handle: of up to `limit` handles, longest due first.
    ///
    /// A handle is not due sooner than its pace allows, nor while its last mail waits to leave. An
    /// alert is not due while it or its watch is paused, nor after its watch was cancelled or
    /// fulfilled.
    async fn due_alerts(&self, limit: usize, now: Timestamp) -> Result<Vec<Vec<Alert>>>;

    /// The newest `limit` of a watch's events with a number above `after`, oldest first.
    async fn latest_events(
        &self,
        watch: WatchId,
        after: Number,
        limit: usize,
    ) -> Result<Vec<(Number, Event)>>;

    /// Moves the alerts on and queues the mail, unless one of them has moved or is no longer due.
    /// Returns whether it did.
    async fn record_mailing(&self, mailing: &Mailing<'_>, now: Timestamp) -> Result<bool>;

    /// Removes a bounded batch of alerts whose watch has ended, but none that has a last mail to
    /// come. Returns how many went.
    async fn purge_alerts(&self, now: Timestamp) -> Result<u64>;
}
