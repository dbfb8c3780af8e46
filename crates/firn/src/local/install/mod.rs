//! `firn install`: puts firn into an agent host's own config, and changes nothing else there.

mod chrome;
mod dsh;
mod entry;
mod hosts;
mod json;
mod link;
mod toml;

use std::path::{Path, PathBuf};

use clap::Arg;
use firn_core::text::{decode, inert_line};
use firn_core::wire::Reply;
use firn_core::{Code, Error, Result};
use firn_os::files;
use serde_json::json;

use super::{Local, reply, switch};
use hosts::Format;

const SERVER: &str = "firn";
const SKILL: &str = include_str!("../../../../../integrations/skills/firn/SKILL.md");
const LARGEST_CONFIG: u64 = 50_000_000;
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A file's new text, or what is wrong with its present one.
type Edited = std::result::Result<String, String>;

pub fn arguments() -> Vec<Arg> {
    vec![
        Arg::new("host").value_name("HOST").required(true).help(format!(
            "{}, chrome for the extension that lets agents use your own Chrome, or browser-cli for a link of that name beside firn.",
            hosts::NAMES.join(", ")
        )),
        switch("check", "Change nothing, and exit 1 unless it is set up."),
        switch("uninstall", "Take firn out again.").conflicts_with("check"),
        switch("project", "For the project in this folder, and not for the user."),
        super::option("dir", "DIR", "For chrome and browser-cli: put it in this folder."),
    ]
}

/// Desktop programs lack the shell's `PATH`. A link on it is preferred, since that outlives an upgrade.
pub fn own_path() -> Result<String> {
    let program = firn_os::process::own_program().map_err(Error::internal)?;
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut links = std::env::split_paths(&folders)
        .map(|folder| folder.join(SERVER).with_extension(std::env::consts::EXE_EXTENSION));
    let path =
        links.find(|link| link.is_absolute() && files::is_same_file(link, &program)).unwrap_or(program);
    path.into_os_string().into_string().map_err(|_| Error::invalid("firn's own path is not UTF-8", "move it"))
}

fn unusable(path: &Path, cause: &str) -> Error {
    let message = format!("{} was left as it is: {}", path.display(), inert_line(cause));
    Error::new(Code::FileUnusable, message, "mend it, and try again")
}

/// `command` is `None` to take firn out. An empty text stands for no file.
fn edited(format: Format, text: &str, command: Option<&str>) -> Edited {
    match format {
        Format::Json(shape) => json::edit(text, shape, command),
        Format::Toml => toml::edit(text, command),
        Format::Dsh => dsh::edit(text, command),
        Format::Skill => Ok(command.map(|_| SKILL).unwrap_or_default().to_owned()),
    }
}

/// The file's text as it should be, unless it is so already.
fn change_of(path: &Path, format: Format, command: Option<&str>) -> Result<Option<String>> {
    let bytes = if path.exists() { files::read_bounded(path, LARGEST_CONFIG)? } else { Vec::new() };
    let text = decode(&bytes).ok_or_else(|| unusable(path, "it is not UTF-8 text"))?;
    let new = edited(format, &text, command).map_err(|cause| unusable(path, &cause))?;
    let mark =
        if bytes.starts_with(BYTE_ORDER_MARK.as_bytes()) && !new.is_empty() { BYTE_ORDER_MARK } else { "" };
    let line_end = if bytes.contains(&b'\r') { "\r\n" } else { "\n" };
    Ok((new != text).then(|| format!("{mark}{}", new.replace('\n', line_end))))
}

pub fn execute(local: &Local) -> Result<Reply> {
    let (host, flag) = (local.value("host").unwrap_or_default(), |name| local.matches.get_flag(name));
    if host == link::NAME {
        return link::execute(local);
    }
    if host == chrome::NAME {
        return chrome::execute(local);
    }
    let (format, paths) = hosts::place(&host, flag("project").then_some(&local.caller.folder))?;
    // A project's file is shared with people whose firn is elsewhere.
    let program = if flag("project") { SERVER.to_owned() } else { own_path()? };
    let command = (!flag("uninstall")).then_some(program);
    let changes = paths.iter().map(|path| change_of(path, format, command.as_deref()));
    let changes: Vec<(&PathBuf, _)> = paths.iter().zip(changes.collect::<Result<Vec<_>>>()?).collect();
    let (mut lines, differs) = (Vec::new(), changes.iter().any(|(_, new)| new.is_some()));
    for (path, new) in changes {
        let outcome = match (new, command.is_some()) {
            (None, true) => "set up already in",
            (None, false) => "not set up in",
            (Some(_), _) if flag("check") => "missing or out of date in",
            (Some(new), false) if new.is_empty() && !path.is_symlink() => {
                std::fs::remove_file(path).map_err(|cause| Error::file("delete", path, &cause))?;
                "removed from"
            }
            (Some(new), is_adding) => files::rewrite(path, new.as_bytes())
                .map(|()| if is_adding { "set up in" } else { "removed from" })?,
        };
        lines.push(format!("{outcome} {}", path.display()));
    }
    let changed = differs && !flag("check");
    let installed = if flag("check") { !differs } else { command.is_some() };
    lines.extend((changed && installed).then(|| "it takes effect when the host starts again".into()));
    let data = json!({"host": host, "files": paths, "installed": installed, "changed": changed});
    Ok(Reply { exit_status: u8::from(flag("check") && differs), ..reply(lines.join("\n"), data)? })
}
