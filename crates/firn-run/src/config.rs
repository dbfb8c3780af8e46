//! `firn.config.json`, version 2, as it is written. Unknown properties are errors.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

/// Objects whose properties are all known.
macro_rules! objects {
    ($($(#[$meta:meta])* $kind:ident $name:ident $body:tt)*) => {$(
        #[derive(Clone, Debug, PartialEq, Deserialize)]
        #[serde(deny_unknown_fields, rename_all = "camelCase")]
        $(#[$meta])*
        pub(crate) $kind $name $body
    )*};
}

objects! {
    struct Config {
        #[serde(rename = "$schema")]
        pub schema: Option<String>,
        pub version: u32,
        pub project: Project,
        #[serde(default)]
        pub services: Vec<Service>,
        #[serde(default)]
        pub browser: Browser,
        #[serde(default)]
        pub scenarios: BTreeMap<String, Scenario>,
        #[serde(default)]
        pub tests: Vec<Test>,
        #[serde(default)]
        pub artifacts: Artifacts,
        #[serde(default)]
        pub policy: Policy,
    }

    struct Project {
        pub name: String,
    }

    struct Service {
        pub name: String,
        pub command: Vec<String>,
        pub port: Option<u16>,
        #[serde(default)]
        pub env: BTreeMap<String, String>,
        #[serde(default)]
        pub ready: Ready,
    }

    #[derive(Default)]
    struct Ready {
        pub url: Option<String>,
        pub timeout_ms: Option<u64>,
    }

    #[derive(Default)]
    #[serde(default)]
    struct Browser {
        pub runtime: Runtime,
        pub profile: Profile,
        pub max_parallel_pages: Option<usize>,
        pub capabilities: Capabilities,
        pub extensions: Vec<Value>,
    }

    #[derive(Default)]
    struct Runtime {
        pub prefer: Option<String>,
        pub allow_equivalent_substitution: Option<bool>,
    }

    #[derive(Default)]
    #[serde(default)]
    struct Profile {
        pub mode: ProfileMode,
        pub name: Option<String>,
        pub auth: Option<Value>,
    }

    #[derive(Default)]
    enum ProfileMode {
        #[default]
        Shared,
        Isolated,
    }

    #[derive(Default)]
    #[serde(default)]
    struct Capabilities {
        pub permissions: Permissions,
        pub requests: Vec<Value>,
    }

    #[derive(Default)]
    #[serde(default)]
    struct Permissions {
        pub clear: bool,
        pub entries: Vec<Value>,
    }

    struct Scenario {
        pub steps: Vec<Step>,
    }

    #[serde(tag = "action")]
    enum Step {
        Navigate { url: String },
        Click { locator: Locator },
        Fill { locator: Locator, value: String },
        Assert { locator: Option<Locator>, text: Option<String> },
    }

    struct Locator {
        pub css: Option<String>,
        pub role: Option<String>,
        pub name: Option<String>,
        pub label: Option<String>,
        pub text: Option<String>,
        pub test_id: Option<String>,
    }

    #[serde(tag = "type", rename_all_fields = "camelCase")]
    enum Test {
        Command {
            name: String,
            command: Vec<String>,
            #[serde(default)]
            env: BTreeMap<String, String>,
            timeout_ms: Option<u64>,
        },
        Api {
            name: String,
            url: String,
            #[serde(default)]
            expect: Expect,
            timeout_ms: Option<u64>,
        },
        Page {
            name: String,
            scenario: String,
            #[serde(default)]
            external_write: bool,
            #[serde(default)]
            fresh_context: bool,
        },
        Extension { name: String, extension_name: Option<String>, page: Option<String>, title: Option<String> },
    }

    #[derive(Default)]
    struct Expect {
        pub status: Option<u16>,
    }

    #[derive(Default)]
    #[serde(default)]
    struct Artifacts {
        pub directory: Option<PathBuf>,
        pub screenshots: Screenshots,
        pub trace: bool,
    }

    #[derive(Copy, Default)]
    enum Screenshots {
        #[default]
        #[serde(rename = "on-failure")]
        OnFailure,
        Always,
        Never,
    }

    #[derive(Default)]
    #[serde(default)]
    struct Policy {
        pub external_writes: ExternalWrites,
        pub retry_relaxed_web: bool,
    }

    #[derive(Default)]
    enum ExternalWrites {
        #[default]
        Deny,
        Confirm,
    }
}
