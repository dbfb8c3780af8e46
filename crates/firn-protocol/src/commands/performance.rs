//! Recording a performance trace, and asking DevTools' engine about it.

use serde_json::Map;

use super::recording::RecordingStarted;
use super::*;
use crate::command::require_extension;

fn require_trace_name(path: Option<&PathBuf>) -> Result<()> {
    require_extension(path, "a performance trace", &["json", "gz"])
}

/// Declares a command's own arguments, then those that say how to record.
macro_rules! recording {
    ($(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        arguments! {
            $(#[$meta])*
            $name {
                $($fields)*
                /// Load everything from the server.
                ignore_cache: bool,
                /// Also record scripts' text and selectors' cost, which three insights need. It slows the page.
                detailed: bool,
            }
        }
    };
}

recording! {
    /// Load the page again under a performance trace, and report its LCP, CLS, long tasks and insights.
    #[derive(Default)]
    Perf {
        /// A .json or .json.gz file for DevTools; the default is a new one in firn's artifacts folder.
        path: Option<PathBuf>,
        /// Replace the file if it exists.
        overwrite: bool,
    }
}

impl Command for Perf {
    type Output = TraceReport;
    const SPEC: Spec = Spec::new::<Self>("perf", Needs::Tab, Effect::Navigate)
        .positional(&["path"])
        .timeout_seconds(120)
        .requires(Capability::Profiling);

    fn check(&self, _: &Caller) -> Result<()> {
        require_trace_name(self.path.as_ref())
    }
}

recording! {
    /// Begin a performance trace of the tab, to measure what you do next. Clicks and keys give an INP.
    #[derive(Default)]
    PerfStart {
        /// Also load the page again.
        reload: bool,
    }
}

impl Command for PerfStart {
    type Output = RecordingStarted;
    const SPEC: Spec = Spec::new::<Self>("perf-start", Needs::AnyTab, Effect::Navigate)
        .requires(Capability::Profiling)
        .example("--reload");
}

to_file!(
    /// End the performance trace, save it as .json or .json.gz, and report on it.
    PerfStop
);

impl Command for PerfStop {
    type Output = TraceReport;
    const SPEC: Spec = Spec::new::<Self>("perf-stop", Needs::Tab, Effect::File)
        .positional(&["path"])
        .timeout_seconds(120)
        .example("load.json");

    fn check(&self, _: &Caller) -> Result<()> {
        require_trace_name(self.path.as_ref())
    }
}

arguments! {
    /// Report on a saved performance trace, from firn, DevTools or another tool.
    PerfReport {
        /// A file of up to 500 MB; the default is your last trace.
        path: Option<PathBuf>,
    }
}

impl Command for PerfReport {
    type Output = TraceReport;
    const SPEC: Spec = Spec::new::<Self>("perf-report", Needs::Browser, Effect::Read)
        .positional(&["path"])
        .timeout_seconds(120)
        .within_own_tabs()
        .example("load.json");
}

arguments! {
    /// Explain one insight of a performance trace: the evidence, the saving, and what to do.
    PerfInsight {
        /// Such as LCPBreakdown, CLSCulprits or RenderBlocking.
        name: String,
        /// The default is your last trace.
        path: Option<PathBuf>,
        /// The part of the trace, such as NAVIGATION_0; the default is the last.
        set: Option<String>,
    }
}

impl Command for PerfInsight {
    type Output = TraceReport;
    const SPEC: Spec = Spec::new::<Self>("perf-insight", Needs::Browser, Effect::Read)
        .positional(&["name", "path"])
        .timeout_seconds(120)
        .within_own_tabs()
        .example("LCPBreakdown");
}

results! {
    TraceReport {
        path: PathBuf,
        /// What DevTools' trace engine found: `sets` with their metrics and insights, or one insight with its evidence.
        #[serde(flatten)] findings: Map<String, Value>,
        #[serde(skip)] text: String,
    } => "{}", inert(text);
}
