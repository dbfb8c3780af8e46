//! The config as it is written. Unknown properties are errors, and the comments become the schemas' descriptions.

mod capabilities;
mod files;
mod reuse;
mod rewriting;
mod source;
mod test_kinds;
mod versions;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use capabilities::*;
pub(crate) use files::ConfigFiles;
use firn_compat_names::seer::Preference;
use firn_protocol::objects;
pub(crate) use firn_protocol::steps::*;
pub(crate) use reuse::*;
pub(crate) use rewriting::{on_one_line, one_line, with_object};
pub use source::LOCATION;
pub(crate) use source::{ConfigPath, LARGEST_FILE, Source, syntax};
pub(crate) use test_kinds::*;
pub use versions::schemas;

objects! {
    /// A project's services and tests, for firn run. Relative paths start at this file's folder.
    struct Config {
        #[serde(rename = "$schema")]
        pub schema: Option<String>,
        pub version: u32,
        pub project: About,
        /// More files with variables, scenarios, defaults and tests, such as checks/*.json.
        #[serde(default)]
        pub include: Vec<String>,
        /// What relative URLs start from. firn run --base-url replaces it.
        pub base_url: Option<String>,
        /// Values for ${{ name }}, which firn run --set replaces.
        #[serde(default)]
        pub variables: BTreeMap<String, Input>,
        /// Started in order before the tests, and ended after them.
        #[serde(default)]
        pub services: Vec<Service>,
        #[serde(default)]
        pub browser: Browser,
        /// Lists of steps, by name.
        #[serde(default)]
        pub scenarios: BTreeMap<String, Scenario>,
        /// Logins by name, each made once in a run, for the tests that have it as their role.
        #[serde(default)]
        pub roles: BTreeMap<String, Role>,
        /// Steps before the first test, once the services are ready. Every test has what they capture.
        #[serde(default)]
        pub setup: Vec<Step>,
        /// Steps after the last test, whatever has failed.
        #[serde(default)]
        pub teardown: Vec<Step>,
        #[serde(default)]
        pub defaults: Defaults,
        #[serde(default)]
        pub tests: Vec<Test>,
        #[serde(default)]
        pub artifacts: Artifacts,
        #[serde(default)]
        pub policy: Policy,
    }

    struct About {
        pub name: String,
    }

    /// auto is a free port, which the service gets as PORT and as ${{ services.NAME.port }}.
    #[derive(Copy)]
    #[serde(untagged, expecting = r#"expected a whole number up to 65535, or "auto""#)]
    enum Port {
        Fixed(u16),
        Auto(Auto),
    }

    #[derive(Copy)]
    enum Auto {
        Auto,
    }

    struct Service {
        pub name: String,
        /// A program and its arguments, or one text for the runner.
        pub command: Texts,
        /// The shell that reads a command given as text.
        pub runner: Option<Runner>,
        /// The folder to run in.
        pub cwd: Option<PathBuf>,
        /// Variables to add.
        #[serde(default)]
        pub env: BTreeMap<String, Text>,
        /// The loopback port that it takes, which must be free.
        pub port: Option<Port>,
        /// Test whatever already listens on the port, instead of failing.
        #[serde(default)]
        pub reuse_existing: bool,
        #[serde(default)]
        pub ready: Ready,
    }

    /// All that is given must hold. Without a url, the service's port must be open.
    #[derive(Default)]
    struct Ready {
        /// It answers with a status below 400. A path starts at the service's own port.
        pub url: Option<String>,
        /// This loopback port is open.
        pub port: Option<u16>,
        /// A line of its output holds this text.
        pub log: Option<String>,
        /// The default is 30000.
        pub timeout_ms: Option<u64>,
    }

    #[derive(Default)]
    struct Browser {
        #[serde(default)]
        pub runtime: Runtime,
        #[serde(default)]
        pub profile: Profile,
        /// What page and extension tests start from. The default is clean, and shared in seer-snowbrowser.config.json.
        pub state: Option<State>,
        /// Show the browser's window.
        #[serde(default)]
        pub headful: bool,
        /// How many neighbouring page tests run at once, from 1 to 32.
        pub max_parallel_pages: Option<usize>,
        #[serde(default)]
        pub capabilities: Capabilities,
        /// Up to 16 unpacked MV3 extensions.
        #[serde(default)]
        pub extensions: Vec<Extension>,
        /// For firn run --grid.
        #[serde(default)]
        pub grid: Grid,
        /// What testId and testid= look at. The default is data-testid, data-test-id, data-test, data-cy and data-qa.
        #[serde(default)]
        pub test_id_attributes: Vec<String>,
        /// More switches for the browser, such as --lang=nb. One that would undo a boundary is refused.
        #[serde(default)]
        pub arguments: Vec<String>,
        /// What the browser and the requests of tests show to servers that ask for a certificate.
        #[serde(default)]
        pub client_certificates: Vec<ClientCertificate>,
    }

    struct ClientCertificate {
        /// The only origin that gets it, such as https://api.example.com.
        pub origin: String,
        /// A PEM file.
        pub certificate: PathBuf,
        /// A PEM file without a passphrase. The default is the certificate's file.
        pub key: Option<PathBuf>,
    }

    /// clean: a copy of the profile's cookies, and what the auth scenarios stored. shared: the profile itself, with all its storage.
    #[derive(Copy)]
    enum State {
        Clean,
        Shared,
    }

    #[derive(Default)]
    struct Grid {
        /// Which login each of the Grid's browsers gets a copy of. The default is never.
        pub copy_login: Option<CopyLogin>,
    }

    /// from-grid: that which auth establishes in the Grid's first browser. from-profile: that of the profile on this machine.
    #[derive(Copy)]
    enum CopyLogin {
        Never,
        #[serde(rename = "from-grid")]
        FromGrid,
        #[serde(rename = "from-profile")]
        FromProfile,
    }

    #[derive(Default)]
    struct Runtime {
        pub prefer: Option<Preference>,
        /// Whether auto may turn to another runtime once. The default is true.
        pub allow_equivalent_substitution: Option<bool>,
    }

    #[derive(Default)]
    struct Profile {
        pub mode: Option<ProfileMode>,
        /// The default is general.
        pub name: Option<String>,
        pub auth: Option<Auth>,
    }

    /// An isolated profile is empty, lasts for one run, and needs a person's confirmation.
    #[derive(Copy)]
    enum ProfileMode {
        Shared,
        Isolated,
    }

    struct Auth {
        /// The scenario that passes only when logged in.
        pub check: String,
        /// The scenario that logs in.
        pub recover: Option<String>,
    }

    struct Extension {
        pub name: String,
        /// The folder with its manifest.json.
        pub path: PathBuf,
    }

    #[derive(Default)]
    struct Artifacts {
        /// Where runs are kept. The default is .firn/runs.
        pub directory: Option<PathBuf>,
        /// The default is on-failure.
        pub screenshots: Option<When>,
        /// A video of each page test's first tab. The default is never.
        pub video: Option<When>,
        /// Keep a trace of each page test, for Playwright's trace viewer.
        #[serde(default)]
        pub trace: bool,
    }

    #[derive(Copy)]
    enum When {
        #[serde(rename = "on-failure")]
        OnFailure,
        Always,
        Never,
    }

    #[derive(Default)]
    struct Policy {
        pub external_writes: Option<ExternalWrites>,
        /// If the browser's security blocked a failed test, try it once more without that defence.
        #[serde(default)]
        pub retry_relaxed_web: bool,
        /// The only hosts that the browser and API tests reach, such as localhost:3000 or *.example.com.
        pub allow_hosts: Option<Vec<String>>,
        /// Hosts that they do not reach.
        #[serde(default)]
        pub deny_hosts: Vec<String>,
        /// They reach neither this machine nor private networks, but for what allowHosts spells out.
        #[serde(default)]
        pub deny_private: bool,
        /// The project's own test deployments, such as https://staging.example.com. A write to them is not external.
        #[serde(default)]
        pub local_origins: Vec<String>,
        /// URL patterns of POST requests that only read, such as https://api.example.com/search.
        #[serde(default)]
        pub read_only_requests: Vec<String>,
        /// Files with servers' own certificates or their authorities, for pages, requests and ready URLs to trust.
        #[serde(default)]
        pub trust_certificates: Vec<PathBuf>,
    }

    /// Whether a run that writes beyond this machine is refused, or asks a person each time.
    #[derive(Copy)]
    enum ExternalWrites {
        Deny,
        Confirm,
    }
}

impl Config {
    /// Whether the base URL is that of a service whose port only a run chooses.
    pub(crate) fn has_base_on_free_port(&self) -> bool {
        let base = self.base_url.as_deref().unwrap_or_default();
        self.services.iter().any(|service| {
            base.contains(&format!("services.{}.", service.name))
                && matches!(service.port, Some(Port::Auto(_)))
        })
    }
}
