//! What the server tells any caller of itself (§8.2, §15).

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{Error, ErrorKind, JsonObject, ProtocolVersion, Result, limits};
use iwant_match::Matcher;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Call;
use crate::operation::{Method, NoArguments, Operation};

const HEALTH: &str = "demand.health";
const CAPABILITIES: &str = "demand.capabilities";
const REQUIRED_TOOLS: [&str; 4] =
    ["demand.create_want", "demand.search", "demand.get_want", "demand.record_outcome"];
const RECOMMENDED_TOOLS: [&str; 7] = [
    "demand.list_verticals",
    "demand.list_constraints",
    HEALTH,
    CAPABILITIES,
    "demand.create_watch",
    "demand.list_watches",
    "demand.cancel_watch",
];
const FEATURES_OF_1_1: [&str; 4] =
    ["failure_transparency", "error_taxonomy", "idempotency", "webhooks"];

/// Something that must be up before the server takes traffic.
#[async_trait]
pub trait Readiness: Send + Sync {
    /// Fails with what is not ready.
    async fn check(&self) -> Result<()>;
}

/// What the parts of a server announce.
#[derive(Clone, Debug, Default)]
pub struct Announced {
    /// The names of features, as in §8.2.
    pub features: Vec<&'static str>,
    /// Limits by name.
    pub limits: JsonObject,
    /// The tools that MCP does not offer.
    pub hidden_tools: Vec<String>,
}

/// The server's health, capabilities and conformance.
pub struct Discovery {
    capabilities: Capabilities,
    readiness: Vec<Arc<dyn Readiness>>,
    matcher: Matcher,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
struct Capabilities {
    protocol_version: ProtocolVersion,
    supported_versions: &'static [ProtocolVersion],
    features: Vec<&'static str>,
    /// A key may have its own rate and watch limits. A rate of 0 is no limit.
    limits: JsonObject,
    tools: Vec<&'static str>,
    /// The sentence model that judges kinds of things, or null if words alone do.
    x_iwant_meaning: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Health {
    status: &'static str,
    protocol_version: ProtocolVersion,
    server: &'static str,
    version: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct Conformance {
    protocol_version: ProtocolVersion,
    /// The level that the running server reaches.
    conformance: &'static str,
    checks: Vec<Check>,
}

#[derive(Serialize, JsonSchema)]
struct Check {
    name: &'static str,
    required: bool,
    passed: bool,
}

impl Discovery {
    /// The operations that describe a server whose other operations are `others`.
    pub fn operations(
        others: &[Operation],
        announced: Announced,
        readiness: Vec<Arc<dyn Readiness>>,
        matcher: Matcher,
    ) -> [Operation; 3] {
        let Announced { mut features, limits: mut all_limits, hidden_tools } = announced;
        features.extend([
            "idempotency",
            "failure_transparency",
            "error_taxonomy",
            "capabilities",
            "http_fallback",
        ]);
        let fixed = [
            ("max_matches_per_response", limits::PAGE_SIZE),
            ("max_client_token_length", limits::CLIENT_TOKEN_CHARS),
            ("x_iwant_max_request_bytes", limits::REQUEST_BYTES),
            ("x_iwant_max_list_entries", limits::LIST_ENTRIES),
            ("x_iwant_max_extension_bytes", limits::EXTENSION_BYTES),
        ];
        all_limits.extend(fixed.map(|(name, limit)| (name.to_owned(), limit.into())));
        let tools = others.iter().filter(|other| other.is_tool).map(|tool| tool.name);
        let is_shown = |tool: &&str| !hidden_tools.iter().any(|hidden| hidden == tool);
        let capabilities = Capabilities {
            protocol_version: ProtocolVersion::default(),
            supported_versions: ProtocolVersion::ALL,
            features,
            limits: all_limits,
            tools: tools.chain([HEALTH, CAPABILITIES].into_iter().filter(is_shown)).collect(),
            x_iwant_meaning: None,
        };
        let this = &Arc::new(Self { capabilities, readiness, matcher });
        [
            Operation::new(HEALTH, "Says whether the server is ready to answer. Example: {}", this, Self::health)
                .route(Method::Get, "/health"),
            Operation::new(
                CAPABILITIES,
                "Lists the protocol versions, features, limits and tools of this server. Example: {}",
                this,
                Self::capabilities,
            )
            .route(Method::Get, "/capabilities"),
            Operation::new(
                "demand.conformance",
                "Holds the running server's tools and features against the protocol's checklist.",
                this,
                Self::conformance,
            )
            .route(Method::Get, "/conformance")
            .rest_only(),
        ]
    }

    async fn health(&self, _: Call, _: NoArguments) -> Result<Health> {
        for part in &self.readiness {
            part.check().await.map_err(|error| {
                Error::new(ErrorKind::UpstreamUnavailable, error.message())
                    .with_retry_after(Duration::from_secs(1))
            })?;
        }
        let (protocol_version, version) = (ProtocolVersion::default(), env!("CARGO_PKG_VERSION"));
        Ok(Health { status: "healthy", protocol_version, server: "iwant", version })
    }

    async fn capabilities(&self, _: Call, _: NoArguments) -> Result<Capabilities> {
        let x_iwant_meaning = self.matcher.meaning().map(|meaning| meaning.name().to_owned());
        Ok(Capabilities { x_iwant_meaning, ..self.capabilities.clone() })
    }

    async fn conformance(&self, _: Call, _: NoArguments) -> Result<Conformance> {
        let Capabilities { tools, features, .. } = &self.capabilities;
        let check = |present: &[&str], name, required| Check {
            name,
            required,
            passed: present.contains(&name),
        };
        let checks: Vec<_> = (REQUIRED_TOOLS.map(|name| check(tools, name, true)).into_iter())
            .chain(RECOMMENDED_TOOLS.map(|name| check(tools, name, false)))
            .chain(FEATURES_OF_1_1.map(|name| check(features, name, false)))
            .collect();
        let conformance =
            match checks.iter().filter(|check| !check.passed).map(|check| check.required).max() {
                None => "v1.1 compliant with HTTP fallback",
                Some(false) => "v1.0 compliant with HTTP fallback",
                Some(true) => "not compliant",
            };
        Ok(Conformance { protocol_version: ProtocolVersion::default(), conformance, checks })
    }
}

impl fmt::Debug for Discovery {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.capabilities.fmt(formatter)
    }
}
