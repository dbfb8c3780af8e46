//! Finding a browser to run.

use std::path::{Path, PathBuf};

use firn_core::home::Home;
use firn_core::wire::Caller;
use firn_core::{Code, Error, Result};
use firn_os::files::is_executable;

const NAMES: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "microsoft-edge-stable",
];

const USUAL_PLACES: &[&str] = &[
    "/usr/bin/chromium",
    "/usr/bin/chromium-browser",
    "/opt/google/chrome/chrome",
    "/opt/microsoft/msedge/msedge",
    "/snap/bin/chromium",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];

/// The executable's place in a Chrome for Testing archive.
const IN_ARCHIVE: &[&str] =
    &["chrome", "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing"];

pub fn on_path(caller: &Caller, name: &str) -> Option<PathBuf> {
    let folders = std::env::split_paths(caller.env.get("PATH")?).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(name)).find(|path| is_executable(path))
}

/// The browser that the caller asked for by `FIRN_BROWSER`, if any.
pub fn chosen(caller: &Caller) -> Result<Option<PathBuf>> {
    let Some(choice) = caller.env.get("FIRN_BROWSER").filter(|choice| !choice.is_empty()) else {
        return Ok(None);
    };
    let path = if choice.contains('/') { Some(caller.folder.join(choice)) } else { on_path(caller, choice) };
    path.filter(|path| is_executable(path)).map(Some).ok_or_else(|| {
        Error::new(
            Code::BrowserNotFound,
            format!("FIRN_BROWSER is {choice}, which is not an executable file"),
            "correct it, or unset it to let firn find a browser",
        )
    })
}

/// The browser that `firn setup` unpacked into `folder`.
pub fn unpacked_in(folder: &Path) -> Option<PathBuf> {
    let builds = std::fs::read_dir(folder).ok()?.flatten();
    builds
        .flat_map(|build| IN_ARCHIVE.iter().map(move |file| build.path().join(file)))
        .find(|path| is_executable(path))
}

/// The caller's choice, else the browser from `firn setup`, else an installed one.
pub fn find(caller: &Caller, home: &Home) -> Result<PathBuf> {
    chosen(caller)?
        .or_else(|| unpacked_in(&home.browsers()))
        .or_else(|| NAMES.iter().find_map(|name| on_path(caller, name)))
        .or_else(|| USUAL_PLACES.iter().map(PathBuf::from).find(|path| is_executable(path)))
        .ok_or_else(|| {
            Error::new(
                Code::BrowserNotFound,
                "no Chromium, Chrome or Edge was found",
                "run firn setup, or set FIRN_BROWSER",
            )
        })
}

/// What a browser says of itself, such as `Chromium 156.0.8078.73`.
#[derive(Clone, Debug, PartialEq)]
pub struct Build {
    pub brand: String,
    pub version: String,
}

impl Build {
    /// Runs `--version`, which blocks for a moment.
    pub fn of(executable: &Path) -> Result<Self> {
        let output = std::process::Command::new(executable)
            .arg("--version")
            .stdin(std::process::Stdio::null())
            .output();
        let output = output.map_err(|cause| super::launch::failure(executable, &cause.to_string()))?;
        let said = String::from_utf8_lossy(&output.stdout);
        let words: Vec<_> = said.split_whitespace().collect();
        match words.iter().position(|word| word.contains('.') && major_version(word).is_some()) {
            Some(at) => Ok(Self { brand: words[..at].join(" "), version: words[at].to_owned() }),
            None => Err(super::launch::failure(executable, &String::from_utf8_lossy(&output.stderr))),
        }
    }
}

pub fn major_version(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}
