//! What passes between a caller and the daemon, and the seam through which callers send it.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;
use crate::boundary::{Destinations, WritePolicy};
use crate::home::Home;
use crate::proxy::{Proxies, Proxy};
use crate::remote::{Backend, Grid, Running};
use crate::runtime::{Block, Defence, Runtime};
use crate::secrets::Secret;

/// Who asks, and from where. Every request brings it, so nothing depends on who started the daemon.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Caller {
    pub agent: String,
    pub profile: String,
    pub store: Store,
    pub steering: Steering,
    pub folder: PathBuf,
    /// The variables that choose and configure a browser.
    pub env: BTreeMap<String, String>,
    pub headful: bool,
    /// The proxy that `--proxy` names, or `off`.
    pub proxy: Option<String>,
    /// The tab to use instead of the agent's current one.
    pub tab: Option<String>,
    /// Skips the comparison of the page before and after an action, which a check never reads.
    pub quiet: bool,
    /// The attributes that `testid=` looks at, if not the usual ones.
    pub test_id_attributes: Vec<String>,
    /// Its tabs have cookies and storage of their own, which end with them.
    pub fresh_context: bool,
    /// The hosts that it asks its browser to keep to.
    pub destinations: Destinations,
    /// From now on, its tabs' external writes are stopped.
    pub read_only: bool,
    /// Those that the call names.
    pub secrets: BTreeMap<String, Secret>,
    /// For a caller that has no file system of its own.
    pub confinement: Option<Confinement>,
}

/// Whether the daemon may send a call to another browser than its store says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Steering {
    #[default]
    Fixed,
    /// An interactive call that names no profile. It goes where its agent has attached, or else to the everyday Chrome.
    Free,
    /// The same, after its agent has left the browser to which it had attached.
    Detaching,
}

/// The only folders whose files a command may read or write, beside the caller's own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Confinement {
    pub roots: Vec<PathBuf>,
    /// The folder for temporary files, if that is permitted too. A home folder inside it is not.
    pub temporary: Option<PathBuf>,
    /// firn's own folder, which is closed but for what commands put there.
    pub home: Home,
}

/// Where the profile's data is: in which folder, or in whose browser.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Store {
    /// That of the runtime which made the profile.
    #[default]
    Main,
    /// That which another runtime has under the same name.
    Of(Runtime),
    /// An empty one that goes with its browser. Only such a browser may have defences turned off.
    ThrowAway {
        id: u64,
        relaxed: Vec<Defence>,
    },
    /// A folder that the user has named.
    At(PathBuf),
    Attached(Running),
    Everyday,
    /// One browser of a Grid.
    Grid {
        id: u64,
        grid: Grid,
    },
}

impl Store {
    pub fn throw_away(relaxed: Vec<Defence>) -> Self {
        Self::ThrowAway { id: RandomState::new().hash_one(std::process::id()), relaxed }
    }

    pub fn on(grid: Grid) -> Self {
        Self::Grid { id: RandomState::new().hash_one(std::process::id()), grid }
    }

    pub fn backend(&self) -> Backend {
        match self {
            Self::Attached(_) => Backend::Attached,
            Self::Everyday => Backend::Everyday,
            Self::Grid { .. } => Backend::Grid,
            _ => Backend::Managed,
        }
    }

    /// No profile's own name holds an `@`.
    pub fn key(&self, profile: &str) -> String {
        match self {
            Self::Main => profile.to_owned(),
            Self::Of(runtime) => format!("{profile}@{runtime}"),
            Self::ThrowAway { id, .. } => format!("throw-away@{id:x}"),
            Self::At(folder) => format!("folder@{}", folder.display()),
            Self::Attached(running) => format!("{}@{}", Backend::Attached, running.key()),
            Self::Everyday => format!("{}@chrome", Backend::Everyday),
            Self::Grid { id, .. } => format!("{}@{id:x}", Backend::Grid),
        }
    }

    pub fn relaxed(&self) -> &[Defence] {
        if let Self::ThrowAway { relaxed, .. } = self { relaxed } else { &[] }
    }
}

impl Caller {
    /// Those that its browser would use.
    pub fn proxies(&self) -> Result<Proxies> {
        let chosen = self.proxy.as_deref().map(Proxy::chosen).transpose()?.flatten();
        Ok(Proxies::of(chosen.as_ref(), &self.env))
    }

