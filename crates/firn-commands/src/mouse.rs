//! The mouse by coordinates, which are CSS pixels in the viewport, and scrolling.

use firn_core::spec::Spec;
use firn_core::target::Target;
use firn_core::wire::Caller;
use firn_core::{Error, Result};
use firn_engine::input::Button;
use serde_json::{Value, json};

use crate::command::{Command, Context, Output, arguments};

const DEFAULT_SCROLL: f64 = 700.0;

/// Further than any page is long.
const TO_THE_END: f64 = 1e9;

#[derive(Clone, Copy, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Down,
    Up,
    Left,
    Right,
    Top,
    Bottom,
}

arguments! {
    /// Scroll the page, by 700 pixels down unless told otherwise.
    Scroll {
        /// Instead of --dx and --dy.
        direction: Option<Direction>,
        /// How far in that direction.
        pixels: Option<u32>,
        /// Pixels to the right; negative is left.
        dx: Option<f64>,
        /// Pixels down; negative is up.
        dy: Option<f64>,
        /// Scroll the box that this element is, or is in.
        #[serde(rename = "in")]
        within: Option<Target>,
    }
}

impl Scroll {
    fn distance(&self) -> (f64, f64) {
        let pixels = self.pixels.map_or(DEFAULT_SCROLL, f64::from);
        match (self.direction, self.dx, self.dy) {
            (Some(Direction::Down), ..) | (None, None, None) => (0.0, pixels),
            (Some(Direction::Up), ..) => (0.0, -pixels),
            (Some(Direction::Left), ..) => (-pixels, 0.0),
            (Some(Direction::Right), ..) => (pixels, 0.0),
            (Some(Direction::Top), ..) => (0.0, -TO_THE_END),
            (Some(Direction::Bottom), ..) => (0.0, TO_THE_END),
            (None, dx, dy) => (dx.unwrap_or_default(), dy.unwrap_or_default()),
        }
    }
}

impl Command for Scroll {
    const SPEC: Spec = Spec::action::<Self>("scroll").positional(&["direction", "pixels"]);

    fn check(&self, _: &Caller) -> Result<()> {
        match (self.direction.is_some() || self.pixels.is_some(), self.dx.or(self.dy)) {
            (true, Some(_)) => {
                Err(Error::invalid("a direction and --dx or --dy exclude each other", "give one"))
            }
            _ => Ok(()),
        }
    }

    fn canonical(&self) -> Option<Value> {
        let (dx, dy) = self.distance();
        let within = self.within.as_ref().map(Target::to_string);
        Some(
            json!({"dx": (dx != 0.0).then_some(dx), "dy": (dx == 0.0 || dy != 0.0).then_some(dy), "in": within}),
        )
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let (dx, dy) = self.distance();
        context.act(async |action| action.scroll(self.within.as_ref(), dx, dy).await.map(drop)).await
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
        /// Count from this element's top left corner instead.
        #[serde(rename = "in")]
        within: Option<Target>,
    }
}

impl Command for MouseClick {
    const SPEC: Spec = Spec::action::<Self>("mouse-click").positional(&["x", "y"]);

    fn check(&self, _: &Caller) -> Result<()> {
        match self.count {
            None | Some(1..=3) => Ok(()),
            Some(count) => Err(Error::invalid(format!("{count} is no number of clicks"), "give 1, 2 or 3")),
        }
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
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

arguments! {
    /// Move the pointer to a point.
    MouseMove {
        /// From the left of the viewport.
        x: f64,
        /// From its top.
        y: f64,
        /// Count from this element's top left corner instead.
        #[serde(rename = "in")]
        within: Option<Target>,
    }
}

impl Command for MouseMove {
    const SPEC: Spec = Spec::action::<Self>("mouse-move").positional(&["x", "y"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        context
            .act(async |action| action.mouse_move((self.x, self.y).into(), self.within.as_ref()).await)
            .await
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
        /// Count from this element's top left corner instead.
        #[serde(rename = "in")]
        within: Option<Target>,
    }
}

impl Command for MouseDrag {
    const SPEC: Spec = Spec::action::<Self>("mouse-drag").positional(&["x1", "y1", "x2", "y2"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        context
            .act(async |action| {
                action
                    .mouse_drag((self.x1, self.y1).into(), (self.x2, self.y2).into(), self.within.as_ref())
                    .await
            })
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
            const SPEC: Spec = Spec::action::<Self>($name);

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
