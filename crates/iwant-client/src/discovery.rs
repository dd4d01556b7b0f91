//! What a server says of itself (§8.2).

use iwant_core::rules::{Sense, SpecKind};
use iwant_core::{Condition, JsonObject};
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::retry::Repeat::Harmless;
use crate::{Client, Result};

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

/// A kind of goods that a server knows.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Vertical {
    /// What a Want's `vertical` names.
    pub id: String,
    /// Its name for people.
    pub display_name: String,
    /// What belongs to it.
    pub description: String,
    /// The keys of `specs` that are enforced for it.
    pub supported_spec_keys: Vec<String>,
    /// The sources that are searched for it.
    pub active_supply_sources: Vec<String>,
}

/// The rules that a server enforces.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Vocabulary {
    /// The keys of `constraints.rules`.
    pub constraints: Vec<Term>,
    /// The keys of `specs` that filter.
    pub spec_keys: Vec<Term>,
    /// From best to worst.
    pub conditions: Vec<Condition>,
}

/// A rule, or a key of `specs`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Term {
    /// Its name.
    pub key: String,
    /// What it means.
    pub description: String,
    /// The JSON type of a rule's value.
    #[serde(rename = "type")]
    pub value_type: Option<String>,
    /// What a spec's value is.
    pub kind: Option<SpecKind>,
    /// How a listing's number must relate to the one asked for.
    pub sense: Option<Sense>,
    /// The unit of a bare number.
    pub unit: Option<String>,
    /// The same beside prices in USD or GBP.
    pub imperial_unit: Option<String>,
}

impl Client {
    /// Succeeds if the server is ready to answer.
    pub async fn health(&self) -> Result<()> {
        self.tool::<IgnoredAny>("demand.health", Harmless, &json!({})).await.map(drop)
    }

    /// Asks what the server can do.
    pub async fn capabilities(&self) -> Result<Capabilities> {
        self.tool("demand.capabilities", Harmless, &json!({})).await
    }

    /// The level of conformance that the server claims (§15).
    pub async fn conformance(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Claim {
            conformance: String,
        }

        let claim =
            self.route("demand.conformance", (Method::GET, "conformance"), Harmless, json!({}));
        claim.await.map(|Claim { conformance }| conformance)
    }

    /// Lists the kinds of goods that the server knows.
    pub async fn list_verticals(&self) -> Result<Vec<Vertical>> {
        #[derive(Deserialize)]
        struct Listed {
            verticals: Vec<Vertical>,
        }

        Ok(self.tool::<Listed>("demand.list_verticals", Harmless, &json!({})).await?.verticals)
    }

    /// Lists the rules that the server enforces.
    pub async fn list_constraints(&self) -> Result<Vocabulary> {
        self.tool("demand.list_constraints", Harmless, &json!({})).await
    }
}
