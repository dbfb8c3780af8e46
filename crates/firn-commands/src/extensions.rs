//! Loading and using unpacked extensions.

use std::path::PathBuf;
use std::rc::Rc;

use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::{inert, inert_line, quote_short};
use firn_core::wire::Caller;
use firn_core::{Code, Error, Result, redact};
use firn_engine::extensions::{Extension, StorageArea, check_folder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::command::{Command, Context, Output, Said, arguments};
use crate::navigation::go_in_new_tab;
use crate::seeing::bounded;
use crate::tabs::lines_or;

/// Declares a command's own arguments, then the one that chooses an extension.
macro_rules! on_extension {
    ($(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        arguments! {
            $(#[$meta])*
            $name {
                $($fields)*
                /// Its name, id or folder's name; needed only if several are loaded.
                name: Option<String>,
            }
        }

        impl $name {
            fn extension(&self, context: &Context) -> Result<Rc<Extension>> {
                context.tabs.extension(self.name.as_deref())
            }
        }
    };
}

pub(crate) fn told(verb: &str, extension: &Extension) -> Said {
    let identity = extension.identity();
    let pause = extension.worker().and_then(|worker| worker.pause()).inspect(|pause| pause.told.set(true));
    let stop = pause.as_ref().map_or(String::new(), |pause| format!("\n{pause}"));
    Said {
        text: format!("{verb}{identity}{stop}"),
        data: json!({"extension": identity, "paused": pause.as_deref()}),
    }
}

arguments! {
    /// Load an unpacked MV3 extension, and wait until its service worker has run. The profile is then yours alone.
    Load {
        /// The folder with its manifest.json.
        path: PathBuf,
        /// What to call it; the default is the manifest's name.
        name: Option<String>,
        /// Reload it whenever its files change.
        #[serde(default)]
        watch: bool,
        /// Also list the browser's warnings about its manifest.
        #[serde(default)]
        warnings: bool,
    }
}

impl Command for Load {
    const SPEC: Spec = Spec::new::<Self>("extension load", Needs::SoleBrowser, Effect::Input)
        .positional(&["path"])
        .timeout_seconds(30);

    fn check(&self, caller: &Caller) -> Result<()> {
        check_folder(&firn_os::reach::whole(caller, &self.path)?)
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let path = context.input(&self.path)?;
        let loaded =
            context.tabs.load_extension(context.browser()?, &path, self.name, context.progress).await;
        // The next save may mend one that did not start.
        let watched = context
            .tabs
            .extensions()
            .into_iter()
            .filter(|one| self.watch && firn_os::files::is_same_file(&one.path, &path));
        watched.for_each(|extension| extension.watch());
        let extension = loaded?;
        let mut said = told("loaded ", &extension);
        said.data["main_page"] = json!(extension.main_page());
        if self.warnings {
            let warnings = extension.complaints(context.progress).await?;
            said.text.extend(warnings.iter().map(|warning| format!("\nwarning: {}", inert_line(warning))));
            said.data["warnings"] = json!(warnings);
        }
        Ok(said)
    }
}

arguments! {
    /// List your extensions: name, version, id, worker and folder.
    List {}
}

impl Command for List {
    const SPEC: Spec = Spec::new::<Self>("extension list", Needs::Nothing, Effect::Read);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let all: Vec<_> = context.tabs.extensions().iter().map(|extension| extension.identity()).collect();
        let lines = all.iter().map(|one| format!("{one} {}", inert_line(&one.path.to_string_lossy())));
        Ok(Said { text: lines_or(lines, "no extensions"), data: json!({"extensions": all}) })
    }
}

on_extension! {
    /// Load an extension's files anew. Its id, stored data and breakpoints stay.
    Reload {}
}

impl Command for Reload {
    const SPEC: Spec = Spec::new::<Self>("extension reload", Needs::Nothing, Effect::Input)
        .positional(&["name"])
        .timeout_seconds(30);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let extension = self.extension(context)?;
        extension.reload(context.progress).await.map(|()| told("reloaded ", &extension))
    }
}

on_extension! {
    /// Turn an extension off. Its stored data stays for the next load.
    Unload {
        /// Erase its stored data too.
        #[serde(default)]
        erase: bool,
    }
}

impl Command for Unload {
    const SPEC: Spec = Spec::new::<Self>("extension unload", Needs::Nothing, Effect::Input)
        .positional(&["name"])
        .timeout_seconds(30);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let extension = self.extension(context)?;
        context.tabs.unload_extension(&extension, self.erase, context.progress).await?;
        let text = format!(
            "unloaded {}{}",
            quote_short(&extension.name),
            if self.erase { ", and erased its data" } else { "" }
        );
        Ok(Said { text, data: json!({"unloaded": extension.id, "erased": self.erase}) })
    }
}

