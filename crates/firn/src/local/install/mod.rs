//! `firn install`: puts firn into an agent host's own config, and changes nothing else there.

mod chrome;
mod dsh;
mod entry;
mod hosts;
mod json;
mod link;
mod toml;

use std::path::{Path, PathBuf};

use firn_core::text::{decode, encode_like, inert_line};
use firn_core::{Code, Error, Result};
use firn_os::files;
use firn_protocol::wire::Reply;
use hosts::Format;
use serde_json::json;

use super::{Local, reply};

const SERVER: &str = "firn";
const SKILL: &str = include_str!("../../../../../integrations/skills/firn/SKILL.md");
const LARGEST_CONFIG: u64 = 50_000_000;

/// A file's new text, or what is wrong with its present one.
type Edited = std::result::Result<String, String>;

#[derive(clap::Args)]
pub struct Install {
    #[arg(help = format!("{}, chrome for the extension that lets agents use your own Chrome, or {} for a link of that name beside firn", hosts::NAMES.join(", "), link::NAME))]
    host: String,
    /// Change nothing, and exit 1 unless it is set up.
    #[arg(long)]
    check: bool,
    /// Take firn out again.
    #[arg(long, conflicts_with = "check")]
    uninstall: bool,
    /// For the project in this folder, and not for the user.
    #[arg(long)]
    project: bool,
    /// For chrome and browser-cli: put it in this folder.
    #[arg(long)]
    dir: Option<String>,
}

/// firn's absolute path, since desktop apps lack the shell's `PATH`. Prefers a link on `PATH`, which survives upgrades.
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

/// The file's new content, or `None` if it needs no change.
fn change_of(path: &Path, format: Format, command: Option<&str>) -> Result<Option<Vec<u8>>> {
    let bytes = if path.exists() { files::read_bounded(path, LARGEST_CONFIG)? } else { Vec::new() };
    let text = decode(&bytes).ok_or_else(|| unusable(path, "it is not UTF-8 text"))?;
    let new = edited(format, &text, command).map_err(|cause| unusable(path, &cause))?;

    let line_end = if bytes.contains(&b'\r') { "\r\n" } else { "\n" };
    Ok((new != text)
        .then(|| if new.is_empty() { Vec::new() } else { encode_like(&bytes, &new.replace('\n', line_end)) }))
}

pub fn execute(local: &Local, args: Install) -> Result<Reply> {
    let host = &args.host;
    if host == link::NAME {
        return link::execute(local, args);
    }
    if host == chrome::NAME {
        return chrome::execute(local, args);
    }
    let home = std::env::home_dir().ok_or_else(|| Error::invalid("there is no home folder", "set HOME"))?;
    let user = hosts::User { system: firn_core::system::System::OWN, home, variable: &crate::variable };
    let (format, paths) = hosts::place(host, &user, args.project.then_some(&local.caller.folder))?;
    // A project's file is shared with people whose firn is elsewhere.
    let program = if args.project { SERVER.to_owned() } else { own_path()? };
    let command = (!args.uninstall).then_some(program);
    let changes = paths.iter().map(|path| change_of(path, format, command.as_deref()));
    let changes: Vec<(&PathBuf, _)> = paths.iter().zip(changes.collect::<Result<Vec<_>>>()?).collect();
    let (mut lines, differs) = (Vec::new(), changes.iter().any(|(_, new)| new.is_some()));
    for (path, new) in changes {
        let outcome = match (new, command.is_some()) {
            (None, true) => "set up already in",
            (None, false) => "not set up in",
            (Some(_), _) if args.check => "missing or out of date in",
            (Some(new), false) if new.is_empty() && !path.is_symlink() => {
                std::fs::remove_file(path).map_err(|cause| Error::file("delete", path, &cause))?;
                "removed from"
            }
            (Some(new), is_adding) => {
                files::rewrite(path, &new).map(|()| if is_adding { "set up in" } else { "removed from" })?
            }
        };
        lines.push(format!("{outcome} {}", path.display()));
    }
    let changed = differs && !args.check;
    let installed = if args.check { !differs } else { command.is_some() };
    lines.extend((changed && installed).then(|| "it takes effect when the host starts again".into()));
    let data = json!({"host": host, "files": paths, "installed": installed, "changed": changed});
    Ok(Reply { exit_status: u8::from(args.check && differs), ..reply(lines.join("\n"), data)? })
}
