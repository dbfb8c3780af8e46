//! A question at the terminal, or in a dialog.

use std::fs::OpenOptions;
use std::io::{IsTerminal, Read, Write};
use std::os::fd::AsRawFd;
use std::process::{Command, Stdio};

use crate::ask::{POLL, is_yes};

const APPLE_SCRIPT: &str = r#"on run question
display dialog (item 1 of question) with title "firn" buttons {"No", "Yes"} default button "No" cancel button "No"
end run"#;

/// Absolute paths, since a changed `PATH` could otherwise fake the answer. Each exits with 0 for yes only.
const DIALOGS: &[(&str, &[&str])] = &[
    ("/usr/bin/osascript", &["-e", APPLE_SCRIPT]),
    (
        "/usr/bin/zenity",
        &["--question", "--title=firn", "--no-markup", "--default-cancel", "--width=480", "--text"],
    ),
    ("/usr/bin/xmessage", &["-title", "firn", "-center", "-buttons", "No:1,Yes:0", "-default", "No"]),
];
const DESKTOP_VARIABLES: &[&str] =
    &["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "LANG", "HOME"];

/// Waits a moment for input. Uses `select`, since on macOS `poll` does not work on `/dev/tty`.
fn has_input(descriptor: i32) -> bool {
    let mut time_limit = libc::timeval { tv_sec: 0, tv_usec: POLL.subsec_micros() as _ };
    // SAFETY: the set is plain bits, and the descriptor is within its size.
    (descriptor as usize) < libc::FD_SETSIZE
        && unsafe {
            let (mut watched, none) = (std::mem::zeroed(), std::ptr::null_mut());
            libc::FD_SET(descriptor, &mut watched);
            libc::select(descriptor + 1, &mut watched, none, none, &mut time_limit) > 0
        }
}

/// `None` if there is no terminal, and `Some(None)` if nobody answered.
pub fn at_terminal(question: &str, waits: &dyn Fn() -> bool) -> Option<Option<bool>> {
    // With stdin redirected, assume that nobody is watching, even if there is a controlling terminal.
    let terminal =
        std::io::stdin().is_terminal().then(|| OpenOptions::new().read(true).write(true).open("/dev/tty"));
    let mut terminal = terminal?.ok()?;
    let descriptor = terminal.as_raw_fd();
    // SAFETY: the descriptor is open, and these calls take nothing else.
    unsafe {
        if libc::tcgetpgrp(descriptor) != libc::getpgrp() {
            return None;
        }
        // What was typed before the question is no answer to it.
        libc::tcflush(descriptor, libc::TCIFLUSH);
    }
    write!(terminal, "{question}\nGo ahead? [yes/no] ").ok()?;
    let mut answer = Vec::new();
    while waits() && !answer.ends_with(b"\n") && !answer.ends_with(b"\r") {
        if has_input(descriptor) {
            let mut typed = [0; 256];
            let Ok(length @ 1..) = terminal.read(&mut typed) else { return Some(Some(false)) };
            answer.extend(&typed[..length]);
        }
    }
    Some(waits().then(|| is_yes(&answer)))
}

pub fn on_desktop(question: &str, waits: &dyn Fn() -> bool) -> Option<Option<bool>> {
    let env = DESKTOP_VARIABLES
        .iter()
        .filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?)))
        .collect();
    let (program, arguments) = DIALOGS.iter().find(|(program, _)| {
        crate::system::has_display(&env) && crate::files::is_executable(program.as_ref())
    })?;
    let mut command = Command::new(program);
    // zenity reads backslashes as escapes.
    command.args(*arguments).arg(question.replace('\\', "/")).env_clear().envs(&env);
    let dialog = crate::tree::ProcessTree::spawn(
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()),
    )
    .ok()?;
    while waits() && dialog.status().is_none() {
        std::thread::sleep(POLL);
    }
    Some(dialog.status().map(|status| status.success()))
}
