//! Loading and using unpacked extensions.

use serde_json::Map;

use super::*;
use crate::changes::Navigated;
use crate::command::more_bytes;
use crate::debugging::Pause;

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


    };
}

arguments! {
    /// Load an unpacked MV3 extension, and wait until its service worker has run. The profile is then yours alone.
    #[derive(Default)]
    ExtensionLoad {
        /// The folder with its manifest.json.
        path: PathBuf,
        /// What to call it; the default is the manifest's name.
        name: Option<String>,
        /// Reload it whenever its files change.
        watch: bool,
        /// Also list the browser's warnings about its manifest.
        warnings: bool,
    }
}

impl Command for ExtensionLoad {
    type Output = ExtensionState;
    const SPEC: Spec = Spec::new::<Self>("extension load", Needs::SoleBrowser, Effect::Input)
        .positional(&["path"])
        .timeout_seconds(30)
        .requires(Capability::Extensions)
        .example("dist --watch");

    /// A config lists its extensions, and loads them before any step.
    fn steps(&self, _: &mut Recording) -> Vec<Step> {
        Vec::new()
    }
}

arguments! {
    /// List your extensions: name, version, id, worker and folder.
    ListExtensions {}
}

impl Command for ListExtensions {
    type Output = ExtensionList;
    const SPEC: Spec = Spec::new::<Self>("extension list", Needs::Nothing, Effect::Read);
}

on_extension! {
    /// Load an extension's files anew. Its id, stored data and breakpoints stay.
    ExtensionReload {}
}

impl Command for ExtensionReload {
    type Output = ExtensionState;
    const SPEC: Spec = Spec::new::<Self>("extension reload", Needs::Nothing, Effect::Input)
        .positional(&["name"])
        .timeout_seconds(30);
}

on_extension! {
    /// Turn an extension off. Its stored data stays for the next load.
    ExtensionUnload {
        /// Erase its stored data too.
        erase: bool,
    }
}

impl Command for ExtensionUnload {
    type Output = ExtensionUnloaded;
    const SPEC: Spec = Spec::new::<Self>("extension unload", Needs::Nothing, Effect::Input)
        .positional(&["name"])
        .timeout_seconds(30);
}

on_extension! {
    /// Open a page of an extension in a new tab.
    ExtensionOpen {
        /// Its path, or popup, options or side-panel.
        page: String,
        /// In the current tab.
        here: bool,
    }
}

impl Command for ExtensionOpen {
    type Output = Navigated;
    const SPEC: Spec = Spec::new::<Self>("extension open", Needs::Browser, Effect::Navigate)
        .positional(&["page", "name"])
        .example("options.html");

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        recording.arrival()
    }
}

on_extension! {
    /// Click an extension's toolbar button over the current tab. Its popup or side panel becomes the current tab.
    ExtensionAction {}
}

impl Command for ExtensionAction {
    type Output = ActionClicked;
    const SPEC: Spec = Spec::new::<Self>("extension action", Needs::AnyTab, Effect::Input)
        .positional(&["name"])
        .timeout_seconds(10);

    fn steps(&self, _: &mut Recording) -> Vec<Step> {
        vec![step!(ExtensionAction { extension: self.name.clone() })]
    }
}

on_extension! {
    /// Open an extension's real side panel beside the current tab. It becomes the current tab.
    ExtensionPanel {}
}

impl Command for ExtensionPanel {
    type Output = ActionClicked;
    const SPEC: Spec = Spec::new::<Self>("extension panel", Needs::AnyTab, Effect::Input)
        .positional(&["name"])
        .timeout_seconds(10);

    fn steps(&self, _: &mut Recording) -> Vec<Step> {
        vec![step!(ExtensionPanel { extension: self.name.clone() })]
    }
}

on_extension! {
    /// Press the shortcut of one of an extension's commands in the current tab. Without a shortcut it is imitated.
    ExtensionCommand {
        /// Its name in the manifest.
        command: String,
    }
}

impl Command for ExtensionCommand {
    type Output = ActionClicked;
    const SPEC: Spec = Spec::new::<Self>("extension command", Needs::AnyTab, Effect::Input)
        .positional(&["command", "name"])
        .timeout_seconds(10)
        .example("toggle");

    fn steps(&self, _: &mut Recording) -> Vec<Step> {
        vec![step!(ExtensionCommand { command: self.command.clone(), extension: self.name.clone() })]
    }
}

on_extension! {
    /// Imitate a click on one of an extension's context-menu items, in the current tab.
    ExtensionMenu {
        /// The item's id.
        item: String,
        /// The URL of the link that was clicked on.
        link: Option<String>,
        /// The URL of the picture or video that was clicked on.
        source: Option<String>,
        /// The selected text; the default is the page's.
        selection: Option<String>,
    }
}

