//! The browser that tests get: a real one, which resolves no names but to loopback.

use std::path::{Path, PathBuf};
use std::process::Command;

use firn_core::caller::Caller;
use firn_core::home::Home;
use firn_core::runtime::Runtime;

const QUIET: &str = "--disable-gpu --disable-software-rasterizer --disable-quic --no-pings --disable-background-networking \
    --disable-component-update --disable-sync \
    '--host-resolver-rules=MAP *.staging.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.*'";

/// The shell line that runs it with the script's arguments.
pub fn real_browser() -> String {
    let caller = Caller {
        env: std::env::vars().collect(),
        folder: std::env::current_dir().unwrap(),
        ..Caller::default()
    };
    let found = firn_engine::launch::discover::find(&caller, &Home::from_env().unwrap());
    quietly(&found.expect("the tests need a browser: run them with cargo xtask test"))
}

/// The same for the headless shell. On a system that has no package for it, the full browser takes its part.
pub fn real_headless_shell() -> String {
    let caller = Caller { env: std::env::vars().collect(), ..Caller::default() };
    let found = firn_engine::launch::discover::find_runtime(
        &caller,
        &Home::from_env().unwrap(),
        Runtime::HeadlessShell,
    );
    found.map_or_else(|_| real_browser(), |path| quietly(&path))
}

fn quietly(path: &Path) -> String {
    // Debian's launcher is a script that takes a tenth of each start.
    let behind = Path::new("/usr/lib/chromium/chromium");
    let path = if path == Path::new("/usr/bin/chromium") && behind.is_file() { behind } else { path };
    format!("exec {} {QUIET} \"$@\"", shlex::try_quote(path.to_str().unwrap()).unwrap())
}

/// Written by another process: a file that any of our threads holds open while one forks cannot be run.
pub fn write_script(path: &Path, body: &str) -> PathBuf {
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
    assert!(Command::new("sh").args(["-c", write]).arg(path).arg(body).status().unwrap().success());
    path.to_owned()
}
