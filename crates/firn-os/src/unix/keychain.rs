//! The desktop's store for passwords: the Secret Service on Linux, and the keychain on macOS.
//!
//! Runs `secret-tool` or `security`. A value goes to them on standard input, since arguments are public.

use std::io::Write;
use std::process::{Command, Stdio};

const SERVICE: &str = "firn";

fn run(program: &str, arguments: &[&str], input: &str) -> Option<String> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    _ = child.stdin.take()?.write_all(input.as_bytes());
    let output = child.wait_with_output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}

/// Returns whether the value can now be read back. `key` and `value` need no quoting.
pub fn store(key: &str, value: &str) -> bool {
    if cfg!(target_os = "macos") {
        run("security", &["-i"], &format!("add-generic-password -U -s {SERVICE} -a {key} -w {value}\n"));
    } else {
        run(
            "secret-tool",
            &["store", "--label", &format!("{SERVICE} {key}"), "service", SERVICE, "account", key],
            value,
        );
    }
    read(key).as_deref() == Some(value)
}

pub fn read(key: &str) -> Option<String> {
    if cfg!(target_os = "macos") {
        run("security", &["find-generic-password", "-s", SERVICE, "-a", key, "-w"], "")
    } else {
        run("secret-tool", &["lookup", "service", SERVICE, "account", key], "")
    }
}

/// Returns whether the entry was removed.
pub fn remove(key: &str) -> bool {
    if cfg!(target_os = "macos") {
        run("security", &["delete-generic-password", "-s", SERVICE, "-a", key], "").is_some()
    } else {
        run("secret-tool", &["clear", "service", SERVICE, "account", key], "").is_some()
    }
}
