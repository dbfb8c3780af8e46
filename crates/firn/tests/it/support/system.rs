//! What the tests do differently on Linux, macOS and Windows.

use std::ffi::OsString;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::process::Command;

use firn_os::system::{IS_MACOS, IS_WINDOWS};
use tempfile::TempDir;

use super::Outcome;

pub const IS_LINUX: bool = cfg!(target_os = "linux");

/// Whether firn finds nobody to ask when it has no terminal. Only on Linux can a test withhold the desktop:
/// elsewhere firn would show a dialog, and wait.
pub const HAS_NO_DESKTOP: bool = IS_LINUX;

pub const LINE_END: &str = if IS_WINDOWS { "\r\n" } else { "\n" };

/// For `sh`: the id by which the system knows that shell. Git's `sh` has numbers of its own.
pub const SHELL_PID: &str = if IS_WINDOWS { "$(</proc/$$/winpid)" } else { "$$" };

/// For `sh`: what makes the command after it leave its process group. Only Linux has such a program.
pub const SETSID: &str = if IS_LINUX { "setsid" } else { "" };

/// The variables that Windows programs need. Chrome does not start with a made-up `USERPROFILE`.
const WINDOWS_VARIABLES: &[&str] = &[
    "APPDATA",
    "COMPUTERNAME",
    "COMSPEC",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "PROGRAMW6432",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];

/// A new folder, at a path that has no link or short name in it, and so is the one that firn prints.
pub fn temporary_folder(prefix: &str) -> TempDir {
    // The usual folder of macOS would use up half of a socket's address.
    let parent = if IS_MACOS { "/tmp".into() } else { std::env::temp_dir() };
    tempfile::Builder::new().prefix(prefix).tempdir_in(firn_os::files::real(&parent)).unwrap()
}

/// All variables of a program that a test starts. `user` is its home folder, which Windows does not heed.
pub fn environment(user: &Path) -> Vec<(String, OsString)> {
    let mut path = std::env::var_os("PATH").unwrap();
    if IS_MACOS {
        // These would reach the real keychain, browser and notifications.
        let stand_ins = user.join(".stand-ins");
        std::fs::create_dir(&stand_ins).unwrap();
        for name in ["security", "open", "osascript"] {
            link("/usr/bin/false", stand_ins.join(name));
        }
        path = search_path_with(&stand_ins, &path);
    }
    let mut all: Vec<(&str, OsString)> = vec![("PATH", path), ("HOME", user.into())];
    if !IS_LINUX {
        // That drop-in opens a window wherever there is a desktop.
        all.push(("BROWSER_CLI_HEADLESS", "1".into()));
    }
    if IS_WINDOWS {
        all.extend(WINDOWS_VARIABLES.iter().filter_map(|name| Some((*name, std::env::var_os(name)?))));
        // Git's `sh` would take an argument such as `/CN=shop` for a path, and rewrite it.
        all.push(("MSYS2_ARG_CONV_EXCL", "*".into()));
    }
    all.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// A value for `PATH` in which `first` comes before the others.
pub fn search_path_with(first: &Path, others: &std::ffi::OsStr) -> OsString {
    std::env::join_paths([first.to_owned()].into_iter().chain(std::env::split_paths(others))).unwrap()
}

/// This system's name for a program.
pub fn program_name(name: &str) -> &str {
    if IS_WINDOWS && name == "python3" { "python" } else { name }
}

/// The text with this system's separator for each slash.
pub fn native(text: &str) -> String {
    text.replace('/', MAIN_SEPARATOR_STR)
}

/// How firn words the end of a program.
pub fn exit_status(code: i32) -> String {
    format!("exit {}: {code}", if IS_WINDOWS { "code" } else { "status" })
}

/// Splits a line as `sh` would, except that a Windows path such as `C:\shop\a.json` keeps its backslashes.
pub fn words(line: &str) -> Vec<String> {
    const KEPT: &str = "\u{f8ff}";
    if !IS_WINDOWS {
        return shlex::split(line).unwrap();
    }
    let keep = |word: &str| {
        // A path in JSON has its backslashes escaped already.
        let is_path = word.match_indices(":\\").any(|(at, _)| {
            let before = word[..at].strip_suffix(|drive: char| drive.is_ascii_alphabetic());
            before.is_some_and(|before| !before.ends_with(char::is_alphanumeric))
                && !word[at + 2..].starts_with('\\')
        });
        if is_path { word.replace('\\', KEPT) } else { word.to_owned() }
    };
    let line: String = line.split_inclusive(' ').map(keep).collect();
    shlex::split(&line).unwrap().iter().map(|word| word.replace(KEPT, "\\")).collect()
}

/// Makes a symbolic link to a folder, to a file, or to a file that is not there.
#[track_caller]
pub fn link(target: impl AsRef<Path>, place: impl AsRef<Path>) {
    let (target, place) = (PathBuf::from_iter(target.as_ref().components()), place.as_ref());
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, place).unwrap();
    #[cfg(windows)]
    {
        let made = if place.parent().unwrap().join(&target).is_dir() {
            std::os::windows::fs::symlink_dir(target, place)
        } else {
            std::os::windows::fs::symlink_file(target, place)
        };
        made.expect("the tests make symbolic links, which takes Developer Mode or an administrator");
    }
}

