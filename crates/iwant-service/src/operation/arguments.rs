//! Taking arguments as clients really send them, and refusing what no client should.

use iwant_core::{Error, ErrorKind, JsonObject, Result, limits, text, wire};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

/// Serde quotes a wrong value whole, and the value may be as long as the request.
const MESSAGE_CHARS: usize = 400;

/// Checks arguments and brings them into the types that the schema declares.
pub(super) fn prepare(arguments: &mut Value, schema: &JsonObject) -> Result<()> {
    if arguments.is_null() {
        *arguments = JsonObject::new().into();
    }
    coerce(arguments, schema);
    let Value::Object(fields) = &*arguments else {
        return Err(Error::invalid("arguments", "must be a JSON object"));
    };
    check_depth(arguments)?;
    check_closed(fields, schema)?;
    match control_character(arguments) {
        Some(path) => Err(Error::invalid(
            &text::excerpt(path.trim_start_matches('.'), 100),
            "holds a control character such as NUL; remove it",
        )),
        None => Ok(()),
    }
}

/// A call's arguments.
pub(super) enum Arguments {
    Parsed(Value),
    Text(Vec<u8>),
}

impl Arguments {
    pub(super) async fn read<I: DeserializeOwned + Send + 'static>(self) -> Result<I> {
        let json = match self {
            Self::Parsed(arguments) => return read(arguments),
            Self::Text(json) => json,
        };
        let reading = tokio::task::spawn_blocking(move || {
            serde_json::from_slice::<IgnoredAny>(&json).map_err(|cause| {
                Error::new(ErrorKind::ParseError, format!("The body is not valid JSON: {cause}."))
            })?;
            wire::with_paths(&mut serde_json::Deserializer::from_slice(&json)).map_err(misread)
        });
        reading.await.map_err(Error::internal)?
    }
}

pub(crate) fn read<I: DeserializeOwned>(arguments: Value) -> Result<I> {
    wire::with_paths(arguments).map_err(misread)
}

/// Reads a part of the arguments that their own schema describes only in brief.
pub(crate) fn read_loosely<I: DeserializeOwned>(mut part: Value, schema: &JsonObject) -> Result<I> {
    prepare(&mut part, schema)?;
    read(part)
}

fn misread(error: serde_json::Error) -> Error {
    let message = error.to_string();
    let message = in_json_terms(message.split(" at line ").next().unwrap_or_default());
    Error::new(ErrorKind::InvalidParams, text::excerpt(&message, MESSAGE_CHARS))
}

/// Serde speaks of Rust's types, which mean nothing to a caller.
fn in_json_terms(message: &str) -> String {
    if let Some((path, field)) = message.split_once("missing field `") {
        return format!("{}{}: is required", path.replace(": ", "."), field.trim_end_matches('`'));
    }
    let Some((problem, expected)) = message.rsplit_once(", expected ") else {
        return message.into();
    };
    let expected = match expected {
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number, neither negative nor huge",
        "f64" => "a number",
        "a sequence" => "an array",
        other if other == "a map" || other.starts_with("struct ") => "an object",
        other => other,
    };
    format!("{problem}, expected {expected}")
}

/// Refuses JSON that is nested deeper than the limit.
///
/// # Errors
///
/// [`too_deep`].
pub fn check_depth(value: &Value) -> Result<()> {
    fn fits(value: &Value, levels: usize) -> bool {
        match value {
            Value::Array(items) => levels > 0 && items.iter().all(|item| fits(item, levels - 1)),
            Value::Object(fields) => {
                levels > 0 && fields.values().all(|item| fits(item, levels - 1))
            }
            _ => true,
        }
    }
    if fits(value, limits::JSON_DEPTH) { Ok(()) } else { Err(too_deep()) }
}

/// The error for JSON that is nested deeper than the limit.
pub fn too_deep() -> Error {
    let limit = limits::JSON_DEPTH;
    let message =
        format!("The JSON is nested deeper than the limit of {limit} levels. Flatten it.");
    Error::new(ErrorKind::InvalidRequest, message)
}

/// An undeclared argument may be a contact, so not even its name is repeated.
fn check_closed(fields: &JsonObject, schema: &JsonObject) -> Result<()> {
    let is_closed = schema.get("additionalProperties") == Some(&Value::Bool(false));
    let Some(declared) = properties(schema).filter(|_| is_closed) else { return Ok(()) };
    if fields.keys().all(|key| declared.contains_key(key)) {
        return Ok(());
    }
    let names = declared.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
    Err(Error::invalid("arguments", format_args!("one is not declared; send only {names}")))
}

fn properties(schema: &JsonObject) -> Option<&JsonObject> {
    schema.get("properties")?.as_object()
}

