//! Downloading Chrome for Testing into firn's home.

use std::io::{Read, Seek};
use std::path::Path;
use std::time::Duration;

use firn_core::system::System;
use firn_core::{Code, Error, Hint, Result};
use firn_engine::launch::discover;
use firn_os::files;
use serde_json::Value;

use super::download::Downloader;
use crate::local::Local;
use crate::output::print_aside;

const INDEX: &str =
    "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json";
const INDEX_TIMEOUT: Duration = Duration::from_secs(30);
const ARCHIVE_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// The exit status with which Chrome's `setup.exe` reports a configured folder.
const CONFIGURED: i32 = 78;

/// The platform's name at Chrome for Testing, if it has builds for it.
fn platform(system: System, architecture: &str) -> Option<&'static str> {
    match (system, architecture) {
        (System::Linux, "x86_64") => Some("linux64"),
        (System::Linux, "aarch64") => Some("linux-arm64"),
        (System::MacOs, "aarch64") => Some("mac-arm64"),
        (System::MacOs, "x86_64") => Some("mac-x64"),
        (System::Windows, _) => Some("win64"),
        _ => None,
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::SetupFailed, format!("cannot get Chrome for Testing: {cause}"), Hint::UseSystemPackage)
}

/// On Windows the browser's sandbox cannot read a folder until its `setup.exe` has given it access.
fn open_to_sandbox(executable: &Path) {
    let (installer, folder) =
        (executable.with_file_name("setup.exe"), executable.parent().unwrap_or(executable));
    if System::OWN != System::Windows || !installer.is_file() {
        return;
    }
    let mut command = std::process::Command::new(installer);
    let status = command.arg(format!("--configure-browser-in-directory={}", folder.display())).status();
    if status.ok().and_then(|status| status.code()) != Some(CONFIGURED) {
        print_aside("The browser's setup.exe could not give its sandbox access to its folder.");
    }
}

/// Unpacks beside the browsers' folder first, so that a download that fails leaves the former browser in place.
pub fn install(local: &Local) -> Result<()> {
    let (home, folder) = (local.endpoint.home.root(), local.endpoint.home.browsers());
    let platform = platform(System::OWN, std::env::consts::ARCH)
        .ok_or_else(|| failed("it has no build for this platform"))?;
    let downloader =
        Downloader { proxies: local.caller.proxies()?, timeout: INDEX_TIMEOUT, authorization: &|_| None };
    let index = crate::variable("FIRN_SETUP_INDEX").unwrap_or(INDEX.into());
    let index: Value =
        downloader.get(&index, |body| Ok(serde_json::from_reader(body.take(8 << 20))?)).map_err(failed)?;
    let stable = &index["channels"]["Stable"];
    let mut builds = stable["downloads"]["chrome"].as_array().into_iter().flatten();
    let url = builds
        .find(|build| build["platform"] == platform)
        .and_then(|build| build["url"].as_str())
        .ok_or_else(|| failed(format!("its index lists nothing for {platform}")))?;
    let version = stable["version"].as_str().unwrap_or_default();
    print_aside(&firn_core::text::inert_line(&format!(
        "downloading Chrome for Testing {version} from {url}"
    )));

    let unwritable = |cause| Error::file("write in", home, &cause);
    files::private_dir(home).map_err(unwritable)?;
    let (mut archive, staging) =
        (tempfile::tempfile_in(home).map_err(unwritable)?, tempfile::tempdir_in(home).map_err(unwritable)?);
    let saving = |body: &mut dyn Read| archive.rewind().and_then(|()| std::io::copy(body, &mut archive));
    Downloader { timeout: ARCHIVE_TIMEOUT, ..downloader }.get(url, saving).map_err(failed)?;
    let (new, former) = (staging.path().join("new"), staging.path().join("former"));
    zip::ZipArchive::new(archive).and_then(|mut archive| archive.extract(&new)).map_err(failed)?;
    discover::unpacked_in(&new).ok_or_else(|| failed("its archive holds no browser"))?;
    // Windows would delete only a part of a browser that is running, but refuses to move it.
    if folder.exists() {
        std::fs::rename(&folder, former)
            .map_err(|cause| unwritable(cause).with_hint("run firn stop, and try again"))?;
    }
    std::fs::rename(new, &folder).map_err(unwritable)?;
    discover::unpacked_in(&folder).iter().for_each(|executable| open_to_sandbox(executable));
    discover::prefer(&local.endpoint.home, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_system_has_a_build_for_both_architectures() {
        let on = |architecture| System::ALL.map(|system| platform(system, architecture).unwrap());
        assert_eq!(on("x86_64"), ["linux64", "mac-x64", "win64"]);
        assert_eq!(on("aarch64"), ["linux-arm64", "mac-arm64", "win64"]);
    }
}
