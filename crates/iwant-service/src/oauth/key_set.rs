//! The issuer's public keys, followed as it rotates them.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{Error, Result, Timestamp};
use serde::Deserialize;

use super::jwt::{PublicKey, Token};
use crate::Clock;

/// How long a key that the issuer has withdrawn may still be accepted.
const FRESH_FOR: Duration = Duration::from_secs(5 * 60);
/// An issuer that is down does not lock everyone out at once.
const USABLE_FOR: Duration = Duration::from_secs(60 * 60);
/// Forged tokens must not turn us against the issuer.
const BETWEEN_FETCHES: Duration = Duration::from_secs(1);

/// Where an issuer's keys come from.
#[async_trait]
pub trait KeySource: Send + Sync {
    /// The JWK set as it is now.
    async fn fetch(&self) -> Result<serde_json::Value>;
}

pub(super) struct KeySet {
    clock: Arc<dyn Clock>,
    source: Arc<dyn KeySource>,
    known: Mutex<Arc<Known>>,
    /// When the last fetch ended, and how. Whoever fetches holds the lock.
    last_fetch: tokio::sync::Mutex<(Timestamp, Result<()>)>,
}

struct Known {
    keys: Vec<PublicKey>,
    fetched_at: Timestamp,
}

impl KeySet {
    pub(super) fn new(clock: Arc<dyn Clock>, source: Arc<dyn KeySource>) -> Self {
        let known = Arc::new(Known { keys: Vec::new(), fetched_at: Timestamp::MIN });
        Self { clock, source, known: known.into(), last_fetch: (Timestamp::MIN, Ok(())).into() }
    }

    /// Whether one of the issuer's keys signed the token.
    pub(super) async fn verifies(&self, token: &Token<'_>) -> Result<bool> {
        match self.age_of_signer(token) {
            Some(age) if age < FRESH_FOR => return Ok(true),
            Some(_) if self.last_fetch.try_lock().is_err() => return Ok(true),
            _ => {}
        }
        let refreshed = self.refresh().await;
        self.age_of_signer(token).map_or(refreshed.map(|()| false), |_| Ok(true))
    }

    /// Fetches the keys, unless that was just tried.
    pub(super) async fn refresh(&self) -> Result<()> {
        let mut last = self.last_fetch.lock().await;
        if self.clock.now().since(last.0) >= BETWEEN_FETCHES {
            let fetched = self.fetch().await.inspect_err(|error| {
                tracing::warn!(cause = error.detail(), "cannot fetch the OAuth issuer's keys");
            });
            *last = (self.clock.now(), fetched);
        }
        last.1.clone()
    }

    async fn fetch(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Set {
            keys: Vec<PublicKey>,
        }

        let Set { keys } = serde_json::from_value(self.source.fetch().await?).map_err(|cause| {
            Error::unavailable(format_args!("its keys are not a JWK set: {cause}"))
        })?;
        let known = Arc::new(Known { keys, fetched_at: self.clock.now() });
        *self.known.lock().unwrap_or_else(PoisonError::into_inner) = known;
        Ok(())
    }

    /// How long ago the key that signed the token was last seen, if it is still usable.
    fn age_of_signer(&self, token: &Token<'_>) -> Option<Duration> {
        let known = self.known.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let age = self.clock.now().since(known.fetched_at);
        (age < USABLE_FOR && known.keys.iter().any(|key| token.is_signed_by(key))).then_some(age)
    }
}
