//! The wiring of Standing Wants.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::watch::Notify;
use iwant_service::search::Search;
use iwant_service::watches::{Policy, Watches};
use iwant_webhook::outbound::{AddressGuard, Roots, Sender};
use iwant_webhook::{Failure, Request, Transport};
use url::Url;

use crate::parts::Parts;
use crate::settings::WatchSettings;
use crate::{Base, Error, Result};

/// More would leave a worker too few connections for other hosts.
const MOST_SENDS_PER_HOST: usize = 128;

pub(crate) fn install(
    base: &Base,
    parts: &mut Parts,
    search: &Arc<Search>,
    transport: Option<Arc<dyn Transport>>,
) -> Result<Option<Arc<Watches>>> {
    let Base { settings, stores, context, .. } = base;
    let Some(store) = &stores.watches else { return Ok(None) };
    let WatchSettings { event_retention, sends_per_host } = settings.watches;
    if !(1..=MOST_SENDS_PER_HOST).contains(&sends_per_host) {
        let problem = format_args!("must lie between 1 and {MOST_SENDS_PER_HOST}");
        return Err(Error::setting("watches.sends_per_host", problem));
    }
    if event_retention < Duration::from_secs(60 * 60) {
        return Err(Error::setting(
            "watches.event_retention",
            "must be at least 1h, or polling would miss events",
        ));
    }
    let transport = match transport {
        Some(own) => own,
        None => Arc::new(LazySender {
            guard: base.address_guard(),
            roots: base.roots()?,
            sender: OnceLock::new(),
        }),
    };
    let watches = Arc::new(Watches {
        context: context.clone(),
        store: store.clone(),
        search: search.clone(),
        changes: parts.changes.clone(),
        listings: parts.listings.clone(),
        transport,
        alerts: parts.alerts.clone(),
        policy: Policy {
            max_watches: settings.max_watches_per_agent,
            max_total_watches: settings.max_watches_per_key,
            lifetime: settings.lifetime(),
            event_retention,
            sends_per_host,
            shares_by_default: settings.users_agreed_to_sharing,
        },
    });
    parts.operations.extend(watches.operations());
    parts.jobs.extend(watches.jobs());
    parts.announced.features.extend(["webhooks", "standing_wants"]);
    parts.announced.limits.extend([
        ("max_watches_per_agent".into(), settings.max_watches_per_agent.into()),
        ("max_watches_per_key".into(), settings.max_watches_per_key.into()),
        ("min_check_interval_seconds".into(), Notify::MIN_INTERVAL_SECONDS.into()),
    ]);
    Ok(Some(watches))
}

/// Reads the platform's roots at the first delivery, so that a process with none starts sooner.
struct LazySender {
    guard: AddressGuard,
    roots: Roots,
    sender: OnceLock<Option<Sender>>,
}

#[async_trait]
impl Transport for LazySender {
    fn admit(&self, url: &Url) -> Result<(), Failure> {
        self.guard.permits_url(url).then_some(()).ok_or(Failure::PrivateAddress)
    }

    async fn send(&self, request: Request) -> Result<u16, Failure> {
        let sender = self.sender.get_or_init(|| {
            let sender = Sender::new(self.guard.clone(), &self.roots);
            sender.inspect_err(|cause| tracing::error!(%cause, "webhooks cannot be sent")).ok()
        });
        sender.as_ref().ok_or(Failure::Tls)?.send(request).await
    }
}
