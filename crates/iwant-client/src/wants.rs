//! Searches, Wants and outcomes (§8).

use iwant_core::{Demand, ListingName, MatchResponse, Outcome, Sort, Timestamp, Want, WantId};
use reqwest::Method;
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
    #[serde(rename = "x_iwant_sort")]
    sort: Option<Sort>,
    #[serde(rename = "x_iwant_facets")]
    facets: Option<bool>,
    #[serde(rename = "x_iwant_like")]
    like: Option<ListingName>,
}

impl From<Demand> for Search {
    fn from(demand: Demand) -> Self {
        Self { demand, limit: None, cursor: None, sort: None, facets: None, like: None }
    }
}

impl Search {
    /// Asks for pages of this many matches.
    pub fn limit(mut self, limit: usize) -> Self {
        self.limit = Some(limit);
        self
    }

    /// Asks for another order than by score. This and the next two are iwant's own.
    pub fn sort(mut self, sort: Sort) -> Self {
        self.sort = Some(sort);
        self
    }

    /// Also asks for counts of all matches, in total and by brand, kind and attribute.
    pub fn with_facets(mut self) -> Self {
        self.facets = Some(true);
        self
    }

    /// Asks for other things like this listing. The title may then be empty.
    pub fn like(mut self, listing: ListingName) -> Self {
        self.like = Some(listing);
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

/// One page of Wants, newest first.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct WantPage {
    /// The Wants.
    pub wants: Vec<Want>,
    /// Names the next page, if there is one.
    pub next_cursor: Option<String>,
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

    /// A page of the caller's Wants: the first, or the one that a `next_cursor` names. The tool is
    /// iwant's own.
    pub async fn list_wants(&self, cursor: Option<&str>) -> Result<WantPage> {
        self.tool("demand.list_wants", Harmless, &json!({"cursor": cursor})).await
    }

    /// Deletes a stored Want. The tool is iwant's own.
    pub async fn delete_want(&self, id: WantId) -> Result<()> {
        self.call("demand.delete_want", json!({"want_id": id})).await.map(drop)
    }

    /// Reports what became of a match.
    pub async fn record_outcome(&self, outcome: &Outcome) -> Result<()> {
        self.tool::<IgnoredAny>("demand.record_outcome", Harmless, outcome).await.map(drop)
    }

    /// Deletes all that the [end user](Self::for_user) has stored, and returns how many Wants
    /// that was. The route is iwant's own.
    pub async fn delete_user(&self) -> Result<u64> {
        #[derive(Deserialize)]
        struct Deleted {
            deleted_wants: u64,
        }

        let deleted =
            self.route("demand.delete_user", (Method::DELETE, "user"), Harmless, json!({}));
        deleted.await.map(|Deleted { deleted_wants }| deleted_wants)
    }
}
