//! The steps of a config. None runs a script in a page.

use std::collections::BTreeMap;
use std::path::PathBuf;

use firn_core::target;
use serde::Serialize;
use serde_json::Value;

use crate::commands::{ElementState, Subject};
use crate::geometry::Button;
pub use crate::step_parts::*;

objects! {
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
    Navigate {
        url: Text,
        /// The URL is a page of this extension: its path, or popup, options or side-panel.
        extension: Option<String>,
    }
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
        /// Such as Enter or ControlOrMeta+A.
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
    NewTab {
        url: Text,
        /// The URL is a page of this extension: its path, or popup, options or side-panel.
        extension: Option<String>,
    }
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
    /// Runs another scenario here. Its outputs are values from then on.
    Use {
        scenario: String,
        /// A value for each of its parameters.
        #[serde(default)]
        with: BTreeMap<String, Input>,
        /// Other names for its outputs, such as {"id": "first"}.
        #[serde(default, rename = "as")]
        names: BTreeMap<String, String>,
    }
    /// Waits until the page has a value that is not empty, and keeps it for the later steps.
    Capture {
        /// The value's name.
        #[serde(rename = "as")]
        name: String,
        locator: Option<Locator>,
        /// The default is the locator's text, or without a locator the URL.
        from: Option<Subject>,
        /// Take this attribute of the locator's element.
        attribute: Option<String>,
        /// Take this item of the page's local storage.
        local_storage: Option<String>,
        /// Take this item of its session storage.
        session_storage: Option<String>,
        /// Keep only the first group of this regular expression, or else its whole match.
        matches: Option<String>,
        /// It is a number, and so stands in JSON without quotes.
        #[serde(default)]
        number: bool,
    }
    /// Keeps the rows of a table, a grid or a list, as an array of objects. It fails if the page stops giving them.
    Extract {
        /// The value's name.
        #[serde(rename = "as")]
        name: String,
        /// The table or list, or each of its rows. The default is the page's only one.
        locator: Option<Locator>,
        /// Take only these columns.
        #[serde(default)]
        fields: Vec<Field>,
        /// What to click for more rows.
        next: Option<NextPage>,
        /// Scroll through a virtual or endless list.
        #[serde(default)]
        scroll: bool,
        /// Stop after so many rows.
        limit: Option<Number>,
        /// How many rows there must be.
        count: Option<Number>,
    }
    /// Keeps the main content of a page or a PDF as Markdown. It is read in a tab of its own.
    Read {
        /// The value's name.
        #[serde(rename = "as")]
        name: String,
        url: String,
        /// Take all of the page.
        #[serde(default)]
        whole: bool,
    }
    /// One HTTP request with the test's cookies, which it also updates. Redirects are not followed.
    Request {
        url: String,
        /// The default is GET.
        method: Option<String>,
        #[serde(default)]
        headers: BTreeMap<String, Text>,
        /// Text is sent as it is, and anything else as JSON. {"fromEnv": "NAME"} may stand anywhere in it.
        body: Option<Value>,
        #[serde(default)]
        expect: Expect,
        /// What to keep of the response for the later steps, by name.
        #[serde(default)]
        capture: BTreeMap<String, Extraction>,
    }
    /// Runs a program, which must exit with 0.
    Command {
        /// A program and its arguments, or one text for the runner.
        command: Texts,
        runner: Option<Runner>,
        cwd: Option<PathBuf>,
        #[serde(default)]
        env: BTreeMap<String, Text>,
    }
    /// Runs a Python task in the test's tabs. It fails if the task raises an exception.
    Task {
        /// The folder with its task.py.
        path: PathBuf,
        #[serde(default)]
        inputs: serde_json::Map<String, Value>,
        #[serde(default)]
        env: BTreeMap<String, Text>,
    }
    /// Sets the clock of the test's pages, or moves it forward and runs the timers that fall due.
    Clock {
        /// Such as 2030-01-31T09:00Z.
        time: Option<String>,
        /// Let it run on from that time, instead of standing still.
        #[serde(default)]
        running: bool,
        /// Such as 30s, 1h 30m or 7d.
        advance: Option<String>,
    }
    /// Turns virtual passkeys on. A clean test has the profile's, and those that it registers end with it.
    Passkey {}
    /// Clicks an extension's toolbar button over the current tab. Its popup or side panel becomes the current tab.
    ExtensionAction {
        /// Needed only if there are several.
        extension: Option<String>,
    }
    /// Opens an extension's real side panel beside the current tab, and goes on in it.
    ExtensionPanel { extension: Option<String>, }
    /// Presses the shortcut of one of an extension's commands.
    ExtensionCommand {
        /// Its name in the manifest.
        command: String,
        extension: Option<String>,
    }
    /// Imitates a click on one of an extension's context-menu items.
    ExtensionMenu {
        /// The item's id.
        item: String,
        /// The URL of the link that was clicked on.
        link: Option<String>,
        /// The URL of the picture or video that was clicked on.
        source: Option<String>,
        /// The selected text. The default is the page's.
        selection: Option<String>,
        extension: Option<String>,
    }
    /// Answers an extension's requests for optional permissions from here on.
    ExtensionPermissions {
        /// The default is true.
        accept: Option<bool>,
        extension: Option<String>,
    }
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
        count: Option<Number>,
        /// The text of each element that the locator shows, in order. With exact, each is whole.
        texts: Option<Texts>,
        /// A regular expression that is found in the visible text.
        matches: Option<String>,
        /// One that is found in the field's value.
        value_matches: Option<String>,
        /// One that is found in the URL.
        url_matches: Option<String>,
        /// One that is found in the title.
        title_matches: Option<String>,
        /// The element's attributes, by name.
        attributes: Option<BTreeMap<String, Expected>>,
        /// Classes that the element has, with spaces between.
        class: Option<String>,
        /// Classes of which it has none.
        no_class: Option<String>,
        /// Items of the page's local storage, by name.
        local_storage: Option<BTreeMap<String, Expected>>,
        /// Items of its session storage, by name.
        session_storage: Option<BTreeMap<String, Expected>>,
        /// Cookies of the page's host, by name.
        cookies: Option<BTreeMap<String, Expected>>,
        /// A request that the test's pages have sent.
        request: Option<Box<Sent>>,
        /// One that they have not.
        no_request: Option<Box<Sent>>,
        /// The text file with the roles and names of the page or the element. firn run --update-baselines writes it.
        snapshot: Option<PathBuf>,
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

    /// The name under which the step keeps what it reads from a page.
    pub fn output_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Capture { name, .. } | Self::Extract { name, .. } | Self::Read { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The locators that must match an element: none if the step asserts an absence or a count.
    pub fn needed_locators(&self) -> [Option<&Locator>; 2] {
        match self {
            Self::Assert { count: Some(_), .. }
            | Self::Extract { .. }
            | Self::Assert { texts: Some(_), .. }
            | Self::Assert { state: Some(ElementState::Hidden), .. } => [None, None],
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
            | Capture { locator, .. }
            | Extract { locator, .. }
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
