//! Redacts known secrets in JSON, and keeps it readable as its type where a JSON Schema describes it.

use serde_json::Value;

use super::{SHORTEST, scrub, scrub_in_place};
use crate::redact::MARK;

/// Redacts known secrets in JSON. Keys of only lower-case letters and `_` stay, since programs rely on them.
pub fn scrub_json(json: &mut Value) {
    scrub_typed_json(json, &Value::Null);
}

/// As [`scrub_json`], but leaves what `schema` fixes: property names, the words of enums, and members typed as numbers.
/// Those equal a secret only by chance, and without them the JSON could not be parsed into its type.
pub fn scrub_typed_json(json: &mut Value, schema: &Value) {
    scrub_value(json, &alternatives(schema, schema), schema);
}

/// `schema`, and all that it includes by `$ref`, `anyOf`, `oneOf` and `allOf`.
fn alternatives<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let referred = schema["$ref"].as_str().and_then(|path| root.pointer(path.strip_prefix('#')?));
    let listed = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|keyword| schema[keyword].as_array());
    let included = referred.into_iter().chain(listed.flatten());
    included.flat_map(|included| alternatives(included, root)).chain([schema]).collect()
}

/// Whether a keyword that takes one value or a list, such as `type`, has this value.
fn has(keyword: &Value, value: &str) -> bool {
    keyword == value || keyword.as_array().is_some_and(|values| values.iter().any(|one| one == value))
}

/// Whether the schema takes any JSON at all, as it does for the result of a page's script.
fn is_open(schema: &Value) -> bool {
    let keywords = ["type", "$ref", "anyOf", "oneOf", "allOf"];
    keywords.into_iter().all(|keyword| schema.get(keyword).is_none())
}

/// `schemas` are all that may describe `json`. If one of them is open, `json` may be a page's data, and all of it is redacted.
fn scrub_value<'a>(json: &mut Value, schemas: &[&'a Value], root: &'a Value) {
    let schemas = if schemas.iter().any(|schema| is_open(schema)) { &[] } else { schemas };
    let any = |keyword: &str, value: &str| schemas.iter().any(|schema| has(&schema[keyword], value));
    let below = |child: &dyn Fn(&'a Value) -> Option<&'a Value>| -> Vec<_> {
        schemas.iter().copied().filter_map(child).flat_map(|child| alternatives(child, root)).collect()
    };
    match json {
        Value::String(text) if !any("enum", text) && !any("const", text) => scrub_in_place(text),
        Value::Number(number) if !any("type", "integer") && !any("type", "number") => {
            // A short number is far more often a count or a size.
            let digits = number.to_string();
            if digits.len() > SHORTEST + 1 && scrub(&digits) == MARK {
                *json = MARK.into();
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let of_item = below(&|schema| schema["prefixItems"].get(index).or(schema.get("items")));
                scrub_value(item, &of_item, root);
            }
        }
        Value::Object(members) => {
            let scrubbed = std::mem::take(members).into_iter().map(|(mut name, mut value)| {
                let of_member =
                    below(&|schema| schema["properties"].get(&name).or(schema.get("additionalProperties")));
                scrub_value(&mut value, &of_member, root);
                let is_declared = schemas.iter().any(|schema| schema["properties"].get(&name).is_some());
                if !is_declared && name.contains(|sign: char| !sign.is_ascii_lowercase() && sign != '_') {
                    scrub_in_place(&mut name);
                }
                (name, value)
            });
            *members = scrubbed.collect();
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use schemars::JsonSchema;
    use serde::{Deserialize, Serialize};
    use serde_json::json;

    use super::*;
    use crate::secrets::SecretGuard;

    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    enum Animal {
        Wombat,
    }

    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "kind", rename_all = "lowercase")]
    enum Entry {
        Wombat { animal: Option<Animal>, bytes: u64, name: String, sizes: BTreeMap<String, (u64, String)> },
        Script { result: Value },
    }

    #[derive(JsonSchema)]
    #[serde(untagged)]
    #[expect(dead_code, reason = "only the schema is used")]
    enum Either {
        Size { value: u64 },
        Script { value: Value },
    }

    #[test]
    fn a_type_keeps_its_own_words_and_numbers_and_nothing_else() {
        let _held = SecretGuard::hold(&["wombat".into(), "7365291".into()]);
        let mut entries = json!([
            {"kind": "wombat", "animal": "wombat", "bytes": 7365291, "name": "wombat", "sizes": {"7365291": [7365291, "wombat"]}},
            {"kind": "script", "result": {"kind": "wombat", "bytes": 7365291}},
        ]);
        scrub_typed_json(&mut entries, schemars::schema_for!(Vec<Entry>).as_value());
        let expected = json!([
            {"kind": "wombat", "animal": "wombat", "bytes": 7365291, "name": MARK, "sizes": {MARK: [7365291, MARK]}},
            {"kind": "script", "result": {"kind": MARK, "bytes": MARK}},
        ]);
        assert_eq!(entries, expected);
        serde_json::from_value::<Vec<Entry>>(entries).unwrap();

        let mut either = json!({"value": 7365291});
        scrub_typed_json(&mut either, schemars::schema_for!(Either).as_value());
        assert_eq!(either, json!({"value": MARK}));
    }
}
