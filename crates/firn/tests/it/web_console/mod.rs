//! The console, driven by firn itself.

mod automations;
mod guards;
mod live;
mod runs;
mod shortcut;

use std::io::{BufRead, BufReader};
use std::process::Child;

use crate::support::{Firn, signal};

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
        signal("INT", self.process.id());
        _ = self.process.wait();
    }
}

/// The person has a profile of their own, which no run or reset touches.
#[track_caller]
fn steps(firn: &Firn, lines: &str) -> String {
    firn.run_with_input("batch --profile person --agent person --timeout 60", lines.as_bytes()).ok()
}

#[track_caller]
fn is_accessible(firn: &Firn) {
    for scheme in ["dark", "light"] {
        steps(firn, &format!("emulate --color-scheme {scheme}"));
        let audit = firn.data("a11y --profile person --agent person");
        assert_eq!(audit["violations"], 0, "{audit:#}");
    }
}
