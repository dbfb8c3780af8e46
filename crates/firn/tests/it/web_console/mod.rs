//! The console, driven by firn itself.

mod automations;
mod guards;
mod live;
mod monitors;
mod runs;
#[cfg(unix)] // Windows does not take the home folder from a variable.
mod shortcut;
mod takeover;
mod web_app;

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

    /// With the person's browser logged in, and at this view.
    fn open(firn: &Firn, flags: &str, view: &str) -> Self {
        let console = Self::start(firn, flags);
        steps(firn, &format!("open {}\nverify-state css=h1 visible", console.link));
        if !view.is_empty() {
            steps(firn, &format!("open '{}'\nverify-state css=h1 visible", console.address(view)));
        }
        console
    }

    fn address(&self, view: &str) -> String {
        format!("{}#/{view}", self.link.split('#').next().unwrap())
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
fn evaluate(firn: &Firn, code: &str) -> String {
    firn.run_words(&["eval", "--profile", "person", "--agent", "person", "--timeout", "30", code]).ok()
}

/// Checks the view wide and dark, and then on a phone's width and light, where it must not scroll sideways.
#[track_caller]
fn is_accessible(firn: &Firn) {
    for (scheme, width) in [("dark", 1280), ("light", 360)] {
        steps(firn, &format!("emulate --color-scheme {scheme}\nresize {width} 720"));
        let audit = firn.data("a11y --profile person --agent person");
        assert_eq!(audit["violations"], 0, "{audit:#}");
        assert_eq!(
            evaluate(firn, "document.documentElement.scrollWidth <= innerWidth"),
            "true",
            "at {width} px"
        );
    }
    steps(firn, "resize 1280 720");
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
