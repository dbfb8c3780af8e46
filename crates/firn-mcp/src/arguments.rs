//! A tool's arguments: a schema limited to the keywords that every model API accepts, and lenient parsing.

use firn_core::text::{nearest, quote_short};
use firn_core::{Error, Result};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Simplifies a JSON Schema: drops `null` as a type or a choice, and drops limits and defaults.
fn plain(full: &Value) -> Value {
    let mut schema = json!({"type": full["type"].get(0).unwrap_or(&full["type"])});
    if full["enum"].is_array() {
        schema["enum"] = items(&full["enum"]).filter(|choice| !choice.is_null()).cloned().collect();
    }
    if full["type"] == "object" && full["additionalProperties"].is_null() || full["properties"].is_object() {
        let properties = full["properties"].as_object().into_iter().flatten();
        schema["properties"] =
            Value::Object(properties.map(|(name, property)| (name.clone(), plain(property))).collect());
    }
    let rest = [
        ("items", full.get("items").map(plain)),
        ("required", full.get("required").cloned()),
        ("description", full["description"].as_str().map(|text| text.replace('\n', " ").into())),
    ];
    rest.into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .for_each(|(name, value)| schema[name] = value);
    schema
}

pub fn schema_of<T: JsonSchema>() -> Value {
    plain(&firn_protocol::spec::schema::<T>())
}

pub fn read_arguments<T: JsonSchema + DeserializeOwned>(given: Value) -> Result<T> {
    serde_json::from_value(coerce(&schema_of::<T>(), "the arguments", given)?).map_err(|cause| {
        Error::carried_by(&cause).unwrap_or_else(|| Error::invalid(cause.to_string(), "see tools/list"))
    })
}

fn in_words(schema: &Value) -> String {
    match schema["type"].as_str().unwrap_or_default() {
        _ if schema["enum"].is_array() => {
            format!("one of {}", Vec::from_iter(items(&schema["enum"]).filter_map(Value::as_str)).join(", "))
        }
        "string" => "text".into(),
        "boolean" => "true or false".into(),
        "number" => "a number".into(),
        "integer" => "a whole number from 0".into(),
        other => format!("an {other}"),
    }
}

/// Converts a value to its schema's type. Clients send numbers, flags and arrays as text, and text as numbers.
fn coerce(schema: &Value, name: &str, given: Value) -> Result<Value> {
    let wrong =
        || Error::invalid(format!("{name} is of the wrong kind"), format!("give {}", in_words(schema)));
    let kind = schema["type"].as_str().unwrap_or_default();
    let given = match (kind, given) {
        ("string", given) => given,
        ("array", Value::String(text)) => {
            serde_json::from_str(&text).ok().filter(Value::is_array).unwrap_or_else(|| json!([text]))
        }
        (_, Value::String(text)) => serde_json::from_str(&text).map_err(|_| wrong())?,
        (_, given) => given,
    };
    match (kind, given) {
        (_, given) if schema["enum"].is_array() => {
            items(&schema["enum"]).find(|choice| **choice == given).cloned().ok_or_else(wrong)
        }
        ("string", given @ (Value::Number(_) | Value::Bool(_))) => Ok(given.to_string().into()),
        ("integer", Value::Number(number)) => {
            let whole = number
                .as_f64()
                .filter(|number| number.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(number));
            whole.map(|number| (number as u32).into()).ok_or_else(wrong)
        }
        ("array", Value::Array(all)) => {
            all.into_iter().map(|one| coerce(&schema["items"], &format!("an item of {name}"), one)).collect()
        }
        ("object", Value::Object(members)) if let Some(properties) = schema["properties"].as_object() => {
            coerce_members(properties, &schema["required"], members)
        }
        ("string", given @ Value::String(_))
        | ("boolean", given @ Value::Bool(_))
        | ("number", given @ Value::Number(_))
        | ("object", given @ Value::Object(_)) => Ok(given),
        _ => Err(wrong()),
    }
}

fn coerce_members(
    properties: &Map<String, Value>,
    required: &Value,
    given: Map<String, Value>,
) -> Result<Value> {
    let names = || properties.keys().map(String::as_str);
    let mut read = Map::new();
    for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        let schema = properties.get(&name).ok_or_else(|| {
            let all = if properties.is_empty() {
                "it takes none".into()
            } else {
                format!("use {}", Vec::from_iter(names()).join(", "))
            };
            let hint = nearest(&name, names()).map_or(all, |near| format!("did you mean {near}?"));
            Error::invalid(format!("there is no argument {}", quote_short(&name)), hint)
        })?;
        read.insert(name.clone(), coerce(schema, &name, value)?);
    }
    match items(required).filter_map(Value::as_str).find(|name| !read.contains_key(*name)) {
        Some(name) => Err(Error::invalid(
            format!("{name} is missing"),
            format!("give it, as {}", in_words(&properties[name])),
        )),
        None => Ok(read.into()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct Sample {
        text: String,
        count: Option<u32>,
        all: Option<bool>,
        paths: Option<Vec<String>>,
    }

    fn read(given: Value) -> Result<Value> {
        coerce(&schema_of::<Sample>(), "it", given)
    }

    #[test]
    fn what_is_plainly_meant_is_taken_and_nothing_is_guessed() {
        let given = json!({"text": 7, "count": 2.0, "all": null, "paths": "[a].txt"});
        assert_eq!(read(given), Ok(json!({"text": "7", "count": 2, "paths": ["[a].txt"]})));
        for bad in [
            json!({}),
            json!({"text": []}),
            json!({"text": "", "count": -1}),
            json!({"text": "", "all": "yes"}),
            json!({"text": "", "": 1}),
        ] {
            assert!(read(bad.clone()).is_err(), "{bad}");
        }
        assert_eq!(read(json!({"txt": ""})).unwrap_err().hint.to_string(), "did you mean text?");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn arguments_read_the_same_as_text(text in ".{0,8}", count: u32, all: bool, paths in prop::collection::vec(".{0,5}", 0..3)) {
            let plain = json!({"text": text, "count": count, "all": all, "paths": paths});
            let as_text = json!({"text": text, "count": count.to_string(), "all": all.to_string(), "paths": json!(paths).to_string()});
            prop_assert_eq!(read(as_text), Ok(plain));
        }
    }
}
