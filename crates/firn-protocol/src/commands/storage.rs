//! Local and session storage, and files that hold a login.

use firn_core::address::Origin;

use super::*;
use crate::spec::Reach;

/// Declares a command's own arguments, then those that choose a storage area.
macro_rules! in_area {
    ($declare:ident, $(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        $declare! {
            $(#[$meta])*
            $name {
                $($fields)*
                /// Session storage instead of local storage.
                session: bool,
                /// That of one of the page's frames.
                origin: Option<Origin>,
            }
        }
    };
}

in_area! { listing,
    /// List the page's local storage, or show up to 100 KB of one item.
    #[derive(Default)]
    Storage {
        /// The item's name.
        name: Option<String>,
        /// Show credentials.
        reveal: bool,
    }
}

impl Command for Storage {
    type Output = StorageItems;
    const SPEC: Spec = Spec::new::<Self>("storage", Needs::Tab, Effect::Read)
        .positional(&["name"])
        .within_own_tabs()
        .example("cart");
}

in_area! { arguments,
    /// Set an item of the page's local storage.
    StorageSet {
        /// Its name.
        name: String,
        /// Its value.
        value: String,
    }
}

impl Command for StorageSet {
    type Output = ItemStored;
    const SPEC: Spec = Spec::new::<Self>("storage-set", Needs::Tab, Effect::Input)
        .reaching(Reach::Storage)
        .positional(&["name", "value"])
        .within_own_tabs()
        .example("theme dark");
}

in_area! { arguments,
    /// Remove an item of the page's local storage, or all of them.
    StorageClear {
        /// The item's name.
        name: Option<String>,
    }
}

impl Command for StorageClear {
    type Output = ItemsCleared;
    const SPEC: Spec = Spec::new::<Self>("storage-clear", Needs::Tab, Effect::Input)
        .reaching(Reach::Storage)
        .positional(&["name"])
        .within_own_tabs()
        .example("cart");
}

arguments! {
    /// Save the profile's cookies, local storage and IndexedDB in Playwright's form, and your tabs' session storage. Nothing is redacted.
    #[derive(Default)]
    StorageSave {
        /// The default is a new file in firn's artifacts folder.
        path: Option<PathBuf>,
        /// Also the storage of this origin.
        #[serde(default)]
        origin: Vec<Origin>,
        /// Replace the file if it exists.
        overwrite: bool,
    }
}

results! {
    StorageItem { name: String, value: String, truncated: bool, #[serde(skip)] bytes: usize } =>
        "{} {}{}", quote_short(name), quote(value), around(" [bytes=", truncated.then_some(bytes), "]");
    StorageItems { origin: String, items: Vec<StorageItem>, #[serde(flatten)] pagination: Pagination } => "{}", pagination.text(items, "items");
    ItemStored { origin: String, name: String } => "set {} for {origin}", quote_short(name);
    ItemsCleared { origin: String, cleared: usize } => "removed {} of {origin}", count(*cleared, "item");
    /// The first two count origins.
    StorageCounts { local_storages: usize, session_storages: usize, databases: usize } => "{}{}{}",
        counted(", local storage of ", *local_storages, "origin"), counted(", session storage of ", *session_storages, "origin"),
        counted(", ", *databases, "IndexedDB database");
    StateSaved { cookies: usize, origins: Vec<String>, path: PathBuf, #[serde(flatten)] storage: StorageCounts } =>
        "{}", saved(path, format!("{}{storage}", count(*cookies, "cookie")));
    StateLoaded {
        path: Option<PathBuf>, cookies_loaded: usize, cookies_expired: usize, databases_skipped: usize,
        /// What the file holds that firn does not load.
        unsupported: Vec<String>,
        #[serde(flatten)] storage: StorageCounts,
    } => "loaded {}{storage}{}{}", count(*cookies_loaded, "cookie"), counted("; left out ", *cookies_expired, "expired cookie"),
        String::from_iter(unsupported.iter().map(|what| format!("; left out {what}")));
}

/// Empty if there are none.
fn counted(before: &str, number: usize, noun: &str) -> String {
    around(before, (number > 0).then(|| count(number, noun)), "")
}

impl Command for StorageSave {
    type Output = StateSaved;
    const SPEC: Spec = Spec::new::<Self>("storage-save", Needs::Browser, Effect::File)
        .positional(&["path"])
        .timeout_seconds(30)
        .requires(Capability::Cookies)
        .example("login.json");
}

arguments! {
    /// Add a login to the profile, from a file of storage-save or Playwright, a cookies.txt, or a cookie-export extension's JSON.
    StorageLoad {
        /// A file of up to 50 MB.
        path: PathBuf,
    }
}

impl Command for StorageLoad {
    type Output = StateLoaded;
    const SPEC: Spec = Spec::new::<Self>("storage-load", Needs::Browser, Effect::Input)
        .positional(&["path"])
        .timeout_seconds(30)
        .requires(Capability::Cookies)
        .example("login.json");
}
