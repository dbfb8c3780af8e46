//! The kinds of test, as they are written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use firn_protocol::commands::StorageArea;
use firn_protocol::{kinds, objects};
use serde_json::{Map, Value};

use super::{Runner, Text, Texts};

kinds! {
    Test by "type", CommonToTests {
        name: String,
        /// For each attempt. The default is 30000 for an api test, and 600000 for the others.
        timeout_ms: Option<u64>,
        /// How many more times to try, up to 10. A late pass is marked as flaky.
        retries: Option<u32>,
        /// It changes something beyond this machine, and so needs a person's confirmation.
        external_write: Option<bool>,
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
    /// A scenario, or a URL with what it must show.
    Page {
        scenario: Option<String>,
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
        /// Steps on the real popup, after a click on the toolbar button.
        scenario: Option<String>,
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
    #[derive(Default)]
    struct Expect {
        /// The default is any from 200 to 299.
        pub status: Option<u16>,
        /// A part of each header's value.
        #[serde(default)]
        pub headers: BTreeMap<String, String>,
        /// A part of the body.
        pub text: Option<String>,
        /// The body as JSON. Its objects may have more properties than these.
        #[serde(default, deserialize_with = "even_null")]
        pub json: Option<Value>,
    }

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

fn even_null<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<Value>, D::Error> {
    serde::Deserialize::deserialize(input).map(Some)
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
