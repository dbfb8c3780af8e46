//! `firn install chrome`: writes out the extension, and gets the code by which it pairs.

use std::fs;
use std::path::Path;

use firn_core::wire::Reply;
use firn_core::{Code, Error, Result};
use firn_daemon::control;
use firn_daemon::relay::Pairing;
use firn_os::files;
use serde_json::json;

use crate::local::{Local, reply};

pub const NAME: &str = "chrome";

const FILES: &[(&str, &str)] = &embedded!("integrations/chrome": "manifest.json", "worker.js", "link.js", "tabs.js", "popup.html", "popup.js", "popup.css");

fn is_ours(folder: &Path) -> bool {
    let key = |text: &str| serde_json::from_str::<serde_json::Value>(text).ok()?.get("key").cloned();
    fs::read_to_string(folder.join(FILES[0].0)).is_ok_and(|found| key(&found) == key(FILES[0].1))
}

pub fn execute(local: &Local) -> Result<Reply> {
    let (home, caller) = (&local.endpoint.home, &local.caller);
    if local.flag("project") {
        return Err(Error::invalid("the extension belongs to no project", "leave --project out"));
    }
    let folder = local.value("dir").map_or(home.chrome_extension(), |_| local.path("dir"));
    let is_current = FILES
        .iter()
        .all(|(name, text)| fs::read(folder.join(name)).is_ok_and(|found| found == text.as_bytes()));
    let mut data = json!({"host": NAME, "files": [folder], "installed": true, "changed": !is_current});
    if local.flag("uninstall") {
        let (was_there, pairing) = (is_ours(&folder), home.chrome_pairing());
        let said = if was_there || pairing.exists() {
            "the pairing has ended; remove firn at chrome://extensions too"
        } else {
            "not set up"
        };
        local.endpoint.connect()?.map(|mut client| client.control(control::UNPAIR, caller)).transpose()?;
        let own = FILES.iter().filter(|_| was_there).map(|(name, _)| folder.join(name));
        for path in own.chain([pairing]).filter(|path| path.exists()) {
            fs::remove_file(&path).map_err(|cause| Error::file("delete", &path, &cause))?;
        }
        _ = fs::remove_dir(&folder);
        (data["installed"], data["changed"]) = (false.into(), was_there.into());
        return reply(said, data);
    }
    let is_paired = Pairing::read(home).is_ok_and(|pairing| pairing.is_some());
    data["paired"] = is_paired.into();
    if local.flag("check") {
        let state = match (is_current, is_paired) {
            (true, true) => "set up and paired in",
            (true, false) => "not paired, but written to",
            (false, _) => "missing or out of date in",
        };
        let is_set_up = is_current && is_paired;
        (data["installed"], data["changed"]) = (is_set_up.into(), false.into());
        return Ok(Reply {
            exit_status: (!is_set_up).into(),
            ..reply(format!("{state} {}", folder.display()), data)?
        });
    }
    if !is_ours(&folder) && fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::new(
            Code::FileExists,
            format!("{} holds other files", folder.display()),
            "give an empty folder",
        ));
    }
    data["code"] = local.endpoint.connect_or_start(true)?.control(control::PAIR, caller)?["code"].take();
    FILES.iter().try_for_each(|(name, text)| files::write(&folder.join(name), text.as_bytes(), true))?;
    let (folder, code) = (folder.display(), data["code"].as_str().unwrap_or_default());
    let text = match is_paired {
        true => format!(
            "wrote {folder}; if it has changed, reload it at chrome://extensions\n\
             a Chrome is paired already; to pair anew, enter this code within 10 minutes: {code}"
        ),
        false => format!(
            "1. At chrome://extensions, turn on Developer mode, choose Load unpacked, and pick {folder}\n\
             2. Open firn from the toolbar, and enter this code within 10 minutes: {code}"
        ),
    };
    reply(text, data)
}
