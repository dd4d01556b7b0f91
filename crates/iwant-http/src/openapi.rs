//! The OpenAPI 3.1 document, derived from the operations.

use std::sync::Arc;

use iwant_core::JsonObject;
use iwant_service::Access;
use iwant_service::operation::{Method, Operation};
use serde_json::{Value, json};

/// Describes the operations' routes, as served below `base_url`.
pub fn openapi(operations: &[Arc<Operation>], base_url: &str) -> Value {
    let mut paths = json!({});
    for operation in operations {
        let Some((method, path)) = operation.route else { continue };
        paths[path][format!("{method:?}").to_lowercase()] = describe(operation, method, path);
    }
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "iwant",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "The iwant.fyi demand-side protocol 1.1 over REST.",
        },
        "servers": [{"url": base_url}],
        "paths": paths,
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "responses": {"Error": content("A failure (§11).", &error_schema())},
        },
    })
}

fn describe(operation: &Operation, method: Method, path: &str) -> Value {
    let has_body = matches!(method, Method::Post | Method::Put);
    let in_path = |name: &str| path.contains(&format!("{{{name}}}"));
    let mut body = Value::from(operation.input_schema().clone());
    let is_required =
        |name: &str| body["required"].as_array().is_some_and(|all| all.contains(&name.into()));

    let arguments = body["properties"].as_object().into_iter().flatten();
    let mut parameters: Vec<_> = arguments
        .filter(|(name, _)| in_path(name) || !has_body)
        .map(|(name, schema)| {
            let (place, required) =
                if in_path(name) { ("path", true) } else { ("query", is_required(name)) };
            json!({"name": name, "in": place, "required": required, "schema": schema})
        })
        .collect();
    if operation.access == Access::Agent {
        parameters.push(header(
            "X-IWant-User",
            "An opaque reference to the end user, who then owns the call.",
        ));
    }
    if body["properties"].get("client_token").is_some() {
        parameters.push(header("Idempotency-Key", "The same as client_token."));
    }

    let mut entry = json!({
        "operationId": operation.name.trim_start_matches("demand.").replace('.', "_"),
        "description": operation.description,
        "tags": [format!("{:?}", operation.access)],
        "security": if operation.access == Access::Public { json!([]) } else { json!([{"key": []}]) },
        "parameters": parameters,
        "responses": {
            "200": content("The result.", &operation.output_schema().clone().into()),
            "default": {"$ref": "#/components/responses/Error"},
        },
    });
    body["properties"]
        .as_object_mut()
        .unwrap_or(&mut JsonObject::new())
        .retain(|name, _| !in_path(name));
    if let Some(Value::Array(required)) = body.get_mut("required") {
        required.retain(|name| !name.as_str().is_some_and(in_path));
    }
    if has_body && body["properties"] != json!({}) {
        entry["requestBody"] = content("The arguments.", &body);
        entry["requestBody"]["required"] = true.into();
    }
    entry
}

fn header(name: &str, description: &str) -> Value {
    json!({"name": name, "in": "header", "description": description, "schema": {"type": "string"}})
}

fn content(description: &str, schema: &Value) -> Value {
    json!({"description": description, "content": {"application/json": {"schema": schema}}})
}

fn error_schema() -> Value {
    let data = json!({
        "type": "object",
        "required": ["error_type", "retryable"],
        "properties": {
            "error_type": {"type": "string"},
            "retryable": {"type": "boolean"},
            "retry_after_ms": {"type": "integer"},
        },
    });
    let error = json!({
        "type": "object",
        "required": ["code", "message", "data"],
        "properties": {"code": {"type": "integer"}, "message": {"type": "string"}, "data": data},
    });
    json!({"type": "object", "required": ["error"], "properties": {"error": error}})
}
