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
        let (point, count) = ((self.x, self.y).into(), self.count.unwrap_or(1));
        context
            .act(async |action| action.mouse_click(point, self.within.as_ref(), self.button, count).await)
            .await
    }
}

impl Handler for MouseDrag {
    async fn run(self, context: &Context<'_>) -> Result<Acted> {
        let (from, to) = ((self.x1, self.y1).into(), (self.x2, self.y2).into());
        context.act(async |action| action.mouse_drag(from, to, self.within.as_ref()).await).await
    }
}
