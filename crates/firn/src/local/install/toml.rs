//! Edits Codex's TOML config, keeping its comments and layout.

use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::{Edited, SERVER};

/// Codex gives a server only a few variables, and those that its entry names. Any that is not set is skipped.
const PASSED_ON: &str = "FIRN_HOME FIRN_BROWSER FIRN_NO_SANDBOX FIRN_PROFILE FIRN_PROXY FIRN_ROOTS FIRN_BROWSER_URL FIRN_WS_HEADERS \
    FIRN_PYTHON FIRN_SEARCH_URL HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy SSL_CERT_FILE \
    SSL_CERT_DIR DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR XDG_DATA_HOME XDG_CONFIG_HOME \
    SYSTEMROOT WINDIR COMSPEC APPDATA LOCALAPPDATA PROGRAMFILES PROGRAMFILES(X86)";

pub fn edit(text: &str, command: Option<&str>) -> Edited {
    let mut document: DocumentMut = text.parse().map_err(|cause: toml_edit::TomlError| {
        let line = cause
            .span()
            .map_or(1, |span| text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1);
        format!("{} on line {line}", cause.message())
    })?;
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(headless));
    let empty =
        if servers.is_table() { Item::Table(Table::new()) } else { value(toml_edit::InlineTable::new()) };
    let servers = servers.as_table_like_mut().ok_or("its mcp_servers is not a table")?;
    let Some(command) = command else {
        let Some(removed) = servers.remove(SERVER) else { return Ok(text.to_owned()) };
        // Keep the comments above the removed table, which may be about something else.
        let above = removed
            .as_table()
            .and_then(|table| table.decor().prefix()?.as_str())
            .filter(|above| above.contains('#'));
        return Ok(format!("{document}{}", above.unwrap_or_default()));
    };
    let entry =
        servers.entry(SERVER).or_insert(empty).as_table_like_mut().ok_or("its server firn is not a table")?;
    if entry.contains_key("url") {
        return Err("its server firn is one that is reached by URL".into());
    }
    let (present, words) = (entry.get("command"), entry.get("args"));
    if present.is_some_and(|item| !item.is_str()) || words.is_some_and(|item| !item.is_array()) {
        return Err(super::entry::MISSHAPEN.into());
    }
    let words: Vec<_> = words
        .and_then(Item::as_array)
        .into_iter()
        .flatten()
        .map(|word| word.as_str().unwrap_or_default())
        .collect();
    let super::entry::Changes { sets_command, sets_arguments } =
        super::entry::changes(present.and_then(Item::as_str), &words, command)?;
    for (name, mut new, is_due) in [
        ("command", value(command), sets_command),
        ("args", value(Array::from_iter(["mcp"])), sets_arguments),
    ] {
        if is_due {
            let place = entry.entry(name).or_insert(Item::None);
            if let (Some(old), Some(new)) = (place.as_value(), new.as_value_mut()) {
                *new.decor_mut() = old.decor().clone();
            }
            *place = new;
        }
    }
    let passed = entry.entry("env_vars").or_insert(value(Array::new()));
    let passed = passed.as_array_mut().ok_or("the env_vars of its server firn is not a list")?;
    let lacking = Vec::from_iter(
        PASSED_ON.split(' ').filter(|name| passed.iter().all(|one| one.as_str() != Some(name))),
    );
    passed.extend(lacking.iter().copied());
    Ok(if sets_command || sets_arguments || !lacking.is_empty() {
        document.to_string()
    } else {
        text.to_owned()
    })
}
