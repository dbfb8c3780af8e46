//! The programs that the demo and the tests need, installed if they are missing.

use std::path::PathBuf;
use std::process::Command;

use crate::{Outcome, root, run, target};

pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

struct Manager {
    name: &'static str,
    refresh: Option<&'static str>,
    install: &'static str,
    python: &'static str,
    pip: &'static str,
    xvfb: &'static str,
    xmessage: &'static str,
    secret_tool: &'static str,
    headless_shell: Option<&'static str>,
}

#[rustfmt::skip]
const MANAGERS: &[Manager] = &[
    Manager { name: "apt-get", refresh: Some("update"), install: "install -y", python: "python3", pip: "python3-pip", xvfb: "xvfb", xmessage: "x11-utils", secret_tool: "libsecret-tools", headless_shell: Some("chromium-headless-shell") },
    Manager { name: "dnf", refresh: None, install: "install -y", python: "python3", pip: "python3-pip", xvfb: "xorg-x11-server-Xvfb", xmessage: "xmessage", secret_tool: "libsecret", headless_shell: None },
    Manager { name: "pacman", refresh: None, install: "-S --noconfirm", python: "python", pip: "python-pip", xvfb: "xorg-server-xvfb", xmessage: "xorg-xmessage", secret_tool: "libsecret", headless_shell: None },
    Manager { name: "zypper", refresh: None, install: "-n install", python: "python3", pip: "python3-pip", xvfb: "xorg-x11-server-Xvfb", xmessage: "xmessage", secret_tool: "secret-tool", headless_shell: None },
    Manager { name: "apk", refresh: None, install: "add", python: "python3", pip: "py3-pip", xvfb: "xvfb", xmessage: "xmessage", secret_tool: "libsecret", headless_shell: None },
];

fn is_on_path(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let endings: &[&str] = if cfg!(windows) { &["exe", "cmd"] } else { &[""] };
    std::env::split_paths(&path)
        .any(|folder| endings.iter().any(|one| folder.join(program).with_extension(one).is_file()))
}

fn require(program: &str, purpose: &str, package: fn(&Manager) -> &str) -> Outcome {
    if is_on_path(program) { Ok(()) } else { install(purpose, package) }
}

fn install(purpose: &str, package: fn(&Manager) -> &str) -> Outcome {
    let manager = MANAGERS.iter().find(|manager| is_on_path(manager.name));
    let manager =
        manager.ok_or(format!("{} is needed {purpose}; install it, and try again", package(&MANAGERS[0])))?;
    eprintln!("xtask: installing {} with {}, {purpose}", package(manager), manager.name);
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let install = format!("{} {}", manager.install, package(manager));
    manager.refresh.into_iter().chain([install.as_str()]).try_for_each(|arguments| {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        run(command.args(["DEBIAN_FRONTEND=noninteractive", manager.name]).args(arguments.split(' ')))
    })
}

pub fn python() -> Outcome {
    require(PYTHON, "for the example shop", |manager| manager.python)
}

pub fn virtual_display() -> Outcome {
    require("Xvfb", "for the tests that open a window", |manager| manager.xvfb)?;
    require("xmessage", "for the test of the desktop dialog", |manager| manager.xmessage)?;
    require("xdotool", "to answer that dialog", |_| "xdotool")
}

pub fn bubblewrap() -> Outcome {
    require("bwrap", "for the tests that run as an ordinary user in a container", |_| "bubblewrap")
}

pub fn keyring() -> Outcome {
    const PURPOSE: &str = "for the test of the keychain";
    require("dbus-run-session", PURPOSE, |_| "dbus")?;
    require("gnome-keyring-daemon", PURPOSE, |_| "gnome-keyring")?;
    require("secret-tool", PURPOSE, |manager| manager.secret_tool)
}

pub fn chromedriver() -> Outcome {
    require("chromedriver", "for the tests of --grid", |manager| match manager.name {
        "apt-get" => "chromium-driver",
        "apk" => "chromium-chromedriver",
        "pacman" => "chromium",
        _ => "chromedriver",
    })
}

pub fn openssl() -> Outcome {
    require("openssl", "for the test of a bad certificate", |_| "openssl")
}

pub fn shell() -> Outcome {
    if is_on_path("sh") { Ok(()) } else { Err("the tests need sh; on Windows, run this in Git Bash".into()) }
}

/// Not every system has a package for it. The tests then give its part to the full browser.
pub fn headless_shell() {
    if MANAGERS.iter().any(|manager| is_on_path(manager.name) && manager.headless_shell.is_some()) {
        let installed = require("chromium-headless-shell", "for the tests of that runtime", |manager| {
            manager.headless_shell.unwrap_or_default()
        });
        installed.unwrap_or_else(|cause| eprintln!("xtask: going on without it: {cause}"));
    }
}

pub fn node() -> Outcome {
    require("node", "for Lighthouse, the peers and the npm package", |_| "nodejs")?;
    require("npm", "for the peers and the npm package", |_| "npm")
}

/// The pinned tools that the tests or the benchmark compare firn with.
pub fn npm_packages(folder: &str) -> Outcome {
    node()?;
    let folder = root().join(folder);
    let modified = |path| folder.join(path).metadata().and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") >= modified("package-lock.json") {
        return Ok(());
    }
    eprintln!("xtask: installing the peers with npm");
    run(Command::new(NPM).args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).current_dir(folder))
}

pub fn python_with_venv(purpose: &str) -> Outcome {
    python()?;
    if !Command::new(PYTHON).args(["-c", "import ensurepip"]).status().is_ok_and(|status| status.success()) {
        install(purpose, |_| "python3-venv")?;
    }
    Ok(())
}

/// A Python of its own in `target/`, with the tool that packs wheels.
pub fn packing_python() -> Result<PathBuf, String> {
    python_with_venv("to pack the wheel")?;
    let folder = target().join("packing");
    let own = folder.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" });
    run(Command::new(PYTHON).args(["-m", "venv"]).arg(folder))?;
    run(Command::new(&own).args([
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "wheel==0.46.3",
    ]))?;
    Ok(own)
}

/// The real package, whose template task must run unchanged. Only its files are read.
pub fn browser_cli() -> Outcome {
    if root().join("target/browser-cli/browser_cli").is_dir() {
        return Ok(());
    }
    let mut python = Command::new(PYTHON);
    if !Command::new(PYTHON).args(["-c", "import pip"]).output().is_ok_and(|found| found.status.success()) {
        require("pip3", "to fetch browser-cli for the tests", |manager| manager.pip)?;
        python = Command::new("pip3");
    } else {
        python.args(["-m", "pip"]);
    }
    eprintln!("xtask: installing browser-cli into target/ with pip");
    let flags =
        ["install", "--quiet", "--no-deps", "--ignore-requires-python", "--target", "target/browser-cli"];
    run(python.args(flags).arg("browser-control-and-automation-cli==0.1.5").current_dir(root()))
}

/// The system's package brings its libraries too. Without the right to install it, a download may still do.
pub fn browser_for(firn: impl Fn() -> Command) -> Outcome {
    run(firn().args(["setup", "--with-deps"])).or_else(|_| run(firn().arg("setup")))
}
