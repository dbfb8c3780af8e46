//! Scenarios, as they are written. No step runs a script.

use std::path::PathBuf;

use super::{Text, Texts, kinds, objects};

objects! {
    struct Scenario {
        pub steps: Vec<Step>,
    }

    /// One of css, role (with name), label, placeholder, text and testId. It looks into every frame and shadow root.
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
    #[derive(Copy)]
    struct Position {
        pub x: f64,
        pub y: f64,
    }

    #[derive(Copy, serde::Serialize)]
    enum State {
        Visible,
        Hidden,
        Enabled,
        Disabled,
        Checked,
        Unchecked,
        Editable,
    }

    #[derive(Copy, serde::Serialize)]
    enum Button {
        Left,
        Middle,
        Right,
    }
}

kinds! {
    Step by "action", CommonToSteps {
        /// How long it waits. The default is 5000, and 30000 for a page or a download.
        timeout_ms: Option<u64>,
    }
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
        state: Option<State>,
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
    /// Its `locator` and its `to`, unless it asserts an absence or a number.
    pub fn needed_locators(&self) -> [Option<&Locator>; 2] {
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
            Assert { count: Some(_), .. } | Assert { state: Some(State::Hidden), .. } => [None, None],
            Scroll { locator, .. }
            | Press { locator, .. }
            | WaitDownload { locator, .. }
            | Assert { locator, .. } => [locator.as_ref(), None],
            _ => [None, None],
        }
    }
}
