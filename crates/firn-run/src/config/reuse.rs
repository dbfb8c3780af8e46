//! What tests share, as it is written: scenarios, roles, defaults and included files.

use std::collections::BTreeMap;

use firn_protocol::objects;

use super::{Input, Step, Test};

objects! {
    struct Scenario {
        /// The values that it takes, by name.
        #[serde(default)]
        pub parameters: BTreeMap<String, Parameter>,
        /// The names of the values that it gives back.
        #[serde(default)]
        pub outputs: Vec<String>,
        pub steps: Vec<Step>,
    }

    struct Parameter {
        pub description: Option<String>,
        /// Without one, a value must be given.
        pub default: Option<Input>,
    }

    /// It starts logged out. Its tests get the cookies, local storage and IndexedDB that it leaves, and its values.
    struct Role {
        /// The scenario that logs in.
        pub scenario: Option<String>,
        /// A value for each of that scenario's parameters.
        #[serde(default)]
        pub with: BTreeMap<String, Input>,
        /// The steps that log in, instead of a scenario.
        pub steps: Option<Vec<Step>>,
    }

    /// What a test has unless it gives that property itself. A command test takes only timeoutMs, retries and tags.
    #[derive(Default)]
    struct Defaults {
        pub timeout_ms: Option<u64>,
        pub step_timeout_ms: Option<u64>,
        pub retries: Option<u32>,
        /// These are added to a test's own.
        pub tags: Option<Vec<String>>,
        pub role: Option<String>,
        /// For page and task tests.
        pub devices: Option<Vec<String>>,
        pub setup: Option<Vec<Step>>,
        pub teardown: Option<Vec<Step>>,
    }

    /// A file that a config includes. Its relative paths start at its own folder.
    struct Included {
        #[serde(rename = "$schema")]
        pub schema: Option<String>,
        /// The config's, which it need not repeat.
        pub version: Option<u32>,
        #[serde(default)]
        pub variables: BTreeMap<String, Input>,
        #[serde(default)]
        pub scenarios: BTreeMap<String, Scenario>,
        /// For this file's tests, before the config's defaults.
        #[serde(default)]
        pub defaults: Defaults,
        #[serde(default)]
        pub tests: Vec<Test>,
    }
}
