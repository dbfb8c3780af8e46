//! `Extensions` and `ServiceWorker`.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::command::{commands, payloads};
use crate::events::Subscribed;

payloads! {
    Installed { id: String, path: PathBuf, enabled: bool }
    Listed { extensions: Vec<Installed> }
    Items { data: Map<String, Value> }
    WorkerVersion { version_id: String, #[serde(rename = "scriptURL")] script_url: String, running_status: String }
    WorkerVersions { versions: Vec<WorkerVersion> }
}

impl Subscribed for WorkerVersions {
    const METHOD: &str = "ServiceWorker.workerVersionUpdated";
}

commands! {
    load_unpacked(path: &Path) -> Installed = "Extensions.loadUnpacked" {"path": path};
    uninstall(id: &str) = "Extensions.uninstall" {"id": id};
    list() -> Listed = "Extensions.getExtensions" {};
    /// `tab` is a target of the type `tab`.
    trigger_action(id: &str, tab: &str) = "Extensions.triggerAction" {"id": id, "targetId": tab};
    get_items(id: &str, area: &str) -> Items = "Extensions.getStorageItems" {"id": id, "storageArea": area};
    set_items(id: &str, area: &str, values: &Map<String, Value>) -> Items =
        "Extensions.setStorageItems" {"id": id, "storageArea": area, "values": values};
    remove_items(id: &str, area: &str, keys: &[String]) -> Items = "Extensions.removeStorageItems" {"id": id, "storageArea": area, "keys": keys};
    clear_items(id: &str, area: &str) -> Items = "Extensions.clearStorageItems" {"id": id, "storageArea": area};
    watch_workers() = "ServiceWorker.enable" {};
    start_worker(scope: &str) = "ServiceWorker.startWorker" {"scopeURL": scope};
    stop_worker(version: &WorkerVersion) = "ServiceWorker.stopWorker" {"versionId": version.version_id};
}
