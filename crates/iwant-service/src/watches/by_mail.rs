//! What a watch needs to serve an [alert](crate::alerts).

use std::collections::BTreeMap;

use iwant_core::watch::{CreatedWatch, EmailStatus, Event, Notify, Transport, Watch, WatchStatus};
use iwant_core::{
    Amount, Currency, Demand, Error, Listing, ListingName, Match, Result, Timestamp, Want, WantId,
    WatchId, limits, text,
};
use iwant_match::catalogue::{Entry, Order, Rank};
use iwant_match::{Judge, parallel};
use iwant_store::alerts::AlertFilter;
use iwant_store::listings::{ListingKey, SourcedListing};
use iwant_store::watches::IncomingWatch;
use url::Url;

use super::Watches;
use super::novelty::News;
use crate::people::{Link, Secrets};
use crate::reports::thing_wanted;

/// Where a person turns on the alert of an agent's watch. The agent holds it.
pub(crate) const CONFIRM: Link = Link { section: "alerts", name: "start" };
/// Of the matches in some events, this many of the best are looked at again.
const LOOKED_AT: usize = 200;
const UNCONFIRMED: &str = "Give the person x_iwant_confirm_url, and never open or fill it in yourself. \
    Nothing is mailed until they confirm there, and you are not told their address.";
const REPLAYED: &str = "This client_token was used before, so this is the watch that it made.";

/// A price that a person has seen.
pub(crate) type Price = (Amount, Currency);

impl Watches {
    pub(super) fn notify_by_mail(&self) -> Result<Notify> {
        let problem = "this server sends no e-mail; use a webhook, or leave it out and poll";
        let notify = self.alerts.as_ref().map(|_| Notify::email());
        notify.ok_or_else(|| Error::invalid("notify.transport", problem))
    }

    /// Gives a watch by mail its link, in place of a secret that would sign nothing.
    pub(super) async fn with_link(&self, mut created: CreatedWatch) -> Result<CreatedWatch> {
        if created.watch.notify.transport != Transport::Email {
            return Ok(created);
        }
        if created.webhook_secret.take().is_none() {
            created.notes = vec![REPLAYED.into()];
        }
        self.add_email_status(std::slice::from_mut(&mut created.watch)).await?;
        if created.watch.email_status == Some(EmailStatus::AwaitingConfirmation) {
            created.notes.push(UNCONFIRMED.into());
        }
        let url = confirm_url(&Secrets::new(self.context.clone()), created.watch.id);
        created.confirm_url = Some(url.into());
        Ok(created)
    }

    pub(super) async fn add_email_status(&self, watches: &mut [Watch]) -> Result<()> {
        let Some(store) = &self.alerts else { return Ok(()) };
        let is_mailed = |watch: &Watch| {
            watch.notify.transport == Transport::Email
                && matches!(watch.status, WatchStatus::Active | WatchStatus::Paused)
        };
        let ids: Vec<_> = watches.iter().filter(|it| is_mailed(it)).map(|it| it.id).collect();
        let alerts = store.alerts(AlertFilter::Watches(&ids), self.context.now()).await?;
        for watch in watches.iter_mut().filter(|it| is_mailed(it)) {
            watch.email_status = Some(match alerts.iter().find(|it| it.watch.id == watch.id) {
                None => EmailStatus::AwaitingConfirmation,
                Some(alert) if alert.is_paused => EmailStatus::Stopped,
                Some(_) => EmailStatus::Confirmed,
            });
        }
        Ok(())
    }

    /// A watch that follows one listing for a person who has no agent.
    pub(crate) async fn following_alone(
        &self,
        id: WatchId,
        SourcedListing { source, listing }: &SourcedListing,
    ) -> Result<IncomingWatch> {
        let mut title = text::excerpt(&listing.title, limits::WANT_TITLE_CHARS - 1);
        if title.chars().count() < limits::WANT_TITLE_MIN_CHARS {
            title = format!("{title} at {source}");
        }
        let mut demand = Demand::new(title);
        let name = ListingName { source: source.clone(), source_id: listing.source_id.clone() };
        (demand.listing, demand.share) = (Some(name), Some(false));
        let (want_id, now) =
            (WantId::from_random_bytes(self.context.random.bytes()), self.context.now());
        let expires_at = now + self.policy.lifetime.usual;
        let want =
            Want::new(want_id, demand.validated()?, listing.price_currency, now, expires_at)?;
        let mut notify = Notify::email();
        notify.check_interval_seconds = Notify::MIN_INTERVAL_SECONDS;
        Ok(IncomingWatch {
            thing: thing_wanted(self.search.matcher(), want.title()),
            watch: Watch::new(id, want, notify),
            host: None,
            secret: self.new_secret().1,
            head: self.changes.position().await?.head,
        })
    }

