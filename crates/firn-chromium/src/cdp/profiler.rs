//! `Profiler`: which code has run. Offsets count UTF-16 code units.

use crate::command::{commands, payloads};

payloads! {
    Range { start_offset: usize, end_offset: usize, count: u64 }
    /// Its first range is the whole function, and the others are blocks whose count differs.
    FunctionCoverage { ranges: Vec<Range> }
    /// Its first function is the script's top level, unless the counts were reset after that had run.
    ScriptCoverage { script_id: String, functions: Vec<FunctionCoverage> }
    Coverage { result: Vec<ScriptCoverage> }
}

commands! {
    enable() = "Profiler.enable" {};
    start_coverage() = "Profiler.startPreciseCoverage" {"callCount": true, "detailed": true};
    /// Also resets the counts, for every session of that process.
    take_coverage() -> Coverage = "Profiler.takePreciseCoverage" {};
}
