//! The verticals, rules and spec keys that are in force (§8.2, §12.3).

use std::fmt;
use std::sync::Arc;

use iwant_core::rules::{Sense, SpecKind};
use iwant_core::{Condition, Result, Rules};
use iwant_match::Matcher;
use iwant_store::listings::ListingStore;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::Call;
use crate::operation::{Method, NoArguments, Operation, schema};

const VERTICALS: &str = "Lists the kinds of goods that this server knows, each with the keys of \
    constraints.rules.specs that it enforces. Example: {}";
const CONSTRAINTS: &str = "Lists every rule that constraints.rules can hold, and every key of its specs \
    that is enforced, with units. Example: {}";

/// What an agent can ask for on this server.
pub struct Vocabulary {
    matcher: Matcher,
    catalogue: Arc<dyn ListingStore>,
}

#[derive(Serialize, JsonSchema)]
struct Verticals {
    verticals: Vec<Vertical>,
}

#[derive(Serialize, JsonSchema)]
struct Vertical {
    id: String,
    display_name: String,
    description: String,
    supported_spec_keys: Vec<String>,
    /// Every source is searched under every vertical.
    active_supply_sources: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Constraints {
    /// The keys of constraints.rules.
    constraints: Vec<Rule>,
    /// The keys of constraints.rules.specs that filter. Others are kept, and do not.
    spec_keys: Vec<Spec>,
    /// From best to worst.
    conditions: &'static [Condition],
}

#[derive(Serialize, JsonSchema)]
struct Rule {
    key: String,
    /// The JSON type of its value.
    #[serde(rename = "type")]
    value_type: String,
    description: String,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Spec {
    key: String,
    description: String,
    kind: SpecKind,
    /// How a listing's number must relate to the one asked for.
    sense: Option<Sense>,
    /// The unit of a bare number.
    unit: Option<String>,
    /// The unit of a bare number beside prices in USD or GBP.
    imperial_unit: Option<String>,
}

impl Vocabulary {
    /// The vocabulary of this matcher.
    pub fn new(matcher: Matcher, catalogue: Arc<dyn ListingStore>) -> Self {
        Self { matcher, catalogue }
    }

    /// Its tools and routes.
    pub fn operations(self: &Arc<Self>) -> [Operation; 2] {
        [
            Operation::new("demand.list_verticals", VERTICALS, self, Self::verticals)
                .route(Method::Get, "/verticals"),
            Operation::new("demand.list_constraints", CONSTRAINTS, self, Self::constraints)
                .route(Method::Get, "/constraints"),
        ]
    }

    async fn verticals(&self, _: Call, _: NoArguments) -> Result<Verticals> {
        let imported =
            self.catalogue.sources().await?.into_iter().filter(|source| source.listings > 0);
        let live = self.matcher.sources().iter().map(|source| source.name().to_owned());
        let sources: Vec<_> = imported.map(|source| source.name).chain(live).collect();
        let reader = self.matcher.reader();
        let verticals = reader.verticals().iter().map(|vertical| {
            let specs = reader.spec_keys().filter(|spec| spec.verticals.contains(&vertical.id));
            Vertical {
                id: vertical.id.clone(),
                display_name: vertical.display_name.clone(),
                description: vertical.description.clone(),
                supported_spec_keys: specs.map(|spec| spec.key.clone()).collect(),
                active_supply_sources: sources.clone(),
            }
        });
        Ok(Verticals { verticals: verticals.collect() })
    }

    async fn constraints(&self, _: Call, _: NoArguments) -> Result<Constraints> {
        let schema = Value::from(schema::input::<Rules>());
        let rules = Rules::NAMES.iter().map(|&key| {
            let text =
                |field| schema["properties"][key][field].as_str().unwrap_or_default().to_owned();
            Rule { key: key.to_owned(), value_type: text("type"), description: text("description") }
        });
        let specs = self.matcher.reader().spec_keys().cloned().map(|spec| Spec {
            key: spec.key,
            description: spec.description,
            kind: spec.kind,
            sense: matches!(spec.kind, SpecKind::Number | SpecKind::Year | SpecKind::Age)
                .then_some(spec.sense),
            unit: spec.unit,
            imperial_unit: spec.imperial_unit,
        });
        Ok(Constraints {
            constraints: rules.collect(),
            spec_keys: specs.collect(),
            conditions: Condition::ALL,
        })
    }
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Vocabulary").finish_non_exhaustive()
    }
}
