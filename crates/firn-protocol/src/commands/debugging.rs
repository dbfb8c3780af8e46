//! The debugger. It never queues behind a tab, since the command ahead may be the one that is paused.

use firn_core::Code;

use super::extensions::{ExtensionState, WorkerState};
use super::*;
use crate::changes::Changes;
use crate::debugging::{BreakpointListing, DebugEvent, Pause, ScriptListing, UNDEFINED};
use crate::paging::Paging;

const SHOWN_VALUE: usize = 400;
const SHOWN_SOURCES: usize = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum DebugAction {
    #[default]
    Targets,
    Scripts,
    SetBreakpoint,
    RemoveBreakpoint,
    Breakpoints,
    Pause,
    Resume,
    StepOver,
    StepInto,
    StepOut,
    Paused,
    Evaluate,
    Reload,
    Events,
    Detach,
}

arguments! {
    /// Debug an extension, or without --extension your ordinary pages. Breakpoints follow source maps and outlast reloads.
    #[derive(Default)]
    Debug {
        /// What to do. detach removes every breakpoint and lets all run.
        action: DebugAction,
        /// The extension's name, id or folder's name.
        extension: Option<String>,
        /// service-worker, a page's path or a part of its URL, or an id. The default is what is paused, else the worker, else the current tab.
        target: Option<String>,
        /// The folder of a run that is kept open, to debug in.
        run: Option<PathBuf>,
        /// A breakpoint's file, or the end of its path. It may be one that a source map names.
        source: Option<String>,
        /// A breakpoint's line, from 1.
        line: Option<u32>,
        /// Stop only if this is true. Needs --side-effects.
        condition: Option<String>,
        /// Log this instead of stopping, such as 'count is {count}'.
        log: Option<String>,
        /// The breakpoint to remove, such as b1, or all.
        id: Option<String>,
        /// What to evaluate.
        expression: Option<String>,
        /// The frame for paused and evaluate, from 0.
        frame: Option<u32>,
        /// Allow an expression or a condition to change things.
        side_effects: bool,
        /// Only the events after this one.
        cursor: Option<u32>,
        /// How many events or scripts to show, up to 1000; the default is 50.
        limit: Option<u32>,
    }
}

fn as_text(value: &Value) -> String {
    value.to_string().replace(&quote(UNDEFINED), "undefined")
}

impl Command for Debug {
    type Output = DebugResult;
    const SPEC: Spec = Spec::new::<Self>("debug", Needs::Nothing, Effect::Input)
        .timeout_seconds(30)
        .within_own_tabs()
        .example("--action setBreakpoint --source src/cart.ts --line 12");

    fn check(&self, _: &Caller) -> Result<()> {
        let is_setting = self.action == DebugAction::SetBreakpoint;
        let (cause, hint) = match self.action {
            _ if self.run.is_some() => ("--run is not for a batch", "give it to firn debug itself"),
            DebugAction::SetBreakpoint
                if self.source.as_ref().is_none_or(|source| source.trim().is_empty())
                    || self.line.is_none_or(|line| line == 0) =>
            {
                ("a breakpoint needs a file and a line", "add --source FILE --line N; lines count from 1")
            }
            DebugAction::RemoveBreakpoint if self.id.is_none() && self.source.is_none() => {
                ("no breakpoint is named", "add --id, or --source and --line")
            }
            DebugAction::Evaluate if self.expression.as_ref().is_none_or(|code| code.trim().is_empty()) => {
                ("there is nothing to evaluate", "add --expression")
            }
            _ if !is_setting && (self.condition.is_some() || self.log.is_some()) => {
                ("--condition and --log belong to a breakpoint", "give them with setBreakpoint")
            }
            _ if self.condition.is_some() && !self.side_effects => {
                return Err(Error::new(
                    Code::SideEffectRefused,
                    "a condition is code that the browser runs unchecked",
                    "add --side-effects, or use --log",
                ));
            }
            _ => return Paging::new(self.limit, None).map(drop),
        };
        Err(Error::invalid(cause, hint))
    }
}

