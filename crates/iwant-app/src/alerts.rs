//! The wiring of alerts by e-mail.

use std::sync::Arc;

use iwant_http::pages::Pages;
use iwant_service::alerts::Alerts;
use iwant_service::watches::Watches;

use crate::parts::Parts;
use crate::{Base, interests};

pub(crate) fn install(base: &Base, parts: &mut Parts, watches: Arc<Watches>, pages: &Pages) {
    let Some(records) = interests::alert_records(base) else { return };
    let alerts = Arc::new(Alerts::new(watches, records.store.clone(), interests::proof(base)));
    let mut flows = Vec::from(alerts.pages_behind_mail());
    if parts.alerts.is_some() {
        flows.extend(alerts.pages_with_codes());
        parts.jobs.push(alerts.job());
        parts.announced.features.push("x_iwant_email_alerts");
    }
    parts.jobs.push(records);
    parts.pages = std::mem::take(&mut parts.pages).merge(pages.flows(flows));
}
