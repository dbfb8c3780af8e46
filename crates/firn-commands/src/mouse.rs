//! The mouse by coordinates, which are CSS pixels in the viewport, and scrolling.

use super::*;

impl Handler for Scroll {
    async fn run(self, context: &Context<'_>) -> Result<Acted> {
        let (dx, dy) = self.distance();
        context.act(async |action| action.scroll(self.within.as_ref(), dx, dy).await.map(drop)).await
    }
}

impl Handler for MouseClick {
    async fn run(self, context: &Context<'_>) -> Result<Acted> {
        context
            .act(async |action| {
                action
                    .mouse_click(
                        (self.x, self.y).into(),
                        self.within.as_ref(),
                        self.button,
                        self.count.unwrap_or(1),
                    )
                    .await
            })
            .await
    }
}

impl Handler for MouseDrag {
    async fn run(self, context: &Context<'_>) -> Result<Acted> {
        context
            .act(async |action| {
                action
                    .mouse_drag((self.x1, self.y1).into(), (self.x2, self.y2).into(), self.within.as_ref())
                    .await
            })
            .await
    }
}
