//! The little that firn itself must know of a manifest. The browser judges the rest.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::text::decode;
use firn_core::{Code, Error, Result};
use serde_json::Value;

const LARGEST: u64 = 5_000_000;

#[derive(Clone)]
pub(super) struct Manifest {
    pub name: String,
    pub version: String,
    pub worker: Option<String>,
    pub popup: Option<String>,
    pub options: Option<String>,
    pub side_panel: Option<String>,
    pub new_tab: Option<String>,
    pub has_action: bool,
    pub permissions: Vec<String>,
    pub optional_permissions: Vec<String>,
    pub optional_hosts: Vec<String>,
    /// Whether its pages may run scripts from a development server on this machine.
    pub has_dev_server: bool,
    /// Whether it is a build of WXT's or CRXJS's development server, which reloads it after each change but one to the manifest.
    pub reloads_itself: bool,
    pub whole: Value,
    key: Option<String>,
}

/// The browser allows comments in these files.
fn read_json(path: &Path) -> Result<Value, String> {
    let bytes = firn_os::files::read_bounded(path, LARGEST).map_err(|error| error.message)?;
    let text = decode(&bytes).ok_or_else(|| format!("{} is not UTF-8", path.display()))?;
    let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default());
    Ok(parsed
        .map_err(|cause| format!("{}: {cause}", path.display()))?
        .value
        .map(Value::from)
        .unwrap_or_default())
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let invalid = |cause: String, hint: &str| Error::new(Code::ExtensionInvalid, cause, hint);
        let path = folder.join("manifest.json");
        if !path.exists() {
            let built =
                ["dist", "build", "extension", "src", ".output/chrome-mv3"].map(|inner| folder.join(inner));
            let hint = built.iter().find(|inner| inner.join("manifest.json").exists());
            let hint = hint.map_or(
                "give the folder that holds manifest.json; build or unpack it first if need be".into(),
                |inner| format!("did you mean {}?", inner.display()),
            );
            let cause = if folder.is_dir() {
                "has no manifest.json"
            } else if folder.exists() {
                "is not a folder"
            } else {
                "does not exist"
            };
            return Err(invalid(format!("{} {cause}", folder.display()), &hint));
        }
        let manifest = read_json(&path).map_err(|cause| invalid(cause, "correct the manifest"))?;
        if manifest["manifest_version"] != 3 {
            return Err(invalid(
                format!(
                    "{} has manifest_version {}, and the browser loads only 3",
                    path.display(),
                    manifest["manifest_version"]
                ),
                "move it to Manifest V3",
            ));
        }
        let text = |pointer: &str| {
            manifest
                .pointer(pointer)
                .and_then(Value::as_str)
                .filter(|text| !text.is_empty())
                .map(str::to_owned)
        };
        if let Some(worker) = text("/background/service_worker")
            .filter(|file| !folder.join(file.trim_start_matches('/')).is_file())
        {
            return Err(invalid(
                format!("{} names the service worker {worker}, which is not there", path.display()),
                "build it first, or correct the path",
            ));
        }
        let list = |name: &str| {
            manifest[name]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|one| Some(one.as_str()?.to_owned()))
                .collect()
        };
        let name = text("/name").unwrap_or_default();
        // Under CRXJS's development server the worker is a few imports from that.
        let loader = text("/background/service_worker")
            .and_then(|file| firn_os::files::read_bounded(&folder.join(file), 4096).ok());
        let is_from_crxjs =
            String::from_utf8_lossy(&loader.unwrap_or_default()).contains("/@crx/client-worker");
        Ok(Self {
            name: translated(
                &name,
                &folder.join("_locales").join(text("/default_locale").unwrap_or_default()),
            )
            .unwrap_or(name),
            version: text("/version").unwrap_or_default(),
            worker: text("/background/service_worker"),
            popup: text("/action/default_popup"),
            options: text("/options_ui/page").or(text("/options_page")),
            side_panel: text("/side_panel/default_path"),
            new_tab: text("/chrome_url_overrides/newtab"),
            permissions: list("permissions"),
            optional_permissions: list("optional_permissions"),
            optional_hosts: list("optional_host_permissions"),
            has_dev_server: is_from_crxjs
                || text("/content_security_policy/extension_pages")
                    .is_some_and(|policy| policy.contains("//localhost") || policy.contains("//127.0.0.1")),
            reloads_itself: is_from_crxjs || manifest["commands"].get("wxt:reload-extension").is_some(),
            whole: manifest.clone(),
            has_action: manifest["action"].is_object(),
            key: text("/key"),
        })
    }

    /// Whether the extension may set the browser's proxy or its WebRTC policy.
    pub fn may_reroute(&self) -> bool {
        self.permissions
            .iter()
            .chain(&self.optional_permissions)
            .any(|name| name == "proxy" || name == "privacy")
    }

    /// The key that gives a manifest in any folder this extension's id.
    pub fn key_for(&self, folder: &Path) -> String {
        self.key.clone().unwrap_or_else(|| BASE64_STANDARD.encode(folder.as_os_str().as_encoded_bytes()))
    }

    /// The extension's id, derived as the browser does: from the key, or else from the folder's real path.
    pub fn id(&self, folder: &Path) -> String {
        let key = self.key.as_ref().and_then(|key| {
            let body: String = key.split("-----").max_by_key(|part| part.len())?.split_whitespace().collect();
            BASE64_STANDARD.decode(body).ok()
        });
        let hash = ring::digest::digest(
            &ring::digest::SHA256,
            key.as_deref().unwrap_or(folder.as_os_str().as_encoded_bytes()),
        );
        hash.as_ref()[..16]
            .iter()
            .flat_map(|byte| [byte >> 4, byte & 15])
            .map(|digit| char::from(b'a' + digit))
            .collect()
    }
}

fn translated(name: &str, locale: &Path) -> Option<String> {
    let key = name.strip_prefix("__MSG_")?.strip_suffix("__")?;
    let messages = read_json(&locale.join("messages.json")).ok()?;
    let (_, entry) = messages.as_object()?.iter().find(|(other, _)| other.eq_ignore_ascii_case(key))?;
    Some(entry["message"].as_str()?.to_owned())
}
