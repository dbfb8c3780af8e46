//! `firn install chrome`: writes out the extension, and gets the code by which it pairs.

use std::fs;
use std::path::Path;

use firn_core::{Code, Error, Result};
use firn_daemon::relay::Pairing;
use firn_os::files;
use firn_protocol::operations::{Pair, Unpair};
use firn_protocol::wire::Reply;
use serde_json::json;

use crate::local::{Local, reply};

pub const NAME: &str = "chrome";

const MANIFEST: &str = "manifest.json";

#[derive(rust_embed::Embed)]
#[folder = "../../integrations/chrome"]
#[include = "{manifest.json,*.js,*.html,*.css}"]
struct Extension;

fn is_ours(folder: &Path) -> bool {
    let key = |json: &[u8]| serde_json::from_slice::<serde_json::Value>(json).ok()?.get("key").cloned();
    fs::read(folder.join(MANIFEST))
        .is_ok_and(|found| key(&found) == Extension::get(MANIFEST).and_then(|own| key(&own.data)))
}

pub fn execute(local: &Local, args: super::Install) -> Result<Reply> {
    let (home, caller, own_files) =
        (&local.endpoint.home, &local.caller, firn_os::embedded::files::<Extension>(""));
    if args.project {
        return Err(Error::invalid("the extension belongs to no project", "leave --project out"));
    }
    let folder = args.dir.map_or(home.chrome_extension(), |folder| local.path(&folder));
    let is_current =
        own_files.iter().all(|(name, text)| fs::read(folder.join(name)).is_ok_and(|found| found == **text));
    let mut data = json!({"host": NAME, "files": [folder], "installed": true, "changed": !is_current});
    if args.uninstall {
        let (was_there, pairing) = (is_ours(&folder), home.chrome_pairing());
        let said = if was_there || pairing.exists() {
            "the pairing has ended; remove firn at chrome://extensions too"
        } else {
            "not set up"
        };
        local.endpoint.ask_if_running(caller, Unpair)?;
        let own = own_files.iter().filter(|_| was_there).map(|(name, _)| folder.join(name));
        for path in own.chain([pairing]).filter(|path| path.exists()) {
            fs::remove_file(&path).map_err(|cause| Error::file("delete", &path, &cause))?;
        }
        _ = fs::remove_dir(&folder);
        (data["installed"], data["changed"]) = (false.into(), was_there.into());
        return reply(said, data);
    }
    let is_paired = Pairing::read(home).is_ok_and(|pairing| pairing.is_some());
    data["paired"] = is_paired.into();
    if args.check {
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
    data["code"] = local.endpoint.connect_or_start(true)?.ask(caller, Pair)?.into();
    own_files.iter().try_for_each(|(name, text)| files::write(&folder.join(name), text, true))?;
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
