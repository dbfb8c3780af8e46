//! Running JavaScript in the page.

use super::*;
use crate::wire;

arguments! {
    /// Run JavaScript in the page, and print its result as JSON. Promises are awaited.
    #[derive(Default)]
    Eval {
        /// An expression, or a function such as () => document.title.
        code: String,
        /// Print all of the result, not only the first 100 KB.
        all: bool,
    }
}

impl Command for Eval {
    type Output = EvalResult;
    const SPEC: Spec = Spec::new::<Self>("eval", Needs::Tab, Effect::Script)
        .positional(&["code"])
        .timeout_seconds(30)
        .within_own_tabs()
        .example("document.title");
}

arguments! {
    /// Run JavaScript on an element, in its own frame.
    #[derive(Default)]
    EvalOn {
        /// A ref or locator.
        target: Target,
        /// A function such as (el) => el.id, or an expression that uses el.
        code: String,
        /// Another element of that frame, as the function's next argument.
        #[serde(default)]
        with: Vec<Target>,
        /// Print all of the result, not only the first 100 KB.
        all: bool,
    }
}

impl Command for EvalOn {
    type Output = EvalResult;
    const SPEC: Spec = Spec::new::<Self>("eval-on", Needs::Tab, Effect::Script)
        .positional(&["target", "code"])
        .within_own_tabs()
        .example("@e7 el.dataset.id");
}

results! {
    EvalValue { result: Value, #[serde(skip)] is_undefined: bool } => "{}", match wire::unparsed_text(result) {
        _ if *is_undefined => "undefined".into(),
        Some(json) => inert(json),
        None => inert(&result.to_string()).into_owned().into(),
    };
    /// The start of a result that is too large.
    PartialValue { partial_json: String, dropped_bytes: usize, #[serde(skip)] all: bool } => "{}\n… {}: {}",
        inert(partial_json), count(*dropped_bytes, "more byte"),
        if *all { "ask for it in parts of up to 100 MB" } else { "add --all" };
}

one_of!(EvalResult { Partial(PartialValue), Whole(EvalValue) });

arguments! {
    /// Run a script in each document that your tabs load from now on, before the page's own.
    #[derive(Default)]
    InitScript {
        /// The script, which runs after those that were added before.
        code: Option<String>,
        /// First remove those.
        clear: bool,
    }
}

impl Command for InitScript {
    type Output = InitScripts;
    const SPEC: Spec = Spec::new::<Self>("init-script", Needs::AnyTab, Effect::Script)
        .positional(&["code"])
        .within_own_tabs()
        .example("'window.beta = true'");
}

results! {
    InitScripts { scripts: usize } => "each new document runs {}", count(*scripts, "init script");
}
