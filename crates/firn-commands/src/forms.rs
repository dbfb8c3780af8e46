//! Filling several fields in one call.

use firn_engine::actions::Action;

use super::*;

impl Handler for FillForm {
    async fn run(self, context: &Context<'_>) -> Result<Acted> {
        let fields = self.all()?;
        let steps = async |action: &Action<'_>| {
            let filled = action.fill_all(&fields).await;
            if self.submit { action.submit(filled).await } else { filled }
        };
        context.act(steps).await
    }
}