    pub fn profile_key(&self) -> String {
        self.store.key(&self.profile)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    pub command: String,
    pub args: Value,
    pub timeout_ms: Option<u64>,
    /// When the command is cancelled, whatever it waits for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cutoff_ms: Option<u64>,
}

impl Call {
    pub fn new(command: &str, args: Value) -> Self {
        Self { command: command.to_owned(), args, ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub build: String,
    pub caller: Caller,
    pub call: Call,
    /// Asks for `Reply::data` instead of `Reply::text`.
    pub json: bool,
    /// Asks for the text beside the data.
    pub with_text: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub text: String,
    pub data: Value,
    /// The tab that the command used.
    pub tab: Option<String>,
    /// What happened since the agent's last command, such as the loss of its tabs.
    pub notices: Vec<String>,
    /// Set where the browser is not one that firn started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<Backend>,
    /// Whether the agent has just been moved to another browser, without its tabs and refs.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub state_reset: bool,
    /// For a success that is not a plain one.
    #[serde(skip)]
    pub exit_status: u8,
}

/// No page's own data has this key, which begins with a noncharacter.
const UNPARSED: &str = "\u{ffff}json";

/// Stands for JSON that the daemon hands on as text, since its parsed form would take many times the memory.
pub fn unparsed(json: &str) -> Value {
    Value::Object([(UNPARSED.to_owned(), json.into())].into_iter().collect())
}

/// Parses what [`unparsed`] has left. Text from which a secret was removed may no longer be JSON, and stays text.
pub fn parse_rest(data: &mut Value) {
    match data {
        Value::Object(members) => match members.shift_remove(UNPARSED) {
            Some(Value::String(json)) => *data = serde_json::from_str(&json).unwrap_or(Value::String(json)),
            _ => members.values_mut().for_each(parse_rest),
        },
        Value::Array(items) => items.iter_mut().for_each(parse_rest),
        _ => {}
    }
}

/// One agent's line to the engine. Its tabs close when it is dropped.
pub trait Dispatch: Send {
    fn call(&mut self, call: Call) -> Result<Reply>;

    /// Closes its tabs, and says what became of the browser. `None` if the daemon did not.
    fn end(self: Box<Self>) -> Option<lease::Released>;
}

/// Until the connection that sends this ends, the daemon keeps the tabs of its agent, and of those named `AGENT/…`.
/// It gives `true` the first time.
pub const HOLD: &str = "hold";

/// The calls by which the console watches the agents, and a person uses one of their tabs. All but the first name a `tab`.
pub mod live {
    /// Gives each agent with its tabs and recent commands.
    pub const AGENTS: &str = "live-agents";
    /// Gives a JPEG in base64, and the tab's state.
    pub const PICTURE: &str = "live-picture";
    /// With `taken` false, it hands back all the tabs of that agent.
    pub const TAKE: &str = "live-take";
    /// Takes an `input`, for a tab that is taken.
    pub const INPUT: &str = "live-input";
}

/// The calls by which a run holds a browser. Each lease has tabs of its own, which close with its connection.
pub mod lease {
    use super::*;

    /// Takes [`Terms`], and gives [`Granted`].
    pub const BEGIN: &str = "lease";
    /// Fails if the browser has ended.
    pub const CHECK: &str = "lease-check";
    /// Ends the notice about a request whose outcome an assertion did not see.
    pub const STILL_OPEN: &str = " was still open, and may yet fail";
    /// Gives [`Traffic`].
    pub const TRAFFIC: &str = "lease-traffic";
    /// Gives a [`Login`] with the storage of the origins in its argument.
    pub const EXPORT_LOGIN: &str = "lease-export-login";
    /// Adds a [`Login`] to what is there.
    pub const IMPORT_LOGIN: &str = "lease-import-login";
    /// Takes an origin, which may be an extension's, and gives the kinds of storage in which it holds something.
    pub const STORAGE_HELD: &str = "lease-storage-held";
    /// Takes a locator, and gives the nearest [`crate::journal::Candidate`]s unless it finds one element.
    pub const CANDIDATES: &str = "lease-candidates";

    /// By origin, its local storage and IndexedDB as the page script writes them out.
    pub type Stored = BTreeMap<String, Value>;

    #[derive(Clone, Default, Serialize, Deserialize)]
    pub struct Login {
        pub cookies: Vec<crate::cookies::Cookie>,
        pub stored: Stored,
    }

    /// The cookies and storage that a lease's tabs begin with.
    #[derive(Default, Serialize, Deserialize)]
    pub enum Start {
        /// They use the profile's own, but not its service workers.
        #[default]
        Profile,
        /// The same in a browser whose profile was empty, and so has no old service worker.
        NewProfile,
        Empty,
        Copy(Login),
    }

    #[derive(Default, Serialize, Deserialize)]
    pub struct Terms {
        /// The lease whose browser it shares. Without one it leads, and starts the browser if need be.
        pub beside: Option<u64>,
        pub start: Start,
        /// Values to redact for as long as it lasts.
        pub secrets: Vec<String>,
        /// By name, the secrets that its steps enter as text.
        pub bound_secrets: Vec<(String, Secret)>,
        /// The origins that the config names.
        pub named_origins: Vec<crate::boundary::OriginRule>,
        pub writes: WritePolicy,
        /// Whether external writes are stopped.
        pub is_guarded: bool,
    }

    #[derive(Serialize, Deserialize)]
    pub struct Granted {
        pub id: u64,
        pub version: String,
        pub headful: bool,
        /// The browser's process, if it was started for this lease.
        pub started: Option<u32>,
        /// The URL of its WebDriver session, for the run to delete if the daemon cannot.
        pub seat: Option<String>,
    }

    #[derive(Serialize, Deserialize)]
    pub struct Released {
        /// Whether the browser stays open, for someone else.
        pub shared: bool,
        /// What should have gone with it, and did not.
        pub remaining: Vec<String>,
    }

    /// What all the lease's tabs did, closed ones included. It is redacted.
    #[derive(Default, Serialize, Deserialize)]
    pub struct Traffic {
        pub requests: Vec<Value>,
        pub console: Vec<String>,
        /// The first few errors of its pages.
        pub errors: Vec<String>,
        /// How many requests and messages are no longer kept.
        pub dropped: u64,
        pub blocks: Vec<Block>,
        /// Why something beyond this machine may have been changed.
        pub outside: Option<String>,
        /// The requests that a host rule or the write guard stopped, each with its rule.
        pub stopped: Vec<String>,
        pub origins: Vec<String>,
        /// The files that were downloaded. They last as long as the lease.
        pub downloads: Vec<PathBuf>,
    }
}
