//! The console, driven by firn itself.

mod automations;
mod guards;
mod live;
mod runs;
#[cfg(unix)] // Windows does not take the home folder from a variable.
mod shortcut;

use std::io::{BufRead, BufReader};
use std::process::Child;

use crate::support::{Firn, system};
#[cfg(unix)]
use crate::support::{Outcome, assert_has};

/// Dropping it ends the console.
struct Console {
    process: Child,
    link: String,
}

impl Console {
    fn start(firn: &Firn, flags: &str) -> Self {
        let (mut process, mut link) = (firn.spawn(&format!("console --no-open {flags}")), String::new());
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut link).unwrap();
        assert!(link.starts_with("http://127.0.0.1:"), "{:?}", process.wait_with_output());
        Self { process, link: link.trim().to_owned() }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        system::interrupt_or_kill(self.process.id());
        _ = self.process.wait();
    }
}

/// The person has a profile of their own, which no run or reset touches.
#[track_caller]
fn steps(firn: &Firn, lines: &str) -> String {
    firn.run_with_input("batch --profile person --agent person --timeout 30", lines.as_bytes()).ok()
}

#[track_caller]
fn is_accessible(firn: &Firn) {
    for scheme in ["dark", "light"] {
        steps(firn, &format!("emulate --color-scheme {scheme}"));
        let audit = firn.data("a11y --profile person --agent person");
        assert_eq!(audit["violations"], 0, "{audit:#}");
    }
}

#[cfg(unix)] // It needs a pseudo-terminal.
#[test]
fn a_bare_console_serves_the_page_only_to_a_person_without_a_tab() {
    let firn = Firn::new();
    firn.refuses("console", "NO_ACTIVE_TAB");
    let first_line_at_terminal = || {
        let script = "import os, pty, sys
pid, terminal = pty.fork()
pid or os.execv(sys.argv[1], sys.argv[1:])
print(open(terminal).readline()); os.kill(pid, 2); os.waitpid(pid, 0)";
        Outcome::from(
            firn.program("python3")
                .args(["-c", script, env!("CARGO_BIN_EXE_firn"), "console"])
                .output()
                .unwrap(),
        )
        .ok()
    };
    assert_has(&first_line_at_terminal(), "http://127.0.0.1:");
    firn.show("<!doctype html><script>console.log('logged')</script>");
    assert_has(&first_line_at_terminal(), "logged");
}
