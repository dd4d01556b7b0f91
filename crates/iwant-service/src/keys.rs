//! Issuing and checking API keys.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use iwant_core::{Error, Result, limits, text};
use iwant_store::keys::{Grant, Key, KeyHash, KeyStore, Role, SELF_REGISTERED};
use ring::digest;

use crate::{Authenticator, Context, Identity};

/// The prefix that the protocol's other implementation uses, and secret scanners know.
const PREFIX: &str = "iwant_ak_";
/// About 238 bits, so a plain hash is as good as a slow one.
const SECRET_CHARS: usize = 40;

/// The operator's API keys. Every change is in force at once, on every server.
pub struct Keys {
    context: Context,
    store: Arc<dyn KeyStore>,
}

impl Keys {
    #[doc(hidden)]
    pub fn new(context: Context, store: Arc<dyn KeyStore>) -> Self {
        Self { context, store }
    }

    /// Makes a key and returns its secret, which is not stored and cannot be shown again.
    ///
    /// # Errors
    ///
    /// `invalid_params` if the name is unusable or taken.
    pub async fn create(&self, name: &str, role: Role) -> Result<String> {
        let secret = self.new_secret();
        self.create_with(name, role, &secret).await.map(|()| secret)
    }

    pub(crate) async fn create_with(&self, name: &str, role: Role, secret: &str) -> Result<()> {
        if name.is_empty() || text::clean_line(name, limits::NAME_CHARS) != name {
            return Err(Error::invalid("name", "must be one short line of visible text"));
        }
        let agent = format!("agent_{}", self.context.random.token(16));
        let key = Key::new(agent, name.to_owned(), role, self.context.now());
        if !self.store.create_key(&key, &hash(secret)).await? {
            let problem = format!("a key named {name:?} exists; rotate it, or choose another name");
            return Err(Error::invalid("name", problem));
        }
        Ok(())
    }

    /// Makes a key for an agent that asked for one, and returns it with its secret. The name gets a
    /// random ending, so that a stranger can neither take nor probe a name of the operator's.
    pub(crate) async fn register(&self, name: &str) -> Result<(Key, String)> {
        let random = &self.context.random;
        let (agent, name) = (
            format!("{SELF_REGISTERED}{}", random.token(16)),
            format!("{name}-{}", random.token(8)),
        );
        let (key, secret) =
            (Key::new(agent, name, Role::Agent, self.context.now()), self.new_secret());
        let is_stored = self.store.create_key(&key, &hash(&secret)).await?;
        is_stored.then_some((key, secret)).ok_or_else(|| Error::internal("a random name was taken"))
    }

    /// All keys, revoked ones too, oldest first.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn list(&self) -> Result<Vec<Key>> {
        Ok(self.store.keys().await?)
    }

    /// Gives a key a new secret and returns it. The agent keeps its Wants and watches.
    ///
    /// # Errors
    ///
    /// `x_not_found` if no key in force has the name.
    pub async fn rotate(&self, name: &str) -> Result<String> {
        let secret = self.new_secret();
        self.rotate_to(name, &secret).await.map(|()| secret)
    }

    pub(crate) async fn rotate_to(&self, name: &str, secret: &str) -> Result<()> {
        found(name, self.store.rotate_key(name, &hash(secret)).await?)
    }

    pub(crate) async fn by_hash(&self, hash: &KeyHash) -> Result<Option<Key>> {
        Ok(self.store.key_by_hash(hash).await?)
    }

    /// Ends a key for good.
    ///
    /// # Errors
    ///
    /// `x_not_found` if no key in force has the name.
    pub async fn revoke(&self, name: &str) -> Result<()> {
        found(name, self.store.revoke_key(name, self.context.now()).await?)
    }

    /// Sets a key's own limits. `None` leaves a limit to the server's setting.
    ///
    /// # Errors
    ///
    /// `x_not_found` if no key in force has the name.
    pub async fn set_limits(
        &self,
        name: &str,
        rate_limit_per_minute: Option<u32>,
        max_watches: Option<u32>,
    ) -> Result<()> {
        found(name, self.store.set_key_limits(name, rate_limit_per_minute, max_watches).await?)
    }

    /// Sets how many watches a key and all its users may have together. `None` leaves that to the
    /// server's setting.
    ///
    /// # Errors
    ///
    /// `x_not_found` if no key in force has the name.
    pub async fn set_total_watches(&self, name: &str, limit: Option<u32>) -> Result<()> {
        found(name, self.store.set_key_total_watches(name, limit).await?)
    }

    /// Gives a key a grant, or takes it away.
    ///
    /// # Errors
    ///
    /// `x_not_found` if no key in force has the name, and `invalid_params` if the grant is not for
    /// such a key.
    pub async fn set_grant(&self, name: &str, grant: Grant, is_given: bool) -> Result<()> {
        let keys = self.list().await?;
        let key = keys.iter().find(|key| key.name == name && key.revoked_at.is_none());
        let misfit = key.and_then(|key| match grant {
            Grant::SeesDemand if !matches!(key.role, Role::Supplier { .. }) => {
                Some("only a source's key can see demand")
            }
            Grant::Approved if !key.is_self_registered() => {
                Some("only a self-registered key needs approval")
            }
            _ => None,
        });
        match misfit {
            Some(problem) => Err(Error::invalid("name", problem)),
            None => found(name, self.store.set_key_grant(name, grant, is_given).await?),
        }
    }

    fn new_secret(&self) -> String {
        format!("{PREFIX}{}", self.context.random.token(SECRET_CHARS))
    }
}

#[async_trait]
impl Authenticator for Keys {
    async fn authenticate(&self, token: &str) -> Result<Option<Identity>> {
        if !token.starts_with(PREFIX) {
            return Ok(None);
        }
        Ok(self.store.key_by_hash(&hash(token)).await?.map(Identity::from))
    }
}

impl fmt::Debug for Keys {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Keys").finish_non_exhaustive()
    }
}

/// A secret of the usual form from bytes that are as good as random.
pub(crate) fn secret_from(bytes: &[u8; 32]) -> String {
    format!("{PREFIX}{}", &hex::encode(bytes)[..SECRET_CHARS])
}

pub(crate) fn hash(secret: &str) -> KeyHash {
    let digest = digest::digest(&digest::SHA256, secret.as_bytes());
    digest.as_ref().try_into().expect("SHA-256 gives 32 bytes")
}

fn found(name: &str, exists: bool) -> Result<()> {
    let missing =
        || format!("No key in force is named {name:?}. `iwant key list` shows the names.");
    exists.then_some(()).ok_or_else(|| Error::not_found(missing()))
}
