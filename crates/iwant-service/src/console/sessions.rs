//! An operator's sign-in. A session is stored, so that signing out ends it on every server. It
//! also ends when its key is rotated or revoked.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use iwant_core::{Error, ErrorKind, Result, Timestamp};
use iwant_store::keys::{Key, KeyHash, Role};
use iwant_store::people::Digest;
use iwant_store::sessions::SessionStore;

use crate::keys::hash;
use crate::people::Secrets;
use crate::{Context, Keys};

const TICKET_CHARS: usize = 40;
const LINK: &str = "console link";

/// Starts, checks and ends sessions.
pub struct Sessions {
    context: Context,
    secrets: Secrets,
    keys: Arc<Keys>,
    store: Arc<dyn SessionStore>,
}

/// An operator who is signed in.
#[derive(Clone)]
#[expect(missing_debug_implementations, reason = "it must not end up in a log")]
pub struct Session {
    /// The key that they signed in with.
    pub key: Key,
    /// What each form sends back, and another site cannot know.
    pub form_token: String,
    id: Digest,
    expires_at: Timestamp,
}

impl Sessions {
    /// A working day.
    pub const LIFETIME: Duration = Duration::from_hours(12);

    /// Sessions for the operators among these keys.
    pub fn new(context: Context, keys: Arc<Keys>, store: Arc<dyn SessionStore>) -> Self {
        Self { secrets: Secrets::new(context.clone()), context, keys, store }
    }

    /// Whether there is an operator's key. Without one there is no console.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn are_possible(&self) -> Result<bool> {
        let keys = self.keys.list().await?;
        Ok(keys.iter().any(|key| key.role == Role::Operator && key.revoked_at.is_none()))
    }

    /// The ticket of a new session, for a cookie.
    ///
    /// # Errors
    ///
    /// `unauthorized` unless the key is an operator's.
    pub async fn start(&self, key: &str) -> Result<String> {
        let refusal =
            "That is not an operator's key. Make one with: iwant key create NAME --operator";
        self.open(&hash(key.trim()))
            .await?
            .ok_or_else(|| Error::new(ErrorKind::Unauthorized, refusal))
    }

    /// A text for a link that signs in with a key, without showing it, for as long as a session lasts.
    ///
    /// # Errors
    ///
    /// `internal` if it cannot be sealed.
    pub fn invitation(&self, key: &str) -> Result<String> {
        self.secrets.seal_text(LINK, &(hex::encode(hash(key)), self.context.now() + Self::LIFETIME))
    }

    /// The ticket of a new session for such a text.
    ///
    /// # Errors
    ///
    /// `unauthorized` if it no longer holds.
    pub async fn start_by_invitation(&self, text: &str) -> Result<String> {
        let (invitation, mut key) =
            (self.secrets.unseal_text::<(String, Timestamp)>(LINK, text), KeyHash::default());
        let holds = invitation.is_some_and(|(hash, end)| {
            self.context.now() < end && hex::decode_to_slice(hash, &mut key).is_ok()
        });
        let ticket = if holds { self.open(&key).await? } else { None };
        ticket.ok_or_else(|| Error::new(ErrorKind::Unauthorized, "That link has expired."))
    }

    /// The session of a ticket, if it still stands.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn resume(&self, ticket: &str) -> Result<Option<Session>> {
        let id = self.secrets.digest("console session", ticket);
        for (key, expires_at) in self.store.session_keys(&id, self.context.now()).await? {
            if let Some(key) = self.operators_key(&key).await? {
                let form_token = hex::encode(self.secrets.digest("console form", ticket));
                return Ok(Some(Session { key, form_token, id, expires_at }));
            }
        }
        Ok(None)
    }

    /// Signs out.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn end(&self, session: &Session) -> Result<()> {
        Ok(self.store.close_session(&session.id).await?)
    }

    /// Lets a session outlive the rotation of its own key to this secret.
    pub(super) async fn carry_over(&self, session: &Session, secret: &str) -> Result<()> {
        Ok(self
            .store
            .open_session(&session.id, &hash(secret), session.expires_at, self.context.now())
            .await?)
    }

    async fn open(&self, key: &KeyHash) -> Result<Option<String>> {
        if self.operators_key(key).await?.is_none() {
            return Ok(None);
        }
        let (ticket, now) = (self.context.random.token(TICKET_CHARS), self.context.now());
        self.store
            .open_session(
                &self.secrets.digest("console session", &ticket),
                key,
                now + Self::LIFETIME,
                now,
            )
            .await?;
        Ok(Some(ticket))
    }

    async fn operators_key(&self, key: &KeyHash) -> Result<Option<Key>> {
        Ok(self.keys.by_hash(key).await?.filter(|key| key.role == Role::Operator))
    }
}

impl fmt::Debug for Sessions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Sessions").finish_non_exhaustive()
    }
}
