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
    if !may_write
        && (call.args["side_effects"] == true
            || !call.args["condition"].is_null()
            || !call.args["log"].is_null())
    {
        return Err(Error::new(
            Code::ConfirmationRequired,
            "side effects, conditions and logpoints need the run's external-write confirmation",
            "start the run with --keep-open --external-write, and have a person confirm it",
        ));
    }
    if !call.args["condition"].is_null() || !call.args["log"].is_null() {
        call.args["side_effects"] = true.into();
    }
    run.with_open_tabs(|tabs| tabs.call(call))
}