on_extension! {
    /// Open a page of an extension in a new tab.
    Open {
        /// Its path, or popup, options or side-panel.
        page: String,
    }
}

impl Command for Open {
    const SPEC: Spec =
        Spec::new::<Self>("extension open", Needs::Browser, Effect::Navigate).positional(&["page", "name"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        go_in_new_tab(&self.extension(context)?.page_url(&self.page)?, context).await
    }
}

on_extension! {
    /// Click an extension's toolbar button over the current tab. Its popup or side panel becomes the current tab.
    Action {}
}

impl Command for Action {
    const SPEC: Spec = Spec::new::<Self>("extension action", Needs::AnyTab, Effect::Input)
        .positional(&["name"])
        .timeout_seconds(10);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let tab = context.tab()?;
        let acted = self
            .extension(context)?
            .click_action(context.tabs, &tab, &context.reporting, context.progress)
            .await?;
        let popup = context.tabs.get(None).ok().filter(|current| current.is_panel()).map(|panel| panel.id());
        let now = popup.as_ref().map_or(String::new(), |id| format!("\nnow on {id}"));
        let mut data = json!(acted);
        data["popup"] = json!(popup);
        Ok(Said { text: format!("{acted}{now}"), data })
    }
}

on_extension! {
    /// Show an extension's chrome.storage as JSON, after any changes.
    Storage {
        /// The default is local.
        #[serde(default)]
        area: StorageArea,
        /// Show only this key.
        key: Option<String>,
        /// Store these, given as JSON such as {"count":3}.
        set: Option<Map<String, Value>>,
        /// Remove this key.
        #[serde(default)]
        remove: Vec<String>,
        /// First remove every key.
        #[serde(default)]
        clear: bool,
        /// Show credentials.
        #[serde(default)]
        reveal: bool,
        /// Print all of it, not only the first 100 KB.
        #[serde(default)]
        all: bool,
    }
}

impl Command for Storage {
    const SPEC: Spec = Spec::new::<Self>("extension storage", Needs::Nothing, Effect::Input)
        .positional(&["name"])
        .timeout_seconds(30);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let extension = self.extension(context)?;
        let mut items: Value = extension
            .storage(self.area, self.clear, &self.remove, self.set.as_ref(), context.progress)
            .await?
            .into();
        if let Some(key) = &self.key {
            let missing = || {
                Error::new(
                    Code::RecordNotFound,
                    format!("its {} storage has no key {}", self.area, quote_short(key)),
                    "leave --key out to see them all",
                )
            };
            items = json!({key: items.get(key).ok_or_else(missing)?});
        }
        let json = if self.reveal { items.to_string() } else { redact::body(&items.to_string()) };
        let data =
            json!({"area": self.area, "items": serde_json::from_str::<Value>(&json).unwrap_or_default()});
        let (json, _, trailer) = bounded(json, self.all);
        Ok(Said { text: format!("{}{trailer}", inert(&json)), data })
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Switch {
    Stop,
    Start,
}

on_extension! {
    /// Stop an extension's service worker, as the browser does when it idles, or start it. Its variables are lost.
    Worker {
        /// What to do.
        action: Switch,
    }
}

impl Command for Worker {
    const SPEC: Spec = Spec::new::<Self>("extension worker", Needs::Nothing, Effect::Input)
        .positional(&["action", "name"])
        .timeout_seconds(30);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let extension = self.extension(context)?;
        match self.action {
            Switch::Stop => extension.stop_worker(context.progress).await?,
            Switch::Start => extension.start_worker(context.progress).await?,
        }
        Ok(told("", &extension))
    }
}
