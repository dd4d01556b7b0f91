//! Searches, Wants, outcomes and discovery (§8).

use iwant_core::{Demand, JsonObject, MatchResponse, Outcome, Timestamp, Want, WantId};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use crate::retry::Repeat::Harmless;
use crate::wire::new_token;
use crate::{Client, Result};

/// A search, and which page of it is meant. A [`Demand`] converts into its first page.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Search {
    #[serde(flatten)]
    demand: Demand,
    limit: Option<usize>,
    cursor: Option<String>,
}

impl From<Demand> for Search {
    fn from(demand: Demand) -> Self {
        Self { demand, limit: None, cursor: None }
    }
}

impl Search {
    /// Asks for pages of this many matches.
    pub fn limit(mut self, limit: usize) -> Self {
        self.limit = Some(limit);
        self
    }

    /// The search for the page after this one, if there is one.
    pub fn after(&self, page: &MatchResponse) -> Option<Self> {
        Some(Self { cursor: Some(page.next_cursor.clone()?), ..self.clone() })
    }
}

/// A Want to be stored. A [`Demand`] converts into one with a random idempotency token.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct NewWant {
    #[serde(flatten)]
    demand: Demand,
    expires_at: Option<Timestamp>,
    client_token: String,
}

impl From<Demand> for NewWant {
    fn from(demand: Demand) -> Self {
        Self { demand, expires_at: None, client_token: new_token() }
    }
}

impl NewWant {
    /// When the Want stops being open.
    pub fn expires_at(mut self, instant: Timestamp) -> Self {
        self.expires_at = Some(instant);
        self
    }

    /// A token of your own, with which the call is safe to repeat after your program restarts.
    pub fn client_token(mut self, token: impl Into<String>) -> Self {
        self.client_token = token.into();
        self
    }
}

/// A stored Want with its matches.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct WantReply {
    /// The Want.
    pub want: Want,
    /// Its matches, if the server kept any.
    pub matches: Option<MatchResponse>,
}

/// What a server can do (§8.2).
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Capabilities {
    /// The newest version that it speaks.
    pub protocol_version: String,
    /// Such as `webhooks` and `idempotency`.
    pub features: Vec<String>,
    /// Such as `max_matches_per_response`.
    pub limits: JsonObject,
    /// The names of its tools.
    pub tools: Vec<String>,
}

impl Client {
    /// Finds matches without storing anything.
    pub async fn search(&self, search: impl Into<Search>) -> Result<MatchResponse> {
        self.tool("demand.search", Harmless, &search.into()).await
    }

    /// Stores a Want, and returns it with its matches.
    pub async fn create_want(&self, want: impl Into<NewWant>) -> Result<WantReply> {
        self.tool("demand.create_want", Harmless, &want.into()).await
    }

    /// Reads a stored Want.
    pub async fn get_want(&self, id: WantId) -> Result<WantReply> {
        self.tool("demand.get_want", Harmless, &json!({"want_id": id})).await
    }

    /// Deletes a stored Want. The tool is iwant's own.
    pub async fn delete_want(&self, id: WantId) -> Result<()> {
        self.call("demand.delete_want", json!({"want_id": id})).await.map(drop)
    }

    /// Reports what became of a match.
    pub async fn record_outcome(&self, outcome: &Outcome) -> Result<()> {
        self.tool::<IgnoredAny>("demand.record_outcome", Harmless, outcome).await.map(drop)
    }

    /// Asks what the server can do.
    pub async fn capabilities(&self) -> Result<Capabilities> {
        self.tool("demand.capabilities", Harmless, &json!({})).await
    }
}
