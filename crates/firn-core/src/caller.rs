//! Who makes a call, and which browser they mean.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::address::Address;
use crate::boundary::Destinations;
use crate::browser_options::BrowserOptions;
use crate::home::Home;
use crate::proxy::{Proxies, Proxy};
use crate::remote::{Backend, Grid, Running};
use crate::runtime::{Defence, Runtime};
use crate::secrets::Secret;
use crate::{Error, Result};

const NO_BASE_URL_HINT: &str =
    "for a page of the project in this folder, run firn up first; or give a whole URL";

/// Who makes a call, and from where. Every request carries it, so nothing depends on who started the daemon.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Caller {
    pub agent: String,
    pub profile: String,
    pub source: BrowserSource,
    pub selection: BrowserSelection,
    pub folder: PathBuf,
    /// The variables that choose and configure a browser.
    pub env: BTreeMap<String, String>,
    pub headful: bool,
    /// The proxy that `--proxy` names, or `off`.
    pub proxy: Option<String>,
    /// The tab to use instead of the agent's current one.
    pub tab: Option<String>,
    /// The lease of a run's test, in whose tabs the caller works instead of an agent's.
    pub lease: Option<u64>,
    /// Skips the comparison of the page before and after an action, which a check never reads.
    pub quiet: bool,
    /// While the caller is connected, dialogs with no preset answer are dismissed, and `beforeunload` is accepted.
    pub dismisses_dialogs: bool,
    /// The attributes that `testid=` looks at, if not the usual ones.
    pub test_id_attributes: Vec<String>,
    /// The caller's tabs get cookies and storage of their own, which end with them.
    pub fresh_context: bool,
    /// From now on, no response for the caller's tabs comes from the HTTP cache or a service worker.
    pub skips_cache: bool,
    /// The kept flows that a navigation may mention, each as its origin and how it is called. `None` is this machine.
    pub flows: Vec<(Option<String>, String)>,
    /// Where a URL that is only a path starts: at the project in the caller's folder.
    pub base_url: Option<String>,
    /// The host rules that the caller wants its browser to enforce.
    pub destinations: Destinations,
    /// The certificates and arguments that the caller wants its browser to have.
    pub browser_options: BrowserOptions,
    /// From now on, external writes from the caller's tabs are blocked.
    pub read_only: bool,
    /// The secrets that the call names.
    pub secrets: BTreeMap<String, Secret>,
    /// Limits file access, for a caller that has no file system of its own.
    pub confinement: Option<Confinement>,
}

impl Caller {
    /// The proxies that the caller's browser would use.
    pub fn proxies(&self) -> Result<Proxies> {
        let chosen = self.proxy.as_deref().map(Proxy::chosen).transpose()?.flatten();
        Ok(Proxies::of(chosen.as_ref(), &self.env))
    }

    /// The URL that the text names, which may be a path from the base URL.
    pub fn address(&self, text: &str) -> Result<Address> {
        let base = self.base_url.as_ref().and_then(|base| base.parse::<url::Url>().ok());
        let is_path = text.starts_with('/') && !text[1..].starts_with(['/', '\\']);
        match base.filter(|_| is_path).and_then(|base| base.join(text).ok()) {
            Some(url) => url.as_str().parse(),
            None if is_path => text.parse().map_err(|error: Error| error.with_hint(NO_BASE_URL_HINT)),
            None => text.parse(),
        }
    }

    pub fn profile_key(&self) -> String {
        self.source.key(&self.profile)
    }
}

/// Whether the daemon may send a call to a browser other than the one that its `BrowserSource` names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum BrowserSelection {
    #[default]
    Fixed,
    /// An interactive call that names no profile. It goes where its agent attached, or else to the everyday Chrome.
    Free,
    /// Like `Free`, after the agent has left the browser to which it had attached.
    Detaching,
}

/// The only folders whose files a command may read or write, beside the caller's own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Confinement {
    pub roots: Vec<PathBuf>,
    /// The folder for temporary files, if that is permitted too. A home folder inside it is not.
    pub temporary: Option<PathBuf>,
    /// firn's own folder, where only the downloads, screenshots and artifacts are accessible.
    pub home: Home,
}

/// Where the profile's data is: in which folder, or in whose browser.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum BrowserSource {
    /// The profile's main folder, which belongs to the runtime that made the profile.
    #[default]
    Main,
    /// The separate folder that another runtime has for the same profile name.
    Of(Runtime),
    /// An empty profile that is deleted with its browser. Only such a browser may have defences turned off.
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

impl BrowserSource {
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

    /// A key that identifies the browser. It cannot collide with a profile's name, which never holds an `@`.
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
