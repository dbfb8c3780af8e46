//! A run's events as lines. A terminal also gets one line that says what is under way.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;

use firn_core::Code;
use firn_core::browser_options::TRUST_HINT;
use firn_core::text::{around, inert_line};
use firn_run::events::Event;
use firn_run::evidence::{UNLIKE_PRODUCTION, time};
use firn_run::report::{Decision, FileRole, HookResult, Reason, Status, TestResult};
use firn_run::{Report, comparison};

use crate::output::{print, print_aside};

/// Returns to the line's start and empties it.
const ERASE: &str = "\r\x1b[2K";

pub struct Progress {
    /// With `--json`, standard output is kept for the result.
    is_quiet: bool,
    is_live: bool,
    /// The name and progress text of each running test.
    busy: Mutex<Vec<(String, String)>>,
}

/// The lines that report one test: its verdict, error, pictures and notes.
pub fn test_lines(test: &TestResult, report: &Report) -> Vec<String> {
    let reason =
        around(": ", report.changed.as_ref().and_then(|changed| changed.reasons.get(&test.name)), "");
    let mut lines = vec![format!("{} {} ({}){reason}", test.verdict(), test.name, time(test.duration_ms))];
    let last = test.shown_attempt();
    let is_remote = report.runtime.as_ref().is_some_and(|runtime| runtime.endpoint.is_some());
    if test.status == Status::PassedWithRelaxedWeb {
        lines.push(format!("  it {UNLIKE_PRODUCTION}"));
    } else if let Some(error) = last
        .and_then(|attempt| attempt.error.as_ref())
        .or(test.error.as_ref())
        .filter(|_| test.status != Status::Cancelled)
    {
        let when = if last.is_some_and(|attempt| attempt.reason == Reason::RelaxedWeb) {
            "with relaxed web too: "
        } else {
            ""
        };
        lines.push(format!("  {when}{}: {}", error.code, error.message));
        lines.extend(comparison(error).iter().map(|line| format!("  {line}")));
        lines.extend(last.iter().flat_map(|attempt| attempt.server_side()).map(|line| format!("  {line}")));
        let blocks = last.into_iter().flat_map(|attempt| attempt.blocks.first());
        lines.extend(blocks.map(|block| format!("  {} block: {}", block.kind, block.proof)));
        let files = last.into_iter().flat_map(|attempt| &attempt.files);
        let pictures = files.filter(|file| {
            matches!(file.role, FileRole::Screenshot | FileRole::Actual | FileRole::Diff | FileRole::Video)
        });
        lines.extend(
            pictures.map(|file| format!("  {} {}", file.role, report.folder.join(&file.path).display())),
        );
        lines.extend(
            (matches!(error.code, Code::BaselineDiffers | Code::SpawnFailed | Code::DialogOpen)
                || error.hint.to_string() == TRUST_HINT
                || (is_remote && error.code == Code::NavigationFailed))
                .then(|| format!("  next: {}", error.hint)),
        );
    }
    lines.extend(test.notes().map(|note| format!("  note: {note}")));
    lines.iter().map(|line| inert_line(line)).collect()
}

fn lines(event: &Event, report: &Report) -> Vec<String> {
    let line = match event {
        Event::TestFinished { test } => {
            return report.test(test).map(|test| test_lines(test, report)).unwrap_or_default();
        }
        Event::ServiceStarted(service) => service.ready_ms.map(|millis| {
            format!(
                "{} {} ({})",
                if service.reused { "reused" } else { "ready " },
                service.name,
                time(millis)
            )
        }),
        Event::HookFinished(HookResult { name, attempt }) => {
            let notes = attempt.notes.iter().map(|note| format!("note: {note}"));
            let notes =
                attempt.server_side().into_iter().chain(notes).map(|line| inert_line(&format!("  {line}")));
            return [format!("{} the run's {name} ({})", attempt.status, time(attempt.duration_ms))]
                .into_iter()
                .chain(notes)
                .collect();
        }
        Event::ChangesCovered { not_run } => {
            return not_run
                .iter()
                .map(|lines| inert_line(&format!("changed, and run by no check: {lines}")))
                .collect();
        }
        Event::Noted { what } => Some(format!("note: {what}")),
        Event::ServiceEnded { name, how } => Some(format!("ended  {name} ({how})")),
        Event::CapabilityDecided(one) if one.status == Decision::Degraded => {
            Some(format!("degraded {}: {}", one.label, one.reason.as_deref().unwrap_or_default()))
        }
        Event::RemedyTried(tried) => Some(format!("remedy {}: {}", tried.remedy, tried.reason)),
        Event::CleanedUp(cleanup) => {
            let remaining = cleanup.may_remain.iter().map(|what| format!("may remain: {what}"));
            let others = cleanup.unexpected.iter();
            return remaining
                .chain(others.map(|what| format!("left alone: {what}")))
                .map(|line| inert_line(&line))
                .collect();
        }
        _ => None,
    };
    line.iter().map(|line| inert_line(line)).collect()
}

impl Progress {
    pub fn new(is_quiet: bool) -> Self {
        let is_live = !is_quiet
            && std::io::stderr().is_terminal()
            && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        Self { is_quiet, is_live, busy: Mutex::default() }
    }

    pub fn show(&self, event: &Event, report: &Report) {
        let draw = |text: &str| _ = self.is_live.then(|| std::io::stderr().write_all(text.as_bytes()));
        let Ok(mut busy) = self.busy.lock() else { return };
        let mut set = |test: &str, state: Option<String>| {
            busy.retain(|(other, _)| other != test && !other.is_empty());
            busy.extend(state.map(|state| (test.to_owned(), state)));
        };
        match event {
            Event::Waiting { what } => set("", Some(what.clone())),
            Event::TestStarted { test } => set(test, Some(test.clone())),
            Event::StepStarted { test, place, label, .. } => {
                set(test, Some(format!("{test}: {} ({label})", place.as_deref().unwrap_or_default())))
            }
            Event::HookFinished(hook) => set(&hook.name, None),
            Event::TestFinished { test } => set(test, None),
            Event::AuthTried(login) => set(&login.scenario, None),
            Event::KeptOpen | Event::CleanedUp(_) => busy.clear(),
            Event::ServiceStarted(_)
            | Event::ServiceEnded { .. }
            | Event::Noted { .. }
            | Event::ChangesCovered { .. }
            | Event::RemedyTried(_)
            | Event::CapabilityDecided(_) => {}
            _ => return,
        }
        draw(ERASE);
        lines(event, report).iter().filter(|_| !self.is_quiet).for_each(|line| print(line));
        if let Event::KeptOpen = event {
            let folder = report.folder.to_string_lossy();
            let line = inert_line(&format!(
                "kept open until Ctrl-C, or: firn stop --run {}",
                shlex::try_quote(&folder).unwrap_or_default()
            ));
            if self.is_quiet { print_aside(&line) } else { print(&line) }
        }
        if !busy.is_empty() {
            let done = report.tests.iter().filter(|test| test.status != Status::Skipped).count();
            let states = busy.iter().map(|(_, state)| inert_line(state)).collect::<Vec<_>>().join(" | ");
            // Turn line wrapping off, so that the status stays one line that can be erased.
            draw(&format!("\x1b[?7l[{done}/{}] {states}\x1b[?7h", report.tests.len()));
        }
    }
}
