//! Short declarations of our tools. Arguments that they leave out are still taken.

use iwant_core::JsonObject;
use iwant_service::operation::Operation;
use serde_json::{Value, json};

/// The one tool that spells out a Want. The others point to it.
const SEARCH: &str = "demand.search";
/// What an assistant has no use for, and second forms of other arguments.
const LEFT_OUT: [&str; 6] =
    ["origin", "vertical", "category", "auto_accept", "want", "client_token"];
/// What a Want keeps where it is not spelt out.
const ESSENTIAL: [&str; 6] =
    ["title", "price_cents", "price_currency", "location", "constraints", "x_iwant_share"];
const OF_A_WANT: [&str; 3] = ["description", "mode", "x_iwant_group"];
/// Arguments whose names say enough.
const OBVIOUS: [&str; 4] = ["want_id", "watch_id", "limit", "cursor"];
/// Of all that is nested, these alone need their explanation. `list_constraints` has the others.
const SUBTLE: [&str; 3] = ["specs", "negotiable", "x_iwant_strict"];

/// An embedder's tools stay as they were declared.
pub(in crate::mcp) fn is_ours(operation: &Operation) -> bool {
    operation.name.starts_with("demand.") || operation.name.starts_with("intent_")
}

/// An example is worth its length only where arguments nest.
pub(in crate::mcp) fn description(operation: &Operation) -> &'static str {
    match operation.description.split_once(" Example: ") {
        Some((text, _)) if operation.name != SEARCH => text,
        _ => operation.description,
    }
}

pub(in crate::mcp) fn schema(operation: &Operation) -> JsonObject {
    let mut schema = operation.tool_schema();
    shorten(&mut schema, 0, operation.name == SEARCH);
    schema
}

fn shorten(schema: &mut JsonObject, depth: usize, spells_out_a_want: bool) {
    schema.retain(|key, value| match key.as_str() {
        "minimum" | "maxLength" => false,
        "format" => value != "uuid",
        _ => true,
    });
    if let Some(Value::Object(items)) = schema.get_mut("items") {
        shorten(items, depth + 1, spells_out_a_want);
    }
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
    let points_to_search = !spells_out_a_want && properties.contains_key("constraints");
    let is_of_a_want = properties.contains_key("constraints") || properties.contains_key("rules");
    properties.retain(|name, _| {
        let name = name.as_str();
        !(is_of_a_want && LEFT_OUT.contains(&name) || points_to_search && OF_A_WANT.contains(&name))
    });
    for (name, property) in properties {
        let name = name.as_str();
        if points_to_search && ESSENTIAL.contains(&name) {
            *property = match name {
                "location" => json!({"type": "string"}),
                "constraints" => json!({"type": "object", "description": "As in demand_search."}),
                _ => json!({"type": property["type"]}),
            };
        } else if let Value::Object(property) = property {
            if OBVIOUS.contains(&name) || depth > 0 && !SUBTLE.contains(&name) {
                property.shift_remove("description");
            }
            shorten(property, depth + 1, spells_out_a_want);
        }
    }
}
