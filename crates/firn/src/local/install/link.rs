//! `firn install browser-cli`: creates the link whose name makes firn act as browser-cli.

use std::path::PathBuf;

use firn_core::{Code, Error, Result};
use firn_os::files;
use firn_os::system::IS_WINDOWS;
use firn_protocol::wire::Reply;
use serde_json::json;

use crate::local::{Local, reply};

pub const NAME: &str = firn_compat_names::browser_cli::PROGRAM;

pub fn execute(local: &Local, args: super::Install) -> Result<Reply> {
    let program = PathBuf::from(super::own_path()?);
    let link = args
        .dir
        .map_or(program.with_file_name(NAME), |folder| local.path(&folder).join(NAME))
        .with_extension(std::env::consts::EXE_EXTENSION);
    let (was_ours, is_adding) = (
        link != program && (link.is_symlink() || IS_WINDOWS) && files::is_same_file(&link, &program),
        !args.uninstall,
    );
    let changed = was_ours != is_adding && !args.check;
    let outcome = match (is_adding, was_ours) {
        (true, true) => "set up already in",
        (true, false) if !changed => "missing in",
        (true, false) if link.symlink_metadata().is_ok() => {
            let message = format!("{} exists, and is not a link to this firn", link.display());
            return Err(Error::new(Code::FileExists, message, "uninstall that program, or give --dir"));
        }
        (true, false) => files::link(&program, &link).map(|()| "set up in")?,
        (false, true) => std::fs::remove_file(&link)
            .map(|()| "removed from")
            .map_err(|cause| Error::file("delete", &link, &cause))?,
        (false, false) => "not set up in",
    };
    let installed = if changed { is_adding } else { was_ours };
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).find_map(|folder| files::program_at(folder.join(NAME)));
    let notice = match found {
        Some(other) if !files::is_same_file(&other, &program) => {
            Some(format!("{} comes first on PATH", other.display()))
        }
        None => Some("its folder is not on PATH".into()),
        Some(_) => None,
    };
    let said = reply(
        format!("{outcome} {}", link.display()),
        json!({"host": NAME, "files": [link], "installed": installed, "changed": changed}),
    )?;
    Ok(Reply {
        exit_status: u8::from(args.check && !installed),
        notices: notice.filter(|_| installed).into_iter().map(Into::into).collect(),
        ..said
    })
}
