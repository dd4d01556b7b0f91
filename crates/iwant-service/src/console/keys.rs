//! Keys, by forms that may arrive twice.
//!
//! A browser drops the reply to the first of two clicks. So a new secret is derived from the
//! session and from `press`, a random text of the form's page, and both clicks get the same one.

use iwant_core::{Error, ErrorKind, Result};
use iwant_store::keys::{Key, Role};
use serde_json::{Value, json};

use super::{Console, Session};
use crate::keys::{hash, secret_from};

const GUESTS_SHOWN: usize = 200;

impl Console {
    /// The keys, each with what an operator should know before changing it. Of guests, whose number
    /// strangers decide, only the newest.
    pub async fn key_list(&self, session: &Session) -> Result<Vec<Value>> {
        let mut keys = self.keys.list().await?;
        let guests = keys.iter().filter(|key| key.is_guest()).count();
        let mut older = 0..guests.saturating_sub(GUESTS_SHOWN);
        keys.retain(|key| !key.is_guest() || older.next().is_none());
        let operators = keys
            .iter()
            .filter(|key| key.role == Role::Operator && key.revoked_at.is_none())
            .count();
        let view = |key: Key| {
            let mut view = json!(key);
            view["is_self_registered"] = key.is_self_registered().into();
            view["is_own"] = (view["agent"] == *session.key.agent).into();
            view["is_last"] = (view["is_own"] == true && operators == 1).into();
            view
        };
        Ok(keys.into_iter().map(view).collect())
    }

    /// Makes a key, and returns its secret.
    pub async fn create_key(
        &self,
        session: &Session,
        press: &str,
        name: &str,
        role: Role,
    ) -> Result<String> {
        let secret = self.secret_for(session, press, &format!("create {role:?} {name}"))?;
        match self.keys.create_with(name, role, &secret).await {
            Err(error) if self.keys.by_hash(&hash(&secret)).await?.is_none() => Err(error),
            _ => Ok(secret),
        }
    }

    /// Gives a key a new secret, and returns it. The session goes on if the key is its own.
    pub async fn rotate_key(&self, session: &Session, press: &str, name: &str) -> Result<String> {
        let secret = self.secret_for(session, press, &format!("rotate {name}"))?;
        if name == session.key.name {
            self.sessions.carry_over(session, &secret).await?;
        }
        self.keys.rotate_to(name, &secret).await.map(|()| secret)
    }

    /// Revokes a key, unless that is done already.
    pub async fn revoke_key(&self, name: &str) -> Result<()> {
        match self.keys.revoke(name).await {
            Err(error) if error.kind() == ErrorKind::NotFound => self
                .keys
                .list()
                .await?
                .iter()
                .any(|key| key.name == name)
                .then_some(())
                .ok_or(error),
            result => result,
        }
    }

    fn secret_for(&self, session: &Session, press: &str, change: &str) -> Result<String> {
        if press.is_empty() {
            return Err(Error::new(
                ErrorKind::InvalidRequest,
                "That form is incomplete. Load its page again.",
            ));
        }
        Ok(secret_from(
            &self
                .secrets
                .digest("console key", &format!("{} {press} {change}", session.form_token)),
        ))
    }
}
