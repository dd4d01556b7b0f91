//! The rules and spec keys that are in force.

use iwant_core::rules::{Sense, SpecKind};
use iwant_core::{Condition, Result, Rules};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::Guide;
use crate::Call;
use crate::operation::{NoArguments, schema};

#[derive(Serialize, JsonSchema)]
pub(super) struct Constraints {
    /// The keys of constraints.rules.
    constraints: Vec<Rule>,
    /// The keys of constraints.rules.specs that are read from titles too. Any attribute filters.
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

impl Guide {
    pub(super) async fn constraints(&self, _: Call, _: NoArguments) -> Result<Constraints> {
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
