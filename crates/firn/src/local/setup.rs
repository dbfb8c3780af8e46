//! `firn setup`: Chrome for Testing, or the system's Chromium with its libraries.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use firn_core::proxy::Proxies;
use firn_core::{Code, Error, Result};
use firn_engine::launch::discover::{self, Build};
use firn_os::files;
use firn_protocol::wire::Reply;
use serde_json::{Value, json};
use url::Url;

use super::{Local, reply};
use crate::output::print_aside;

const INDEX: &str =
    "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json";
const MOST_REDIRECTS: usize = 10;
const INDEX_TIMEOUT: Duration = Duration::from_secs(30);
const ARCHIVE_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// Each package manager, with the arguments of each call that installs Chromium.
const PACKAGE_MANAGERS: &[(&str, &[&[&str]])] = &[
    ("apt-get", &[&["update"], &["install", "-y", "chromium"]]),
    ("dnf", &[&["install", "-y", "chromium"]]),
    ("pacman", &[&["-S", "--needed", "--noconfirm", "chromium"]]),
    ("zypper", &[&["--non-interactive", "install", "chromium"]]),
    ("apk", &[&["add", "chromium"]]),
    ("brew", &[&["install", "--cask", "google-chrome"]]),
    ("winget", &[&["install", "--exact", "--id", "Google.Chrome"]]),
];

#[derive(clap::Args)]
pub struct Setup {
    /// For a11y, for the perf commands, and for lighthouse.
    #[arg(value_parser = firn_core::packs::ALL.map(|pack| pack.name))]
    packs: Vec<String>,
    /// Install the system's Chromium package and its libraries instead, through sudo if need be.
    #[arg(long)]
    with_deps: bool,
    /// Do so even if it is already there.
    #[arg(long)]
    force: bool,
}

pub fn execute(local: &Local, Setup { packs, with_deps, force }: Setup) -> Result<Reply> {
    if !packs.is_empty() {
        return super::packs::execute(local, &packs, force);
    }
    let working =
        || discover::find(&local.caller, &local.endpoint.home).and_then(|path| Ok((Build::of(&path)?, path)));
    // FIRN_BROWSER overrides anything installed here, so installing would not fix a broken one.
    let needed = discover::chosen(&local.caller)?.is_none() && working().is_err();
    let installs = needed || force;
    if installs && with_deps {
        install_package(local)?;
    } else if installs {
        download(&local.endpoint.home.browsers(), local.endpoint.home.root(), &local.caller.proxies()?)?;
    }
    let (Build { brand, version }, path) = working()?;
    let text = format!(
        "{} {brand} {version} at {}",
        if installs { "installed; using" } else { "already have" },
        path.display()
    );
    reply(
        text,
        json!({"installed": installs, "executable": path.to_string_lossy(), "brand": brand, "version": version}),
    )
}

fn install_package(local: &Local) -> Result<()> {
    let failed = |cause: String| {
        Error::new(
            Code::SetupFailed,
            cause,
            "install Chromium or Chrome yourself, or run firn setup without --with-deps",
        )
    };
    let found = PACKAGE_MANAGERS.iter().find(|(name, _)| discover::on_path(&local.caller, name).is_some());
    let (manager, calls) = found.ok_or_else(|| failed("no known package manager was found".into()))?;
    let sudo = (!firn_os::system::is_root() && !["brew", "winget"].contains(manager)).then_some("sudo");
    for arguments in *calls {
        let words: Vec<&str> = sudo.into_iter().chain([*manager]).chain(arguments.iter().copied()).collect();
        print_aside(&format!("running {}", words.join(" ")));
        let status = Command::new(words[0])
            .args(&words[1..])
            .env("DEBIAN_FRONTEND", "noninteractive")
            .stdout(std::io::stderr())
            .status();
        match status {
            Ok(status) if status.success() => {}
            Ok(status) => return Err(failed(format!("{} ended with {status}", words.join(" ")))),
            Err(cause) => return Err(failed(format!("cannot run {}: {cause}", words[0]))),
        }
    }
    Ok(())
}

fn download_failed(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::SetupFailed,
        format!("cannot get Chrome for Testing: {cause}"),
        "check the network, or run firn setup --with-deps",
    )
}

pub(super) fn fetch(url: &str, timeout: Duration, proxies: &Proxies) -> Result<impl Read + use<>, String> {
    let mut url = Url::parse(url).map_err(|cause| format!("{url}: {cause}"))?;
    for _ in 0..=MOST_REDIRECTS {
        if url.scheme() != "https" && !firn_core::address::is_local(&url) {
            return Err(format!("{url} is not HTTPS"));
        }
        let agent = proxies
            .serving(&url)
            .and_then(|proxy| firn_os::http::agent(timeout, proxy.as_ref(), None, &Default::default()));
        let response = agent
            .map_err(|error| error.message)?
            .get(url.as_str())
            .call()
            .map_err(|cause| format!("{url}: {cause}"))?;
        let next =
            response.headers().get("location").and_then(|location| url.join(location.to_str().ok()?).ok());
        match (response.status(), next) {
            (status, _) if status.is_success() => return Ok(response.into_body().into_reader()),
            (status, Some(next)) if status.is_redirection() => url = next,
            (status, _) => return Err(format!("{url} answered {status}")),
        }
    }
    Err(format!("{url} redirects without end"))
}

/// Unpacks beside `folder` first, so that a download that fails leaves the former browser in place.
fn download(folder: &Path, home: &Path, proxies: &Proxies) -> Result<()> {
    let platform = firn_os::system::chrome_for_testing_platform()
        .ok_or_else(|| download_failed("it has no build for this platform"))?;
    let index = crate::variable("FIRN_SETUP_INDEX").unwrap_or(INDEX.into());
    let index: Value = serde_json::from_reader(
        fetch(&index, INDEX_TIMEOUT, proxies).map_err(download_failed)?.take(8 << 20),
    )
    .map_err(download_failed)?;
    let stable = &index["channels"]["Stable"];
    let build = stable["downloads"]["chrome"]
        .as_array()
        .into_iter()
        .flatten()
        .find(|build| build["platform"] == platform);
    let url = build
        .and_then(|build| build["url"].as_str())
        .ok_or_else(|| download_failed(format!("its index lists nothing for {platform}")))?;
    print_aside(&firn_core::text::inert_line(&format!(
        "downloading Chrome for Testing {} from {url}",
        stable["version"].as_str().unwrap_or_default()
    )));

    let unwritable = |cause| Error::file("write in", home, &cause);
    files::private_dir(home).map_err(unwritable)?;
    let (mut archive, staging) =
        (tempfile::tempfile_in(home).map_err(unwritable)?, tempfile::tempdir_in(home).map_err(unwritable)?);
    std::io::copy(&mut fetch(url, ARCHIVE_TIMEOUT, proxies).map_err(download_failed)?, &mut archive)
        .and_then(|_| archive.rewind())
        .map_err(download_failed)?;
    zip::ZipArchive::new(archive)
        .and_then(|mut archive| archive.extract(staging.path()))
        .map_err(download_failed)?;
    discover::unpacked_in(staging.path()).ok_or_else(|| download_failed("its archive holds no browser"))?;
    _ = std::fs::remove_dir_all(folder);
    std::fs::rename(staging.path(), folder).map_err(unwritable)
}
