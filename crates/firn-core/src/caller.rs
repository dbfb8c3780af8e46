//! Who makes a call, and which browser they mean.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::boundary::Destinations;
use crate::home::Home;
use crate::proxy::{Proxies, Proxy};
use crate::remote::{Backend, Grid, Running};
use crate::runtime::{Defence, Runtime};
use crate::secrets::Secret;
/// Who asks, and from where. Every request brings it, so nothing depends on who started the daemon.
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
    /// Skips the comparison of the page before and after an action, which a check never reads.
    pub quiet: bool,
    /// While its connection lasts, a dialog without a standing answer is dismissed, and a page may be left.
    pub dismisses_dialogs: bool,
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

impl Caller {
    /// Those that its browser would use.
    pub fn proxies(&self) -> Result<Proxies> {
        let chosen = self.proxy.as_deref().map(Proxy::chosen).transpose()?.flatten();
        Ok(Proxies::of(chosen.as_ref(), &self.env))
    }

    pub fn profile_key(&self) -> String {
        self.source.key(&self.profile)
    }
}

/// Whether the daemon may send a call to another browser than its store says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum BrowserSelection {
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
pub enum BrowserSource {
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
