//! What to change in an agent host's MCP server entry for firn. Anything that firn did not write is kept.

use std::io::Read;
use std::path::Path;

use firn_core::text::quote_short;

use super::SERVER;

pub const MISSHAPEN: &str = "its server firn needs a text as its command, and a list as its args";

#[derive(Default)]
pub struct Changes {
    pub sets_command: bool,
    pub sets_arguments: bool,
}

/// Whether `command` is a firn binary, at its current or a former path, and not a wrapper script.
pub fn is_firn(command: &str) -> bool {
    let mut start = [0; 2];
    let is_script = std::fs::File::open(command).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"#!";
    let name = command.rsplit(['/', '\\']).next().unwrap_or_default();
    name.trim_end_matches(".exe") == SERVER && !(is_script && Path::new(command).is_absolute())
}

/// Decides what to rewrite, given an entry's current `command` and `args` and the `wanted` command.
pub fn changes(command: Option<&str>, arguments: &[&str], wanted: &str) -> Result<Changes, String> {
    let serves = arguments.iter().flat_map(|argument| argument.split_whitespace()).any(|word| word == "mcp");
    match command {
        Some(wrapper) if wrapper != wanted && !is_firn(wrapper) => {
            let names_firn = arguments.iter().chain([&wrapper]).any(|word| word.contains(SERVER));
            (serves && names_firn)
                .then(Changes::default)
                .ok_or(format!("its server firn runs {}, which firn did not write", quote_short(wrapper)))
        }
        _ if !serves && !arguments.is_empty() => Err("the args of its server firn lack mcp".into()),
        _ => Ok(Changes { sets_command: command != Some(wanted), sets_arguments: !serves }),
    }
}