impl Command for ExtensionMenu {
    type Output = ActionClicked;
    const SPEC: Spec = Spec::new::<Self>("extension menu", Needs::AnyTab, Effect::Input)
        .positional(&["item", "name"])
        .timeout_seconds(10)
        .example("look-up --selection lamp");

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        let [link, source, selection] = [&self.link, &self.source, &self.selection]
            .map(|text| text.as_ref().map(|text| recording.asserted(text)));
        vec![step!(ExtensionMenu {
            item: self.item.clone(),
            link: link,
            source: source,
            selection: selection,
            extension: self.name.clone()
        })]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PromptAnswer {
    Allow,
    Deny,
}

on_extension! {
    /// Answer an extension's requests for optional permissions from now on, in place of the browser's prompt.
    ExtensionPermissions {
        /// allow may reload the extension.
        answer: PromptAnswer,
    }
}

impl Command for ExtensionPermissions {
    type Output = PromptsAnswered;
    const SPEC: Spec = Spec::new::<Self>("extension permissions", Needs::Nothing, Effect::Input)
        .positional(&["answer", "name"])
        .timeout_seconds(30)
        .example("allow");

    fn steps(&self, _: &mut Recording) -> Vec<Step> {
        vec![step!(ExtensionPermissions {
            accept: self.answer == PromptAnswer::Allow,
            extension: self.name.clone()
        })]
    }
}

on_extension! {
    /// Show an extension's chrome.storage as JSON, after any changes.
    #[derive(Default)]
    ExtensionStorage {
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
        clear: bool,
        /// Show credentials.
        reveal: bool,
        /// Print all of it, not only the first 100 KB.
        all: bool,
    }
}

impl Command for ExtensionStorage {
    type Output = ExtensionItems;
    const SPEC: Spec = Spec::new::<Self>("extension storage", Needs::Nothing, Effect::Input)
        .positional(&["name"])
        .timeout_seconds(30)
        .example("--key settings");
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WorkerAction {
    Stop,
    Start,
}

on_extension! {
    /// Stop an extension's service worker, as the browser does when it idles, or start it. Its variables are lost.
    ExtensionWorker {
        /// What to do.
        action: WorkerAction,
    }
}

impl Command for ExtensionWorker {
    type Output = ExtensionState;
    const SPEC: Spec = Spec::new::<Self>("extension worker", Needs::Nothing, Effect::Input)
        .positional(&["action", "name"])
        .timeout_seconds(30)
        .example("stop");
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ExtensionInfo {
    pub name: String,
    pub id: String,
    pub version: String,
    pub path: PathBuf,
    pub worker: WorkerState,
    /// What `--tab` takes for the worker's console and requests.
    pub worker_id: Option<String>,
    pub worker_url: Option<String>,
    pub popup: Option<String>,
    pub watched: bool,
}

impl std::fmt::Display for ExtensionInfo {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} {} {}", quote_short(&self.name), inert_line(&self.version), self.id)?;
        match &self.worker_id {
            Some(id) => write!(out, ", worker {id} {}", self.worker)?,
            None => out.write_str(", no worker")?,
        }
        if self.watched { out.write_str(" [watched]") } else { Ok(()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WorkerState {
    None,
    Running,
    Paused,
    Stopped,
    /// Its script did not run to the end at the last load.
    Failed,
}

firn_core::display_as_serialized!(WorkerState);

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StorageArea {
    #[default]
    Local,
    Sync,
    Session,
    Managed,
}

firn_core::display_as_serialized!(StorageArea);

results! {
    ExtensionState {
        extension: ExtensionInfo, paused: Option<Pause>,
        /// After a load, the page that shows best whether it works.
        main_page: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")] warnings: Option<Vec<String>>,
        #[serde(skip)] verb: &'static str,
    } => "{verb}{extension}{}{}", around("\n", paused.as_ref(), ""),
        String::from_iter(warnings.iter().flatten().map(|warning| format!("\nwarning: {}", inert_line(warning))));
    ExtensionList { extensions: Vec<ExtensionInfo> } => "{}",
        lines_or(extensions.iter().map(|one| format!("{one} {}", inert_line(&one.path.to_string_lossy()))), "no extensions");
    ExtensionUnloaded { unloaded: String, erased: bool, #[serde(skip)] name: String } =>
        "unloaded {}{}", quote_short(name), if *erased { ", and erased its data" } else { "" };
    ActionClicked {
        #[serde(flatten)] acted: Acted, popup: Option<String>,
        /// How it differs from what a person's input would have done.
        #[serde(default, skip_serializing_if = "Option::is_none")] imitation: Option<String>,
    } => "{acted}{}{}", around("\nthis was an imitation: ", imitation.as_ref(), ""), around("\nnow on ", popup.as_ref(), "");
    PromptsAnswered {
        answer: PromptAnswer, permissions: Vec<String>,
        /// How it differs from a person's answer.
        imitation: String,
    } => "{} {}\nthis is an imitation: {imitation}", if *answer == PromptAnswer::Allow { "allowed" } else { "denied" }, inert_line(&permissions.join(", "));
    ExtensionItems { area: StorageArea, items: Value, #[serde(skip)] json: String, #[serde(skip)] dropped: usize } =>
        "{}{}", inert(json), more_bytes(*dropped);
}
