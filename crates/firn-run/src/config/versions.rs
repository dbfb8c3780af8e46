//! What tells version 1 from version 2, and the JSON Schema of each.

use firn_core::Result;
use serde_json::{Value, json};

use super::{Config, ConfigPath, Included, Source};
use crate::Report;

/// What version 1 lacks: the type that holds it, its place in the file, and the property.
const ONLY_IN_TWO: &[(&str, &str, &str)] = &[
    ("", "", "scenarios"),
    ("", "", "include"),
    ("", "", "baseUrl"),
    ("", "", "variables"),
    ("", "", "roles"),
    ("", "", "setup"),
    ("", "", "teardown"),
    ("", "", "defaults"),
    ("Browser", "/browser", "runtime"),
    ("Browser", "/browser", "grid"),
    ("Profile", "/browser/profile", "name"),
    ("Profile", "/browser/profile", "auth"),
    ("Capabilities", "/browser/capabilities", "requests"),
];

const ONLY_IN_TESTS_OF_TWO: &[&str] = &["scenario", "with", "steps", "each", "role", "setup", "teardown"];

pub(super) fn check(source: &Source, file: &Value) -> Result<()> {
    let refuse =
        |pointer: &str, cause: &str, hint: &str| Err(source.error(&ConfigPath::of(pointer), cause, hint));
    let length = |pointer: &str| file.pointer(pointer).and_then(Value::as_array).map_or(0, Vec::len);
    let upgrade = r#"write "version": 2"#;
    if file["version"] == 2 {
        let at = "/browser/capabilities/permissions";
        let hint =
            r#"add {"type": "permission", "origin": …, "permissions": […]} to capabilities.requests instead"#;
        if file.pointer(&format!("{at}/clear")) == Some(&json!(true)) {
            return refuse(&format!("{at}/clear"), "permissions.clear must be false in version 2", hint);
        }
        if length(&format!("{at}/entries")) > 0 {
            return refuse(&format!("{at}/entries"), "permissions.entries must be empty in version 2", hint);
        }
        return Ok(());
    }
    if file["version"] != 1 {
        return refuse("/version", "the version must be 1 or 2", upgrade);
    }
    let in_tests = (0..length("/tests")).flat_map(|index| {
        ONLY_IN_TESTS_OF_TWO.iter().map(move |name| (format!("/tests/{index}/{name}"), *name))
    });
    let newer = ONLY_IN_TWO.iter().map(|(_, place, name)| (format!("{place}/{name}"), *name));
    match newer.chain(in_tests).find(|(pointer, _)| file.pointer(pointer).is_some()) {
        Some((pointer, name)) => refuse(&pointer, &format!("version 1 has no property \"{name}\""), upgrade),
        None if length("/browser/extensions") > 1 => {
            refuse("/browser/extensions/1", "version 1 has at most one extension", upgrade)
        }
        None => Ok(()),
    }
}

/// The files of `schemas/`, by name.
pub fn schemas() -> [(&'static str, Value); 4] {
    let mut two = schemars::schema_for!(Config).to_value();
    let mut one = two.clone();
    let remove = |holder: &mut Value, name: &str| {
        holder["properties"].as_object_mut().map(|all| all.shift_remove(name))
    };
    for (holder, _, name) in ONLY_IN_TWO {
        remove(if holder.is_empty() { &mut one } else { &mut one["$defs"][holder] }, name);
    }
    one["$defs"]["Test"]["oneOf"]
        .as_array_mut()
        .into_iter()
        .flatten()
        .for_each(|test| ONLY_IN_TESTS_OF_TWO.iter().for_each(|name| _ = remove(test, name)));
    drop_unused_types(&mut one);
    let permissions = &mut two["$defs"]["Permissions"]["properties"];
    (permissions["clear"]["const"], permissions["entries"]["maxItems"]) = (false.into(), 0.into());
    for (schema, version, extensions) in [(&mut one, 1, 1), (&mut two, 2, crate::plan::MOST_EXTENSIONS)] {
        schema["properties"]["version"] = json!({"const": version});
        schema["$defs"]["Browser"]["properties"]["extensions"]["maxItems"] = extensions.into();
    }
    let included = schemars::schema_for!(Included).to_value();
    [
        ("config.v1", one),
        ("config.v2", two),
        ("included.v2", included),
        ("run", schemars::schema_for!(Report).to_value()),
    ]
}

fn drop_unused_types(schema: &mut Value) {
    let mut types = schema["$defs"].take();
    schema["$defs"] = json!({});
    loop {
        let text = schema.to_string();
        let used = types
            .as_object_mut()
            .into_iter()
            .flatten()
            .find(|(name, body)| !body.is_null() && text.contains(&format!("$defs/{name}\"")));
        let Some((name, body)) = used else { return };
        schema["$defs"][name] = body.take();
    }
}
