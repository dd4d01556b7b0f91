//! The wiring of the console, and the demo's way into it.

use std::sync::Arc;

use iwant_service::console::{Console, Sessions};
use iwant_service::monitor::Monitor;
use iwant_service::people::Secrets;
use iwant_service::reports::Reports;

use crate::matching::Matching;
use crate::parts::Parts;
use crate::{Base, Result, Role, interests};

const DEMO_KEY: &str = "demo console";

pub(super) fn install(base: &Base, parts: &mut Parts, matching: &Matching, monitor: Arc<Monitor>) {
    let Base { store, context, .. } = base;
    let (keys, search) = (Arc::new(base.keys()), matching.search.clone());
    let console = Console {
        context: context.clone(),
        secrets: Secrets::new(context.clone()),
        sessions: Sessions::new(context.clone(), keys.clone(), store.clone()),
        keys,
        reports: Reports::new(
            Secrets::new(context.clone()),
            store.clone(),
            search.matcher().clone(),
        ),
        monitor,
        search,
        guide: matching.guide.clone(),
        interests: interests::open(base),
        feeds: store.clone(),
        offers: store.clone(),
        oversight: store.clone(),
        watches: store.clone(),
        check_source_name: |name| {
            iwant_supply::check_source_name(name)
                .map_err(|cause| iwant_core::Error::invalid("source", cause))
        },
    };
    parts.pages =
        std::mem::take(&mut parts.pages).merge(iwant_http::console::routes(Arc::new(console)));
}

/// A link that signs in. That of the demo's last start stops working.
pub(crate) async fn tour(base: &Base) -> Result<String> {
    let keys = Arc::new(base.keys());
    let key = match keys.rotate(DEMO_KEY).await {
        Ok(key) => key,
        Err(_) => keys.create(DEMO_KEY, Role::Operator).await?,
    };
    let ticket = Sessions::new(base.context.clone(), keys, base.store.clone()).invitation(&key)?;
    Ok(format!(
        "Open the console:\n\n{}?ticket={ticket}",
        base.context.link(&["console", "sign-in"])
    ))
}
