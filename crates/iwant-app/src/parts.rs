use std::sync::Arc;

use axum::Router;
use iwant_match::SupplySource;
use iwant_service::Authenticator;
use iwant_service::discovery::{Announced, Readiness};
use iwant_service::jobs::Job;
use iwant_service::metrics::Metrics;
use iwant_service::operation::Operation;
use iwant_service::registration::Registration;
use iwant_service::search::MatchAnnotator;
use iwant_store::alerts::AlertStore;
use iwant_store::listings::{ChangeFeed, ListingLookup};
use iwant_store::memory::EmptyCatalogue;

use crate::Base;

/// What the features add to an application while it is built.
pub(crate) struct Parts {
    /// Finds one listing, in our catalogue or in the embedder's.
    pub(crate) listings: Arc<dyn ListingLookup>,
    /// The changes to that catalogue.
    pub(crate) changes: Arc<dyn ChangeFeed>,
    /// Asked at search time, beside the index.
    pub(crate) sources: Vec<Arc<dyn SupplySource>>,
    /// Where alerts are kept, if there is such a store and mail reaches people.
    pub(crate) alerts: Option<Arc<dyn AlertStore>>,
    pub(crate) annotators: Vec<Arc<dyn MatchAnnotator>>,
    pub(crate) operations: Vec<Operation>,
    pub(crate) pages: Router,
    /// Asked in order, after the API keys.
    pub(crate) authenticators: Vec<Arc<dyn Authenticator>>,
    /// The worker's jobs, in the order in which a single run takes them.
    pub(crate) jobs: Vec<Arc<dyn Job>>,
    /// Jobs that each process does for itself, worker or not.
    pub(crate) upkeep: Vec<Arc<dyn Job>>,
    pub(crate) readiness: Vec<Arc<dyn Readiness>>,
    pub(crate) announced: Announced,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) registration: Option<Arc<Registration>>,
    /// What an operator should be told at start.
    pub(crate) notices: Vec<String>,
}

impl Parts {
    pub(crate) fn new(base: &Base) -> Self {
        let (listings, changes): (Arc<dyn ListingLookup>, Arc<dyn ChangeFeed>) =
            match &base.stores.whole {
                Some(store) => (store.clone(), store.clone()),
                None => (Arc::new(EmptyCatalogue), Arc::new(EmptyCatalogue)),
            };
        Self {
            listings,
            changes,
            sources: Vec::new(),
            alerts: None,
            annotators: Vec::new(),
            operations: Vec::new(),
            pages: Router::new(),
            authenticators: Vec::new(),
            jobs: Vec::new(),
            upkeep: Vec::new(),
            readiness: Vec::new(),
            announced: Announced::default(),
            metrics: Arc::default(),
            registration: None,
            notices: Vec::new(),
        }
    }

    /// An operation whose calls are measured, and held to the limits on self-registered keys.
    pub(crate) fn overseen(&self, operation: Operation) -> Operation {
        let rationed = self.registration.iter().cloned().fold(operation, Operation::rationed);
        rationed.measured(self.metrics.clone())
    }
}
