//! `firn setup --with-deps`: what a browser needs from the system's package manager, and from AppArmor.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use firn_core::text::hex;
use firn_core::{Code, Error, Hint, Result};
use firn_engine::launch::discover;

use super::chrome_for_testing;
use crate::local::Local;
use crate::output::print_aside;

/// Each package manager, with the arguments of each call that installs a browser.
const PACKAGE_MANAGERS: &[(&str, &[&[&str]])] = &[
    // The second package is the sandbox for a system without user namespaces.
    ("apt-get", &[&["update"], &["install", "-y", "chromium", "chromium-sandbox"]]),
    ("dnf", &[&["install", "-y", "chromium"]]),
    ("pacman", &[&["-S", "--needed", "--noconfirm", "chromium"]]),
    ("zypper", &[&["--non-interactive", "install", "chromium"]]),
    ("apk", &[&["add", "chromium"]]),
    ("brew", &[&["install", "--cask", "google-chrome"]]),
    ("winget", &[&["install", "--exact", "--id", "Google.Chrome"]]),
];
/// The file in which Chrome for Testing lists the packages that it needs.
const DEPENDENCIES: &str = "deb.deps";
const NAMESPACE_RESTRICTION: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

fn failed(cause: String) -> Error {
    Error::new(Code::SetupFailed, cause, Hint::InstallByHand)
}

fn run(words: &[&str]) -> Result<()> {
    let needs_root = !firn_os::system::is_root() && !["brew", "winget"].contains(&words[0]);
    let words = Vec::from_iter(needs_root.then_some("sudo").into_iter().chain(words.iter().copied()));
    let line = firn_core::text::shorten(&words.join(" "), 200).into_owned();
    print_aside(&format!("running {line}"));
    let mut command = Command::new(words[0]);
    match command
        .args(&words[1..])
        .env("DEBIAN_FRONTEND", "noninteractive")
        .stdout(std::io::stderr())
        .status()
    {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(failed(format!("{line} ended with {status}"))),
        Err(cause) => Err(failed(format!("cannot run {}: {cause}", words[0]))),
    }
}

/// Whether `/etc/os-release` is that of Ubuntu or a system built on it, whose Chromium package only installs a snap.
fn is_ubuntu(os_release: &str) -> bool {
    let ids =
        os_release.lines().filter_map(|line| line.strip_prefix("ID=").or(line.strip_prefix("ID_LIKE=")));
    ids.flat_map(|ids| ids.split(['"', '\'', ' '])).any(|id| id == "ubuntu")
}

/// The name and the text of the AppArmor profile that lets this one program use user namespaces.
fn apparmor_profile(executable: &str) -> (String, String) {
    let name = format!(
        "firn-{}",
        hex(&ring::digest::digest(&ring::digest::SHA256, executable.as_bytes()).as_ref()[..4])
    );
    // As octal escapes, the signs of AppArmor's own syntax stay a part of the path.
    let literal = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-_.".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("\\{byte:03o}"),
    };
    let path = String::from_iter(executable.bytes().map(literal));
    let text = format!("abi <abi/4.0>,\nprofile {name} \"{path}\" flags=(unconfined) {{\n  userns,\n}}\n");
    (name, text)
}

fn allow_namespaces(executable: &Path) -> Result<()> {
    let real = firn_os::files::resolved(executable, 0);
    let (name, text) = apparmor_profile(&real.to_string_lossy());
    let mut file = tempfile::NamedTempFile::new().map_err(Error::internal)?;
    file.write_all(text.as_bytes()).map_err(Error::internal)?;
    let installed = format!("/etc/apparmor.d/{name}");
    run(&["install", "-m", "644", &file.path().to_string_lossy(), &installed])?;
    run(&["apparmor_parser", "--replace", &installed])
}

/// Gives the browser that firn would start its libraries and its sandbox, after downloading one where that cannot help.
fn install_on_ubuntu(local: &Local, fault: &Hint) -> Result<()> {
    let found = || discover::find(&local.caller, &local.endpoint.home);
    let can_be_mended = found().is_ok_and(|executable| match fault {
        Hint::InstallLibraries => executable.with_file_name(DEPENDENCIES).is_file(),
        Hint::AllowSandbox => !discover::is_snap(&executable),
        _ => false,
    });
    if !can_be_mended {
        chrome_for_testing::install(local)?;
    }
    let executable = found()?;
    if let Ok(list) = std::fs::read_to_string(executable.with_file_name(DEPENDENCIES)) {
        run(&["apt-get", "update"])?;
        run(&[
            "apt-get",
            "satisfy",
            "-y",
            "--no-install-recommends",
            &Vec::from_iter(list.trim().lines()).join(", "),
        ])?;
    }
    match std::fs::read_to_string(NAMESPACE_RESTRICTION) {
        Ok(setting) if setting.trim() == "1" => allow_namespaces(&executable),
        _ => Ok(()),
    }
}

/// `fault` is the remedy that the last failure has named.
pub fn install(local: &Local, fault: &Hint) -> Result<()> {
    if is_ubuntu(&std::fs::read_to_string("/etc/os-release").unwrap_or_default()) {
        return install_on_ubuntu(local, fault);
    }
    let found = PACKAGE_MANAGERS.iter().find(|(name, _)| discover::on_path(&local.caller, name).is_some());
    let (manager, calls) = found.ok_or_else(|| failed("no known package manager was found".into()))?;
    calls.iter().try_for_each(|arguments| run(&[&[*manager], *arguments].concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ubuntu_and_its_offspring_are_told_from_debian() {
        let releases =
            ["ID=ubuntu\nID_LIKE=debian", "ID=pop\nID_LIKE=\"ubuntu debian\"", "NAME=ubuntu\nID=debian"];
        assert_eq!(releases.map(is_ubuntu), [true, true, false]);
    }

    #[test]
    fn a_profile_is_for_one_path_whatever_signs_that_has() {
        let (_, text) = apparmor_profile("/home/a b/*\"/chrome");
        assert!(text.contains(r#" "/home/a\040b/\052\042/chrome" "#), "{text}");
    }
}
