//! Turning an alert on: an address, its code, and a yes.
//!
//! Others hold these links too, so a page shows an address only to the browser that proved it.

use std::sync::Arc;

use async_trait::async_trait;
use iwant_core::{Listing, ListingName, Result, WatchId};
use iwant_mail::EmailAddress;
use iwant_store::Owner;
use iwant_store::alerts::{Added, Alert, AlertChange, AlertFilter, Subscriber, Watched};
use iwant_store::listings::SourcedListing;
use serde_json::{Value, json};

use super::records::Consent;
use super::{
    Alerts, CHEAPER, CONFIRM, MANAGE, MOST_ALERTS, USUAL_PACE, is_running, name_of, pace_named,
    view,
};
use crate::people::{Flow, Form, Notice, Page, Problem, Stage, Subject, Visit};
use crate::watches::{Price, Watches};

const CODES_PER_WATCH: u32 = 5;
/// The action of the form that says yes.
const START: &str = "start";
/// Stands in for an agent, as the owner of the watches that people make on an offer's page.
const NO_AGENT: &str = "(offer pages)";

/// The page of an agent's watch.
pub(super) struct ConfirmPage(pub(super) Arc<Alerts>);

#[async_trait]
impl Flow for ConfirmPage {
    fn route(&self) -> String {
        CONFIRM.route()
    }

    fn has_steps(&self) -> bool {
        true
    }

    async fn show(&self, token: &str, visit: &Visit) -> Result<Page> {
        let alerts = &self.0;
        let watch = match alerts.linked(CONFIRM, token).await? {
            Ok(watch) if is_running(&watch) => watch,
            Ok(_) => return Ok(Page::Notice(Notice::AlertEnded)),
            Err(notice) => return Ok(Page::Notice(notice)),
        };
        let alert = alerts.alerts(AlertFilter::Watches(&[watch.id])).await?.pop();
        // Mail has only what comes later, so the last page shows what there is already.
        let found = if alert.is_some() { alerts.found(&watch).await? } else { Vec::new() };
        let shown = view::watch(&alerts.secrets, &watch, &found, view::BEST);
        let stage = alerts.proof.stage(&watch.id.to_string(), visit);
        alerts.step(json!({"alert": shown}), alert, stage, visit).await
    }

    async fn submit(&self, token: &str, form: &Form, visit: &mut Visit) -> Result<Option<Problem>> {
        let alerts = &self.0;
        let Some(watch) = alerts.linked(CONFIRM, token).await?.ok().filter(is_running) else {
            return Ok(None);
        };
        if !alerts.alerts(AlertFilter::Watches(&[watch.id])).await?.is_empty() {
            return Ok(None);
        }
        let id = watch.id.to_string();
        if form.action != START {
            let subject = Subject { id: &id, most_codes: CODES_PER_WATCH, ..Subject::default() };
            return alerts.proof.submit(subject, form, visit).await;
        }
        let Stage::Proved { email, .. } = alerts.proof.stage(&id, visit) else {
            return Ok(Some(Problem::CodeLapsed));
        };
        let followed = match watch.want.demand().listing {
            Some(name) => alerts.watches.listings.listing(&name.source, &name.source_id).await?,
            None => None,
        };
        let seen = followed.as_ref().and_then(price_on_offer);
        alerts.start(Watched::Existing(watch.id), email, seen, form).await
    }
}

/// The page on which a person follows an offer. Nothing is stored before their yes.
pub(super) struct CheaperPage(pub(super) Arc<Alerts>);

#[async_trait]
impl Flow for CheaperPage {
    fn route(&self) -> String {
        CHEAPER.route()
    }

    fn has_steps(&self) -> bool {
        true
    }

    async fn show(&self, token: &str, visit: &Visit) -> Result<Page> {
        let alerts = &self.0;
        let Some(offer) = self.offer(token).await? else {
            return Ok(Page::Notice(Notice::UnknownOffer));
        };
        let stage = alerts.proof.stage(token, visit);
        let alert = match &stage {
            Stage::Proved { email, .. } => self.alert_on(&offer, email).await?,
            Stage::NoAddress | Stage::Mailed(_) => None,
        };
        let (Watches { context, policy, .. }, listing) = (&*alerts.watches, &offer.listing);
        let usual_end = context.now() + policy.lifetime.usual;
        let shown = json!({
            "title": listing.title,
            "follows_one": true,
            "offer_url": context.listing_page(&offer.source, &listing.source_id),
            "price": price_on_offer(listing).map(|(price, currency)| currency.format(price)),
            "ends_at": alert.as_ref().map_or(usual_end, |alert| alert.watch.want.expires_at),
        });
        let alert = alert.filter(|alert| !alert.is_paused);
        alerts.step(json!({"alert": shown}), alert, stage, visit).await
    }

