//! Running JavaScript in the page.

use firn_core::Result;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::target::Target;
use firn_core::text::inert;
use serde_json::{Value, json};

use crate::command::{Command, Context, Output, Said, arguments};
use crate::seeing::bounded;

fn result(value: Option<Value>, all: bool) -> Said {
    let (json, dropped, trailer) =
        bounded(value.as_ref().map_or("undefined".to_owned(), Value::to_string), all);
    let data = if dropped == 0 {
        json!({"result": value})
    } else {
        json!({"partial_json": json, "dropped_bytes": dropped})
    };
    Said { text: format!("{}{trailer}", inert(&json)), data }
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
        Ok(result(context.tab()?.evaluate(&self.code, context.progress).await?, self.all))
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
                .evaluate_on(&[vec![self.target], self.with].concat(), &self.code, context.progress)
                .await?,
            self.all,
        ))
    }
}
