//! The wiring of alerts by e-mail.

use std::sync::Arc;

use iwant_http::pages::Pages;
use iwant_service::alerts::{AlertRecords, Alerts};
use iwant_service::people::Secrets;
use iwant_service::watches::Watches;

use crate::parts::Parts;
use crate::{Base, interests};

/// What is kept about people with alerts, if the store can keep any.
pub(crate) fn records(base: &Base) -> Option<Arc<AlertRecords>> {
    Some(Arc::new(AlertRecords {
        secrets: Secrets::new(base.context.clone()),
        store: base.stores.alerts.clone()?,
        copies: Arc::new(interests::mail_folder(&base.settings)),
    }))
}

pub(crate) fn install(base: &Base, parts: &mut Parts, watches: Arc<Watches>, pages: &Pages) {
    let Some(records) = records(base) else { return };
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
