//! Alerts by e-mail: a watch's matches, for a person whose assistant can neither be called nor poll.
//!
//! The watch works as any other. A person proves an address and turns the alert on (`signup`). From
//! then on the watch's events are gathered into mail (`digest`), whose links lead to the pages that
//! stop and delete it (`manage`). Codes, links and the outbox are those of [`people`](crate::people).

mod digest;
mod manage;
mod records;
mod signup;
mod view;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use iwant_core::watch::{Watch, WatchStatus};
use iwant_core::{Match, Result};
use iwant_mail::EmailAddress;
use iwant_store::alerts::{Alert, AlertFilter, AlertStore};

use self::manage::{ManagePage, MatchesPage, OwnAlertsPage, StopPage};
pub use self::records::AlertRecords;
use self::signup::{CheaperPage, ConfirmPage};
use crate::jobs::Job;
use crate::people::{AddressProof, Flow, Link, Notice, Secrets};
use crate::watches::Watches;
use crate::watches::by_mail::{CONFIRM, link_id};

/// The path of the page at which anyone finds the alerts of an address that they can prove.
pub const OWN_ALERTS_PAGE: &str = "alerts/mine";
/// The alerts that one person may have.
const MOST_ALERTS: u32 = 50;
/// A mail or a page is made of at most this many of a watch's latest events.
const MOST_EVENTS: usize = 200;

const fn link(name: &'static str) -> Link<'static> {
    Link { name, ..CONFIRM }
}

/// Where a person without an agent starts to follow an offer. It is on the offer's page.
pub(crate) const CHEAPER: Link = link("cheaper");
/// Where they see, pause and delete all their alerts.
const MANAGE: Link = link("manage");
/// Where they stop all of them.
const STOP: Link = link("stop");
/// Where they see more of what one has found than a mail holds.
const MATCHES: Link = link("matches");

/// How often a person hears at most, under the name that forms and templates have for it.
const PACES: [(&str, Duration); 3] = [
    ("hourly", Duration::from_hours(1)),
    ("daily", USUAL_PACE),
    ("weekly", Duration::from_hours(7 * 24)),
];
const USUAL_PACE: Duration = Duration::from_hours(24);

fn pace_named(name: &str) -> Option<Duration> {
    PACES.into_iter().find_map(|(own, pace)| (own == name).then_some(pace))
}

fn name_of(pace: Duration) -> Option<&'static str> {
    PACES.into_iter().find_map(|(name, own)| (own == pace).then_some(name))
}

fn is_running(watch: &Watch) -> bool {
    matches!(watch.status, WatchStatus::Active | WatchStatus::Paused)
}

/// The pages and the mail of alerts.
pub struct Alerts {
    secrets: Secrets,
    proof: AddressProof,
    store: Arc<dyn AlertStore>,
    watches: Arc<Watches>,
}

impl Alerts {
    /// Alerts on these watches.
    pub fn new(watches: Arc<Watches>, store: Arc<dyn AlertStore>, proof: AddressProof) -> Self {
        Self { secrets: Secrets::new(watches.context.clone()), proof, store, watches }
    }

    /// The pages behind a mail's links, which must work for as long as anybody has an alert.
    pub fn pages_behind_mail(self: &Arc<Self>) -> [Arc<dyn Flow>; 3] {
        [
            Arc::new(ManagePage(self.clone())),
            Arc::new(StopPage(self.clone())),
            Arc::new(MatchesPage(self.clone())),
        ]
    }

    /// The pages that mail a code.
    pub fn pages_with_codes(self: &Arc<Self>) -> [Arc<dyn Flow>; 3] {
        [
            Arc::new(ConfirmPage(self.clone())),
            Arc::new(CheaperPage(self.clone())),
            Arc::new(OwnAlertsPage(self.clone())),
        ]
    }

    /// The job that turns events into mail.
    pub fn job(self: &Arc<Self>) -> Arc<dyn Job> {
        Arc::new(digest::Digests(self.clone()))
    }

    async fn alerts(&self, filter: AlertFilter<'_>) -> Result<Vec<Alert>> {
        Ok(self.store.alerts(filter, self.secrets.now()).await?)
    }

    /// The alerts that are mailed to exactly this address.
    async fn alerts_at(&self, email: &EmailAddress) -> Result<Vec<Alert>> {
        let mut alerts = self.alerts(AlertFilter::Person(&self.secrets.person(email))).await?;
        let mailbox = self.secrets.mailbox(email);
        alerts.retain(|alert| alert.subscriber.recipient == mailbox);
        Ok(alerts)
    }

    /// The watch that a link names, or why there is none.
    async fn linked(&self, link: Link<'_>, token: &str) -> Result<Result<Watch, Notice>> {
        let Some(id) = self.secrets.id_in(link.name, token).and_then(|id| id.parse().ok()) else {
            return Ok(Err(Notice::UnknownLink));
        };
        Ok(self.store.any_watch(id, self.secrets.now()).await?.ok_or(Notice::AlertDeleted))
    }

    /// What a watch has found that is still on offer.
    async fn found(&self, watch: &Watch) -> Result<Vec<Match>> {
        let events = self.store.latest_events(watch.id, 0, MOST_EVENTS).await?;
        self.watches.still_news(watch, events.into_iter().map(|(_, event)| event), None).await
    }
}

impl fmt::Debug for Alerts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Alerts").finish_non_exhaustive()
    }
}
