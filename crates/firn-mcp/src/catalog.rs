//! The set `catalog`, for programs: any command, answered as `--json` would.

use firn_core::Result;
use firn_protocol::wire::Call;
use serde_json::{Map, Value, json};

use crate::browse::Tabs;
use crate::{Answer, ToolCall, ToolSet};

pub static CATALOG: ToolSet = ToolSet::new("catalog", &[TOOLS], "");

tools! {
    "snake_case";
    /// Run one page command of firn. The result is JSON: ok, and data with meta, or error.
    AnyCommand as "command", Acts {
        /// Such as click.
        command: String,
        /// Its arguments and flags, by their names in snake_case.
        args: Option<Map<String, Value>>,
        /// The default is the command's own.
        timeout_ms: Option<u32>,
        #[serde(flatten)] tabs: Tabs,
    } => carry_out;
}

fn carry_out(tool: &ToolCall, AnyCommand { command, args, timeout_ms, tabs }: AnyCommand) -> Result<Answer> {
    let outcome =
        tabs.send(tool, Call { timeout_ms: timeout_ms.map(u64::from), ..Call::new(&command, json!(args)) });
    let envelope = match &outcome {
        Ok(reply) => {
            json!({"ok": true, "data": reply.data, "meta": {"command": command, "tab": reply.tab, "notices": tool.notices.take()}})
        }
        Err(error) => {
            json!({"ok": false, "error": error.to_json(), "meta": {"notices": tool.notices.take()}})
        }
    };
    Ok(Answer { is_error: outcome.is_err(), ..envelope.to_string().into() })
}
