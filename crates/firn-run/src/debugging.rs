//! The debugger's calls to a run that is kept open.

use firn_core::wire::{Call, Reply};
use firn_core::{Code, Error, Result};

use crate::runner::Run;

/// Nothing but the debugger is reached this way, and what could have side effects only with the run's confirmation.
pub(crate) fn relay(run: &Run, mut call: Call) -> Result<Reply> {
    if call.command != "debug" || !call.args.is_object() {
        return Err(Error::invalid("a run takes only the debugger's calls", "use firn debug --run"));
    }
    let may_write = !run.plan.writes.is_empty();
    let has_condition = !call.args["condition"].is_null();
    if !may_write && (call.args["side_effects"] == true || has_condition) {
        return Err(Error::new(
            Code::ConfirmationRequired,
            "side effects and conditional breakpoints need the run's external-write confirmation",
            "start the run with --keep-open --external-write, and have a person confirm it",
        ));
    }
    if has_condition {
        call.args["side_effects"] = true.into();
    }
    run.with_open_tabs(|tabs| tabs.call(call))
}
