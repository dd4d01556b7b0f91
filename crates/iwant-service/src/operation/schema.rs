//! JSON Schemas in the plain form that every model's API accepts.

use iwant_core::{JsonObject, Match, MatchResponse, Outcome, Want};
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform as _};
use schemars::{JsonSchema, Schema};
use serde_json::Value;

/// The schemas that §15 asks a server to publish, by file name.
pub fn published_schemas() -> [(&'static str, Schema); 4] {
    let settings = || inlined().for_serialize();
    [
        ("want.json", generate::<Want>(settings())),
        ("match.json", generate::<Match>(settings())),
        ("match-response.json", generate::<MatchResponse>(settings())),
        ("outcome.json", generate::<Outcome>(settings())),
    ]
}

pub(crate) fn input<T: JsonSchema>() -> JsonObject {
    let mut schema =
        embedded(generate::<T>(inlined().with_transform(RecursiveTransform(drop_null))));
    // Some model APIs refuse an object without properties.
    schema.entry("properties").or_insert_with(|| JsonObject::new().into());
    schema
}

/// Google's SDK fails on a boolean where a schema may stand, and leaves out `oneOf`. The arguments
/// are still checked against the whole schema.
pub(super) fn for_models(input: JsonObject) -> JsonObject {
    let mut schema = Schema::from(input);
    RecursiveTransform(|schema: &mut Schema| {
        if let Some(object) = schema.as_object_mut() {
            object.shift_remove("additionalProperties");
            list_words(object);
        }
    })
    .transform(&mut schema);
    embedded(schema)
}

/// Makes an `enum` of a choice among words that are each described.
fn list_words(object: &mut JsonObject) {
    let Some(Value::Array(choices)) = object.get("oneOf") else { return };
    let word = |choice: &Value| choice.get("const").filter(|word| word.is_string()).cloned();
    if let Some(words) = choices.iter().map(word).collect::<Option<Value>>() {
        object.shift_remove("oneOf");
        object.extend([("type".into(), "string".into()), ("enum".into(), words)]);
    }
}

pub(super) fn output<T: JsonSchema>() -> JsonObject {
    embedded(generate::<T>(inlined().for_serialize()))
}

fn inlined() -> SchemaSettings {
    SchemaSettings::draft2020_12()
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(RecursiveTransform(drop_rust_formats))
}

fn generate<T: JsonSchema>(settings: SchemaSettings) -> Schema {
    settings.into_generator().into_root_schema_for::<T>()
}

/// The operation's own name and description stand in for the type's.
fn embedded(mut schema: Schema) -> JsonObject {
    let mut object = std::mem::take(schema.ensure_object());
    object.retain(|key, _| !matches!(key.as_str(), "$schema" | "title" | "description"));
    object
}

fn drop_rust_formats(schema: &mut Schema) {
    let format = schema.get("format").and_then(Value::as_str);
    if format.is_some_and(|format| !matches!(format, "date-time" | "uuid" | "uri")) {
        schema.remove("format");
    }
}

/// An optional argument is left out, and need not be declared as `null` too.
fn drop_null(schema: &mut Schema) {
    let Some(object) = schema.as_object_mut() else { return };
    if let Some(Value::Array(choices)) = object.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
        if let [Value::Object(only)] = choices.as_mut_slice() {
            let only = std::mem::take(only);
            object.shift_remove("anyOf");
            for (key, value) in only {
                object.entry(key).or_insert(value);
            }
        }
    }
    if let Some(Value::Array(types)) = object.get_mut("type") {
        types.retain(|kind| kind != "null");
        if let [only] = types.as_mut_slice() {
            object["type"] = only.take();
        }
    }
    if let Some(Value::Array(words)) = object.get_mut("enum") {
        words.retain(|word| !word.is_null());
    }
    object.shift_remove("default");
}
