//! The mouse by coordinates, which are CSS pixels in the viewport, and scrolling.

use firn_core::spec::{Effect, Needs, Spec};
use firn_core::target::Target;
use firn_core::wire::Caller;
use firn_core::{Error, Result};
use firn_engine::input::Button;

use crate::command::{Command, Context, Output, arguments};

const DEFAULT_SCROLL: f64 = 700.0;

arguments! {
    /// Scroll the page, by 700 pixels down unless told otherwise.
    Scroll {
        /// Pixels to the right; negative is left.
        dx: Option<f64>,
        /// Pixels down; negative is up.
        dy: Option<f64>,
        /// Scroll the box that this element is, or is in.
        #[serde(rename = "in")]
        within: Option<Target>,
    }
}

impl Command for Scroll {
    const SPEC: Spec = Spec::new::<Self>("scroll", Needs::Tab, Effect::Input);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let dy = self.dy.unwrap_or(if self.dx.is_some() { 0.0 } else { DEFAULT_SCROLL });
        context
            .act(async |action| {
                action.scroll(self.within.as_ref(), self.dx.unwrap_or_default(), dy).await.map(drop)
            })
            .await
    }
}

arguments! {
    /// Click at a point, whatever is there.
    MouseClick {
        /// From the left of the viewport.
        x: f64,
        /// From its top.
        y: f64,
        /// The default is left.
        #[serde(default)]
        button: Button,
        /// 1 to 3; 2 is a double click.
        count: Option<u32>,
    }
}

impl Command for MouseClick {
    const SPEC: Spec = Spec::new::<Self>("mouse-click", Needs::Tab, Effect::Input).positional(&["x", "y"]);

    fn check(&self, _: &Caller) -> Result<()> {
        match self.count {
            None | Some(1..=3) => Ok(()),
            Some(count) => Err(Error::invalid(format!("{count} is no number of clicks"), "give 1, 2 or 3")),
        }
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        context
            .act(async |action| {
                action.mouse_click((self.x, self.y).into(), self.button, self.count.unwrap_or(1)).await
            })
            .await
    }
}

arguments! {
    /// Move the pointer to a point.
    MouseMove {
        /// From the left of the viewport.
        x: f64,
        /// From its top.
        y: f64,
    }
}

impl Command for MouseMove {
    const SPEC: Spec = Spec::new::<Self>("mouse-move", Needs::Tab, Effect::Input).positional(&["x", "y"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        context.act(async |action| action.mouse_move((self.x, self.y).into()).await).await
    }
}

arguments! {
    /// Drag from one point to another.
    MouseDrag {
        /// The start, from the left of the viewport.
        x1: f64,
        /// The start, from its top.
        y1: f64,
        /// The end, from the left.
        x2: f64,
        /// The end, from the top.
        y2: f64,
    }
}

impl Command for MouseDrag {
    const SPEC: Spec =
        Spec::new::<Self>("mouse-drag", Needs::Tab, Effect::Input).positional(&["x1", "y1", "x2", "y2"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        context
            .act(async |action| action.mouse_drag((self.x1, self.y1).into(), (self.x2, self.y2).into()).await)
            .await
    }
}

macro_rules! half_click {
    ($(#[$meta:meta])* $type:ident, $name:literal, $method:ident) => {
        arguments! {
            $(#[$meta])*
            $type {
                /// The default is left.
                #[serde(default)]
                button: Button,
            }
        }

        impl Command for $type {
            const SPEC: Spec = Spec::new::<Self>($name, Needs::Tab, Effect::Input);

            async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
                context.act(async |action| action.$method(self.button).await).await
            }
        }
    };
}

half_click!(
    /// Hold a mouse button down where the pointer is.
    MouseDown, "mouse-down", mouse_down
);
half_click!(
    /// Release a mouse button.
    MouseUp, "mouse-up", mouse_up
);
