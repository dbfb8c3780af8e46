//! Edits an agent host's JSON config, keeping its comments and layout.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};

use super::hosts::Shape;
use super::{Edited, SERVER};

/// Gets or creates an object member. Refuses a duplicate key: hosts read the last one, and this parser the first.
fn member(parent: &CstObject, name: &str) -> Result<CstObject, String> {
    if parent.properties().iter().filter(|one| one.decoded_name().is_some_and(|one| one == name)).count() > 1
    {
        return Err(format!("it has \"{name}\" twice"));
    }
    parent.object_value_or_create(name).ok_or_else(|| format!("its \"{name}\" is not an object"))
}

pub fn edit(text: &str, shape: Shape, command: Option<&str>) -> Edited {
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let root = CstRootNode::parse(text, &options).map_err(|cause| cause.to_string())?;
    let servers = member(&root.object_value_or_create().ok_or("it is not an object")?, shape.servers)?;
    let Some(command) = command else {
        return Ok(servers
            .get(SERVER)
            .map(|entry| entry.remove())
            .map_or(text.to_owned(), |()| root.to_string()));
    };
    let entry = member(&servers, SERVER)?;
    let present = entry.to_serde_value().unwrap_or_default();
    if present.get("url").or(present.get("httpUrl")).is_some() {
        return Err("its server firn is one that is reached by URL".into());
    }
    let set = |name, value: CstInputValue| match entry.get(name) {
        Some(member) => member.set_value(value),
        None => drop(entry.append(name, value)),
    };
    if let Some((name, value)) = shape.extra.filter(|(name, _)| present.get(name).is_none()) {
        set(name, value.into());
    }
    let words: Option<Vec<_>> = present["args"]
        .as_array()
        .map(|all| all.iter().map(|word| word.as_str().unwrap_or_default()).collect());
    if !(present["command"].is_null() || present["command"].is_string())
        || (words.is_none() && !present["args"].is_null())
    {
        return Err(super::entry::MISSHAPEN.into());
    }
    let changes = super::entry::changes(present["command"].as_str(), &words.unwrap_or_default(), command)?;
    if changes.sets_command {
        set("command", command.into());
    }
    if changes.sets_arguments {
        set("args", vec!["mcp"].into());
    }
    Ok(root.to_string())
}
