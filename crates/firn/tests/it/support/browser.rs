//! The browser that tests get: a real one, which resolves no names but to loopback.

use std::path::{Path, PathBuf};

use firn_core::caller::Caller;
use firn_core::home::Home;
use firn_engine::launch::discover;
use firn_os::system::{IS_MACOS, IS_WINDOWS};

/// The file name of the script that starts it.
pub const WRAPPER: &str = if IS_WINDOWS { "browser.cmd" } else { "browser" };

const QUIET: &[&str] = &[
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-quic",
    "--no-pings",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP *.staging.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.*",
];

fn caller() -> Caller {
    Caller {
        env: std::env::vars().map(|(name, value)| (firn_os::system::variable_name(name), value)).collect(),
        folder: std::env::current_dir().unwrap(),
        ..Caller::default()
    }
}

fn installed() -> PathBuf {
    let found = discover::find(&caller(), &Home::from_env().unwrap());
    found.expect("the tests need a browser: run them with cargo xtask test")
}

/// The program, and then its flags.
fn quietly(path: &Path) -> Vec<String> {
    // Debian's launcher is a script that takes a tenth of each start.
    let behind = Path::new("/usr/lib/chromium/chromium");
    let path = if path == Path::new("/usr/bin/chromium") && behind.is_file() { behind } else { path };
    let flags = QUIET.iter().copied().chain(IS_MACOS.then_some("--use-mock-keychain"));
    [path.to_str().unwrap()].into_iter().chain(flags).map(str::to_owned).collect()
}

/// The program and flags that start it, for Node, which refuses to start a `.cmd` file.
pub fn words_for_node(wrapper: &Path) -> Vec<String> {
    if IS_WINDOWS { quietly(&installed()) } else { vec![wrapper.to_str().unwrap().to_owned()] }
}

#[cfg(unix)]
pub fn write_wrapper(folder: &Path) -> PathBuf {
    write_script(&folder.join(WRAPPER), &real_browser())
}

/// `cmd.exe` passes on the handles of the debugging pipe, and waits for the browser.
#[cfg(windows)]
pub fn write_wrapper(folder: &Path) -> PathBuf {
    let (real, wrapper) = (installed(), folder.join(WRAPPER));
    // firn reads a browser's version from the name of a file beside it.
    let version = discover::Build::of(&real).unwrap().version;
    std::fs::write(folder.join(format!("{version}.manifest")), "").unwrap();
    let line = quietly(&real).join("\" \"").replace('%', "%%");
    std::fs::write(&wrapper, format!("@\"{line}\" %*\r\n")).unwrap();
    wrapper
}

/// The shell line that runs it with the script's arguments.
#[cfg(unix)]
pub fn real_browser() -> String {
    shell_line(&installed())
}

/// The same for the headless shell. On a system that has no package for it, the full browser takes its part.
#[cfg(unix)]
pub fn real_headless_shell() -> String {
    let runtime = firn_core::runtime::Runtime::HeadlessShell;
    let found = discover::find_runtime(&caller(), &Home::from_env().unwrap(), runtime);
    found.map_or_else(|_| real_browser(), |path| shell_line(&path))
}

#[cfg(unix)]
fn shell_line(path: &Path) -> String {
    format!("exec {} \"$@\"", shlex::try_join(quietly(path).iter().map(String::as_str)).unwrap())
}

/// Written by another process: a file that any of our threads holds open while one forks cannot be run.
#[cfg(unix)]
pub fn write_script(path: &Path, body: &str) -> PathBuf {
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
    let mut shell = std::process::Command::new("sh");
    assert!(shell.args(["-c", write]).arg(path).arg(body).status().unwrap().success());
    path.to_owned()
}
