//! The debugger's calls to a run that is kept open.

use firn_core::{Code, Error, Result};
use firn_protocol::commands::Debug;
use firn_protocol::wire::{Call, Reply};

use crate::runner::Run;

/// Forwards only debugger calls. One with side effects needs the run's external-write confirmation.
pub(crate) fn relay(run: &Run, call: Call) -> Result<Reply> {
    let refused = || {
        Error::invalid("a run takes only the debugger's calls, with valid arguments", "see firn help debug")
    };
    let mut debug = call.arguments::<Debug>().ok_or_else(refused)?;
    let may_write = !run.plan.writes.is_empty();
    debug.run = None;
    debug.side_effects |= debug.condition.is_some();
    if !may_write && debug.side_effects {
        return Err(Error::new(
            Code::ConfirmationRequired,
            "side effects and conditional breakpoints need the run's external-write confirmation",
            "start the run with --keep-open --external-write, and have a person confirm it",
        ));
    }
    run.with_open_tabs(|tabs| tabs.request(Call { args: Call::of(&debug).args, ..call }))
}
