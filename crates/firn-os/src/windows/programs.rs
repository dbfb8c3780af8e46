//! From a command as a config writes it to one that Windows can start.

use std::ffi::{OsStr, OsString};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::access::program_at;

const SCRIPT_FLAGS: [&str; 6] =
    ["-NoLogo", "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File"];

/// What Windows has in place of a program that configs name everywhere else.
fn stand_ins(name: &OsStr) -> &'static [&'static str] {
    match name.to_str() {
        Some("python3") => &["python", "py"],
        Some("pwsh") => &["powershell"],
        _ => &[],
    }
}

/// Searches `search_path` with every executable extension. Windows alone would find `npm.exe` but not `npm.cmd`.
fn find(name: &OsStr, search_path: &OsStr) -> Option<PathBuf> {
    if Path::new(name).components().count() > 1 {
        return program_at(name.into());
    }
    let names = [name].into_iter().chain(stand_ins(name).iter().map(OsStr::new));
    let folders = || std::env::split_paths(search_path).filter(|folder| folder.is_absolute());
    let mut found: Vec<_> =
        names.flat_map(|name| folders().filter_map(move |folder| program_at(folder.join(name)))).collect();
    // `WindowsApps` comes last, since its programs may be stubs that only open the Microsoft Store.
    found.sort_by_key(|path| path.parent().is_some_and(|folder| folder.ends_with("WindowsApps")));
    found.into_iter().next()
}

/// A copy of `written` with its program resolved. The standard library quotes the arguments for a `.cmd` file.
pub fn startable(written: &Command) -> Command {
    let own_path =
        written.get_envs().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).and_then(|(_, value)| value);
    let search_path = own_path.map(OsString::from).or_else(|| std::env::var_os("PATH")).unwrap_or_default();
    let found = |name: &OsStr| Command::new(find(name, &search_path).unwrap_or(name.into()));
    let (program, arguments) = (Path::new(written.get_program()), Vec::from_iter(written.get_args()));
    let is_script = program.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("ps1"));
    let mut command = found(if is_script { "pwsh".as_ref() } else { program.as_ref() });
    match &arguments[..] {
        _ if is_script => command.args(SCRIPT_FLAGS).arg(program).args(&arguments),
        // cmd.exe knows no escapes. With /s it only takes off the outer quotes.
        [flags @ .., line] if program == Path::new("cmd.exe") && flags == ["/d", "/s", "/c"] => {
            command.args(flags).raw_arg([OsStr::new("\""), line, OsStr::new("\"")].join(OsStr::new("")))
        }
        _ => command.args(&arguments),
    };
    command.envs(written.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.current_dir(written.get_current_dir().unwrap_or(".".as_ref()));
    command
}
