//! A page test: a scenario's steps in a tab of its own.

use std::io::Write;

use firn_core::wire::{Call, Dispatch};
use firn_core::{Code, Error, Result};
use serde_json::json;

use crate::config::Screenshots;
use crate::events::TestResult;
use crate::evidence;
use crate::plan::Step;
use crate::runner::Run;

/// A page that hangs must not hold up the run a second time.
const SCREENSHOT_TIMEOUT_MS: u64 = 5_000;

pub(super) fn run(
    run: &Run,
    index: usize,
    steps: &[Step],
    fresh_context: bool,
    result: &mut TestResult,
) -> Result<()> {
    let mut tabs = run.browsers.lease(fresh_context)?;
    let mut log = evidence::create(
        run.folder,
        result.log.insert(evidence::file_name("logs/tests", index, &result.name, "log")),
    )?;
    let outcome = steps.iter().enumerate().try_for_each(|(number, step)| {
        let place = format!("step {} ({})", number + 1, step.label);
        let outcome = if run.is_interrupted() {
            Err(Error::cancelled())
        } else {
            take(&mut *tabs, step, &steps[number + 1..])
        };
        _ = writeln!(
            log,
            "{}: {}",
            firn_core::text::inert_line(&place),
            outcome.as_ref().map_or_else(Error::to_string, |()| "ok".to_owned())
        );
        outcome.map_err(|error| error.within(place))
    });
    let wanted = match run.plan.screenshots {
        Screenshots::Always => true,
        Screenshots::OnFailure => outcome.is_err(),
        Screenshots::Never => false,
    };
    if wanted && !run.is_interrupted() {
        let name = evidence::file_name("screenshots", index, &result.name, "png");
        let call = Call {
            command: "screenshot".into(),
            args: json!({"path": run.folder.join(&name)}),
            timeout_ms: Some(SCREENSHOT_TIMEOUT_MS),
        };
        match tabs.call(call) {
            Ok(_) => result.screenshot = Some(name),
            Err(error) => _ = writeln!(log, "no screenshot: {error}"),
        }
    }
    outcome
}

fn take(tabs: &mut dyn Dispatch, step: &Step, later: &[Step]) -> Result<()> {
    let data = tabs.call(step.call.clone())?;
    // A scenario may test an error page. One that asserts nothing about it has met a fault.
    let mut on_this_page =
        later.iter().map(|step| &step.call.command).take_while(|command| *command != "open");
    let status = data["page"]["status"].as_u64().or(data["changes"]["page"]["status"].as_u64());
    match status.filter(|&status| status >= 400 && !on_this_page.any(|command| command.starts_with("verify")))
    {
        Some(status) => Err(Error::new(
            Code::TestFailed,
            format!("the page answered {status}"),
            "check the URL; if the error page is meant, assert its text",
        )),
        None => Ok(()),
    }
}
