//! The checks that `firn doctor` makes on the home folder and the daemon.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use firn_core::home::Home;
use firn_core::{Code, Error, Result};
use firn_daemon::client::{self, Endpoint};
use firn_protocol::operations::{FrozenProfiles, Status};

use super::Local;

/// Size of the trial write that checks for free space: less than a browser writes as it starts.
const TRIAL_BYTES: usize = 4 << 20;
const DAEMON_PATIENCE: Duration = Duration::from_secs(3);

pub fn home_folder(home: &Home) -> Result<String> {
    let trial =
        || firn_os::socket::try_bind(&home.root().join(format!("doctor-{}.sock", std::process::id())));
    firn_os::files::private_dir(home.root())
        .and_then(|()| trial())
        .map_err(|cause| client::unavailable(home, &cause))?;
    let writing =
        tempfile::tempfile_in(home.root()).and_then(|mut file| file.write_all(&vec![1; TRIAL_BYTES]));
    writing.map_err(|cause| {
        Error::file("write in", home.root(), &cause)
            .with_hint("free some space on its disk, or move FIRN_HOME")
    })?;
    Ok(home.root().display().to_string())
}

fn entries_of(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Checks that each state file can be read, in the way that the command which needs it would.
pub fn state_files(home: &Home) -> Result<String> {
    firn_daemon::vault::Vault::read(home)?;
    firn_run::registry::list(home)?;
    let policies = entries_of(home.saved_policy("any").parent().unwrap_or(home.root()));
    for policy in policies.filter(|path| path.extension().is_some_and(|ending| ending == "json")) {
        firn_daemon::saved_policy::read(home, &policy.file_stem().unwrap_or_default().to_string_lossy())?;
    }
    let records =
        entries_of(&home.profiles()).map(|profile| profile.join(firn_engine::launch::profile::RECORD_FILE));
    for path in records.chain([home.chrome_pairing(), home.open_tabs()]).filter(|path| path.is_file()) {
        firn_os::stored::read::<serde_json::Value>(&path)?;
    }
    if home.automation_database().exists() {
        firn_automation::Store::examine(home)?;
    }
    Ok("readable".into())
}

pub fn daemon(local: &Local) -> Result<String> {
    let endpoint = Endpoint {
        time_limit: local.endpoint.time_limit.or(Some(DAEMON_PATIENCE)),
        ..local.endpoint.clone()
    };
    let Some(mut client) = endpoint.connect()? else {
        return Ok("not running; it starts on demand".into());
    };
    let status = client.ask(&local.caller, Status)?;
    match &status.daemon.build {
        build if build == endpoint.build => {
            if let Some(profile) = client.ask(&local.caller, FrozenProfiles)?.first() {
                return Err(Error::new(
                    Code::Timeout,
                    format!("the browser of profile {profile} does not answer"),
                    "run firn restart",
                ));
            }
        }
        build if !status.browsers.is_empty() => return Err(client::mismatch(build, endpoint.build)),
        _ => {}
    }
    Ok(format!("running as process {}", client.pid()))
}
