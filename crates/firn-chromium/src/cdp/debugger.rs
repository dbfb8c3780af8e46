//! `Debugger`. Lines and columns count from 0.

use super::runtime::{Evaluated, RemoteObject};
use crate::command::{commands, payloads};

payloads! {
    Location { script_id: String, line_number: u32, column_number: u32 }
    Scope { r#type: String, object: RemoteObject }
    Frame { call_frame_id: String, function_name: String, location: Location, scope_chain: Vec<Scope> }
    /// For an instrumentation breakpoint, `data` names the script that is about to run.
    Paused { reason: String, data: Location, call_frames: Vec<Frame>, hit_breakpoints: Vec<String> }
    Placed { breakpoint_id: String, locations: Vec<Location>, actual_location: Location }
    ScriptSource { script_source: String }
    BreakpointResolved { breakpoint_id: String, location: Location }
}

commands! {
    enable() = "Debugger.enable" {};
    /// Reports the existing scripts, without caching those that are garbage-collected.
    list_scripts() = "Debugger.enable" {"maxScriptsCacheSize": 0};
    disable() = "Debugger.disable" {};
    skip_all_pauses() = "Debugger.setSkipAllPauses" {"skip": true};
    source_of(script: &str) -> ScriptSource = "Debugger.getScriptSource" {"scriptId": script};
    skip_anonymous_scripts() = "Debugger.setBlackboxPatterns" {"patterns": [], "skipAnonymous": true};
    pause_before_mapped_scripts() = "Debugger.setInstrumentationBreakpoint" {"instrumentation": "beforeScriptWithSourceMapExecution"};
    break_at_url(pattern: &str, line: u32, condition: Option<&str>) -> Placed =
        "Debugger.setBreakpointByUrl" {"urlRegex": pattern, "lineNumber": line, "condition": condition};
    break_in_script(script: &str, line: u32, column: u32, condition: Option<&str>) -> Placed = "Debugger.setBreakpoint" {
        "location": {"scriptId": script, "lineNumber": line, "columnNumber": column}, "condition": condition,
    };
    remove_breakpoint(id: &str) = "Debugger.removeBreakpoint" {"breakpointId": id};
    pause() = "Debugger.pause" {};
    resume() = "Debugger.resume" {};
    step_over() = "Debugger.stepOver" {};
    step_into() = "Debugger.stepInto" {};
    step_out() = "Debugger.stepOut" {};
    evaluate(frame: &Frame, code: &str, side_effects: bool, group: Option<&str>, timeout_ms: Option<u64>) -> Evaluated =
        "Debugger.evaluateOnCallFrame" {
            "callFrameId": frame.call_frame_id, "expression": code, "throwOnSideEffect": !side_effects, "generatePreview": true,
            "silent": true, "objectGroup": group, "timeout": timeout_ms,
        };
}
