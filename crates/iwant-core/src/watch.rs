//! Standing Wants (§16), which we call watches, and the events that they give rise to.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::kinds::words;
use crate::wire::is_false;
use crate::{Demand, EventId, Match, Timestamp, Want, WantId, WatchId, Withdrawn};

words! {
    /// How a watch's matches reach its agent, or the person that it acts for.
    #[non_exhaustive]
    Transport {
        /// They are posted to a URL.
        Webhook = "webhook",
        /// The agent reads the watch's events.
        Poll = "x_iwant_poll",
        /// They are mailed to a person, who gives their address on the server's own page.
        Email = "email",
    }
}

words! {
    /// Whether a person is mailed a watch's matches.
    #[non_exhaustive]
    EmailStatus {
        /// Nobody has confirmed at the watch's link.
        AwaitingConfirmation = "awaiting_confirmation",
        /// They are.
        Confirmed = "confirmed",
        /// They have stopped the mail, or it cannot reach them. Only they can resume it.
        Stopped = "stopped",
    }
}

words! {
    /// Whether a watch is being checked, and if not, why.
    #[derive(Default)]
    #[non_exhaustive]
    WatchStatus {
        /// It is being checked.
        #[default]
        Active = "active",
        /// Matches are kept until it is resumed.
        Paused = "paused",
        /// Its agent ended it, or the agent's key was revoked.
        Cancelled = "cancelled",
        /// A purchase was reported for its Want.
        Fulfilled = "fulfilled",
        /// Its Want's time ran out.
        Expired = "expired",
    }
}

words! {
    /// What an event tells. Only matches are sent to a webhook.
    #[non_exhaustive]
    EventType {
        /// New or materially changed matches.
        Matches = "want.matches",
        /// The watch was paused.
        Paused = "x_iwant.watch_paused",
        /// The watch was cancelled, or its Want expired or was fulfilled.
        Ended = "x_iwant.watch_ended",
    }
}

words! {
    /// Where an event stands with the watch's webhook.
    #[non_exhaustive]
    DeliveryStatus {
        /// It waits for an attempt, or for its watch to be resumed.
        Pending = "pending",
        /// The receiver took it.
        Delivered = "delivered",
        /// Every attempt failed. Resuming the watch sends it again.
        Failed = "failed",
        /// The watch ended first.
        Cancelled = "cancelled",
    }
}

/// Which matches are announced, how often, and where.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Notify {
    /// By webhook, by polling, or by e-mail.
    pub transport: Transport,
    /// The webhook's https URL.
    pub url: Option<String>,
    /// The least score that is announced.
    pub min_score: f64,
    /// The least time between two checks.
    pub check_interval_seconds: u32,
}

impl Notify {
    /// The shortest interval that the protocol allows.
    pub const MIN_INTERVAL_SECONDS: u32 = 300;

    /// The protocol's defaults, for a watch that is polled.
    pub fn poll() -> Self {
        Self { transport: Transport::Poll, url: None, min_score: 0.5, check_interval_seconds: 3600 }
    }

    /// The protocol's defaults, for a webhook.
    pub fn webhook(url: impl Into<String>) -> Self {
        Self { transport: Transport::Webhook, url: Some(url.into()), ..Self::poll() }
    }

    /// The protocol's defaults, for a watch whose matches are mailed to a person.
    pub fn email() -> Self {
        Self { transport: Transport::Email, ..Self::poll() }
    }

    /// The least time between two checks.
    pub fn interval(&self) -> Duration {
        Duration::from_secs(self.check_interval_seconds.into())
    }
}

/// A request for a watch, in the form of §16.1.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NewWatch {
    /// What to watch for.
    pub want: Demand,
    /// How to be told.
    pub notify: Notify,
    /// When the watch ends, if not after the server's usual time.
    pub expires_at: Option<Timestamp>,
    /// Makes the request safe to repeat.
    pub client_token: Option<String>,
}

impl NewWatch {
    /// A request without an expiry or a token.
    pub fn new(want: Demand, notify: Notify) -> Self {
        Self { want, notify, expires_at: None, client_token: None }
    }
}

/// A Want that is matched again and again (§16.1).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Watch {
    /// The watch's id.
    pub id: WatchId,
    /// What it watches for. Report outcomes under this Want's id.
    pub want: Want,
    /// How its agent is told.
    pub notify: Notify,
    /// Whether it is being checked.
    pub active: bool,
    /// When it was created.
    pub created_at: Timestamp,
    /// When it was last checked. Null before the first check.
    pub last_checked_at: Option<Timestamp>,
    /// Why it is not active, if it is not.
    #[serde(rename = "x_iwant_status", default)]
    pub status: WatchStatus,
    /// What paused it.
    #[serde(rename = "x_iwant_pause_reason", skip_serializing_if = "Option::is_none")]
    pub pause_reason: Option<String>,
    /// With the transport email, until the watch ends: whether the person is being mailed.
    #[serde(rename = "x_iwant_email_status", skip_serializing_if = "Option::is_none")]
    pub email_status: Option<EmailStatus>,
}

impl Watch {
    /// An active watch, made together with its Want.
    pub fn new(id: WatchId, want: Want, notify: Notify) -> Self {
        Self {
            id,
            created_at: want.created_at,
            want,
            notify,
            active: true,
            last_checked_at: None,
            status: WatchStatus::Active,
            pause_reason: None,
            email_status: None,
        }
    }
}

