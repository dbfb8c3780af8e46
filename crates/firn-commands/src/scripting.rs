//! Running JavaScript in the page.

use firn_core::Result;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::target::Target;
use firn_core::text::{count, inert};
use firn_core::wire;
use firn_engine::Evaluated;
use serde_json::{Value, json};

use crate::command::{Command, Context, Output, arguments};
use crate::seeing::OUTPUT_LIMIT;

const LARGEST_RESULT: usize = 100_000_000;

fn limit(all: bool) -> usize {
    if all { LARGEST_RESULT } else { OUTPUT_LIMIT }
}

/// A result as JSON text, which is all that the daemon holds of a large one.
struct Printed {
    /// `None` is `undefined`.
    json: Option<String>,
    dropped: usize,
    all: bool,
}

fn result(evaluated: Evaluated, all: bool) -> Printed {
    let (mut json, dropped) = match evaluated {
        Evaluated::Value(None) => return Printed { json: None, dropped: 0, all },
        Evaluated::Value(Some(value)) => (value.to_string(), 0),
        Evaluated::Json { json, dropped } => (json, dropped),
    };
    let dropped = dropped + json.drain(json.floor_char_boundary(limit(all))..).as_str().len();
    Printed { json: Some(json), dropped, all }
}

impl std::fmt::Display for Printed {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&inert(self.json.as_deref().unwrap_or("undefined")))?;
        let next = if self.all { "ask for it in parts of up to 100 MB" } else { "add --all" };
        if self.dropped == 0 {
            Ok(())
        } else {
            write!(out, "\n… {}: {next}", count(self.dropped, "more byte"))
        }
    }
}

impl Output for Printed {
    fn data(&self) -> Value {
        let mut data = json!({});
        match (self.json.as_deref(), self.dropped) {
            (None, _) => data["result"] = Value::Null,
            (Some(json), 0) if json.len() > OUTPUT_LIMIT => data["result"] = wire::unparsed(json),
            (Some(json), 0) => data["result"] = serde_json::from_str(json).unwrap_or_default(),
            (Some(json), dropped) => data = json!({"partial_json": json, "dropped_bytes": dropped}),
        }
        data
    }
}

arguments! {
    /// Run JavaScript in the page, and print its result as JSON. Promises are awaited.
    Eval {
        /// An expression, or a function such as () => document.title.
        code: String,
        /// Print all of the result, not only the first 100 KB.
        #[serde(default)]
        all: bool,
    }
}

impl Command for Eval {
    const SPEC: Spec =
        Spec::new::<Self>("eval", Needs::Tab, Effect::Input).positional(&["code"]).timeout_seconds(30);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        Ok(result(context.tab()?.evaluate(&self.code, limit(self.all), context.progress).await?, self.all))
    }
}

arguments! {
    /// Run JavaScript on an element, in its own frame.
    EvalOn {
        /// A ref or locator.
        target: Target,
        /// A function such as (el) => el.id, or an expression that uses el.
        code: String,
        /// Another element of that frame, as the function's next argument.
        #[serde(default)]
        with: Vec<Target>,
        /// Print all of the result, not only the first 100 KB.
        #[serde(default)]
        all: bool,
    }
}

impl Command for EvalOn {
    const SPEC: Spec =
        Spec::new::<Self>("eval-on", Needs::Tab, Effect::Input).positional(&["target", "code"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        Ok(result(
            context
                .tab()?
                .evaluate_on(
                    &[vec![self.target], self.with].concat(),
                    &self.code,
                    limit(self.all),
                    context.progress,
                )
                .await?,
            self.all,
        ))
    }
}
