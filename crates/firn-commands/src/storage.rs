//! Local and session storage, and files that hold a login.

use std::path::PathBuf;

use firn_core::address::Origin;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::{count, quote, quote_short, shorten};
use firn_core::{Code, Error, Result, redact};
use firn_engine::storage::{Item, StorageState};
use serde_json::json;

use crate::command::{Command, Context, Output, Said, arguments, saved};
use crate::paging::listing;

const LISTED_BYTES: usize = 200;
const SHOWN_BYTES: usize = 100_000;

/// Declares a command's own arguments, then those that choose a storage area.
macro_rules! in_area {
    ($declare:ident, $(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        $declare! {
            $(#[$meta])*
            $name {
                $($fields)*
                /// Session storage instead of local storage.
                #[serde(default)]
                session: bool,
                /// That of one of the page's frames.
                origin: Option<Origin>,
            }
        }
    };
}

fn no_item(name: &str, origin: &str) -> Error {
    Error::new(
        Code::RecordNotFound,
        format!("{origin} has no item {}", quote_short(name)),
        "list them with firn storage, or add --session",
    )
}

in_area! { listing,
    /// List the page's local storage, or show up to 100 KB of one item.
    Storage {
        /// The item's name.
        name: Option<String>,
        /// Show credentials.
        #[serde(default)]
        reveal: bool,
    }
}

impl Command for Storage {
    const SPEC: Spec = Spec::new::<Self>("storage", Needs::Tab, Effect::Read).positional(&["name"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let tab = context.tab()?;
        let area = tab.storage(self.origin.as_ref(), self.session, context.progress).await?;
        let mut items = area.items(context.progress).await?;
        if let Some(name) = &self.name {
            items = vec![
                items
                    .into_iter()
                    .find(|item| item.name == *name)
                    .ok_or_else(|| no_item(name, &area.origin))?,
            ];
        }
        let page = self.paging()?.first_to_last(items.len());
        let show = |Item { name, value }: Item| {
            let value = match self.reveal {
                true => value,
                false if redact::is_secret_name(&name) => redact::MARK.into(),
                false => redact::body(&value),
            };
            let kept = shorten(&value, if self.name.is_some() { SHOWN_BYTES } else { LISTED_BYTES });
            let cut = if kept == value { String::new() } else { format!(" [bytes={}]", value.len()) };
            (
                format!("{} {}{cut}", quote_short(&name), quote(&kept)),
                json!({"name": name, "value": kept, "truncated": kept != value}),
            )
        };
        let (lines, data): (_, Vec<_>) = items.drain(page.shown.clone()).map(show).unzip();
        Ok(page.said(lines, "items", json!({"origin": area.origin, "items": data})))
    }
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
    const SPEC: Spec =
        Spec::new::<Self>("storage-set", Needs::Tab, Effect::Input).positional(&["name", "value"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let tab = context.tab()?;
        let area = tab.storage(self.origin.as_ref(), self.session, context.progress).await?;
        area.change(Some(&self.name), Some(&self.value), context.progress).await?;
        Ok(Said {
            text: format!("set {} for {}", quote_short(&self.name), area.origin),
            data: json!({"origin": area.origin, "name": self.name}),
        })
    }
}

in_area! { arguments,
    /// Remove an item of the page's local storage, or all of them.
    StorageClear {
        /// The item's name.
        name: Option<String>,
    }
}

impl Command for StorageClear {
    const SPEC: Spec = Spec::new::<Self>("storage-clear", Needs::Tab, Effect::Input).positional(&["name"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let tab = context.tab()?;
        let area = tab.storage(self.origin.as_ref(), self.session, context.progress).await?;
        let cleared = area.change(self.name.as_deref(), None, context.progress).await?;
        self.name.iter().find(|_| cleared == 0).map_or(Ok(()), |name| Err(no_item(name, &area.origin)))?;
        Ok(Said {
            text: format!("removed {} of {}", count(cleared, "item"), area.origin),
            data: json!({"origin": area.origin, "cleared": cleared}),
        })
    }
}

arguments! {
    /// Save all cookies, and the local storage of the origins you have visited, as Playwright does. Nothing is redacted.
    StorageSave {
        /// The default is a new file in firn's artifacts folder.
        path: Option<PathBuf>,
        /// Also the local storage of this origin.
        #[serde(default)]
        origin: Vec<Origin>,
        /// Replace the file if it exists.
        #[serde(default)]
        overwrite: bool,
    }
}

fn contents(cookies: usize, state: &StorageState) -> String {
    let origins = state.origins.iter().filter(|origin| !origin.local_storage.is_empty()).count();
    format!("{}, local storage of {}", count(cookies, "cookie"), count(origins, "origin"))
}

impl Command for StorageSave {
    const SPEC: Spec = Spec::new::<Self>("storage-save", Needs::Browser, Effect::File)
        .positional(&["path"])
        .timeout_seconds(30);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let path = context.artifact(self.path.as_deref(), "storage.json")?;
        firn_os::files::check_writable(&path, self.overwrite)?;
        // What the file had is looked for too, since not every browser can list its origins.
        let former = StorageState::read(&path).map(|state| state.origins).unwrap_or_default();
        let origins: Vec<_> =
            former.into_iter().map(|entry| Origin(entry.origin)).chain(self.origin).collect();
        let state = context.tabs.storage_state(context.browser()?, &origins, context.progress).await?;
        state.write(&path, self.overwrite)?;
        let origins: Vec<_> = state.origins.iter().map(|origin| &origin.origin).collect();
        Ok(saved(
            &path,
            &contents(state.cookies.len(), &state),
            json!({"cookies": state.cookies.len(), "origins": origins}),
        ))
    }
}

arguments! {
    /// Add the cookies and local storage of a file that storage-save or Playwright wrote to the profile.
    StorageLoad {
        /// A file of up to 50 MB.
        path: PathBuf,
    }
}

impl Command for StorageLoad {
    const SPEC: Spec = Spec::new::<Self>("storage-load", Needs::Browser, Effect::Input)
        .positional(&["path"])
        .timeout_seconds(30);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let path = context.input(&self.path)?;
        let state = StorageState::read(&path)?;
        let loaded = context.tabs.load_state(context.browser()?, &state, &path, context.progress).await?;
        let (expired, databases) =
            (state.cookies.len() - loaded, state.origins.iter().map(|origin| origin.indexed_db.len()).sum());
        let skipped = [(expired, "expired cookie"), (databases, "IndexedDB database")]
            .into_iter()
            .filter(|(number, _)| *number > 0);
        let skipped: String =
            skipped.map(|(number, noun)| format!("; left out {}", count(number, noun))).collect();
        let data = json!({"path": path, "cookies_loaded": loaded, "cookies_expired": expired, "databases_skipped": databases});
        Ok(Said { text: format!("loaded {}{skipped}", contents(loaded, &state)), data })
    }
}
