//! The scenario format of a config. No step runs a script.

use std::path::PathBuf;

use firn_core::target;
use serde::Serialize;

use crate::commands::ElementState;
use crate::geometry::Button;

objects! {
    struct Scenario {
        pub steps: Vec<Step>,
    }

    /// One of css, role (with name), label, placeholder, text and testId. It looks into every frame and shadow root.
    #[derive(Default, Serialize)]
    struct Locator {
        pub css: Option<String>,
        pub role: Option<String>,
        pub name: Option<String>,
        pub label: Option<String>,
        pub placeholder: Option<String>,
        pub text: Option<String>,
        pub test_id: Option<String>,
        /// Only matches that show this whole text, or each of these, as a row shows its title.
        pub has: Option<Texts>,
        /// Only the match that belongs to this text, or to each of these, as to its card, row or label.
        pub near: Option<Texts>,
        /// Only the match at this place, from 0; -1 is the last.
        pub nth: Option<i32>,
        /// Look only inside this element, such as a row.
        pub within: Option<Box<Locator>>,
        /// Look only inside this iframe.
        pub frame: Option<Box<Locator>>,
    }

    /// Pixels from the top left corner of the locator's element.
    #[derive(Copy, Serialize)]
    struct Position {
        pub x: f64,
        pub y: f64,
    }

    #[derive(Serialize)]
    #[serde(untagged, expecting = r#"expected text, or {"fromEnv": "NAME"}"#)]
    enum Text {
        Plain(String),
        Secret(Secret),
    }

    /// The value of an environment variable, which is kept out of the evidence.
    #[derive(Serialize)]
    struct Secret {
        pub from_env: String,
        /// Put before it, such as "Bearer ".
        #[serde(default)]
        pub prefix: String,
    }

    #[derive(Serialize)]
    #[serde(untagged, expecting = "expected text, or an array of texts")]
    enum Texts {
        One(String),
        Many(Vec<String>),
    }
}

