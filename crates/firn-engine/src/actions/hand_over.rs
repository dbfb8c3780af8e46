//! An action that a person does.

use firn_core::Result;

use super::Action;
use crate::asking::Asking;

impl Action<'_> {
    /// `summon` calls a person, once the console has something to show them, and tells whether it has reached a desktop.
    pub async fn hand_over(&self, message: &str, summon: impl AsyncFnOnce() -> bool) -> Result<()> {
        let asking = Asking::begin(self.tab, message)?;
        asking.await_answer(summon().await, self.progress).await?;
        self.progress.renew();
        self.did("a person has used the tab and handed it back".into());
        Ok(())
    }
}
