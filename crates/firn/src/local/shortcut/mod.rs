//! `firn shortcut`: a launcher for the console.

mod windows;

use std::path::{Path, PathBuf};

use firn_console::ICON;
use firn_core::{Code, Error, Result};
use firn_os::files;
use firn_protocol::wire::Reply;
use serde_json::json;

use super::{Local, reply};

const TITLE: &str = "firn console";

/// A launcher's path and its files, each as path, content and whether it is executable.
type Launcher = (PathBuf, Vec<(PathBuf, Vec<u8>, bool)>);

/// Escapes a value of a .desktop file. An argument of `Exec` also needs `desktop_argument`.
fn desktop_value(text: &str) -> String {
    text.replace('\\', "\\\\").replace('\n', "\\n")
}

fn desktop_argument(word: &str) -> String {
    let escaped = word
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('`', "\\`")
        .replace('$', "\\$")
        .replace('%', "%%");
    desktop_value(&format!("\"{escaped}\""))
}

fn for_linux(folder: &Path, words: &[String], home: &Path) -> Launcher {
    let (path, icon) = (folder.join("firn-console.desktop"), home.join("icon.png"));
    let entry = format!(
        "[Desktop Entry]\nType=Application\nName={TITLE}\nComment=Projects, runs, live agents and automations\nExec={}\nIcon={}\n\
         Terminal=false\nCategories=Development;\n",
        words.iter().map(|word| desktop_argument(word)).collect::<Vec<_>>().join(" "),
        desktop_value(&icon.to_string_lossy()),
    );
    (path.clone(), vec![(icon, ICON.into(), false), (path, entry.into(), true)])
}

fn for_macos(folder: &Path, words: &[String]) -> Result<Launcher> {
    let bundle = folder.join(format!("{TITLE}.app"));
    let keys = [
        ("Name", TITLE),
        ("Identifier", "local.firn.console"),
        ("PackageType", "APPL"),
        ("Executable", "launch"),
        ("IconFile", "icon"),
    ];
    let keys: String = keys
        .iter()
        .map(|(key, value)| format!("  <key>CFBundle{key}</key><string>{value}</string>\n"))
        .collect();
    let about = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\"><dict>\n{keys}  <key>LSUIElement</key><true/>\n</dict></plist>\n"
    );
    // Run in the background, or a second click would only activate the app that is still running.
    let script = format!(
        "#!/bin/sh\n{} >/dev/null 2>&1 &\n",
        shlex::try_join(words.iter().map(String::as_str)).map_err(Error::internal)?
    );
    // An ICNS file with one `ic08` entry, a 256-pixel PNG. Each length includes its own header.
    let length = |headers: usize| ((ICON.len() + 8 * headers) as u32).to_be_bytes();
    let icon = [b"icns", &length(2), b"ic08", &length(1), ICON].concat();
    let parts = [
        ("Info.plist", about.into(), false),
        ("MacOS/launch", script.into(), true),
        ("Resources/icon.icns", icon, false),
    ];
    Ok((
        bundle.clone(),
        parts.map(|(name, content, runs)| (bundle.join("Contents").join(name), content, runs)).into(),
    ))
}

#[derive(clap::Args)]
pub struct Shortcut {
    /// Put it in this project's folder, by default the current one, and have it open on that project.
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    project_root: Option<String>,
    /// Replace it if it exists.
    #[arg(long, alias = "overwrite")]
    force: bool,
    /// The default is this one.
    #[arg(long = "for", value_parser = ["linux", "macos", "windows"])]
    system: Option<String>,
}

pub fn execute(local: &Local, args: Shortcut) -> Result<Reply> {
    let (home, root) = (local.endpoint.home.root(), args.project_root.map(|root| local.path(&root)));
    root.iter().try_for_each(|root| firn_run::Project::find(root, None, None).name().map(drop))?;
    let system = args.system.unwrap_or(std::env::consts::OS.into());
    let desktop =
        || dirs::desktop_dir().or(Some(dirs::home_dir()?.join("Desktop"))).filter(|desktop| desktop.is_dir());
    let menu = || Some(dirs::data_dir()?.join("applications")).filter(|_| system == "linux");
    let folder = root.clone().or_else(desktop).or_else(menu).ok_or_else(|| {
        Error::new(Code::FileNotFound, "this user has no desktop folder", "give --project-root")
    })?;

    let mut words = vec![super::install::own_path()?, "ui".into(), "--exit-when-idle".into()];
    words.extend(root.iter().flat_map(|root| ["--root".into(), root.to_string_lossy().into_owned()]));
    // A desktop does not start programs with the shell's variables.
    let variables = [
        ("FIRN_HOME", crate::variable("FIRN_HOME").map(|_| home.to_string_lossy().into_owned())),
        ("FIRN_BROWSER", crate::variable("FIRN_BROWSER")),
        ("PATH", crate::variable("PATH")),
    ];
    let variables = variables.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?)));
    let with_variables: Vec<_> =
        ["/usr/bin/env".to_owned()].into_iter().chain(variables).chain(words.clone()).collect();
    let (launcher, parts) = match system.as_str() {
        "macos" => for_macos(&folder, &with_variables)?,
        "windows" => windows::launcher(&folder, &words, home),
        _ => for_linux(&folder, &with_variables, home),
    };
    if launcher.symlink_metadata().is_ok() && !args.force {
        return Err(Error::new(Code::FileExists, format!("{} exists", launcher.display()), "add --force"));
    }
    files::private_dir(home).map_err(|cause| Error::file("write", home, &cause))?;
    parts.iter().try_for_each(|(path, content, runs)| {
        if *runs { files::write_program(path, content) } else { files::write(path, content, true) }
    })?;
    reply(format!("wrote {}", launcher.display()), json!({"path": launcher}))
}