/// Declares `Step`, and for `step!` a blank one of each kind.
macro_rules! steps {
    ($($(#[$about:meta])* $kind:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* })*) => {
        kinds! {
            #[derive(Serialize)]
            Step by "action", CommonToSteps {
                /// How long it waits. The default is 5000, and 30000 for a page or a download.
                timeout_ms: Option<u64>,
            }
            $($(#[$about])* $kind { $($(#[$doc])* $field: $type,)* })*
        }

        #[expect(non_snake_case, reason = "each is named like its variant")]
        pub mod blank {
            $(pub fn $kind() -> super::Step {
                super::Step::$kind { timeout_ms: None, $($field: Default::default()),* }
            })*
        }

        impl Step {
            pub fn set_timeout(&mut self, millis: u64) {
                match self { $(Self::$kind { timeout_ms, .. } => *timeout_ms = Some(millis),)* }
            }
        }
    };
}

/// A step with these properties and no others: `step!(Fill { locator: field, value: text })`.
#[macro_export]
macro_rules! step {
    ($kind:ident $({ $($field:ident: $value:expr),* })?) => {{
        let step = &mut $crate::steps::blank::$kind();
        $($(if let $crate::steps::Step::$kind { $field: field, .. } = step {
            *field = $value.into();
        })*)?
        step.clone()
    }};
}

steps! {
    Navigate { url: Text, }
    Reload {}
    Back {}
    Click { locator: Locator, button: Option<Button>, position: Option<Position>, }
    DoubleClick { locator: Locator, position: Option<Position>, }
    /// Needs a device with a touch screen.
    Tap { locator: Locator, }
    Hover { locator: Locator, position: Option<Position>, }
    Focus { locator: Locator, }
    /// Brings the locator's element into view. With dx or dy, scrolls the page or that element's box by so many pixels.
    Scroll { locator: Option<Locator>, dx: Option<f64>, dy: Option<f64>, }
    Fill { locator: Locator, value: Text, }
    /// Key by key, into what has the focus.
    Type { value: Text, }
    Select {
        locator: Locator,
        /// Each option's label or value.
        value: Texts,
    }
    Check { locator: Locator, }
    Uncheck { locator: Locator, }
    Press {
        /// Such as Enter or Control+A.
        key: String,
        /// What to give the focus first.
        locator: Option<Locator>,
    }
    /// Onto another element, by dx and dy pixels, or to that far from the other's middle.
    Drag {
        locator: Locator,
        to: Option<Locator>,
        dx: Option<f64>,
        dy: Option<f64>,
        /// Where to take hold of it, if there is no other element.
        position: Option<Position>,
    }
    Upload {
        locator: Locator,
        /// Regular files inside the project.
        files: Texts,
    }
    /// Waits for the next download, and keeps it as evidence.
    WaitDownload {
        /// What to click first.
        locator: Option<Locator>,
        /// Its whole file name.
        name: Option<String>,
        /// A part of its content.
        text: Option<String>,
        sha256: Option<String>,
    }
    /// Waits for an alert, confirm or prompt, and answers it.
    Dialog {
        /// The default is true.
        accept: Option<bool>,
        /// A part of what it must say.
        message: Option<String>,
        /// The answer to a prompt.
        value: Option<Text>,
    }
    NewTab { url: Text, }
    /// Waits for a tab that fits, and goes on in it. With no property, that is the newest other tab.
    SwitchTab {
        /// Its place among the open tabs, from 1.
        index: Option<usize>,
        /// A part of its URL.
        url: Option<String>,
        /// A part of its title.
        title: Option<String>,
    }
    CloseTab {}
    /// All that is given must hold. A locator alone must be visible.
    Assert {
        locator: Option<Locator>,
        /// A part of the visible text.
        text: Option<String>,
        /// Text that is not visible.
        no_text: Option<String>,
        /// The field's whole value.
        value: Option<Text>,
        state: Option<ElementState>,
        /// With the state visible: one of several matches will do.
        #[serde(default)]
        any: bool,
        /// How many elements the locator finds.
        count: Option<u32>,
        /// A part of the URL.
        url: Option<String>,
        /// A part of the title.
        title: Option<String>,
        /// The text, URL and title must be whole.
        #[serde(default)]
        exact: bool,
        /// For text and noText, upper and lower case are the same.
        #[serde(default)]
        ignore_case: bool,
        /// How many uncaught and logged errors the test may have had so far.
        console_errors: Option<u32>,
        /// There are no violations of WCAG 2.2 AA. Needs firn setup axe.
        #[serde(default)]
        accessibility: bool,
        /// The PNG that the viewport or the element must look like. firn run --update-baselines writes it.
        screenshot: Option<PathBuf>,
        #[serde(default)]
        full_page: bool,
        /// What to paint over in the screenshot.
        #[serde(default)]
        mask: Vec<Locator>,
        /// How far two colours may be apart, from 0 to 1. The default is 0.1.
        threshold: Option<f64>,
        /// The share of pixels that may differ. The default is 0.
        max_diff_ratio: Option<f64>,
    }
}

impl Step {
    /// The environment variable that the step reads, if any.
    pub fn variable(&self) -> Option<&str> {
        use Step::*;
        let text = match self {
            Navigate { url: text, .. }
            | NewTab { url: text, .. }
            | Fill { value: text, .. }
            | Type { value: text, .. } => text,
            Dialog { value, .. } | Assert { value, .. } => value.as_ref()?,
            _ => return None,
        };
        if let Text::Secret(secret) = text { Some(&secret.from_env) } else { None }
    }

    /// The locators that must match an element: none if the step asserts an absence or a count.
    pub fn needed_locators(&self) -> [Option<&Locator>; 2] {
        match self {
            Self::Assert { count: Some(_), .. } | Self::Assert { state: Some(ElementState::Hidden), .. } => {
                [None, None]
            }
            _ => self.locators(),
        }
    }

    /// The step's `locator` and its `to`.
    pub fn locators(&self) -> [Option<&Locator>; 2] {
        use Step::*;
        match self {
            Drag { locator, to, .. } => [Some(locator), to.as_ref()],
            Click { locator, .. }
            | DoubleClick { locator, .. }
            | Tap { locator, .. }
            | Hover { locator, .. }
            | Focus { locator, .. }
            | Fill { locator, .. }
            | Select { locator, .. }
            | Check { locator, .. }
            | Uncheck { locator, .. }
            | Upload { locator, .. } => [Some(locator), None],
            Scroll { locator, .. }
            | Press { locator, .. }
            | WaitDownload { locator, .. }
            | Assert { locator, .. } => [locator.as_ref(), None],
            _ => [None, None],
        }
    }
}

impl Texts {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Many(texts) => texts,
        }
    }
}

impl Default for Texts {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl From<Vec<String>> for Texts {
    fn from(texts: Vec<String>) -> Self {
        <[String; 1]>::try_from(texts).map_or_else(Self::Many, |[only]| Self::One(only))
    }
}

impl Default for Text {
    fn default() -> Self {
        Self::Plain(String::new())
    }
}

impl Text {
    pub fn from_env(name: &str) -> Self {
        Self::Secret(Secret { from_env: name.into(), prefix: String::new() })
    }
}

impl From<target::Locator> for Locator {
    fn from(locator: target::Locator) -> Self {
        use target::Locator::*;
        let none = Self::default();
        let with =
            |texts: Option<Texts>, text| Some([texts.unwrap_or_default().all(), &[text]].concat().into());
        match locator {
            Css { value } => Self { css: Some(value), ..none },
            Text { value } => Self { text: Some(value), ..none },
            Label { value } => Self { label: Some(value), ..none },
            TestId { value } => Self { test_id: Some(value), ..none },
            Role { value, name } => Self { role: Some(value), name, ..none },
            Placeholder { value } => Self { placeholder: Some(value), ..none },
            Nth { locator, index } => Self { nth: Some(index), ..(*locator).into() },
            Having { locator, text } => {
                let inner = Self::from(*locator);
                Self { has: with(inner.has.clone(), text), ..inner }
            }
            Near { locator, text } => {
                let inner = Self::from(*locator);
                Self { near: with(inner.near.clone(), text), ..inner }
            }
            Within { outer, inner } => Self { within: Some(Box::new((*outer).into())), ..(*inner).into() },
        }
    }
}
