//! A store that has only some capabilities, and so a server that has only some features.

use std::fmt;
use std::sync::Arc;

use iwant_store::alerts::AlertStore;
use iwant_store::hooks::HookStore;
use iwant_store::interests::OfferStore;
use iwant_store::keys::KeyStore;
use iwant_store::meta::MetaStore;
use iwant_store::wants::WantStore;
use iwant_store::watches::StandingWantStore;

use crate::Store;

/// A store of your own, and the features that it is to keep. Each one that you switch on asks for
/// its trait. The others have no tool, route, page or job.
///
/// Our catalogue with its index and feeds, the live sources of the settings, the sentence model,
/// the reports and the console need a whole [`Store`].
#[derive(Debug)]
#[must_use]
pub struct Capabilities<S> {
    store: Arc<S>,
    pub(crate) stores: Stores,
}

impl<S: MetaStore + 'static> Capabilities<S> {
    /// Search alone. The store keeps only what all processes must agree on.
    pub fn of(store: S) -> Self {
        let store = Arc::new(store);
        Self { stores: Stores::of(store.clone()), store }
    }

    /// Adds API keys. Without them, callers are known by your
    /// [authenticator](crate::Builder::authenticator).
    pub fn keys(mut self) -> Self
    where
        S: KeyStore,
    {
        self.stores.keys = Some(self.store.clone());
        self
    }

    /// Adds stored Wants and their outcomes.
    pub fn wants(mut self) -> Self
    where
        S: WantStore,
    {
        self.stores.wants = Some(self.store.clone());
        self
    }

    /// Adds watches and webhooks, and the Wants that they rest on.
    pub fn watches(mut self) -> Self
    where
        S: WantStore + StandingWantStore,
    {
        self.stores.watches = Some(self.store.clone());
        self.wants()
    }

    /// Adds sellers and interests, with their mail and pages.
    pub fn interests(mut self) -> Self
    where
        S: OfferStore,
    {
        self.stores.interests = Some(self.store.clone());
        self
    }

    /// Adds alerts by e-mail, and the watches and the interests' mail and pages that they rest on.
    pub fn alerts(mut self) -> Self
    where
        S: AlertStore + WantStore + StandingWantStore + OfferStore,
    {
        self.stores.alerts = Some(self.store.clone());
        self.watches().interests()
    }

    /// Adds the outbox of [events](crate::Builder::on_event).
    pub fn hooks(mut self) -> Self
    where
        S: HookStore,
    {
        self.stores.hooks = Some(self.store.clone());
        self
    }
}

/// The store behind each feature that is on.
#[derive(Clone)]
pub struct Stores {
    pub(crate) values: Arc<dyn MetaStore>,
    pub(crate) keys: Option<Arc<dyn KeyStore>>,
    pub(crate) wants: Option<Arc<dyn WantStore>>,
    pub(crate) watches: Option<Arc<dyn StandingWantStore>>,
    pub(crate) interests: Option<Arc<dyn OfferStore>>,
    pub(crate) alerts: Option<Arc<dyn AlertStore>>,
    pub(crate) hooks: Option<Arc<dyn HookStore>>,
    /// For all other features.
    pub(crate) whole: Option<Arc<dyn Store>>,
}

impl Stores {
    pub(crate) fn of(values: Arc<dyn MetaStore>) -> Self {
        let (keys, wants, watches, interests, alerts, hooks, whole) = Default::default();
        Self { values, keys, wants, watches, interests, alerts, hooks, whole }
    }

    pub(crate) fn all(store: Arc<dyn Store>) -> Self {
        Self {
            values: store.clone(),
            keys: Some(store.clone()),
            wants: Some(store.clone()),
            watches: Some(store.clone()),
            interests: Some(store.clone()),
            alerts: Some(store.clone()),
            hooks: Some(store.clone()),
            whole: Some(store),
        }
    }
}

impl fmt::Debug for Stores {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Stores").finish_non_exhaustive()
    }
}