    async fn submit(&self, token: &str, form: &Form, visit: &mut Visit) -> Result<Option<Problem>> {
        let alerts = &self.0;
        let Some(offer) = self.offer(token).await? else { return Ok(None) };
        if form.action != START {
            let subject = Subject { id: token, ..Subject::default() };
            return alerts.proof.submit(subject, form, visit).await;
        }
        let Stage::Proved { email, id } = alerts.proof.stage(token, visit) else {
            return Ok(Some(Problem::CodeLapsed));
        };
        if let Some(Alert { watch, subscriber, .. }) = self.alert_on(&offer, &email).await? {
            let (store, handle) = (&alerts.store, &subscriber.handle);
            store.set_alert_pace(handle, pace_named(&form.pace).unwrap_or(subscriber.pace)).await?;
            store.change_alerts(handle, Some(watch.id), AlertChange::Resume).await?;
            return Ok(None);
        }
        // The id follows from the proof, so that both of two clicks ask for the same watch.
        let digest = alerts.secrets.digest("watch of a proof", &id);
        let id = WatchId::from_random_bytes(std::array::from_fn(|index| digest[index]));
        let (owner, new) =
            (Owner::agent(NO_AGENT), alerts.watches.following_alone(id, &offer).await?);
        alerts.start(Watched::New(&owner, &new), email, price_on_offer(&offer.listing), form).await
    }
}

impl CheaperPage {
    async fn offer(&self, token: &str) -> Result<Option<SourcedListing>> {
        self.0.secrets.listing_in(CHEAPER, token, &*self.0.watches.listings).await
    }

    /// The alert with which an address follows an offer already, at any price.
    async fn alert_on(
        &self,
        offer: &SourcedListing,
        email: &EmailAddress,
    ) -> Result<Option<Alert>> {
        let follows_it = |Alert { watch, .. }: &Alert| {
            let demand = watch.want.demand();
            let is_it = |name: &ListingName| {
                name.source == offer.source && name.source_id == offer.listing.source_id
            };
            watch.active
                && demand.price_ceiling().is_none()
                && demand.listing.as_ref().is_some_and(is_it)
        };
        Ok(self.0.alerts_at(email).await?.into_iter().find(follows_it))
    }
}

fn price_on_offer(listing: &Listing) -> Option<Price> {
    (listing.in_stock != Some(false)).then_some((listing.price_cents, listing.price_currency))
}

impl Alerts {
    /// The page for how far a visit has come. `values` describes what is watched.
    async fn step(
        &self,
        mut values: Value,
        alert: Option<Alert>,
        stage: Stage,
        visit: &Visit,
    ) -> Result<Page> {
        if let Some(Alert { subscriber, is_paused, .. }) = alert {
            if let Stage::Proved { email, .. } = stage
                && self.secrets.mailbox(&email) == subscriber.recipient
            {
                (values["email"], values["pace"]) = (json!(email), json!(name_of(subscriber.pace)));
                values["manage_url"] = json!(self.secrets.link(MANAGE, &subscriber.handle));
            }
            values["is_paused"] = is_paused.into();
            return Ok(Page::Template("alert_on", values));
        }
        Ok(match stage {
            Stage::NoAddress => Page::Form("alert_start", values),
            Stage::Mailed(email) => self.proof.code_page(&email, visit).await?,
            Stage::Proved { email, .. } => {
                let other = self.alerts_at(&email).await?.pop();
                values["has_others"] = other.is_some().into();
                let pace = other.map_or(USUAL_PACE, |other| other.subscriber.pace);
                (values["email"], values["pace"]) = (json!(email), json!(name_of(pace)));
                values["most_alerts"] = MOST_ALERTS.into();
                Page::Form("alert_review", values)
            }
        })
    }

    async fn start(
        &self,
        watched: Watched<'_>,
        email: EmailAddress,
        seen: Option<Price>,
        form: &Form,
    ) -> Result<Option<Problem>> {
        let (secrets, now) = (&self.secrets, self.secrets.now());
        let subscriber = Subscriber {
            handle: secrets.new_id(),
            recipient: secrets.mailbox(&email),
            person: secrets.person(&email),
            sealed: Consent { email, given_at: now, seen }.sealed(secrets)?,
            pace: pace_named(&form.pace).unwrap_or(USUAL_PACE),
        };
        let added = self.store.add_alert(watched, &subscriber, MOST_ALERTS, now).await?;
        Ok((added == Added::OverLimit).then_some(Problem::AlertLimit))
    }
}
