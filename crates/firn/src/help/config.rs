//! `docs/reference/config.md`, written from the config's JSON Schema.

use std::fmt::Write;

use serde_json::{Map, Value};

const INTRODUCTION: &str = "# Config

Every property of `firn.config.json`, version 2. [Checks](checks.md) explains them together. A property in **bold** is
required. `firn help config` prints this page.";

pub fn markdown() -> String {
    let (_, schema) =
        firn_run::schemas().into_iter().find(|(name, _)| *name == "config.v2").unwrap_or_default();
    let definitions = &schema["$defs"];
    let named = definitions.as_object().into_iter().flatten().map(|(name, shape)| (name.as_str(), shape));
    let mut out = INTRODUCTION.to_owned();
    for (name, shape) in
        [("The file", &schema)].into_iter().chain(named).filter(|(_, shape)| has_section(shape))
    {
        _ = write!(out, "\n\n## {name}{}", paragraph(shape));
        let kinds = list(&shape["oneOf"]);
        let mut shared = kinds.first().map_or_else(|| properties(shape), properties);
        shared.retain(|name, one| kinds.iter().all(|kind| kind["properties"][name] == *one));
        out += &table(&shared, kinds.first().unwrap_or(shape), definitions);
        for kind in kinds {
            let mut own = properties(kind);
            let tag = own.iter().find_map(|(name, one)| Some(format!("\"{name}\": {}", one.get("const")?)));
            own.retain(|name, one| !shared.contains_key(name) && one.get("const").is_none());
            _ = write!(out, "\n\n### `{}`{}", tag.unwrap_or_default(), paragraph(kind));
            out += &table(&own, kind, definitions);
        }
    }
    out
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn properties(shape: &Value) -> Map<String, Value> {
    shape["properties"].as_object().cloned().unwrap_or_default()
}

/// Whether a schema gets its own section. One without properties is described inline where it is used.
fn has_section(shape: &Value) -> bool {
    shape["properties"].is_object() || list(&shape["oneOf"]).iter().any(has_section)
}

fn description(shape: &Value) -> Option<String> {
    shape["description"].as_str().map(|text| text.replace('\n', " "))
}

fn paragraph(shape: &Value) -> String {
    description(shape).map(|text| format!("\n\n{text}")).unwrap_or_default()
}

fn table(properties: &Map<String, Value>, owner: &Value, definitions: &Value) -> String {
    let row = |(name, shape): (&String, &Value)| {
        let mark = if list(&owner["required"]).iter().any(|one| one == name) { "**" } else { "" };
        let inline =
            [shape].into_iter().chain(list(&shape["anyOf"])).filter_map(|one| referent(one, definitions));
        let inherited = inline.filter(|(_, one)| !has_section(one)).find_map(|(_, one)| description(one));
        let meaning =
            Vec::from_iter(description(shape).into_iter().chain(inherited)).join(" ").replace('|', "\\|");
        format!("\n| {mark}`{name}`{mark} | {} | {meaning} |", value_of(shape, definitions))
    };
    match properties.iter().map(row).collect::<String>() {
        rows if rows.is_empty() => rows,
        rows => format!("\n\n| Property | Value | Meaning |\n|---|---|---|{rows}"),
    }
}

fn referent<'a>(shape: &'a Value, definitions: &'a Value) -> Option<(&'a str, &'a Value)> {
    let name = shape["$ref"].as_str()?.rsplit('/').next()?;
    Some((name, &definitions[name]))
}

fn value_of(shape: &Value, definitions: &Value) -> String {
    let either = |options: Vec<String>| {
        options.into_iter().filter(|one| one != "null").collect::<Vec<_>>().join(" or ")
    };
    let literal = |value: &Value| format!("`{value}`");
    match referent(shape, definitions) {
        Some((name, shape)) if has_section(shape) => return format!("[{name}](#{})", name.to_lowercase()),
        Some((_, shape)) => return value_of(shape, definitions),
        None => {}
    }
    if let Some(options) = shape.get("anyOf").or(shape.get("oneOf")) {
        return either(list(options).iter().map(|one| value_of(one, definitions)).collect());
    }
    let choices = shape.get("const").map_or(list(&shape["enum"]), std::slice::from_ref);
    if !choices.is_empty() {
        return either(choices.iter().filter(|one| !one.is_null()).map(literal).collect());
    }
    // An optional property's type is a list that ends in "null".
    match shape["type"].get(0).unwrap_or(&shape["type"]).as_str() {
        Some("array") => format!("array of {}", value_of(&shape["items"], definitions)),
        Some("object") if shape["additionalProperties"].is_object() => {
            format!("object of {}", value_of(&shape["additionalProperties"], definitions))
        }
        kind => kind.unwrap_or("any JSON").to_owned(),
    }
}
