//! Keys, which go to whatever has the focus.

use firn_engine::actions::Action;
use firn_engine::input::{Chord, Key};

use super::*;

impl Handler for Type {
    async fn run(self, context: &Context<'_>) -> Result<Acted> {
        let steps = async |action: &Action<'_>| {
            let typed = action.type_text(&self.text).await;
            if self.submit { action.submit(typed).await } else { typed }
        };
        context.act(steps).await
    }
}

impl Handler for Press {
    fn check(&self, _: &Caller) -> Result<()> {
        self.key.parse::<Chord>().map(drop)
    }

    async fn run(self, context: &Context<'_>) -> Result<Acted> {
        let chord = self.key.parse()?;
        context.act(async |action| action.press(&chord).await).await
    }
}

macro_rules! half_press {
    ($type:ty, $down:literal) => {
        impl Handler for $type {
            fn check(&self, _: &Caller) -> Result<()> {
                self.key.parse::<Key>().map(drop)
            }

            async fn run(self, context: &Context<'_>) -> Result<Acted> {
                context.act(async |action| action.hold_key(&self.key, $down).await).await
            }
        }
    };
}

half_press!(KeyDown, true);
half_press!(KeyUp, false);
