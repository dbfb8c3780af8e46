//! Answering `alert`, `confirm`, `prompt` and `beforeunload`.

use firn_engine::dialogs::{DialogAnswer, standing_answers};
use firn_engine::expect;

use super::*;

impl Handler for AnswerDialog {
    async fn run(self, context: &Context<'_>) -> Result<Acted> {
        let answer = DialogAnswer { accept: self.action == DialogAction::Accept, text: self.text };
        actions::answer_dialog(context.tab()?, &answer, &context.reporting, context.progress).await
    }
}

impl Handler for DialogSetup {
    async fn run(self, context: &Context<'_>) -> Result<DialogsConfigured> {
        let answer = DialogAnswer { accept: self.action == DialogAction::Accept, text: self.text };
        let (standing, accept) = (standing_answers(context.tabs), answer.accept);
        if self.once { &standing.next } else { &standing.always }.replace(Some(answer));
        Ok(DialogsConfigured { configured: true, accept, once: self.once })
    }
}

impl Handler for DialogRemove {
    async fn run(self, context: &Context<'_>) -> Result<DialogsReleased> {
        let standing = standing_answers(context.tabs);
        let removed = standing.always.take().or(standing.next.take()).is_some();
        Ok(DialogsReleased { removed })
    }
}

impl Handler for VerifyDialog {
    async fn run(self, context: &Context<'_>) -> Result<Verified> {
        let claim =
            expect::expect_dialog(context.tab()?, &self.text.unwrap_or_default(), context.progress).await?;
        Ok(Verified::of(claim))
    }
}
