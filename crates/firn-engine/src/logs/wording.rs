//! The text of a console call, from the protocol's descriptions of its arguments.

use firn_chromium::cdp::runtime::{EntryPreview, Preview, PropertyPreview, RemoteObject};
use firn_core::text::quote;

pub(crate) fn call_text(arguments: &[RemoteObject]) -> String {
    let (mut out, mut rest) = (String::new(), arguments.iter());
    if arguments.len() > 1
        && let Some(format) = arguments[0].as_str()
    {
        let mut format = format.chars().peekable();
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

pub(crate) fn argument_text(argument: &RemoteObject) -> String {
    match (argument.r#type.as_str(), &argument.preview, &argument.description) {
        ("undefined", ..) => "undefined".into(),
        _ if argument.subtype == "error" => argument.summary(),
        ("object", Some(preview), _) => preview_text(preview),
        (.., Some(description)) => description.clone(),
        _ => argument.summary(),
    }
}

fn preview_text(preview: &Preview) -> String {
    let (description, kind, properties) =
        (preview.description.as_str(), preview.subtype.as_str(), preview.properties.iter());
    let value_of = |property: &PropertyPreview| match &property.value_preview {
        Some(inner) => preview_text(inner),
        None if property.r#type == "string" => quote(&property.value),
        None if property.value.is_empty() => property.r#type.clone(),
        None => property.value.clone(),
    };
    let entry_text = |entry: &EntryPreview| {
        entry.key.as_ref().map_or(String::new(), |key| preview_text(key) + ": ") + &preview_text(&entry.value)
    };
    let mut parts: Vec<String> = match kind {
        _ if preview.r#type == "string" => return quote(description),
        _ if preview.r#type != "object" => return description.to_owned(),
        "node" | "date" | "regexp" | "error" | "null" => return description.to_owned(),
        "array" | "typedarray" => properties.map(value_of).collect(),
        "map" | "set" => preview.entries.iter().map(entry_text).collect(),
        _ => properties.map(|property| format!("{}: {}", property.name, value_of(property))).collect(),
    };
    parts.extend(preview.overflow.then(|| "…".to_owned()));
    match (kind, description) {
        ("array" | "typedarray", _) => format!("[{}]", parts.join(", ")),
        (_, "Object") => format!("{{{}}}", parts.join(", ")),
        _ => format!("{description} {{{}}}", parts.join(", ")),
    }
}
