//! A string in TOML that `false` takes away, as an `Option<String>`.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};
use toml::Value;

pub(super) fn serialize<S: Serializer>(text: &Option<String>, to: S) -> Result<S::Ok, S::Error> {
    match text {
        Some(text) => to.serialize_str(text),
        None => to.serialize_bool(false),
    }
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    match Value::deserialize(from)? {
        Value::String(text) => Ok(Some(text)),
        Value::Boolean(false) => Ok(None),
        _ => Err(Error::custom("expected a string, or `false` for none")),
    }
}

/// Stands for such a field in the JSON Schema.
pub(super) struct Removable;

impl JsonSchema for Removable {
    fn schema_name() -> Cow<'static, str> {
        "Removable".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "type": "string" }, { "const": false }] })
    }
}
