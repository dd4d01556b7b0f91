//! Helpers for reading arguments so that every error names its field and its fix.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::{Error, ErrorKind, JsonObject, Result, limits, text};

/// Deserializes with the path of a failing field in front of the message.
///
/// Serde forgets paths inside a flattened field, so name this in its `deserialize_with`.
pub fn with_paths<'de, T: Deserialize<'de>, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
    serde_path_to_error::deserialize(input).map_err(|error| {
        if error.path().iter().len() == 0 {
            error.into_inner()
        } else {
            D::Error::custom(format_args!("{}: {}", error.path(), error.inner()))
        }
    })
}

/// Deserializes a string through the type's [`FromStr`].
pub fn from_text<'de, T, D>(input: D) -> Result<T, D::Error>
where
    T: FromStr<Err: Display>,
    D: Deserializer<'de>,
{
    String::deserialize(input)?.parse().map_err(D::Error::custom)
}

/// The error for a text that is not what it should be.
pub fn unreadable(given: &str, expected: &str) -> Error {
    let given = text::excerpt(given, 40);
    Error::new(ErrorKind::InvalidParams, format!("{given:?} is not {expected}"))
}

/// Refuses a count that does not lie between 1 and `most`.
pub fn check_count<N>(field: &str, count: N, most: N) -> Result<N>
where
    N: PartialOrd + From<u8> + std::fmt::Display,
{
    let refusal = || Error::invalid(field, format_args!("must lie between 1 and {most}"));
    (count >= N::from(1) && count <= most).then_some(count).ok_or_else(refusal)
}

/// Refuses a text of more than `limit` characters.
pub fn check_length(field: &str, value: &str, limit: usize) -> Result<()> {
    match value.chars().count() {
        length if length <= limit => Ok(()),
        length => Err(Error::invalid(
            field,
            format_args!("has {length} characters; shorten it to at most {limit}"),
        )),
    }
}

/// Refuses free-form JSON that is larger than [`limits::EXTENSION_BYTES`].
pub(crate) fn check_size<'a>(
    field: &str,
    objects: impl IntoIterator<Item = &'a JsonObject>,
) -> Result<()> {
    let filled = objects.into_iter().filter(|object| !object.is_empty());
    let size: usize = filled.flat_map(serde_json::to_vec).map(|bytes| bytes.len()).sum();
    if size <= limits::EXTENSION_BYTES {
        return Ok(());
    }
    let limit = limits::EXTENSION_BYTES;
    Err(Error::invalid(field, format_args!("{size} bytes is over the limit of {limit} (8 KiB)")))
}

/// Whether a key lies in the namespace that §12.2 leaves to extensions.
pub fn is_extension(key: &str) -> bool {
    key.starts_with("x_")
}

/// For `skip_serializing_if` on flags that are absent unless set.
pub fn is_false(flag: &bool) -> bool {
    !flag
}

/// Marks no property of an object's schema as required.
pub fn require_nothing(schema: &mut schemars::Schema) {
    schema.remove("required");
}

/// Marks properties of an object's schema as required.
pub fn require(schema: &mut schemars::Schema, properties: &[&str]) {
    let required = schema.ensure_object().entry("required").or_insert(serde_json::json!([]));
    if let Some(required) = required.as_array_mut() {
        required.extend(properties.iter().map(|&name| name.into()));
    }
}
