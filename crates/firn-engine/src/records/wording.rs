//! The text of a console call, from the protocol's descriptions of its arguments.

use firn_core::text::quote;
use serde_json::Value;

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn call_text(arguments: &[Value]) -> String {
    let (mut out, mut rest) = (String::new(), arguments.iter());
    if arguments.len() > 1 && arguments[0]["type"] == "string" {
        let mut format = text(&arguments[0]["value"]).chars().peekable();
        rest.next();
        while let Some(character) = format.next() {
            let takes = |kind: &char| {
                character == '%' && (*kind == '%' || ("sdifoOc".contains(*kind) && rest.len() > 0))
            };
            match format.next_if(takes) {
                None | Some('%') => out.push(character),
                Some('c') => _ = rest.next(),
                Some(_) => out.extend(rest.next().map(argument_text)),
            }
        }
    }
    for argument in rest {
        out.extend((!out.is_empty()).then_some(' '));
        out += &argument_text(argument);
    }
    out
}

pub(crate) fn argument_text(argument: &Value) -> String {
    let description = text(&argument["description"]);
    match (text(&argument["type"]), text(&argument["subtype"])) {
        ("string", _) => text(&argument["value"]).to_owned(),
        ("undefined", _) => "undefined".into(),
        (_, "error") => description.split("\n    at ").next().unwrap_or_default().to_owned(),
        ("object", _) if argument["preview"].is_object() => preview_text(&argument["preview"]),
        _ if description.is_empty() => argument["value"].to_string(),
        _ => description.to_owned(),
    }
}

fn preview_text(preview: &Value) -> String {
    let (description, kind) = (text(&preview["description"]), text(&preview["subtype"]));
    let list = |name: &str| preview[name].as_array().into_iter().flatten();
    let value_of = |property: &Value| match &property["valuePreview"] {
        Value::Null if property["type"] == "string" => quote(text(&property["value"])),
        Value::Null => property["value"]
            .as_str()
            .filter(|value| !value.is_empty())
            .unwrap_or(text(&property["type"]))
            .to_owned(),
        inner => preview_text(inner),
    };
    let mut parts: Vec<String> = match kind {
        _ if preview["type"] == "string" => return quote(description),
        _ if preview["type"] != "object" => return description.to_owned(),
        "node" | "date" | "regexp" | "error" | "null" => return description.to_owned(),
        "array" | "typedarray" => list("properties").map(value_of).collect(),
        "map" | "set" => list("entries")
            .map(|entry| {
                entry.get("key").map_or(String::new(), |key| preview_text(key) + ": ")
                    + &preview_text(&entry["value"])
            })
            .collect(),
        _ => list("properties")
            .map(|property| format!("{}: {}", text(&property["name"]), value_of(property)))
            .collect(),
    };
    parts.extend((preview["overflow"] == true).then(|| "…".to_owned()));
    match (kind, description) {
        ("array" | "typedarray", _) => format!("[{}]", parts.join(", ")),
        (_, "Object") => format!("{{{}}}", parts.join(", ")),
        _ => format!("{description} {{{}}}", parts.join(", ")),
    }
}
