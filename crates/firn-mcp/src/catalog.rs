//! The set `catalog`, for programs: any command, answered as `--json` would.

use firn_core::wire::Call;
use serde_json::json;

use crate::tool::{Access, Answer, Kind, Tool, optional, required};

pub(crate) const TOOLS: &[Tool] = &[Tool {
    name: "command",
    about: "Run one page command of firn. The result is JSON: ok, and data with meta, or error.",
    params: &[
        required("command", Kind::Text, "Such as click."),
        optional("args", Kind::Open, "Its arguments and flags, by their names in snake_case."),
        optional("timeout_ms", Kind::Whole, "The default is the command's own."),
        crate::browse::AGENT,
        crate::browse::TAB,
    ],
    access: Access::Acts,
    run: |turn| {
        let command = turn.text("command").unwrap_or_default();
        let call = Call {
            timeout_ms: turn.args["timeout_ms"].as_u64(),
            ..Call::new(command, turn.args["args"].clone())
        };
        let outcome = crate::browse::send(turn, call);
        let envelope = match &outcome {
            Ok(reply) => {
                json!({"ok": true, "data": reply.data, "meta": {"command": command, "tab": reply.tab, "notices": turn.notices.take()}})
            }
            Err(error) => {
                json!({"ok": false, "error": error.to_json(), "meta": {"notices": turn.notices.take()}})
            }
        };
        Ok(Answer { is_error: outcome.is_err(), ..envelope.to_string().into() })
    },
}];
