//! The properties of `firn.config.json`, from its JSON Schema: as `docs/reference/config.md`, and as text for a terminal.

use std::fmt::Write;

use serde_json::{Map, Value};
use textwrap::{Options, WordSplitter};

const MARKDOWN_INTRODUCTION: &str = r#"# Config

Every property of `firn.config.json`, version 2. [Checks](checks.md) explains how they work together, and `firn help config` prints
them in a terminal. A property in **bold** is required.

```json title="firn.config.json"
{
  "version": 2,
  "project": {"name": "shop"},
  "tests": [{"name": "home", "type": "page", "url": "http://localhost:3000/"}]
}
```

```console
$ firn run --list
home (page) …
1 test
```"#;
const TEXT_INTRODUCTION: &str = r#"The properties of firn.config.json, version 2. A capitalised type has a section of its own below.
firn init writes a first config, and firn schema config.v2 prints the JSON Schema. A small config:

  {
    "version": 2,
    "project": {"name": "shop"},
    "tests": [{"name": "home", "type": "page", "url": "http://localhost:3000/"}]
  }"#;
const TERMINAL_WIDTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Markdown,
    Text,
}

struct Property {
    name: String,
    is_required: bool,
    value: String,
    meaning: String,
}

struct Section {
    title: String,
    /// Whether the section is about one kind of the object in the section before, such as a test of one type.
    is_kind: bool,
    description: Option<String>,
    properties: Vec<Property>,
}

pub fn markdown() -> String {
    let mut out = MARKDOWN_INTRODUCTION.to_owned();
    for Section { title, is_kind, description, properties } in sections(Format::Markdown) {
        out += &if is_kind { format!("\n\n### `{title}`") } else { format!("\n\n## {title}") };
        out.extend(description.map(|text| format!("\n\n{text}")));
        if !properties.is_empty() {
            out += "\n\n| Property | Value | Meaning |\n|---|---|---|";
        }
        for Property { name, is_required, value, meaning } in properties {
            let mark = if is_required { "**" } else { "" };
            _ = write!(out, "\n| {mark}`{name}`{mark} | {value} | {} |", meaning.replace('|', "\\|"));
        }
    }
    out
}

pub fn text() -> String {
    let paragraph = |text: &str, first: &str, rest: &str| {
        let options = Options::new(TERMINAL_WIDTH).initial_indent(first).subsequent_indent(rest);
        let options = options.break_words(false).word_splitter(WordSplitter::NoHyphenation);
        format!("\n{}", textwrap::fill(&text.replace('`', ""), options))
    };
    let (mut out, mut owner) = (TEXT_INTRODUCTION.to_owned(), String::new());
    for Section { title, is_kind, description, properties } in sections(Format::Text) {
        if is_kind {
            _ = write!(out, "\n\n{owner} with {title}");
        } else {
            _ = write!(out, "\n\n{title}");
            owner = title;
        }
        out.extend(description.map(|text| paragraph(&text, "  ", "  ")));
        for Property { name, is_required, value, meaning } in properties {
            let need = if is_required { " (required)" } else { "" };
            out += &paragraph(&format!("{name}: {value}{need}"), "  ", "    ");
            if !meaning.is_empty() {
                out += &paragraph(&meaning, "      ", "      ");
            }
        }
    }
    out
}

fn sections(format: Format) -> Vec<Section> {
    let (_, schema) =
        firn_run::schemas().into_iter().find(|(name, _)| *name == "config.v2").unwrap_or_default();
    let definitions = &schema["$defs"];
    let named = definitions.as_object().into_iter().flatten().map(|(name, shape)| (name.as_str(), shape));
    let described = |properties: &Map<String, Value>, owner: &Value| {
        properties.iter().map(|(name, shape)| property(name, shape, owner, definitions, format)).collect()
    };
    let mut sections = Vec::new();
    for (name, shape) in
        [("The file", &schema)].into_iter().chain(named).filter(|(_, shape)| has_section(shape))
    {
        let kinds = list(&shape["oneOf"]);
        let mut shared = kinds.first().map_or_else(|| properties(shape), properties);
        shared.retain(|name, one| kinds.iter().all(|kind| kind["properties"][name] == *one));
        sections.push(Section {
            title: name.to_owned(),
            is_kind: false,
            description: description(shape),
            properties: described(&shared, kinds.first().unwrap_or(shape)),
        });
        for kind in kinds {
            let mut own = properties(kind);
            let tag = own.iter().find_map(|(name, one)| Some(format!("\"{name}\": {}", one.get("const")?)));
            own.retain(|name, one| !shared.contains_key(name) && one.get("const").is_none());
            sections.push(Section {
                title: tag.unwrap_or_default(),
                is_kind: true,
                description: description(kind),
                properties: described(&own, kind),
            });
        }
    }
    sections
}

fn property(name: &str, shape: &Value, owner: &Value, definitions: &Value, format: Format) -> Property {
    let inline =
        [shape].into_iter().chain(list(&shape["anyOf"])).filter_map(|one| referent(one, definitions));
    let inherited = inline.filter(|(_, one)| !has_section(one)).find_map(|(_, one)| description(one));
    Property {
        name: name.to_owned(),
        is_required: list(&owner["required"]).iter().any(|one| one == name),
        value: value_of(shape, definitions, format),
        meaning: Vec::from_iter(description(shape).into_iter().chain(inherited)).join(" "),
    }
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

fn referent<'a>(shape: &'a Value, definitions: &'a Value) -> Option<(&'a str, &'a Value)> {
    let name = shape["$ref"].as_str()?.rsplit('/').next()?;
    Some((name, &definitions[name]))
}

fn value_of(shape: &Value, definitions: &Value, format: Format) -> String {
    let either = |options: Vec<String>| {
        options.into_iter().filter(|one| one != "null").collect::<Vec<_>>().join(" or ")
    };
    let literal = |value: &Value| format!("`{value}`");
    match referent(shape, definitions) {
        Some((name, shape)) if has_section(shape) && format == Format::Text => return name.to_owned(),
        Some((name, shape)) if has_section(shape) => return format!("[{name}](#{})", name.to_lowercase()),
        Some((_, shape)) => return value_of(shape, definitions, format),
        None => {}
    }
    if let Some(options) = shape.get("anyOf").or(shape.get("oneOf")) {
        return either(list(options).iter().map(|one| value_of(one, definitions, format)).collect());
    }
    let choices = shape.get("const").map_or(list(&shape["enum"]), std::slice::from_ref);
    if !choices.is_empty() {
        return either(choices.iter().filter(|one| !one.is_null()).map(literal).collect());
    }
    // An optional property's type is a list that ends in "null".
    match shape["type"].get(0).unwrap_or(&shape["type"]).as_str() {
        Some("array") => format!("array of {}", value_of(&shape["items"], definitions, format)),
        Some("object") if shape["additionalProperties"].is_object() => {
            format!("object of {}", value_of(&shape["additionalProperties"], definitions, format))
        }
        kind => kind.unwrap_or("any JSON").to_owned(),
    }
}
