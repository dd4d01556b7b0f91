//! An operator's sign-in. A session is the operator's key, sealed with an expiry: any server can
//! read it, none stores it, and it ends when the key is rotated or revoked.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine as _};
use iwant_core::{Error, ErrorKind, Result, Timestamp};
use iwant_store::keys::Role;

use crate::{Authenticator as _, Context, Keys};

const PURPOSE: &str = "console session";

/// Starts and checks sessions.
#[derive(Debug)]
pub struct Sessions {
    context: Context,
    keys: Arc<Keys>,
}

/// An operator who is signed in.
#[derive(Clone, Debug)]
pub struct Session {
    /// What each form sends back, and another site cannot know.
    pub form_token: String,
}

impl Sessions {
    /// A working day.
    pub const LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);

    /// Sessions for the operators among these keys.
    pub fn new(context: Context, keys: Arc<Keys>) -> Self {
        Self { context, keys }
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

    /// The ticket of a new session.
    ///
    /// # Errors
    ///
    /// `unauthorized` unless the key is an operator's.
    pub async fn start(&self, key: &str) -> Result<String> {
        let key = key.trim();
        if !self.is_an_operators(key).await? {
            let message =
                "That is not an operator's key. Make one with: iwant key create NAME --operator";
            return Err(Error::new(ErrorKind::Unauthorized, message));
        }
        let expiry = (self.context.now() + Self::LIFETIME).unix_millis().to_be_bytes();
        Ok(BASE64.encode(self.context.vault.seal(PURPOSE, &[&expiry, key.as_bytes()].concat())))
    }

    /// The session of a ticket, if it still stands.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn resume(&self, ticket: &str) -> Result<Option<Session>> {
        let Some(key) = self.key_in(ticket) else { return Ok(None) };
        let form_token = hex::encode(self.context.vault.keyed_hash(PURPOSE, ticket.as_bytes()));
        Ok(self.is_an_operators(&key).await?.then_some(Session { form_token }))
    }

    fn key_in(&self, ticket: &str) -> Option<String> {
        let opened = self.context.vault.unseal(PURPOSE, &BASE64.decode(ticket).ok()?).ok()?;
        let (expiry, key) = opened.split_first_chunk()?;
        let is_current =
            self.context.now() < Timestamp::from_unix_millis(i64::from_be_bytes(*expiry));
        String::from_utf8(key.to_vec()).ok().filter(|_| is_current)
    }

    async fn is_an_operators(&self, key: &str) -> Result<bool> {
        Ok(self
            .keys
            .authenticate(key)
            .await?
            .is_some_and(|identity| identity.role == Role::Operator))
    }
}
