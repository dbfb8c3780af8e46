//! Many commands in one call.

use super::*;

arguments! {
    BatchStep { command: String,
        #[serde(default)]
        args: Value,
        timeout_ms: Option<u64>,
    }
}

arguments! {
    /// Run commands in order, stop at the first that fails, and report their net change. None runs if one is malformed.
    Batch {
        /// Up to 1000 command lines, each as one argument, or else one a line on standard input.
        #[serde(default)]
        steps: Vec<BatchStep>,
    }
}

impl Command for Batch {
    type Output = BatchResult;
    const SPEC: Spec =
        Spec { effect: Effect::Batch, ..Spec::action::<Self>("batch").needing(Needs::Nothing) }
            .positional(&["steps"])
            .example("'fill label=Name Ada' 'click text=Save' 'verify-text Saved'");
}

results! {
    BatchResult {
        /// Each step's own result.
        results: Vec<Value>,
        /// What the steps have changed, taken together.
        lines: Vec<String>,
        #[serde(skip)] texts: Vec<String>,
    } => "{}", [&texts[..], lines].concat().join("\n");
}