/// Only this user can use the file or folder.
#[track_caller]
pub fn assert_private(path: &Path) {
    #[cfg(unix)]
    {
        let mode = std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap());
        assert_eq!(mode & 0o777, if path.is_dir() { 0o700 } else { 0o600 }, "{path:?}");
    }
    #[cfg(windows)]
    {
        let listed = output_of(Command::new("icacls").arg(path)).to_lowercase();
        let user = format!("\\{}:(", std::env::var("USERNAME").unwrap().to_lowercase());
        assert!(listed.matches(":(").count() == 1 && listed.contains(&user), "{listed}");
    }
}

#[track_caller]
fn output_of(command: &mut Command) -> String {
    let mut output = command.output().unwrap();
    // Windows programs write in the console's code page.
    [&mut output.stdout, &mut output.stderr].into_iter().for_each(|bytes| bytes.retain(u8::is_ascii));
    Outcome::from(output).ok()
}

/// Whether `signal` can send it. On Windows a test can only kill.
pub fn has_signal(name: &str) -> bool {
    !IS_WINDOWS || name == "KILL"
}

/// Only for processes that the test itself has caused to start. Their children get nothing.
#[track_caller]
pub fn signal(name: &str, pid: u32) {
    assert!(has_signal(name), "this system has no SIG{name}");
    if IS_WINDOWS {
        output_of(Command::new("taskkill").args(["/F", "/PID", &pid.to_string()]));
    } else {
        output_of(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]));
    }
}

/// Ends a process as Ctrl-C does, or on Windows by force.
pub fn interrupt_or_kill(pid: u32) {
    if !IS_WINDOWS {
        signal("INT", pid);
    } else if firn_os::process::is_running(pid) {
        signal("KILL", pid);
    }
}

/// Kills a browser's main process. On Windows `pid` is the wrapper's, which stays as the browser's parent.
#[track_caller]
pub fn kill_browser(pid: u32) {
    let family = if IS_WINDOWS { family_of(pid) } else { Vec::new() };
    let main = family.iter().rfind(|(_, line)| line.contains("--user-data-dir") && !line.contains("--type="));
    signal("KILL", main.map_or(pid, |(main, _)| *main));
}

/// The id and command line of each process in the leader's group. On Windows, of the leader and its
/// descendants, the oldest first.
pub fn family_of(leader: u32) -> Vec<(u32, String)> {
    if IS_LINUX {
        let group = leader.to_string();
        let member = |entry: std::fs::DirEntry| {
            let read = |name| std::fs::read_to_string(entry.path().join(name)).ok();
            read("stat")
                .filter(|stat| stat.rsplit(") ").next().unwrap().split(' ').nth(2) == Some(&group))?;
            Some((entry.file_name().to_str()?.parse().ok()?, read("cmdline")?))
        };
        return std::fs::read_dir("/proc").unwrap().flatten().filter_map(member).collect();
    }
    let listing = if IS_WINDOWS {
        // In order of age, since an older process may name a parent whose id has been given out again.
        let script = "Get-CimInstance Win32_Process | Sort-Object CreationDate | \
            ForEach-Object { [Console]::WriteLine(($_.ProcessId, $_.ParentProcessId, $_.CommandLine) -join ' ') }";
        output_of(Command::new("powershell").args(["-NoProfile", "-NonInteractive", "-Command", script]))
    } else {
        output_of(Command::new("ps").args(["-axww", "-o", "pid=", "-o", "pgid=", "-o", "command="]))
    };
    let mut family: Vec<(u32, String)> = Vec::new();
    for (pid, above, line) in listing.lines().filter_map(listed_process) {
        let is_member =
            if IS_WINDOWS { family.iter().any(|(member, _)| *member == above) } else { above == leader };
        if pid == leader || is_member {
            family.push((pid, line.to_owned()));
        }
    }
    family
}

/// A process's id, that of its group or parent, and its command line.
fn listed_process(line: &str) -> Option<(u32, u32, &str)> {
    let (pid, rest) = line.trim_start().split_once(' ')?;
    let (above, command) = rest.trim_start().split_once(' ')?;
    Some((pid.parse().ok()?, above.parse().ok()?, command))
}
