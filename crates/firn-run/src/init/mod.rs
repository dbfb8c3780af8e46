//! A first config, from what a project's files show.

mod folder;
mod servers;

use std::path::Path;

use regex_lite::Regex;
use serde_json::{Value, json};

use self::folder::{Folder, words};
use self::servers::{Server, servers};
use crate::services::is_listening;

/// An extension needs a profile to itself.
pub const EXTENSION_PROFILE: &str = "extensions";

pub struct Draft {
    pub config: Value,
    /// What was found, a line for each.
    pub findings: Vec<String>,
}

struct Extension {
    /// The folder that the browser loads.
    path: String,
    /// The command that fills that folder.
    build: Option<Vec<String>>,
    popup: Option<Value>,
}

fn extension(folder: &Folder) -> Option<Extension> {
    let output = |settings: &str, usual: &str| {
        let (settings, pattern) =
            (folder.settings(settings), Regex::new(r#"outDir\s*:\s*["'`]([^"'`]+)"#).ok());
        pattern.and_then(|pattern| Some(pattern.captures(&settings)?[1].to_owned())).unwrap_or(usual.into())
    };
    let build = |program| match folder.json("package.json")["scripts"]["build"].is_string() {
        true => Some(folder.package_script("build")),
        false => Some(words(&["npx", program, "build"])),
    };
    let popup_of = |manifest: &Value| manifest["action"].get("default_popup").cloned();
    if folder.depends_on("wxt") {
        let mut popups = ["", "src/"]
            .into_iter()
            .flat_map(|source| ["popup", "popup.html"].map(|name| format!("{source}entrypoints/{name}")));
        let popup = popups.any(|popup| folder.has(&popup)).then(|| "popup.html".into());
        return Some(Extension {
            path: output("wxt.config", ".output") + "/chrome-mv3",
            build: build("wxt"),
            popup,
        });
    }
    if folder.depends_on("@crxjs/vite-plugin") {
        return Some(Extension {
            path: output("vite.config", "dist"),
            build: build("vite"),
            popup: popup_of(&folder.json("manifest.json")),
        });
    }
    [".", "extension", "dist", "build", "src"].into_iter().find_map(|path| {
        let manifest = folder.json(&format!("{path}/manifest.json"));
        (manifest["manifest_version"] == 3).then(|| Extension {
            path: path.into(),
            build: None,
            popup: popup_of(&manifest),
        })
    })
}

/// The project's services, if its pages are served at `port` when their server is started by hand.
pub(crate) fn services_at(root: &Path, port: u16) -> Option<Vec<Value>> {
    let servers = servers(root);
    (servers.last()?.usual_port == Some(port)).then(|| servers.iter().map(Server::service).collect())
}

fn describe(server: &Server) -> Vec<String> {
    let start = format!("service {}: {}", server.name, server.command().join(" "));
    let Some(port) = server.fixed_port() else { return vec![start + " on a free port"] };
    let in_use = is_listening(port).then(|| {
        format!(
            "port {port} is in use now: stop that before a run, or add \"reuseExisting\": true to test it"
        )
    });
    let fixed = format!(
        "{start} on port {port}, which the project's files fix; for two runs at once, make it follow PORT and write \"port\": \"auto\""
    );
    [fixed].into_iter().chain(in_use).collect()
}

pub fn draft(root: &Path) -> Draft {
    let (folder, mut findings, mut tests) = (Folder(root.into()), Vec::new(), Vec::new());
    let own_name = root.file_name().map_or("project".into(), |name| name.to_string_lossy());
    let mut config = json!({"version": 2, "project": {"name": folder.json("package.json")["name"].as_str().unwrap_or(&own_name)}});
    let extension = extension(&folder);
    if folder.has("package.json") && !folder.json("package.json").is_object() {
        findings.push(
            "package.json is not valid JSON, so its scripts are left out; mend it and run this again".into(),
        );
    }
    if let Some(command) = folder.test_command().map(|command| folder.with_own_python(command)) {
        findings.push(format!("test unit: {}", command.join(" ")));
        tests.push(json!({"name": "unit", "type": "command", "command": command, "env": {"CI": "true"}}));
    }
    // An extension's dev script builds it, and serves no site.
    let has_site = extension.as_ref().is_none_or(|extension| extension.path == "extension");
    let servers = if has_site { servers(root) } else { Vec::new() };
    if !servers.is_empty() {
        findings.extend(servers.iter().flat_map(describe));
        findings.push("test home: the first page loads without errors".into());
        config["services"] = servers.iter().map(Server::service).collect();
        config["baseUrl"] = "${{ services.web.url }}".into();
        config["scenarios"] = json!({"home": {"steps": [{"action": "navigate", "url": "/"}, {"action": "assert", "consoleErrors": 0}]}});
        tests.push(json!({"name": "home", "type": "page", "scenario": "home"}));
    }
    if let Some(Extension { path, build, popup }) = extension {
        if let Some(command) = build {
            findings.push(format!("test build: {}", command.join(" ")));
            tests.push(json!({"name": "build", "type": "command", "command": command}));
        }
        findings.push(format!("test extension: {path} starts without errors"));
        config["browser"] = json!({"profile": {"name": EXTENSION_PROFILE}, "extensions": [{"name": "extension", "path": path}]});
        let mut test = json!({"name": "extension", "type": "extension"});
        popup.into_iter().for_each(|popup| test["page"] = popup);
        tests.push(test);
    }
    if tests.is_empty() {
        findings.push("no server or tests were found, so its one test only starts the browser; give that your page's url".into());
        tests.push(json!({"name": "browser-starts", "type": "page", "url": "about:blank"}));
    }
    config["tests"] = tests.into();
    Draft { config, findings }
}
