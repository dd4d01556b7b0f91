//! The wiring of open registration, and of the demand that sellers see.

use std::sync::Arc;

use iwant_service::people::Secrets;
use iwant_service::registration::Registration;
use iwant_service::search::Search;
use iwant_service::waiting::{Publisher, Waiting};

use crate::parts::Parts;
use crate::{Base, Error, Result};

pub(crate) fn install(base: &Base, parts: &mut Parts, search: &Arc<Search>) -> Result<()> {
    if base.is_whole() {
        show_demand(base, parts, search);
        offer_keys(base, parts);
    } else if base.settings.open_registration {
        return Err(Error::setting("open_registration", "needs a store with every capability"));
    }
    Ok(())
}

fn show_demand(base: &Base, parts: &mut Parts, search: &Arc<Search>) {
    let Base { settings, store, context, .. } = base;
    let publisher = Arc::new(Publisher::new(
        Secrets::new(context.clone()),
        search.matcher().clone(),
        store.clone(),
        settings.demand_update_interval,
        settings.retention.wants,
    ));
    parts.jobs.push(publisher.clone());
    parts.operations.extend(Arc::new(Waiting { publisher, search: search.clone() }).operations());
}

fn offer_keys(base: &Base, parts: &mut Parts) {
    let registration = Arc::new(Registration {
        is_open: base.settings.open_registration,
        limits: base.settings.registration,
        keys: base.keys(),
        secrets: Secrets::new(base.context.clone()),
        store: base.store.clone(),
    });
    parts.operations.push(registration.operation());
    if registration.is_open {
        parts.announced.features.push("x_iwant_open_registration");
        parts.notices.push("any agent may make itself a key, at POST /v1/agents".into());
    }
    parts.registration = Some(registration);
}
