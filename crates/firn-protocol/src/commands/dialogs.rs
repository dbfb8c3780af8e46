//! Answering `alert`, `confirm`, `prompt` and `beforeunload`.

use super::verifying::Verified;
use super::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DialogAction {
    #[default]
    Accept,
    Dismiss,
}

firn_core::display_as_serialized!(DialogAction);

arguments! {
    /// Answer the open dialog.
    AnswerDialog {
        /// What to do with it.
        action: DialogAction,
        /// The answer to a prompt.
        text: Option<String>,
    }
}

impl Command for AnswerDialog {
    type Output = Acted;

    const SPEC: Spec = Spec::action::<Self>("dialog")
        .needing(Needs::TabAtOnce)
        .positional(&["action", "text"])
        .example("accept");

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        let value = self.text.as_ref().map(|text| recording.entered(None, text));
        let accept = (self.action == DialogAction::Dismiss).then_some(false);
        vec![step!(Dialog { accept: accept, value: value, message: recording.dialog_message.take() })]
    }
}

arguments! {
    /// Answer every later dialog in your tabs at once, the same way.
    #[derive(Default)]
    DialogSetup {
        /// The default is accept.
        #[serde(default)]
        action: DialogAction,
        /// The answer to prompts.
        text: Option<String>,
        /// Only the next one.
        once: bool,
    }
}

impl Command for DialogSetup {
    type Output = DialogsConfigured;
    const SPEC: Spec = Spec::new::<Self>("dialog-setup", Needs::Nothing, Effect::Input)
        .within_own_tabs()
        .example("--action dismiss");

    /// No steps: each dialog that it answers gets its own history entry.
    fn steps(&self, _: &mut Recording) -> Vec<Step> {
        Vec::new()
    }
}

arguments! {
    /// Undo dialog-setup.
    DialogRemove {}
}

impl Command for DialogRemove {
    type Output = DialogsReleased;
    const SPEC: Spec = Spec::new::<Self>("dialog-remove", Needs::Nothing, Effect::Input).within_own_tabs();

    fn steps(&self, _: &mut Recording) -> Vec<Step> {
        Vec::new()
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
    type Output = Verified;
    const SPEC: Spec = Spec::new::<Self>("verify-dialog", Needs::Nothing, Effect::Assert)
        .positional(&["text"])
        .within_own_tabs()
        .example(r#""Delete this order?""#);

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        recording.dialog_message.clone_from(&self.text);
        Vec::new()
    }
}

results! {
    DialogsConfigured { configured: bool, #[serde(skip)] accept: bool, #[serde(skip)] once: bool } => "{}",
        match (once, if *accept { "accepted" } else { "dismissed" }) {
            (true, verb) => format!("the next dialog will be {verb}"),
            (false, verb) => format!("dialogs will be {verb} until dialog-remove"),
        };
    DialogsReleased { removed: bool } => "dialogs will wait for an answer";
}
