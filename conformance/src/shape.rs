//! The shapes that the specifications give their objects, and no stricter ones.

use std::sync::LazyLock;

use serde_json::Value;

use crate::verdict::{Stop, Verdict};

static SHAPES: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("shapes.json")).expect("the shapes are JSON")
});

/// Fails with the first place at which `value` is not the named shape.
pub(crate) fn check(shape: &str, value: &Value) -> Verdict {
    let mut schema = SHAPES.clone();
    schema["$ref"] = format!("#/$defs/{shape}").into();
    let validator = jsonschema::options().should_validate_formats(true).build(&schema);
    validator.expect("the shape exists").validate(value).map_err(|error| {
        let place = error.instance_path();
        let problem = if error.instance().is_object() {
            error.masked().to_string()
        } else {
            error.to_string()
        };
        Stop::Failed(format!("{shape}{place}: {problem}"))
    })
}
