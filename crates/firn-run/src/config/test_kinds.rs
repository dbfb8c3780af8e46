//! The kinds of test, as they are written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use firn_protocol::commands::StorageArea;
use firn_protocol::{kinds, objects};
use serde_json::{Map, Value};

use super::{Expect, Input, Runner, Step, Text, Texts};

kinds! {
    Test by "type", CommonToTests {
        name: String,
        /// For each attempt. The default is 30000 for an api test, and 600000 for the others.
        timeout_ms: Option<u64>,
        /// How many more times to try, up to 10. A late pass is marked as flaky.
        retries: Option<u32>,
        /// It changes something beyond this machine, and so needs a person's confirmation.
        external_write: Option<bool>,
        /// For firn run --tag.
        tags: Option<Vec<String>>,
        /// A table of values. The test runs once for each row, and its name may use them.
        each: Option<Vec<BTreeMap<String, Input>>>,
        /// The test runs once on each, such as iphone-15, desktop or 800x600.
        devices: Option<Vec<String>>,
        /// Whose login it starts with, of the config's roles. null is none, whatever the defaults say.
        role: Option<String>,
        /// Steps before it, in its own tabs.
        setup: Option<Vec<Step>>,
        /// Steps after it, also if it has failed.
        teardown: Option<Vec<Step>>,
        /// How long those of its steps wait that would otherwise wait for 5000.
        step_timeout_ms: Option<u64>,
    }
    /// Passes if a program exits with 0.
    Command {
        /// A program and its arguments, or one text for the runner.
        command: Texts,
        runner: Option<Runner>,
        cwd: Option<PathBuf>,
        #[serde(default)]
        env: BTreeMap<String, Text>,
    }
    /// One HTTP request. Redirects are not followed.
    Api {
        url: String,
        /// The default is GET.
        method: Option<String>,
        #[serde(default)]
        headers: BTreeMap<String, Text>,
        /// Text is sent as it is, and anything else as JSON. {"fromEnv": "NAME"} may stand anywhere in it.
        body: Option<Value>,
        /// Send the cookies that the profile's browser would.
        #[serde(default)]
        use_profile_cookies: bool,
        #[serde(default)]
        expect: Expect,
    }
    /// A Python task in the test's tabs. It passes unless the task raises an exception.
    Task {
        /// The folder with its task.py.
        path: PathBuf,
        #[serde(default)]
        inputs: Map<String, Value>,
        #[serde(default)]
        env: BTreeMap<String, Text>,
        /// Start with no cookies or storage.
        #[serde(default)]
        fresh_context: bool,
        /// Goes before browser.state.
        state: Option<super::State>,
    }
    /// A scenario, steps or a URL, with what the page must then show.
    Page {
        scenario: Option<String>,
        /// A value for each of the scenario's parameters.
        #[serde(default)]
        with: BTreeMap<String, Input>,
        steps: Option<Vec<Step>>,
        url: Option<String>,
        /// A part of the title.
        title: Option<String>,
        /// Text that is visible.
        text: Option<String>,
        /// A CSS selector of which a match is visible.
        selector: Option<String>,
        /// Start with no cookies or storage.
        #[serde(default)]
        fresh_context: bool,
        /// Goes before browser.state.
        state: Option<super::State>,
    }
    /// Passes if the extension's worker runs, all that is given holds, and it has had no errors.
    Extension {
        /// Needed only if there are several.
        extension_name: Option<String>,
        /// A page of the extension, which title, text and selector are about.
        page: Option<String>,
        title: Option<String>,
        text: Option<String>,
        selector: Option<String>,
        /// The web page to open, for the content script and under the popup.
        url: Option<String>,
        /// What the content script makes that web page show.
        content_script: Option<Shown>,
        /// Unless it begins by opening a page, it runs on the real popup, after a click on the toolbar button.
        scenario: Option<String>,
        /// A value for each of the scenario's parameters.
        #[serde(default)]
        with: BTreeMap<String, Input>,
        /// Instead of a scenario.
        steps: Option<Vec<Step>>,
        /// Goes before browser.state.
        state: Option<super::State>,
        /// What its storage holds at the start.
        #[serde(default)]
        seed: Box<Stored>,
        /// What its storage must come to hold.
        #[serde(default)]
        storage: Box<Stored>,
        #[serde(default)]
        allow_errors: bool,
    }
}

objects! {
    struct Shown {
        pub title: Option<String>,
        pub text: Option<String>,
        pub selector: Option<String>,
    }

    #[derive(Default)]
    struct Stored {
        pub local: Option<Map<String, Value>>,
        pub sync: Option<Map<String, Value>>,
        pub session: Option<Map<String, Value>>,
    }
}

impl Stored {
    /// Each area that is given.
    pub fn areas(&self) -> impl Iterator<Item = (StorageArea, &Map<String, Value>)> {
        let all = [
            (StorageArea::Local, &self.local),
            (StorageArea::Sync, &self.sync),
            (StorageArea::Session, &self.session),
        ];
        all.into_iter().filter_map(|(area, items)| Some((area, items.as_ref()?)))
    }
}
