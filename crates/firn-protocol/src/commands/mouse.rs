//! The mouse by coordinates, which are CSS pixels in the viewport, and scrolling.

use super::*;
use crate::geometry::Button;

const DEFAULT_SCROLL: f64 = 700.0;

/// A scroll distance greater than any page's length.
const TO_THE_END: f64 = 1e9;

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Down,
    Up,
    Left,
    Right,
    Top,
    Bottom,
}

arguments! {
    /// Scroll the page, by 700 pixels down unless told otherwise.
    #[derive(Default)]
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
    pub fn distance(&self) -> (f64, f64) {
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
    type Output = Acted;
    const SPEC: Spec = Spec::action::<Self>("scroll").positional(&["direction", "pixels"]).example("down");

    fn check(&self, _: &Caller) -> Result<()> {
        match (self.direction.is_some() || self.pixels.is_some(), self.dx.or(self.dy)) {
            (true, Some(_)) => {
                Err(Error::invalid("a direction and --dx or --dy exclude each other", "give one"))
            }
            _ => Ok(()),
        }
    }

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        let (dx, dy) = self.distance();
        let (dx, dy) = ((dx != 0.0).then_some(dx), (dx == 0.0 || dy != 0.0).then_some(dy));
        vec![step!(Scroll { locator: recording.optional(&self.within), dx: dx, dy: dy })]
    }
}

arguments! {
    /// Click at a point, whatever is there.
    #[derive(Default)]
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
    type Output = Acted;
    const SPEC: Spec = Spec::action::<Self>("mouse-click").positional(&["x", "y"]).example("320 240");

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        if self.count == Some(3) {
            return recording.omit(Omission::NoStep);
        }
        let (locator, position) = recording.at(self.x, self.y, &self.within);
        vec![match self.count {
            Some(2) => step!(DoubleClick { locator: locator, position: position }),
            _ => step!(Click { locator: locator, position: position, button: self.button.unless_left() }),
        }]
    }

    fn check(&self, _: &Caller) -> Result<()> {
        match self.count {
            None | Some(1..=3) => Ok(()),
            Some(count) => Err(Error::invalid(format!("{count} is no number of clicks"), "give 1, 2 or 3")),
        }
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
    type Output = Acted;
    const SPEC: Spec = Spec::action::<Self>("mouse-move").positional(&["x", "y"]).example("320 240");

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        let (locator, position) = recording.at(self.x, self.y, &self.within);
        vec![step!(Hover { locator: locator, position: position })]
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
    type Output = Acted;
    const SPEC: Spec =
        Spec::action::<Self>("mouse-drag").positional(&["x1", "y1", "x2", "y2"]).example("100 240 400 240");

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        let (locator, position) = recording.at(self.x1, self.y1, &self.within);
        vec![step!(Drag {
            locator: locator,
            position: position,
            dx: self.x2 - self.x1,
            dy: self.y2 - self.y1
        })]
    }
}

macro_rules! half_click {
    ($(#[$meta:meta])* $type:ident, $name:literal) => {
        arguments! {
            $(#[$meta])*
            $type {
                /// The default is left.
                #[serde(default)]
                button: Button,
            }
        }

        impl Command for $type {
            type Output = Acted;
            const SPEC: Spec = Spec::action::<Self>($name);
        }
    };
}

half_click!(
    /// Hold a mouse button down where the pointer is.
    MouseDown, "mouse-down"
);
half_click!(
    /// Release a mouse button.
    MouseUp, "mouse-up"
);
