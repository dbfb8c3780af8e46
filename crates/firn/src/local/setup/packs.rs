//! `firn setup PACK`: npm packages, each checked against its pinned hash. None of their scripts is run.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::home::Home;
use firn_core::packs::{self, Pack, Package};
use firn_core::proxy::Proxies;
use firn_core::{Code, Error, Result, redact};
use firn_os::files;
use firn_protocol::wire::Reply;
use serde_json::json;

use super::download::Downloader;
use super::npmrc::Npmrc;
use crate::local::{Local, reply};
use crate::output::print_aside;

const TIMEOUT: Duration = Duration::from_secs(10 * 60);
const LARGEST_ARCHIVE: u64 = 200 << 20;
const AT_ONCE: usize = 8;

pub fn execute(local: &Local, names: &[String], force: bool) -> Result<Reply> {
    let home = &local.endpoint.home;
    let (mut lines, mut data) = (Vec::new(), Vec::new());
    for pack in packs::ALL.iter().filter(|pack| names.iter().any(|name| name == pack.name)) {
        let installs = force || pack.require(home).is_err();
        if installs {
            install(pack, home, &local.caller.proxies()?)?;
        }
        let folder = pack.folder(home);
        lines.push(format!(
            "{} {} at {}",
            if installs { "installed" } else { "already have" },
            pack.name,
            folder.display()
        ));
        data.push(json!({"name": pack.name, "installed": installs, "path": folder.to_string_lossy()}));
    }
    reply(lines.join("\n"), json!({"packs": data}))
}

/// Unpacks beside the pack's folder first, so that a failure leaves what was there.
fn install(pack: &Pack, home: &Home, proxies: &Proxies) -> Result<()> {
    let npmrc = Npmrc::of_user()?;
    let downloader = Downloader {
        proxies: proxies.clone(),
        timeout: TIMEOUT,
        authorization: &|url| npmrc.authorization(url),
    };
    let packages: Vec<_> = pack.packages().collect();
    print_aside(&format!(
        "downloading {} for the {} pack",
        firn_core::text::count(packages.len(), "npm package"),
        pack.name
    ));
    let unwritable = |cause| Error::file("write in", &home.packs(), &cause);
    files::private_dir(home.root())
        .and_then(|()| std::fs::create_dir_all(home.packs()))
        .map_err(unwritable)?;
    let staging = tempfile::tempdir_in(home.packs()).map_err(unwritable)?;
    let fetch_all = |share: &[Package]| {
        share.iter().try_for_each(|package| {
            fetch(package, npmrc.registry_of(package.name), staging.path(), &downloader)
        })
    };
    let fetched = std::thread::scope(|scope| {
        let shares = packages.chunks(packages.len().div_ceil(AT_ONCE).max(1));
        let threads: Vec<_> = shares.map(|share| scope.spawn(|| fetch_all(share))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap_or(Err("a download broke off".into())))
    });
    fetched.map_err(|cause| {
        let message = format!("cannot get the {} pack: {}", pack.name, redact::text(&cause));
        Error::new(
            Code::SetupFailed,
            message,
            "check the network, and the registry and its token in ~/.npmrc",
        )
    })?;
    std::fs::write(staging.path().join(packs::RECEIPT), pack.lock).map_err(unwritable)?;
    _ = std::fs::remove_dir_all(pack.folder(home));
    std::fs::rename(staging.path(), pack.folder(home)).map_err(unwritable)
}

fn fetch(package: &Package, registry: &str, into: &Path, downloader: &Downloader) -> Result<(), String> {
    let Package { folder, name, version, integrity } = package;
    let file = name.rsplit('/').next().unwrap_or(name);
    let url = format!("{registry}/{name}/-/{file}-{version}.tgz");
    let archive = downloader.get(&url, |body| {
        let mut archive = Vec::new();
        body.take(LARGEST_ARCHIVE).read_to_end(&mut archive).map(|_| archive)
    })?;
    let hash = BASE64_STANDARD.encode(ring::digest::digest(&ring::digest::SHA512, &archive));
    if integrity.strip_prefix("sha512-") != Some(&hash) {
        return Err(format!("{url} does not have the pinned hash"));
    }
    unpack(&archive, &into.join(folder)).map_err(|cause| format!("cannot unpack {name}: {cause}"))
}

/// Extracts a tarball's regular files, stripping the top folder, whose name varies.
fn unpack(archive: &[u8], into: &Path) -> io::Result<()> {
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(archive)).entries()? {
        let mut entry = entry?;
        let inner: PathBuf =
            entry.path()?.components().skip(1).filter(|part| matches!(part, Component::Normal(_))).collect();
        if entry.header().entry_type().is_file() {
            let path = into.join(inner);
            std::fs::create_dir_all(path.parent().unwrap_or(into))?;
            io::copy(&mut entry, &mut std::fs::File::create(path)?)?;
        }
    }
    Ok(())
}