results! {
    DebugTarget { id: String, #[serde(rename = "type")] kind: String, url: String, state: WorkerState } =>
        "{id} {kind} {} {state}", inert_line(url);
    DebugTargets { targets: Vec<DebugTarget> } => "{}", lines_or(targets, "no targets");
    Scripts { scripts: Vec<ScriptListing>, #[serde(flatten)] pagination: Pagination, #[serde(skip)] source: String } =>
        "{}", pagination.text(scripts.iter().map(|script| script_line(script, source)), "scripts");
    DebugEvents { events: Vec<DebugEvent>, next_cursor: u64, #[serde(flatten)] pagination: Pagination } =>
        "{}", pagination.text(events.iter().map(event_line), "events");
    BreakpointSet { breakpoint: BreakpointListing } => "{breakpoint}";
    Breakpoints { breakpoints: Vec<BreakpointListing> } => "{}", lines_or(breakpoints, "no breakpoints");
    BreakpointsRemoved { removed: usize } => "removed {}", count(*removed, "breakpoint");
    Detached { detached: bool } => "the debugger is off";
    TargetReloaded { changes: Changes, #[serde(skip)] target: String } => "reloaded {target}{changes}";
    DebugValue { result: Value, target: String } => "{}", inert(&as_text(result));
    /// `otherwise` says what the target does if it is not paused.
    PauseState { paused: Option<Pause>, #[serde(skip)] otherwise: String } =>
        "{}", paused.as_ref().map_or(otherwise.clone(), pause_text);
}

one_of!(DebugResult {
    Targets(DebugTargets), Scripts(Scripts), Events(DebugEvents), Set(BreakpointSet), Breakpoints(Breakpoints),
    Removed(BreakpointsRemoved), Detached(Detached), Reloaded(TargetReloaded), Value(DebugValue), Extension(ExtensionState),
    Pause(PauseState),
});

/// One line of the script listing. Only the sources whose names contain `part` are shown.
fn script_line(script: &ScriptListing, part: &str) -> String {
    let mut sources: Vec<_> = script
        .sources
        .iter()
        .filter(|name| name.contains(part) && !name.contains("node_modules/"))
        .cloned()
        .collect();
    let more = sources.drain(SHOWN_SOURCES.min(sources.len())..).count();
    sources.extend((more > 0).then(|| format!("… {more} more")));
    let from = around(" from ", (!sources.is_empty()).then(|| sources.join(", ")), "");
    inert_line(&format!(
        "{} {} ({}){from}",
        script.target,
        shorten(&script.url, 200),
        count(script.lines as usize, "line")
    ))
}

fn event_line(DebugEvent { cursor, kind, target, text }: &DebugEvent) -> String {
    format!("{cursor} {target} {kind}{}", around(" ", (!text.is_empty()).then(|| quote(text)), ""))
}

/// Describes a pause, with its stack and variables if those were read.
fn pause_text(pause: &Pause) -> String {
    let (mut text, Some(scopes)) = (pause.to_string(), &pause.scopes) else { return pause.to_string() };
    for (number, place) in pause.stack.iter().enumerate().filter(|_| pause.stack.len() > 1) {
        let function = if place.function.is_empty() { "(anonymous)" } else { &place.function };
        text += &format!("\n#{number} {} {place}", inert_line(function));
    }
    text.extend((pause.more_frames > 0).then(|| format!("\n… {}", count(pause.more_frames, "more frame"))));
    for scope in scopes {
        text += &format!("\n{}", scope.kind);
        for (name, value) in scope.variables.as_object().into_iter().flatten() {
            text +=
                &format!("\n {}", inert_line(&format!("{name} = {}", shorten(&as_text(value), SHOWN_VALUE))));
        }
    }
    text
}