    /// The matches of some events that are still true and still news, as they are now, best first.
    ///
    /// A mail may come days after a check. `seen` is the price at which the reader already knows the
    /// one listing that the watch follows.
    pub(crate) async fn still_news(
        &self,
        watch: &Watch,
        events: impl IntoIterator<Item = Event>,
        seen: Option<Price>,
    ) -> Result<Vec<Match>> {
        let told = told_in(events, seen);
        if told.is_empty() {
            return Ok(Vec::new());
        }
        let (matcher, now) = (self.search.matcher(), self.context.now());
        let is_live = |shown: &Match| matcher.live_sources().any(|it| it.name() == shown.source);
        let (live, own): (Vec<_>, Vec<_>) = told.into_iter().partition(|(it, _)| is_live(it));
        let keys: Vec<_> =
            own.iter().map(|(it, _)| ListingKey::new(&it.source, &it.source_id)).collect();
        let present = self.listings.listings_with_history(&keys).await?;
        let judges = matcher.judges(vec![watch.want.demand()], now).await?;
        let min_score = watch.notify.min_score;
        let mut matches = parallel::compute(move || {
            let judged = own.into_iter().zip(present).filter_map(|(told, present)| {
                judge_again(judges.first()?, told, present?.0.cleaned().ok()?, now)
            });
            judged.filter(|shown| shown.score >= min_score).collect::<Vec<_>>()
        })
        .await?;
        matches.extend(live.into_iter().map(|(shown, _)| shown));
        matches.sort_by(|a, b| Rank::by_score(a).cmp(&Rank::by_score(b)));
        Ok(matches)
    }
}

/// The best matches as they were last announced, each with what the events together say of it.
fn told_in(events: impl IntoIterator<Item = Event>, seen: Option<Price>) -> Vec<(Match, News)> {
    let mut told = BTreeMap::<String, (Match, News)>::new();
    for shown in events.into_iter().flat_map(|event| event.matches) {
        let seen = seen.filter(|(_, currency)| shown.price_currency == Some(*currency));
        let latest = match (News::told_by(&shown.reasons), seen) {
            (News::New, Some((seen, _))) => News::Cheaper(seen),
            (News::Cheaper(before), Some((seen, _))) => News::Cheaper(before.min(seen)),
            (news, _) => news,
        };
        let news = match (told.get(&shown.id), latest) {
            (None, _) | (Some((_, News::Cheaper(_))), News::Restocked) => latest,
            (Some((_, first)), _) => *first,
        };
        told.insert(shown.id.clone(), (shown, news));
    }
    let mut told: Vec<_> = told.into_values().collect();
    told.sort_by(|(a, _), (b, _)| Rank::by_score(a).cmp(&Rank::by_score(b)));
    told.truncate(LOOKED_AT);
    told
}

fn judge_again(
    judge: &Judge,
    (told, news): (Match, News),
    listing: Listing,
    now: Timestamp,
) -> Option<Match> {
    let is_below = |before| {
        told.price_currency == Some(listing.price_currency) && listing.price_cents < before
    };
    if matches!(news, News::Cheaper(before) if !is_below(before)) {
        return None;
    }
    // Its new words cannot be judged yet, and to leave it out would be to lose it.
    if judge.is_pending(&judge.reader().read_listing(&listing)) {
        return Some(told);
    }
    let entry = Entry { source: told.source, added: 0, changed_at: now, listing };
    let mut hit = judge.hit(entry, Order::Score)?;
    hit.shown.reasons.splice(..0, news.reason(&hit.listing));
    Some(hit.shown)
}

/// A token has only letters and digits.
pub(crate) fn link_id(watch: WatchId) -> String {
    watch.to_string().replace('-', "")
}

fn confirm_url(secrets: &Secrets, watch: WatchId) -> Url {
    secrets.link(CONFIRM, &link_id(watch))
}
