//! Access tokens from the operator's own OAuth issuer. Each subject is an agent.

mod jwt;
mod key_set;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use iwant_core::{Error, ErrorKind, Result};
use ring::digest;

use self::jwt::{Claims, Token};
use self::key_set::KeySet;
pub use self::key_set::KeySource;
use crate::{Authenticator, Clock, Identity};

/// How far the issuer's clock may run ahead of ours. Expiry gets no such grace: a client whose
/// token is refused early fetches another.
const SKEW_SECONDS: f64 = 60.0;

/// Whose tokens are accepted, and for what.
#[derive(Clone, Debug)]
pub struct Trust {
    /// The issuer, letter for letter as its tokens name it.
    pub issuer: String,
    /// A token must be for one of these.
    pub audiences: Vec<String>,
    /// A scope that a token must have.
    pub scope: Option<String>,
}

impl Trust {
    /// The scope `api://APP/NAME` of Entra ID names its audience: `api://APP` in a token of version
    /// 1, and `APP` in one of version 2.
    fn is_audience(&self, audience: &str) -> bool {
        let app = || Some(self.scope.as_ref()?.strip_prefix("api://")?.rsplit_once('/')?.0);
        self.audiences.iter().any(|own| own == audience)
            || app() == Some(audience.strip_prefix("api://").unwrap_or(audience))
    }
}

/// Checks JWT access tokens.
pub struct AccessTokens {
    trust: Trust,
    clock: Arc<dyn Clock>,
    keys: KeySet,
}

impl AccessTokens {
    /// Keys are fetched when the first token needs them, so the issuer may start after us.
    pub fn new(trust: Trust, clock: Arc<dyn Clock>, keys: Arc<dyn KeySource>) -> Self {
        Self { trust, keys: KeySet::new(clock.clone(), keys), clock }
    }

    /// Checks that the issuer's keys can be had.
    ///
    /// # Errors
    ///
    /// `upstream_unavailable`, with the cause as its detail.
    pub async fn check_issuer(&self) -> Result<()> {
        self.keys.refresh().await
    }

    /// The subject of claims that are meant for us, now.
    fn subject<'a>(&self, claims: &'a Claims) -> Result<&'a str, &'static str> {
        let now = self.clock.now().unix_millis() as f64 / 1000.0;
        if claims.iss.as_ref() != Some(&self.trust.issuer) {
            return Err("is from another issuer");
        }
        if !claims.aud.iter().any(|audience| self.trust.is_audience(audience)) {
            return Err("is for another audience");
        }
        if claims.exp.ok_or("names no expiry")? <= now {
            return Err("has expired");
        }
        if claims.nbf.is_some_and(|start| start > now + SKEW_SECONDS) {
            return Err("is not valid yet");
        }
        claims.sub.as_deref().filter(|subject| !subject.is_empty()).ok_or("names no subject")
    }
}

#[async_trait]
impl Authenticator for AccessTokens {
    async fn authenticate(&self, token: &str) -> Result<Option<Identity>> {
        let Some(token) = Token::parse(token) else { return Ok(None) };
        let subject = self.subject(&token.claims).map_err(refusal)?;
        if !self.keys.verifies(&token).await? {
            return Err(refusal("is not signed by a key of its issuer"));
        }
        if self.trust.scope.as_ref().is_some_and(|scope| !token.claims.has_scope(scope)) {
            return Err(insufficient_scope());
        }
        // A subject may be a mail address, and an agent's id shows in reports.
        let hash =
            digest::digest(&digest::SHA256, format!("{} {subject}", self.trust.issuer).as_bytes());
        Ok(Some(Identity::agent(format!("oauth_{}", hex::encode(&hash.as_ref()[..16])))))
    }
}

fn refusal(problem: &str) -> Error {
    Error::new(ErrorKind::Unauthorized, format!("The access token {problem}. Sign in again."))
}

/// The refusal of a sound token that lacks the scope.
pub fn insufficient_scope() -> Error {
    let message = "The access token lacks the scope that WWW-Authenticate names. Sign in again.";
    Error::new(ErrorKind::Forbidden, message)
}

impl fmt::Debug for AccessTokens {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.trust.fmt(formatter)
    }
}
