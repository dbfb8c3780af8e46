//! Answering `alert`, `confirm`, `prompt` and `beforeunload`.

use firn_core::Result;
use firn_core::spec::{Effect, Needs, Spec};
use firn_engine::DialogAnswer;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::command::{Command, Context, Output, Said, arguments};

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Choice {
    #[default]
    Accept,
    Dismiss,
}

arguments! {
    /// Answer the open dialog.
    Answer {
        /// What to do with it.
        action: Choice,
        /// The answer to a prompt.
        text: Option<String>,
    }
}

impl Command for Answer {
    // It must not queue: the command ahead of it may be waiting for this very dialog.
    const SPEC: Spec = Spec::action::<Self>("dialog").needing(Needs::Nothing).positional(&["action", "text"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let answer = DialogAnswer { accept: self.action == Choice::Accept, text: self.text };
        context.tab()?.answer_dialog(&answer, &context.reporting, context.progress).await
    }
}

arguments! {
    /// Answer every later dialog in your tabs at once, the same way.
    DialogSetup {
        /// The default is accept.
        #[serde(default)]
        action: Choice,
        /// The answer to prompts.
        text: Option<String>,
        /// Only the next one.
        #[serde(default)]
        once: bool,
    }
}

impl Command for DialogSetup {
    const SPEC: Spec = Spec::new::<Self>("dialog-setup", Needs::Nothing, Effect::Input);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let answer = DialogAnswer { accept: self.action == Choice::Accept, text: self.text };
        let (text, standing) = match self.once {
            true => (format!("the next dialog will be {}", answer.verb()), &context.tabs.next_dialog_answer),
            false => (
                format!("dialogs will be {} until dialog-remove", answer.verb()),
                &context.tabs.dialog_answer,
            ),
        };
        standing.replace(Some(answer));
        Ok(Said { text, data: json!({"configured": true}) })
    }
}

arguments! {
    /// Undo dialog-setup.
    DialogRemove {}
}

impl Command for DialogRemove {
    const SPEC: Spec = Spec::new::<Self>("dialog-remove", Needs::Nothing, Effect::Input);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let removed = context.tabs.dialog_answer.take().or(context.tabs.next_dialog_answer.take()).is_some();
        Ok(Said { text: "dialogs will wait for an answer".into(), data: json!({"removed": removed}) })
    }
}

arguments! {
    /// Assert that a dialog is open, waiting for one if need be.
    VerifyDialog {
        /// A part of its message.
        text: Option<String>,
    }
}

impl Command for VerifyDialog {
    const SPEC: Spec = Spec::new::<Self>("verify-dialog", Needs::Nothing, Effect::Read).positional(&["text"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let claim = context.tab()?.expect_dialog(&self.text.unwrap_or_default(), context.progress).await?;
        Ok(crate::verifying::verified(&claim))
    }
}
