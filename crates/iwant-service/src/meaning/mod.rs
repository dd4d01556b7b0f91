//! Which sentence model is in force, so that all processes on one store score alike.

mod embedding;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{Error, ErrorKind, Result};
use iwant_match::{InForce, Matcher, Meaning};
use iwant_store::listings::ChangeFeed;
use iwant_store::vectors::VectorStore;

pub use self::embedding::Embedding;
use crate::discovery::Readiness;
use crate::finding::{Finding, State};
use crate::jobs::{Job, Progress};

/// What the store records for words alone. With no record, nobody has chosen yet.
const WORDS: &str = "off";

/// What this process was told to judge kinds of things by.
#[derive(Clone, Debug)]
pub enum Preference {
    /// A model that it has loaded.
    Model(Arc<Meaning>),
    /// Words alone.
    Words,
    /// A model that it could not get, for this reason.
    Unavailable(String),
}

/// Keeps a matcher on the store's model, with the store's vectors.
pub struct ModelInForce {
    preference: Preference,
    matcher: Matcher,
    /// Without one, words alone count.
    store: Option<Arc<dyn VectorStore>>,
    changes: Arc<dyn ChangeFeed>,
    must_record: AtomicBool,
}

impl ModelInForce {
    /// Takes up the store's model. A store that has none yet gets the preferred one.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn open(
        preference: Preference,
        matcher: Matcher,
        store: Option<Arc<dyn VectorStore>>,
        changes: Arc<dyn ChangeFeed>,
    ) -> Result<Self> {
        let is_first = match (&preference, &store) {
            (Preference::Model(_), Some(store)) => store.model_in_force().await?.is_none(),
            _ => false,
        };
        let this = Self { preference, matcher, store, changes, must_record: is_first.into() };
        this.follow().await?;
        Ok(this)
    }

    /// Has the next step put the preference in force for all processes. Servers and workers do so
    /// as they start. A command does not, lest a stray variable in a shell switch the whole site.
    pub fn prevail(&self) {
        self.must_record.store(self.store.is_some(), SeqCst);
    }

    /// The changes to the catalogue that this process has no vectors for yet, if it uses a model.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn lag(&self) -> Result<Option<u64>> {
        if self.matcher.meaning().is_none() {
            return Ok(None);
        }
        let feed = self.changes.position().await?;
        Ok(Some(feed.head.saturating_sub(self.matcher.embedded_through(&feed))))
    }

    /// What matches are judged by, and what to do if that is not as it should be.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn finding(&self) -> Result<Finding> {
        let (state, detail) = match (self.matcher.in_force(), &self.preference) {
            (InForce::Model(meaning), _) => match self.lag().await?.unwrap_or_default() {
                0 => (State::Ok, format!("matches by words and the model {}", meaning.name())),
                lag => (
                    State::Warning,
                    format!(
                        "matches by words and the model {}, which has {lag} changes to the catalogue \
                         still to read; a worker does that by itself",
                        meaning.name()
                    ),
                ),
            },
            (InForce::Lacking(name), preference) => {
                let cause = match preference {
                    Preference::Unavailable(cause) => cause,
                    _ => "IWANT_MEANING differs from that of the server or worker started last",
                };
                let effect = "so its searches are degraded, and it checks no watch";
                let fix = "give all the same IWANT_MEANING, which may be off";
                (State::Failed, format!("this process lacks {name}, {effect}: {cause}; {fix}"))
            }
            (InForce::Words, Preference::Unavailable(cause)) => {
                (State::Warning, format!("matches by words alone, for want of a model: {cause}"))
            }
            (InForce::Words, Preference::Model(_)) => (
                State::Warning,
                "matches by words alone, since the server or worker started last has IWANT_MEANING=off"
                    .into(),
            ),
            (InForce::Words, Preference::Words) => {
                (State::Ok, "matches by words alone, since IWANT_MEANING is off".into())
            }
        };
        Ok(Finding::new("meaning", state, detail))
    }

    async fn follow(&self) -> Result<()> {
        let Some(store) = &self.store else { return Ok(()) };
        if self.must_record.load(SeqCst) {
            self.record(store.as_ref()).await?;
        }
        let in_force = match (store.model_in_force().await?, &self.preference) {
            (Some(name), Preference::Model(own)) if name == own.name() => {
                own.follow().await?;
                InForce::Model(own.clone())
            }
            (Some(name), _) if name != WORDS => InForce::Lacking(name),
            _ => InForce::Words,
        };
        self.matcher.set_in_force(in_force);
        self.must_record.store(false, SeqCst);
        Ok(())
    }

    async fn record(&self, store: &dyn VectorStore) -> Result<()> {
        let name = match &self.preference {
            Preference::Model(own) => own.name(),
            Preference::Words => WORDS,
            Preference::Unavailable(_) => return Ok(()),
        };
        if store.model_in_force().await?.as_deref() != Some(name) {
            store.set_model_in_force(Some(name)).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Job for ModelInForce {
    fn name(&self) -> &'static str {
        "model"
    }

    fn rest(&self) -> Duration {
        Duration::from_millis(500)
    }

    async fn step(&self) -> Result<Progress> {
        self.follow().await.map(|()| Progress::Idle)
    }
}

#[async_trait]
impl Readiness for ModelInForce {
    async fn check(&self) -> Result<()> {
        if self.must_record.load(SeqCst) {
            let message = "The server is still taking up its model. Try again shortly.";
            return Err(Error::new(ErrorKind::UpstreamUnavailable, message));
        }
        Ok(())
    }
}

impl fmt::Debug for ModelInForce {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("ModelInForce").field(&self.matcher.in_force()).finish()
    }
}