/// The answer to a request for a watch.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CreatedWatch {
    /// The watch.
    pub watch: Watch,
    /// Signs its webhooks. It is shown this once, and not when a client_token is repeated.
    pub webhook_secret: Option<String>,
    /// With the transport email: the page at which the person turns the mail on. Give it to them.
    #[serde(rename = "x_iwant_confirm_url")]
    pub confirm_url: Option<String>,
    /// What was not applied as sent.
    #[serde(rename = "x_iwant_notes", default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl CreatedWatch {
    /// An answer with these parts.
    pub fn new(watch: Watch, webhook_secret: Option<String>, notes: Vec<String>) -> Self {
        Self { watch, webhook_secret, confirm_url: None, notes }
    }
}

/// One page of watches, newest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WatchPage {
    /// The watches.
    pub watches: Vec<Watch>,
    /// The length of watches.
    pub count: usize,
    /// Send it as cursor for the next page. Null on the last page.
    pub next_cursor: Option<String>,
}

impl WatchPage {
    /// A page of these watches.
    pub fn new(watches: Vec<Watch>, next_cursor: Option<String>) -> Self {
        Self { count: watches.len(), watches, next_cursor }
    }
}

/// Something that happened to a watch: the body of a webhook (§16.2).
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Event {
    /// What it tells.
    #[serde(rename = "type")]
    pub kind: EventType,
    /// The same on every attempt. Act on each id once.
    pub event_id: EventId,
    /// The watch.
    pub standing_want_id: WatchId,
    /// The watch's Want.
    pub want_id: WantId,
    /// The Want's title.
    pub query: String,
    /// The length of matches.
    pub new_match_count: usize,
    /// At most 50, best first.
    pub matches: Vec<Match>,
    /// When it happened.
    pub generated_at: Timestamp,
    /// Why the watch was paused, or how it ended.
    #[serde(rename = "x_iwant_reason")]
    pub reason: Option<String>,
    /// It was asked for as a test, and has no matches.
    #[serde(rename = "x_iwant_test", default, skip_serializing_if = "is_false")]
    pub is_test: bool,
    /// Matches whose content the server may no longer keep.
    #[serde(rename = "x_iwant_withdrawn", default, skip_serializing_if = "Vec::is_empty")]
    pub withdrawn: Vec<Withdrawn>,
}

impl Event {
    /// An event of a watch, as yet without matches.
    pub fn new(kind: EventType, id: EventId, watch: &Watch, now: Timestamp) -> Self {
        Self {
            kind,
            event_id: id,
            standing_want_id: watch.id,
            want_id: watch.want.id,
            query: watch.want.title().to_owned(),
            new_match_count: 0,
            matches: Vec::new(),
            generated_at: now,
            reason: None,
            is_test: false,
            withdrawn: Vec::new(),
        }
    }

    /// Sets the matches and their count.
    #[must_use]
    pub fn with_matches(self, matches: Vec<Match>) -> Self {
        Self { new_match_count: matches.len(), matches, ..self }
    }
}

/// One try at sending an event.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Attempt {
    /// When it was signed and sent.
    pub at: Timestamp,
    /// How long it took.
    pub duration_ms: u64,
    /// The HTTP status of the answer.
    pub status: Option<u16>,
    /// Why no answer came.
    pub error: Option<String>,
}

impl Attempt {
    /// An attempt that got a status, or did not for a reason.
    pub fn new(at: Timestamp, duration: Duration, answer: Result<u16, String>) -> Self {
        let duration_ms = duration.as_millis().try_into().unwrap_or(u64::MAX);
        Self { at, duration_ms, status: answer.as_ref().ok().copied(), error: answer.err() }
    }

    /// Whether the receiver took the event.
    pub fn succeeded(&self) -> bool {
        matches!(self.status, Some(200..300))
    }
}

/// An event, and what became of sending it.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EventRecord {
    /// The event's id.
    pub event_id: EventId,
    /// What the webhook is sent.
    pub body: Event,
    /// The latest attempts, oldest first.
    pub attempts: Vec<Attempt>,
    /// Absent for an event that is not sent anywhere.
    pub delivery: Option<DeliveryStatus>,
    /// When it is tried next.
    pub next_attempt_at: Option<Timestamp>,
    /// The X-IWant-User whose watch it is.
    pub user: Option<String>,
}

impl EventRecord {
    /// An event that has not been sent.
    pub fn new(body: Event) -> Self {
        let (delivery, next_attempt_at, user) = (None, None, None);
        Self {
            event_id: body.event_id,
            body,
            attempts: Vec::new(),
            delivery,
            next_attempt_at,
            user,
        }
    }
}

/// One page of events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EventPage {
    /// A watch's events come newest first, and those of the feed oldest first.
    pub events: Vec<EventRecord>,
    /// Send it as cursor to read on. The feed always has one, since more may happen.
    pub next_cursor: Option<String>,
    /// Whether a further page is ready now.
    #[serde(default)]
    pub has_more: bool,
}

impl EventPage {
    /// A page of these events.
    pub fn new(events: Vec<EventRecord>, next_cursor: Option<String>, has_more: bool) -> Self {
        Self { events, next_cursor, has_more }
    }
}
