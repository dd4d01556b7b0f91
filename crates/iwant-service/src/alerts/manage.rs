//! The pages on which a person sees, pauses and deletes their alerts.

use std::sync::Arc;

use async_trait::async_trait;
use iwant_core::{Result, limits};
use iwant_store::alerts::{Alert, AlertChange, AlertFilter};
use serde_json::{Value, json};

use super::records::Consent;
use super::{
    Alerts, MANAGE, MATCHES, OWN_ALERTS_PAGE, STOP, is_running, name_of, pace_named, view,
};
use crate::people::{Flow, Form, Notice, Page, Problem, Stage, Subject, Visit};

const OWN_ALERTS: &str = "own alerts";
const SET_PACE: &str = "pace";
const CHANGES: [(&str, AlertChange); 3] = [
    ("pause", AlertChange::Pause),
    ("resume", AlertChange::Resume),
    ("delete", AlertChange::Delete),
];

/// All the alerts of an address, behind the link in its mail.
pub(super) struct ManagePage(pub(super) Arc<Alerts>);

#[async_trait]
impl Flow for ManagePage {
    fn route(&self) -> String {
        MANAGE.route()
    }

    async fn show(&self, token: &str, visit: &Visit) -> Result<Page> {
        match self.0.secrets.id_in(MANAGE.name, token) {
            Some(handle) => self.0.list(&self.0.alerts(AlertFilter::Handle(handle)).await?, visit),
            None => Ok(Page::Notice(Notice::UnknownLink)),
        }
    }

    async fn submit(&self, token: &str, form: &Form, _: &mut Visit) -> Result<Option<Problem>> {
        match self.0.secrets.id_in(MANAGE.name, token) {
            Some(handle) => self.0.change(handle, form).await,
            None => Ok(None),
        }
    }
}

/// The same for a person who has no such mail, and proves their address.
pub(super) struct OwnAlertsPage(pub(super) Arc<Alerts>);

#[async_trait]
impl Flow for OwnAlertsPage {
    fn route(&self) -> String {
        format!("/{OWN_ALERTS_PAGE}")
    }

    fn has_steps(&self) -> bool {
        true
    }

    async fn show(&self, _: &str, visit: &Visit) -> Result<Page> {
        match self.0.proof.stage(OWN_ALERTS, visit) {
            Stage::NoAddress => Ok(Page::Form("alert_start", json!({}))),
            Stage::Mailed(email) => self.0.proof.code_page(&email, visit).await,
            Stage::Proved { email, .. } => self.0.list(&self.0.alerts_at(&email).await?, visit),
        }
    }

    async fn submit(&self, _: &str, form: &Form, visit: &mut Visit) -> Result<Option<Problem>> {
        let alerts = &self.0;
        if !actions().any(|action| action == form.action) {
            let subject = Subject { id: OWN_ALERTS, ..Subject::default() };
            return alerts.proof.submit(subject, form, visit).await;
        }
        let Stage::Proved { email, .. } = alerts.proof.stage(OWN_ALERTS, visit) else {
            return Ok(Some(Problem::CodeLapsed));
        };
        match alerts.alerts_at(&email).await?.first() {
            Some(alert) => alerts.change(&alert.subscriber.handle, form).await,
            None => Ok(None),
        }
    }
}

/// Where a mail program's unsubscribe button posts to (RFC 8058), and the same for a person.
pub(super) struct StopPage(pub(super) Arc<Alerts>);

#[async_trait]
impl Flow for StopPage {
    fn route(&self) -> String {
        STOP.route()
    }

    async fn show(&self, token: &str, _: &Visit) -> Result<Page> {
        let Some(handle) = self.0.secrets.id_in(STOP.name, token) else {
            return Ok(Page::Notice(Notice::UnknownLink));
        };
        let alerts = self.0.alerts(AlertFilter::Handle(handle)).await?;
        let values = json!({
            "is_stopped": alerts.iter().all(|alert| alert.is_paused),
            "count": alerts.iter().filter(|alert| is_running(&alert.watch)).count(),
            "manage_url": self.0.secrets.link(MANAGE, handle),
        });
        Ok(Page::Form("alert_stop", values))
    }

    async fn submit(&self, token: &str, _: &Form, _: &mut Visit) -> Result<Option<Problem>> {
        if let Some(handle) = self.0.secrets.id_in(STOP.name, token) {
            self.0.store.change_alerts(handle, None, AlertChange::Pause).await?;
        }
        Ok(None)
    }
}

/// What one alert has found. It has no form, and says nothing of the person.
pub(super) struct MatchesPage(pub(super) Arc<Alerts>);

#[async_trait]
impl Flow for MatchesPage {
    fn route(&self) -> String {
        MATCHES.route()
    }

    async fn show(&self, token: &str, _: &Visit) -> Result<Page> {
        Ok(match self.0.linked(MATCHES, token).await? {
            Ok(watch) => {
                let found = self.0.found(&watch).await?;
                let shown = view::watch(&self.0.secrets, &watch, &found, limits::PAGE_SIZE);
                Page::Template("alert_matches", json!({"alert": shown}))
            }
            Err(notice) => Page::Notice(notice),
        })
    }

    async fn submit(&self, _: &str, _: &Form, _: &mut Visit) -> Result<Option<Problem>> {
        Ok(None)
    }
}

fn actions() -> impl Iterator<Item = &'static str> {
    CHANGES.into_iter().map(|(action, _)| action).chain([SET_PACE])
}

impl Alerts {
    fn list(&self, alerts: &[Alert], visit: &Visit) -> Result<Page> {
        let entry = |Alert { watch, is_paused, .. }: &Alert| {
            let mut shown = view::watch(&self.secrets, watch, &[], 0);
            shown["is_paused"] = (*is_paused).into();
            shown
        };
        let consent = alerts.first().map(|any| Consent::of(&self.secrets, any)).transpose()?;
        let running = alerts.iter().filter(|alert| is_running(&alert.watch));
        let values = json!({
            "alerts": running.map(entry).collect::<Value>(),
            "email": consent.map(|consent| consent.email),
            "pace": alerts.first().and_then(|any| name_of(any.subscriber.pace)),
            "just_now": actions().find(|action| visit.has_just(action)),
        });
        Ok(Page::Form("alerts", values))
    }

    /// Takes a form for the alert that it names, or else for all.
    async fn change(&self, handle: &str, form: &Form) -> Result<Option<Problem>> {
        if form.action == SET_PACE {
            let Some(pace) = pace_named(&form.pace) else { return Ok(Some(Problem::NotTicked)) };
            self.store.set_alert_pace(handle, pace).await?;
        }
        let change = CHANGES.into_iter().find(|(action, _)| *action == form.action);
        let only = Some(&form.alert).filter(|id| !id.is_empty()).map(|id| id.parse()).transpose();
        let (Some((_, change)), Ok(only)) = (change, only) else { return Ok(None) };
        if change == AlertChange::Delete && only.is_none() && !form.is_ticked() {
            return Ok(Some(Problem::NotTicked));
        }
        self.store.change_alerts(handle, only, change).await?;
        Ok(None)
    }
}