/// Unwraps JSON sent inside a string, makes `15000.0` whole, drops the strays of pasted text, and
/// drops optional arguments that are `null` or empty.
fn coerce(value: &mut Value, schema: &JsonObject) {
    let Some(kind) = schema.get("type").and_then(Value::as_str) else { return };
    if let Value::String(text) = value
        && kind != "string"
    {
        match (kind, serde_json::from_str(text)) {
            ("object", Ok(inner @ Value::Object(_)))
            | ("array", Ok(inner @ Value::Array(_)))
            | ("boolean", Ok(inner @ Value::Bool(_)))
            | ("integer" | "number", Ok(inner @ Value::Number(_)))
            | (_, Ok(inner @ Value::Null)) => *value = inner,
            _ if text.is_empty() => *value = Value::Null,
            ("array", _) => *value = Value::Array(vec![value.take()]),
            _ => {}
        }
    }
    match value {
        Value::Number(number) if kind == "integer" && number.is_f64() => {
            let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 9e15);
            if let Some(whole) = whole {
                *value = (whole as i64).into();
            }
        }
        Value::String(text) => text.retain(|character| !text::is_c1(character)),
        Value::Array(items) => {
            if let Some(Value::Object(item_schema)) = schema.get("items") {
                items.iter_mut().for_each(|item| coerce(item, item_schema));
            }
        }
        Value::Object(fields) => {
            let Some(declared) = properties(schema) else { return };
            let required = schema.get("required").and_then(Value::as_array);
            fields.retain(|key, field| {
                if let Some(Value::Object(field_schema)) = declared.get(key) {
                    coerce(field, field_schema);
                } else if wire::is_extension(key) {
                    return true;
                }
                let is_required =
                    required.is_some_and(|names| names.iter().any(|name| name == key));
                !field.is_null() && (is_required || field != "")
            });
        }
        _ => {}
    }
}

/// The path to the first key or string with a control character other than a tab or line break.
fn control_character(value: &Value) -> Option<String> {
    let holds_one =
        |text: &str| text.contains(|c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r'));
    match value {
        Value::String(text) => holds_one(text).then(String::new),
        Value::Array(items) => items.iter().enumerate().find_map(|(index, item)| {
            control_character(item).map(|rest| format!("[{index}]{rest}"))
        }),
        Value::Object(fields) => fields.iter().find_map(|(key, field)| {
            let rest = if holds_one(key) { Some(String::new()) } else { control_character(field) };
            rest.map(|rest| format!(".{key}{rest}"))
        }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use iwant_core::Demand;
    use serde_json::json;

    use super::*;
    use crate::operation::schema;

    fn prepared<I: schemars::JsonSchema>(mut arguments: Value) -> Result<Value> {
        prepare(&mut arguments, &schema::input::<I>()).map(|()| arguments)
    }

    #[test]
    fn loosely_typed_arguments_are_taken() {
        let sent = json!({
            "title": "19\u{9d}84", "price_cents": "15000", "mode": null, "category": "", "location": "Brno", "x_a": null,
            "constraints": r#"{"rules": {"price_min": 100.0, "local_only": "false", "brand_allowlist": "Ash"}}"#,
        });
        let rules = json!({"price_min": 100, "local_only": false, "brand_allowlist": ["Ash"]});
        let taken = json!({
            "title": "1984", "price_cents": 15000, "location": "Brno", "x_a": null,
            "constraints": {"rules": rules},
        });
        assert_eq!(prepared::<Demand>(sent).unwrap(), taken);
    }

    #[test]
    fn control_characters_are_refused_wherever_they_hide() {
        for (sent, path) in [
            (json!({"description": "a\0"}), "description:"),
            (json!({"x_a": [1, {"b\u{1b}": 2}]}), "x_a[1].b:"),
            (json!({"origin": r#"{"agent_id": "\u0000"}"#}), "origin.agent_id:"),
        ] {
            assert!(
                prepared::<Demand>(sent).unwrap_err().message().starts_with(path),
                "for {path}"
            );
        }
        assert!(prepared::<Demand>(json!({"description": "two\r\nlines"})).is_ok());
    }

    #[test]
    fn a_wrong_type_is_told_in_terms_of_json() {
        let problem = |sent| read::<Demand>(sent).unwrap_err().to_string();
        let listing = json!({"x_iwant_listing": {"source": "shop"}});
        assert_eq!(problem(listing), "x_iwant_listing.source_id: is required");
        assert!(problem(json!({"title": "saw", "origin": 1})).ends_with("expected an object"));
        let days = json!({"title": "saw", "constraints": {"rules": {"available_within_days": -1}}});
        assert!(problem(days).ends_with("expected a whole number, neither negative nor huge"));
    }

    #[test]
    fn depth_is_limited() {
        let nested = |levels| (1..levels).fold(json!({}), |inner, _| json!({"x_a": inner}));
        assert!(prepared::<Demand>(nested(32)).is_ok());
        assert_eq!(prepared::<Demand>(nested(33)), Err(too_deep()));
    }

    #[test]
    fn closed_arguments_are_refused_without_an_echo() {
        #[derive(schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        struct Closed {
            _code: String,
        }
        let error = prepared::<Closed>(json!({"me@example.com": 1})).unwrap_err();
        assert_eq!(error.message(), "arguments: one is not declared; send only _code");
    }
}
